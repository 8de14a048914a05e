"""What wizard-state keeps for a customer."""

from datetime import datetime

from pydantic import Field

from onefold_common.contracts.analysis import Analysis
from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.connections import DatasetChoice, Datasource
from onefold_common.contracts.envelope import Command
from onefold_common.contracts.wizard import DraftPreview, Step, WizardStage, WizardView
from onefold_common.editing.following import Shelved
from onefold_common.editing.history import History, require_current
from onefold_common.messaging.effects import Refused

_WHY_NOT: dict[WizardStage, tuple[str, str]] = {
    "not_connected": ("No dataset is connected.", "Connect one first."),
    "analysing": ("The analysis has not finished.", "Wait for it, or start over."),
    "drafting": ("A draft is in progress.", "Finish it, or start over."),
    "activated": ("The datasource is already activated.", "Use the Datasource Manager."),
}


class Wizard(Contract):
    stage: WizardStage = "not_connected"
    generation: int = 0
    source: Datasource | None = None
    last_choice: DatasetChoice | None = None
    analysis: Analysis | None = None
    draft: Configuration | None = None
    # Revisions go on rising through Start over, so an old one never fits a new draft.
    first_revision: int = 0
    revision: int = 0
    step: Step = 1
    preview: DraftPreview | None = None
    activated_at: datetime | None = None
    history: History = History()
    shelf: dict[str, Shelved] = Field(default_factory=dict)

    def emptied(self) -> "Wizard":
        return Wizard(
            generation=self.generation, last_choice=self.last_choice, revision=self.revision
        )

    def require(self, command: Command, *stages: WizardStage) -> None:
        require_current(command.datasource, self.source)
        if self.stage not in stages:
            raise Refused("conflict", *_WHY_NOT[self.stage])

    def view(self) -> WizardView:
        return WizardView(**{name: getattr(self, name) for name in WizardView.model_fields})
