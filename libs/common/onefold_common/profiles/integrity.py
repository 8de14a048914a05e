"""Compares what was registered and copied with the live dataset."""

from collections.abc import Iterator

from onefold_common.contracts.checks import SourceIndex
from onefold_common.contracts.columns import SourceTable
from onefold_common.contracts.configuration import Configuration, Table
from onefold_common.contracts.runs import SourceProblem
from onefold_common.contracts.user_model import shared_type
from onefold_common.errors import UnreadableTable
from onefold_common.profiles.state import Ledger, read_ledger
from onefold_common.warehouse.fields import FieldPath, fields, find_field
from onefold_common.warehouse.protocol import Source, Warehouse

_NEVER_FILLED = '"NULL"'  # Parquet's type for a column without a value
_KEPT = "Until then the table keeps its last good state."


def check_source(warehouse: Warehouse, configuration: Configuration) -> list[SourceProblem]:
    return inspect_source(warehouse.source, configuration, read_ledger(warehouse))[1]


def inspect_source(
    source: Source,
    configuration: Configuration,
    ledger: Ledger | None,
    *,
    afresh: bool = False,
) -> tuple[dict[str, SourceTable], list[SourceProblem]]:
    """The used tables that are sound, and what is wrong with the others.

    `afresh` takes each table as it is now, whatever its copy holds.
    """
    copied = {name: stored.source for name, stored in ledger.tables.items()} if ledger else {}
    accepted = (
        {t.name: t for t in ledger.configuration.tables if t.name in copied} if ledger else {}
    )
    present = set(source.tables())
    source.describe_ahead([table.name for table in configuration.used_tables])
    index = SourceIndex(configuration)
    modelled = [index.split(s) for field in configuration.user_model or () for s in field.sources]
    sound, problems = {}, []
    for table in configuration.used_tables:
        before = None if afresh else copied.get(table.name)
        if table.name not in present:
            detail = f"The source has no table {table.name}."
            remedy = _remedy("Put it back, or restore access to it.", table.name in copied)
            problems.append(
                SourceProblem(table=table.name, kind="missing_table", detail=detail, remedy=remedy)
            )
            continue
        try:
            live = source.describe(table.name, before, [f.name for f in table.identifier_fields])
        except UnreadableTable as error:
            problems.append(unreadable(error, table.name in copied))
            continue
        needed = _needed(modelled, table, accepted.get(table.name))
        if found := list(_differences(live, before, needed)):
            problems += found
        else:
            sound[table.name] = live
    return sound, problems


def unreadable(error: UnreadableTable, was_copied: bool) -> SourceProblem:
    remedy = _remedy(error.remedy, was_copied)
    return SourceProblem(table=error.table, kind="unreadable", detail=error.cause, remedy=remedy)


def _remedy(action: str, was_copied: bool) -> str:
    return f"{action} {_KEPT}".strip() if was_copied else action


def _needed(modelled: list[tuple[str, str]], table: Table, accepted: Table | None) -> list[str]:
    """What a run reads by name, and the fields that no earlier run has seen listed."""
    seen = {field.name for field in accepted.fields} if accepted else set()
    names = [f.name for f in table.fields if f.identifier_type or f.name not in seen]
    names += [column for owner, column in modelled if owner == table.name]
    return [*names, table.time_column] if table.time_column else names


def _differences(
    live: SourceTable, before: SourceTable | None, needed: list[str]
) -> Iterator[SourceProblem]:
    copied = {field.name: field for field in fields(before.columns)} if before else {}
    leaves = {field.name: field for field in fields(live.columns)}
    for name in dict.fromkeys([*needed, *copied]):
        now, place = leaves.get(name) or find_field(live.columns, name), f"{live.name}.{name}"
        if now is None:
            withheld = any(f"{name}.".startswith(f"{column}.") for column in live.withheld)
            yield SourceProblem(
                table=live.name,
                field=name,
                kind="missing_column",
                detail=f"{place} is under a policy tag, which a copy would lose."
                if withheld
                else f"The table {live.name} has no column {name}.",
                remedy=_remedy("Put it back.", True)
                if name in copied
                else "Correct the configuration.",
            )
        elif name in copied and not _compatible(copied[name], now, live.types_inferred):
            yield SourceProblem(
                table=live.name,
                field=name,
                kind="changed_type",
                detail=f"{place} was {_spelled(copied[name])} and is now {_spelled(now)}.",
                remedy=_remedy("Give it its old type.", True),
            )


def _compatible(was: FieldPath, now: FieldPath, inferred: bool) -> bool:
    """Text files declare no types: one new value can turn a column of numbers into text."""
    if was.steps[-1].native_type == _NEVER_FILLED:
        return True
    widens = was.type == now.type or shared_type([was.type, now.type]) == now.type
    return was.repeated == now.repeated and (widens or inferred)


def _spelled(field: FieldPath) -> str:
    return f"a list of {field.type} values" if field.repeated else field.type
