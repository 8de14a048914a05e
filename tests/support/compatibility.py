"""Finds the changes to the AsyncAPI document that would break someone who relies on it.

Run as a module, it rewrites the published document unless there is such a change.
"""

import json
import sys

from onefold_common.messaging.asyncapi import document
from tests.support.processes import ROOT

PUBLISHED = ROOT / "docs" / "asyncapi.json"
FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def breaking_changes(old, new):
    """Stored messages are read by new code, and new events by old exporters. Both must work."""
    for topic, channel in old["channels"].items():
        for name in channel["messages"]:
            if name not in new["channels"].get(topic, {}).get("messages", ()):
                yield f"{name} left {topic}"
                continue
            comparison = Comparison(old, new, sent=old["operations"][topic]["action"] == "send")
            payloads = (api["components"]["messages"][name]["payload"] for api in (old, new))
            yield from comparison.of(name, *payloads)


class Comparison:
    def __init__(self, old, new, sent):
        self.documents = old, new
        self.sent = sent
        self.open = set()

    def of(self, path, old, new):
        references = old.get("$ref"), new.get("$ref")
        if any(references):
            if references not in self.open:  # a filter holds filters
                self.open.add(references)
                yield from self.of(path, *map(_resolved, self.documents, (old, new)))
                self.open.remove(references)
            return
        if any(keyword in schema for keyword in ("anyOf", "oneOf") for schema in (old, new)):
            yield from self._choices(path, _choices(old), _choices(new))
            return
        for pair in zip(old.get("allOf", ()), new.get("allOf", ()), strict=True):
            yield from self.of(path, *pair)
        yield from self._values(path, old, new)
        yield from self._fields(path, old, new)
        for keyword in ("items", "additionalProperties"):
            if all(isinstance(schema.get(keyword), dict) for schema in (old, new)):
                yield from self.of(f"{path}[]", old[keyword], new[keyword])

    def _choices(self, path, old, new):
        for choice in old:
            yield from min((list(self.of(path, choice, other)) for other in new), key=len)
        if self.sent and {"type": "null"} in new and {"type": "null"} not in old:
            yield f"{path} may now be null"

    def _values(self, path, old, new):
        if old.get("type") != new.get("type"):
            yield f"{path} changed its type"
        before, after = _allowed(old), _allowed(new)
        if after is not None and (before is None or before - after):
            yield f"{path} allows fewer values"
        if (
            any(new.get(key, old.get(key)) != old.get(key) for key in ("pattern", "format"))
            or any(key in new and new[key] > old.get(key, -float("inf")) for key in FLOORS)
            or any(key in new and new[key] < old.get(key, float("inf")) for key in CEILINGS)
            or (new.get("additionalProperties") is False is not old.get("additionalProperties"))
        ):
            yield f"{path} has a tighter limit"

    def _fields(self, path, old, new):
        before, after = set(old.get("required", ())), set(new.get("required", ()))
        yield from (f"{path}.{name} is now required" for name in sorted(after - before))
        for name, schema in old.get("properties", {}).items():
            if name in new.get("properties", ()):
                yield from self.of(f"{path}.{name}", schema, new["properties"][name])
            else:
                yield f"{path}.{name} was removed"


def _resolved(api, schema):
    name = schema.get("$ref", "").rpartition("/")[2]
    return api["components"]["schemas"][name] if name else schema


def _choices(schema):
    return schema.get("anyOf") or schema.get("oneOf") or [schema]


def _allowed(schema):
    if "const" in schema:
        return {schema["const"]}
    return set(schema["enum"]) if "enum" in schema else None


if __name__ == "__main__":
    if PUBLISHED.exists():
        published = json.loads(PUBLISHED.read_text())
        if changes := list(breaking_changes(published, document())):
            sys.exit("\n".join(["These changes need a new message type instead:", *changes]))
    PUBLISHED.write_text(json.dumps(document(), indent=1) + "\n")
