"""From Connect to Activate, and Start over."""

from fastapi import APIRouter

from onefold_common.contracts import checks
from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.connections import DatasetChoice
from onefold_common.contracts.resolution import UpdateNow
from onefold_common.contracts.wizard import (
    Activate,
    Approval,
    Confirmation,
    ConnectDataset,
    DraftChange,
    DraftPreview,
    EditDraft,
    PreviewDraft,
    RetryAnalysis,
    StartOver,
    WizardView,
)
from onefold_gateway import junk
from onefold_gateway.api.status import Status, status_of
from onefold_gateway.problems import HttpProblem
from onefold_gateway.workspace import Editor, Reader

router = APIRouter(tags=["onboarding"])


class Saved(Contract):
    revision: int


class Draft(Saved):
    step: int
    configuration: Configuration
    blockers: list[checks.Finding]
    warnings: list[checks.Finding]


@router.get("/status")
async def status(workspace: Reader) -> Status:
    return await status_of(workspace)


@router.post("/connect")
async def connect(choice: DatasetChoice, workspace: Editor) -> Status:
    """Check permissions, then start the analysis."""
    report = await workspace.in_thread(lambda: workspace.connections.check(choice))
    if report.missing:
        lacks = "; ".join(f"{p.name} on {p.resource} (granted by {p.role})" for p in report.missing)
        raise HttpProblem("invalid", f"The connection lacks: {lacks}.", "Grant these, and retry.")
    await workspace.send(ConnectDataset, **dict(choice), region=report.region)
    return await status_of(workspace)


@router.post("/retry")
async def retry(workspace: Editor) -> Status:
    """Try the analysis or the run that failed again."""
    standing = await workspace.standing()
    if standing.resolution.stage == "inactive" and (failure := standing.resolution.failure):
        raise HttpProblem("conflict", "No run has started, so none can be retried.", failure.remedy)
    await workspace.send(UpdateNow if standing.wizard.stage == "activated" else RetryAnalysis)
    return await status_of(workspace)


@router.get("/draft")
async def read_draft(workspace: Reader) -> Draft:
    wizard = await workspace.view(WizardView)
    if wizard.draft is None:
        raise HttpProblem("not_found", "There is no draft.", "See /api/status.")
    return Draft(
        revision=wizard.revision,
        step=wizard.step,
        configuration=workspace.junk_seal.opened(wizard.draft),
        blockers=checks.blockers(wizard.draft),
        warnings=checks.warnings(wizard.draft),
    )


@router.patch("/draft")
async def edit_draft(change: DraftChange, workspace: Editor) -> Saved:
    """Apply edits in order: all of them or none."""
    edits = await junk.sealed(workspace, change.edits)
    await workspace.send(EditDraft, **dict(change, edits=edits))
    return Saved(revision=(await workspace.view(WizardView)).revision)


@router.post("/draft/preview")
async def start_preview(workspace: Editor) -> DraftPreview:
    """Try the draft on a sample, writing nothing."""
    await workspace.send(PreviewDraft)
    return await read_preview(workspace)


@router.get("/draft/preview")
async def read_preview(workspace: Reader) -> DraftPreview:
    if preview := (await workspace.view(WizardView)).preview:
        return preview
    raise HttpProblem("not_found", "There is no preview.", "Start one.")


@router.post("/activate")
async def activate(workspace: Editor, approval: Approval | None = None) -> Status:
    """Register the draft and start the first reconciliation. A repeat changes nothing."""
    await workspace.send(Activate, **dict(approval or ()))
    return await status_of(workspace)


@router.post("/start-over")
async def start_over(workspace: Editor, confirmation: Confirmation | None = None) -> Status:
    """Forget the datasource, with its draft or its configuration."""
    await workspace.send(StartOver, **dict(confirmation or ()))
    return await status_of(workspace)
