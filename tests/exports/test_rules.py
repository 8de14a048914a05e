"""What the gate allows, and when. No warehouse is involved."""

from datetime import UTC, datetime, timedelta

import pytest

from onefold_common.contracts.envelope import now
from onefold_common.contracts.exports import (
    ColumnAccessChanged,
    DeleteExport,
    ExportFailed,
    ExportFinished,
    ExportReleased,
    Output,
    RunExport,
    Schedule,
    SetColumnAccess,
)
from onefold_common.contracts.filters import SavedFilter
from onefold_common.contracts.registry import UserFieldsInUse
from onefold_common.contracts.resolution import FirstReconciliationFinished, ProfilesUpdated
from onefold_common.contracts.wizard import StartedOver
from onefold_common.errors import BadInput
from onefold_export_gate.domain.schedules import next_after
from onefold_export_gate.handlers import _tidy_failed
from onefold_export_gate.messages import (
    ExportRunEnded,
    ExportsTidied,
    Relay,
    RelayEnded,
    Tidy,
    WriteExport,
)
from onefold_export_gate.state import view
from tests.exports.gate import EDITOR, REPORT, SOURCE, STAFF, Gate, configure, schema_changed

TABLES = {
    "crm": ("user", None, {"code": "@code", "mail": "@email", "tel": "@phone", "city": "string"}),
    "orders": (
        "event",
        "at",
        {"at": "timestamp", "total": "float", "data": "json", "data.buyer.mail": "@email"},
    ),
}
CONFIGURATION = configure(TABLES)
SECOND = SOURCE.model_copy(update={"id": "second", "generation": 2})
PURCHASE = {"table": "orders", "event_name": "Purchase"}


@pytest.fixture
def gate():
    return Gate(CONFIGURATION)


def finish(gate):
    job = next(job for job in gate.jobs if isinstance(job, WriteExport))
    gate.jobs.remove(job)
    output = Output(table="t", columns=("Email",), rows=1, matched=1)
    gate.receive(
        ExportRunEnded(storage=job.written.storage, run=job.written.started, output=output)
    )


def ring(gate, late=timedelta()):
    (timer,) = gate.timers.values()
    note = timer.note.model_copy(update={"time": timer.at + late})
    gate.receive(note)
    return note


def start_over(gate, source=SOURCE):
    gate.receive(StartedOver(source=source, datasource=source.id, actor="editor"))


def set_access(gate, is_open, purpose="enrichment", field="mail"):
    gate.receive(SetColumnAccess(table="crm", field=field, purpose=purpose, open=is_open, **STAFF))


def test_a_run_is_refused_until_the_first_reconciliation_finishes(gate):
    run = RunExport(export_id=gate.save(), **EDITOR)
    gate.receive(ProfilesUpdated(datasource=SOURCE.id, report=REPORT))
    gate.receive(FirstReconciliationFinished(datasource="another", report=REPORT))
    with pytest.raises(BadInput, match="Available when the first reconciliation finishes"):
        gate.receive(run)
    gate.open()
    assert not gate.announced(ExportReleased)
    gate.receive(run)
    with pytest.raises(BadInput, match="already running"):
        gate.receive(run)
    assert len(gate.announced(ExportReleased)) == 1


def test_the_gate_opens_when_the_news_overtakes_the_schema():
    gate = Gate(None)
    gate.open()
    assert not gate.state.is_open
    gate.register(CONFIGURATION)
    assert gate.state.is_open


def test_a_schedule_that_came_due_many_times_while_closed_fires_once(gate):
    gate.save(schedule=Schedule(first_run=now(), repeat="hourly"))
    notes = [ring(gate) for _ in range(3)]
    assert not gate.announced(ExportReleased)
    gate.open()
    finish(gate)
    gate.open()
    for note in notes:
        gate.receive(note)
    assert len(gate.announced(ExportReleased)) == 1
    ring(gate)
    assert [event.run for event in gate.announced(ExportReleased)] == [1, 2]


def test_a_schedule_waits_for_the_run_before_and_skips_what_an_outage_missed(gate):
    gate.open()
    start = now()
    export = gate.save(schedule=Schedule(first_run=start, repeat="daily"))
    gate.receive(RunExport(export_id=export, **EDITOR))
    ring(gate, late=timedelta(days=3, hours=1))
    assert len(gate.announced(ExportReleased)) == 1
    finish(gate)
    assert len(gate.announced(ExportReleased)) == 2
    assert gate.state.exports[export].next_run == start + timedelta(days=4)


def test_saving_an_export_again_does_not_repeat_its_single_run(gate):
    gate.open()
    once = Schedule(first_run=now() - timedelta(days=1))
    export = gate.save(schedule=once)
    ring(gate)
    gate.save(id=export, revision=1, name="Renamed", schedule=once)
    assert not gate.timers


def test_a_daily_run_keeps_its_local_time_through_a_clock_change():
    schedule = Schedule(first_run="2026-03-27T09:00+01:00", repeat="daily", time_zone="Europe/Rome")
    moment, hours = schedule.first_run, {}
    for _ in range(365):
        moment = next_after(schedule, moment)
        hours[f"{moment:%m-%d}"] = moment.astimezone(UTC).hour
    assert len(hours) == 365
    assert [hours[day] for day in ("03-28", "03-29", "10-24", "10-25")] == [8, 7, 7, 8]
    between = datetime(2026, 7, 1, 7, 30, tzinfo=UTC)
    assert next_after(schedule, between) == datetime(2026, 7, 2, 7, tzinfo=UTC)


def test_start_over_closes_the_gate_and_late_messages_change_nothing(gate):
    gate.open()
    export = gate.save(schedule=Schedule(first_run=now(), repeat="daily"))
    note = ring(gate)
    set_access(gate, True)
    (job,) = [job for job in gate.jobs if isinstance(job, WriteExport)]
    start_over(gate)
    assert not gate.timers and job not in gate.jobs

    gate.receive(schema_changed(SOURCE, CONFIGURATION, version=9))
    assert gate.state.source is None
    gate.receive(schema_changed(SECOND, CONFIGURATION))
    gate.save(id=export)
    before = gate.state
    gate.open()
    gate.receive(note)
    output = Output(table="t", columns=(), rows=0, matched=0)
    gate.receive(ExportRunEnded(storage=job.written.storage, run=1, output=output))
    assert gate.state == before
    assert not (gate.state.is_open or gate.state.opened or gate.announced(ExportFinished))
    with pytest.raises(BadInput, match="started over"):
        gate.receive(DeleteExport(export_id=export, datasource=SOURCE.id, **EDITOR))
    (tidy,) = [job for job in gate.jobs if isinstance(job, Tidy)]
    assert [written.storage for written in tidy.written] == [job.written.storage]


def test_a_new_datasource_that_overtakes_start_over_is_kept(gate):
    gate.open()
    gate.save()
    gate.receive(schema_changed(SECOND, CONFIGURATION))
    assert not gate.state.is_open and not gate.state.exports
    start_over(gate)
    assert gate.state.source == SECOND


def test_two_editors_do_not_overwrite_each_other(gate):
    export = gate.save()
    gate.save(id=export, revision=1, name="Mine")
    for stale in (0, 1):
        with pytest.raises(BadInput, match="has changed Mine"):
            gate.save(id=export, revision=stale)


@pytest.mark.parametrize(
    ("kind", "destination", "settings", "reason"),
    [
        ("audience", "enrichment", {}, "only profile syncs"),
        ("audience", "meta_ads", {"conversion": PURCHASE}, "only a signal"),
        ("signal", "meta_ads", {}, "only a signal"),
        ("signal", "meta_ads", {"conversion": PURCHASE | {"table": "crm"}}, "no event table"),
        ("signal", "meta_ads", {"conversion": PURCHASE | {"value_field": "total"}}, "currency"),
        ("signal", "meta_ads", {"conversion": PURCHASE, "fields": ["data.Buyer"]}, "closed"),
        ("profile_sync", "own_systems", {}, "at least one field"),
        ("profile_sync", "own_systems", {"fields": ["nothing"]}, "no field nothing"),
        ("profile_sync", "own_systems", {"fields": ["city", "city"]}, "Two columns"),
        ("profile_sync", "google_ads", {"fields": ["mail"]}, "closed"),
        ("profile_sync", "language_model", {"fields": ["city", "tel"]}, r"crm\.tel"),
    ],
)
def test_a_definition_that_makes_no_sense_is_refused(gate, kind, destination, settings, reason):
    with pytest.raises(BadInput, match=reason):
        gate.save(kind, destination, **settings)


def test_a_hidden_field_is_not_on_offer_but_stays_usable_where_it_was(gate):
    export = gate.save("profile_sync", "own_systems", fields=["city"])
    gate.register(
        configure(TABLES, user_model=[{"name": "city", "sources": ["crm.city"], "visible": False}])
    )
    gate.save("profile_sync", "own_systems", fields=["city"], id=export, revision=1)
    with pytest.raises(BadInput, match="hidden"):
        gate.save(filter=SavedFilter(inbox_row="row", fields=["city"]))


def test_the_registry_hears_of_every_profile_field_in_use(gate):
    gate.save(name="A", filter=SavedFilter(inbox_row="row", fields=["city"]))
    sync = gate.save("profile_sync", "own_systems", name="B", fields=["city", "mail"])
    gate.save("signal", name="C", conversion=PURCHASE, fields=["total"])
    assert gate.announced(UserFieldsInUse)[-1].uses == {"city": ("A", "B"), "mail": ("B",)}
    gate.receive(DeleteExport(export_id=sync, **EDITOR))
    assert gate.announced(UserFieldsInUse)[-1].uses == {"city": ("A",)}


def test_an_opened_column_serves_one_purpose_until_it_is_closed(gate):
    gate.open()
    set_access(gate, True)
    set_access(gate, True)
    for destination in ("language_model", "meta_ads"):
        with pytest.raises(BadInput, match="closed"):
            gate.save("profile_sync", destination, fields=["mail"])
    sync = gate.save("profile_sync", "enrichment", fields=["mail"], schedule={"first_run": now()})

    set_access(gate, False)
    with pytest.raises(BadInput, match="closed"):
        gate.receive(RunExport(export_id=sync, **EDITOR))
    ring(gate)
    assert not gate.announced(ExportReleased)
    assert "closed" in gate.announced(ExportFailed)[0].cause
    assert [(r.actor, r.open) for r in gate.state.access_log] == [
        (STAFF["actor"], False),
        (STAFF["actor"], True),
    ]
    assert [event.open for event in gate.announced(ColumnAccessChanged)] == [True, False]


def test_the_relay_starts_at_the_first_reconciliation_and_survives_giving_up(gate):
    set_access(gate, True)
    gate.save(schedule={"first_run": now()})
    ring(gate)
    gate.timers.clear()
    gate.open()
    finish(gate)
    start_over(gate)
    gate.receive(ProfilesUpdated(datasource=SOURCE.id, report=REPORT))

    (first,) = [job for job in gate.jobs if isinstance(job, Relay)]
    gate.receive(RelayEnded(gave_up=True))
    ring(gate)
    waiting = gate.jobs[-1].events
    assert waiting[0] == first.events[0]
    assert [event.type for event in waiting] == [
        *("FirstReconciliationFinished", "ExportReleased", "ExportFinished", "StartedOver")
    ]
    gate.jobs.clear()
    gate.receive(RelayEnded(event_ids=[event.id for event in waiting]))
    assert not gate.state.unrelayed and not gate.jobs


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("audience", {}),
        ("profile_sync", {"fields": ["city"]}),
        ("signal", {"conversion": PURCHASE}),
    ],
)
def test_no_export_changes_its_destination(gate, kind, settings):
    export = gate.save(kind, "own_systems", **settings)
    with pytest.raises(BadInput, match="destination, so that cannot change"):
        gate.save(kind, "meta_ads", id=export, revision=1, **settings)


def test_a_changed_schedule_does_not_repeat_the_run_that_was_just_made(gate):
    gate.open()
    start = now() - timedelta(minutes=3)
    export = gate.save(schedule=Schedule(first_run=start, repeat="daily"))
    ring(gate)
    finish(gate)
    gate.save(id=export, revision=1, schedule=Schedule(first_run=start, repeat="weekly"))
    assert gate.state.exports[export].next_run == start + timedelta(weeks=1)
    with pytest.raises(BadInput, match="already run"):
        gate.save(id=export, revision=2, schedule=Schedule(first_run=start))
    later = start + timedelta(minutes=1)
    gate.save(id=export, revision=2, schedule=Schedule(first_run=later))
    assert gate.state.exports[export].next_run == later


def test_a_failed_cleaning_is_shown_and_retried_until_it_succeeds(gate):
    gate.receive(ProfilesUpdated(datasource=SOURCE.id, report=REPORT))
    for _ in range(2):
        gate.receive(_tidy_failed(gate.jobs.pop(), BadInput("Access was denied.")))
        gate.receive(ExportsTidied(source_id="an earlier one"))
        assert view(gate.state).cleanup_failure.cause == "Access was denied."
        ring(gate)
    assert isinstance(gate.jobs.pop(), Tidy)
    gate.receive(ExportsTidied(source_id=SOURCE.id, erasures=1))
    ring(gate)
    assert view(gate.state).cleanup_failure is None and not gate.jobs
