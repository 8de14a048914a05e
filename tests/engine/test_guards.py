"""The rules at their default limits, one step either side of each."""

from collections import Counter

import pytest

from tests.engine.workbench import TYPES, Workbench, configure

PEOPLE = TYPES | {"card": {"role": "person"}, "order": {"role": "object"}}


def accounts(n, **shared):
    return [{"code": f"u{i}", "at": i, **shared} for i in range(n)]


def devices(n, strangers=0, **owner):
    own = [{"cookie": f"c{i}", **owner} for i in range(n)]
    return own + [{"cookie": f"c{i}", "card": f"other{i}"} for i in range(strangers)]


def chain(n):
    """Account, email, account, ...: n strong identifiers in one line."""
    return [{"code": f"u{(i + 1) // 2}", "email": f"e{i // 2}@x.it"} for i in range(n - 1)]


# name: (rows, profiles among them, what is set aside)
CASES = {
    "email of 5 accounts": (accounts(5, email="e@x.it"), 1, {}),
    "email of 6 accounts": (accounts(6, email="e@x.it"), 6, {"many_strong_values": 1}),
    "card of 10 accounts": (accounts(10, card="k"), 1, {}),
    "card of 11 accounts": (accounts(11, card="k"), 11, {"many_strong_values": 1}),
    "account on 200 devices": (devices(200, code="u"), 1, {}),
    "account on 201 devices": (devices(201, code="u"), 201, {"many_devices": 1}),
    "email on 20 used devices": (devices(20, 1, email="e@x.it") , 1, {}),
    "clearer of cookies": (devices(80, email="e@x.it"), 1, {}),
    "shared login": (devices(24, 7, email="e@x.it"), 24, {"shared_login": 1}),
    "login with a quarter of strangers": (devices(24, 6, email="e@x.it"), 7, {}),
    "tablet of 5": (accounts(5, cookie="c"), 5, {"contested": 1}),
    "kiosk of 6": (accounts(6, cookie="c"), 6, {"many_people": 1}),
    "landline of 2": (accounts(2, phone="+390287341100"), 2, {"contested": 1}),
    "cookie with an email, then a code": (
        [{"cookie": "c", "email": "e@x.it"}, {"cookie": "c", "code": "u"}], 1, {},
    ),
    "50 strong identifiers": (chain(50), 1, {}),
    "51 strong identifiers": (chain(51), 26, {"oversized": 25}),
    "1000 devices": (devices(1000, order="o"), 1, {}),
    "1001 devices": (devices(1001, order="o"), 1, {"oversized": 1002}),
    "2000 orders": ([{"code": "u", "order": f"o{i}"} for i in range(2000)], 1, {}),
    "junk logins": (
        [{"code": f"u{i}", "cookie": junk}
         for i, junk in enumerate(["undefined", "undefined", "[object Object]"])], 3, {},
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """All cases in one run, each with values of its own."""
    configuration = configure({"events": ("event", {name: name for name in PEOPLE})}, PEOPLE)
    bench = Workbench(tmp_path_factory.mktemp("guards"), configuration)
    case_of_value, rows = {}, []
    for number, (case, (held, _, _)) in enumerate(CASES.items()):
        for place, row in enumerate(held):
            own = {
                name: f"{number}-{value}"
                if name in PEOPLE and value[0] not in "+[" and value != "undefined"
                else value
                for name, value in row.items()
            }
            case_of_value |= dict.fromkeys(own.values(), case)
            rows.append(own | {"id": f"{case}/{place}"})
    bench.write("events", rows, card="VARCHAR", order="VARCHAR")
    bench.reconcile()
    with bench.reader() as reader:
        aside = [(case_of_value[found.value], found.reason) for found in reader.set_aside(10_000)]
    return bench.ids(), aside


@pytest.mark.parametrize("case", CASES)
def test_a_guard_acts_only_past_its_limit(outcome, case):
    (ids, aside), (_, profiles, reasons) = outcome, CASES[case]
    stamped = [profile for row, profile in ids.items() if row.startswith(f"{case}/")]
    assert None not in stamped
    assert len(set(stamped)) == profiles
    assert Counter(reason for owner, reason in aside if owner == case) == reasons


def test_a_contested_device_goes_to_whoever_had_it_last(bench):
    bench.write("events", [
        {"id": "u1", "code": "u1", "cookie": "c", "at": 1},
        {"id": "u2", "code": "u2", "cookie": "c", "at": 2},
        {"id": "anon", "cookie": "c", "at": 0},
        {"id": "v1", "code": "v1", "cookie": "tied", "at": 3},
        {"id": "v2", "code": "v2", "cookie": "tied", "at": 3},
        {"id": "v0", "code": "v0", "cookie": "tied"},
        {"id": "tie", "cookie": "tied"},
    ])  # fmt: skip
    bench.reconcile()
    assert bench.groups() == "anon u2 | tie v1 | u1 | v0 | v2"


def test_only_devices_and_objects_leave_a_profile_anonymous(tmp_path):
    bench = Workbench(tmp_path, configure({"events": ("event", {n: n for n in PEOPLE})}, PEOPLE))
    values = {"code": "u", "email": "e@x.it", "phone": "3471234567", "order": "o", "cookie": "c"}
    bench.write(
        "events", [{"id": n, n: v} for n, v in values.items()], card="VARCHAR", order="VARCHAR"
    )
    bench.reconcile()
    anonymous = "SELECT id FROM events_bpp JOIN bpp_users USING (bpp_user_id) WHERE is_anonymous"
    assert sorted(bench.select(anonymous)) == [("cookie",), ("order",)]


def test_an_editor_can_block_and_trust(bench):
    rows = [row | {"id": row["code"]} for row in accounts(6, email="e@x.it")]
    bench.write("events", [*rows, {"id": "x", "email": "e@x.it"}])
    bench.reconcile()
    apart = bench.groups()
    assert apart == "u0 | u1 | u2 | u3 | u4 | u5 | -x"
    for verdict, expected in [("trust", "u0 u1 u2 u3 u4 u5 x"), ("block", apart), ("clear", apart)]:
        bench.submit(verdict, "email", " E@x.it")
        bench.apply()
        assert bench.groups() == expected
        with bench.reader() as reader:
            assert [o.verdict for o in reader.overrules()] == [verdict] * (verdict != "clear")
