"""The production shape on one machine: a process per service, on Apache Kafka and Valkey.

python -m benchmarks.scale [analyzers] [editors] [idle] [start]
"""

import asyncio
import json
import shutil
import signal
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from random import Random
from uuid import uuid4

import psutil

from onefold.sample_shop import write_sample_shop
from tests.support.cluster import Cluster
from tests.support.journey import Customer, labels, write_corner_shop
from tests.support.kafka import Kafka
from tests.support.processes import Embedded

CUSTOMERS = 40
EDITORS = 200
EDITORS_PER_DRAFT = 4
EDITING_SECONDS = 20
IDLE_SECONDS = 20
SLOW_ONEFOLD = (sys.executable, Path(__file__).with_name("slow_onefold.py"))


@contextmanager
def production():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "kafka").mkdir()
        with (
            Kafka(folder / "kafka") as kafka,
            Cluster(folder, kafka_servers=kafka.servers) as cluster,
        ):
            yield cluster


async def draft(cluster, name):
    async with Customer(cluster.url, cluster.issuer.token(name), True, 3600) as customer:
        await customer.connect()
        await customer.reaches("drafting")
        return await customer.call("GET", "/api/draft")


async def analyzers():
    seconds = {}
    for replicas in (1, 4):
        with production() as cluster:
            cluster.start("gateway", "wizard-state")
            cluster.start(*["analyzer"] * replicas, launcher=SLOW_ONEFOLD)
            names = [f"customer-{number}" for number in range(CUSTOMERS)]
            for name in names:
                write_corner_shop(cluster.sources / name / "shop")
            await asyncio.sleep(5)  # for the consumer group to settle
            started = time.perf_counter()
            await asyncio.gather(*(draft(cluster, name) for name in names))
            seconds[replicas] = time.perf_counter() - started
        print(f"{CUSTOMERS} analyses, {replicas} analyzer(s): {seconds[replicas]:.1f} s")
    print(f"speed-up: {seconds[1] / seconds[4]:.2f}x (target 3.5x)")


async def edit(cluster, name, revision, field, pause):
    """Each edit's status and time. Plain sockets leave the CPU to the system."""
    random, token = Random(f"{name}{field}"), cluster.issuer.token(name, name=uuid4().hex)
    reader, writer = await asyncio.open_connection("127.0.0.1", cluster.gateway_port)
    results, end = [], time.perf_counter() + EDITING_SECONDS
    while time.perf_counter() < end:
        await asyncio.sleep(random.uniform(0, 2 * pause))
        change = {"op": "edit_field", "table": field[0], "field": field[1], "label": uuid4().hex}
        body = json.dumps({"revision": revision, "editor": "tab", "edits": [change]})
        started = time.perf_counter()
        writer.write(
            f"PATCH /api/draft HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        reply = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        revision = json.loads(reply).get("revision", revision)
        results.append((int(head.split()[1]), time.perf_counter() - started))
    writer.close()
    return results


async def editors():
    with production() as cluster:
        cluster.start()
        write_sample_shop(cluster.folder / "shop")
        names = [f"customer-{number}" for number in range(EDITORS // EDITORS_PER_DRAFT)]
        for name in names:
            shutil.copytree(cluster.folder / "shop", cluster.sources / name / "shop")
        await asyncio.gather(*(draft(cluster, name) for name in names))
        for pause in (2, 1, 0):
            sessions = []
            for name in names:
                async with Customer(cluster.url, cluster.issuer.token(name)) as customer:
                    now = await customer.call("GET", "/api/draft")
                fields = list(labels(now["configuration"]))[:EDITORS_PER_DRAFT]
                sessions += [edit(cluster, name, now["revision"], f, pause) for f in fields]
            results = [result for session in await asyncio.gather(*sessions) for result in session]
            cuts = statistics.quantiles((1000 * seconds for _, seconds in results), n=100)
            print(
                f"{len(sessions)} editors, {pause} s between edits: "
                f"{len(results) / EDITING_SECONDS:.0f} edits/s, median {cuts[49]:.0f} ms, "
                f"p95 {cuts[94]:.0f} ms, {sum(status != 200 for status, _ in results)} errors"
            )


async def idle():
    """Measured after an onboarding, so that every service has loaded what its work needs."""
    with production() as cluster:
        cluster.start()
        write_sample_shop(cluster.sources / "acme" / "shop")
        await draft(cluster, "acme")
        async with Customer(cluster.url, cluster.issuer.token("acme")) as customer:
            await customer.call("POST", "/api/activate")
            await customer.when("/api/exports", lambda gate: gate["open"])
        processes = {name: psutil.Process(p.popen.pid) for name, [p] in cluster.services.items()}
        for process in processes.values():
            process.cpu_percent()
        await asyncio.sleep(IDLE_SECONDS)
        for name, process in processes.items():
            megabytes = process.memory_info().rss / 1e6
            print(f"idle {name:20} {megabytes:4.0f} MB, {process.cpu_percent():.1f}% of a core")


async def start():
    with tempfile.TemporaryDirectory() as folder:
        demo = Embedded(Path(folder), "demo")
        for occasion in ("first start", "restart"):
            started = time.perf_counter()
            with demo:
                async with Customer(demo.url) as stranger:
                    await stranger.call("GET", "/healthz")
                healthy = time.perf_counter()
                demo.stop(signal.SIGINT)
                print(
                    f"demo, {occasion}: healthy in {healthy - started:.2f} s, "
                    f"stopped in {time.perf_counter() - healthy:.2f} s"
                )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, idle, editors, analyzers)}
    for part in sys.argv[1:] or parts:
        asyncio.run(parts[part]())
