"""Where a customer stands, in one small document."""

from onefold_common.contracts.analysis import Analysis
from onefold_common.contracts.base import Contract
from onefold_common.contracts.connections import DatasetChoice, Datasource
from onefold_common.contracts.runs import Counts, RunKind, RunProgress
from onefold_common.contracts.work import Failure
from onefold_gateway.workspace import Stage, Workspace


class Status(Contract):
    stage: Stage
    datasource: Datasource | None
    last_choice: DatasetChoice | None
    failure: Failure | None  # of the analysis or of the last run; POST /api/retry tries again
    analysis: Analysis | None
    running: RunKind | None
    progress: RunProgress | None
    counts: Counts | None
    partial: bool


async def status_of(workspace: Workspace) -> Status:
    standing = await workspace.standing()
    wizard, resolution = standing.wizard, standing.resolution
    return Status(
        stage=standing.stage,
        datasource=wizard.source,
        last_choice=wizard.last_choice,
        failure=wizard.analysis.failure if wizard.analysis else resolution.failure,
        analysis=wizard.analysis,
        running=resolution.running,
        progress=resolution.progress,
        counts=resolution.counts,
        partial=standing.partial,
    )
