"""The Datasource Manager."""

from collections import defaultdict

from fastapi import APIRouter, Response

from onefold_common.connections.local import LocalFiles
from onefold_common.contracts.connections import Connection
from onefold_common.contracts.runs import SourceProblem
from onefold_common.profiles import tables as generated
from onefold_common.warehouse.bigquery.names import default_target, internal_dataset
from onefold_gateway.problems import HttpProblem
from onefold_gateway.web import listings
from onefold_gateway.web.paging import Searched, SearchedTables
from onefold_gateway.web.visit import ActiveVisit, Elsewhere, Visit

router = APIRouter(prefix="/datasource")


@router.get("")
async def manager(visit: ActiveVisit, search: Searched, table_search: SearchedTables) -> Response:
    configuration, problems = visit.configuration, _problems(visit)
    tables = [table for table in configuration.used_tables if table_search.finds(table.name)]
    tables.sort(key=lambda table: table.name not in problems)
    runs = visit.resolution.runs
    return visit.render(
        "datasource/manager.html",
        facts=await _facts(visit),
        types=listings.identifier_types(visit.workspace.junk_seal.opened(configuration)),
        search=search,
        page=search.page(listings.user_fields(configuration, search), 10),
        table_search=table_search,
        tables=table_search.page(tables, 20),
        problems=problems,
        rows={table.name: table.rows for run in runs[:1] for table in run.tables},
        generated=generated,
        revision=visit.registry.version,
    )


@router.get("/fields")
async def fields(visit: ActiveVisit, search: Searched, table: str) -> Response:
    found = [each for each in visit.configuration.used_tables if each.name == table]
    if not found:
        raise HttpProblem("not_found", "No such table is onboarded.")
    problems = _problems(visit).get(table, [])
    troubled = {problem.field for problem in problems}
    columns = sorted(listings.columns(found, search), key=lambda c: c.field.name not in troubled)
    return visit.render(
        "datasource/fields.html",
        table=found[0],
        search=search,
        page=search.page(columns, 50),
        problems=problems,
        revision=visit.registry.version,
    )


@router.get("/discovery")
async def discovery(visit: ActiveVisit) -> Response:
    if visit.registry.discovery is None:
        raise Elsewhere("/datasource#source-tables")
    return visit.render(
        "datasource/discovery.html",
        discovery=visit.registry.discovery,
        onboarded={table.name for table in visit.configuration.used_tables},
        left_out={table.name for table in visit.configuration.tables if table.type == "unused"},
    )


@router.get("/discovery/columns")
async def ordinary_new_columns(visit: ActiveVisit, table: str) -> Response:
    found = visit.registry.discovery and visit.registry.discovery.found
    for each in found.tables if found else ():
        if each.name == table:
            fields = [field for field in each.fields if not field.identifier_type]
            return visit.render("datasource/new_columns.html", table=each, fields=fields)
    raise HttpProblem("not_found", "No such table was discovered.")


@router.get("/versions")
async def versions(visit: ActiveVisit, search: Searched) -> Response:
    return visit.render("datasource/versions.html", page=search.page(visit.registry.versions, 50))


def _problems(visit: Visit) -> dict[str, list[SourceProblem]]:
    by_table = defaultdict(list)
    for problem in visit.registry.integrity.problems:
        by_table[problem.table].append(problem)
    return dict(by_table)


async def _facts(visit: Visit) -> dict[str, str]:
    source, store = visit.registry.source, visit.workspace.connections
    if source is None:
        raise Elsewhere(visit.landing)
    # Not `get`: the page, and Start over on it, must outlive a connection that was withdrawn.
    connections = await visit.workspace.in_thread(store.all)
    withdrawn = Connection(id="", name="No longer available", kind="local")
    connection = next((each for each in connections if each.id == source.connection_id), withdrawn)
    external, internal = "main (DuckDB schema)", "bpp_internal (DuckDB schema)"
    settings = visit.workspace.client.settings
    if connection.kind != "local":
        external = default_target(source.dataset)
        internal = internal_dataset(external)
    elif settings.embedded:
        external = f"main, in {LocalFiles(settings, visit.user.customer).target}"
    return {
        "Datasource": visit.dataset,
        "Connection": connection.name,
        "GCP project": connection.project or "None: local files",
        "Region": source.region or "This server",
        "External dataset": external,
        "Internal dataset": internal,
    }
