"""Which events go on to Pub/Sub. They wait in the state, so no outage is too long for them."""

import json
from datetime import timedelta

from onefold_common.contracts.envelope import Event, Message
from onefold_common.contracts.exports import ExportEvent
from onefold_common.contracts.resolution import ResolutionEvent
from onefold_common.contracts.wizard import StartedOver
from onefold_common.messaging import wire
from onefold_common.messaging.effects import Outcome, SetTimer
from onefold_export_gate.messages import Relay, RelayEnded
from onefold_export_gate.state import Relayed, State

_BATCH = 20  # a request takes 10 MB, and the report on a thousand tables has 100 KB
_PAUSE = timedelta(minutes=1)


def with_relay(before: State, cause: Message, outcome: Outcome[State]) -> Outcome[State]:
    """`outcome`, with its cause and its events queued in that order if exporters need them."""
    state = outcome.state
    events = [effect for effect in outcome.effects if isinstance(effect, ExportEvent)]
    due: list[Message] = [
        event.caused_by(cause) for event in events if event.datasource in state.reconciled
    ]
    if _is_news(before, state, cause):
        due.insert(0, cause)
    if not due:
        return outcome
    state = state.but(unrelayed=(*state.unrelayed, *map(_packed, due)))
    # While anything waits, one job is under way, and its end starts the next.
    return Outcome(state, *outcome.effects, *(() if before.unrelayed else _next_job(state)))


def relay_ended(state: State, note: RelayEnded) -> Outcome[State]:
    if note.gave_up:
        return Outcome(state, SetTimer("relay", note.time + _PAUSE, RelayEnded()))
    state = state.but(unrelayed=tuple(e for e in state.unrelayed if e.id not in note.event_ids))
    return Outcome(state, *_next_job(state))


def _is_news(before: State, after: State, message: Message) -> bool:
    if not isinstance(message, Event) or message.datasource not in after.reconciled:
        return False
    if isinstance(message, StartedOver):
        return True
    return isinstance(message, ResolutionEvent) and message.datasource not in before.ended


def _next_job(state: State) -> list[Relay]:
    return [Relay(events=state.unrelayed[:_BATCH])] if state.unrelayed else []


def _packed(message: Message) -> Relayed:
    """As on the bus, but never by reference: a subscriber has no way into Redis."""
    event = json.loads(wire.encode(message)[0].body)
    event.pop("dataref", None)
    event["data"] = message.model_dump(mode="json", exclude=wire.ENVELOPE_FIELDS)
    return Relayed(id=message.id, type=event["type"], body=json.dumps(event))
