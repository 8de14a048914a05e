import pytest

from tests.engine.workbench import SAME_NAMES, Workbench, configure

TABLES = {
    "crm": ("user", {"code": "code", "email": "email"}),
    "app": ("user", {"email": "email"}),
    "orders": ("event", {"code": "code"}),
}
BOTH = ["crm.city", "app.city"]
# name: (rule, sources, the value that must win)
FIELDS = {
    "first_source": ("priority", BOTH, "Roma"),
    "other_first": ("priority", BOTH[::-1], "Bari"),
    "past_blanks": ("priority", ["crm.note", "app.city"], "Bari"),
    "latest": ("latest", BOTH, "Bari"),
    "earliest": ("earliest", BOTH, "Pisa"),
    "tie_to_source": ("latest", ["app.note", "crm.city"], "tied"),
    "tie_to_value": ("latest", ["orders.item"], "hat"),
    "usual": ("most_frequent", BOTH, "Pisa"),
    "usual_tied": ("most_frequent", ["orders.item"], "hat"),
    "least": ("min", ["crm.points", "orders.total"], 1.0),
    "most": ("max", ["crm.points", "orders.total"], 20.5),
    "all told": ("sum", ["crm.points", "orders.total"], 31.5),
    "dearest": ("max", ["orders.prices"], 9),
    "prices": ("list", ["orders.prices"], [1, 9]),
    "spent": ("sum", ["orders.total"], 30.5),
    "someone_agreed": ("any", ["crm.consent"], True),
    "consent": ("all", ["crm.consent"], False),
    "cities": ("list", BOTH, ["Bari", "Pisa", "Roma"]),
    "real email": ("latest", ["crm.email"], "e@x.it"),
}


def model(fields):
    listed = [{"name": name, "rule": rule, "sources": s} for name, (rule, s, _) in fields.items()]
    return configure(TABLES, user_model=listed)


def write_accounts(bench, last_city="Roma"):
    rows = [
        {"code": "u1", "email": "e@x.it", "at": 1, "city": "Pisa", "points": 1, "consent": True},
        {
            "code": "u2",
            "email": "e@x.it",
            "at": 3,
            "city": last_city,
            "note": " ",
            "consent": False,
        },
        {"code": "u2", "email": "noemail@x.it", "at": 8, "city": ""},
        {"code": "u1", "city": "Pisa"},
        {"code": "stranger", "city": "Oslo", "consent": True},
    ]
    bench.write("crm", rows, city="TEXT", note="TEXT", points="INT", consent="BOOLEAN")


def filled(folder, configuration):
    bench = Workbench(folder, configuration)
    write_accounts(bench)
    app = [
        {"email": "e@x.it", "at": 5, "city": "Bari"},
        {"email": "e@x.it", "at": 3, "note": "tied"},
    ]
    bench.write("app", app, city="TEXT", note="TEXT")
    orders = [
        {"code": "u1", "at": 2, "total": 10, "item": "tie", "prices": [9, 1, 1]},
        {"code": "u2", "at": 2, "total": 20.5, "item": "hat"},
    ]
    bench.write("orders", orders, total="DOUBLE", prices="INT[]", item="TEXT")
    bench.reconcile()
    return bench


def value(bench, field, code="u1"):
    own = f"SELECT bpp_user_id FROM crm_bpp WHERE code = '{code}'"
    ((found,),) = bench.select(f'SELECT "{field}" FROM bpp_users WHERE bpp_user_id IN ({own})')
    return found


@pytest.fixture(scope="module")
def reconciled(tmp_path_factory):
    return filled(tmp_path_factory.mktemp("model"), model(FIELDS))


@pytest.mark.parametrize("field", FIELDS)
def test_each_rule_picks_its_value(reconciled, field):
    assert value(reconciled, field) == FIELDS[field][2]


def test_without_a_model_fields_fold_by_name_and_one_opt_out_wins(tmp_path):
    bench = filled(tmp_path, configure(TABLES))
    assert (value(bench, "city"), value(bench, "consent")) == ("Bari", False)
    assert value(bench, "consent", "stranger") is True


def test_a_changed_value_and_a_changed_model_reach_the_profile(tmp_path):
    bench = filled(tmp_path, model({"city": FIELDS["first_source"]}))
    write_accounts(bench, last_city="Lodi")
    bench.reconcile()
    assert value(bench, "city") == "Lodi"

    bench.configuration = model({"town": FIELDS["earliest"]})
    bench.source.rename(tmp_path / "gone")
    bench.apply()
    assert (value(bench, "town"), value(bench, "town", "stranger")) == ("Pisa", "Oslo")
    listed = "SELECT field_name FROM bpp_schema_info WHERE table_name = 'bpp_users'"
    assert bench.select(listed) == [("town",)]
    assert len(bench.select("FROM duckdb_tables() WHERE table_name LIKE 'users_%'")) == 1

    bench.configuration = model({})
    bench.apply()
    assert bench.select("SELECT count(*) FROM bpp_users") == [(2,)]


@pytest.mark.parametrize("rule", ["latest", "most_frequent", "max"])
def test_what_is_no_address_or_number_never_wins(tmp_path, rule):
    model = [{"name": n, "rule": rule, "sources": [f"crm.{n}"]} for n in ("email", "phone")]
    bench = Workbench(tmp_path, configure({"crm": ("user", SAME_NAMES)}, user_model=model))
    bench.write("crm", [
        {"id": "1", "code": "a", "email": "anna@x.it", "phone": "3471234567", "at": 1},
        {"id": "2", "code": "a", "email": "no email", "phone": "999 999 9999", "at": 2},
        {"id": "3", "code": "a", "email": "no email", "phone": "999 999 9999", "at": 3},
    ])  # fmt: skip
    bench.reconcile()
    assert bench.select("SELECT email, phone FROM bpp_users") == [("anna@x.it", "3471234567")]
