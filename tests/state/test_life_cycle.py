import pytest

from onefold_common.contracts.analysis import (
    AnalysisCompleted,
    AnalysisFailed,
    AnalysisProgressed,
    TableProgress,
)
from onefold_common.contracts.resolution import PreviewCompleted, PreviewFailed
from onefold_common.contracts.runs import Counts, Preview
from onefold_common.contracts.wizard import (
    Activate,
    Activated,
    AnalysisRequested,
    ConnectDataset,
    EditDraft,
    PreviewDraft,
    PreviewRequested,
    RetryAnalysis,
    StartedOver,
    StartOver,
)
from onefold_common.errors import BadInput
from onefold_common.messaging.effects import SetTimer
from tests.state.desk import WizardDesk, edit
from tests.state.shop import SHOP, model_of

PREVIEW = Preview(
    sampled_rows=9,
    total_rows=9,
    counts=Counts(),
    largest_profile=2,
    set_aside=(),
    estimated_bytes=0,
)
HIDE_CITY = edit("edit_field", table="crm", field="city", visible=False)


def test_a_second_click_on_connect_starts_no_second_analysis():
    desk = WizardDesk().connect().connect()
    assert len(desk.sent(AnalysisRequested)) == 1
    with pytest.raises(BadInput, match="start over"):
        desk.ask(ConnectDataset, connection_id="local", dataset="another")


def test_progress_never_moves_a_table_backwards():
    desk = WizardDesk().connect()
    for status in ("waiting", "done", "running"):
        tables = (TableProgress(name="crm", status=status),)
        desk.hear(AnalysisProgressed(request_id=desk.view.analysis.request_id, tables=tables))
    assert [table.status for table in desk.view.analysis.tables] == ["done"]


def test_a_failed_analysis_shows_its_cause_and_retry_drops_the_old_attempt():
    desk = WizardDesk().connect()
    first = desk.view.analysis.request_id
    assert desk.ask(RetryAnalysis) == []
    desk.hear(AnalysisFailed(request_id=first, cause="No tables.", remedy="Add some."))
    assert desk.view.analysis.failure.remedy == "Add some."

    desk.ask(RetryAnalysis)
    desk.hear(AnalysisFailed(request_id=first, cause="No tables."))
    assert desk.view.analysis.running
    desk.hear(AnalysisCompleted(request_id=desk.sent(AnalysisRequested)[1].id, configuration=SHOP))
    assert desk.view.draft == SHOP


def test_a_silent_analysis_fails_and_is_still_taken_if_it_comes_through():
    desk = WizardDesk().connect()
    desk.hear(desk.sent(SetTimer)[-1].note)
    assert "Nothing was heard" in desk.view.analysis.failure.cause
    desk.hear(AnalysisProgressed(request_id=desk.view.analysis.request_id))
    assert desk.view.analysis.running

    desk.hear(desk.sent(SetTimer)[-1].note)
    desk.hear(AnalysisCompleted(request_id=desk.view.analysis.request_id, configuration=SHOP))
    assert (desk.view.stage, desk.view.analysis.failure) == ("drafting", None)


def test_a_repeated_analysis_result_does_not_undo_edits():
    desk = WizardDesk().drafted()
    edited = desk.edit(HIDE_CITY)
    desk.hear(AnalysisCompleted(request_id=desk.view.analysis.request_id, configuration=SHOP))
    assert desk.view.draft == edited


def test_a_draft_without_a_user_model_gets_one():
    desk = WizardDesk().drafted(SHOP.model_copy(update={"user_model": None}))
    assert model_of(desk.view.draft)["town"] == ("newsletter.town",)


def test_activate_happens_once_and_clears_the_draft():
    desk = WizardDesk().drafted()
    edited = desk.edit(HIDE_CITY)
    desk.edit(edit("create_type", name="never used", role="person"))
    desk.ask(Activate)
    desk.ask(Activate, actor="bruno")

    [activated] = desk.sent(Activated)
    assert (activated.configuration, activated.actor) == (edited, "anna")
    assert (desk.view.stage, desk.view.draft) == ("activated", None)
    with pytest.raises(BadInput, match="already activated"):
        desk.edit(HIDE_CITY)


def test_activate_is_refused_over_a_blocker_or_a_change_that_was_not_reviewed():
    desk = WizardDesk().drafted()
    reviewed = desk.view.revision
    desk.edit(edit("set_time_column", table="events", column=None))
    with pytest.raises(BadInput, match="changed since you reviewed"):
        desk.ask(Activate, revision=reviewed)
    for command in (Activate, PreviewDraft):
        with pytest.raises(BadInput, match="events has no time column"):
            desk.ask(command)


def test_start_over_keeps_the_last_choice_and_nothing_else():
    desk = WizardDesk().connect()
    old = desk.view
    desk.ask(StartOver)
    assert (desk.view.stage, desk.view.last_choice.dataset) == ("not_connected", "shop")
    assert desk.sent(StartedOver)[0].source == old.source

    desk.connect().hear(AnalysisCompleted(request_id=old.analysis.request_id, configuration=SHOP))
    assert desk.view.stage == "analysing"
    assert desk.view.source.generation == 2
    with pytest.raises(BadInput, match="started over"):
        desk.ask(StartOver, datasource=old.source.id)


def test_an_edit_of_the_draft_before_start_over_misses_the_new_draft():
    desk = WizardDesk().drafted()
    stale = desk.view.revision
    desk.ask(StartOver)
    with pytest.raises(BadInput, match="no revision"):
        desk.drafted().ask(EditDraft, revision=stale, edits=[HIDE_CITY])


def test_start_over_needs_the_typed_words_once_activated():
    desk = WizardDesk().drafted()
    desk.ask(Activate)
    for typed in ("", "start over"):
        with pytest.raises(BadInput, match="Type START OVER"):
            desk.ask(StartOver, confirmation=typed)
    desk.ask(StartOver, confirmation="START OVER")
    desk.ask(StartOver, confirmation="START OVER")
    assert len(desk.sent(StartedOver)) == 1


def test_the_preview_belongs_to_the_latest_request():
    desk = WizardDesk().drafted()
    desk.ask(PreviewDraft)
    desk.ask(PreviewDraft)
    desk.edit(HIDE_CITY)
    desk.ask(PreviewDraft)
    first, second = desk.sent(PreviewRequested)

    desk.hear(PreviewFailed(request_id=first.id, cause="Cancelled."))
    assert desk.view.preview.running
    desk.hear(desk.sent(SetTimer)[-1].note)
    assert desk.view.preview.failure
    desk.hear(PreviewCompleted(request_id=second.id, preview=PREVIEW))
    assert (desk.view.preview.result, desk.view.preview.revision) == (PREVIEW, desk.view.revision)
