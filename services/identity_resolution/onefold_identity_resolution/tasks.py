"""The service's jobs, and the notes by which they and its timer report back."""

from typing import Literal, get_args

from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.envelope import Note
from onefold_common.contracts.runs import RunProgress, RunReport
from onefold_common.contracts.work import Failure
from onefold_common.messaging.effects import Job

# Each does all that the one before it does. `apply` reads nothing from the source.
Task = Literal["apply", "update", "rebuild"]


def broader(task: Task, other: Task | None) -> Task:
    return max(task, other or task, key=get_args(Task).index)


class SourceJob(Job):
    source: Datasource
    configuration: Configuration


class Run(SourceJob):
    task: Task
    first: bool


class TryDraft(SourceJob):
    lane = "preview"
    request_id: str


class CheckSource(SourceJob):
    lane = "integrity"
    request_id: str


class ResolutionNote(Note):
    owner = "identity-resolution"


class NightCame(ResolutionNote):
    """The nightly update is due."""


class RunNote(ResolutionNote):
    run_id: str


class WorkspacePrepared(RunNote):
    """The first run has made the output datasets."""


class RunProgressed(RunNote):
    """A run moved on."""

    progress: RunProgress


class RunFinished(RunNote):
    """A run published its result."""

    report: RunReport


class RunFailed(RunNote):
    """A run gave up."""

    failure: Failure
