"""Orders of messages that a bus can produce and a test on one cannot force."""

from datetime import UTC, datetime, time, timedelta
from itertools import pairwise

import pytest

from onefold_common.contracts.envelope import Event
from onefold_common.contracts.resolution import ApplyVerdict, NightlyTime, UpdateNow
from onefold_common.contracts.runs import Counts, RunProgress, RunReport
from onefold_common.contracts.wizard import PreviewRequested
from onefold_common.contracts.work import Failure
from onefold_common.messaging.effects import CancelJobs, Refused
from onefold_identity_resolution.domain import RUNS_KEPT, State, view
from onefold_identity_resolution.handlers import service
from onefold_identity_resolution.schedule import next_night
from onefold_identity_resolution.tasks import NightCame, Run, RunFailed, RunFinished, RunProgressed
from tests.resolution.messages import CONFIGURATION, EDITOR, about, days_ago, schema, started_over


class Customer:
    def __init__(self):
        self.state, self.effects = State(), []

    def receives(self, *messages):
        """The effects of these messages."""
        before = len(self.effects)
        for message in messages:
            outcome = service.handlers[type(message)](self.state, message)
            self.state = outcome.state
            self.effects += outcome.effects
        return self.effects[before:]

    @property
    def runs(self):
        return [effect for effect in self.effects if isinstance(effect, Run)]

    def finishes(self, run=None):
        run = run or self.runs[-1]
        report = RunReport(
            number=len(self.runs),
            kind="first" if run.first else "update",
            started_at=run.time,
            seconds=1,
            changed=True,
            history_loaded=not run.first,
            counts=Counts(profiles=9),
            tables=(),
        )
        return self.receives(RunFinished(run_id=run.id, report=report))

    def fails(self):
        self.receives(RunFailed(run_id=self.runs[-1].id, failure=Failure(cause="No.")))


def names(effects):
    return [type(effect).__name__ for effect in effects if isinstance(effect, Event)]


@pytest.fixture
def customer():
    return Customer()


@pytest.fixture
def live(customer):
    customer.receives(schema())
    customer.finishes()
    customer.receives(UpdateNow(**EDITOR))
    customer.finishes()
    return customer


def test_milestones_come_once_in_order_and_with_fixed_ids(customer):
    customer.receives(schema(), schema())
    (first,) = customer.runs
    events = customer.finishes(first)
    assert names(events) == ["WorkspaceReady", "FirstReconciliationFinished", "IntegrityChecked"]
    assert customer.finishes(first) == []
    for expected in ("HistoryLoaded", "ProfilesUpdated"):
        customer.receives(UpdateNow(**EDITOR))
        assert names(customer.finishes()) == [expected, "IntegrityChecked"]

    again, other = Customer(), Customer()
    again.receives(schema())
    other.receives(schema(generation=2))
    assert again.finishes()[1].id == events[1].id != other.finishes()[1].id


def test_requests_during_a_run_become_one_run_after_it(live):
    verdict = ApplyVerdict(**EDITOR, verdict="block", inbox_row="row")
    live.receives(verdict, UpdateNow(**EDITOR, full=True), verdict, UpdateNow(**EDITOR))
    assert [run.task for run in live.runs[2:]] == ["apply"]
    live.finishes()
    live.finishes()
    assert [run.task for run in live.runs[2:]] == ["apply", "rebuild"]
    assert view(live.state).running is None


@pytest.mark.parametrize(
    ("version", "change", "tasks"),
    [
        (2, "presentation", ["apply"]),
        (2, "user_model", ["apply"]),
        (2, "identity", []),
        (2, "tables", []),
        (3, "identity", ["apply"]),  # version 2 is late, and may have changed a label
        (1, "presentation", []),
    ],
)
def test_what_applies_at_once(live, version, change, tasks):
    assert [run.task for run in live.receives(schema(version, change))] == tasks


def test_an_update_waits_for_the_roles_that_were_saved_before_it(live):
    assert live.receives(UpdateNow(**EDITOR, registry_version=2)) == []
    newer = CONFIGURATION.model_copy(update={"default_phone_region": "IT"})
    (run,) = live.receives(schema(2, "identity", configuration=newer))
    assert (run.task, run.configuration) == ("update", newer)


def test_a_failure_stays_until_that_work_is_tried_again(live):
    live.receives(UpdateNow(**EDITOR, full=True))
    live.fails()
    live.receives(schema(2, "presentation"))
    live.finishes()
    assert view(live.state).failure.cause == "No."
    (retry,) = live.receives(UpdateNow(**EDITOR))
    assert (retry.task, view(live.state).failure) == ("rebuild", None)


def test_partial_counts_grow_and_late_progress_is_dropped(customer):
    customer.receives(schema())
    progress = RunProgress(step="Linking", done=1, total=2, counts=Counts(profiles=4))
    note = RunProgressed(run_id=customer.runs[0].id, progress=progress)
    customer.receives(note)
    assert (view(customer.state).running, view(customer.state).counts.profiles) == ("first", 4)
    customer.finishes()
    customer.receives(note)
    assert (view(customer.state).progress, view(customer.state).counts.profiles) == (None, 9)


def test_nothing_of_an_old_datasource_counts(customer):
    customer.receives(schema(), started_over())
    assert customer.finishes() == []
    assert customer.receives(schema(2, "presentation"), NightCame(datasource="d1")) == []
    assert view(customer.state).stage == "inactive"
    with pytest.raises(Refused):
        customer.receives(UpdateNow(**EDITOR))


def test_a_late_start_over_spares_the_next_datasource(live):
    live.receives(schema(generation=2))
    assert live.receives(started_over(1), schema(5, "presentation")) == []
    assert (view(live.state).stage, view(live.state).runs) == ("preparing", ())
    with pytest.raises(Refused):
        live.receives(UpdateNow(**EDITOR, datasource="d1"))


def test_a_late_start_over_spares_the_next_preview(live):
    live.receives(PreviewRequested(**about(2), configuration=CONFIGURATION))
    lanes = {each.lane for each in live.receives(started_over(1)) if isinstance(each, CancelJobs)}
    assert lanes == {"main", "integrity"}


def test_the_history_is_bounded(live):
    for _ in range(RUNS_KEPT):
        live.receives(NightCame(datasource="d1", time=days_ago(0)))
        live.finishes()
    assert [run.number for run in view(live.state).runs] == list(range(RUNS_KEPT + 2, 2, -1))


@pytest.mark.parametrize("start", ["2026-03-27", "2026-10-23"])
def test_each_night_comes_once_when_the_clocks_change(start):
    nightly = NightlyTime(at=time(2, 30), time_zone="Europe/Rome")
    nights = [datetime.fromisoformat(start).replace(tzinfo=UTC)]
    for _ in range(5):
        nights.append(next_night(nightly, nights[-1]))
    gaps = sorted((later - night) / timedelta(hours=1) for night, later in pairwise(nights[1:]))
    assert gaps in ([23, 24, 24, 24], [24, 24, 24, 25])
