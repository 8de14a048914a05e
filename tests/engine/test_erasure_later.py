"""Rows that arrive after an erasure: the person's stay out, and nobody else's are lost."""

import pytest

from tests.engine.workbench import TYPES, Workbench, configure

KINDS = TYPES | {"order": {"role": "object"}, "contact": {"role": "email", "format": "email"}}
TILL = "till@shop.example"


def remaining(folder, before, *batches):
    """The groups once Anna is erased and the batches have come. A rebuild must agree."""
    bench = Workbench(folder, configure({"events": ("event", {n: n for n in KINDS})}, KINDS))
    for number, rows in enumerate([before, *batches]):
        bench.write(f"events/{number}", rows, order="TEXT", contact="TEXT")
        bench.reconcile()
        if number == 0:
            bench.submit("erase", "code", "anna")
            bench.apply()
    groups = bench.groups()
    bench.reconcile(full=True)
    assert bench.groups() == groups
    return groups


def row(name, **identifiers):
    return {"id": name, **identifiers}


BOB = row("bob", code="bob")


def test_an_order_that_only_her_cookie_ties_to_anyone_stays_out(tmp_path):
    before = [BOB, row("anna", code="anna", cookie="hers")]
    assert remaining(tmp_path, before, [row("order", order="o1", cookie="hers")]) == "bob"


def test_all_orders_under_her_other_address_stay_out(tmp_path):
    orders = [row(f"order{n}", email="anna@x.it", order=f"o{n}") for n in range(40)]
    history = [row("login", code="anna", email="anna@x.it"), *orders]
    assert remaining(tmp_path, [BOB, row("anna", code="anna")], history) == "bob"


@pytest.mark.parametrize("at_once", [True, False])
def test_an_address_that_was_not_hers_alone_costs_no_customer_their_profile(tmp_path, at_once):
    logins = [row(f"c{n}", code=f"c{n}") for n in range(6)]
    sales = [row(f"sale{n}", code=f"c{n}", email=TILL) for n in range(6)]
    before = [row("anna", code="anna", email=TILL), *logins]
    groups = remaining(tmp_path, before, *([sales] if at_once else [sales[:1], sales[1:3]]))
    assert groups == " | ".join(f"c{n}" + f" sale{n}" * at_once for n in range(6))


def test_an_account_that_only_her_address_ties_to_her_loses_just_that_row(tmp_path):
    later = [row("sale", code="carl", email=TILL), row("carl", code="carl")]
    assert remaining(tmp_path, [BOB, row("anna", code="anna", email=TILL)], later) == "bob | carl"


def test_her_tablet_takes_no_identifier_of_bobs_with_it(tmp_path):
    before = [row("bob", code="bob", cookie="t", at=1), row("anna", code="anna", cookie="t", at=2)]
    web = [row("click", order="o1", cookie="t")]
    office = [row("order", order="o1", code="bob"), row("parcel", order="o1")]
    assert remaining(tmp_path, before, web, office) == "bob order parcel"


def test_a_device_that_turns_out_to_be_a_kiosk_costs_nobody_a_row(tmp_path):
    logins = [row(f"c{n}", code=f"c{n}", cookie="kiosk") for n in range(6)]
    later = [*logins, row("guest", order="o1", cookie="kiosk")]
    groups = remaining(tmp_path, [row("anna", code="anna", cookie="kiosk")], later)
    assert groups == "c0 | c1 | c2 | c3 | c4 | c5 | guest"


def test_bobs_cookie_on_her_order_stays_his(tmp_path):
    before = [
        row("anna", code="anna", order="o0"),
        row("her click", order="o0", cookie="k", at=1),
        row("bob", code="bob", order="o1"),
        row("click", order="o1", cookie="k", at=5),
    ]
    assert remaining(tmp_path, before, [row("visit", cookie="k")]) == "bob click visit"


def test_her_address_under_another_type_erases_nobody(tmp_path):
    before = [row("anna", code="anna", email="a@x.it"), row("bob", code="bob", contact="a@x.it")]
    assert remaining(tmp_path, before) == "bob"
