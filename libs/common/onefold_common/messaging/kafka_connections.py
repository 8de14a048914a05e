"""Makes aiokafka survive uvloop's way of reporting a closed socket.

Writing to one raises RuntimeError, which ends a consumer's coordinator or a producer's sender for
good. They do retry after a connection error.
"""

from typing import Any

from aiokafka.conn import AIOKafkaConnection, CloseReason
from aiokafka.errors import KafkaConnectionError

_send = AIOKafkaConnection.send


def retry_on_closed_sockets() -> None:
    AIOKafkaConnection.send = _send_if_open


def _send_if_open(connection: AIOKafkaConnection, *args: Any, **options: Any) -> Any:
    try:
        return _send(connection, *args, **options)
    except RuntimeError:
        connection.close(reason=CloseReason.CONNECTION_BROKEN)
        raise KafkaConnectionError("The connection was closed.") from None
