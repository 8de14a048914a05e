from tests.engine.workbench import SHOP, Workbench


def merges(bench):
    return dict(bench.select("SELECT retired_id, bpp_user_id FROM bpp_merges"))


def test_in_a_merge_the_oldest_id_survives_and_the_others_resolve_to_it(bench):
    bench.write("events/1", [
        {"id": "anonymous", "cookie": "c1", "at": 1}, {"id": "known", "code": "u1", "at": 5},
        {"id": "late", "code": "u2", "at": 9}, {"id": "early", "email": "b@x.it", "at": 8},
    ])  # fmt: skip
    bench.reconcile()
    bench.write("events/2", [{"id": "newcomer", "email": "a@x.it", "at": 0}])
    bench.reconcile()
    old = bench.ids()

    bench.write("events/3", [
        {"id": "x", "code": "u1", "email": "a@x.it", "cookie": "c1", "at": 10},
        {"id": "y", "code": "u2", "email": "b@x.it", "at": 10},
    ])  # fmt: skip
    assert bench.reconcile().merges == 3
    assert (bench.ids()["x"], bench.ids()["y"]) == (old["known"], old["early"])
    assert merges(bench) == {
        old["anonymous"]: old["known"], old["newcomer"]: old["known"], old["late"]: old["early"],
    }  # fmt: skip

    bench.write("events/4", [{"id": "z", "code": "u1", "email": "b@x.it", "at": 11}])
    bench.reconcile()
    assert merges(bench) == {id: old["known"] for id in old.values() if id != old["known"]}


def test_in_a_split_the_oldest_strong_identifier_keeps_the_id(tmp_path):
    bench = Workbench(tmp_path, SHOP)
    bench.write("events", [
        {"id": "oldest", "cookie": "c", "at": 0},
        {"id": "visit", "code": "u1", "cookie": "c", "at": 4},
        {"id": "order", "code": "u2", "at": 1},
    ])  # fmt: skip
    accounts = [{"id": code, "code": code, "email": "e@x.it", "at": 5} for code in ("u1", "u2")]
    bench.write("crm", accounts)
    bench.reconcile()
    (together,) = set(bench.ids().values())

    bench.write("crm", [accounts[0], accounts[1] | {"email": "own@x.it", "at": 9}])
    assert bench.reconcile().splits == 1
    assert bench.groups() == "oldest u1 visit | order u2"
    assert bench.ids()["u2"] == together


def test_a_deleted_person_leaves_no_id_to_whoever_has_their_tablet(tmp_path):
    bench = Workbench(tmp_path, SHOP)
    bench.write("crm", [{"id": "gone", "code": "u1", "cookie": "tablet", "at": 9}])
    bench.write("events/1", [{"id": "other", "cookie": "elsewhere", "at": 0}])
    bench.reconcile()
    bench.write("events/2", [{"id": "stays", "code": "u2", "cookie": "tablet", "at": 5}])
    bench.reconcile()
    old = bench.ids()

    bench.write("crm", [])
    bench.reconcile()
    assert bench.ids()["stays"] == old["stays"]
    assert merges(bench) == {}


def test_a_rebuild_keeps_ids_and_a_new_start_reuses_none(bench):
    bench.write("events", [{"id": "a", "code": "u1"}, {"id": "b", "cookie": "c1"}])
    bench.reconcile(datasource="one")
    old = bench.ids()
    assert bench.reconcile(full=True, datasource="one").tables[0].rows_read == 2
    assert bench.ids() == old
    bench.reconcile(datasource="two")
    assert bench.groups() == "a | b"
    assert not set(bench.ids().values()) & set(old.values())


def test_an_account_that_replaces_another_on_a_device_gets_an_id_of_its_own(bench):
    bench.write("events", [{"id": "row", "code": "anna", "cookie": "tablet"}])
    bench.reconcile()
    annas = bench.ids()["row"]
    bench.write("events", [{"id": "row", "code": "bob", "cookie": "tablet"}])
    bench.reconcile()
    assert bench.ids()["row"] not in (annas, None)
    assert merges(bench) == {}
