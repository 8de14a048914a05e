"""Junk values and patterns on their way in: checked while they can be read, then sealed."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar, cast

from onefold_common.editing.junk import JunkHolder, junk_of, require_few
from onefold_common.errors import BadInput
from onefold_gateway.workspace import Workspace

Item = TypeVar("Item")

MAX_CHARACTERS = 1_000
MAX_LIST_CHARACTERS = 50_000  # a run matches all of them as one regular expression


async def sealed(workspace: Workspace, items: Sequence[Item]) -> tuple[Item, ...]:
    """These edits or identifier types, fit for the bus."""

    def seal(item: Item) -> Item:
        if isinstance(item, JunkHolder):
            _check(item)
            return cast("Item", workspace.junk_seal.sealed(item))
        return item

    if any(isinstance(item, JunkHolder) and junk_of(item) for item in items):
        return await workspace.in_thread(lambda: tuple(map(seal, items)))
    return tuple(items)


def _check(holder: JunkHolder) -> None:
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
