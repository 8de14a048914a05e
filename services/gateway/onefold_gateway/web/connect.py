"""Connect, the customer's connections, and the analysis."""

from fastapi import APIRouter, Response

from onefold_common.connections.store import WHOLE_ROOT
from onefold_common.contracts.connections import DatasetChoice, Line
from onefold_gateway.api.connections import check_permissions, list_connections, list_datasets
from onefold_gateway.web.visit import AnyVisit
from onefold_gateway.workspace import Editor

router = APIRouter()


@router.get("/connect")
async def connect(visit: AnyVisit, connection_id: str = "", dataset: str = "") -> Response:
    visit.expect(visit.stage == "not_connected")
    listed = await list_connections(visit.workspace)
    ids = [connection.id for connection in listed.connections]
    if not connection_id and (last := visit.wizard.last_choice):
        connection_id, dataset = last.connection_id, last.dataset
    if connection_id not in ids:
        connection_id, dataset = next(iter(ids), ""), ""
    return visit.render(
        "connect/connect.html", listed=listed, connection_id=connection_id, dataset=dataset
    )


@router.get("/connect/datasets")
async def datasets(
    visit: AnyVisit, editor: Editor, connection_id: Line, dataset: str = ""
) -> Response:
    names = await list_datasets(connection_id, editor)
    chosen = names[0] if len(names) == 1 else dataset if dataset in names else None
    settings = editor.client.settings
    is_own_machine = settings.embedded and connection_id == WHOLE_ROOT.id
    return visit.render(
        "connect/datasets.html",
        datasets=names,
        chosen=chosen,
        connection_id=connection_id,
        folder=settings.local_root if is_own_machine else None,
    )


@router.get("/connect/permissions")
async def permissions(
    visit: AnyVisit, editor: Editor, connection_id: Line, dataset: Line
) -> Response:
    choice = DatasetChoice(connection_id=connection_id, dataset=dataset)
    return visit.render("connect/permissions.html", report=await check_permissions(choice, editor))


@router.get("/connections")
async def connections(visit: AnyVisit) -> Response:
    listed = await list_connections(visit.workspace)
    return visit.render("connect/connections.html", listed=listed, operators=WHOLE_ROOT)


@router.get("/analysis")
async def analysis(visit: AnyVisit) -> Response:
    visit.expect(visit.stage == "analysing")
    return visit.render("connect/analysis.html", analysis=visit.wizard.analysis)
