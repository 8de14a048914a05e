"""Audiences and profile syncs, from source rows to the destination's table."""

import duckdb
import pytest

from onefold_common.contracts.exports import DeleteExport, RunExport, SetColumnAccess
from onefold_common.contracts.profiles import Identifier
from onefold_common.contracts.wizard import StartedOver
from onefold_common.errors import BadInput, Outage
from onefold_common.exports.inbox import load_filter
from onefold_common.profiles.inbox import submit_verdict
from onefold_common.warehouse.sql import query
from tests.exports.gate import EDITOR, SOURCE, STAFF, Gate, configure, digest, select, where

COLUMNS = "code STRING, mail STRING, tel STRING, city STRING, note STRING"
FIELDS = {"code": "@code", "mail": "@email", "tel": "@phone", "city": "string", "note": "string"}
TABLES = {"crm": ("user", None, FIELDS)}
MODEL = [
    *({"name": name, "sources": [f"crm.{name}"]} for name in FIELDS),
    {"name": "mails", "rule": "list", "sources": ["crm.mail"]},
    {"name": "notes", "rule": "list", "sources": ["crm.note"]},
]


def crm(engine, *rows, region="IT"):
    engine.create("crm", select(COLUMNS, *((*row, None, None, None)[:5] for row in rows)))
    gate = Gate(configure(TABLES, region, user_model=MODEL), engine)
    gate.reconcile()
    return gate


def column(rows, header):
    return sorted(filter(None, (row[header] for row in rows)))


def test_a_list_holds_each_usable_identifier_once_until_its_owner_is_erased(engine):
    counter = [(f"c{n}", "shop@acme.it", None, "Roma") for n in range(6)]
    gate = crm(
        engine,
        ("anna", "Anna.B@gmail.com", "333 123 4567", "Roma", "write to anna@work.it"),
        ("anna", digest("anna.b@gmail.com"), digest("393331234567"), "Roma", "likes blue"),
        ("anna", "anna@work.it", None, "Roma"),
        ("bea", digest("bea@mail.it").upper(), None, "roma ", "=1+1"),
        ("carl", "carl@mail.it", "+44 20 7946 0958", "Leeds"),
        *counter,
    )
    audience = gate.run(gate.save(filter=where("city", "is", "ROMA")))
    rows = gate.read(audience)
    emails = ["annab@gmail.com", "anna@work.it", "bea@mail.it"]
    assert column(rows, "Email") == sorted(map(digest, emails))
    assert column(rows, "Phone") == [digest("+393331234567")]
    assert (audience.rows, audience.matched, audience.unreachable) == (3, 8, 6)

    to_meta = gate.run(gate.save("profile_sync", "meta_ads", fields=["note", "notes"]))
    rows = gate.read(to_meta)
    assert column(rows, "phone") == sorted(map(digest, ["393331234567", "442079460958"]))
    assert "@" not in repr(rows) and ["likes blue"] in column(rows, "notes")
    assert to_meta.withheld_values >= 1

    named = gate.save(
        "profile_sync",
        "own_systems",
        fields=["code", "mail", "mails"],
        filter=where("mail", "is_not", "ANNA@work.it", "nobody@mail.it") | {"match": "any"},
    )
    plain = gate.run(gate.save("profile_sync", "own_systems", fields=["code", "mail", "mails"]))
    rows = gate.read(plain)
    assert len(rows) == 9 and "carl@mail.it" in repr(rows) and "shop@acme.it" not in repr(rows)

    gate.verdict("erase", "code", "anna")
    assert gate.read(audience) == [{"Email": digest("bea@mail.it"), "Phone": None}]
    assert len(gate.read(to_meta)) == 2
    assert len(rows := gate.read(plain)) == 8 and "anna" not in repr(rows).lower()
    with engine.open() as warehouse:
        rule = load_filter(warehouse, gate.state.exports[named].definition.filter)
    assert rule.conditions[0].values == ("(erased)", "nobody@mail.it")


@pytest.mark.parametrize(
    ("destination", "expected"),
    [
        ("google_ads", {"Email": digest("ab@gmail.com"), "Phone": digest("+393331234567")}),
        ("meta_ads", {"email": digest("a.b@gmail.com"), "phone": digest("393331234567")}),
        ("microsoft_ads", {"Email": digest("a.b@gmail.com")}),
        (
            "openai_ads",
            {
                "email_sha256": digest("a.b@gmail.com"),
                "phone_number_sha256": digest("+393331234567"),
            },
        ),
    ],
)
def test_each_platform_gets_its_own_columns(local, destination, expected):
    gate = crm(local, ("a", "A.B@gmail.com", "3331234567"), ("b", "a.b@gmail.com", None))
    assert gate.export("audience", destination) == [expected]


def test_a_number_of_no_known_country_is_counted_and_left_out(local):
    gate = crm(local, ("a", "a@mail.it", "333 123 4567"), ("b", None, "333 765 4321"), region=None)
    output = gate.run(gate.save())
    assert gate.read(output) == [{"Email": digest("a@mail.it"), "Phone": None}]
    assert (output.unusable_values, output.unreachable) == (2, 1)


def test_a_blocked_identifier_leaves_the_next_run(local):
    gate = crm(local, ("a", "a@mail.it"), ("b", "b@mail.it"))
    export = gate.save()
    assert gate.run(export).rows == 2
    gate.verdict("block", "email", "a@mail.it")
    assert column(gate.read(gate.run(export)), "Email") == [digest("b@mail.it")]


def test_erasure_follows_merges_and_splits_since_the_run(local):
    gate = crm(
        local, ("a", "a@mail.it"), ("b", "b@mail.it"), ("c", "c@mail.it"), ("c", "d@mail.it")
    )
    output = gate.run(gate.save())
    local.drop("crm")
    rows = [("a", "a@mail.it"), ("a", "b@mail.it"), ("b", "b@mail.it")]
    rows += [("c", "c@mail.it"), ("d", "d@mail.it")]
    local.create("crm", select(COLUMNS, *((*row, None, None, None) for row in rows)))
    gate.reconcile()
    gate.verdict("erase", "code", "d")
    left = column(gate.read(output), "Email")
    assert {digest("a@mail.it"), digest("b@mail.it")} <= set(left)
    assert digest("d@mail.it") not in left
    assert digest("d@mail.it").encode() not in local.target.read_bytes()
    gate.verdict("erase", "code", "a")
    assert set(column(gate.read(output), "Email")) <= {digest("c@mail.it")}


def test_an_opened_column_goes_to_an_enrichment_provider_as_it_is(local):
    gate = crm(local, ("a", "a@mail.it"))
    gate.receive(
        SetColumnAccess(table="crm", field="mail", purpose="enrichment", open=True, **STAFF)
    )
    assert column(gate.export("profile_sync", "enrichment", fields=["mail"]), "mail") == [
        "a@mail.it"
    ]


def test_a_field_that_the_registry_has_before_the_warehouse_says_so(local):
    gate = crm(local, ("a", "a@mail.it", None, "Roma"))
    gate.register(configure(TABLES, user_model=[{"name": "town", "sources": ["crm.city"]}]))
    with pytest.raises(BadInput, match="not been loaded yet"):
        gate.export("profile_sync", "own_systems", fields=["town"])


def test_a_changed_export_replaces_its_table(local):
    gate = crm(local, ("a", "a@mail.it", None, "Roma"))
    export = gate.save("profile_sync", "own_systems", fields=["city"])
    first = gate.run(export)
    gate.save("profile_sync", "own_systems", fields=["is_anonymous"], id=export, revision=1)
    second = gate.run(export)
    assert second.table == first.table
    assert [row["is_anonymous"] for row in gate.read(second)] == [False]
    assert [run.downloadable for run in gate.state.exports[export].runs] == [True, False]


def test_nothing_is_left_of_a_deleted_export_or_an_earlier_datasource(local):
    def relations():
        with duckdb.connect(local.target) as target:
            names = target.sql("SELECT table_name FROM information_schema.tables").fetchall()
        return {name for (name,) in names if name.startswith("bpp_export_")}

    gate = crm(local, ("a", "a@mail.it", None, "Roma"))
    deleted, kept = gate.save(), gate.save(filter=where("city", "is", "Roma"))
    gone, stays = gate.run(deleted).table, gate.run(kept).table
    gate.receive(DeleteExport(export_id=deleted, **EDITOR))
    gate.work()
    assert stays in relations() and not any(gone in name for name in relations())

    gate.receive(StartedOver(source=SOURCE, actor="editor"))
    gate.source = SOURCE.model_copy(update={"id": "second", "generation": 2})
    gate.register(gate.configuration)
    gate.work()
    assert relations() == {"bpp_export_filters"} and not gate.state.written
    with local.open() as warehouse:
        inbox = warehouse.internal("bpp_export_filters")
        assert warehouse.rows(query("SELECT * FROM @inbox", inbox=inbox)) == []


@pytest.mark.parametrize("verdict", ["erase", "block"])
def test_a_run_waits_for_a_verdict_that_is_not_applied_yet(local, verdict):
    gate = crm(local, ("anna", "anna@mail.it"), ("bea", "bea@mail.it"))
    export = gate.save()
    with local.open() as warehouse:
        submit_verdict(warehouse, verdict, Identifier(type="email", value="anna@mail.it"))
    gate.receive(RunExport(export_id=export, **EDITOR))
    with pytest.raises(Outage, match="not been applied"):
        gate.do(next(job for job in gate.jobs if job.lane == "main"))
    gate.reconcile()
    rows = gate.read(gate.state.exports[export].runs[0].output)
    assert column(rows, "Email") == [digest("bea@mail.it")]
