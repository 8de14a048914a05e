"""A folder of Parquet files, a target, and short ways to change one and read the other."""

import json
from collections import defaultdict
from contextlib import contextmanager

import duckdb

from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.profiles import Identifier
from onefold_common.profiles.inbox import submit_verdict
from onefold_common.profiles.reader import ProfileReader
from onefold_common.warehouse.opening import open_warehouse
from onefold_identity_resolution.engine.run import apply_configuration, reconcile

TYPES = {
    "code": {"role": "person"},
    "email": {"role": "email", "format": "email"},
    "phone": {"role": "person", "format": "phone"},
    "cookie": {"role": "device"},
}
DAY = 86_400
EPOCH = 1_767_225_600  # day 0 is 2026-01-01


def configure(tables, types=TYPES, **rest):
    """`tables` maps a name to its type and its {column: identifier type}. Time is `at`."""
    return Configuration.model_validate({
        "default_phone_region": "IT",
        "identifier_types": [{"name": name, **kind} for name, kind in types.items()],
        "tables": [
            {
                "name": name,
                "type": table_type,
                "time_column": "at",
                "fields": [{"name": c, "identifier_type": t} for c, t in columns.items()],
            }
            for name, (table_type, columns) in tables.items()
        ],
        **rest,
    })  # fmt: skip


SAME_NAMES = {name: name for name in TYPES}
EVENTS = configure({"events": ("event", SAME_NAMES)})
SHOP = configure({"crm": ("user", SAME_NAMES), "events": ("event", SAME_NAMES)})


class Workbench:
    def __init__(self, folder, configuration=EVENTS):
        self.source = folder / "source"
        self.source.mkdir(parents=True)
        self.target = folder / "target.duckdb"
        self.configuration = configuration

    def write(self, part, rows, **columns):
        """Rows are dicts with an `id`, and `at` in days. `columns` adds or retypes columns."""
        shape = {"id": "VARCHAR", "at": "BIGINT", **dict.fromkeys(TYPES, "VARCHAR"), **columns}
        rows = [
            row | {"at": None if row.get("at") is None else EPOCH + int(row["at"] * DAY)}
            for row in rows
        ]
        self.write_query(
            part,
            "SELECT unnest(from_json($rows, $shape), max_depth := 2)",
            rows=json.dumps(rows),
            shape=json.dumps([{name: kind for name, kind in shape.items() if kind}]),
        )

    def write_query(self, part, text, **parameters):
        path = self.source / f"{part}.parquet"
        path.parent.mkdir(exist_ok=True)
        with duckdb.connect() as db:
            db.execute(f"CREATE TABLE part AS {text}", parameters)
            db.table("part").write_parquet(str(path))

    def remove(self, part):
        (self.source / f"{part}.parquet").unlink()

    @contextmanager
    def warehouse(self):
        with open_warehouse(str(self.source), str(self.target)) as warehouse:
            yield warehouse

    @contextmanager
    def reader(self):
        with open_warehouse(None, str(self.target)) as warehouse:
            yield ProfileReader(warehouse)

    def reconcile(self, **options):
        with self.warehouse() as warehouse:
            return reconcile(warehouse, self.configuration, **options)

    def submit(self, verdict, type_name, value):
        with self.warehouse() as warehouse:
            submit_verdict(warehouse, verdict, Identifier(type=type_name, value=value))

    def apply(self):
        with open_warehouse(None, str(self.target)) as warehouse:
            return apply_configuration(warehouse, self.configuration)

    def select(self, text):
        with duckdb.connect(str(self.target), read_only=True) as db:
            return db.execute(text).fetchall()

    def ids(self):
        """Each row's profile, by the row's id."""
        views = [f'SELECT id, bpp_user_id FROM "{t.name}_bpp"' for t in self.configuration.tables]
        rows = self.select(" UNION ALL ".join(views))
        assert len(dict(rows)) == len(rows), "a row is there twice"
        return dict(rows)

    def groups(self):
        """Like 'a b | c | -d': rows by profile, with a dash before those that have none."""
        ids = self.ids()
        nameless = [f"-{row}" for row in sorted(ids) if ids[row] is None]
        return " | ".join(sorted(" ".join(sorted(g)) for g in partition(ids)) + nameless)


def partition(profile_of_row):
    groups = defaultdict(set)
    for row, profile in profile_of_row.items():
        if profile is not None:
            groups[profile].add(row)
    return {frozenset(rows) for rows in groups.values()}
