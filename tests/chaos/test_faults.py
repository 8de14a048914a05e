"""Single faults, one at a time: long jobs, outages and stops."""

import asyncio
import shutil
import signal

from aiokafka import AIOKafkaConsumer, TopicPartition

from onefold_common.messaging.waiting import wait_out
from tests.messaging.workshop import LedgerView, Order, Said, Workshop
from tests.support.cluster import Cluster
from tests.support.system import eventually


async def was_said(running, text):
    deliveries = await wait_out(lambda: running.client.bus.read_all(Said.topic()))
    return any(text.encode() in delivery.body for delivery in deliveries)


async def test_a_job_longer_than_the_poll_interval_and_its_lease_runs_once(system, kafka):
    workshop = Workshop()
    settings = kafka | {"kafka_poll_interval_seconds": 2, "job_lease_seconds": 2}
    running, _ = [await system(workshop.service, **settings) for _ in range(2)]
    await running.client.publish(Order(action="toil", text="wait"))
    await eventually(lambda: workshop.starts["wait"])
    await asyncio.sleep(5)  # the job's length
    assert await running.client.ask(Order(text="answered meanwhile"), wait=15)
    workshop.gates["wait"].set()
    await eventually(lambda: was_said(running, "done wait"))
    assert workshop.starts["wait"] == 1


async def test_a_job_and_a_command_outlast_an_outage_of_redis(system, kafka, tmp_path):
    workshop = Workshop()
    with Cluster(tmp_path) as cluster:
        running = await system(workshop.service, **kafka, redis_url=cluster.redis_url)
        await running.client.publish(Order(action="toil", text="wait"))
        await running.wait_for(Said, text="started wait")
        cluster.redis.stop(signal.SIGKILL)
        assert not await running.client.ready()
        workshop.gates["wait"].set()
        await running.client.publish(Order(text="sent in the dark"))
        await asyncio.sleep(2)  # the outage's length, far beyond a failing handler's retries
        cluster.redis.start()
        await running.wait_for(Said, text="sent in the dark")
        await running.wait_for(Said, text="done wait")
        assert workshop.starts["wait"] == 1
        assert await running.dead_letters() == []
        await running.stop()


async def test_a_stopping_service_lets_its_job_finish(system):
    workshop = Workshop()
    running = await system(workshop.service, drain_seconds=60)
    await running.client.publish(Order(action="toil", text="wait"))
    await running.wait_for(Said, text="started wait")
    asyncio.get_running_loop().call_later(1, workshop.gates["wait"].set)
    await running.restart()
    await running.wait_for(Said, text="done wait")
    assert workshop.starts["wait"] == 1


async def test_publishing_resumes_after_kafka_loses_its_latest_writes(
    system, own_kafka, kafka, tmp_path
):
    kafka = kafka | {"kafka_servers": own_kafka.servers, "kafka_partitions": 1}
    running = await system(Workshop().service, **kafka)
    log = own_kafka.log.parent / "data" / f"{kafka['kafka_prefix']}{Said.topic()}-0"
    await running.client.publish(Order(text="kept"))
    await running.wait_for(Said, text="kept")
    shutil.copytree(log, tmp_path / "on disk")
    await running.client.publish(Order(text="lost"))
    await running.wait_for(Said, text="lost")
    own_kafka.stop(signal.SIGKILL)
    shutil.copytree(tmp_path / "on disk", log, dirs_exist_ok=True)
    await asyncio.to_thread(own_kafka.start)

    await wait_out(lambda: running.client.publish(Order(id="once", text="afterwards")))
    await eventually(lambda: was_said(running, "afterwards"))


async def test_a_redis_backup_catches_up_from_kafka(system, kafka, tmp_path):
    with Cluster(tmp_path) as cluster:
        running = await system(Workshop().service, **kafka, redis_url=cluster.redis_url)
        for text in ("before", "since"):
            shutil.copytree(tmp_path / "appendonlydir", tmp_path / "backup", dirs_exist_ok=True)
            assert await running.client.ask(Order(text=text), wait=15)
        await running.stop()
        cluster.redis.stop()
        shutil.copytree(tmp_path / "backup", tmp_path / "appendonlydir", dirs_exist_ok=True)
        cluster.redis.start()

        prefix = kafka["kafka_prefix"]
        partitions = [TopicPartition(prefix + Order.topic(), number) for number in (0, 1)]
        async with AIOKafkaConsumer(
            bootstrap_servers=kafka["kafka_servers"],
            group_id=f"{prefix}onefold.analyzer",
            enable_auto_commit=False,
        ) as operator:
            operator.assign(partitions)
            await operator.commit(dict.fromkeys(partitions, 0))

        await running.start()
        view = await running.view_when(LedgerView, "acme", lambda view: "since" in view.texts)
        assert view.texts == ["before", "since"]
        await running.stop()
