"""Customers onboard while every part of the system is killed. `make chaos` is the long form."""

import asyncio
import json
import os
import time
import zlib
from collections import defaultdict
from datetime import UTC, datetime
from random import Random

import redis

from onefold_common.messaging.catalog import DEAD_LETTERS, SERVICES, TOPICS
from onefold_common.messaging.waiting import cancel_all
from tests.chaos.havoc import Havoc
from tests.support.cluster import Cluster, is_ready, operations
from tests.support.journey import (
    AUDIENCE,
    PEOPLE,
    PLANTED,
    Customer,
    kafka_records,
    labels,
    write_corner_shop,
)
from tests.support.system import eventually

LONG = os.environ.get("ONEFOLD_TEST_CHAOS") == "long"
SEED = int(os.environ.get("ONEFOLD_TEST_SEED") or (time.time() if LONG else 1))
CUSTOMERS, KILLS_EACH, SECONDS = (50, 4, 900) if LONG else (6, 1, 240)
FIELDS = [("customers", "name"), ("customers", "city"), ("orders", "note")]
STEPS = 7 + 2 * len(FIELDS)  # calls of `step` by one customer
QUICK_RECOVERY = {"kafka_session_seconds": 3, "job_lease_seconds": 4}


async def onboard(customer, name, step, delay):
    await asyncio.sleep(delay)
    await customer.connect()
    step()
    await customer.reaches("drafting")
    revision = (await customer.call("GET", "/api/draft"))["revision"]
    step()
    acknowledged = {}
    for turn, field in enumerate(2 * FIELDS):
        await customer.relabel(*field, f"{name} {turn}", revision)
        acknowledged[field] = f"{name} {turn}"
        step()
    await asyncio.gather(*(customer.call("POST", "/api/activate") for _ in range(2)))
    step()

    await customer.reaches("loading", "history_loading")
    await customer.when("/api/exports", lambda gate: gate["datasource"])
    due = {"name": "Due", "schedule": {"first_run": datetime.now(UTC).isoformat()}}
    scheduled = await customer.call("POST", "/api/exports", AUDIENCE | due)
    step()
    manual = await customer.call("POST", "/api/exports", AUDIENCE)
    step()
    run = f"/api/exports/{manual['id']}/runs"
    if "cause" in await customer.call("POST", run, expect=(200, 409)):
        await customer.when("/api/exports", lambda gate: gate["open"])
        await customer.call("POST", run)
    step()
    for export in (scheduled, manual):
        [only_run] = await customer.export_run(export)
        assert only_run["failure"] is None
        assert only_run["output"]["rows"] == PEOPLE // 2
    await customer.call("POST", "/api/runs")
    step()

    assert (await customer.reaches("live"))["counts"]["profiles"] == PEOPLE
    registry = await customer.call("GET", "/api/registry")
    assert registry["version"] == 1
    assert acknowledged.items() <= labels(registry["configuration"]).items()


def check_events(records, names):
    first_seen = defaultdict(dict)  # (customer, type) -> id -> when Kafka first had it
    for record in sorted(records, key=lambda record: record.timestamp):
        event = json.loads(record.value)
        first_seen[event["customer"], event["type"]].setdefault(event["id"], record.timestamp)
    for name in names:
        for kind in ("Activated", "SchemaChanged", "WorkspaceReady", "HistoryLoaded"):
            assert len(first_seen[name, kind]) == 1, (name, kind)
        [gate_opened] = first_seen[name, "FirstReconciliationFinished"].values()
        assert len(first_seen[name, "ExportReleased"]) == 2
        assert len(first_seen[name, "ExportFinished"]) == 2
        assert min(first_seen[name, "ExportReleased"].values()) >= gate_opened


def redis_contents(cluster):
    """Every write that it ever took is in its append-only file. Documents are compressed."""
    yield from (path.read_bytes() for path in (cluster.folder / "appendonlydir").iterdir())
    with redis.Redis.from_url(cluster.redis_url) as client:
        yield from (zlib.decompress(client.get(key)) for key in client.scan_iter("*:document:*"))


async def test_nothing_is_lost_or_done_twice(own_kafka, kafka, tmp_path, caplog):
    caplog.set_level("CRITICAL", "aiokafka")  # the outages are ours
    print(f"\nSeed {SEED}")
    random, started = Random(SEED), time.monotonic()
    kafka = kafka | {"kafka_servers": own_kafka.servers}
    names = [f"customer-{number}" for number in range(CUSTOMERS)]
    with Cluster(tmp_path, **kafka, **QUICK_RECOVERY) as cluster:
        cluster.start("gateway", *SERVICES * (2 if LONG else 1))
        victims = [(name, p) for name, replicas in cluster.services.items() for p in replicas]
        victims += [("kafka", own_kafka), ("redis", cluster.redis)]
        havoc = Havoc(random, victims * KILLS_EACH, CUSTOMERS * STEPS)
        repeating = asyncio.create_task(havoc.repeat_messages(kafka))
        try:
            async with asyncio.TaskGroup() as tasks:
                for name in names:
                    write_corner_shop(cluster.sources / name / "shop")
                    customer = Customer(cluster.url, cluster.issuer.token(name), True, SECONDS)
                    tasks.create_task(onboard(customer, name, havoc.step, random.random()))
        finally:
            await havoc.settled()
            await cancel_all([repeating])
        print(f"{CUSTOMERS} customers in {time.monotonic() - started:.0f} s: {dict(havoc.done)}")
        assert havoc.done.keys() == {"repeated messages", *(name for name, _ in victims)}

        await eventually(lambda: all(map(is_ready, cluster.processes())))
        assert await kafka_records(kafka, [DEAD_LETTERS]) == []
        records = await kafka_records(kafka, TOPICS)
        check_events(records, names)
        places = {
            "Kafka": b"".join(record.value for record in records),
            "Redis": b"".join(redis_contents(cluster)),
            "logs": cluster.logs().encode(),
            "metrics": b"".join(operations(p, "/metrics").content for p in cluster.processes()),
        }
        assert all(names[0].encode() in places[place] for place in ("Kafka", "Redis", "logs"))
        assert [place for place, text in places.items() if PLANTED.encode() in text.lower()] == []
