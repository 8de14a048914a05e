"""The services keep junk values and patterns only in sealed form."""

from collections.abc import Sized

from onefold_common.contracts.configuration import IdentifierType
from onefold_common.contracts.edits import MAX_JUNK, EditType
from onefold_common.errors import BadInput

MAX_PATTERNS = 100  # ten times as many make a run several times slower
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
