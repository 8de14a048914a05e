import pytest

from onefold_common.contracts.checks import SourceIndex, blockers, warnings
from onefold_common.contracts.configuration import Table, UserField
from tests.state.shop import SHOP, field, with_table


def with_model(*sources, name="it", rule="priority"):
    model = (UserField(name=name, sources=sources, rule=rule),)
    return SHOP.model_copy(update={"user_model": model})


@pytest.mark.parametrize(
    "configuration",
    [
        SHOP,
        with_model("crm.consent", "crm.points", "newsletter.town", rule="all"),
        with_model("crm.a_column_that_is_not_listed"),
    ],
)
def test_a_sound_configuration_has_no_findings(configuration):
    assert blockers(configuration) == warnings(configuration) == []


@pytest.mark.parametrize(
    ("configuration", "step", "message"),
    [
        (SHOP.model_copy(update={"tables": (), "user_model": ()}), 1, "No table is used"),
        (with_table(SHOP, "events", time_column=None), 1, "events has no time column"),
        (with_table(SHOP, "products", name="events"), 1, "events is listed twice"),
        (with_table(SHOP, "products", type="user"), 2, "products has no identifier"),
        (with_table(SHOP, "events", fields=(field("x", "string", "y"),)), 2, "not defined"),
        (with_model("crm.city", "crm.points"), 3, "cannot share a type (integer and string)"),
        (with_model("crm.city", rule="sum"), 3, "cannot use the rule sum"),
        (with_model("products.sku"), 3, "in no used table"),
        (with_model(), 3, "has no source"),
        (with_model("crm.city", name="BPP_user_id"), 3, "already has a field"),
    ],
)
def test_each_blocker_names_its_step(configuration, step, message):
    [blocker] = blockers(configuration)
    assert blocker.step == step
    assert message in blocker.message


def test_a_table_that_shares_no_type_and_a_shared_identifier_are_warnings():
    client = field("client", identifier_type="cookie", looks_shared=True)
    island, shared = warnings(with_table(SHOP, "events", fields=(client,)))
    assert (island.table, island.field, shared.field) == ("events", None, "client")


def test_the_longest_table_name_wins_a_dotted_source():
    dotted = Table(name="crm.2026", type="user", fields=(field("a.b"),))
    index = SourceIndex(SHOP.model_copy(update={"tables": (*SHOP.tables, dotted)}))
    assert index.find("crm.2026.a.b") == (dotted, dotted.fields[0])
