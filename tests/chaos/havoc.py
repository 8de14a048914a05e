"""Kills processes and repeats messages, at points of the customers' progress that a seed picks."""

import asyncio
import signal
from collections import Counter

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.errors import KafkaError

from onefold_common.messaging.catalog import TOPICS

REPEATED_SHARE = 0.3


class Havoc:
    def __init__(self, random, victims, steps):
        """Each of `victims`, a list of (name, process), dies at some point within `steps`."""
        self.random = random
        self.plan = [(random.randrange(steps), *victim) for victim in victims]
        self.done = Counter()
        self._step = 0
        self._turns = {process: asyncio.Lock() for _, process in victims}
        self._strikes = []

    def step(self):
        for step, name, process in self.plan:
            if step == self._step:
                delays = self.random.uniform(0, 0.3), self.random.uniform(0, 1.5)
                self._strikes.append(asyncio.create_task(self._strike(name, process, *delays)))
        self._step += 1

    async def settled(self):
        await asyncio.gather(*self._strikes)

    async def _strike(self, name, process, delay, downtime):
        async with self._turns[process]:
            await asyncio.sleep(delay)
            assert process.popen.poll() is None, f"{name} died unasked:\n{process.output()[-3000:]}"
            process.stop(signal.SIGKILL)
            self.done[name] += 1
            await asyncio.sleep(downtime)
            await asyncio.to_thread(process.start)

    async def repeat_messages(self, kafka):
        """Publish some of the messages once more, at once or much later."""
        servers = {"bootstrap_servers": kafka["kafka_servers"]}
        topics = [kafka["kafka_prefix"] + topic for topic in TOPICS]
        consumer = AIOKafkaConsumer(*topics, auto_offset_reset="earliest", **servers)
        seen = []
        async with consumer, AIOKafkaProducer(request_timeout_ms=3000, **servers) as producer:
            async for record in consumer:
                if ("repeat", b"") in record.headers:
                    continue
                seen.append(record)
                for again in (record, self.random.choice(seen)):
                    if self.random.random() < REPEATED_SHARE:
                        try:
                            await producer.send_and_wait(
                                again.topic, again.value, again.key, headers=[("repeat", b"")]
                            )
                            self.done["repeated messages"] += 1
                        except KafkaError:
                            await asyncio.sleep(0.5)
