"""Results kept between the steps of a unit of work."""

import re
import uuid
from contextlib import suppress
from functools import partial

from google.cloud import bigquery
from sqlglot import exp

from onefold_common.errors import OnefoldError
from onefold_common.warehouse.bigquery.jobs import Jobs
from onefold_common.warehouse.bigquery.names import Address
from onefold_common.warehouse.bigquery.nodes import node_of, reference_of, render, table_node
from onefold_common.warehouse.bigquery.ownership import FORMAT, LABEL

# A table is born with its expiry, so that a killed run leaves nothing for good.
_OPTIONS = f"""OPTIONS (
    expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL 24 HOUR),
    labels = [('{LABEL}', '{FORMAT}')])"""


class Scratch:
    """Until it is given a dataset, it writes to none of the customer's: it uses each job's own
    result table, which only this account can read, lasts a day, and holds 10 GB compressed."""

    def __init__(self, jobs: Jobs) -> None:
        self.dataset: Address | None = None
        self._jobs = jobs
        self._named: list[bigquery.TableReference] = []

    def store(self, name: str, query: str, max_bytes: int | None) -> exp.Table:
        if self.dataset is None:
            return node_of(self._jobs.run(query, name, max_bytes).destination)
        readable = re.sub(r"\W", "_", name, flags=re.ASCII)[:100]
        table = table_node(*self.dataset, f"_scratch_{readable}_{uuid.uuid4().hex[:16]}")
        self._named.append(reference_of(table))
        self._jobs.run(f"CREATE TABLE {render(table)} {_OPTIONS} AS {query}", name, max_bytes)
        return table

    def delete(self, jobs: Jobs) -> None:
        """It holds personal data, so it goes at once, through `jobs` that nobody has cancelled."""
        delete = partial(jobs.call, jobs.client.delete_table, not_found_ok=True)
        with suppress(OnefoldError):  # it expires anyway
            jobs.each(delete, self._named)
