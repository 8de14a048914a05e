"""Results kept between the steps of a unit of work."""

import re
import uuid

from sqlglot import exp

from onefold_common.warehouse.bigquery.jobs import Jobs
from onefold_common.warehouse.bigquery.names import Address
from onefold_common.warehouse.bigquery.nodes import node_of, render, table_node
from onefold_common.warehouse.bigquery.ownership import FORMAT, LABEL

_OPTIONS = f"""OPTIONS (
    expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL 24 HOUR),
    labels = [('{LABEL}', '{FORMAT}')])"""


def store_privately(jobs: Jobs, name: str, query: exp.Query, max_bytes: int | None) -> exp.Table:
    """Uses the job's own result table, which only this account can read and which lasts a day.

    Nothing is written to the customer's datasets, but BigQuery holds it to 10 GB, compressed.
    """
    return node_of(jobs.run(render(query), name, max_bytes).destination)


def scratch_table(dataset: Address, name: str) -> exp.Table:
    readable = re.sub(r"\W", "_", name, flags=re.ASCII)[:100]
    return table_node(*dataset, f"_scratch_{readable}_{uuid.uuid4().hex[:16]}")


def store_in(
    jobs: Jobs, table: exp.Table, name: str, query: exp.Query, max_bytes: int | None
) -> None:
    """The table is born with its expiry, so that a killed run leaves nothing for good."""
    jobs.run(f"CREATE TABLE {render(table)} {_OPTIONS} AS {render(query)}", name, max_bytes)
