"""Connections in Redis, with their keys encrypted."""

import os
from base64 import b64decode, b64encode
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic_core import from_json
from redis import Redis

from onefold_common.contracts.base import Contract
from onefold_common.contracts.connections import Connection
from onefold_common.errors import BadInput
from onefold_common.messaging import keys
from onefold_common.messaging.effects import Refused
from onefold_common.messaging.redis_clients import check_format
from onefold_common.secret import derived_key
from onefold_common.settings import Settings

STORED_FORMAT = 1
MAX_CONNECTIONS = 100
NONCE_BYTES = 12

# Wherever the operator has set a root, it can be connected with no setting up.
WHOLE_ROOT = Connection(id="local", name="Local files", kind="local", path=".")


class _Record(Contract):
    format: int = STORED_FORMAT
    connection: Connection
    sealed_key: str | None = None


class ConnectionStore:
    """One customer's connections. Every call blocks."""

    def __init__(self, settings: Settings, redis: Redis, customer: str) -> None:
        self._settings = settings
        self._redis = redis
        self._customer = customer
        self._hash = keys.of_customer("gateway", "connections", customer)

    def all(self) -> list[Connection]:
        stored: Any = self._redis.hvals(self._hash)
        saved = sorted((_read(text).connection for text in stored), key=lambda c: (c.name, c.id))
        return [WHOLE_ROOT, *saved] if self._settings.local_root else saved

    def get(self, connection_id: str) -> Connection:
        return self._record(connection_id).connection

    def key(self, connection_id: str) -> str | None:
        """The service-account key, for opening a warehouse and for nothing else."""
        sealed = self._record(connection_id).sealed_key
        if sealed is None:
            return None
        box = b64decode(sealed)
        try:
            nonce, text = box[:NONCE_BYTES], box[NONCE_BYTES:]
            return self._cipher().decrypt(nonce, text, self._owner(connection_id)).decode()
        except InvalidTag:
            raise BadInput(
                "The connection's key was encrypted under another ONEFOLD_SECRET_KEY.",
                "Give the connection its key again, or have the operator restore the secret.",
            ) from None

    def save(self, connection: Connection, key: str | None) -> None:
        _require_own(connection.id)
        stored: Any = self._redis.hkeys(self._hash)
        if len(stored) >= MAX_CONNECTIONS and connection.id.encode() not in stored:
            raise BadInput(f"A customer can keep {MAX_CONNECTIONS} connections.", "Delete one.")
        sealed = None
        if key is not None:
            nonce = os.urandom(NONCE_BYTES)
            box = nonce + self._cipher().encrypt(nonce, key.encode(), self._owner(connection.id))
            sealed = b64encode(box).decode()
        record = _Record(connection=connection, sealed_key=sealed)
        self._redis.hset(self._hash, connection.id, record.model_dump_json())

    def delete(self, connection_id: str) -> None:
        _require_own(self.get(connection_id).id)
        self._redis.hdel(self._hash, connection_id)

    def _record(self, connection_id: str) -> _Record:
        if connection_id == WHOLE_ROOT.id and self._settings.local_root:
            return _Record(connection=WHOLE_ROOT)
        text: Any = self._redis.hget(self._hash, connection_id)
        if text is None:
            raise Refused("not_found", "There is no such connection.", "Choose another.")
        return _read(text)

    def _cipher(self) -> AESGCM:
        return AESGCM(derived_key(self._settings, "connections"))

    def _owner(self, connection_id: str) -> bytes:
        """Sealed in with the key, so that a record copied to another customer does not open."""
        return f"{self._hash}:{connection_id}".encode()


def _read(text: bytes) -> _Record:
    record = from_json(text)
    check_format("A stored connection", record["format"], STORED_FORMAT)
    return _Record.model_validate(record)


def _require_own(connection_id: str) -> None:
    if connection_id == WHOLE_ROOT.id:
        raise Refused("conflict", "This connection is the operator's, and cannot be changed.")
