"""Everything that a customer does from Connect on, through the HTTP API of `onefold serve`.

Work is timed from the request until the API shows its result. A read is the median of three.
"""

import argparse
import asyncio
import shutil
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import duckdb

from benchmarks.shops import shop
from tests.support.journey import Customer
from tests.support.processes import Embedded

READS = {
    "Values set aside": "/api/set-aside",
    "Run history": "/api/runs",
    "An example profile, as a page": "/profiles/example",
    "The Datasource Manager, as a page": "/datasource",
}
RULE = {"op": "edit_user_field", "name": "city", "rule": "most_frequent"}


class Stopwatch:
    def __init__(self, customer: Customer) -> None:
        self.seconds: dict[str, float] = {}
        self._customer = customer

    async def read(
        self, title: str, request: Callable[[int], Awaitable[Any]], repeats: int = 3
    ) -> None:
        times = []
        for attempt in range(repeats):
            started = time.perf_counter()
            (await request(attempt)).raise_for_status()
            times.append(time.perf_counter() - started)
        self.seconds[title] = statistics.median(times)

    async def work(
        self, title: str, request: str, body: Any, path: str, done: Callable[[Any], object]
    ) -> None:
        started = time.perf_counter()
        await self._customer.call(*request.split(), body)
        await self._customer.when(path, done)
        self.seconds[title] = time.perf_counter() - started

    async def run(self, title: str, request: str, body: Any = None) -> None:
        before = len((await self._customer.call("GET", "/api/runs"))["runs"])
        await self.work(title, request, body, "/api/runs", lambda now: len(now["runs"]) > before)


@asynccontextmanager
async def served(people: int, more_tables: int = 0) -> AsyncIterator[tuple[Customer, Path]]:
    """A customer, and their dataset `shop`, which may be added to."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name, "sources")
        shutil.copytree(shop(people) / "tables", root / "shop")
        for number in range(more_tables):
            add_events(root / "shop", f"store_{number}_visits")
        with Embedded(Path(name), local_root=root) as server:
            async with Customer(server.url, server.token, seconds=900) as customer:
                yield customer, root / "shop"


def add_events(folder: Path, name: str) -> None:
    """An event of 20 fields for each of a tenth of the customers."""
    fields = ", ".join(f"hash(id, {n}) % 1000 / 8 AS amount_{n}" for n in range(18))
    duckdb.execute(
        f"""COPY (SELECT email, now() - to_hours(id % 500) AS created_at, {fields}
                  FROM read_parquet($1) WHERE hash(id, $2) % 10 = 0) TO $2""",
        [str(folder / "crm_contacts.parquet"), str(folder / f"{name}.parquet")],
    )


async def measure(people: int, more_tables: int) -> dict[str, float]:
    async with served(people, more_tables) as (customer, folder):
        watch, contacts = Stopwatch(customer), str(folder / "crm_contacts.parquet")
        choice = {"connection_id": "local", "dataset": "shop"}
        await watch.work(
            "Analysis",
            "POST /api/connect",
            choice,
            "/api/status",
            lambda s: s["stage"] == "drafting",
        )
        path = "/api/draft/preview"
        await watch.work("Preview", f"POST {path}", None, path, lambda now: now["finished"])
        await watch.run("Activate, to the first reconciliation", "POST /api/activate")
        await watch.run("Loading the history", "POST /api/runs")
        await watch.run("Update now, with nothing new", "POST /api/runs")

        for title in ("Overview", "Overview, again"):
            await watch.read(title, lambda _: customer.get("/api/profiles/overview"), repeats=1)
        for title, path in READS.items():
            await watch.read(title, lambda _, path=path: customer.get(path))
        found = duckdb.execute(_EMAILS, [contacts]).fetchall()
        emails = [{"type": "email", "value": email} for (email,) in found]
        await watch.read(
            "Looking a person up", lambda n: customer.post("/api/profiles/lookup", json=emails[n])
        )

        change = {"revision": 1, "edits": [RULE]}
        await watch.run("A profile field's new rule", "PATCH /api/registry/user-model", change)
        for verdict, email in zip(("block", "trust", "erase"), emails, strict=True):
            ruling = email | {"verdict": verdict}
            await watch.run(f"{verdict.title()}, until applied", "POST /api/verdicts", ruling)

        path = "/api/registry/integrity"
        await watch.work(
            "Integrity check", f"POST {path}", None, path, lambda now: now["check"]["finished"]
        )
        add_events(folder, "refunds")
        path = "/api/registry/discovery"
        await watch.work(
            "Discovering a new table", f"POST {path}", None, path, lambda d: d["found"]
        )
        await customer.call("POST", "/api/registry/tables")
        await watch.run("The update that loads it", "POST /api/runs")
        return watch.seconds


_EMAILS = """SELECT email FROM read_parquet($1) WHERE email LIKE '%@%'
             GROUP BY email HAVING count(*) = 1 ORDER BY hash(email) LIMIT 3"""


def main(people: list[int], tables: list[int]) -> None:
    results = {f"{count:,} people": asyncio.run(measure(count, 0)) for count in people}
    results |= {f"{count} more tables": asyncio.run(measure(10_000, count)) for count in tables}
    print(f"{'seconds':<40}" + "".join(f"{size:>18}" for size in results))
    for title in next(iter(results.values())):
        print(f"{title:<40}" + "".join(f"{result[title]:>18.2f}" for result in results.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--tables", type=int, nargs="*", default=[20], help="beside 10,000 people")
    main(**vars(parser.parse_args()))
