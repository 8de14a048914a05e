import pytest

from onefold_common.messaging import keys
from tests.messaging.workshop import SECRET, LedgerView, Order, Said, Workshop


@pytest.fixture
def workshop():
    return Workshop()


def said(running, customer="acme"):
    return [m.text for m in running.seen if isinstance(m, Said) and m.customer == customer]


async def toil(running, text, customer="acme"):
    assert await running.client.ask(Order(action="toil", text=text, customer=customer), wait=15)


async def test_a_customers_jobs_run_in_turn_and_hold_up_nobody_else(system, workshop):
    running = await system(workshop.service, job_slots=2)
    await toil(running, "wait")
    await toil(running, "next")
    await toil(running, "other", customer="globex")
    await running.wait_for(Said, text="done other")
    assert said(running) == ["started wait"]
    workshop.gates["wait"].set()
    await running.wait_for(Said, text="done next")
    assert said(running) == ["started wait", "done wait", "started next", "done next"]


async def test_cancelling_stops_the_running_job_and_drops_the_waiting(system, workshop):
    running = await system(workshop.service)
    await toil(running, "wait")
    await toil(running, "dropped")
    await running.wait_for(Said, text="started wait")
    await running.client.ask(Order(action="cancel"))
    await toil(running, "after")
    await running.wait_for(Said, text="done after")
    assert said(running) == ["started wait", "started after", "done after"]


async def test_a_failure_is_reported_in_safe_words(system, workshop):
    running = await system(workshop.service)
    await toil(running, "bad")
    await toil(running, "bug")
    await running.wait_for(Said, text="failed: No such table. Add it.")
    bug = await running.wait_for(Said, lambda message: "went wrong" in message.text)
    assert bug.correlation_id in bug.text
    assert SECRET not in bug.text


async def test_an_outage_is_waited_out(system, workshop):
    running = await system(workshop.service)
    await toil(running, "outage")
    await running.wait_for(Said, text="done outage")
    assert said(running) == ["started outage", "started outage", "done outage"]


async def test_a_stuck_job_is_stopped_and_reported(system, workshop):
    running = await system(workshop.service, job_limit_seconds=0.1)
    await toil(running, "wait")
    await running.wait_for(Said, lambda message: "took too long" in message.text)


async def test_a_stopping_service_hands_its_job_back(system, workshop):
    running = await system(workshop.service, job_lease_seconds=600)
    await toil(running, "wait")
    await running.wait_for(Said, text="started wait")
    await running.stop()
    workshop.gates["wait"].set()
    await running.start()
    await running.wait_for(Said, text="done wait")
    assert workshop.starts["wait"] == 2


async def test_a_job_that_keeps_killing_its_worker_fails(system, workshop):
    running = await system(workshop.service)
    lane = keys.of_customer("analyzer", "lane", "acme", "main", "")
    await running.client.redis.hset(keys.of_service("analyzer", "crashes"), lane, 10)
    await toil(running, "greedy")
    await running.wait_for(Said, lambda message: "memory limit" in message.text)
    assert not workshop.starts


async def test_a_timer_missed_while_down_fires_once(system, workshop):
    running = await system(workshop.service)
    await running.client.ask(Order(action="remind", text="replaced", seconds=3600))
    await running.client.ask(Order(action="remind", text="missed", seconds=0.5))
    await running.client.ask(Order(action="remind", seconds=3600, customer="globex"))
    await running.client.ask(Order(action="forget", customer="globex"))
    await running.restart()
    view = await running.view_when(LedgerView, "acme", lambda view: view.lines)
    assert view.texts == ["missed"]
    assert await running.client.redis.zcard(keys.of_service("analyzer", "timers")) == 0
