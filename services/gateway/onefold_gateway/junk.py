"""Junk values and patterns on their way in: checked while they can be read, then sealed."""

from collections.abc import Iterable, Sequence
from typing import TypeVar, cast

from onefold_common.contracts.edits import MAX_JUNK
from onefold_common.editing.junk import JunkHolder, junk_of
from onefold_common.errors import BadInput
from onefold_gateway.workspace import Workspace

Item = TypeVar("Item")

MAX_CHARACTERS = 1_000
_TRIAL = "SELECT regexp_matches('', $1), regexp_matches('', $2)"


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
    for texts in junk_of(holder).values():
        if len(texts) > MAX_JUNK or max(map(len, texts)) > MAX_CHARACTERS:
            raise BadInput(
                f"A type lists {MAX_JUNK:,} junk values and as many patterns at most, each of up "
                f"to {MAX_CHARACTERS:,} characters.",
                "One pattern can stand for many values.",
            )
    if holder.junk_patterns:
        _check_patterns(holder.name, holder.junk_patterns)


def _check_patterns(name: str, patterns: Iterable[str]) -> None:
    import duckdb  # whose dialect, RE2, is BigQuery's too

    with duckdb.connect() as connection:
        for number, pattern in enumerate(patterns, 1):
            try:  # alone and as a group, so that it cannot reach into its neighbours
                connection.execute(_TRIAL, [pattern, f"(?:{pattern})"]).fetchall()
            except duckdb.Error:
                raise BadInput(
                    f"Junk pattern {number} of {name} is not a regular expression in RE2 syntax.",
                    r"Write it like .*@ourshop\.example.",
                ) from None
