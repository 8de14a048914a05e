"""A filter as structured data. Its values are data values: it never takes the bus or Redis."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Name

MAX_CONDITIONS = 200
MAX_VALUES = 10_000
MAX_CHARACTERS = 300_000  # of all values together: a BigQuery statement holds 1 MB
MAX_DEPTH = 5

Operator = Literal[
    "is", "is_not", "contains", "does_not_contain", "starts_with", "ends_with",
    "greater_than", "at_least", "less_than", "at_most", "between",
    "in_last_days", "not_in_last_days", "is_true", "is_false", "is_set", "is_empty",
]  # fmt: skip
Value = Annotated[str, Field(min_length=1, max_length=2048, pattern=r"^[^\x00]*$")]


class Condition(Contract):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    field: Name
    operator: Operator
    values: Annotated[tuple[Value, ...], Field(max_length=MAX_VALUES)] = ()


class Filter(Contract):
    """With no conditions, it lets everything through."""

    # A misspelt key must not turn into a filter that matches everybody.
    model_config = ConfigDict(extra="forbid")

    match: Literal["all", "any"] = "all"
    conditions: Annotated[tuple[Condition, ...], Field(max_length=MAX_CONDITIONS)] = ()
    groups: Annotated[tuple["Filter", ...], Field(max_length=MAX_CONDITIONS)] = ()

    def every_condition(self) -> Iterator[Condition]:
        yield from self.conditions
        for group in self.groups:
            yield from group.every_condition()

    @property
    def depth(self) -> int:
        return 1 + max((group.depth for group in self.groups), default=0)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.depth > MAX_DEPTH:
            raise ValueError(f"groups may nest {MAX_DEPTH} deep")
        if not all(group.conditions or group.groups for group in self.groups):
            raise ValueError("a group needs at least one condition")
        conditions = list(self.every_condition())
        values = [value for condition in conditions for value in condition.values]
        if len(conditions) > MAX_CONDITIONS:
            raise ValueError(f"a filter may have {MAX_CONDITIONS} conditions")
        if len(values) > MAX_VALUES or sum(len(v.encode()) for v in values) > MAX_CHARACTERS:
            raise ValueError(f"a filter may have {MAX_VALUES} values, of {MAX_CHARACTERS} bytes")
        return self


class SavedFilter(Contract):
    """A filter that lies in the warehouse's inbox, and the fields that it reads."""

    inbox_row: Name
    fields: Annotated[tuple[Name, ...], Field(max_length=MAX_CONDITIONS)]
