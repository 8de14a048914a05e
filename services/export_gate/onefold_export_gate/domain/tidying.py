"""When the gate's own relations in the warehouse are cleaned."""

from datetime import timedelta

from onefold_common.contracts.connections import Datasource
from onefold_common.messaging.effects import Outcome, SetTimer
from onefold_export_gate.messages import ExportsTidied, Tidy, TidyCameDue
from onefold_export_gate.state import State

_PAUSE = timedelta(minutes=5)


def tidy(state: State) -> list[Tidy]:
    """Jobs for the datasource and for earlier ones. What one fails to do, the next does."""
    return [*tidy_ended(state), *([_job(state, state.source)] if state.source else [])]


def tidy_ended(state: State) -> list[Tidy]:
    sources = {written.source.id: written.source for written in state.written.values()}
    return [_job(state, source) for source in sources.values() if source.id in state.ended]


def tidied(state: State, note: ExportsTidied) -> Outcome[State]:
    kept = {name: written for name, written in state.written.items() if name not in note.dropped}
    erasures = state.erasures if note.erasures is None else note.erasures
    state = state.but(written=kept, erasures=erasures)
    if state.source is None or state.source.id != note.source_id:
        return Outcome(state)
    again = [SetTimer("tidy", note.time + _PAUSE, TidyCameDue())] if note.failure else []
    return Outcome(state.but(cleanup_failure=note.failure), *again)


def retry(state: State, _: TidyCameDue) -> Outcome[State]:
    return Outcome(state, *(tidy(state) if state.cleanup_failure else ()))


def _job(state: State, source: Datasource) -> Tidy:
    filters = [export.definition.filter for export in state.exports.values()]
    return Tidy(
        source=source,
        written=tuple(w for w in state.written.values() if w.source.id == source.id),
        filters_in_use=tuple(saved.inbox_row for saved in filters if saved),
        erasures=state.erasures,
        ended=source.id in state.ended,
    )
