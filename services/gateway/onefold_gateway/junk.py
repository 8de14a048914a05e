"""Junk values and patterns on their way in: checked while they can be read, then sealed."""

from collections.abc import Sequence
from typing import TypeVar, cast

from onefold_common.editing.junk import JunkHolder, junk_of, require_usable
from onefold_gateway.workspace import Workspace

Item = TypeVar("Item")


async def sealed(workspace: Workspace, items: Sequence[Item]) -> tuple[Item, ...]:
    """These edits or identifier types, fit for the bus."""

    def seal(item: Item) -> Item:
        if isinstance(item, JunkHolder):
            require_usable(item)
            return cast("Item", workspace.junk_seal.sealed(item))
        return item

    if any(isinstance(item, JunkHolder) and junk_of(item) for item in items):
        return await workspace.in_thread(lambda: tuple(map(seal, items)))
    return tuple(items)
