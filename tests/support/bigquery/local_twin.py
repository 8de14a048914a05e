"""A DuckDB source with the same few verbs as a BigQuery project, for tests that run on both."""

import duckdb
import sqlglot

from onefold_common.warehouse.duckdb_dialect import render
from onefold_common.warehouse.opening import open_warehouse


class LocalTwin:
    def __init__(self, folder):
        self.source, self.target = folder / "source.duckdb", folder / "target.duckdb"
        self._run("SELECT 1")

    def open(self):
        return open_warehouse(str(self.source), str(self.target))

    def name(self, table):
        return f"`{table}`"

    def create(self, table, rows, dataset=None, **_):
        self._run(f'CREATE TABLE "{table}" AS {_rendered(rows)}', dataset)

    def insert(self, table, rows):
        self._run(f'INSERT INTO "{table}" {_rendered(rows)}')

    def create_view(self, view, rows):
        self._run(f'CREATE VIEW "{view}" AS {_rendered(rows)}')

    def drop(self, table):
        self._run(f'DROP TABLE "{table}"')

    def load(self, table, file, **_):
        self._run(f"""CREATE TABLE IF NOT EXISTS "{table}" AS FROM '{file}' LIMIT 0;
                      INSERT INTO "{table}" BY NAME FROM '{file}'""")

    def _run(self, statement, file=None):
        with duckdb.connect(file or self.source) as connection:
            connection.execute(statement)


def _rendered(googlesql):
    return render(sqlglot.parse_one(googlesql, dialect="bigquery"))
