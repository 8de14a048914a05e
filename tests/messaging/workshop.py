"""A small service that uses every feature of the runtime."""

import threading
from collections import Counter, defaultdict
from datetime import timedelta

from onefold_common.contracts.base import Contract
from onefold_common.contracts.envelope import Command, Event, Note
from onefold_common.contracts.views import View
from onefold_common.errors import BadInput, Outage
from onefold_common.messaging.effects import (
    CancelJobs,
    CancelTimer,
    Job,
    Outcome,
    Refused,
    SetTimer,
)
from onefold_common.messaging.service import Service

SECRET = "anna.planted@example.org"


class Order(Command):
    owner = "analyzer"
    actor: str = "anna"
    role: str = "editor"
    customer: str = "acme"
    action: str = "add"
    text: str = ""
    seconds: float = 0


class Said(Event):
    owner = "analyzer"
    text: str


class Rang(Note):
    owner = "analyzer"
    text: str


class Toil(Job):
    text: str


class Line(Contract):
    text: str


class Ledger(Contract):
    lines: tuple[Line, ...] = ()


class LedgerView(View):
    owner = "analyzer"
    lines: tuple[Line, ...] = ()

    @property
    def texts(self):
        return [line.text for line in self.lines]


class Workshop:
    """A job's text says how it behaves: `wait…` runs until `gates[text]` is opened."""

    def __init__(self):
        self.broken = True
        self.starts = Counter()
        self.gates = defaultdict(threading.Event)
        self.service = Service("analyzer", Ledger, view=lambda s: LedgerView(lines=s.lines))
        self.service.on(Order)(self.obey)
        self.service.on(Rang)(lambda state, note: self.add(state, note.text))
        self.service.job(Toil, failed=lambda _, error: Said(text=f"failed: {error}"))(self.toil)

    def add(self, state, text):
        return Outcome(Ledger(lines=(*state.lines, Line(text=text))), Said(text=text))

    def obey(self, state, order):
        match order.action:
            case "refuse":
                raise Refused("conflict", "Not now.", "Ask later.")
            case "crash" if self.broken:
                raise ValueError(SECRET)
            case "toil":
                return Outcome(state, Toil(text=order.text))
            case "cancel":
                return Outcome(state, CancelJobs())
            case "remind":
                at = order.time + timedelta(seconds=order.seconds)
                return Outcome(state, SetTimer("reminder", at, Rang(text=order.text)))
            case "forget":
                return Outcome(state, CancelTimer("reminder"))
        return self.add(state, order.text)

    def toil(self, job, context):
        self.starts[job.text] += 1
        context.send(Said(text=f"started {job.text}"))
        if job.text.startswith("wait"):
            interrupted = threading.Event()
            context.on_cancel(interrupted.set)
            while not self.gates[job.text].is_set():
                if interrupted.wait(0.02):
                    raise RuntimeError("interrupted")
        if job.text == "bad":
            raise BadInput("No such table.", "Add it.")
        if job.text == "bug":
            raise ValueError(SECRET)
        if job.text == "outage" and context.attempt == 1:
            raise Outage("The warehouse is away.")
        return [Said(text=f"done {job.text}")]
