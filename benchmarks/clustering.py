"""Connected components alone, beside Splink's, on the shop's graph and on chains.

    python -m benchmarks.clustering [PEOPLE]

Each figure is the median of ROUNDS, in which the two take turns. Both start with the graph in
memory, and end with a table of labels.
"""

import gc
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import duckdb
from splink import DuckDBAPI
from splink.clustering import cluster_pairwise_predictions_at_threshold

from benchmarks.shop.baseline import MACROS
from benchmarks.shops import shop
from onefold_common.warehouse.opening import open_warehouse
from onefold_common.warehouse.sql import query
from onefold_identity_resolution.engine.components import components

CHAIN = 200
ROUNDS = 5


def shop_edges(people: int) -> str:
    """The graph that the peer clusters: each row's first identifier with each of its others."""
    tables = shop(people) / "tables"
    rows = {
        "crm_contacts": ["as_text(customer_code)", "as_email(email)", "as_phone(mobile)"],
        "newsletter_subscribers": ["as_email(email_sha256)", "as_text(client_id)"],
        "orders": ["as_text(customer_ref)", "as_email(buyer_email)", "as_text(cookie)"],
        "ga4_events": ["as_text(user_id)", "as_text(user_pseudo_id)"],
    }
    pairs = " UNION ".join(
        f"""SELECT coalesce({", ".join(values)}) AS l, unnest([{", ".join(values)}]) AS r
            FROM '{tables}/{table}.parquet'"""
        for table, values in rows.items()
    )
    node = "(md5_number_lower({}) >> 1)::BIGINT"
    return f"SELECT {node.format('l')} AS a, {node.format('r')} AS b FROM ({pairs}) WHERE l <> r"


def chain_edges(nodes: int, node: str) -> str:
    return f"""SELECT {node.format("range")} AS a, {node.format("range + 1")} AS b
               FROM range({nodes}) WHERE (range + 1) % {CHAIN} > 0"""


def compare(name: str, edges: str, file: Path) -> None:
    with duckdb.connect(file) as db:
        db.execute(f"""SET enable_progress_bar = false; {MACROS} CREATE TABLE edges AS {edges};
                       CREATE TABLE nodes AS SELECT a AS id FROM edges UNION SELECT b FROM edges""")
    peer, ours, rounds = map(median, zip(*(turn(file) for _ in range(ROUNDS)), strict=True))
    print(f"{name:<26}Splink {peer:6.2f} s  onefold {ours:5.2f} s  {peer / ours:5.1f}x", end="")
    print(f"  {rounds} rounds")


def turn(file: Path) -> tuple[float, float, int]:
    with duckdb.connect() as db:
        db.execute(f"""SET enable_progress_bar = false; ATTACH '{file}' AS graph (READ_ONLY);
                       CREATE TABLE edges AS FROM graph.edges;
                       CREATE TABLE nodes AS FROM graph.nodes; DETACH graph""")
        gc.collect()
        api, start = DuckDBAPI(connection=db), time.perf_counter()
        clusters = cluster_pairwise_predictions_at_threshold(
            api.register("nodes"),
            api.register("edges"),
            db_api=api,
            node_id_column_name="id",
            edge_id_column_name_left="a",
            edge_id_column_name_right="b",
        )
        peer = time.perf_counter() - start
        counting = f"SELECT count(DISTINCT cluster_id) FROM {clusters.physical_name}"
        expected = db.execute(counting).fetchall()
    with open_warehouse(None, str(file)) as warehouse, warehouse.writing():
        edges = warehouse.store("edges", query("SELECT a, b FROM edges"))
        warehouse.contents(edges, limit=1)  # waits for the statement
        gc.collect()
        start = time.perf_counter()
        found = components(warehouse, edges)
        warehouse.rows(query("SELECT * FROM @l LIMIT 1", l=found.labels))
        ours = time.perf_counter() - start
        counted = warehouse.rows(query("SELECT COUNT(DISTINCT label) FROM @l", l=found.labels))
    assert counted == expected, "the two disagree"
    return peer, ours, found.rounds


if __name__ == "__main__":
    people = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        compare("the shop", shop_edges(people), Path(folder, "shop.duckdb"))
        for order, node in [("hashed", "(hash({}) >> 1)::BIGINT"), ("in order", "{}")]:
            file = Path(folder, f"{order}.duckdb")
            compare(f"chains of {CHAIN}, {order}", chain_edges(people // 5, node), file)
