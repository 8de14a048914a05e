"""Which comparisons each kind of field allows, and how their values are read.

Errors name the field, never the value.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from onefold_common.contracts.filters import Condition, Filter, Operator
from onefold_common.errors import BadInput
from onefold_common.exports.catalogue import Catalogue, FieldKind, OfferedField

_PRESENCE: dict[Operator, str] = {"is_set": "has a value", "is_empty": "is empty"}
_AMOUNTS: dict[Operator, str] = {
    "greater_than": "is more than",
    "at_least": "is at least",
    "less_than": "is less than",
    "at_most": "is at most",
    "between": "is between",
}
_TEXT: dict[Operator, str] = {
    "is": "is",
    "is_not": "is not",
    "contains": "contains",
    "does_not_contain": "does not contain",
    "starts_with": "starts with",
    "ends_with": "ends with",
    **_PRESENCE,
    **_AMOUNTS,  # text often holds numbers: every GA4 parameter is read as text
}
OPERATORS: dict[FieldKind, dict[Operator, str]] = {
    "text": _TEXT,
    "container": _TEXT,
    "number": {"is": "is", "is_not": "is not", **_AMOUNTS, **_PRESENCE},
    "time": {
        "in_last_days": "is in the last",
        "not_in_last_days": "is not in the last",
        "at_least": "is on or after",
        "greater_than": "is after",
        "at_most": "is on or before",
        "less_than": "is before",
        "between": "is between",
        **_PRESENCE,
    },
    "flag": {"is_true": "is yes", "is_false": "is no", **_PRESENCE},
}
# The fewest and the most values; one, for the operators that are not listed.
ARITY: dict[Operator, tuple[int, int | None]] = {
    "is": (1, None),
    "is_not": (1, None),
    "contains": (1, 50),
    "does_not_contain": (1, 50),
    "starts_with": (1, 50),
    "ends_with": (1, 50),
    "between": (2, 2),
    "is_true": (0, 0),
    "is_false": (0, 0),
    "is_set": (0, 0),
    "is_empty": (0, 0),
}


@dataclass(frozen=True)
class Period:
    """A whole day in UTC, or one instant."""

    first: datetime
    last: datetime


Operand = str | Decimal | Period | timedelta


def check_filter(rule: Filter, catalogue: Catalogue) -> None:
    for condition in rule.every_condition():
        operands(condition, catalogue.find(condition.field))


def operands(condition: Condition, field: OfferedField) -> list[Operand]:
    """The condition's values, as what they stand for. Raises BadInput if it makes no sense."""
    operator, values = condition.operator, condition.values
    if operator not in OPERATORS[field.kind]:
        allowed = ", ".join(OPERATORS[field.kind])
        raise BadInput(f"{field.label} cannot be compared by {operator}.", f"Use one of {allowed}.")
    least, most = ARITY.get(operator, (1, 1))
    if len(values) < least or (most is not None and len(values) > most):
        wanted = least if least == most else f"{least} to {most}" if most else f"{least} or more"
        raise BadInput(f"The condition on {field.label} takes {wanted} value(s).")
    if operator in ("in_last_days", "not_in_last_days"):
        return [_days(values[0], field)]
    if field.kind == "time":
        return [_period(value, field) for value in values]
    if field.kind == "number" or operator in _AMOUNTS:
        return [_number(value, field) for value in values]
    return list(values)


def _days(text: str, field: OfferedField) -> timedelta:
    if not re.fullmatch(r"[0-9]{1,5}", text.strip()):
        raise BadInput(f"The condition on {field.label} needs a whole number of days.")
    return timedelta(days=int(text))


def _number(text: str, field: OfferedField) -> Decimal:
    if not re.fullmatch(r"-?([0-9]{1,28}(\.[0-9]{1,9})?|\.[0-9]{1,9})", text.strip()):
        raise BadInput(
            f"The condition on {field.label} needs a number.", "Write it like 1250 or 19.99."
        )
    return Decimal(text)


def _period(text: str, field: OfferedField) -> Period:
    text = text.strip()
    try:
        if len(text) <= len("2026-01-31"):
            start = datetime.combine(date.fromisoformat(text), datetime.min.time(), UTC)
            return Period(start, start + timedelta(days=1, microseconds=-1))
        moment = datetime.fromisoformat(text)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        return Period(moment, moment)
    except (ValueError, OverflowError):
        raise BadInput(
            f"The condition on {field.label} needs a date.", "Write it like 2026-01-31."
        ) from None
