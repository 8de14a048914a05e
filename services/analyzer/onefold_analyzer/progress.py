"""How far an analysis has come."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from onefold_common.contracts.analysis import TableProgress, TableStatus

_LATER_STEPS = 3  # comparing, labelling, and being done


@dataclass(frozen=True)
class Progress:
    step: str
    done: int
    total: int
    tables: tuple[TableProgress, ...] = ()  # those whose status has just changed


class Reporter:
    def __init__(self, tables: Sequence[str], listener: Callable[[Progress], None] | None) -> None:
        self._listener = listener
        self._step, self._steps_begun = "Reading the tables", 0
        self._ended: set[str] = set()
        self._total = len(tables) + _LATER_STEPS
        self._say(*(TableProgress(name=name, status="waiting") for name in tables))

    def table(self, name: str, status: TableStatus, detail: str = "") -> None:
        if status in ("done", "skipped"):
            self._ended.add(name)
        self._say(TableProgress(name=name, status=status, detail=detail))

    def begin(self, step: str) -> None:
        self._step = step
        self._steps_begun += 1
        self._say()

    def repeat(self) -> None:
        """A sign of life, and the listener's chance to cancel."""
        self._say()

    def _say(self, *tables: TableProgress) -> None:
        if self._listener:
            done = len(self._ended) + self._steps_begun
            self._listener(Progress(self._step, done, self._total, tables))
