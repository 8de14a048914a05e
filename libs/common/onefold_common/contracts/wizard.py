"""wizard-state: from Connect to Activate, and Start over."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from onefold_common.contracts.analysis import Analysis
from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.connections import DatasetChoice, Datasource, Line
from onefold_common.contracts.edits import Edits, Revised
from onefold_common.contracts.envelope import Command, Event
from onefold_common.contracts.runs import Preview
from onefold_common.contracts.views import View
from onefold_common.contracts.work import Work

START_OVER_WORDS = "START OVER"

Step = Annotated[int, Field(ge=1, le=5)]
WizardStage = Literal["not_connected", "analysing", "drafting", "activated"]


class WizardCommand(Command):
    """One that names a `datasource` is refused once that datasource is gone."""

    owner = "wizard-state"


class ConnectDataset(DatasetChoice, WizardCommand):
    """Choose the dataset to onboard, and have it analysed."""

    region: Line | None = None


class RetryAnalysis(WizardCommand):
    """Analyse the dataset again after a failure."""


class DraftChange(Revised):
    edits: Edits = ()
    step: Step | None = None  # where the wizard resumes; never conflicts


class EditDraft(DraftChange, WizardCommand):
    """Apply edits to the draft, in order: all of them or none."""


class PreviewDraft(WizardCommand):
    """Try the draft on a sample, writing nothing."""


class Approval(Contract):
    revision: int | None = Field(
        None, description="If given, Activate is refused when the draft has changed since."
    )


class Activate(Approval, WizardCommand):
    """Register the draft and start the first reconciliation. A repeat changes nothing."""


class Confirmation(Contract):
    confirmation: str = Field(
        "", max_length=100, description=f"Once activated, this must be {START_OVER_WORDS}."
    )


class StartOver(Confirmation, WizardCommand):
    """Forget the datasource, with its draft or its configuration."""


class WizardEvent(Event):
    owner = "wizard-state"
    source: Datasource


class AnalysisRequested(WizardEvent):
    """A dataset waits for its analysis. Replies carry this event's id as `request_id`."""


class PreviewRequested(WizardEvent):
    """A draft waits for its trial. Replies carry this event's id as `request_id`."""

    configuration: Configuration


class Activated(WizardEvent):
    """The draft was approved. Sent once for a datasource."""

    configuration: Configuration
    actor: str


class StartedOver(WizardEvent):
    """The datasource is gone: drop all work and state of this generation and earlier ones."""

    actor: str


class DraftPreview(Work):
    revision: int  # of the draft that it tried
    result: Preview | None = None


class WizardView(View):
    owner = "wizard-state"

    stage: WizardStage = "not_connected"
    source: Datasource | None = None
    last_choice: DatasetChoice | None = None
    analysis: Analysis | None = None
    draft: Configuration | None = None
    revision: int = 0
    step: Step = 1
    preview: DraftPreview | None = None
    activated_at: datetime | None = None
