"""Fetches the file of every finished export, on hearing of it from Kafka."""

import asyncio

from aiokafka import AIOKafkaConsumer
from uploader import arguments, handle


async def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--servers", required=True)
    parser.add_argument("--prefix", default="", help="ONEFOLD_KAFKA_PREFIX, if one is set")
    options = parser.parse_args()
    async with AIOKafkaConsumer(
        f"{options.prefix}onefold.identity-resolution.events",
        f"{options.prefix}onefold.export-gate.events",
        bootstrap_servers=options.servers,
        group_id=f"{options.prefix}example-exporter-{options.customer}",
        auto_offset_reset="earliest",
        enable_auto_commit=False,
    ) as consumer:
        async for record in consumer:
            await asyncio.to_thread(handle, record.value, options)
            await consumer.commit()


if __name__ == "__main__":
    asyncio.run(main())
