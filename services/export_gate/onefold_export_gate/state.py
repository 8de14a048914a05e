"""What the gate remembers of one customer."""

from pydantic import Field

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.envelope import Command
from onefold_common.contracts.exports import AccessRecord, Export, ExportsView
from onefold_common.contracts.work import Failure
from onefold_common.editing.history import require_current
from onefold_common.messaging.effects import Refused

# An exporter may fetch a signal's batch late: of an hourly one, this keeps over a week.
KEPT_BATCHES = 200


class Written(Contract):
    """What one export has in the warehouse. It outlives the export until that is dropped."""

    source: Datasource
    export_id: str
    storage: str  # the stem of its relations' names, never used twice
    batched: bool = False  # whether each run adds to the ones before, as a signal's does
    runs: tuple[int, ...] = ()  # those whose output is kept, the newest first
    started: int = 0  # the last run that may have written something
    key_fields: tuple[str, ...] = ()  # by which a signal knows an event again
    deleted: bool = False

    def runs_with(self, run: int) -> tuple[int, ...]:
        """The runs that are kept once `run` has succeeded."""
        return (run, *self.runs)[: KEPT_BATCHES if self.batched else 1]


class Relayed(Contract):
    """An event on its way to Pub/Sub."""

    id: str
    type: str
    body: str


class State(Contract):
    source: Datasource | None = None
    configuration: Configuration | None = None
    version: int = 0  # of the registry
    ended_generation: int = -1
    ended: tuple[str, ...] = ()  # datasources that were started over
    # Datasources whose first reconciliation finished. Word of that can overtake `SchemaChanged`.
    reconciled: tuple[str, ...] = ()

    exports: dict[str, Export] = Field(default_factory=dict)
    written: dict[str, Written] = Field(default_factory=dict)  # by storage
    erasures: int = 0  # erased identifiers that are out of all that was written
    cleanup_failure: Failure | None = None  # of the datasource's last Tidy
    opened: tuple[AccessRecord, ...] = ()
    access_log: tuple[AccessRecord, ...] = ()
    unrelayed: tuple[Relayed, ...] = ()  # the oldest first

    @property
    def is_open(self) -> bool:
        return self.source is not None and self.source.id in self.reconciled

    def with_export(self, export: Export) -> "State":
        return self.but(exports={**self.exports, export.id: export})

    def with_written(self, written: Written) -> "State":
        return self.but(written={**self.written, written.storage: written})

    def written_by(self, export_id: str) -> Written:
        return next(w for w in self.written.values() if w.export_id == export_id and not w.deleted)

    def active(self, command: Command) -> tuple[Datasource, Configuration]:
        """The datasource that a command is about."""
        require_current(command.datasource, self.source)
        if self.source is None or self.configuration is None:
            raise Refused("conflict", "No datasource is active.", "Finish the wizard first.")
        return self.source, self.configuration

    def export(self, export_id: str) -> Export:
        if export_id not in self.exports:
            raise Refused("not_found", "There is no such export.", "It may have been deleted.")
        return self.exports[export_id]


def view(state: State) -> ExportsView:
    return ExportsView(
        datasource=state.source.id if state.source else "",
        open=state.is_open,
        exports=state.exports,
        opened=state.opened,
        access_log=state.access_log,
        cleanup_failure=state.cleanup_failure,
    )
