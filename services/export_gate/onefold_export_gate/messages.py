"""The gate's jobs, and the notes by which they and its timers report back."""

from datetime import datetime

from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.envelope import Note
from onefold_common.contracts.exports import ColumnChoice, Definition, Output
from onefold_common.contracts.work import Failure
from onefold_common.messaging.effects import Job
from onefold_export_gate.state import Relayed, Written


class GateNote(Note):
    owner = "export-gate"


class ScheduleCameDue(GateNote):
    """An export's next scheduled time has come."""

    export_id: str
    at: datetime


class WriteExport(Job):
    written: Written  # its `started` is this run
    definition: Definition
    opened: tuple[ColumnChoice, ...]


class ExportRunEnded(GateNote):
    """A run wrote its output, or gave up."""

    storage: str
    run: int
    output: Output | None = None
    location: str = ""
    failure: Failure | None = None


class Tidy(Job):
    """Take erased people out of one datasource's exports, and drop what nobody needs."""

    source: Datasource
    written: tuple[Written, ...]
    filters_in_use: tuple[str, ...]
    ended: bool  # whether that datasource was started over
    erasures: int  # erased identifiers that earlier jobs have dealt with


class ExportsTidied(GateNote):
    """The relations of these deleted exports are gone, or the attempt gave up."""

    source_id: str = ""
    dropped: tuple[str, ...] = ()
    erasures: int | None = None
    failure: Failure | None = None


class TidyCameDue(GateNote):
    """The pause after a failed attempt to tidy is over."""


class Relay(Job):
    lane = "relay"

    events: tuple[Relayed, ...]


class RelayEnded(GateNote):
    """Pub/Sub holds these events, or the attempt gave up."""

    event_ids: tuple[str, ...] = ()
    gave_up: bool = False
