import json
import threading

import pytest
from pydantic import ValidationError

from onefold_analyzer.labels.briefs import FieldBrief
from onefold_analyzer.labels.model import LONGEST_DESCRIPTION, ModelLabeller
from onefold_analyzer.labels.rules import label
from onefold_common.errors import Cancelled
from tests.analyzer import synthetic
from tests.analyzer.language_model import dutiful, language_model
from tests.analyzer.scoring import drafted, field

WIDE = " ".join(f"extra{number}:int" for number in range(30))
SHOP = f"""
customers 50 user
  id:seq email:pick(anna@mail.it,luca@mail.it,sara@post.de,yuki@post.jp,omar@mail.fr,mary@mail.us)
  cognome:last opt_in:pick(Y,N) pwd:like(%%%%%%%%) _fivetran_synced:synced
orders 200 event
  id:seq customer_id:ref(customers.id) product_id:ref(products.id) status:pick created_at:time
  total:money|null50 page:pick(/) {WIDE}
products 20 unused
  id:seq
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    synthetic.write(synthetic.parse(SHOP), folder)
    return folder


@pytest.fixture(scope="module")
def by_rules(shop):
    return drafted(shop)


def with_model(shop, server, seconds=60, **options):
    return drafted(shop, labeller=ModelLabeller(server.url, "any", "key", seconds), **options)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cust_id", "Customer ID"),
        ("billingAddress.postalCode", "Billing address postal code"),
        ("device.device_id", "Device ID"),
        ("CITTÀ", "Città"),
        ("Loyalty_Tier__c", "Loyalty tier"),
        ("名前", "名前"),
        ("???", "???"),
    ],
)
def test_a_label_is_the_name_in_words(name, expected):
    assert label(name) == expected


def test_rules_describe_what_the_analysis_found(by_rules):
    described = {
        "customers.cognome": "The person's last name.",
        "customers.opt_in": "Whether the person has agreed.",
        "orders.product_id": "Refers to a row of products.",
        "orders.created_at": "When the event happened.",
        "orders.status": "Status: one of 3 values.",
        "orders.page": "Text.",
    }
    assert {path: field(by_rules, path).description for path in described} == described
    assert "Filled on" in field(by_rules, "orders.total").description
    assert all(f.label and f.description for table in by_rules.tables for f in table.fields)


def test_secrets_and_bookkeeping_start_hidden(by_rules):
    hidden = [f.name for table in by_rules.tables for f in table.fields if not f.visible]
    assert hidden == ["pwd", "_fivetran_synced"]


def test_the_model_words_used_tables_in_batches_from_masked_shapes(shop, by_rules):
    with language_model() as server:
        labelled = with_model(shop, server)
    assert field(labelled, "orders.extra29").label == "L extra29"
    assert field(labelled, "customers.email").description == "From the model."
    assert field(labelled, "products.id") == field(by_rules, "products.id")
    assert len(server.requests) == 2
    assert all(r["response_format"]["json_schema"]["strict"] for r in server.requests)
    asked = [c for r in server.requests for c in json.loads(r["messages"][-1]["content"])]
    assert next(c for c in asked if c["column"] == "email")["shapes"] == ["aaaa@aaaa.aa"]


@pytest.mark.parametrize("reply", [500, 401, "", "Sure! Here you are.", '{"columns": [{"id": 1}]}'])
def test_a_failing_model_leaves_the_rules_wording(shop, by_rules, reply):
    with language_model(lambda _: reply) as server:
        assert with_model(shop, server) == by_rules
    assert server.requests


def test_a_model_that_is_down_or_never_answers_does_too(shop, by_rules):
    released = threading.Event()
    with language_model(lambda columns: released.wait() and dutiful(columns)) as server:
        assert with_model(shop, server, seconds=0.3) == by_rules
        released.set()
    assert with_model(shop, server) == by_rules


def test_waiting_for_the_model_can_be_cancelled(shop):
    released = threading.Event()
    with language_model(lambda columns: released.wait() and dutiful(columns)) as server:

        def cancel_once_asked(_):
            if server.requests:
                raise Cancelled("No longer wanted.")

        with pytest.raises(Cancelled):
            with_model(shop, server, seconds=3600, on_progress=cancel_once_asked)
        released.set()


def test_a_reply_is_only_ever_short_text_for_the_fields_asked_about(shop, by_rules):
    def unruly(columns):
        entries = [
            {"id": number, "label": "<b>\x1b[2J\u202e\nx</b>", "description": "long " * 9000}
            for number in range(200)
        ]
        return json.dumps({"columns": [*entries, {**entries[columns[0]["id"]], "label": " "}]})

    with language_model(unruly) as server:
        labelled = with_model(shop, server)
    status = field(labelled, "orders.status")
    assert (status.label, len(status.description)) == ("<b>[2J x</b>", LONGEST_DESCRIPTION)
    assert field(labelled, "orders.id").label == "ID"
    assert field(labelled, "products.id") == field(by_rules, "products.id")
    assert labelled.identifier_types == by_rules.identifier_types


@pytest.mark.parametrize(
    "smuggled", [{"shapes": ["anna@mail.it"]}, {"shapes": ["9998"]}, {"example": "anna"}]
)
def test_a_brief_cannot_hold_a_value(smuggled):
    fair = {"id": 1, "table": "t", "column": "c", "type": "string", "shapes": ["aaaa@aaaa.aa"]}
    fair |= {"filled_percent": 1, "distinct_values": 1}
    assert FieldBrief(**fair)
    with pytest.raises(ValidationError):
        FieldBrief(**fair | smuggled)
