from hashlib import sha256

import pytest

from onefold_common.contracts.profiles import Identifier
from onefold_common.errors import BadInput
from onefold_common.identifiers import fingerprints
from onefold_common.profiles import lookup
from onefold_common.warehouse.sql import sql
from tests.engine.workbench import SHOP, TYPES, Workbench, configure

COUNTER = "counter@shop.example"
THEIRS = ["code-zq81", "zelda.q@x.it", "3471234567", "cookie-zq81", "Zeldaville"]
OTHERS = "c0 | c1 | c2 | c3 | c4 | c5 | spouse | -nameless"


@pytest.fixture
def bench(tmp_path):
    bench = Workbench(tmp_path, SHOP)
    code, email, phone, cookie, city = THEIRS
    bench.write(
        "crm",
        [{"id": "her", "code": code, "email": email, "phone": phone, "city": city}],
        city="TEXT",
    )
    bench.write("events/1", [
        {"id": "visit", "cookie": cookie, "at": 1},
        {"id": "login", "cookie": cookie, "code": code, "at": 2},
        {"id": "at the counter", "cookie": cookie, "email": COUNTER, "at": 3},
        {"id": "spouse", "cookie": "tablet", "code": "spouse", "at": 1},
        {"id": "her tablet", "cookie": "tablet", "code": code, "at": 2},
        {"id": "last on the tablet", "cookie": "tablet", "at": 3},
        {"id": "nameless", "email": COUNTER},
        *({"id": f"c{n}", "code": f"c{n}", "email": COUNTER} for n in range(6)),
    ])  # fmt: skip
    bench.reconcile(datasource="one")
    return bench


def assert_gone(bench):
    assert bench.groups() == OTHERS
    assert bench.select("SELECT count(*) FROM bpp_users") == [(7,)]
    stored = b"".join(file.read_bytes() for file in bench.target.parent.glob("target.*"))
    assert [value for value in THEIRS if value.encode() in stored] == []


def test_an_erased_person_is_gone_from_the_file_and_stays_gone(bench):
    assert THEIRS[1].encode() in bench.target.read_bytes()
    others = {row: id for row, id in bench.ids().items() if row in OTHERS.split()}
    bench.submit("erase", "phone", "+39 347 123 4567")
    assert bench.apply().erased == 1
    assert_gone(bench)
    assert others.items() <= bench.ids().items()
    with bench.reader() as reader:
        assert reader.profile(Identifier(type="cookie", value="tablet")) is None

    bench.write("events/2", [
        {"id": "new account", "code": "fresh", "email": sha256(THEIRS[1].encode()).hexdigest()},
        {"id": "hashed phone", "phone": sha256(b"393471234567").hexdigest()},
        {"id": "back again", "cookie": THEIRS[3], "at": 9},
    ])  # fmt: skip
    bench.reconcile(datasource="one")
    assert_gone(bench)
    bench.reconcile(datasource="one", full=True)
    assert_gone(bench)


def test_an_erasure_outlives_start_over_and_new_type_names(bench):
    bench.submit("erase", "code", THEIRS[0])
    renamed = {name: f"new {name}" for name in TYPES}
    types = {renamed[name]: kind for name, kind in TYPES.items()}
    bench.configuration = configure({"crm": ("user", renamed), "events": ("event", renamed)}, types)
    bench.reconcile(datasource="two")
    assert_gone(bench)


def test_a_shared_identifier_erases_nobody(bench):
    with pytest.raises(BadInput, match="names nobody"):
        bench.submit("erase", "email", COUNTER)


def test_the_five_who_remain_at_a_counter_are_not_merged(tmp_path):
    bench = Workbench(tmp_path)
    bench.write("events", [{"id": f"u{n}", "code": f"u{n}", "email": COUNTER} for n in range(6)])
    bench.reconcile(datasource="one")
    bench.submit("erase", "code", "u0")
    for datasource in ("one", "two"):
        bench.reconcile(datasource=datasource)
        assert bench.groups() == "u1 | u2 | u3 | u4 | u5"


def test_history_brings_back_nothing_that_is_theirs_alone(tmp_path):
    bench = Workbench(tmp_path)
    bench.write("events/new", [{"id": "now", "code": "anna"}, {"id": "bob", "code": "bob"}])
    bench.reconcile()
    bench.submit("erase", "code", "anna")
    bench.apply()
    bench.write("events/old", [
        {"id": "login", "code": "anna", "email": "second@x.it", "cookie": "tablet"},
        {"id": "letter", "email": "second@x.it", "cookie": "laptop"},
        {"id": "visit", "cookie": "laptop"},
        {"id": "bob's tablet", "code": "bob", "cookie": "tablet"},
        {"id": "till", "code": "anna", "email": COUNTER},
        *({"id": f"guest{n}", "email": COUNTER, "code": f"g{n}"} for n in range(5)),
    ])  # fmt: skip
    for full in (False, True):
        bench.reconcile(full=full)
        assert bench.groups() == "bob bob's tablet | guest0 | guest1 | guest2 | guest3 | guest4"


@pytest.mark.parametrize("stored", [["bare"], ["bare", "plain"]])
def test_a_phone_hashed_without_its_plus_is_erased_by_its_other_form(tmp_path, stored):
    forms = {"plain": "+393471234567", "bare": sha256(b"393471234567").hexdigest()}
    bench = Workbench(tmp_path)
    rows = [{"id": form, "phone": forms[form], "code": "anna"} for form in stored]
    bench.write("events", [*rows, {"id": "hers", "code": "anna"}, {"id": "bob", "code": "bob"}])
    bench.reconcile()
    bench.submit("erase", "phone", forms["bare" if "plain" in stored else "plain"])
    assert bench.apply().erased == 1
    assert bench.groups() == "bob"


def test_an_erasure_that_waits_through_a_change_of_hash(bench, monkeypatch):
    def rekeyed(text):
        return sql("SUBSTR(@text, 3)", text=text)

    bench.submit("erase", "email", THEIRS[1])
    monkeypatch.setattr(fingerprints, "realigned", rekeyed)
    monkeypatch.setattr(lookup, "_probes", {})
    with bench.reader() as reader, pytest.raises(BadInput, match="Reconcile it once"):
        reader.set_aside(10, 0)
    assert bench.reconcile().erased == 1
    assert_gone(bench)
