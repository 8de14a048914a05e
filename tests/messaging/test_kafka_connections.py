import asyncio

import uvloop
from aiokafka.conn import create_conn
from aiokafka.errors import KafkaConnectionError
from aiokafka.protocol.metadata import MetadataRequest

from onefold_common.messaging.kafka_connections import retry_on_closed_sockets


def test_a_write_just_after_the_socket_closed_is_a_connection_error(kafka):
    async def failure():
        host, port = kafka["kafka_servers"].split(":")
        connection = await create_conn(host, int(port))
        connection._reader.feed_eof = lambda: None  # aiokafka has not noticed yet
        connection._writer.transport.abort()
        await asyncio.sleep(0.05)
        try:
            await connection.send(MetadataRequest([]))
        except Exception as error:
            return type(error), connection.connected()

    retry_on_closed_sockets()
    assert uvloop.run(failure()) == (KafkaConnectionError, False)
