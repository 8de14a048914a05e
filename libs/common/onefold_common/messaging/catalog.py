"""The topics, and the message types that each carries."""

import importlib
import pkgutil
from collections.abc import Iterator
from datetime import timedelta
from typing import get_args

from onefold_common import contracts
from onefold_common.contracts.envelope import Answer, Command, Event, Message, Note, ServiceName

SERVICES: tuple[ServiceName, ...] = get_args(ServiceName)
DEAD_LETTERS = "onefold.dead-letters"
RETENTION = timedelta(days=7)
DEAD_LETTER_RETENTION = timedelta(days=30)

TOPICS: dict[str, timedelta] = {
    **{
        f"onefold.{service}.{kind.channel}": RETENTION
        for service in SERVICES
        for kind in (Command, Event, Note)
    },
    Answer.topic(): RETENTION,
    DEAD_LETTERS: DEAD_LETTER_RETENTION,
}

Catalog = dict[tuple[str, str], type[Message]]


def catalog() -> Catalog:
    """Every contract's message, and the notes of the services loaded, by topic and type name."""
    for module in pkgutil.walk_packages(contracts.__path__, f"{contracts.__name__}."):
        importlib.import_module(module.name)
    return {
        (kind.topic(), kind.__name__): kind
        for kind in _leaves(Message)
        if issubclass(kind, Answer) or (hasattr(kind, "owner") and hasattr(kind, "channel"))
    }


def _leaves(kind: type[Message]) -> Iterator[type[Message]]:
    if not kind.__subclasses__():
        yield kind
    for child in kind.__subclasses__():
        yield from _leaves(child)
