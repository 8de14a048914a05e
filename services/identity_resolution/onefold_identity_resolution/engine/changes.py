"""From changed loads to changed links. A row that a new load merely repeats costs nothing more."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from onefold_common.identifiers.fingerprints import fingerprint
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.linking import combinations, links_of
from onefold_common.profiles.links import Links, links_shape
from onefold_common.profiles.reading import ROW, Reading, in_loads
from onefold_common.profiles.tables import KEY_COLUMN
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import column, query, sql, union_all
from onefold_identity_resolution.engine.loading import BULK_ROWS, TableChange
from onefold_identity_resolution.engine.scope import Scope

_DIFFERENCE = f"""
    SELECT @source AS source, key, seen, SUM(weight) AS weight
    FROM (SELECT @key AS key, @seen AS seen, @content AS content, IF(@added, 1, -1) AS weight
          FROM @copy AS {ROW} WHERE @changed)
    GROUP BY key, seen, content"""

_SHRUNK = "SELECT d.key FROM @difference AS d WHERE d.weight < 0"

# A key that only gained rows extends what is stored. One that lost any is counted again.
_TIMES = """
    SELECT key, MIN(first_seen) AS first_seen, MAX(last_seen) AS last_seen,
           CAST(SUM(row_count) AS INT64) AS row_count
    FROM @parts GROUP BY key"""
_GROWN = """
    SELECT * FROM (
        SELECT key, first_seen, last_seen, row_count FROM @links AS l
        WHERE leads AND key IN (SELECT d.key FROM @difference AS d)
        UNION ALL SELECT key, seen, seen, weight FROM @difference)
    WHERE key NOT IN (@shrunk)"""
_RECOUNTED = f"SELECT @key, @seen, @seen, 1 FROM @copy AS {ROW} WHERE @live AND @key IN (@shrunk)"

_RETIMED = """
    SELECT t.*, c.* EXCEPT (key, first_seen, last_seen, row_count)
    FROM @combinations AS c JOIN @times AS t ON t.key = c.key"""


def changed_links(
    warehouse: Warehouse,
    kinds: Kinds,
    changes: Sequence[TableChange],
    stored: Links,
    watched: Mapping[str, Sequence[str]],
    aliases: exp.Table | None,
) -> Scope:
    """`changes` has every used table. A change in a `watched` field counts like a new row."""
    readings = {change.stored.number: Reading(change.stored, kinds) for change in changes}
    updated = [c for c in changes if (c.added or c.removed) and not c.relink]
    relinked = [change for change in changes if change.relink]

    def rows(change: TableChange, condition: exp.Expr) -> exp.Query:
        copy = warehouse.internal(change.stored.copy_name)
        return combinations(readings[change.stored.number], copy, condition)

    combined = {change.stored.number: rows(change, in_loads(change.live)) for change in relinked}
    goes = sql("source IN (@sources)", sources=[c.stored.number for c in relinked] or [-1])
    if updated:
        difference, times = _difference(warehouse, updated, readings, stored, watched)
        goes = sql("@goes OR key IN (SELECT d.key FROM @d AS d)", goes=goes, d=difference)
        for change in updated:
            touched = sql(
                "@loads AND @key IN (SELECT t.key FROM @times AS t)",
                loads=in_loads([*change.added.values(), *change.removed]),
                key=column(KEY_COLUMN, ROW),
                times=times,
            )
            combined[change.stored.number] = query(
                _RETIMED, combinations=rows(change, touched), times=times
            )

    size = sum(c.rows_read + c.stored.rows * c.relink for c in changes)
    fresh = links_of(
        kinds,
        [(readings[number], rows) for number, rows in combined.items()],
        stored.width,
        aliases,
        gather=warehouse.gathered if size <= BULK_ROWS else lambda rows: rows,
    )
    wanted = {"links": union_all(fresh or [no_rows(links_shape(stored.width))])}
    if len(relinked) < len(changes):
        wanted["superseded"] = query("SELECT * FROM @old", old=stored.where(goes).relation)
    made = warehouse.store_all(wanted)
    in_pairs = any(reading.in_pairs for reading in readings.values())
    return Scope(
        warehouse, stored, Links(made["links"], stored.width), made.get("superseded"), in_pairs
    )


def _difference(
    warehouse: Warehouse,
    changes: Sequence[TableChange],
    readings: Mapping[int, Reading],
    stored: Links,
    watched: Mapping[str, Sequence[str]],
) -> tuple[exp.Table, exp.Table]:
    """The rows gained and lost (key, seen, weight), and the new times of the keys that remain."""
    key = column(KEY_COLUMN, ROW)
    parts = []
    for change in changes:
        reading = readings[change.stored.number]
        names = watched.get(change.stored.table.name, ()) if change.removed else ()
        parts.append(
            query(
                _DIFFERENCE,
                source=change.stored.number,
                key=key,
                seen=reading.seen(),
                content=_content(reading, names),
                added=in_loads(change.added.values()),
                changed=in_loads([*change.added.values(), *change.removed]),
                copy=warehouse.internal(change.stored.copy_name),
            )
        )
    difference = warehouse.store(
        "difference", query("SELECT * FROM @parts WHERE weight <> 0", parts=union_all(parts))
    )
    shrunk = query(_SHRUNK, difference=difference)
    losing = warehouse.rows(
        query("SELECT DISTINCT source FROM @difference WHERE weight < 0", difference=difference)
    )
    times = [query(_GROWN, links=stored.relation, difference=difference, shrunk=shrunk)] + [
        query(
            _RECOUNTED,
            key=key,
            seen=readings[change.stored.number].seen(),
            copy=warehouse.internal(change.stored.copy_name),
            live=in_loads(change.live),
            shrunk=shrunk,
        )
        for change in changes
        if (change.stored.number,) in losing
    ]
    return difference, warehouse.store("times", query(_TIMES, parts=union_all(times)))


def _content(reading: Reading, names: Sequence[str]) -> exp.Expr:
    paths = [reading.path(name) for name in names]
    texts = [path for path in paths if path.type == "string" and not path.repeated]
    others = [path.value(ROW) for path in paths if path not in texts]
    return fingerprint([path.text(ROW) for path in texts], [0, *others])
