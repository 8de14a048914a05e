from contextlib import suppress
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onefold_common.contracts.checks import SourceIndex
from onefold_common.contracts.configuration import Configuration
from onefold_common.editing.workbench import Workbench
from onefold_common.errors import BadInput
from tests.state.desk import WizardDesk, edit
from tests.state.shop import SHOP, field_of, model_of, table_of


@pytest.fixture
def desk():
    return WizardDesk().drafted()


def retype(table, to):
    return edit("set_table_type", table=table, type=to)


def test_a_table_that_stops_being_a_user_table_leaves_the_user_model(desk):
    assert model_of(desk.edit(retype("crm", "unused"))) == {"city": ("newsletter.town",)}


def test_changing_a_type_back_restores_what_was_made_of_the_table(desk):
    desk.edit(edit("rename_user_field", name="points", new_name="score"))
    before = desk.view.draft
    for table in ("crm", "newsletter"):
        for to in ("event", "unused", "user"):
            desk.edit(retype(table, to))
    assert set(desk.view.draft.user_model) == set(before.user_model)


@pytest.mark.parametrize("detour", ["unused", "user"])
def test_a_profile_field_made_from_events_follows_its_table(desk, detour):
    desk.edit(edit("add_user_field", name="last_seen", sources=["events.at"], rule="max"))
    before = model_of(desk.view.draft)
    away = desk.edit(edit("set_table_type", table="events", type=detour))
    assert ("last_seen" in model_of(away)) == (detour == "user")
    assert model_of(desk.edit(edit("set_table_type", table="events", type="event"))) == before


def test_a_new_user_table_joins_the_fields_of_its_names(desk):
    model = model_of(desk.edit(retype("products", "user")))
    assert model["city"] == ("newsletter.town", "crm.city", "products.city")
    assert model["sku"] == ("products.sku",)


def test_a_new_user_table_stays_apart_from_a_namesake_of_another_type(desk):
    desk.edit(edit("rename_user_field", name="points", new_name="SKU"))
    model = model_of(desk.edit(retype("products", "user")))
    assert (model["SKU"], model["sku_2"]) == (("crm.points",), ("products.sku",))


def test_confirming_a_proposal_keeps_its_evidence_and_overruling_it_does_not(desk):
    confirmed = table_of(desk.edit(retype("crm", "user")), "crm")
    assert (confirmed.doubtful, confirmed.evidence) == (False, ("Its name says so.",))
    assert table_of(desk.edit(retype("crm", "event")), "crm").evidence == ("Set by an editor.",)


def test_columns_follow_their_type_through_rename_merge_and_delete(desk):
    draft = desk.edit(
        edit("create_type", name="loyalty", role="person"),
        edit("set_identifier", table="crm", field="points", identifier_type="loyalty"),
        edit("rename_type", name="code", new_name="customer"),
        edit("merge_types", name="loyalty", into="customer"),
        edit("delete_type", name="cookie"),
    )
    assert [kind.name for kind in draft.identifier_types] == ["customer", "email"]
    assert field_of(draft, "crm", "points").identifier_type == "customer"
    assert field_of(draft, "events", "user_id").identifier_type == "customer"
    assert field_of(draft, "events", "client").identifier_type is None


def test_a_key_inside_json_can_be_an_identifier(desk):
    draft = desk.edit(
        edit("set_identifier", table="events", field="payload.buyer.mail", identifier_type="email")
    )
    assert field_of(draft, "events", "payload.buyer.mail").identifier_type == "email"


def test_a_role_keeps_its_suggestion(desk):
    kind = desk.edit(edit("edit_type", name="cookie", role="person")).identifier_types[2]
    assert (kind.role, kind.suggested_role) == ("person", "device")


def test_user_fields_are_added_reordered_renamed_and_dropped(desk):
    draft = desk.edit(
        edit("add_user_field", name="main_email", sources=["crm.mail"], rule="list"),
        edit("edit_user_field", name="city", sources=["crm.city", "newsletter.town"]),
        edit("rename_user_field", name="city", new_name="città"),
        edit("drop_user_field", name="points"),
    )
    assert list(model_of(draft).items()) == [
        ("città", ("crm.city", "newsletter.town")),
        ("consent", ("crm.consent",)),
        ("main_email", ("crm.mail",)),
    ]
    assert (draft.user_model[2].label, draft.user_model[2].rule) == ("Main email", "list")


def test_the_step_is_saved_without_a_revision_and_so_is_an_edit_that_changes_nothing(desk):
    revision = desk.view.revision
    desk.edit(edit("edit_field", table="crm", field="city", visible=True), step=4)
    assert (desk.view.step, desk.view.revision) == (4, revision)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (retype("nowhere", "user"), "no table called nowhere"),
        (edit("set_time_column", table="crm", column="consent"), "cannot hold one time"),
        (edit("set_time_column", table="crm", column="city", time_format="%Q"), "time format"),
        (edit("set_identifier", table="crm", field="city", identifier_type="x"), "no identifier t"),
        (edit("set_identifier", table="crm", field="city.x", identifier_type="code"), "no field"),
        (edit("set_identifier", table="crm", field="consent", identifier_type="code"), "nobody"),
        (edit("create_type", name="email", role="person"), "is taken"),
        (edit("rename_type", name="code", new_name="email"), "is taken"),
        (edit("merge_types", name="code", into="code"), "into itself"),
        (edit("set_phone_region", region="QQ"), "not a phone region"),
        (edit("add_user_field", name="CITY", sources=["crm.city"]), "is taken"),
        (edit("add_user_field", name="Is_Anonymous", sources=["crm.city"]), "already"),
        (edit("add_user_field", name="a`b", sources=["crm.city"]), "name of a column"),
        (edit("add_user_field", name="seen", sources=["products.sku"]), "not a field of a used"),
        (edit("edit_user_field", name="city", sources=["crm.city", "crm.city"]), "twice"),
    ],
)
def test_one_bad_edit_refuses_the_whole_batch(desk, bad, cause):
    with pytest.raises(BadInput, match=cause):
        desk.edit(edit("edit_field", table="crm", field="city", label="Town"), bad)
    assert desk.view.draft == SHOP


def test_edits_cannot_grow_a_draft_or_move_its_columns_without_end(desk, monkeypatch):
    monkeypatch.setattr(Workbench, "MAX_ENTRIES", 20)
    monkeypatch.setattr(Workbench, "MAX_MOVES", 20)
    keys = (f"payload.{number}" for number in range(4))
    with pytest.raises(BadInput, match="20 fields and sources at most"):
        desk.edit(
            *(edit("set_identifier", table="events", field=k, identifier_type="code") for k in keys)
        )
    there, back = (edit("rename_type", name=a, new_name=b) for a, b in permutations(["code", "x"]))
    with pytest.raises(BadInput, match="too many columns"):
        desk.edit(*[there, back] * 6)


TABLES = st.sampled_from([table.name for table in SHOP.tables])
TYPES = st.sampled_from(["code", "email", "cookie", "other"])
NAMES = st.sampled_from(["city", "City", "points", "sku", "sku_2"])
COLUMNS = st.sampled_from([(t.name, f.name) for t in SHOP.tables for f in t.fields])
SOURCES = st.lists(COLUMNS.map(".".join), min_size=1, max_size=2)
EDITS = st.one_of(
    st.builds(retype, TABLES, st.sampled_from(["user", "event", "unused"])),
    st.builds(
        lambda column, to: edit(
            "set_identifier", table=column[0], field=column[1], identifier_type=to
        ),
        COLUMNS,
        st.none() | TYPES,
    ),
    st.builds(edit, st.just("create_type"), name=TYPES, role=st.just("person")),
    st.builds(edit, st.just("rename_type"), name=TYPES, new_name=TYPES),
    st.builds(edit, st.just("merge_types"), name=TYPES, into=TYPES),
    st.builds(edit, st.just("delete_type"), name=TYPES),
    st.builds(edit, st.just("add_user_field"), name=NAMES, sources=SOURCES),
    st.builds(edit, st.just("edit_user_field"), name=NAMES, sources=SOURCES),
    st.builds(edit, st.just("rename_user_field"), name=NAMES, new_name=NAMES),
    st.builds(edit, st.just("drop_user_field"), name=NAMES),
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(EDITS, min_size=1, max_size=2), min_size=5, max_size=25))
def test_no_series_of_edits_leaves_a_later_step_pointing_at_nothing(batches):
    desk = WizardDesk().drafted()
    for batch in batches:
        with suppress(BadInput):
            desk.edit(*batch)
    draft = Configuration.model_validate_json(desk.view.draft.model_dump_json())

    types = [kind.name for kind in draft.identifier_types]
    assert len(set(types)) == len(types)
    assert {f.identifier_type for t in draft.tables for f in t.identifier_fields} <= set(types)
    assert len({field.name.lower() for field in draft.user_model}) == len(draft.user_model)
    for field in draft.user_model:
        assert len(set(field.sources)) == len(field.sources) > 0
        for source in field.sources:
            table, column = SourceIndex(draft).find(source)
            assert table.type != "unused" and column
