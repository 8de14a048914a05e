"""A table of the stand-in: metadata kept here, whole, and rows kept in the emulator."""

import time
from dataclasses import dataclass

INGESTED = "_ingested"  # stands for _PARTITIONTIME, which the emulator takes to be now
_FORMATS = {"HOUR": "%Y%m%d%H", "DAY": "%Y%m%d", "MONTH": "%Y%m", "YEAR": "%Y"}
_WIDTHS = {"BOOLEAN": 1, "BOOL": 1, "NUMERIC": 16, "BIGNUMERIC": 32, "INTERVAL": 16, "RANGE": 16}
_last_tick = 0


def tick():
    """Milliseconds that never repeat."""
    global _last_tick
    _last_tick = max(_last_tick + 1, int(time.time() * 1000))
    return _last_tick


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@dataclass
class Partition:
    rows: int
    checksum: str
    sizes: dict  # logical bytes, by column
    modified: int


class Stored:
    def __init__(self, emulator, resource):
        self.emulator = emulator
        self.resource = resource
        self.row_secured = False
        self.created = self.modified = tick()
        self._partitions, self._measured = {}, False
        self.name = None if self.view else emulator.create(self._held_fields())

    @property
    def path(self):
        reference = self.resource["tableReference"]
        return reference["projectId"], reference["datasetId"], reference["tableId"]

    @property
    def fields(self):
        return self.resource["schema"]["fields"]

    @property
    def view(self):
        return self.resource.get("view", {}).get("query")

    @property
    def external(self):
        return "externalDataConfiguration" in self.resource

    @property
    def storage(self):
        return f"emulator__held.{self.name}"

    @property
    def partition_column(self):
        if "timePartitioning" in self.resource:
            return self.resource["timePartitioning"].get("field") or INGESTED
        return self.resource.get("rangePartitioning", {}).get("field")

    def described(self):
        kind = "VIEW" if self.view else "EXTERNAL" if self.external else "TABLE"
        partitions = self.partitions().values() if kind == "TABLE" else ()
        return self.resource | {
            "type": kind,
            "etag": str(self.modified),
            "creationTime": str(self.created),
            "lastModifiedTime": str(self.modified),
            "numRows": str(sum(each.rows for each in partitions)),
            "numBytes": str(sum(sum(each.sizes.values()) for each in partitions)),
        }

    def changed(self):
        self.modified, self._measured = tick(), False

    def remeasure(self):
        self._measured = False

    def reshape(self):
        """After a change of schema, which the emulator notes but does not apply."""
        old, old_storage = self.name, self.storage
        self.name = self.emulator.create(self._held_fields())
        self.emulator.storage(f"INSERT INTO {self.storage} BY NAME FROM {old_storage}")
        self.emulator.drop(old)

    def partitions(self):
        if not self._measured:
            names = [field["name"].lower() for field in self._held_fields()]
            sizes = ", ".join(f"SUM({_size(quoted(f['name']), f)})" for f in self._held_fields())
            found = self.emulator.storage(
                f"SELECT {self.partition_id()}, COUNT(*), SUM(hash(_row))::TEXT, {sizes} "
                f"FROM {self.storage} AS _row GROUP BY 1"
            )
            old, self._partitions, self._measured = self._partitions, {}, True
            for key, rows, checksum, *measured in found:
                same = key in old and old[key].checksum == checksum
                sizes = dict(zip(names, measured, strict=True)) | {INGESTED: 0}
                modified = old[key].modified if same else self.modified
                self._partitions[key] = Partition(rows, checksum, sizes, modified)
        return self._partitions

    def partition_id(self):
        """In DuckDB's SQL."""
        if self.partition_column is None:
            return "NULL::TEXT"
        value = quoted(self.partition_column)
        if ranges := self.resource.get("rangePartitioning", {}).get("range"):
            low, high, step = (int(ranges[key]) for key in ("start", "end", "interval"))
            name = f"(({low}) + ({value} - ({low})) // {step} * {step})::TEXT"
        else:
            low, high = "'1960-01-01'", "'2160-01-01'"
            unit = _FORMATS[self.resource["timePartitioning"]["type"]]
            name = f"strftime({value}::TIMESTAMP, '{unit}')"
        nulls = "__UNPARTITIONED__" if self.partition_column == INGESTED else "__NULL__"
        return f"""CASE WHEN {value} IS NULL THEN '{nulls}'
                   WHEN {value} < {low} OR {value} >= {high} THEN '__UNPARTITIONED__'
                   ELSE {name} END"""

    def _held_fields(self):
        ingested = [{"name": INGESTED, "type": "TIMESTAMP"}] * (self.partition_column == INGESTED)
        return [*map(_for_emulator, self.fields), *ingested]


def _for_emulator(field, nested=False):
    """The emulator cannot store BIGNUMERIC, and forgets to quote a struct's field names."""
    kept = {key: field[key] for key in ("name", "type", "mode", "rangeElementType") if key in field}
    kept["type"] = field["type"].replace("BIGNUMERIC", "NUMERIC")
    if field.get("fields"):
        kept["fields"] = [_for_emulator(member, nested=True) for member in field["fields"]]
    return kept | ({"name": quoted(field["name"])} if nested else {})


def _size(value, field, depth=0):
    """Logical bytes, as BigQuery's pricing page counts them."""
    if field.get("mode") == "REPEATED":
        each = _size(f"item{depth}", field | {"mode": "NULLABLE"}, depth + 1)
        return f"COALESCE(list_sum(list_transform({value}, lambda item{depth}: {each})), 0)"
    if field.get("fields"):
        return " + ".join(_size(f"({value}).{f['name']}", f, depth) for f in field["fields"])
    if field["type"] in ("STRING", "JSON", "GEOGRAPHY"):
        return f"COALESCE(2 + strlen({value}::TEXT), 0)"
    if field["type"] == "BYTES":
        return f"COALESCE(2 + octet_length({value}), 0)"
    return f"IF({value} IS NULL, 0, {_WIDTHS.get(field['type'], 8)})"
