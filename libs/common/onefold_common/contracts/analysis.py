"""What the analyzer says about an `AnalysisRequested` or a `DiscoveryRequested`."""

from typing import Literal

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.envelope import Event
from onefold_common.contracts.work import SILENCE, Work

TableStatus = Literal["waiting", "running", "done", "skipped"]
_ORDER = {"waiting": 0, "running": 1, "done": 2, "skipped": 3}


class TableProgress(Contract):
    name: str
    status: TableStatus
    detail: str = ""  # why it was skipped


class AnalysisEvent(Event):
    owner = "analyzer"
    request_id: str  # the id of the event that asked for the analysis


class AnalysisProgressed(AnalysisEvent):
    """The analysis moved on. `tables` lists only those whose status changed."""

    step: str = ""
    tables: tuple[TableProgress, ...] = ()


class AnalysisCompleted(AnalysisEvent):
    """The analysis drafted a configuration."""

    configuration: Configuration


class AnalysisFailed(AnalysisEvent):
    """The analysis gave up."""

    cause: str
    remedy: str = ""


class Analysis(Work):
    step: str = ""
    tables: tuple[TableProgress, ...] = ()

    def after(self, event: AnalysisProgressed) -> "Analysis":
        """A table never moves backwards, in whichever order the events arrive."""
        tables = {table.name: table for table in self.tables}
        for table in event.tables:
            if _ORDER[table.status] >= _ORDER[tables.get(table.name, table).status]:
                tables[table.name] = table
        moved = {"step": event.step or self.step, "tables": tuple(tables.values())}
        return self.model_copy(
            update=moved | {"failure": None} if self.failure == SILENCE else moved
        )
