"""Following the datasource: activation, the gate's opening, and Start over.

These events come over different topics, so any of them can overtake another.
"""

from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.registry import SchemaChanged
from onefold_common.contracts.resolution import FirstReconciliationFinished, ResolutionEvent
from onefold_common.contracts.wizard import StartedOver
from onefold_common.messaging.effects import CancelJobs, Outcome
from onefold_export_gate.domain import runs, schedules
from onefold_export_gate.domain.tidying import tidy, tidy_ended
from onefold_export_gate.state import State

_REMEMBERED = 100  # datasources


def schema_changed(state: State, event: SchemaChanged) -> Outcome[State]:
    held = state.source
    if event.source.generation <= state.ended_generation or (
        held and (event.source.generation, event.version) <= (held.generation, state.version)
    ):
        return Outcome(state)
    is_new = held is None or held.id != event.source.id
    closed = _close(state, held) if held and is_new else Outcome(state)
    state = closed.state.but(
        source=event.source, configuration=event.configuration, version=event.version
    )
    # Like the other generated tables, an earlier datasource's exports stay until now.
    return Outcome(state, *closed.effects, *(tidy_ended(state) if is_new else ()))


def started_over(state: State, event: StartedOver) -> Outcome[State]:
    held = state.source
    if held and held.generation <= event.source.generation:
        closed = _close(state, held)
        return Outcome(_remember_end(closed.state, event.source), *closed.effects)
    return Outcome(_remember_end(state, event.source))


def first_reconciliation(state: State, event: FirstReconciliationFinished) -> Outcome[State]:
    if event.datasource in (*state.ended, *state.reconciled):
        return Outcome(state)
    state = state.but(reconciled=(event.datasource, *state.reconciled)[:_REMEMBERED])
    return runs.start_due(state, event.time)


def profiles_updated(state: State, event: ResolutionEvent) -> Outcome[State]:
    """Any update may have erased someone, also one that failed after it had published."""
    current = state.source is not None and state.source.id == event.datasource
    return Outcome(state, *(tidy(state) if current else ()))


def _close(state: State, source: Datasource) -> Outcome[State]:
    timers = [schedules.no_timer(export) for export in state.exports.values()]
    written = {name: w.but(deleted=True) for name, w in state.written.items()}
    closed = _remember_end(state, source).but(
        source=None,
        configuration=None,
        version=0,
        exports={},
        written=written,
        opened=(),
        erasures=0,
        cleanup_failure=None,
    )
    return Outcome(closed, CancelJobs("main"), *timers)


def _remember_end(state: State, source: Datasource) -> State:
    return state.but(
        ended=tuple(dict.fromkeys((source.id, *state.ended)))[:_REMEMBERED],
        ended_generation=max(state.ended_generation, source.generation),
    )
