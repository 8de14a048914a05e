"""On a real Valkey and DuckDB."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

from onefold_common.connections.local import LocalFiles
from onefold_common.contracts import resolution as events
from onefold_common.contracts.configuration import UserField
from onefold_common.contracts.envelope import CommandAccepted
from onefold_common.contracts.profiles import Identifier
from onefold_common.contracts.registry import IntegrityCheckRequested
from onefold_common.contracts.resolution import ResolutionView, UpdateNow
from onefold_common.contracts.wizard import PreviewRequested
from onefold_common.profiles.inbox import submit_verdict
from onefold_common.warehouse.duckdb import DuckDBWarehouse
from onefold_common.warehouse.sql import query
from onefold_identity_resolution.handlers import service
from onefold_identity_resolution.tasks import RunProgressed
from tests.cli.conftest import CRM
from tests.resolution.messages import CONFIGURATION, EDITOR, about, days_ago, schema, started_over


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/crm.csv").write_text(CRM, "utf-8")
    (tmp_path / "shop/orders.csv").write_text(
        f"buyer,cookie,ordered_at\nanna@example.com,c-1,{days_ago(30):%F}\n,c-1,{days_ago(1):%F}\n"
    )
    return tmp_path / "shop"


@pytest.fixture
async def running(system, shop):
    return await system(service)


def target(running):
    return closing(DuckDBWarehouse(None, LocalFiles(running.settings, "c").target))


def select(running, statement):
    with target(running) as warehouse:
        return warehouse.rows(query(statement))


def seen(running, kind):
    return [message for message in running.seen if isinstance(message, kind)]


async def idle(running, stage, runs):
    def arrived(view):
        return (view.stage, len(view.runs), view.running) == (stage, runs, None)

    return await running.view_when(ResolutionView, "c", arrived)


async def test_from_activation_to_live(running):
    await running.client.publish(schema())
    first = await running.wait_for(events.FirstReconciliationFinished, datasource="d1")
    assert seen(running, events.WorkspaceReady)
    assert (first.report.counts.profiles, first.report.counts.rows) == (4, 4)
    partial = await running.wait_for(RunProgressed, lambda note: note.progress.counts)
    assert partial.progress.counts.profiles == 3

    await running.restart()
    assert (await idle(running, "history_loading", 1)).next_update > datetime.now(UTC)
    assert isinstance(await running.client.ask(UpdateNow(**EDITOR)), CommandAccepted)
    await running.wait_for(events.HistoryLoaded)
    view = await idle(running, "live", 2)
    assert [run.kind for run in view.runs] == ["history", "first"]
    assert (view.counts.profiles, view.runs[0].merges) == (3, 1)
    assert len(seen(running, events.FirstReconciliationFinished)) == 1


async def test_missed_nights_are_made_up_with_one_update(running):
    await running.client.publish(schema(time=days_ago(3)))
    await running.wait_for(events.WorkspaceReady)
    await running.restart()
    view = await idle(running, "live", 2)
    assert timedelta(0) < view.next_update - view.runs[1].started_at <= timedelta(days=1, minutes=5)


async def test_the_nightly_time_can_be_moved_and_outlives_a_restart(running):
    await running.client.publish(schema())
    await idle(running, "history_loading", 1)
    soon = datetime.now(UTC) + timedelta(seconds=2)
    move = events.ScheduleUpdates(**EDITOR, nightly={"at": soon.time()}, time=days_ago(0.1))
    await running.client.ask(move)
    await running.restart()
    assert (await idle(running, "live", 2)).next_update == soon + timedelta(days=1)


async def test_a_failure_shows_its_cause_and_can_be_retried(running, shop):
    (shop / "crm.csv").write_text(CRM + "C4,secret\n", "utf-8")
    await running.client.publish(schema())
    await running.wait_for(events.ReconciliationFailed)
    view = await idle(running, "loading", 0)
    assert "crm.csv, line 5" in view.failure.cause
    assert "secret" not in repr(running.seen)

    (shop / "crm.csv").write_text(CRM, "utf-8")
    await running.client.ask(UpdateNow(**EDITOR))
    assert (await idle(running, "history_loading", 1)).failure is None


async def test_edits_and_verdicts_apply_without_the_source(running, shop):
    await running.client.publish(schema())
    await idle(running, "history_loading", 1)
    shop.rename(shop.with_name("gone"))

    town = UserField(name="town", sources=("crm.city",))
    edited = CONFIGURATION.model_copy(update={"user_model": (town,)})
    await running.client.publish(schema(2, "user_model", configuration=edited))
    await running.wait_for(events.ProfilesUpdated)
    assert select(running, "SELECT MAX(town) FROM bpp_users") == [("Roma",)]

    with target(running) as warehouse:
        row = submit_verdict(warehouse, "erase", Identifier(type="code", value="C1"))
    await running.client.ask(events.ApplyVerdict(**EDITOR, verdict="erase", inbox_row=row))
    await running.wait_for(events.ProfilesUpdated, lambda event: event.report.erased == 1)
    assert select(running, "SELECT MAX(town) FROM bpp_users") == [("Forlì",)]


async def test_a_broken_table_is_found_on_demand_and_at_an_update(running, shop):
    await running.client.publish(schema())
    await idle(running, "history_loading", 1)
    (shop / "crm.csv").unlink()
    request = IntegrityCheckRequested(**about(), configuration=CONFIGURATION)
    await running.client.publish(request)
    (problem,) = (await running.wait_for(events.IntegrityChecked, request_id=request.id)).problems
    assert (problem.table, problem.kind) == ("crm", "missing_table")

    await running.client.ask(UpdateNow(**EDITOR))
    await running.wait_for(events.IntegrityChecked, request_id=None, problems=(problem,))
    assert select(running, "SELECT COUNT(*) FROM crm_bpp") == [(3,)]


async def test_a_preview_writes_nothing(running, shop):
    await running.client.publish(PreviewRequested(**about(), configuration=CONFIGURATION))
    assert (await running.wait_for(events.PreviewCompleted)).preview.counts.profiles == 3
    assert not list(running.settings.data_dir.rglob("*.duckdb"))

    shop.rename(shop.with_name("gone"))
    request = PreviewRequested(**about(), configuration=CONFIGURATION)
    await running.client.publish(request)
    await running.wait_for(events.PreviewFailed, request_id=request.id)


async def test_start_over_stops_a_run_that_would_never_end(running, shop):
    with duckdb.connect(shop.with_name("endless.duckdb")) as endless:
        endless.execute("CREATE VIEW crm AS SELECT range AS code FROM range(1e11::BIGINT)")
    activation = schema()
    stuck = activation.source.model_copy(update={"dataset": "endless.duckdb"})
    await running.client.publish(activation.model_copy(update={"source": stuck}))
    await running.wait_for(events.WorkspaceReady, datasource="d1")

    await running.client.publish(started_over())
    await idle(running, "inactive", 0)
    await running.client.publish(schema(generation=2))
    await idle(running, "history_loading", 1)
    finished = await running.wait_for(events.FirstReconciliationFinished)
    assert finished.datasource == "d2"
    assert not seen(running, events.ReconciliationFailed)
