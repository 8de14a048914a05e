"""Discover New Tables: what an analysis found beyond the registry, and taking it in."""

from collections.abc import Collection

from onefold_common.contracts.analysis import (
    Analysis,
    AnalysisCompleted,
    AnalysisFailed,
    AnalysisProgressed,
)
from onefold_common.contracts.checks import SourceIndex
from onefold_common.contracts.configuration import Configuration, Table
from onefold_common.contracts.envelope import Message, Note
from onefold_common.contracts.registry import (
    AddTables,
    DiscoverTables,
    Discovery,
    DiscoveryRequested,
    DismissDiscovery,
)
from onefold_common.contracts.user_model import fold_user_model
from onefold_common.contracts.work import PATIENCE, Failure
from onefold_common.editing.apply import apply_edits
from onefold_common.editing.following import (
    Share,
    follow_table_types,
    join,
    withdraw,
    without_empty_types,
)
from onefold_common.messaging.effects import CancelTimer, Outcome, Refused, SetTimer
from onefold_common.words import listed
from onefold_schema_registry.domain.state import Registry
from onefold_schema_registry.domain.versions import commit


class DiscoveryWentQuiet(Note):
    """Nothing has been heard of the discovery for too long."""

    owner = "schema-registry"
    request_id: str


def start(registry: Registry, command: DiscoverTables) -> Outcome[Registry]:
    source, registered = registry.registered(command)
    if registry.discovery and registry.discovery.analysis.running:
        return Outcome(registry)
    # Unused tables get another look: one may have been empty, or put off until later.
    in_use = registered.but(tables=registered.used_tables)
    request = DiscoveryRequested(source=source, datasource=source.id, configuration=in_use)
    discovery = Discovery(analysis=Analysis(request_id=request.id))
    return Outcome(registry.but(discovery=discovery), request, _watch(request.id, command))


def _watch(request_id: str, last_sign: Message) -> SetTimer:
    note = DiscoveryWentQuiet(request_id=request_id)
    return SetTimer("discovery", last_sign.time + PATIENCE, note)


def follow(
    registry: Registry,
    event: AnalysisProgressed | AnalysisCompleted | AnalysisFailed | DiscoveryWentQuiet,
) -> Outcome[Registry]:
    if not (registry.discovery and registry.discovery.analysis.awaits(event.request_id)):
        return Outcome(registry)
    assert registry.configuration
    analysis, found = registry.discovery.analysis, None
    timer: SetTimer | CancelTimer = CancelTimer("discovery")
    match event:
        case AnalysisProgressed():
            analysis, timer = analysis.after(event), _watch(event.request_id, event)
        case DiscoveryWentQuiet():
            analysis = analysis.gone_quiet()
        case AnalysisFailed():
            analysis = analysis.failed(Failure.of(event))
        case AnalysisCompleted():
            analysis = analysis.done()
            found = _beyond(registry.configuration, event.configuration)
    return Outcome(registry.but(discovery=Discovery(analysis=analysis, found=found)), timer)


def dismiss(registry: Registry, command: DismissDiscovery) -> Outcome[Registry]:
    registry.registered(command)
    return Outcome(registry.but(discovery=None), CancelTimer("discovery"))


def add_tables(registry: Registry, command: AddTables) -> Outcome[Registry]:
    _, registered = registry.registered(command)
    found = registry.discovery.found if registry.discovery else None
    if found is None:
        raise Refused("conflict", "There is no finished discovery.", "Discover new tables first.")
    offered = {table.name for table in found.tables}
    left_unused = {table.name for table in registered.tables if table.type == "unused"}
    taken = offered - left_unused if command.tables is None else set(command.tables)
    if unknown := sorted(taken - offered):
        raise Refused("invalid", f"The discovery did not find {listed(unknown)}.")

    # The registry may have grown since the discovery.
    grown = _merged(registered, _beyond(registered, found), taken)
    edited, _ = follow_table_types(grown, apply_edits(grown, command.edits), {})
    summary = _summary(registered, edited)
    proposed = without_empty_types(edited)
    return commit(registry.but(discovery=None), command, proposed, summary=summary)


def _beyond(known: Configuration, analysed: Configuration) -> Configuration:
    """New or newly usable tables, new fields, and the types and user fields that they bring."""
    old_tables = {table.name: table for table in known.tables}
    tables = []
    for table in analysed.tables:
        old = old_tables.get(table.name)
        if old is None:
            tables.append(table)
        elif old.type == "unused":
            if table.type != "unused" or (table.fields and not old.fields):
                tables.append(table)
        else:
            names = {field.name for field in old.fields}
            if fields := tuple(field for field in table.fields if field.name not in names):
                tables.append(old.but(fields=fields))
    old_types = {kind.name for kind in known.identifier_types}
    types = tuple(kind for kind in analysed.identifier_types if kind.name not in old_types)
    found = Configuration(identifier_types=types, tables=tuple(tables))

    sources = {f"{table.name}.{field.name}" for table in tables for field in table.fields}
    proposed = tuple(
        field.but(sources=new)
        for field in analysed.user_model or ()
        if (new := tuple(source for source in field.sources if source in sources))
    )
    return found.but(user_model=proposed or fold_user_model(found))


def _merged(known: Configuration, found: Configuration, taken: Collection[str]) -> Configuration:
    tables = {table.name: table for table in known.tables}
    kept = {table.name: table.fields for table in known.used_tables}
    for table in found.tables:
        if table.name in taken:
            fields = kept.get(table.name, ()) + table.fields
            tables[table.name] = table.but(fields=fields)
    merged = known.but(
        identifier_types=known.identifier_types + found.identifier_types,
        tables=tuple(tables.values()),
    )
    index = SourceIndex(merged)
    declined = {table.name for table in found.tables}.difference(taken)
    wanted, _ = withdraw(found.user_model or (), declined, SourceIndex(found))
    shares = (Share(field=field) for field in wanted)
    return merged.but(user_model=join(known.user_model or (), shares, index))


def _summary(old: Configuration, new: Configuration) -> str:
    sizes = {table.name: len(table.fields) for table in old.used_tables}

    def added(table: Table) -> list[str]:
        if table.name not in sizes:
            return [table.name]
        return [f"{table.name}.{field.name}" for field in table.fields[sizes[table.name] :]]

    names = [name for table in new.used_tables for name in added(table)]
    return f"Added {listed(names)}" if names else ""
