"""A filter as a SQL condition."""

from datetime import datetime, timedelta
from decimal import Decimal

from sqlglot import exp

from onefold_common.contracts.columns import DataType
from onefold_common.contracts.filters import Condition, Filter, Operator
from onefold_common.exports.operators import Operand, Period, operands
from onefold_common.exports.subject import ALIAS, Subject
from onefold_common.warehouse.fields import as_text
from onefold_common.warehouse.flags import as_flag
from onefold_common.warehouse.sql import Scalar, sql
from onefold_common.warehouse.times import as_timestamp

# A negative holds wherever its positive does not: for an empty field too.
_NEGATIVES: dict[Operator, Operator] = {
    "is_not": "is",
    "does_not_contain": "contains",
    "not_in_last_days": "in_last_days",
    "is_empty": "is_set",
}
_TEXT_TESTS = {
    "contains": "STRPOS(@value, @part) > 0",
    "starts_with": "STARTS_WITH(@value, @part)",
    "ends_with": "ENDS_WITH(@value, @part)",
}
_ORDER_TESTS = {
    "greater_than": "@value > @last",
    "at_least": "@value >= @first",
    "less_than": "@value < @first",
    "at_most": "@value <= @last",
    "between": "@value BETWEEN @first AND @last",
    "in_last_days": "@value BETWEEN @first AND @last",
}


def matching(rule: Filter, subject: Subject, now: datetime) -> exp.Expr:
    """True for the rows of `subject` that pass."""
    parts = [
        *(_condition(condition, subject, now) for condition in rule.conditions),
        *(matching(group, subject, now) for group in rule.groups),
    ]
    join = exp.and_ if rule.match == "all" else exp.or_
    return join(*parts, copy=False) if parts else exp.true()


def as_number(value: exp.Expr, data_type: DataType) -> exp.Expr:
    """NULL for what is no number. That includes NaN, which DuckDB holds to be the greatest."""
    if data_type in ("integer", "decimal"):
        return value
    if data_type != "float":
        value = sql("SAFE_CAST(@text AS FLOAT64)", text=as_text(value, data_type))
    return sql("IF(IS_NAN(@value), NULL, @value)", value=value)


def _condition(condition: Condition, subject: Subject, now: datetime) -> exp.Expr:
    field = subject.catalogue.find(condition.field)
    path = subject.path(condition.field)
    operator = _NEGATIVES.get(condition.operator, condition.operator)
    wanted = operands(condition, field)

    value = exp.column("_element") if path.repeated else path.value(ALIAS)
    if field.kind == "time":
        times = as_timestamp(value, path.type, subject.time_format(condition.field))
        test = _test(operator, times, "timestamp", wanted, now)
    else:
        test = _test(operator, value, path.type, wanted, now)
    if path.repeated:
        test = sql(
            "EXISTS(SELECT 1 FROM UNNEST(@elements) AS _element WHERE @test)",
            elements=path.value(ALIAS),
            test=test,
        )
    return test if operator == condition.operator else sql("NOT IFNULL(@test, FALSE)", test=test)


def _test(
    operator: Operator, value: exp.Expr, data_type: DataType, wanted: list[Operand], now: datetime
) -> exp.Expr:
    if operator in ("is_true", "is_false"):
        flag = value if data_type == "boolean" else as_flag(value)
        return flag if operator == "is_true" else sql("NOT @flag", flag=flag)
    if operator == "is_set":
        blank = "TRIM(CAST(@value AS STRING)) != ''" if data_type == "string" else ""
        return sql(blank or "@value IS NOT NULL", value=value)

    if isinstance(wanted[0], str):
        value = sql("LOWER(TRIM(@text))", text=as_text(value, data_type))
    elif isinstance(wanted[0], Decimal):
        value = as_number(value, data_type)
    bounds = [_bounds(operand, now) for operand in wanted]
    if operator == "is":
        return sql("@value IN (@options)", value=value, options=[first for first, _ in bounds])
    if operator in _TEXT_TESTS:
        tests = [sql(_TEXT_TESTS[operator], value=value, part=part) for part, _ in bounds]
        return exp.or_(*tests, copy=False)
    return sql(_ORDER_TESTS[operator], value=value, first=bounds[0][0], last=bounds[-1][1])


def _bounds(operand: Operand, now: datetime) -> tuple[exp.Expr | Scalar, exp.Expr | Scalar]:
    """The least and the greatest value that an operand stands for."""
    if isinstance(operand, Period):
        return operand.first, operand.last
    if isinstance(operand, timedelta):
        return now - operand, now
    if isinstance(operand, Decimal):
        number = exp.Literal.number(f"{operand:f}")
        return number, number
    text = operand.strip()
    # Beyond ASCII, only the engine's own lower case is sure to match the engine's.
    lowered = text.lower() if text.isascii() else sql("LOWER(@text)", text=text)
    return lowered, lowered
