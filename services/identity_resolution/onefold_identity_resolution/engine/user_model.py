"""The user model, resolved against the copies that exist."""

import hashlib
from typing import NamedTuple

from sqlglot import exp

from onefold_common.contracts.checks import SourceIndex
from onefold_common.contracts.columns import DataType
from onefold_common.contracts.configuration import (
    Configuration,
    Rule,
    Table,
    TableField,
)
from onefold_common.contracts.user_model import fold_user_model, shared_type
from onefold_common.profiles.state import Ledger, StoredTable
from onefold_common.warehouse.fields import FieldPath, as_text, fields, find_field
from onefold_common.warehouse.flags import as_flag
from onefold_common.warehouse.sql import sql

_CASTS: dict[DataType, str] = {
    "float": "FLOAT64",
    "date": "DATE",
    "datetime": "DATETIME",
    "timestamp": "TIMESTAMP",
}
_BLANK = r"IF(@text BETWEEN '!' AND '~', FALSE, REGEXP_CONTAINS(@text, r'^[\s\x{a0}]*$'))"
_NOT_COMPARABLE = ("json", "struct", "other")


class FieldSource(NamedTuple):
    table: StoredTable
    path: FieldPath
    is_identifier: bool
    declared: DataType  # as the configuration has it: a text file's types drift


class ModelField(NamedTuple):
    name: str
    rule: Rule
    sources: tuple[FieldSource, ...]

    @property
    def data_type(self) -> DataType:
        """One stray word in a text file must not turn a maximum or a sum into a matter of text."""
        live = shared_type(source.path.type for source in self.sources) or "string"
        if live != "string" or self.rule not in ("min", "max", "sum"):
            return live
        declared = shared_type(source.declared for source in self.sources)
        if self.rule == "sum" or declared in ("integer", "decimal"):
            return "float"
        return declared if declared and declared in _CASTS else "string"

    def candidate(
        self, source: FieldSource, value: exp.Expr, junk: exp.Expr | None, *, whole: bool = False
    ) -> exp.Expr:
        """A source's value in the field's type; NULL if it must not win.

        `junk` tests an identifier's value. `whole` is for a list.
        """
        held, wanted = source.path.type, self.data_type
        if whole or held in _NOT_COMPARABLE:
            return sql("NULLIF(NULLIF(TO_JSON_STRING(@value), 'null'), '[]')", value=value)
        if self.rule in ("any", "all"):
            return as_flag(value, held)
        text = as_text(value, held)
        unfit: exp.Expr | None
        if held == "string":
            value, unfit = text, sql(_BLANK, text=text)
        else:
            unfit = sql("IS_NAN(@value)", value=value) if held == "float" else None
        if held != wanted and wanted in _CASTS:
            value = sql(f"SAFE_CAST(@value AS {_CASTS[wanted]})", value=value)
        elif wanted == "string" and len({other.path.type for other in self.sources}) > 1:
            value = text
        unfit = junk or unfit
        return sql("IF(@unfit, NULL, @value)", unfit=unfit, value=value) if unfit else value


def registered(ledger: Ledger) -> Configuration:
    """The configuration with every field of each copied table listed, under its real type."""
    tables = tuple(
        _with_every_field(table, ledger.tables[table.name])
        if table.name in ledger.tables
        else table
        for table in ledger.configuration.tables
    )
    configuration = ledger.configuration.but(tables=tables)
    if configuration.user_model is None:
        return configuration.but(user_model=fold_user_model(configuration))
    return configuration


def resolve_model(ledger: Ledger, configuration: Configuration) -> list[ModelField]:
    """`configuration` is the registered one. Sources that are not copied yet are left out."""
    declared = SourceIndex(ledger.configuration)
    model = []
    for field in configuration.user_model or ():
        sources = []
        for source in field.sources:
            (table, name), (_, listed) = declared.split(source), declared.find(source)
            stored = ledger.tables.get(table)
            if stored and (path := find_field(stored.source.columns, name)):
                is_identifier = bool(listed and listed.identifier_type)
                data_type = listed.data_type if listed else None
                sources.append(FieldSource(stored, path, is_identifier, data_type or path.type))
        model.append(ModelField(field.name, field.rule, tuple(sources)))
    return model


def users_table_name(model: list[ModelField]) -> str:
    """Changes with the model, so that a new one is built beside the old."""
    described = [
        (field.name, field.rule, [(s.table.copy_name, s.path.name) for s in field.sources])
        for field in model
    ]
    return f"users_{hashlib.sha256(repr(described).encode()).hexdigest()[:12]}"


def identifier_fields(model: list[ModelField]) -> tuple[str, ...]:
    return tuple(
        f.name for f in model if f.rule != "list" and any(s.is_identifier for s in f.sources)
    )


def watched_fields(model: list[ModelField]) -> dict[str, list[str]]:
    watched: dict[str, list[str]] = {}
    for source in (source for field in model for source in field.sources):
        watched.setdefault(source.table.table.name, []).append(source.path.name)
    return watched


def _with_every_field(table: Table, stored: StoredTable) -> Table:
    columns = stored.source.columns
    listed = {field.name.lower(): field for field in table.fields}
    found = [
        (listed.pop(path.name.lower(), TableField(name=path.name)), path)
        for path in fields(columns)
    ]
    # What is left names an entry of a key-value list or of JSON, or a column not copied yet.
    found += [
        (field, path) for field in listed.values() if (path := find_field(columns, field.name))
    ]
    typed = tuple(field.but(data_type=path.type, repeated=path.repeated) for field, path in found)
    return table.but(fields=typed)
