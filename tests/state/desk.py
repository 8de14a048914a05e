"""A service's handlers with no bus around them."""

from onefold_common.contracts.analysis import AnalysisCompleted
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.wizard import Activated, ConnectDataset, EditDraft
from onefold_schema_registry import handlers as registry
from onefold_wizard_state import handlers as wizard
from tests.state.shop import SHOP

SOURCE = Datasource(id="first", generation=1, connection_id="local", dataset="shop")


class Desk:
    def __init__(self, service):
        self._service = service
        self.state = service.state()
        self.effects = []

    @property
    def view(self):
        return self._service.view(self.state)

    def hear(self, message):
        """The effects of this message alone."""
        outcome = self._service.handlers[type(message)](self.state, message)
        self.state = outcome.state
        self.effects += outcome.effects
        return list(outcome.effects)

    def ask(self, kind, actor="anna", **fields):
        return self.hear(kind(actor=actor, role="editor", **fields))

    def sent(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]


class WizardDesk(Desk):
    def __init__(self):
        super().__init__(wizard.service)

    def connect(self):
        self.ask(ConnectDataset, connection_id="local", dataset="shop")
        return self

    def drafted(self, configuration=SHOP):
        request_id = self.connect().view.analysis.request_id
        self.hear(AnalysisCompleted(request_id=request_id, configuration=configuration))
        return self

    def edit(self, *edits, **more):
        self.ask(EditDraft, **{"revision": self.view.revision, "edits": edits} | more)
        return self.view.draft


class RegistryDesk(Desk):
    def __init__(self, configuration=SHOP):
        super().__init__(registry.service)
        self.hear(Activated(source=SOURCE, configuration=configuration, actor="anna"))


def edit(op, **fields):
    return {"op": op, **fields}
