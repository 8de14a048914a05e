"""The gate as a service: through restarts, repeats and a Pub/Sub outage."""

import asyncio
import json

from onefold_common.connections.local import LocalFiles
from onefold_common.contracts.envelope import now
from onefold_common.contracts.exports import (
    Definition,
    ExportFinished,
    ExportReleased,
    ExportsView,
    RunExport,
    SaveExport,
    SetColumnAccess,
)
from onefold_common.contracts.resolution import FirstReconciliationFinished, ProfilesUpdated
from onefold_common.contracts.runs import TableRun
from onefold_export_gate.handlers import service
from tests.exports.gate import EDITOR, REPORT, SOURCE, Gate, configure, schema_changed, select
from tests.support.system import eventually

CONFIGURATION = configure({"crm": ("user", None, {"mail": "@email"})})
ACME = {"customer": "acme", "datasource": SOURCE.id}
FINISHED = FirstReconciliationFinished(report=REPORT, **ACME)


async def activate(running, customer="acme"):
    changed = schema_changed(SOURCE, CONFIGURATION).model_copy(update={"customer": customer})
    await running.client.publish(changed)
    await running.view_when(ExportsView, customer, lambda view: view.datasource)


async def test_what_came_due_runs_once_through_restarts_and_repeats(system, local):
    running = await system(service)
    local.target = LocalFiles(running.settings, "acme").target
    local.target.parent.mkdir(parents=True)
    local.create("crm", select("mail STRING", ("a@mail.it",)))
    Gate(CONFIGURATION, local).reconcile()
    await activate(running)

    schedule = {"first_run": now(), "repeat": "daily"}
    definition = Definition(name="All", kind="audience", destination="meta_ads", schedule=schedule)
    for export_id in ("one", "two"):
        await running.client.ask(
            SaveExport(export_id=export_id, definition=definition, **ACME, **EDITOR)
        )
    await running.view_when(ExportsView, "acme", lambda v: all(e.due for e in v.exports.values()))
    await running.restart()
    refusal = await running.client.ask(RunExport(export_id="one", **ACME, **EDITOR), wait=60)
    assert refusal.reason == "Available when the first reconciliation finishes."

    await running.client.publish(FINISHED)
    await running.wait_for(ExportReleased)
    await running.restart()
    for repeat in (FINISHED, FINISHED.model_copy(update={"id": "another"})):
        await running.client.publish(repeat)
    for export_id in ("one", "two"):
        finished = await running.wait_for(ExportFinished, export_id=export_id, **ACME)
        assert (finished.run, finished.output.rows) == (1, 1)
    await running.client.ask(RunExport(export_id="two", **ACME, **EDITOR), wait=60)
    await running.wait_for(ExportFinished, run=2)
    released = [(m.export_id, m.run) for m in running.seen if isinstance(m, ExportReleased)]
    assert sorted(released) == [("one", 1), ("two", 1), ("two", 2)]

    opening = SetColumnAccess(
        table="crm", field="mail", purpose="enrichment", open=True, **ACME, **EDITOR
    )
    assert (await running.client.ask(opening, wait=60)).code == "forbidden"


async def test_pub_sub_catches_up_in_order_after_an_outage(system, pubsub):
    running = await system(service, pubsub_topic=pubsub.topic)
    tables = [TableRun(name=f"table_{number}", rows=1, rows_read=1) for number in range(2000)]
    large = REPORT.model_copy(update={"tables": tuple(tables)})
    sent = {}
    for customer in ("acme", "other"):
        await activate(running, customer)
        about = {"customer": customer, "datasource": SOURCE.id}
        sent[customer] = [FirstReconciliationFinished(report=large, **about)]
        sent[customer] += [ProfilesUpdated(report=REPORT, **about) for _ in range(3)]
        for event in sent[customer]:
            await running.client.publish(event)
        await running.view_when(ExportsView, customer, lambda view: view.open)
    await running.restart()

    received = []

    async def caught_up():
        received.extend(await asyncio.to_thread(pubsub.pull))
        return len({message.attributes["id"] for message in received}) == 8

    with pubsub:
        await running.stop()  # this server takes messages for a topic that has no subscriber yet
        pubsub.create_topic()
        await running.start()
        await eventually(caught_up)
    for customer, events in sent.items():
        bodies = [json.loads(m.data) for m in received if m.ordering_key == customer]
        assert list(dict.fromkeys(body["id"] for body in bodies)) == [e.id for e in events]
        assert len(bodies[0]["data"]["report"]["tables"]) == 2000
