"""The stand-in's datasets and tables, and who may do what to them."""

from dataclasses import dataclass, field

from tests.support.bigquery.failures import Failure, not_found
from tests.support.bigquery.stored import INGESTED, Stored

_PARTITIONS = {
    "table_name": "STRING", "partition_id": "STRING", "total_rows": "INTEGER",
    "last_modified_time": "TIMESTAMP",
}  # fmt: skip


@dataclass
class Relation:
    """What a name in a statement stands for: one table, or those that a wildcard matches."""

    tables: list
    prefix: str | None = None
    pseudo_columns: list = field(default_factory=list)

    @property
    def fields(self):
        return max(self.tables, key=lambda table: table.created).fields


class Catalog:
    def __init__(self, emulator):
        self.emulator = emulator
        self.datasets = {}  # by (project, dataset)
        self.tables = {}  # by (project, dataset, table)
        self.denied = set()  # a permission, or (permission, dataset)

    def allows(self, permission, dataset=None):
        return not self.denied & {f"bigquery.{permission}", (f"bigquery.{permission}", dataset)}

    def require(self, permission, project, *names):
        if not self.allows(permission, *names[:1]):
            kind = ("Project", "Dataset", "Table")[len(names)]
            where = f"{project}:{'.'.join(names)}".rstrip(":")
            message = f"Access Denied: {kind} {where}: Permission bigquery.{permission} denied."
            raise Failure("accessDenied", message)

    def dataset(self, project, name):
        if (project, name) not in self.datasets:
            raise not_found("Dataset", project, name)
        return self.datasets[project, name]

    def table(self, path):
        if path not in self.tables:
            self.dataset(*path[:2])
            raise not_found("Table", *path)
        return self.tables[path]

    def within(self, project, dataset):
        self.dataset(project, dataset)
        return [
            table for path, table in sorted(self.tables.items()) if path[:2] == (project, dataset)
        ]

    def add(self, resource):
        reference = resource["tableReference"]
        path = reference["projectId"], reference["datasetId"], reference["tableId"]
        if path in self.tables:
            raise Failure("duplicate", f"Already Exists: Table {path[0]}:{path[1]}.{path[2]}")
        self.tables[path] = Stored(self.emulator, resource)
        return self.tables[path]

    def remove(self, path):
        if name := self.table(path).name:
            self.emulator.drop(name)
        del self.tables[path]

    def unlisted(self, path, fields):
        """A table that is in no dataset: a job's result, or a temporary one."""
        reference = dict(zip(("projectId", "datasetId", "tableId"), path, strict=True))
        return Stored(self.emulator, {"tableReference": reference, "schema": {"fields": fields}})

    def relation(self, path):
        if path[2:] == ("INFORMATION_SCHEMA", "PARTITIONS"):
            return Relation([self._partitions(*path[:2])])
        self.require("tables.getData", *path)
        if not path[2].endswith("*"):
            table = self.table(path)
            pseudo = [{"name": "_PARTITIONTIME", "type": "TIMESTAMP"}]
            return Relation([table], None, pseudo * (table.partition_column == INGESTED))
        prefix = path[2].removesuffix("*")
        tables = [table for table in self.within(*path[:2]) if table.path[2].startswith(prefix)]
        if any(table.view or table.external for table in tables):
            raise Failure("invalidQuery", "Views cannot be queried through prefix.")
        relation = Relation(tables, prefix, [{"name": "_TABLE_SUFFIX", "type": "STRING"}])
        types = {each["name"]: each["type"] for each in relation.fields}
        if any(types.get(f["name"], f["type"]) != f["type"] for t in tables for f in t.fields):
            raise Failure("invalidQuery", "Cannot read a field: its type differs between tables.")
        return relation

    def _partitions(self, project, dataset):
        fields = [{"name": name, "type": kind} for name, kind in _PARTITIONS.items()]
        view = self.unlisted((project, dataset, "INFORMATION_SCHEMA.PARTITIONS"), fields)
        rows = [
            f"('{table.path[2]}', '{key}', {each.rows}, make_timestamp_ms({each.modified}))"
            for table in self.within(project, dataset)
            if table.partition_column
            for key, each in table.partitions().items()
        ]
        if rows:
            self.emulator.storage(f"INSERT INTO {view.storage} VALUES {', '.join(rows)}")
        return view
