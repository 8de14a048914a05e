"""export-gate: export definitions, their runs, and which columns may leave."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, ConfigDict, Field

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Name
from onefold_common.contracts.envelope import NAME_PATTERN, Command, Event
from onefold_common.contracts.filters import SavedFilter
from onefold_common.contracts.time_zones import TimeZone
from onefold_common.contracts.views import View
from onefold_common.contracts.work import Failure

GATE_CLOSED = "Available when the first reconciliation finishes"

ExportKind = Literal["audience", "signal", "profile_sync"]
AdPlatform = Literal["google_ads", "meta_ads", "microsoft_ads", "openai_ads"]
Purpose = Literal["enrichment", "language_model"]
Destination = Literal[AdPlatform, Purpose, "own_systems"]

ExportId = Annotated[str, Field(pattern=r"^[a-z0-9]{1,32}$")]  # it is part of table names
Title = Annotated[str, Field(min_length=1, max_length=200, pattern=NAME_PATTERN)]


class Schedule(Contract):
    first_run: AwareDatetime = Field(
        ge=datetime(2000, 1, 1, tzinfo=UTC), lt=datetime(2200, 1, 1, tzinfo=UTC)
    )
    repeat: Literal["never", "hourly", "daily", "weekly"] = "never"
    time_zone: TimeZone = "UTC"  # daily and weekly runs keep their time of day in it


class Conversion(Contract):
    """What a signal reads, and how an ad platform should count each event."""

    table: Name
    event_name: Title
    value_field: Name | None = None
    currency: Annotated[str, Field(pattern=r"^[A-Z]{3}$")] | None = None


class ExportSettings(Contract):
    """All of a definition but its filter."""

    model_config = ConfigDict(extra="forbid")

    name: Title
    kind: ExportKind
    destination: Destination
    fields: Annotated[tuple[Name, ...], Field(max_length=500)] = Field(
        (), description="Sent as columns: profile fields for a sync, event fields for a signal."
    )
    conversion: Conversion | None = Field(None, description="For a signal, and only for one.")
    schedule: Schedule | None = None

    @property
    def table(self) -> str | None:
        """The event table that it reads; None if it reads profiles."""
        return self.conversion.table if self.conversion else None

    @property
    def sent_fields(self) -> tuple[str, ...]:
        value = self.conversion and self.conversion.value_field
        return (*self.fields, value) if value else self.fields


class Definition(ExportSettings):
    filter: SavedFilter | None = None

    @property
    def used_fields(self) -> frozenset[str]:
        return frozenset((*self.sent_fields, *(self.filter.fields if self.filter else ())))


class Output(Contract):
    """What a run wrote. `table` lies in the external dataset."""

    table: str
    columns: tuple[str, ...]
    preamble: str = Field("", description="A line that a file needs above its headers.")
    rows: int
    matched: int = Field(description="Profiles, or events not sent before, that pass the filter.")
    unreachable: int = Field(0, description="Of those, left out for want of an email or phone.")
    undated: int = Field(0, description="Events left out because an ad platform needs a time.")
    unusable_values: int = Field(0, description="Emails and phones that the recipe cannot read.")
    withheld_values: int = Field(0, description="Field values blanked: they look like contacts.")


class ExportRun(Contract):
    number: int
    started_by: str | None  # None for the schedule
    started_at: datetime
    finished_at: datetime | None = None
    output: Output | None = None
    failure: Failure | None = None
    downloadable: bool = False  # until later runs replace its output


class Export(Contract):
    id: ExportId
    revision: int
    definition: Definition
    author: str
    saved_at: datetime
    next_run: datetime | None = None
    last_scheduled_run: datetime | None = None  # when its schedule last started one
    due: bool = False  # its schedule came round while it could not run
    runs: tuple[ExportRun, ...] = ()  # the newest first

    @property
    def running(self) -> bool:
        return bool(self.runs) and self.runs[0].finished_at is None


class ColumnChoice(Contract):
    table: Name
    field: Name
    purpose: Purpose
    open: bool


class AccessRecord(ColumnChoice):
    actor: str
    time: datetime


class ExportCommand(Command):
    """One that names a `datasource` is refused once that datasource is gone."""

    owner = "export-gate"


class SaveExport(ExportCommand):
    """Create an export, or with its current `revision`, change it."""

    export_id: ExportId
    revision: int = 0
    definition: Definition


class DeleteExport(ExportCommand):
    """Delete an export with its schedule and everything that it wrote."""

    export_id: ExportId


class RunExport(ExportCommand):
    """Run an export now. Refused until the first reconciliation has finished."""

    export_id: ExportId


class SetColumnAccess(ColumnChoice, ExportCommand):
    """Open an email or phone column to enrichment providers or language models, or close it."""

    senders = ("staff",)


class ExportEvent(Event):
    owner = "export-gate"


class RunEvent(ExportEvent):
    export_id: ExportId
    run: int
    name: str
    kind: ExportKind
    destination: Destination


class ExportReleased(RunEvent):
    """The gate let a run start."""


class ExportFinished(RunEvent):
    """A run's table is complete, and ready to upload."""

    output: Output
    location: str = Field(description="On BigQuery, project.dataset.table.")


class ExportFailed(RunEvent):
    """A run gave up. It sent nothing, and the next one makes up for it."""

    cause: str
    remedy: str = ""


class ColumnAccessChanged(ColumnChoice, ExportEvent):
    """Staff opened or closed a column."""

    actor: str


class ExportsView(View):
    owner = "export-gate"

    datasource: str = ""
    open: bool = False  # whether exports may run
    exports: dict[str, Export] = Field(default_factory=dict)
    opened: tuple[AccessRecord, ...] = ()  # the columns that are open now
    access_log: tuple[AccessRecord, ...] = ()  # the newest first
    cleanup_failure: Failure | None = None  # erased people may still be in earlier runs' tables
