import pytest

from onefold_common.contracts.analysis import AnalysisCompleted, AnalysisFailed
from onefold_common.contracts.configuration import IdentifierType, Table
from onefold_common.contracts.registry import (
    AddTables,
    DiscoverTables,
    DiscoveryRequested,
    DismissDiscovery,
    EditFields,
)
from onefold_common.errors import BadInput
from onefold_common.messaging.effects import SetTimer
from tests.state.desk import RegistryDesk, edit
from tests.state.shop import SHOP, field, field_of, model_of, table_of, with_table

LOYALTY = Table(
    name="loyalty",
    type="user",
    fields=(field("card", "string", "card"), field("mail", "string", "email"), field("city")),
)
DRIFTED = with_table(SHOP, "crm", fields=(*table_of(SHOP, "crm").fields, field("tier")))
GROWN = DRIFTED.model_copy(
    update={
        "identifier_types": (*SHOP.identifier_types, IdentifierType(name="card", role="person")),
        "tables": (*DRIFTED.tables, LOYALTY),
    }
)


def discover(desk, configuration=GROWN):
    [request, _] = desk.ask(DiscoverTables)
    desk.hear(AnalysisCompleted(request_id=request.id, configuration=configuration))
    return desk


@pytest.fixture
def desk():
    return discover(RegistryDesk())


def test_a_discovery_shows_only_what_is_new_and_registers_nothing(desk):
    found = desk.view.discovery.found
    assert {table.name: len(table.fields) for table in found.tables} == {"crm": 1, "loyalty": 3}
    assert [kind.name for kind in found.identifier_types] == ["card"]
    assert (desk.view.version, desk.view.configuration) == (1, SHOP)


def test_confirming_adds_tables_and_columns_and_keeps_edits_made_meanwhile(desk):
    relabel = edit("edit_field", table="crm", field="city", label="Town")
    desk.ask(EditFields, revision=1, edits=[relabel])
    [event] = desk.ask(AddTables)

    registered = desk.view.configuration
    assert "tables" in event.changes
    assert table_of(registered, "loyalty") == LOYALTY
    assert field_of(registered, "crm", "city").label == "Town"
    assert model_of(registered)["tier"] == ("crm.tier",)
    assert model_of(registered)["city"] == ("newsletter.town", "crm.city", "loyalty.city")
    assert desk.view.versions[0].summary == "Added crm.tier and loyalty"
    assert desk.view.discovery is None
    assert discover(desk).view.discovery.found.tables == ()


def test_a_table_that_is_left_out_brings_nothing_with_it(desk):
    desk.ask(AddTables, tables=["crm"])
    registered = desk.view.configuration
    assert registered.identifier_types == SHOP.identifier_types
    assert model_of(registered)["city"] == model_of(SHOP)["city"]
    assert [table.name for table in discover(desk).view.discovery.found.tables] == ["loyalty"]


def test_what_was_discovered_can_be_corrected(desk):
    corrections = [
        edit("merge_types", name="card", into="code"),
        edit("set_table_type", table="loyalty", type="event"),
        edit("set_time_column", table="loyalty", column="city"),
    ]
    desk.ask(AddTables, edits=corrections)
    assert field_of(desk.view.configuration, "loyalty", "card").identifier_type == "code"
    assert model_of(desk.view.configuration)["city"] == model_of(SHOP)["city"]


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ({"edits": [edit("merge_types", name="code", into="card")]}, "add-only"),
        ({"edits": [edit("set_table_type", table="events", type="unused")]}, "add-only"),
        ({"edits": [edit("set_table_type", table="loyalty", type="event")]}, "no time column"),
        ({"tables": ["nowhere"]}, "did not find nowhere"),
    ],
)
def test_a_refused_confirmation_keeps_the_discovery(desk, request_, reason):
    with pytest.raises(BadInput, match=reason):
        desk.ask(AddTables, **request_)
    assert desk.ask(AddTables)


def test_an_unused_table_gets_another_look_and_is_taken_only_if_named():
    fields = (field("sku", identifier_type="code"), field("city"))
    usable = with_table(SHOP, "products", type="user", fields=fields)
    desk = discover(RegistryDesk(), usable)
    assert desk.sent(DiscoveryRequested)[0].configuration.tables == SHOP.used_tables
    assert desk.view.discovery.found.tables == (table_of(usable, "products"),)
    assert desk.ask(AddTables) == []

    discover(desk, usable).ask(AddTables, tables=["products"])
    assert table_of(desk.view.configuration, "products") == table_of(usable, "products")
    assert model_of(desk.view.configuration)["city"][-1] == "products.city"


def test_an_analysis_cannot_change_what_is_registered():
    contrary = with_table(GROWN, "events", type="user", fields=(field("at", "string"),))
    desk = discover(RegistryDesk(), contrary)
    desk.ask(AddTables)
    assert table_of(desk.view.configuration, "events") == table_of(SHOP, "events")


def test_a_discovery_ends_by_failure_silence_or_dismissal():
    desk = RegistryDesk()
    desk.ask(DiscoverTables)
    assert desk.ask(DiscoverTables) == []
    desk.hear(AnalysisFailed(request_id=desk.sent(DiscoveryRequested)[0].id, cause="No access."))
    assert desk.view.discovery.analysis.failure.cause == "No access."
    with pytest.raises(BadInput, match="no finished discovery"):
        desk.ask(AddTables)

    [request, _] = desk.ask(DiscoverTables)
    desk.hear(desk.sent(SetTimer)[-1].note)
    assert desk.view.discovery.analysis.failure
    desk.ask(DismissDiscovery)
    desk.hear(AnalysisCompleted(request_id=request.id, configuration=GROWN))
    assert desk.view.discovery is None
