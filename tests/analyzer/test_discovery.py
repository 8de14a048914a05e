"""New tables and columns, against a configuration that a person has corrected and activated."""

import pytest

from onefold_common.contracts.add_only import require_add_only
from onefold_common.contracts.checks import blockers
from onefold_common.contracts.configuration import Configuration
from tests.analyzer.scoring import draft_of, field, identifiers, table

BEFORE = """
crm 200 user
  code:code(K,6) badge:like(@@##@@##) mail:email città:words(1)
orders 600 event
  buyer:ref(crm.code) placed_at:time
products 50 unused
  id:seq name:words
"""
KNOWN = Configuration.model_validate(
    {
        "identifier_types": [
            {"name": "Kundennummer", "role": "person"},
            {"name": "badge", "role": "device"},
            {"name": "post", "role": "email", "format": "email"},
            {"name": "phone", "role": "object"},
        ],
        "tables": [
            {
                "name": "crm",
                "type": "user",
                "fields": [
                    {"name": "code", "identifier_type": "Kundennummer"},
                    {"name": "badge", "identifier_type": "badge"},
                    {"name": "mail", "identifier_type": "post", "label": "Set by a person"},
                    {"name": "città", "data_type": "string"},
                ],
            },
            {
                "name": "orders",
                "type": "event",
                "time_column": "placed_at",
                "fields": [
                    {"name": "buyer", "identifier_type": "Kundennummer"},
                    {"name": "placed_at"},
                ],
            },
            {"name": "products", "type": "unused", "fields": [{"name": "id"}]},
        ],
        "user_model": [{"name": "home_town", "rule": "most_frequent", "sources": ["crm.città"]}],
    }
)


@pytest.fixture
def discover(tmp_path):
    def discover(schema):
        grown = draft_of(schema, tmp_path, known=KNOWN)
        require_add_only(KNOWN, grown)
        assert not blockers(grown)
        return grown

    return discover


def test_with_nothing_new_no_row_is_read(tmp_path):
    seen = []
    assert draft_of(BEFORE, tmp_path, known=KNOWN, on_progress=seen.append) == KNOWN
    assert {change.status for progress in seen for change in progress.tables} == {"waiting"}


def test_new_tables_take_the_registered_types_even_those_that_only_a_person_saw(discover):
    grown = discover(f"""{BEFORE}
tickets 300 event
  x:ref(crm.code) hashed:ref(crm.mail)|sha opened_at:time
gates 500 event
  y:ref(crm.badge) at:time
""")
    assert identifiers(grown) == {
        "Kundennummer": {"crm.code", "orders.buyer", "tickets.x"},
        "post": {"crm.mail", "tickets.hashed"},
        "badge": {"crm.badge", "gates.y"},
    }
    assert grown.identifier_types == KNOWN.identifier_types
    assert grown.tables[:3] == KNOWN.tables


def test_a_new_column_is_added_and_a_new_type_takes_a_free_name(discover):
    wider = "buyer:ref(book.code) placed_at:time tel:ref(book.tel) email:ref(book.mail) n:int"
    book = "book 100 hidden\n  code:one(crm.code) mail:one(crm.mail) tel:phone"
    grown = discover(BEFORE.replace("buyer:ref(crm.code) placed_at:time", wider) + book)
    assert [f.name for f in table(grown, "orders").fields] == [
        "buyer", "placed_at", "tel", "email", "n"
    ]  # fmt: skip
    assert field(grown, "orders.email").identifier_type == "post"
    assert field(grown, "orders.tel").identifier_type == "phone_2"
    assert grown.identifier_types[-1].format == "phone"


def test_a_new_user_table_joins_the_like_profile_field_under_its_present_name(discover):
    grown = discover(f"""{BEFORE}
subscribers 100 user
  email:one(crm.mail) city:words(1) opt_in:bool
""")
    model = {each.name: (each.rule, each.sources) for each in grown.user_model}
    assert model["home_town"] == ("most_frequent", ("crm.città", "subscribers.city"))
    assert model["opt_in"] == ("all", ("subscribers.opt_in",))
