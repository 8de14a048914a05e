"""Sources whose columns come, go and change type between runs."""

import pytest

from onefold_common.contracts.configuration import Configuration
from onefold_common.errors import BadInput
from tests.engine.workbench import Workbench, configure


def csv(bench, name, *lines):
    (bench.source / name).parent.mkdir(exist_ok=True)
    (bench.source / name).write_text("\n".join(lines))


def with_listed(configuration, table, *fields):
    document = configuration.model_dump()
    (listed,) = [each for each in document["tables"] if each["name"] == table]
    listed["fields"] = [*listed["fields"], *fields]
    return Configuration.model_validate(document)


def test_a_stray_word_in_a_csv_changes_no_sum_and_stops_no_update(tmp_path):
    sources = ["crm.points", "app.points"]
    model = [{"name": rule, "rule": rule, "sources": sources} for rule in ("max", "sum", "latest")]
    tables = {name: ("user", {"code": "code"}) for name in ("crm", "app")}
    configuration = configure(tables, user_model=model)
    for name in tables:
        configuration = with_listed(configuration, name, {"name": "points", "data_type": "integer"})
    bench = Workbench(tmp_path, configuration)
    csv(bench, "app.csv", "id,code,at,points", "c,u1,2026-01-03,5")
    rows = ["id,code,at,points", "a,u1,2026-01-01,9", "b,u1,2026-01-02,100"]
    for lines, latest in [(rows, 5), ([*rows, "d,u1,2025-01-01,tbd"], "5")]:
        csv(bench, "crm.csv", *lines)
        assert bench.reconcile().problems == ()
        assert bench.select('SELECT "max", "sum", latest FROM bpp_users') == [(100, 114, latest)]


def test_consent_saved_as_floats_and_junk_saved_as_numbers(tmp_path):
    bench = Workbench(tmp_path, configure({"crm": ("user", {"code": "code", "email": "email"})}))
    header = "id,code,email,at,marketing_consent"
    csv(bench, "crm.csv", header, "a,77,e@x.it,2026-01-01,0.0", "b,0,e@x.it,2026-01-02,1.0")
    bench.reconcile()
    assert bench.select("SELECT code, marketing_consent FROM bpp_users") == [(77, False)]


def test_dates_are_never_silently_lost(tmp_path):
    bench = Workbench(tmp_path, configure({"events": ("event", {"code": "code"})}))
    csv(bench, "events/1.csv", "id,code,at", "a,u1,01/02/2026")
    with pytest.raises(BadInput, match=r"events\.at holds dates as text"):
        bench.reconcile()
    csv(bench, "events/2.csv", "id,code,at", "b,u1,13/02/2026")
    bench.reconcile()
    csv(bench, "events/3.csv", "id,code,at", "c,u1,pending")
    assert [problem.kind for problem in bench.reconcile().problems] == ["unreadable"]
    assert bench.groups() == "a b"


def test_a_column_that_a_rebuild_let_go_can_come_back_in_another_type(bench):
    def write(**note):
        bench.write("events", [{"id": "a", "code": "u1", "note": 1.49}], **note)

    write()
    bench.reconcile()
    bench.configuration = with_listed(bench.configuration, "events", {"name": "note"})
    write(note="BIGINT")
    bench.reconcile()
    write()
    bench.reconcile(full=True)
    assert bench.reconcile().problems == ()
    write(note="DOUBLE")
    bench.reconcile()
    assert bench.select("SELECT note FROM events_bpp") == [(1.49,)]
