"""A reconciliation from start to end."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from onefold_common.contracts.checks import in_short, require_no_blockers
from onefold_common.contracts.columns import SourceTable
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.runs import RunKind, RunProgress, RunReport, SourceProblem, TableRun
from onefold_common.errors import BadInput, OnefoldError
from onefold_common.identifiers.fingerprints import probe
from onefold_common.profiles.integrity import inspect_source, unreadable
from onefold_common.profiles.state import Ledger, read_ledger, require_ledger
from onefold_common.warehouse.fields import find_field
from onefold_common.warehouse.protocol import Warehouse
from onefold_identity_resolution.engine.graph import HashCollision
from onefold_identity_resolution.engine.inspecting import CopyFailed
from onefold_identity_resolution.engine.loading import FIRST_DAYS, Window
from onefold_identity_resolution.engine.outputs import settle_outputs
from onefold_identity_resolution.engine.planning import Request, make_plan
from onefold_identity_resolution.engine.presentation import with_presentation
from onefold_identity_resolution.engine.publication import STEPS, Published, publish
from onefold_identity_resolution.engine.verdicts import Inbox, read_inbox

_MAX_SALT = 8


def reconcile(
    warehouse: Warehouse,
    configuration: Configuration,
    *,
    first: bool = False,
    full: bool = False,
    as_of: datetime | None = None,
    datasource: str = "",
    early_counts: bool = True,
    on_progress: Callable[[RunProgress], None] | None = None,
) -> RunReport:
    """Bring the target up to date with the source.

    Another `datasource` than the target's forgets everything but the erasures. With
    `early_counts`, a first reconciliation publishes the user tables before it reads events.
    """
    require_no_blockers(configuration)
    run = _Run(warehouse, on_progress)
    before = read_ledger(warehouse)
    start_over = False
    if before and datasource not in ("", before.datasource):
        run.publish(Request(before.configuration, counts_as_run=False))  # erasures still waiting
        run = _Run(warehouse, on_progress)
        before, start_over = None, True
    first = first and not (before and before.history_loaded)
    run.inspect(
        configuration, before, afresh=full, lenient=bool(before and datasource), first=first
    )

    request = Request(configuration, datasource, reload=full, start_over=start_over)
    kind: RunKind = "rebuild" if full or before is None else "update"
    if first:
        until = as_of and as_of.replace(tzinfo=as_of.tzinfo or UTC)
        kind, request = (
            "first",
            request._replace(window=Window((until or run.started) - FIRST_DAYS, until)),
        )
        table_types = {table.type for table in configuration.used_tables}
        if early_counts and before is None and len(table_types) > 1:
            run.total += len(STEPS)
            run.publish(request._replace(without_events=True, counts_as_run=False))
            request = request._replace(start_over=False, reload=False)
    elif before and not before.history_loaded:
        kind = "history"
    return run.report(kind, run.publish(request))


def apply_configuration(warehouse: Warehouse, configuration: Configuration) -> RunReport:
    """Apply labels, visibility, the user model and waiting verdicts. The source is not read."""
    run = _Run(warehouse, None)
    shown = with_presentation(require_ledger(warehouse).configuration, configuration)
    return run.report("update", run.publish(Request(shown, counts_as_run=False)))


@dataclass
class _Run:
    warehouse: Warehouse
    on_progress: Callable[[RunProgress], None] | None
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    clock: float = field(default_factory=time.monotonic)
    sound: dict[str, SourceTable] = field(default_factory=dict)
    problems: list[SourceProblem] = field(default_factory=list)
    publications: list[Published] = field(default_factory=list)
    before: Ledger | None = None  # when the run began
    lenient: bool = False
    erased: int = 0
    total: int = len(STEPS)

    def inspect(
        self,
        configuration: Configuration,
        before: Ledger | None,
        *,
        afresh: bool,
        lenient: bool,
        first: bool,
    ) -> None:
        """`lenient` is for a registered schema, where nobody could take a broken table out."""
        # A first reconciliation that is tried again has no good state to fall back on yet.
        self.before, self.lenient = (None, False) if first else (before, lenient)
        self.sound, problems = inspect_source(
            self.warehouse.source, configuration, before, afresh=afresh
        )
        self._note(problems)

    def publish(self, request: Request) -> Ledger:
        while True:
            try:
                with self.warehouse.writing():
                    ledger, is_whole = self._attempt(request)
                if is_whole:
                    return ledger
                request = request._replace(reload=False, counts_as_run=False)
            except HashCollision:
                stored = read_ledger(self.warehouse)
                request = request._replace(salt=max(request.salt, stored.salt if stored else 0) + 1)
                if request.salt > _MAX_SALT:
                    raise OnefoldError("Identifier keys collide under every salt tried.") from None
            except CopyFailed as failure:
                faults = failure.faults(self.warehouse)
                copied = self.before.tables if self.before else {}
                self._note([unreadable(fault, fault.table in copied) for fault in faults])

    def report(self, kind: RunKind, ledger: Ledger) -> RunReport:
        return RunReport(
            number=ledger.runs,
            kind=kind,
            started_at=self.started,
            seconds=time.monotonic() - self.clock,
            changed=bool(self.publications),
            history_loaded=ledger.history_loaded,
            counts=ledger.counts,
            tables=tuple(
                TableRun(
                    name=name,
                    rows=table.rows,
                    rows_read=sum(done.rows_read.get(name, 0) for done in self.publications),
                )
                for name, table in ledger.tables.items()
            ),
            merges=sum(done.merges for done in self.publications),
            splits=sum(done.splits for done in self.publications),
            set_aside=ledger.set_aside,
            erased=self.erased,
            bytes_billed=self.warehouse.bytes_billed,
            problems=tuple(self.problems),
        )

    def _attempt(self, request: Request) -> tuple[Ledger, bool]:
        """The ledger, and whether the waiting verdicts are applied."""
        warehouse = self.warehouse
        published, inbox = read_ledger(warehouse), Inbox()
        if published:
            settle_outputs(warehouse, published)
            inbox = read_inbox(warehouse)
        plan = make_plan(warehouse, published, request, self.sound, probe(warehouse))
        if published and plan.ledger == published and not (plan.touches_rows or inbox.ids):
            return published, True
        if postpones := bool(inbox.ids and plan.rehashed):
            inbox = Inbox()  # its people cannot be found among links that are keyed the old way
        counted = plan.ledger.but(runs=plan.ledger.runs + request.counts_as_run)
        done = publish(warehouse, plan._replace(ledger=counted), inbox, self._step)
        self.publications.append(done)
        self.erased += inbox.erasures
        return done.ledger, not postpones

    def _step(self, step: str) -> None:
        if self.on_progress:
            counts = self.publications[-1].ledger.counts if self.publications else None
            done = min(len(self.publications) * len(STEPS) + STEPS.index(step), self.total)
            self.on_progress(RunProgress(step=step, done=done, total=self.total, counts=counts))

    def _note(self, problems: list[SourceProblem]) -> None:
        """A problem stops the run unless there is a last good state to keep."""

        def was_copied(problem: SourceProblem) -> bool:
            stored = self.before.tables.get(problem.table) if self.before else None
            if stored is None or problem.field is None:
                return stored is not None
            return find_field(stored.source.columns, problem.field) is not None

        if fatal := [problem for problem in problems if not (self.lenient or was_copied(problem))]:
            raise BadInput(in_short([problem.detail for problem in fatal]), fatal[0].remedy)
        self.problems += problems
        for problem in problems:
            self.sound.pop(problem.table, None)
