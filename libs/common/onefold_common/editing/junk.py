"""What a list of junk values or patterns may hold. The services keep them only in sealed form."""

from collections.abc import Sequence, Sized
from contextlib import suppress

from onefold_common.contracts.configuration import IdentifierType
from onefold_common.contracts.edits import MAX_JUNK, EditType
from onefold_common.errors import BadInput

MAX_PATTERNS = 100  # ten times as many make a run several times slower
MAX_CHARACTERS = 1_000
MAX_LIST_CHARACTERS = 50_000  # a run matches all of them as one regular expression
SEALED = "onefold-sealed-1:"

JunkHolder = IdentifierType | EditType


def junk_of(holder: JunkHolder) -> dict[str, tuple[str, ...]]:
    """The lists that are not empty, by key."""
    lists = {"junk_values": holder.junk_values, "junk_patterns": holder.junk_patterns}
    return {key: texts for key, texts in lists.items() if texts}


def require_sealed(holder: JunkHolder) -> None:
    if not all(text.startswith(SEALED) for texts in junk_of(holder).values() for text in texts):
        raise BadInput(
            "Junk values and patterns are not taken from the bus in plain text.",
            "Send them through the HTTP API, which encrypts them.",
        )


def require_few(values: Sized, patterns: Sized) -> None:
    if len(values) > MAX_JUNK or len(patterns) > MAX_PATTERNS:
        raise BadInput(
            f"A type lists {MAX_JUNK:,} junk values and {MAX_PATTERNS} patterns at most.",
            "One pattern can stand for many values.",
        )


def require_usable(holder: JunkHolder) -> None:
    """Of lists in plain text. A run could only fail on these, and could not say why."""
    values, patterns = holder.junk_values or (), holder.junk_patterns or ()
    require_few(values, patterns)
    for texts in junk_of(holder).values():
        if max(map(len, texts)) > MAX_CHARACTERS or sum(map(len, texts)) > MAX_LIST_CHARACTERS:
            raise BadInput(
                f"A junk value or pattern has {MAX_CHARACTERS:,} characters at most, and a list "
                f"of them {MAX_LIST_CHARACTERS:,}.",
                "One pattern can stand for many values.",
            )
    if patterns:
        _check_patterns(holder.name, patterns)


def _check_patterns(name: str, patterns: Sequence[str]) -> None:
    import duckdb  # whose dialect, RE2, is BigQuery's too

    def compiles(pattern: str) -> bool:
        with suppress(duckdb.Error):
            return bool(connection.execute("SELECT regexp_matches('', $1)", [pattern]).fetchall())
        return False

    groups = [f"(?i:{pattern})" for pattern in patterns]
    with duckdb.connect() as connection:
        # Alone and as a group, so that none can reach into its neighbours.
        for number, (pattern, group) in enumerate(zip(patterns, groups, strict=True), 1):
            if not (compiles(pattern) and compiles(group)):
                raise BadInput(
                    f"Junk pattern {number} of {name} is not a regular expression in RE2 syntax.",
                    r"Write it like .*@ourshop\.example.",
                )
        if not compiles(f"(?:{'|'.join(groups)})" * 2):  # twice, to leave room for the values
            raise BadInput(f"The junk patterns of {name} are too complex.", "Simplify them.")
