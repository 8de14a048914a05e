"""A read-only trial of a configuration on a sample."""

from onefold_common.contracts.checks import require_no_blockers
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.runs import Counts, Preview, SetAsideCount
from onefold_common.errors import BadInput, OverBudget
from onefold_common.profiles.integrity import inspect_source
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.linking import combinations, links_of
from onefold_common.profiles.links import Links
from onefold_common.profiles.reading import ROW, Reading
from onefold_common.profiles.spellings import Spellings
from onefold_common.profiles.state import Ledger, StoredTable
from onefold_common.profiles.tables import KEY_COLUMN
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import named, query, sql, union_all
from onefold_identity_resolution.engine.resolution import resolve

SAMPLE_ROWS = 100_000
MAX_BYTES = 20 * 2**30  # for each table, as in the analysis
_STRONG_SALT = 1  # a sample is small enough for the hash that needs no second try

_SUMMARY = """
    SELECT (SELECT CAST(COALESCE(SUM(row_count), 0) AS INT64) FROM @links WHERE leads),
           (SELECT COUNT(*) FROM @profiles), (SELECT COUNT(*) FROM @profiles WHERE known),
           (SELECT COALESCE(MAX(size), 0)
            FROM (SELECT COUNT(*) AS size FROM @members WHERE label IS NOT NULL GROUP BY label))"""

_SET_ASIDE = """
    SELECT type, reason, COUNT(*) AS total FROM @members AS m JOIN @aside AS x USING (node)
    GROUP BY type, reason ORDER BY total DESC, type, reason"""


def preview(warehouse: Warehouse, configuration: Configuration) -> Preview:
    require_no_blockers(configuration)
    sound, _ = inspect_source(warehouse.source, configuration, None)
    names = [kind.name for kind in configuration.identifier_types]
    ledger = Ledger(
        configuration=configuration,
        type_numbers={name: number for number, name in enumerate(names)},
        salt=_STRONG_SALT,
        tables={
            table.name: StoredTable(
                number=number, copy_name="", table=table, source=sound[table.name]
            )
            for number, table in enumerate(configuration.used_tables)
            if table.name in sound
        },
    )
    kinds = Kinds(ledger)
    readings = [Reading(stored, kinds) for stored in ledger.tables.values()]
    width = max([ledger.width, *(reading.width for reading in readings)])
    sampled = {}
    for reading in readings:
        rows = query(
            f"SELECT {ROW}.*, @key FROM @sample AS {ROW}",
            key=named(reading.key(), KEY_COLUMN),
            sample=warehouse.source.sample(reading.stored.source, SAMPLE_ROWS),
        )
        try:
            stored = warehouse.store(
                "sample", combinations(reading, rows, sql("TRUE")), max_bytes=MAX_BYTES
            )
        except (BadInput, OverBudget):
            continue
        sampled[reading.stored.table.name] = reading, query("SELECT * FROM @rows", rows=stored)
    if not sampled:
        raise BadInput(
            "No table could be sampled within the cost limit.", "Activate without a preview."
        )

    linked = union_all(links_of(kinds, list(sampled.values()), width))
    links = Links(warehouse.store("links", linked), width)
    spellings = Spellings(
        warehouse,
        kinds,
        [reading.stored for reading, _ in sampled.values()],
        lambda reading: sampled[reading.stored.table.name][1],
    )
    nothing = no_rows({"node": "INT64", "verdict": "STRING", "reason": "STRING"})
    resolution = resolve(warehouse, ledger, links, spellings, nothing, nothing)
    members = resolution.members
    ((rows_seen, profiles, known, largest),) = warehouse.rows(
        query(_SUMMARY, links=links.relation, profiles=resolution.profiles, members=members)
    )
    aside = warehouse.rows(query(_SET_ASIDE, members=members, aside=resolution.aside))
    return Preview(
        sampled_rows=rows_seen,
        total_rows=_total([table.rows for table in sound.values()]),
        counts=Counts(profiles=profiles, known=known, anonymous=profiles - known, rows=rows_seen),
        largest_profile=largest,
        set_aside=tuple(
            SetAsideCount(identifier_type=names[number], reason=reason, values=total)
            for number, reason, total in aside
        ),
        estimated_bytes=_total([
            warehouse.estimate(warehouse.source.scan(table)) or table.size_bytes
            for table in sound.values()
        ]),
        skipped_tables=tuple(t.name for t in configuration.used_tables if t.name not in sampled),
    )  # fmt: skip


def _total(parts: list[int | None]) -> int | None:
    return None if None in parts else sum(filter(None, parts))
