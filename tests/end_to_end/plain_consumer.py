"""Prints the key and body of a topic's first `FirstReconciliationFinished`. Knows no onefold."""

import asyncio
import json
import sys

from aiokafka import AIOKafkaConsumer


async def main(servers, topic):
    consumer = AIOKafkaConsumer(topic, bootstrap_servers=servers, auto_offset_reset="earliest")
    async with consumer:
        async for record in consumer:
            event = json.loads(record.value)
            if event["type"] == "FirstReconciliationFinished":
                print(json.dumps({"key": record.key.decode(), "event": event}))
                return


asyncio.run(main(*sys.argv[1:]))
