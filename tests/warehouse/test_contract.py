"""What every warehouse does with onefold's own tables."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from onefold_common.errors import BadInput, Cancelled, OnefoldError, Outage
from onefold_common.warehouse.protocol import Change, Layout
from onefold_common.warehouse.sql import column, named, query, sql

PEOPLE = query("SELECT 1 AS id, 'anna' AS name UNION ALL SELECT 2, 'bruno'")


@pytest.fixture
def warehouse(any_warehouse):
    any_warehouse.prepare()
    return any_warehouse


@pytest.fixture
def people(warehouse):
    table = warehouse.internal("people")
    warehouse.append_all([(table, PEOPLE, Layout())])
    return table


def everything(warehouse, table):
    return warehouse.rows(query("SELECT * FROM @table AS t ORDER BY 1", table=table))


def test_values_come_back_as_the_same_python_types(any_warehouse):
    selected = query("""
        SELECT 9007199254740993 AS a, CAST(1.5 AS FLOAT64) AS b, CAST('1.25' AS NUMERIC) AS c,
               TRUE AS d, DATE '2026-01-02' AS e, TIMESTAMP '2026-01-02 03:04:05.000006+00' AS f,
               [1, 2] AS g, STRUCT('x' AS k) AS h, CAST(NULL AS STRING) AS i,
               JSON '{"a":1}' AS j""")
    assert any_warehouse.rows(selected) == [
        (2**53 + 1, 1.5, Decimal("1.25"), True, date(2026, 1, 2),
         datetime(2026, 1, 2, 3, 4, 5, 6, UTC), [1, 2], {"k": "x"}, None, '{"a":1}')
    ]  # fmt: skip


def test_an_index_that_is_a_column_counts_as_googlesql_does(any_warehouse):
    items = query("""
        SELECT items[OFFSET(n)], items[SAFE_OFFSET(n)], items[ORDINAL(n)], items[SAFE_ORDINAL(n)],
               items[OFFSET(0)], items[SAFE_OFFSET(n + 2)]
        FROM (SELECT ['a', 'b', 'c'] AS items, 1 AS n) AS t""")
    assert any_warehouse.rows(items) == [("b", "b", "a", "a", "a", None)]


def test_text_stays_text(any_warehouse):
    texts = [
        "it's",
        'say "hi"',
        "back\\slash\\",
        "`; DROP TABLE x; --",
        "a\nb\tc",
        "名前🙂",
        "@hole",
    ]
    listed = [named(text, f"c{number}") for number, text in enumerate(texts)]
    assert any_warehouse.rows(query("SELECT @listed", listed=listed)) == [tuple(texts)]


def test_stream_yields_every_row_in_order(any_warehouse):
    numbers = query("SELECT n FROM UNNEST(GENERATE_ARRAY(1, 2500)) AS n ORDER BY n DESC")
    assert list(any_warehouse.stream(numbers)) == [(n,) for n in range(2500, 0, -1)]


def test_scratch_needs_no_target_and_can_be_read_by_later_steps(any_warehouse):
    first = any_warehouse.store("step", PEOPLE)
    both = any_warehouse.store_all(
        {
            "step": query("SELECT MAX(p.id) AS most FROM @first AS p", first=first),
            "other": query("SELECT MIN(p.name) AS least FROM @first AS p", first=first),
        }
    )
    joined = query("SELECT * FROM @step AS a CROSS JOIN @other AS b", **both)
    assert any_warehouse.rows(joined) == [(2, "anna")]
    assert [each.type for each in any_warehouse.columns(first)] == ["integer", "string"]


def test_a_step_reads_like_a_table_and_contents_are_whole(warehouse, people):
    scratch = warehouse.store("people", PEOPLE)
    step = warehouse.step("last", query("SELECT MAX(p.id) AS id FROM @people AS p", people=scratch))
    warehouse.discard(scratch)
    assert warehouse.rows(
        query("SELECT * FROM @step AS a JOIN @step AS b USING (id)", step=step)
    ) == [(2,)]
    assert sorted(warehouse.contents(people)) == [(1, "anna"), (2, "bruno")]
    assert len(warehouse.contents(people, limit=1)) == 1


def test_appending_goes_by_name_and_adds_columns(warehouse, people):
    more = query("SELECT 'Roma' AS city, 'carla' AS name, 3 AS id")
    targets = [
        (people, more),
        (warehouse.internal("new"), more),
        (warehouse.internal("none"), more.limit(0)),
    ]
    warehouse.append_all([(table, rows, Layout()) for table, rows in targets])
    assert warehouse.contents(warehouse.internal("none")) == []
    assert everything(warehouse, people) == [
        (1, "anna", None),
        (2, "bruno", None),
        (3, "carla", "Roma"),
    ]
    assert everything(warehouse, warehouse.internal("new")) == [("Roma", "carla", 3)]


def test_views_are_replaced_and_dropped(warehouse, people):
    view = warehouse.external("people_bpp")
    assert warehouse.columns(view) is None
    for name in ("id", "name"):
        rows = query("SELECT @chosen FROM @people AS p", chosen=column(name, "p"), people=people)
        warehouse.define_views([(view, rows)])
    assert everything(warehouse, view) == [("anna",), ("bruno",)]
    warehouse.drop(view, warehouse.external("never_made"))
    assert warehouse.columns(view) is None


def test_what_onefold_did_not_make_is_never_changed(engine):
    with engine.open() as warehouse:
        warehouse.prepare()
    engine.create("theirs", "SELECT 7 AS id", dataset=engine.target)
    with engine.open() as warehouse:
        theirs = warehouse.external("theirs")
        warehouse.require_free([warehouse.external("absent")])
        with pytest.raises(BadInput, match="did not make"):
            warehouse.require_free([warehouse.external("absent"), theirs])
        with pytest.raises(BadInput, match="did not make"):
            warehouse.define_views([(theirs, PEOPLE)])
        with pytest.raises(BadInput, match="did not make"):
            warehouse.append_all([(theirs, PEOPLE, Layout())])
        warehouse.drop(theirs)
        assert everything(warehouse, theirs) == [(7,)]


@pytest.mark.parametrize(
    "remove",
    ["id = 2", "id IN (SELECT 2 UNION ALL SELECT 2 UNION ALL SELECT NULL)", "id = (SELECT 2)"],
)
def test_a_change_adds_from_the_table_as_it_was(warehouse, people, remove):
    add = query(
        "SELECT UPPER(p.name) AS name, p.id FROM @people AS p WHERE p.id = 2", people=people
    )
    warehouse.publish([Change(people, sql(remove), add)])
    assert everything(warehouse, people) == [(1, "anna"), (2, "BRUNO")]


def test_changes_are_published_together(warehouse, people):
    state = warehouse.internal("state")
    warehouse.append_all([(state, query("SELECT 1 AS run, 'x' AS note"), Layout())])
    changes = [
        Change(people, remove=sql("name = 'anna'"), tidying=True),
        Change(people, add=query("SELECT 3 AS id")),
        Change(state, sql("TRUE"), query("SELECT 2 AS run, NULL AS note")),
    ]
    still_first = query("SELECT MAX(s.run) = 1 FROM @state AS s", state=state)
    warehouse.publish(changes, only_if=still_first)
    with pytest.raises(Outage, match="Another run"):
        warehouse.publish(changes, only_if=still_first)
    assert everything(warehouse, people) == [(2, "bruno"), (3, None)]
    assert everything(warehouse, state) == [(2, None)]


def test_a_failed_change_undoes_the_others_and_quotes_no_value(warehouse, people):
    bad = query("SELECT CAST(p.name AS INT64) AS id FROM @people AS p", people=people)
    with pytest.raises(OnefoldError) as raised:
        warehouse.publish([Change(people, remove=sql("id = 1")), Change(people, add=bad)])
    assert "bruno" not in str(raised.value)
    assert raised.value.__cause__ is None
    assert len(everything(warehouse, people)) == 2


def test_a_forbidden_row_stops_the_writes_that_follow(warehouse, people):
    def empty_unless(test):
        with warehouse.writing():
            found = query(f"SELECT id FROM @people AS p WHERE {test}", people=people)
            warehouse.forbid(found, LookupError())
            warehouse.publish([Change(people, remove=sql("TRUE"))])

    with pytest.raises(LookupError):
        empty_unless("id = 2")
    assert len(everything(warehouse, people)) == 2
    empty_unless("id = 3")
    assert everything(warehouse, people) == []


def test_writing_sees_its_own_work_in_order(warehouse, people):
    with warehouse.writing():
        rows = people
        for _ in range(3):
            doubled = query("SELECT id * 2 AS id, name FROM @rows AS r", rows=rows)
            rows = warehouse.store("doubled", warehouse.gathered(doubled))
        added = query("SELECT * FROM @rows AS r", rows=rows)
        warehouse.publish([Change(people, add=added, spends=(rows,))])
        assert [row[0] for row in everything(warehouse, people)] == [1, 2, 8, 16]


def test_what_is_written_outlives_the_unit_of_work(engine):
    with engine.open() as warehouse, warehouse.writing():
        warehouse.prepare()
        warehouse.append_all([(warehouse.internal("people"), PEOPLE, Layout())])
    with engine.open() as warehouse:
        assert len(everything(warehouse, warehouse.internal("people"))) == 2


def test_nothing_runs_after_cancel(any_warehouse):
    any_warehouse.cancel()
    with pytest.raises(Cancelled):
        any_warehouse.rows(PEOPLE)
    with pytest.raises(Cancelled):
        any_warehouse.prepare()
