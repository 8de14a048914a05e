import json
from copy import deepcopy

import jsonschema
import pytest

from onefold.serving import load_service
from onefold_common.contracts.envelope import Command, Note
from onefold_common.messaging import wire
from onefold_common.messaging.asyncapi import document, public_messages
from onefold_common.messaging.catalog import SERVICES, TOPICS
from onefold_common.messaging.examples import example
from tests.support.compatibility import PUBLISHED, breaking_changes


def test_the_published_contracts_still_hold():
    published = json.loads(PUBLISHED.read_text())
    assert list(breaking_changes(published, document())) == []
    assert list(breaking_changes(document(), published)) == [], "Run `make contracts`."


def test_every_message_has_a_summary_and_a_valid_example():
    components = document()["components"]
    assert "FirstReconciliationFinished" in components["messages"]
    for message in components["messages"].values():
        assert message["summary"]
        validator = jsonschema.Draft202012Validator(
            {**message["payload"], "components": components}
        )
        validator.validate(message["examples"][0]["payload"])


async def test_every_message_survives_the_wire():
    for kind in public_messages():
        sent = example(kind).model_copy(update={"correlation_id": "trace"})
        packet, _ = wire.encode(sent)
        assert packet.topic in TOPICS
        assert await wire.decode(kind, wire.read_envelope(packet.body), None) == sent


def test_commands_and_notes_are_handled_by_their_owner_alone():
    services = {name: load_service(name) for name in SERVICES}
    for kind in public_messages():
        assert not issubclass(kind, Command) or kind in services[kind.owner].handlers
    for name, service in services.items():
        assert {k.owner for k in service.handlers if issubclass(k, Command | Note)} <= {name}


def changed(model, change):
    api = deepcopy(document())
    change(api["components"]["schemas"][model] if model else api)
    return list(breaking_changes(document(), api))


def setting(field, **schema):
    return lambda model: model["properties"][field].update(schema)


@pytest.mark.parametrize(
    ("model", "change", "finding"),
    [
        ("Counts", lambda m: m["properties"].pop("known"), "report.counts.known was removed"),
        ("Counts", setting("known", type="string"), "known changed its type"),
        ("Counts", lambda m: m.update(required=["known"]), "known is now required"),
        ("RunReport", setting("kind", enum=["first"]), "kind allows fewer values"),
        ("EditField", setting("table", maxLength=5), "table has a tighter limit"),
        ("Counts", setting("rows", anyOf=[{"type": "integer"}, {"type": "null"}]), "now be null"),
        ("CloudEvent", lambda m: m["properties"].pop("customer"), "customer was removed"),
        (None, lambda api: api["channels"].pop("onefold.answers"), "CommandAccepted left"),
    ],
)
def test_a_breaking_change_is_found(model, change, finding):
    assert any(finding in found for found in changed(model, change))


@pytest.mark.parametrize(
    ("model", "change"),
    [
        ("Counts", lambda model: model["properties"].update(new={"type": "integer"})),
        ("EditField", setting("table", maxLength=5000, description="Reworded.")),
    ],
)
def test_an_addition_is_not_breaking(model, change):
    assert changed(model, change) == []
