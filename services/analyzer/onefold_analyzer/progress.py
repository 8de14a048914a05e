"""How far an analysis has come."""

from dataclasses import dataclass

from onefold_common.contracts.analysis import TableProgress


@dataclass(frozen=True)
class Progress:
    step: str
    done: int
    total: int
    tables: tuple[TableProgress, ...] = ()  # those whose status has just changed
