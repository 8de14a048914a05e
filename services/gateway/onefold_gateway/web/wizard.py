"""The five steps."""

from itertools import groupby
from typing import Annotated

from fastapi import APIRouter, Path, Response

from onefold_common.contracts.checks import blockers, warnings
from onefold_common.contracts.configuration import Configuration, Table
from onefold_gateway.web import listings
from onefold_gateway.web.paging import Search, Searched
from onefold_gateway.web.type_map import draw_type_map
from onefold_gateway.web.visit import AnyVisit, DraftingVisit, Visit

router = APIRouter()


@router.get("/wizard/1")
async def classify_tables(visit: DraftingVisit, search: Searched) -> Response:
    page = search.page(listings.tables(visit.configuration, search), 20)
    return _step(visit, 1, "tables", search=search, page=page)


@router.get("/wizard/2")
async def user_identifiers(visit: DraftingVisit, search: Searched) -> Response:
    draft = visit.configuration
    return _step(
        visit,
        2,
        "identifiers",
        search=search,
        page=search.page(listings.identifier_columns(draft, search), 25),
        types=listings.identifier_types(visit.workspace.junk_seal.opened(draft), search),
        map=draw_type_map(draft, search),
    )


@router.get("/wizard/3")
async def user_model(visit: DraftingVisit, search: Searched) -> Response:
    page = search.page(listings.user_fields(visit.configuration, search), 20)
    return _step(visit, 3, "user_model", search=search, page=page)


@router.get("/wizard/4")
async def event_mapping(visit: DraftingVisit, search: Searched) -> Response:
    page = search.page(_event_columns(visit.configuration, search), 50)
    return _step(visit, 4, "events", search=search, page=page, tables=_events(visit.configuration))


@router.get("/wizard/5")
async def review(visit: DraftingVisit) -> Response:
    shown = [field.visible for table in _events(visit.configuration) for field in table.fields]
    return _step(visit, 5, "review", event_fields=len(shown), hidden_fields=shown.count(False))


@router.get("/wizard/{step}/matches")
async def matches(
    visit: DraftingVisit, search: Searched, step: Annotated[int, Path(ge=1, le=4)]
) -> list[dict[str, str | list[str]]]:
    """Every row that a search finds, on whatever page, for a bulk edit."""
    draft = visit.configuration
    if step == 1:
        return [{"table": table.name} for table in listings.tables(draft, search)]
    if step == 3:
        return [{"name": field.name} for field in listings.user_fields(draft, search)]
    if step == 2:
        columns = listings.identifier_columns(draft, search)
        return [{"table": table.name, "field": field.name} for table, field in columns]
    by_table = groupby(_event_columns(draft, search), key=lambda column: column.table.name)
    return [{"table": name, "fields": [f.name for _, f in found]} for name, found in by_table]


@router.get("/columns")
async def column_choices(visit: AnyVisit, table: str) -> Response:
    """The options of a column picker."""
    fields = [
        field for each in visit.configuration.tables if each.name == table for field in each.fields
    ]
    return visit.render("parts/column_choices.html", fields=fields)


def _events(draft: Configuration) -> list[Table]:
    return [table for table in draft.tables if table.type == "event"]


def _event_columns(draft: Configuration, search: Search) -> list[listings.Column]:
    chosen = search.query.get("table")
    tables = [table for table in _events(draft) if not chosen or table.name == chosen]
    return listings.columns(tables, search)


def _step(visit: Visit, number: int, name: str, **values: object) -> Response:
    draft = visit.configuration
    return visit.render(
        f"wizard/{name}.html",
        step=number,
        draft=draft,
        revision=visit.wizard.revision,
        blockers=blockers(draft),
        warnings=warnings(draft),
        doubts=listings.doubts(draft),
        **values,
    )
