"""What both buses promise."""

import asyncio
import json

import pytest

from onefold_common.contracts.envelope import CommandAccepted, CommandRefused
from onefold_common.errors import BadInput, Outage
from onefold_common.messaging import keys, wire
from onefold_common.messaging.client import connect
from onefold_common.messaging.dead_letters import replay
from onefold_common.messaging.redis_clients import NewerFormat
from onefold_common.messaging.transaction import Transaction, load_script
from tests.messaging.workshop import SECRET, LedgerView, Order, Said, Workshop
from tests.support.system import eventually


@pytest.fixture
def workshop():
    return Workshop()


@pytest.fixture
async def running(system, workshop, bus):
    return await system(workshop.service, **bus)


async def texts(running, customer="acme"):
    return (await running.client.view(LedgerView, customer)).texts


async def ask(running, **fields):
    return await running.client.ask(Order(**fields), wait=15)


async def letters(running, count):
    async def enough():
        found = await running.dead_letters()
        return len(found) >= count and found

    return await eventually(enough)


async def test_a_command_is_answered_and_takes_effect_once(running):
    first = await ask(running, id="one", text="a", datasource="shop", correlation_id="trace")
    again = await ask(running, id="one", text="a")
    assert isinstance(first, CommandAccepted)
    assert again == first
    assert await texts(running) == ["a"]
    said = await running.wait_for(Said)
    assert (said.customer, said.datasource, said.correlation_id) == ("acme", "shop", "trace")

    await ask(running, id="one", text="b", customer="globex")
    assert await texts(running, "globex") == ["b"]

    refused, forbidden = await ask(running, action="refuse"), await ask(running, role="viewer")
    assert (refused.code, refused.reason, refused.remedy) == ("conflict", "Not now.", "Ask later.")
    assert forbidden.code == "forbidden"
    assert await texts(running) == ["a"]
    await running.wait_for(CommandRefused, command_id=refused.command_id)


async def test_messages_sent_while_the_service_was_down_arrive_in_order(running):
    await running.stop()
    numbers = [str(number) for number in range(300)]
    async with connect(running.settings) as client:
        orders = [Order(text=n, customer=name) for n in numbers for name in ("acme", "globex")]
        await client.bus.publish([wire.encode(order)[0] for order in orders])
    await running.start()
    for customer in ("acme", "globex"):
        await running.wait_for(Said, customer=customer, text=numbers[-1])
        assert await texts(running, customer) == numbers
        said = [m.text for m in running.seen if isinstance(m, Said) and m.customer == customer]
        assert said == numbers


async def test_a_message_that_was_read_but_not_handled_comes_again(running, workshop):
    def meet_outage(_state, _order):
        attempts.append(1)
        raise Outage("Away.")

    attempts = []
    workshop.service.handlers[Order] = meet_outage
    await running.client.publish(Order(text="patient"))
    await eventually(lambda: len(attempts) > 8)
    await running.stop()
    workshop.service.handlers[Order] = workshop.obey
    await running.start()
    await running.wait_for(Said, text="patient")
    assert await running.dead_letters() == []


async def test_a_large_message_goes_by_reference(running):
    text = "x" * 3_000_000
    await ask(running, text=text)
    assert (await running.wait_for(Said)).text == text
    [delivery] = await running.client.bus.read_all(Said.topic())
    assert "dataref" in json.loads(delivery.body)
    assert len(delivery.body) < 1000


async def test_bad_messages_are_set_aside_and_delay_nobody(running):
    good = json.loads(wire.encode(Order())[0].body)
    bodies = {
        b"\xff not JSON": "malformed",
        b"[" * 100_000: "malformed",
        json.dumps(good | {"customer": ""}).encode(): "malformed",
        json.dumps(good | {"data": {"seconds": SECRET}}).encode(): "malformed",
        json.dumps(good | {"dataref": wire.REFERENCE_PREFIX + "0" * 64}).encode(): "malformed",
        json.dumps(good | {"type": "Invented"}).encode(): "unknown",
        json.dumps(good | {"type": "Said"}).encode(): "unknown",
        json.dumps(good | {"data": {"text": "x" * 600_000}}).encode(): "oversized",
    }
    await running.client.bus.publish([wire.Packet(Order.topic(), "acme", body) for body in bodies])
    assert isinstance(await ask(running, text="fine"), CommandAccepted)
    found = await letters(running, len(bodies))
    assert sorted(letter.reason for letter in found) == sorted(bodies.values())
    assert all(bodies[letter.body] == letter.reason for letter in found if letter.body)
    assert SECRET not in "".join(letter.detail for letter in found)
    assert await texts(running) == ["fine"]


async def test_a_failed_message_can_be_replayed_once_the_fault_is_mended(running, workshop):
    answer = await ask(running, action="crash", text="late")
    assert answer.code == "failed"
    [letter] = await letters(running, 1)
    assert (letter.reason, letter.detail, letter.type) == ("failed", "ValueError", "Order")
    workshop.broken = False
    await replay(running.client.bus, running.client.redis, letter)
    await running.wait_for(Said, text="late")
    assert await running.dead_letters() == []


async def test_what_a_dead_replica_left_in_the_outbox_is_published(system, workshop):
    running = await system(workshop.service)
    transaction = Transaction("analyzer")
    transaction.send(Said(customer="acme", text="left behind"))
    await load_script(running.client.redis, "transaction.lua")(args=transaction.arguments())
    await running.wait_for(Said, text="left behind")


async def test_two_replicas_never_overwrite_each_other(system):
    replicas = [await system(Workshop().service) for _ in range(2)]
    numbers = [str(number) for number in range(100)]
    for number in numbers[:10]:
        await ask(replicas[0], text=number)
    await asyncio.gather(*(ask(replicas[0], text=number) for number in numbers[10:]))
    assert sorted(await texts(replicas[1]), key=int) == numbers


async def test_state_written_by_a_newer_onefold_is_refused(system, workshop):
    running = await system(workshop.service)
    await ask(running, text="a")
    await running.client.redis.hset(keys.of_customer("analyzer", "state", "acme"), "format", 2)
    await running.restart()
    assert "format 2" in (await ask(running, text="b")).reason
    await running.client.redis.set(keys.FORMAT, 2)
    with pytest.raises(NewerFormat, match="Upgrade onefold"):
        await running.restart()


async def test_a_redis_that_evicts_is_refused(system):
    running = await system()
    await running.client.redis.config_set("maxmemory", "1gb", "maxmemory-policy", "volatile-lru")
    with pytest.raises(BadInput, match="noeviction"):
        await running.restart()
