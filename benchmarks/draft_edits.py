"""Saving edits to a large draft, and to the same configuration once activated, by API and bus.

The gateway, wizard-state and schema-registry run in one process on a real Valkey with AOF. The
draft is generated and handed in as an analysis's result, so no source is read.
"""

import argparse
import asyncio
import random
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from onefold_common.contracts.analysis import AnalysisCompleted
from onefold_common.contracts.configuration import Configuration, IdentifierType, Table, TableField
from onefold_common.contracts.envelope import CommandAccepted
from onefold_common.contracts.wizard import EditDraft
from onefold_common.logging import configure_logging
from onefold_common.messaging.client import Client, connect
from onefold_common.messaging.valkey import embedded_valkey
from onefold_common.settings import Settings
from onefold_gateway.access import LOCAL_USER, sign_in_token
from tests.support.journey import Customer
from tests.support.processes import ONEFOLD, Process, free_port

FIELDS = 50
SECRET = "a key for this benchmark and nothing else"


def large_draft(tables: int) -> Configuration:
    """A fifth are user tables that share half their field names. Texts are of the usual length."""

    def field(table: int, number: int) -> TableField:
        name = f"field_{number}" if number < FIELDS // 2 else f"field_{table}_{number}"
        return TableField(
            name=name,
            data_type="timestamp" if number == 1 else "string",
            identifier_type=f"type_{table % 20}" if number == 0 else None,
            label=name.replace("_", " ").title(),
            description=f"Text, filled on {number + 50}% of rows, with about {table} values.",
            evidence=("Its values are short words that repeat across many rows.",),
        )

    return Configuration(
        identifier_types=tuple(IdentifierType(name=f"type_{n}", role="person") for n in range(20)),
        tables=tuple(
            Table(
                name=f"table_{table}",
                type="event" if table % 5 else "user",
                time_column="field_1",
                fields=tuple(field(table, number) for number in range(FIELDS)),
            )
            for table in range(tables)
        ),
    )


def print_row(tables: int, title: str, milliseconds: Iterable[float]) -> None:
    times = list(milliseconds)
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(f"{tables:>7} {title:<40} {len(times):>6} {statistics.median(times):>7.0f} {p95:>7.0f}")


@asynccontextmanager
async def drafting(draft: Configuration) -> AsyncIterator[tuple[Customer, Client]]:
    """An editor of a running onefold whose analysis has just drafted `draft`, and its bus."""
    with tempfile.TemporaryDirectory() as name, embedded_valkey(Path(name, "valkey")) as url:
        port, folder = free_port(), Path(name)
        values: dict[str, Any] = {
            "redis_url": url,
            "embedded": True,
            "secret_key": SECRET,
            "local_root": folder,
            "data_dir": folder / "data",
            "port": port,
            "requests_per_second": 10_000,
        }
        settings = Settings(**values)
        command = [ONEFOLD, "serve", "gateway", "wizard-state", "schema-registry"]
        environment = {f"ONEFOLD_{key.upper()}": value for key, value in values.items()}
        with Process(command, folder / "onefold.log", environment) as server:
            server.wait_until(lambda: '"ready"' in server.output())
            editor = Customer(f"http://127.0.0.1:{port}", sign_in_token(settings, "acme"))
            async with editor, connect(settings) as client:
                await editor.connect(".")
                request_id = (await editor.reaches("analysing"))["analysis"]["request_id"]
                await client.publish(
                    AnalysisCompleted(customer="acme", request_id=request_id, configuration=draft)
                )
                await editor.reaches("drafting")
                yield editor, client


async def activate(editor: Customer) -> None:
    await editor.call("POST", "/api/activate")
    while (await editor.get("/api/registry/integrity")).status_code != 200:  # noqa: ASYNC110
        await asyncio.sleep(0.05)


async def measure(tables: int, repeats: int) -> None:
    draft, chance = large_draft(tables), random.Random(1)

    def table() -> str:
        return f"table_{chance.randrange(tables)}"

    def saved(*edits: dict[str, Any]) -> dict[str, Any]:
        return {"revision": 1, "editor": "tab", "edits": edits}

    def label(n: int) -> dict[str, Any]:
        return saved({"op": "edit_field", "table": table(), "field": "field_2", "label": f"L{n}"})

    def identifier(n: int) -> dict[str, Any]:
        place = {"table": table(), "field": "field_3"}
        return saved({"op": "set_identifier", **place, "identifier_type": f"type_{n % 20}"})

    def rule(n: int) -> dict[str, Any]:
        return saved({"op": "edit_user_field", "name": "field4", "rule": ("min", "max")[n % 2]})

    def table_type(n: int) -> dict[str, Any]:
        return saved({"op": "set_table_type", "table": "table_0", "type": ("event", "user")[n % 2]})

    def every_field(n: int) -> dict[str, Any]:
        edit = {"op": "set_visibility", "visible": n % 2 == 1}
        fields = {each.name: [field.name for field in each.fields] for each in draft.tables}
        return saved(*(edit | {"table": table, "fields": fields[table]} for table in fields))

    async with drafting(draft) as (editor, client):

        async def row(title: str, request: str, body: Callable[[int], Any], count: int) -> None:
            times = []
            for number in range(count):
                sent = editor.build_request(*request.split(), json=body(number))
                started = time.perf_counter()
                reply = await editor.send(sent)
                times.append(1000 * (time.perf_counter() - started))
                assert reply.status_code == 200, reply.text
            print_row(tables, title, times)

        async def label_on_the_bus(n: int) -> float:
            command = EditDraft(customer="acme", actor=LOCAL_USER, role="editor", **label(n))
            started = time.perf_counter()
            assert isinstance(await client.ask(command), CommandAccepted)
            return 1000 * (time.perf_counter() - started)

        few = max(2, repeats // 20)
        await row("draft: a label", "PATCH /api/draft", label, repeats)
        times = [await label_on_the_bus(n) for n in range(repeats)]
        print_row(tables, "draft: a label, as a command on the bus", times)
        await row("draft: an identifier", "PATCH /api/draft", identifier, repeats)
        await row("draft: a profile field's rule", "PATCH /api/draft", rule, repeats)
        await row("draft: a user table's type", "PATCH /api/draft", table_type, repeats)
        await row("draft: every field's visibility", "PATCH /api/draft", every_field, few)
        await row("draft: read it whole", "GET /api/draft", lambda _: None, few)
        await activate(editor)
        await row("registry: a label", "PATCH /api/registry/fields", label, few)
        path = "/api/registry/configuration"
        file = await editor.call("GET", path)
        await row("registry: download", f"GET {path}", lambda _: None, few)
        await row("registry: upload", f"PUT {path}", lambda _: file, few)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, nargs="+", default=[20, 200, 1000])
    parser.add_argument("--repeats", type=int, default=100)
    options = parser.parse_args()
    configure_logging("warning")
    print(f"{'tables':>7} {f'request ({FIELDS} fields a table)':<40}  times  p50 ms  p95 ms")
    for size in options.tables:
        asyncio.run(measure(size, options.repeats))
