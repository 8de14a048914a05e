"""What schema-registry keeps for a customer."""

from datetime import datetime

from pydantic import Field

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.envelope import Command, Message
from onefold_common.contracts.registry import Discovery, Integrity, RegistryView, Version
from onefold_common.editing.history import History, require_current
from onefold_common.messaging.effects import Refused


class Registry(Contract):
    generation: int = 0  # the latest that was activated or started over
    source: Datasource | None = None
    configuration: Configuration | None = None
    version: int = 0
    versions: tuple[Version, ...] = ()
    history: History = History()
    discovery: Discovery | None = None
    integrity: Integrity = Integrity()
    fields_in_use: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    fields_in_use_as_of: datetime | None = None

    def registered(self, command: Command) -> tuple[Datasource, Configuration]:
        require_current(command.datasource, self.source)
        if self.source is None or self.configuration is None:
            raise Refused("conflict", "No datasource is activated.", "Finish the wizard first.")
        return self.source, self.configuration

    def concerns(self, event: Message) -> bool:
        return self.source is not None and event.datasource == self.source.id

    def view(self) -> RegistryView:
        return RegistryView(**{name: getattr(self, name) for name in RegistryView.model_fields})
