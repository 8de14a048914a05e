"""Looking after the inbox of filters: they, too, can name a person."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.filters import Condition, Filter
from onefold_common.exports.catalogue import Catalogue
from onefold_common.exports.inbox import filter_inbox, saved_filters
from onefold_common.identifiers.normalise import normalised
from onefold_common.profiles.relations import erased_identifiers, identifier_key
from onefold_common.warehouse.literals import literal_rows
from onefold_common.warehouse.protocol import Change, Warehouse
from onefold_common.warehouse.sql import query, sql, union_all

# A row is written before the command that names it, and that may be waiting on the bus.
_GRACE = timedelta(days=1)
_NAMING = ("is", "is_not", "contains", "does_not_contain", "starts_with", "ends_with")

_ERASED_VALUES = """
    SELECT @name AS type, text FROM @typed
    WHERE type = @name AND @key IN (SELECT key FROM @erased WHERE type = @name)"""
_REWRITTEN = "SELECT * REPLACE (@document AS document) FROM @inbox WHERE id = @id"


def drop_unused(warehouse: Warehouse, in_use: Sequence[str], ended: str, now: datetime) -> None:
    """`ended` is a datasource whose filters can all go."""
    inbox = filter_inbox(warehouse)
    if warehouse.columns(inbox) is None:
        return
    unused = sql(
        "datasource = @ended OR (saved_at < @cutoff AND id NOT IN (@in_use))",
        ended=ended,
        cutoff=now - _GRACE,
        in_use=[*in_use, ""],
    )
    if warehouse.rows(
        query("SELECT 1 FROM @inbox WHERE @unused LIMIT 1", inbox=inbox, unused=unused)
    ):
        warehouse.publish([Change(inbox, unused)])


def forget_values(warehouse: Warehouse, configuration: Configuration) -> None:
    """Put a value that matches nobody in the place of each erased identifier."""
    filters, types_of = saved_filters(warehouse), _identifier_types(configuration)
    always = {k.name for k in configuration.identifier_types if k.format in ("email", "phone")}

    def candidates(condition: Condition, value: str) -> set[tuple[str, str]]:
        names = types_of[condition.field] | always if condition.operator in _NAMING else ()
        return {(name, value) for name in names}

    def scrubbed(rule: Filter) -> Filter:
        conditions = [
            c.but(values=tuple(_nobody(v) if candidates(c, v) & erased else v for v in c.values))
            for c in rule.conditions
        ]
        groups = tuple(map(scrubbed, rule.groups))
        return Filter(match=rule.match, conditions=tuple(conditions), groups=groups)

    typed = {
        candidate
        for rule in filters.values()
        for condition in rule.every_condition()
        for value in condition.values
        for candidate in candidates(condition, value)
    }
    erased = _erased(warehouse, configuration, typed) if typed else set()
    inbox = filter_inbox(warehouse)
    for row, rule in filters.items():
        if (clean := scrubbed(rule)) != rule:
            added = query(_REWRITTEN, inbox=inbox, id=row, document=clean.model_dump_json())
            warehouse.publish([Change(inbox, sql("id = @id", id=row), added)])


def _nobody(value: str) -> str:
    return "-1" if value.strip().isdigit() else "(erased)"  # both are junk, and so nobody's


def _identifier_types(configuration: Configuration) -> defaultdict[str, set[str]]:
    """By the name of a field, of any table or of the user model."""
    types: defaultdict[str, set[str]] = defaultdict(set)
    for table in (None, *(table.name for table in configuration.used_tables)):
        for field in Catalogue(configuration, table).fields.values():
            types[field.name].update(field.identifier_types)
    return types


def _erased(
    warehouse: Warehouse, configuration: Configuration, typed: set[tuple[str, str]]
) -> set[tuple[str, str]]:
    rows = literal_rows(warehouse, {"type": "STRING", "text": "STRING"}, typed)
    erased, region = erased_identifiers(warehouse), configuration.default_phone_region
    found = union_all([
        query(
            _ERASED_VALUES,
            name=kind.name,
            typed=rows,
            key=identifier_key(normalised(sql("text"), kind.format, region), kind.format),
            erased=erased,
        )
        for kind in configuration.identifier_types
    ])  # fmt: skip
    return set(warehouse.rows(found))
