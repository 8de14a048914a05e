"""The AsyncAPI document of every command, event and answer, made from the contracts."""

import inspect
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic.json_schema import models_json_schema
from pydantic_core import from_json

from onefold_common import contracts
from onefold_common.contracts.base import Contract
from onefold_common.contracts.envelope import Command, Message, Note
from onefold_common.messaging import wire
from onefold_common.messaging.catalog import DEAD_LETTERS, TOPICS, catalog
from onefold_common.messaging.dead_letters import DeadLetter
from onefold_common.messaging.examples import DEAD_LETTER_EXAMPLE, example

SCHEMAS = "#/components/schemas/"
DESCRIPTION = (
    "Messages are CloudEvents 1.0 in structured JSON, keyed by customer and delivered at least "
    "once. Repeats carry one id. No message holds a value from a customer's data."
)


def public_messages() -> list[type[Message]]:
    return [
        kind
        for _, kind in sorted(catalog().items())
        if kind.__module__.startswith(contracts.__name__) and not issubclass(kind, Note)
    ]


@cache
def document() -> dict[str, Any]:
    kinds = public_messages()
    models: list[type[Contract]] = [*kinds, wire.CloudEvent, DeadLetter]
    references, definitions = models_json_schema(
        [(model, "validation") for model in models],
        ref_template=SCHEMAS + "{model}",
    )
    schemas = definitions["$defs"]
    messages: dict[str, Any] = {}
    channels: dict[str, Any] = {}
    operations: dict[str, Any] = {}

    def add(topic: str, name: str, action: str, message: dict[str, Any]) -> None:
        messages[name] = {"name": name, **message}
        channel = channels.setdefault(topic, _channel(topic))
        channel["messages"][name] = {"$ref": f"#/components/messages/{name}"}
        operations[topic] = {"action": action, "channel": {"$ref": f"#/channels/{topic}"}}

    for kind in kinds:
        data = references[kind, "validation"]
        for field in wire.ENVELOPE_FIELDS:
            del schemas[data["$ref"].removeprefix(SCHEMAS)]["properties"][field]
        action = "receive" if issubclass(kind, Command) else "send"
        add(kind.topic(), kind.__name__, action, _message(kind, data))
    letter = {
        "summary": inspect.getdoc(DeadLetter),
        "contentType": "application/json",
        "payload": references[DeadLetter, "validation"],
        "examples": [{"payload": DEAD_LETTER_EXAMPLE}],
    }
    add(DEAD_LETTERS, DeadLetter.__name__, "send", letter)
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "onefold", "version": version("onefold"), "description": DESCRIPTION},
        "defaultContentType": "application/cloudevents+json",
        "channels": channels,
        "operations": operations,
        "components": {"messages": messages, "schemas": schemas},
    }


def _channel(topic: str) -> dict[str, Any]:
    retention = {"retention.ms": int(TOPICS[topic].total_seconds() * 1000)}
    return {
        "address": topic,
        "messages": {},
        "bindings": {"kafka": {"topicConfiguration": retention}},
    }


def _message(kind: type[Message], data: dict[str, Any]) -> dict[str, Any]:
    return {
        "summary": inspect.getdoc(kind),
        "payload": {
            "allOf": [
                {"$ref": SCHEMAS + wire.CloudEvent.__name__},
                {"properties": {"type": {"const": kind.__name__}, "data": data}},
            ]
        },
        "examples": [{"payload": from_json(wire.encode(example(kind))[0].body)}],
    }
