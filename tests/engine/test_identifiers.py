"""Which values are one identifier, which are two, and which are none."""

from hashlib import sha256

import duckdb
import pytest

from onefold_common.identifiers import fingerprints, junk
from onefold_common.profiles.state import read_ledger
from tests.engine.workbench import Workbench, configure

FORMATS = ["text", "email", "phone", "salesforce_id", "ga_client_id"]


def digest(text):
    return sha256(text.encode()).hexdigest()


UUID = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"
# Each inner list is one identifier, and no two lists are.
IDENTIFIERS = {
    "text": [
        ["123", " 123", "123\t", "123.0", "'123"], ["0123", "'0123"], ["123.000"],
        ["aB1"], ["Ab1"], [UUID, UUID.upper()],
        [str(2**53)], [str(2**53 + 1)], ["123.10"], ["123.1"], ["nullable"], ["O'Neil \\ 名"],
    ],
    "email": [
        ["anna@x.it", " Anna@X.it ", digest("anna@x.it"), digest("anna@x.it").upper()],
        ["a.b@x.it"], ["ab@x.it"], ["a+x@x.it"], ["a@x.it"], ["josé@x.it", "JOSÉ@x.it"],
    ],
    "phone": [
        ["+39 347 123 4567", "0039 3471234567", "347-123-4567", digest("+393471234567"),
         digest("393471234567").upper()],
        ["+1 347 123 4567"], ["02 8734 1100", "+390287341100"], [digest("393470000001")],
    ],
    "salesforce_id": [
        ["001A0000006Vm9r", "001A0000006Vm9rIAC", "001a0000006vm9riac"], ["001A0000006VM9r"],
    ],
    "ga_client_id": [["GA1.2.123.456", "123.456", "GA1.1.123.456"], ["123.4560"]],
}  # fmt: skip
JUNK_EVERYWHERE = [
    "6.10051E+12", "3,93471E+11", "1.23457E+20", "6.100508511E+12", "Total", "'0", "-1.00",
    None, "", "  ", "null", "NULL", " None", "nan", "undefined", "Unknown", "anonymous", "GUEST",
    "N/A", "(not set)", "[object Object]", "true", "False", "0", "-1", "0000-00", "---",
    "00000000-0000-0000-0000-000000000000", "{{user.id}}", digest(""), digest("null"),
    digest("N/A").upper(), digest("[object Object]"), "0" * 64,
]  # fmt: skip
OWN_JUNK = ["House", "staff-17", digest("house"), digest("till")]
JUNK = {
    "email": [
        "no address", "a@b", "test@test.com", "NoEmail@shop.it", "noreply@x.it", "a***@x.it",
        digest("test@test.com"), digest("noemail@example.com"),
    ],
    "phone": ["0000000000", "+39", "12", "1111111111", "call me"],
}  # fmt: skip


@pytest.fixture(scope="module", params=[[], OWN_JUNK], ids=["built-in junk", "own junk"])
def own_junk(request):
    return request.param


@pytest.fixture(scope="module")
def ids(tmp_path_factory, own_junk):
    rules = {"junk_values": ["house", digest("till")], "junk_patterns": [r"staff-\d+"]}
    types = {
        name: {"role": "person", "format": name, **(rules if own_junk else {})} for name in FORMATS
    }
    configuration = configure({"events": ("event", {name: name for name in FORMATS})}, types)
    bench = Workbench(tmp_path_factory.mktemp("formats"), configuration)
    rows = [
        {"id": repr((name, value)), name: value}
        for name in FORMATS
        for values in [*IDENTIFIERS[name], JUNK_EVERYWHERE, JUNK.get(name, []), own_junk]
        for value in values
    ]
    bench.write("events", rows, **dict.fromkeys(FORMATS, "VARCHAR"))
    bench.reconcile()
    return bench.ids()


@pytest.mark.parametrize("name", FORMATS)
def test_spellings_of_one_identifier_share_a_profile_and_no_others_do(ids, name):
    profiles = [{ids[repr((name, value))] for value in same} for same in IDENTIFIERS[name]]
    assert [len(found) for found in profiles] == [1] * len(profiles)
    assert len(set().union(*profiles) - {None}) == len(profiles)


@pytest.mark.parametrize("name", FORMATS)
def test_junk_is_no_identifier(ids, own_junk, name):
    values = JUNK_EVERYWHERE + JUNK.get(name, []) + own_junk
    assert [value for value in values if ids[repr((name, value))] is not None] == []


def test_no_quick_path_lets_a_listed_word_through(bench):
    bench.write("events", [{"id": word, "code": word} for word in junk._WORDS])
    assert bench.reconcile().counts.profiles == 0


def test_a_number_is_one_identifier_in_every_numeric_type(tmp_path):
    kinds = {"whole": "BIGINT", "real": "DOUBLE", "exact": "DECIMAL(38, 9)", "text": "VARCHAR"}
    columns = dict.fromkeys(kinds, "code")
    bench = Workbench(tmp_path, configure({"events": ("event", columns)}))
    rows = [{"id": name, name: 120} for name in kinds]
    rows += [{"id": f"big{n}", "whole": 2**53 + n} for n in (0, 1)]
    bench.write("events", [*rows, {"id": "rounded", "real": 2**53 + 1}], **kinds)
    bench.reconcile()
    assert bench.groups() == "big0 | big1 | exact real text whole | -rounded"


def test_one_value_under_two_types_is_two_identifiers(bench):
    bench.write("events", [{"id": "a", "code": "7"}, {"id": "b", "cookie": "7"}])
    bench.reconcile()
    assert bench.groups() == "a | b"


def test_a_bare_digest_follows_its_plain_number_as_that_comes_and_goes(bench):
    bench.write("events/1", [
        {"id": "bare", "phone": digest("393471234567")},
        {"id": "plus", "phone": digest("+393471234567")},
    ])  # fmt: skip
    bench.reconcile()
    assert bench.groups() == "bare | plus"
    bench.write("events/2", [{"id": "plain", "phone": "347 1234567"}])
    bench.reconcile()
    assert bench.groups() == "bare plain plus"
    bench.remove("events/2")
    bench.reconcile()
    assert bench.groups() == "bare | plus"


# DuckDB's own hash gives these two one key.
COLLIDING = ["aaaaaaa1bbbbbbb0", "aaaaaaaObbbbbbb2"]


@pytest.mark.parametrize("same_row_shape", [True, False])
@pytest.mark.parametrize("in_one_run", [True, False])
def test_a_hash_collision_merges_nobody_and_changes_no_id(
    bench, monkeypatch, same_row_shape, in_one_run
):
    monkeypatch.setattr(fingerprints, "realigned", lambda text: text)
    assert duckdb.execute("SELECT hash($1) = hash($2)", COLLIDING).fetchall() == [(True,)]
    bench.write("events/1", [{"id": "a", "code": COLLIDING[0]}, {"id": "c", "email": "c@x.it"}])
    if not in_one_run:
        bench.reconcile()
    before = {} if in_one_run else bench.ids()
    bench.write(
        "events/2", [{"id": "b", "code": COLLIDING[1], "cookie": None if same_row_shape else "k"}]
    )
    bench.reconcile()
    assert bench.groups() == "a | b | c"
    assert before.items() <= bench.ids().items()
    with bench.warehouse() as warehouse:
        assert read_ledger(warehouse).salt == 1


def test_values_that_duckdbs_hash_confuses_are_told_apart_also_in_turn(bench):
    bench.write("events", [{"id": "row", "code": COLLIDING[0]}])
    bench.reconcile()
    first = bench.ids()
    bench.submit("erase", "code", COLLIDING[1])
    bench.apply()
    assert bench.ids() == first
    bench.write("events", [{"id": "row", "code": COLLIDING[1]}])
    bench.reconcile()
    assert bench.ids() == {}


def test_a_hashed_number_keeps_its_id_and_its_block_when_the_plain_one_arrives(bench):
    alone, shared = digest("393471234567"), digest("393477654321")
    bench.write("events/1", [
        {"id": "alone", "phone": alone},
        {"id": "anna", "code": "anna", "phone": shared},
        {"id": "bob", "email": "bob@x.it", "phone": shared},
    ])  # fmt: skip
    bench.reconcile()
    bench.submit("block", "phone", shared)
    bench.apply()
    before = bench.ids()
    plain = [{"id": "plain", "phone": "+393471234567"}, {"id": "other", "phone": "+393477654321"}]
    bench.write("events/2", plain)
    bench.reconcile()
    assert bench.ids() == before | {"plain": before["alone"], "other": None}
