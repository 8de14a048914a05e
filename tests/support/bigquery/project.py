"""A test's own source dataset in a project, real or stood in for."""

import uuid

import duckdb
from google.cloud import bigquery

from onefold_common.warehouse.bigquery.client import connect
from onefold_common.warehouse.bigquery.names import default_target, internal_dataset
from onefold_common.warehouse.bigquery.opening import open_bigquery
from onefold_common.warehouse.duckdb_columns import relation_columns
from tests.support.bigquery.stand_in import ONE_AT_A_TIME

_TYPES = {"decimal": "NUMERIC", "struct": "RECORD"}


class Project:
    def __init__(self, access, stand_in=None, location="EU"):
        self.access, self.stand_in = access, stand_in
        self.client = connect(access)
        self.dataset = f"onefold_test_{uuid.uuid4().hex[:8]}"
        self.target = default_target(self.dataset)
        self.location = location
        self.create_dataset(self.dataset)

    def open(self):
        return open_bigquery(self.access, self.dataset)

    def id(self, table, dataset=None):
        return f"{self.access.project}.{dataset or self.dataset}.{table}"

    def name(self, table, dataset=None):
        """For use in SQL."""
        return f"`{self.access.project}`.`{dataset or self.dataset}`.`{table}`"

    def run(self, statement):
        return [tuple(row) for row in self.client.query(statement, location=self.location).result()]

    def create_dataset(self, name, **resource):
        reference = {"projectId": self.access.project, "datasetId": name}
        resource = {"datasetReference": reference, "location": self.location, **resource}
        self.client.create_dataset(bigquery.Dataset.from_api_repr(resource))

    def create(self, table, rows, dataset=None, **resource):
        """A table of the rows of a GoogleSQL query. `resource` is in the REST API's words."""
        if "schema" not in resource:
            rehearsal = self.client.query(rows, bigquery.QueryJobConfig(dry_run=True))
            resource["schema"] = {"fields": [field.to_api_repr() for field in rehearsal.schema]}
        self._create(table, dataset, resource)
        self.insert(table, rows, dataset)

    def insert(self, table, rows, dataset=None):
        names = [
            f"`{field.name}`" for field in self.client.get_table(self.id(table, dataset)).schema
        ]
        self.run(f"INSERT INTO {self.name(table, dataset)} ({', '.join(names)}) {rows}")

    def create_view(self, view, rows, dataset=None):
        self._create(view, dataset, {"view": {"query": rows, "useLegacySql": False}})

    def drop(self, table):
        self.client.delete_table(self.id(table))

    def load(self, table, file, **resource):
        """Adds a Parquet file's rows to a table, which is created if it is missing."""
        with duckdb.connect() as connection:
            fields = [_field(each) for each in relation_columns(connection.read_parquet(str(file)))]
        self._create(table, None, {"schema": {"fields": fields}, **resource}, exists_ok=True)
        if self.stand_in is None:
            config = bigquery.LoadJobConfig(source_format="PARQUET")
            config.parquet_options = bigquery.ParquetOptions.from_api_repr(
                {"enableListInference": True}
            )
            with file.open("rb") as rows:
                self.client.load_table_from_file(rows, self.id(table), job_config=config).result()
        else:
            self.load_directly(table, f"FROM read_parquet('{file}')")

    def load_directly(self, table, duckdb_rows):
        stored = self.stored(table)
        with ONE_AT_A_TIME:
            stored.emulator.storage(f"INSERT INTO {stored.storage} BY NAME {duckdb_rows}")
            stored.changed()

    def stored(self, table, dataset=None):
        """The stand-in's own record of a table."""
        return self.stand_in.catalog.table((self.access.project, dataset or self.dataset, table))

    def tables(self, dataset):
        return sorted(table.table_id for table in self.client.list_tables(dataset))

    def close(self):
        for dataset in (self.dataset, self.target, internal_dataset(self.target)):
            self.client.delete_dataset(dataset, delete_contents=True, not_found_ok=True)
        self.client.close()

    def _create(self, table, dataset, resource, exists_ok=False):
        reference = bigquery.TableReference.from_string(self.id(table, dataset)).to_api_repr()
        wanted = bigquery.Table.from_api_repr({"tableReference": reference, **resource})
        self.client.create_table(wanted, exists_ok=exists_ok)


def _field(column):
    field = {"name": column.name, "type": _TYPES.get(column.type, column.type.upper())}
    field["mode"] = "REPEATED" if column.repeated else "NULLABLE"
    return field | ({"fields": [_field(each) for each in column.fields]} if column.fields else {})
