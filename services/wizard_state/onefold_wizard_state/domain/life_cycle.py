"""Connect, the analysis, Activate and Start over."""

from onefold_common.contracts.analysis import (
    Analysis,
    AnalysisCompleted,
    AnalysisFailed,
    AnalysisProgressed,
)
from onefold_common.contracts.checks import require_no_blockers
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.connections import DatasetChoice, Datasource
from onefold_common.contracts.envelope import Message, Note, new_id
from onefold_common.contracts.user_model import fold_user_model
from onefold_common.contracts.wizard import (
    START_OVER_WORDS,
    Activate,
    Activated,
    AnalysisRequested,
    ConnectDataset,
    RetryAnalysis,
    StartedOver,
    StartOver,
)
from onefold_common.contracts.work import PATIENCE, Failure
from onefold_common.editing.following import without_empty_types
from onefold_common.messaging.effects import CancelTimer, Outcome, Refused, SetTimer
from onefold_wizard_state.domain.state import Wizard


class AnalysisWentQuiet(Note):
    """Nothing has been heard of the analysis for too long."""

    owner = "wizard-state"
    request_id: str


def connect(wizard: Wizard, command: ConnectDataset) -> Outcome[Wizard]:
    choice = DatasetChoice(connection_id=command.connection_id, dataset=command.dataset)
    if wizard.stage == "analysing" and choice == wizard.last_choice:
        return Outcome(wizard)  # a second click
    wizard.require(command, "not_connected")
    generation = wizard.generation + 1
    source = Datasource(**dict(choice), id=new_id(), generation=generation, region=command.region)
    connected = wizard.but(
        stage="analysing", generation=generation, source=source, last_choice=choice
    )
    return _request_analysis(connected, command)


def retry(wizard: Wizard, command: RetryAnalysis) -> Outcome[Wizard]:
    wizard.require(command, "analysing")
    if wizard.analysis and wizard.analysis.running:
        return Outcome(wizard)
    return _request_analysis(wizard, command)


def _request_analysis(wizard: Wizard, cause: Message) -> Outcome[Wizard]:
    assert wizard.source
    request = AnalysisRequested(source=wizard.source, datasource=wizard.source.id)
    analysing = wizard.but(analysis=Analysis(request_id=request.id))
    return Outcome(analysing, request, _watch(request.id, cause))


def _watch(request_id: str, last_sign: Message) -> SetTimer:
    return SetTimer("analysis", last_sign.time + PATIENCE, AnalysisWentQuiet(request_id=request_id))


def follow_analysis(
    wizard: Wizard,
    event: AnalysisProgressed | AnalysisCompleted | AnalysisFailed | AnalysisWentQuiet,
) -> Outcome[Wizard]:
    analysis = wizard.analysis
    if not (analysis and analysis.awaits(event.request_id)):
        return Outcome(wizard)
    match event:
        case AnalysisProgressed():
            watch = _watch(event.request_id, event)
            return Outcome(wizard.but(analysis=analysis.after(event)), watch)
        case AnalysisWentQuiet():
            return Outcome(wizard.but(analysis=analysis.gone_quiet()))
        case AnalysisFailed():
            failure = Failure.of(event)
            return Outcome(wizard.but(analysis=analysis.failed(failure)), CancelTimer("analysis"))
        case AnalysisCompleted():
            drafting = wizard.but(
                stage="drafting",
                analysis=analysis.done(),
                draft=_with_user_model(event.configuration),
                first_revision=wizard.revision + 1,
                revision=wizard.revision + 1,
            )
            return Outcome(drafting, CancelTimer("analysis"))


def _with_user_model(configuration: Configuration) -> Configuration:
    if configuration.user_model is not None:
        return configuration
    return configuration.but(user_model=fold_user_model(configuration))


def activate(wizard: Wizard, command: Activate) -> Outcome[Wizard]:
    wizard.require(command, "drafting", "activated")
    if wizard.stage == "activated":
        return Outcome(wizard)
    assert wizard.source and wizard.draft
    if command.revision not in (None, wizard.revision):
        raise Refused(
            "conflict", "The draft has changed since you reviewed it.", "Review it again."
        )
    require_no_blockers(wizard.draft)
    activated = Activated(
        source=wizard.source,
        datasource=wizard.source.id,
        configuration=without_empty_types(wizard.draft),
        actor=command.actor,
    )
    cleared = wizard.emptied().but(
        stage="activated", source=wizard.source, activated_at=command.time
    )
    return Outcome(cleared, activated, CancelTimer("preview"))


def start_over(wizard: Wizard, command: StartOver) -> Outcome[Wizard]:
    if wizard.source is None:
        return Outcome(wizard)
    wizard.require(command, "analysing", "drafting", "activated")
    if wizard.stage == "activated" and command.confirmation.strip() != START_OVER_WORDS:
        raise Refused(
            "invalid",
            "Starting over forgets the datasource and its configuration for good.",
            f"Type {START_OVER_WORDS} to confirm.",
        )
    event = StartedOver(source=wizard.source, datasource=wizard.source.id, actor=command.actor)
    return Outcome(wizard.emptied(), event, CancelTimer("analysis"), CancelTimer("preview"))
