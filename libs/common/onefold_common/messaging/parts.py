"""A model stored in parts, so that an edit of one table costs one table.

Each element of a collection of models is a part, stored under its digest. The root holds the rest
of the model and the digests in order, and its own digest is the revision.
"""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Generic

from pydantic import BaseModel
from pydantic_core import from_json, to_json
from redis.asyncio import Redis

from onefold_common.messaging import keys
from onefold_common.messaging.effects import StateT
from onefold_common.messaging.redis_clients import check_format
from onefold_common.messaging.transaction import Transaction

CACHED_BYTES = 16 * 2**20  # of JSON; the models take several times as much

Path = tuple[str, ...]


@dataclass(frozen=True)
class Part:
    digest: str
    size: int
    model: BaseModel


@dataclass(frozen=True)
class Snapshot(Generic[StateT]):
    value: StateT
    revision: str = ""
    size: int = 0
    parts: dict[int, Part] = field(default_factory=dict)  # by id() of the part's model


class PartStore(Generic[StateT]):
    """One model per customer, with the most recently used kept parsed."""

    def __init__(
        self, redis: Redis, service: str, kind: str, model: type[StateT], stored_format: int
    ) -> None:
        self._redis = redis
        self._service = service
        self._kind = kind
        self._model = model
        self._format = stored_format
        self._cache: OrderedDict[str, Snapshot[StateT]] = OrderedDict()
        self._cached_bytes = 0

    def key(self, customer: str) -> str:
        return keys.of_customer(self._service, self._kind, customer)

    def cached(self, customer: str) -> Snapshot[StateT] | None:
        return self._cache.get(customer)

    async def load(self, customer: str) -> Snapshot[StateT]:
        key = self.key(customer)
        while True:
            head: Any = await self._redis.hmget(key, ["revision", "format", "root"])
            revision, stored_format, root = head
            if revision is None:
                return Snapshot(self._model())
            check_format(f"The {self._kind} of {self._service}", int(stored_format), self._format)
            known = self.cached(customer)
            if known is None or known.revision != revision.decode():
                known = await self._assemble(key, revision.decode(), root, known)
            if known is not None:
                self.remember(customer, known)
                return known

    def save(
        self, transaction: Transaction, customer: str, before: Snapshot[StateT], value: StateT
    ) -> Snapshot[StateT]:
        """Add to `transaction` the writes that turn `before` into `value`."""
        key = self.key(customer)
        transaction.require_field(key, "revision", before.revision)
        if value is before.value:
            return before
        stored = {part.digest for part in before.parts.values()}
        parts: dict[int, Part] = {}

        def digest_of(model: BaseModel) -> str:
            part = before.parts.get(id(model))
            if part is None:
                content = model.model_dump_json(round_trip=True).encode()
                part = Part(_digest(content), len(content), model)
                if part.digest not in stored:
                    transaction.add("HSET", key, part.digest, content)
            parts[id(model)] = part
            return part.digest

        left_out: dict[str, Any] = {}
        collections = []
        for path, collection in _collections(value):
            _put(left_out, path, True)
            collections.append((path, _map(digest_of, collection)))
        root = to_json(
            [value.model_dump(mode="json", exclude=left_out, round_trip=True), collections]
        )
        revision = _digest(root)
        for digest in stored - {part.digest for part in parts.values()}:
            transaction.add("HDEL", key, digest)
        if revision != before.revision:
            transaction.add("HSET", key, "revision", revision, "format", self._format, "root", root)
        return Snapshot(value, revision, len(root) + sum(p.size for p in parts.values()), parts)

    def remember(self, customer: str, snapshot: Snapshot[StateT]) -> None:
        if old := self._cache.pop(customer, None):
            self._cached_bytes -= old.size
        self._cache[customer] = snapshot
        self._cached_bytes += snapshot.size
        while self._cached_bytes > CACHED_BYTES and len(self._cache) > 1:
            self._cached_bytes -= self._cache.popitem(last=False)[1].size

    async def _assemble(
        self, key: str, revision: str, root: bytes, known: Snapshot[StateT] | None
    ) -> Snapshot[StateT] | None:
        """Parse only the parts that `known` lacks. None if a writer got in between."""
        tree, collections = from_json(root)
        held = {part.digest: part for part in known.parts.values()} if known else {}
        content: dict[str, Any] = {digest: part.model for digest, part in held.items()}
        sizes = {digest: part.size for digest, part in held.items()}
        digests = [digest for _, collection in collections for digest in _values(collection)]
        if missing := list(set(digests) - held.keys()):
            fetched: Any = await self._redis.hmget(key, ["revision", *missing])
            if fetched[0] != revision.encode():
                return None
            for digest, text in zip(missing, fetched[1:], strict=True):
                content[digest], sizes[digest] = from_json(text), len(text)
        for path, collection in collections:
            _put(tree, path, _map(content.__getitem__, collection))
        value = self._model.model_validate(tree)
        parts = {
            id(model): Part(digest, sizes[digest], model)
            for path, collection in collections
            for digest, model in zip(_values(collection), _values(_get(value, path)), strict=False)
        }
        return Snapshot(value, revision, len(root) + sum(p.size for p in parts.values()), parts)


def _collections(model: BaseModel, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    for name in type(model).model_fields:
        value = getattr(model, name)
        if isinstance(value, BaseModel):
            yield from _collections(value, (*path, name))
        elif (
            isinstance(value, tuple | list | dict)
            and value
            and all(isinstance(element, BaseModel) for element in _values(value))
        ):
            yield (*path, name), value


def _values(collection: Any) -> Any:
    return collection.values() if isinstance(collection, dict) else collection


def _map(function: Any, collection: Any) -> Any:
    if isinstance(collection, dict):
        return {name: function(element) for name, element in collection.items()}
    return [function(element) for element in collection]


def _put(tree: dict[str, Any], path: Path, leaf: object) -> None:
    for name in path[:-1]:
        tree = tree.setdefault(name, {})
    tree[path[-1]] = leaf


def _get(model: Any, path: Path) -> Any:
    for name in path:
        model = getattr(model, name)
    return model


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
