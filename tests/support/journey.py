"""A customer who uses nothing but the HTTP API, and a small shop for them to onboard."""

import asyncio
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import httpx
from aiokafka import AIOKafkaConsumer

from tests.support.system import eventually

PLANTED = "zqplanted"  # in every value of the shop
PEOPLE = 40
AUDIENCE = {
    "name": "Locals",
    "kind": "audience",
    "destination": "google_ads",
    "filter": {"conditions": [{"field": "city", "operator": "is", "values": [f"{PLANTED}ville"]}]},
}


def write_corner_shop(folder):
    """Everybody has one order of yesterday and one of last year. Half live in one city."""
    folder.mkdir(parents=True)
    customers, orders = ["email,name,city"], ["email,ordered_at,note"]
    for number in range(PEOPLE):
        email = f"{PLANTED}.{number}@mail.it"
        customers.append(f"{email},Anna {PLANTED}{number},{PLANTED}{('ville', 'ton')[number % 2]}")
        for days in (1, 365):
            time = datetime.now(UTC) - timedelta(days=days, minutes=number)
            orders.append(f"{email},{time:%Y-%m-%d %H:%M:%S},{PLANTED} gift")
    (folder / "customers.csv").write_text("\n".join(customers))
    (folder / "orders.csv").write_text("\n".join(orders))


class Customer(httpx.AsyncClient):
    """With `patient`, a request is repeated under one idempotency key until it is answered."""

    def __init__(self, url, token=None, patient=False, seconds=90):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=60, trust_env=False, verify=False)
        self.patient = patient
        self.seconds = seconds

    async def call(self, method, path, body=None, expect=(200, 201)):
        headers = {"Idempotency-Key": uuid4().hex}

        async def answered():
            try:
                reply = await self.request(method, path, json=body, headers=headers)
            except httpx.TransportError:
                if not self.patient:
                    raise
            else:
                if reply.status_code != 202 and not (self.patient and reply.status_code == 503):
                    return reply
            return await asyncio.sleep(0.3)

        reply = await eventually(answered, lambda: f"{method} {path}", self.seconds)
        assert reply.status_code in expect, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json()

    async def when(self, path, condition):
        """The document at `path`, once it meets `condition`."""
        document = None

        async def met():
            nonlocal document
            document = await self.call("GET", path)
            assert not document.get("failure"), document["failure"]
            return condition(document) or await asyncio.sleep(0.5 if self.patient else 0.05)

        await eventually(met, lambda: f"{path} is {document}", self.seconds)
        return document

    async def reaches(self, *stages):
        return await self.when("/api/status", lambda status: status["stage"] in stages)

    async def connect(self, dataset="shop"):
        await self.call("POST", "/api/connect", {"connection_id": "local", "dataset": dataset})

    async def relabel(self, table, field, label, revision=0):
        edit = {"op": "edit_field", "table": table, "field": field, "label": label}
        change = {"revision": revision, "editor": "tab", "edits": [edit]}
        return await self.call("PATCH", "/api/draft", change)

    async def export_run(self, export):
        """The export's runs, once its newest has finished."""
        path = f"/api/exports/{export['id']}"
        return (await self.when(path, lambda e: e["runs"] and e["runs"][0]["finished_at"]))["runs"]


def labels(configuration):
    return {
        (t["name"], f["name"]): f["label"] for t in configuration["tables"] for f in t["fields"]
    }


async def kafka_records(kafka, topics):
    """Everything on these topics so far."""
    consumer = AIOKafkaConsumer(
        *(kafka["kafka_prefix"] + topic for topic in topics),
        bootstrap_servers=kafka["kafka_servers"],
        auto_offset_reset="earliest",
    )
    records = []
    async with consumer:
        for partition, end in (await consumer.end_offsets(list(consumer.assignment()))).items():
            while await consumer.position(partition) < end:
                records += (await consumer.getmany(partition, timeout_ms=1000)).get(partition, [])
    return records
