"""The `onefold` command on a DuckDB that takes as long as BigQuery to start each job."""

import time

from onefold.main import main
from onefold_common.warehouse.duckdb import DuckDBWarehouse

JOB_SECONDS = 1.0  # an assumption: no real project was measured


def delayed(run):
    def after_a_while(*arguments, **options):
        time.sleep(JOB_SECONDS)
        return run(*arguments, **options)

    return after_a_while


DuckDBWarehouse.rows = delayed(DuckDBWarehouse.rows)
DuckDBWarehouse.store = delayed(DuckDBWarehouse.store)
main()
