"""Audiences, signals and profile syncs."""

from collections.abc import AsyncIterator
from hashlib import sha256
from typing import Annotated

import anyio
from fastapi import APIRouter, Path
from fastapi.responses import StreamingResponse
from pydantic import Field

from onefold_common.contracts.envelope import new_id
from onefold_common.contracts.exports import (
    Definition,
    DeleteExport,
    Export,
    ExportId,
    ExportSettings,
    ExportsView,
    RunExport,
    SaveExport,
)
from onefold_common.contracts.filters import Filter, SavedFilter
from onefold_common.exports.catalogue import Catalogue
from onefold_common.exports.checks import check_settings
from onefold_common.exports.inbox import save_filter
from onefold_common.exports.operators import check_filter
from onefold_gateway.exports import csv_file, reading
from onefold_gateway.problems import HttpProblem
from onefold_gateway.workspace import Editor, Reader, Workspace

router = APIRouter(tags=["exports"])

IdInPath = Annotated[ExportId, Path()]


class ExportForm(ExportSettings):
    filter: Filter = Filter()


class ExportChange(ExportForm):
    revision: int = Field(ge=1, description="The export's revision that the sender last read.")


@router.get("/exports")
async def list_exports(workspace: Reader) -> ExportsView:
    return await reading.gate(workspace)


@router.post("/exports", status_code=201)
async def create_export(workspace: Editor, form: ExportForm) -> Export:
    key = workspace.idempotency_key
    seed = new_id() if key is None else f"{workspace.user.name}\n{key}"
    return await _save(workspace, sha256(seed.encode()).hexdigest()[:12], form, revision=0)


@router.get("/exports/{export_id}")
async def read_export(workspace: Reader, export_id: IdInPath) -> Export:
    return await reading.export(workspace, export_id)


@router.put("/exports/{export_id}")
async def change_export(workspace: Editor, export_id: IdInPath, form: ExportChange) -> Export:
    await reading.export(workspace, export_id)
    return await _save(workspace, export_id, form, form.revision)


@router.delete("/exports/{export_id}", status_code=204)
async def delete_export(workspace: Editor, export_id: IdInPath) -> None:
    await workspace.send(DeleteExport, export_id=export_id)


@router.get("/exports/{export_id}/filter")
async def read_filter(workspace: Reader, export_id: IdInPath) -> Filter:
    """Read from the warehouse, which is the only place that holds its values."""
    return await reading.filter_of(workspace, await reading.export(workspace, export_id))


@router.post("/exports/{export_id}/runs")
async def run_export(workspace: Editor, export_id: IdInPath) -> Export:
    """Starts a run. Answers 409 until the first reconciliation has finished."""
    await workspace.send(RunExport, export_id=export_id)
    return await reading.export(workspace, export_id)


@router.get(
    "/exports/{export_id}/runs/{number}/file",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/csv": {}}}},
)
async def download(workspace: Reader, export_id: IdInPath, number: int) -> StreamingResponse:
    """A run's upload-ready CSV file. For editors and staff."""
    if not workspace.user.can_edit:
        raise HttpProblem("forbidden", "Viewers cannot download exports.", "Ask an editor.")
    export = await reading.export(workspace, export_id)
    run = next((run for run in export.runs if run.number == number), None)
    if run is None or run.output is None or not run.downloadable:
        remedy = "It may be unfinished, or a later run may have replaced it."
        raise HttpProblem("not_found", "That run has no file.", remedy)
    source = await workspace.ready_source()
    chunks = csv_file.chunks(
        await workspace.in_thread(lambda: workspace.opening(source)), run.output
    )
    first = await workspace.in_thread(lambda: next(chunks))  # so that a failure has a status

    async def body() -> AsyncIterator[bytes]:
        try:
            yield first
            while chunk := await workspace.in_thread(lambda: next(chunks, b"")):
                yield chunk
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(chunks.close)

    name = f"{export.definition.destination}-{export.definition.kind}-{export.id}-{number}.csv"
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(body(), media_type="text/csv", headers=disposition)


async def _save(workspace: Workspace, export_id: str, form: ExportForm, revision: int) -> Export:
    # Checked here as well as by the gate, so that a refused filter is not left in the warehouse.
    configuration, gate = await reading.configuration(workspace), await reading.gate(workspace)
    check_settings(form, configuration, gate.opened)
    check_filter(form.filter, Catalogue(configuration, form.table))
    saved: SavedFilter | None = None
    if form.filter.conditions or form.filter.groups:
        source = await workspace.ready_source()
        saved = await workspace.in_warehouse(lambda w: save_filter(w, form.filter, source.id))
    settings = {name: getattr(form, name) for name in ExportSettings.model_fields}
    definition = Definition(**settings, filter=saved)
    await workspace.send(SaveExport, export_id=export_id, revision=revision, definition=definition)
    return await reading.export(workspace, export_id)
