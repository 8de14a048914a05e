"""Editing the draft, and trying it out."""

from onefold_common.contracts.checks import require_no_blockers
from onefold_common.contracts.envelope import Note
from onefold_common.contracts.resolution import PreviewCompleted, PreviewFailed
from onefold_common.contracts.wizard import DraftPreview, EditDraft, PreviewDraft, PreviewRequested
from onefold_common.contracts.work import PATIENCE, Failure
from onefold_common.editing.apply import apply_edits
from onefold_common.editing.differences import differences
from onefold_common.editing.following import follow_table_types
from onefold_common.editing.history import Author
from onefold_common.messaging.effects import CancelTimer, Outcome, Refused, SetTimer
from onefold_wizard_state.domain.state import Wizard


class PreviewWentQuiet(Note):
    """Nothing has been heard of the preview for too long."""

    owner = "wizard-state"
    request_id: str


def edit(wizard: Wizard, command: EditDraft) -> Outcome[Wizard]:
    wizard.require(command, "drafting")
    draft, seen = wizard.draft, command.revision
    assert draft
    if not wizard.first_revision <= seen <= wizard.revision:
        raise Refused("conflict", f"This draft has no revision {seen}.", "Reload it.")
    wizard = wizard.but(step=command.step or wizard.step)

    author = Author.of(command, command.editor)
    edited = wizard.history.attempt(lambda: apply_edits(draft, command.edits), author, seen)
    edited, shelf = follow_table_types(draft, edited, wizard.shelf)
    if edited == draft:
        return Outcome(wizard)
    revision = wizard.revision + 1
    subjects = (difference.subject for difference in differences(draft, edited))
    history = wizard.history.record(subjects, author, seen, revision)
    return Outcome(wizard.but(draft=edited, revision=revision, history=history, shelf=shelf))


def request_preview(wizard: Wizard, command: PreviewDraft) -> Outcome[Wizard]:
    wizard.require(command, "drafting")
    assert wizard.source and wizard.draft
    if wizard.preview and wizard.preview.running and wizard.preview.revision == wizard.revision:
        return Outcome(wizard)
    require_no_blockers(wizard.draft)
    request = PreviewRequested(
        source=wizard.source, datasource=wizard.source.id, configuration=wizard.draft
    )
    return Outcome(
        wizard.but(preview=DraftPreview(request_id=request.id, revision=wizard.revision)),
        request,
        SetTimer("preview", command.time + PATIENCE, PreviewWentQuiet(request_id=request.id)),
    )


def follow_preview(
    wizard: Wizard, event: PreviewCompleted | PreviewFailed | PreviewWentQuiet
) -> Outcome[Wizard]:
    preview = wizard.preview
    if not (preview and preview.awaits(event.request_id)):
        return Outcome(wizard)
    match event:
        case PreviewCompleted():
            preview = preview.done(result=event.preview)
        case PreviewFailed():
            preview = preview.failed(Failure.of(event))
        case PreviewWentQuiet():
            preview = preview.gone_quiet()
    return Outcome(wizard.but(preview=preview), CancelTimer("preview"))
