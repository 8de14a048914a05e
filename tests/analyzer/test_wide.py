"""Datasets of many tables, which are sampled several at a time and less deeply."""

import duckdb
import pytest

from onefold_analyzer.counts import Overlap
from onefold_analyzer.measuring import survey
from onefold_analyzer.progress import Reporter
from onefold_analyzer.reasoning.reading import read
from onefold_common.warehouse.opening import open_warehouse
from tests.analyzer.scoring import drafted, identifiers, table

LOGS = [f"t{number}" for number in range(45)]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("wide") / "source.duckdb"
    with duckdb.connect(path) as database:
        database.execute("""
            CREATE TABLE customers AS
            SELECT i + 1 AS id, 'C' || 7919 * i AS code, i || 'p@mail.example' AS email
            FROM range(1000) AS t(i)""")
        for number, name in enumerate(LOGS):
            database.execute(f"""
                CREATE TABLE {name} AS
                SELECT i + 1 AS id, 'C' || 7919 * (HASH(i, {number}) % 1000) AS ref,
                       1767225600 + i AS t FROM range(1000) AS t(i)""")
        database.execute("CREATE VIEW t10b AS SELECT CAST(code AS INTEGER) AS n FROM customers")
    return path


def test_thin_samples_find_the_key_and_one_broken_view_spoils_no_other_table(source, monkeypatch):
    monkeypatch.setattr(survey, "_SAMPLED_IN_ALL", 0)
    monkeypatch.setattr(survey, "_SAMPLED_PER_TABLE", (200, 200))
    draft = drafted(source)
    assert [t.name for t in draft.tables if t.skipped] == ["t10b"]
    assert {table(draft, name).type for name in LOGS} == {"event"}
    linked = [columns for columns in identifiers(draft).values() if len(columns) > 1]
    assert linked == [{"customers.code", *(f"{name}.ref" for name in LOGS)}]


def measured(source, names):
    with open_warehouse(str(source)) as warehouse:
        surveyed = survey.Survey(warehouse, names, Reporter(names, None))
        surveyed.measure()
    return surveyed.facts


def test_of_more_counters_than_are_reported_the_peoples_comes_first_and_all_else_in_order(source):
    names = [*LOGS[:12], "customers"]
    facts = measured(source, names)
    partners = [partner.title for partner in facts.overlaps[facts.tables[0].fields[0]]]
    assert partners == [*(f"{name}.id" for name in LOGS[1:9]), "customers.id"]


def test_near_misses_that_go_uncounted_do_not_make_a_gapless_counter_evidence(source):
    facts = measured(source, ["customers", "t0"])
    theirs, ours = (each.fields[0] for each in facts.tables)
    facts.overlaps[ours][theirs] = Overlap(probes=128, found=89, near_misses=30)
    groups = read(facts, {}).groups
    assert groups.of[ours] is not groups.of[theirs]
