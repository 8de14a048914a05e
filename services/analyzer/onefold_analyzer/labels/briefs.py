"""All that a language model is told. These types have no room for a data value."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Protocol

from pydantic import ConfigDict, Field

from onefold_analyzer.facts import FieldFacts
from onefold_analyzer.measuring.kinds import LONGEST_SHAPE, MASK_PUNCTUATION
from onefold_common.contracts.base import Contract
from onefold_common.contracts.columns import DataType

_SHAPES_SHOWN = 3
# A file with no header, or a map keyed by customer, turns values into names.
_LIKE_A_VALUE = re.compile(r"@|\d{5}|\d[-\s/.]\d+[-\s/.]\d")

Shape = Annotated[str, Field(pattern=f"^[aA9*{MASK_PUNCTUATION}]*$", max_length=LONGEST_SHAPE)]


class FieldBrief(Contract):
    model_config = ConfigDict(extra="forbid")

    id: int
    table: str  # a name from the schema
    column: str  # likewise
    type: DataType
    filled_percent: int | None
    distinct_values: int | None
    shapes: tuple[Shape, ...]


class Wording(Contract):
    label: str
    description: str


class Labeller(Protocol):
    def __call__(
        self, briefs: Sequence[FieldBrief], heartbeat: Callable[[], None]
    ) -> Mapping[int, Wording]:
        """Words for as many of the briefs as it can manage, by id. `heartbeat` may raise."""


def brief(field: FieldFacts) -> FieldBrief | None:
    """None where the name itself may have come from the rows."""
    if field.path.key is not None or _LIKE_A_VALUE.search(field.path.name):
        return None
    measured = bool(field.kinds)
    return FieldBrief(
        id=field.number,
        table=field.table.title,
        column=field.path.name,
        type=field.path.type,
        filled_percent=round(100 * field.fill) if measured else None,
        distinct_values=field.distinct if measured else None,
        shapes=tuple(shape for (_, shape), _ in field.shapes.most_common(_SHAPES_SHOWN)),
    )
