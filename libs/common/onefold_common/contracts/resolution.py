"""identity-resolution: runs, previews, integrity checks and verdicts on identifiers."""

from datetime import datetime, time
from typing import Annotated, Literal

from pydantic import WithJsonSchema

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Name
from onefold_common.contracts.envelope import Command, Event
from onefold_common.contracts.profiles import Verdict
from onefold_common.contracts.runs import (
    Counts,
    Preview,
    RunKind,
    RunProgress,
    RunReport,
    SourceProblem,
)
from onefold_common.contracts.time_zones import TimeZone
from onefold_common.contracts.views import View
from onefold_common.contracts.work import Failure

ResolutionStage = Literal["inactive", "preparing", "loading", "history_loading", "live"]


class NightlyTime(Contract):
    """When each night's update starts."""

    # JSON Schema's own `time` format demands an offset.
    at: Annotated[time, WithJsonSchema({"type": "string", "examples": ["02:00"]})] = time(2)
    time_zone: TimeZone = "UTC"


class ResolutionCommand(Command):
    owner = "identity-resolution"


class UpdateNow(ResolutionCommand):
    """Start an update at once, or retry the run that failed."""

    full: bool = False  # rebuild, keeping IDs
    registry_version: int = 0  # that the sender has seen, and the update must not precede


class ApplyVerdict(ResolutionCommand):
    """Block, trust, clear or erase the identifier that a row of the warehouse's inbox holds."""

    verdict: Verdict
    inbox_row: Name


class ScheduleUpdates(ResolutionCommand):
    """Move the nightly update to another time of day."""

    nightly: NightlyTime


class ResolutionEvent(Event):
    owner = "identity-resolution"


class WorkspaceReady(ResolutionEvent):
    """The output datasets exist and the registered schema can be read. Data is still loading."""


class FirstReconciliationFinished(ResolutionEvent):
    """Profiles are complete for the user tables and recent events. Repeats carry one id."""

    report: RunReport


class HistoryLoaded(ResolutionEvent):
    """The older events are in."""

    report: RunReport


class ProfilesUpdated(ResolutionEvent):
    """A later update finished."""

    report: RunReport


class ReconciliationFailed(ResolutionEvent):
    """A run gave up. The last good state is still readable."""

    cause: str
    remedy: str = ""


class PreviewCompleted(ResolutionEvent):
    """The outcome of a `PreviewRequested`."""

    request_id: str
    preview: Preview


class PreviewFailed(ResolutionEvent):
    """A `PreviewRequested` gave up."""

    request_id: str
    cause: str
    remedy: str = ""


class IntegrityChecked(ResolutionEvent):
    """Every difference between the registry and the live dataset, on demand or at an update."""

    request_id: str | None = None  # of the `IntegrityCheckRequested`, if there was one
    problems: tuple[SourceProblem, ...]


class IntegrityCheckFailed(ResolutionEvent):
    """An `IntegrityCheckRequested` gave up."""

    request_id: str
    cause: str
    remedy: str = ""


class ResolutionView(View):
    owner = "identity-resolution"

    datasource: str = ""
    stage: ResolutionStage = "inactive"
    running: RunKind | None = None
    progress: RunProgress | None = None
    counts: Counts | None = None  # partial until the stage is `history_loading`
    failure: Failure | None = None
    runs: tuple[RunReport, ...] = ()  # the newest first
    nightly: NightlyTime = NightlyTime()
    next_update: datetime | None = None
