"""A signal sends each event once."""

from decimal import Decimal

import pytest

from onefold_common.contracts.exports import RunExport
from onefold_common.contracts.profiles import Identifier
from onefold_common.contracts.work import Failure
from onefold_common.profiles.inbox import submit_verdict
from onefold_export_gate.messages import ExportRunEnded, WriteExport
from tests.exports.gate import EDITOR, Gate, configure, digest, select, where

COLUMNS = "happened TIMESTAMP, cookie STRING, mail STRING, total NUMERIC, status STRING"
FIELDS = {
    "happened": "timestamp", "cookie": "@cookie", "mail": "@email", "total": "decimal",
    "status": "string",
}  # fmt: skip
PURCHASE = {"table": "orders", "event_name": "Purchase", "value_field": "total", "currency": "EUR"}
NOON = "2026-03-01 12:00:00"


def order(total, mail="a.b@mail.it", at=NOON, status="paid", cookie=None):
    return (at, cookie, mail, total, status)


def shop(engine, *orders):
    engine.create("orders", select(COLUMNS, *orders))
    gate = Gate(configure({"orders": ("event", "happened", FIELDS)}), engine)
    gate.reconcile()
    return gate


def rewrite(gate, *orders, **options):
    gate.engine.drop("orders")
    gate.engine.create("orders", select(COLUMNS, *orders))
    gate.reconcile(**options)


def sent(gate, export):
    return sorted(row["value"] for row in gate.read(gate.run(export)))


def test_late_and_identical_events_go_once_and_a_rewritten_day_not_again(engine):
    erased = order(1, "b@mail.it")
    gate = shop(engine, order(10), order(10), order(20), order(99, status="cancelled"), erased)
    export = gate.save(
        "signal", "openai_ads", conversion=PURCHASE, filter=where("status", "is_not", "cancelled")
    )
    first = gate.run(export)
    assert first.rows == 4

    with engine.open() as warehouse:
        submit_verdict(warehouse, "erase", Identifier(type="email", value="b@mail.it"))
    shipped = [order(10, status="shipped"), order(10, status="shipped"), order(20), erased]
    rewrite(gate, *shipped, order(10), order(5), order(7, at="2019-01-01 00:00:00"))
    assert [row["emails_sha256"] for row in gate.read(first)] == [[digest("a.b@mail.it")]] * 3
    second = gate.run(export)
    assert sorted(row["value"] for row in gate.read(second)) == [5, 7, 10]
    assert len({row["id"] for run in (first, second) for row in gate.read(run)}) == 6


def test_a_corrected_amount_a_rebuild_and_an_edit_resend_nothing(local):
    gate = shop(local, order(10), order(20, "b@mail.it"))
    export = gate.save("signal", "meta_ads", conversion=PURCHASE)
    assert sent(gate, export) == [10, 20]
    rewrite(gate, order(12), order(20, "b@mail.it"), full=True)
    gate.save("signal", "meta_ads", conversion=PURCHASE, fields=["status"], id=export, revision=1)
    assert sent(gate, export) == []


def test_an_event_waits_until_its_visitor_is_known(local):
    anonymous = order(10, None, cookie="c1")
    gate = shop(local, anonymous, order(30, "b@mail.it", at=None))
    export = gate.save("signal", "meta_ads", conversion=PURCHASE)
    output = gate.run(export)
    assert (output.rows, output.unreachable, output.undated) == (0, 1, 1)
    rewrite(gate, anonymous, order(20, at="2026-03-09 08:00:00", cookie="c1"))
    assert sent(gate, export) == [10, 20]


def test_a_repeated_or_failed_run_loses_nothing_and_doubles_nothing(local):
    gate = shop(local, order(10))
    export = gate.save("signal", "meta_ads", conversion=PURCHASE)
    assert sent(gate, export) == [10]
    rewrite(gate, order(10), order(20))

    gate.receive(RunExport(export_id=export, **EDITOR))
    (job,) = [job for job in gate.jobs if isinstance(job, WriteExport)]
    gate.jobs.clear()
    attempts = [gate.read(gate.do(job).output) for _ in range(2)]  # as after a crash
    assert attempts[0] == attempts[1] and len(attempts[0]) == 1

    failure = Failure(cause="It wrote its rows, but could not say so.")
    gate.receive(ExportRunEnded(storage=job.written.storage, run=2, failure=failure))
    assert gate.read(gate.run(export)) == attempts[0]
    assert sent(gate, export) == []


def test_old_batches_go_but_what_they_sent_is_remembered(local, monkeypatch):
    monkeypatch.setattr("onefold_export_gate.state.KEPT_BATCHES", 2)
    gate = shop(local, order(10))
    export = gate.save("signal", "meta_ads", conversion=PURCHASE)
    outputs = [gate.run(export) for _ in range(4)]
    assert [output.rows for output in outputs] == [1, 0, 0, 0]
    with local.open() as warehouse:
        present = [bool(warehouse.columns(warehouse.external(o.table))) for o in outputs]
    assert present == [False, False, True, True]


EMAIL, MAILBOX = digest("a.b@mail.it"), digest("ab@mail.it")
CONVERSION = {
    "Conversion Name": "Purchase",
    "Conversion Value": Decimal(10),
    "Conversion Currency": "EUR",
}
EVENT = {"value": Decimal(10), "currency": "EUR"}


@pytest.mark.parametrize(
    ("destination", "expected"),
    [
        ("google_ads", {**CONVERSION, "Email": EMAIL, "Conversion Time": f"{NOON}+0000"}),
        ("microsoft_ads", {**CONVERSION, "Hashed Email Address": MAILBOX, "Conversion Time": NOON}),
        ("meta_ads", {**EVENT, "email": EMAIL, "event_name": "Purchase", "event_time": 1772366400}),
        ("openai_ads", {**EVENT, "type": "Purchase", "timestamp_ms": 1772366400000}),
        ("own_systems", {**EVENT, "event_name": "Purchase"}),
    ],
)
def test_each_destination_gets_its_own_columns(local, destination, expected):
    (row,) = shop(local, order(10)).export("signal", destination, conversion=PURCHASE)
    assert {header: row[header] for header in expected} == expected


def test_openai_gets_at_most_three_emails(local):
    local.create(
        "crm", select("code STRING, mail STRING", *(("a", f"a{n}@x.it") for n in range(5)))
    )
    local.create("orders", select(COLUMNS, order(10, "a0@x.it")))
    tables = {
        "crm": ("user", None, {"code": "@code", "mail": "@email"}),
        "orders": ("event", "happened", FIELDS),
    }
    gate = Gate(configure(tables), local)
    gate.reconcile()
    (row,) = gate.export("signal", "openai_ads", conversion=PURCHASE)
    assert len(set(row["emails_sha256"]) & {digest(f"a{n}@x.it") for n in range(5)}) == 3
    assert len(row["emails_sha256"]) == 3


def test_nested_fields_are_read_and_a_contact_in_one_is_blanked(engine):
    def event(name, page, value):
        return f"""
            SELECT 1772366400000000 AS micros, '{name}' AS name, 'a@mail.it' AS mail,
                   [STRUCT('page' AS key, STRUCT('{page}' AS string_value,
                                                 CAST(NULL AS INT64) AS int_value) AS value),
                    STRUCT('value' AS key, STRUCT(CAST(NULL AS STRING) AS string_value,
                                                  {value} AS int_value) AS value)] AS params,
                   [STRUCT('hat' AS item, 2.5 AS price),
                    STRUCT('cap' AS item, 4.0 AS price)] AS items"""

    rows = [event("buy", "/ok", 5), event("buy", "/?to=b%40x.it", 3331234567), event("buy", "/", 1)]
    engine.create("events", " UNION ALL ".join(rows))
    fields = {
        "micros": "integer", "name": "string", "mail": "@email", "params": "struct",
        "items.item": "string", "items.price": "float",
    }  # fmt: skip
    gate = Gate(configure({"events": ("event", "micros", fields)}), engine)
    gate.reconcile()
    conditions = [
        *where("params.value", "greater_than", "1")["conditions"],
        *where("items.item", "is", "CAP")["conditions"],
        *where("micros", "between", "2026-03-01", "2026-03-01")["conditions"],
    ]
    conversion = PURCHASE | {"table": "events", "value_field": "params.value"}
    settings = {"fields": ["params.page", "items.item"], "filter": {"conditions": conditions}}
    output = gate.run(gate.save("signal", "meta_ads", conversion=conversion, **settings))
    found = {(r["value"], r["params_page"], *r["items_item"]) for r in gate.read(output)}
    assert found == {(5, "/ok", "hat", "cap"), (None, None, "hat", "cap")}
    assert output.withheld_values == 2

    summed = gate.export(
        "signal", "meta_ads", conversion=conversion | {"value_field": "items.price"}
    )
    assert [row["value"] for row in summed] == [6.5] * 3
