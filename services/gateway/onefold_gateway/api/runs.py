"""The run history, and updates on demand."""

from fastapi import APIRouter

from onefold_common.contracts.base import Contract
from onefold_common.contracts.resolution import (
    NightlyTime,
    ResolutionView,
    ScheduleUpdates,
    UpdateNow,
)
from onefold_gateway.workspace import Editor, Reader

router = APIRouter(tags=["runs"])


class RunOptions(Contract):
    full: bool = False  # rebuild, keeping IDs


@router.get("/runs")
async def read_runs(workspace: Reader) -> ResolutionView:
    return (await workspace.standing()).resolution


@router.post("/runs")
async def update_now(workspace: Editor, options: RunOptions | None = None) -> ResolutionView:
    version = (await workspace.standing()).registry.version
    await workspace.send(UpdateNow, **dict(options or ()), registry_version=version)
    return await read_runs(workspace)


@router.put("/schedule")
async def schedule_updates(nightly: NightlyTime, workspace: Editor) -> ResolutionView:
    await workspace.send(ScheduleUpdates, nightly=nightly)
    return await read_runs(workspace)
