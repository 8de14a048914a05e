"""Connections, their datasets and their permissions."""

from fastapi import APIRouter

from onefold_common.contracts.base import Contract
from onefold_common.contracts.connections import (
    Connection,
    ConnectionForm,
    ConnectionKind,
    DatasetChoice,
    PermissionReport,
)
from onefold_common.contracts.wizard import WizardView
from onefold_gateway.problems import HttpProblem
from onefold_gateway.workspace import Editor, Reader, Workspace

router = APIRouter(tags=["connections"])


class ConnectionList(Contract):
    connections: list[Connection]
    kinds: list[ConnectionKind]  # that this customer may create


@router.get("/connections")
async def list_connections(workspace: Reader) -> ConnectionList:
    store = workspace.connections
    return ConnectionList(connections=await workspace.in_thread(store.all), kinds=store.kinds())


@router.post("/connections", status_code=201)
async def create_connection(form: ConnectionForm, workspace: Editor) -> Connection:
    store = workspace.connections
    connection = await workspace.in_thread(lambda: store.from_form(form))
    await workspace.in_thread(lambda: store.save(connection, form.key_text))
    return connection


@router.put("/connections/{connection_id}")
async def replace_connection(
    connection_id: str, form: ConnectionForm, workspace: Editor
) -> Connection:
    """Rename a connection or change its credentials. While in use it must lead to the same data."""
    store = workspace.connections
    old = await workspace.in_thread(lambda: store.get(connection_id))
    new = await workspace.in_thread(lambda: store.from_form(form, connection_id))
    if (new.project, new.path) != (old.project, old.path):
        await _require_unused(workspace, connection_id)
    await workspace.in_thread(lambda: store.save(new, form.key_text))
    return new


@router.delete("/connections/{connection_id}", status_code=204)
async def delete_connection(connection_id: str, workspace: Editor) -> None:
    await _require_unused(workspace, connection_id)
    await workspace.in_thread(lambda: workspace.connections.delete(connection_id))


@router.get("/connections/{connection_id}/datasets")
async def list_datasets(connection_id: str, workspace: Editor) -> list[str]:
    return await workspace.in_thread(lambda: workspace.connections.datasets(connection_id))


@router.post("/permissions")
async def check_permissions(choice: DatasetChoice, workspace: Editor) -> PermissionReport:
    """What the connection may do with the dataset. Nothing is written."""
    return await workspace.in_thread(lambda: workspace.connections.check(choice))


async def _require_unused(workspace: Workspace, connection_id: str) -> None:
    source = (await workspace.view(WizardView)).source
    if source and source.connection_id == connection_id:
        raise HttpProblem("conflict", "The datasource uses this connection.", "Start over first.")
