"""`onefold dead-letters`: what the services set aside, and sending it again."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path

from pydantic import SecretStr

from onefold.terminal import say, table
from onefold_common.errors import BadInput, Outage
from onefold_common.logging import configure_logging
from onefold_common.messaging import dead_letters
from onefold_common.messaging.client import Client, connect
from onefold_common.messaging.valkey import embedded_valkey, running_valkey
from onefold_common.settings import read_settings

CONNECT_SECONDS = 10


def list_letters(*, json: bool, data_dir: Path | None) -> None:
    async def show(client: Client) -> None:
        letters = await dead_letters.waiting_letters(client.bus, client.redis)
        if json:
            print(*(letter.model_dump_json() + "\n" for letter in letters), sep="", end="")
        elif letters:
            say(*_table(letters))
        else:
            print("No dead letters.")

    _with_client(show, data_dir)


def replay(ids: list[str], *, all: bool, data_dir: Path | None) -> None:
    if bool(ids) == all:
        raise BadInput("Name the dead letters to replay, or give --all.")

    async def send(client: Client) -> None:
        waiting = await dead_letters.waiting_letters(client.bus, client.redis)
        if unknown := sorted(set(ids) - {letter.id for letter in waiting}):
            raise BadInput(f"No dead letter {unknown[0]} is waiting.", "See `dead-letters list`.")
        for letter in waiting:
            if letter.id in ids or (all and letter.body is not None):
                await dead_letters.replay(client.bus, client.redis, letter)
                print(f"Replayed {letter.id} on {letter.topic}.")

    _with_client(send, data_dir)


def _table(letters: list[dead_letters.DeadLetter]) -> list[str]:
    rows = [
        (d.id, f"{d.time:%F %T}", d.service, d.customer, d.type, f"{d.reason}: {d.detail}")
        for d in letters
    ]
    return table(("id", "time (UTC)", "service", "customer", "type", "reason"), rows)


def _with_client(action: Callable[[Client], Awaitable[None]], data_dir: Path | None) -> None:
    configure_logging("error")
    settings = read_settings(data_dir=data_dir)

    async def run() -> None:
        async with AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(CONNECT_SECONDS):
                    client = await stack.enter_async_context(connect(settings))
            except TimeoutError:
                raise Outage(
                    "Redis or Kafka does not answer.",
                    "Check ONEFOLD_REDIS_URL and ONEFOLD_KAFKA_SERVERS.",
                ) from None
            await action(client)

    with ExitStack() as stack:
        if settings.redis_url is None:
            folder = settings.data_dir / "valkey"
            if not folder.is_dir():
                raise BadInput(
                    f"No onefold keeps its state in {settings.data_dir}.",
                    "Give --data-dir, or set ONEFOLD_REDIS_URL.",
                )
            url = running_valkey(folder) or stack.enter_context(embedded_valkey(folder))
            settings = settings.model_copy(update={"redis_url": SecretStr(url)})
        asyncio.run(run())
