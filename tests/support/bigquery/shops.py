"""One shop kept twice, as files and in BigQuery, so that the two engines can be compared."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

import duckdb

from onefold.sample_shop import write_sample_shop
from onefold_common.warehouse.opening import open_warehouse
from onefold_common.warehouse.sql import column, query
from tests.support.journey import write_corner_shop

_ORDERS = {
    "timePartitioning": {"type": "DAY", "field": "ordered_at"},
    "requirePartitionFilter": True,
}
# What tells a table's rows apart, as far as their profile goes.
_ROW_NAMES = {
    "crm_contacts": ("customer_code", "email"),
    "newsletter_subscribers": ("email_address", "signup_client_id"),
    "orders": ("order_number",),
    "events": ("event_timestamp", "user_pseudo_id", "user_id"),
}


class TwinShop:
    """The sample shop. Its GA4 events are date shards, and its orders are partitioned by day."""

    def __init__(self, project, folder):
        self.project = project
        self.files, self.target = folder / "files", folder / "target.duckdb"
        self.sample = folder / "sample"
        self.now = datetime.now(UTC)
        self.files.mkdir()
        write_sample_shop(self.sample)

    def day(self, ago):
        return f"{self.now - timedelta(days=ago):%Y%m%d}"

    def put(self, table, rows, **settings):
        """Replaces a table with the result of a DuckDB query over the sample's files."""
        file = self.files / f"{table}.parquet"
        if file.exists():
            self.remove(table)
        with duckdb.connect(config={"file_search_path": str(self.sample)}) as connection:
            connection.sql(rows).write_parquet(str(file))
        self.project.load(table, file, **settings)

    def put_orders(self, condition="TRUE"):
        self.put("orders", f"FROM 'orders.parquet' WHERE {condition}", **_ORDERS)

    def put_shard(self, ago, kind="", condition="TRUE"):
        day = self.day(ago)
        rows = f"FROM 'ga4_events.parquet' WHERE event_date = '{day}' AND {condition}"
        self.put(f"events_{kind}{day}", rows)

    def remove(self, table):
        (self.files / f"{table}.parquet").unlink()
        self.project.drop(table)

    def open_both(self):
        return open_warehouse(str(self.files), str(self.target)), self.project.open()


def groups(warehouse):
    """The rows of each profile, and those of none, whatever the profiles' IDs are."""
    found = defaultdict(list)
    for table, names in _ROW_NAMES.items():
        rows = query(
            "SELECT bpp_user_id, @names FROM @view AS v",
            names=list(map(column, names)),
            view=warehouse.external(f"{table}_bpp"),
        )
        for profile, *row in warehouse.rows(rows):
            found[profile].append(repr((table, *row)))
    nobodys = sorted(found.pop(None, []))
    return nobodys, sorted(map(sorted, found.values()))


def load_corner_shop(project, folder):
    write_corner_shop(folder)
    for file in folder.glob("*.csv"):
        duckdb.read_csv(str(file)).write_parquet(str(file.with_suffix(".parquet")))
        project.load(file.stem, file.with_suffix(".parquet"))


def buyers(project):
    """The orders and their profiles, as a client without onefold reads them."""
    orders = project.name("orders_bpp", project.target)
    return project.run(f"SELECT COUNT(*), COUNT(DISTINCT bpp_user_id) FROM {orders} AS o")[0]
