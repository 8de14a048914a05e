"""Files of JSON objects, a line each or in one array: how DuckDB reads them, and their faults."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import duckdb
from sqlglot import exp

from onefold_common.warehouse.local.formats import FILE_INDEX, broken
from onefold_common.warehouse.local.listing import File
from onefold_common.warehouse.local.nodes import Connection, call, fetch, select_from
from onefold_common.warehouse.local.structure import Structure, with_objects
from onefold_common.warehouse.local.text import lines
from onefold_common.warehouse.sql import column, query, sql

REMEDY = "Write one JSON object a line."
_STRING = r'"((?:[^"\\]|\\.)*)"'
_STRING_OR_NUMBER = rf"{_STRING}|(-?\d[-+.\deE]*)"
# Merging structures is slow, so one row stands for all that are built alike.
_STRUCTURE = """
    SELECT json_group_structure(example), SUM(alike), list_distinct(flatten(ARRAY_AGG(@keys)))
    FROM (SELECT json_structure(t.json) AS built, ANY_VALUE(t.json) AS example, COUNT(*) AS alike
          FROM @objects AS t GROUP BY 1)"""


@dataclass(frozen=True)
class JsonFiles:
    """Files that one call can read."""

    files: Sequence[File]
    is_array: bool

    def structure(self, connection: Connection) -> tuple[Structure, int]:
        """With the number of rows."""
        objects = exp.Table(this=self._reader("read_json_objects"))
        object_keys = call("regexp_extract_all", column("built"), rf"{_STRING}:\{{", 1)
        summary = query(_STRUCTURE, objects=objects, keys=object_keys)
        ((found, rows, keys),) = fetch(connection, summary)
        names = {json.loads(f'"{key}"') for key in keys or ()}
        return with_objects(json.loads(found or "{}"), names), rows or 0

    def relation(self, types: dict[str, str], written: Mapping[str, str]) -> exp.Expr:
        """The numbers at the `written` paths, given with their columns, keep their digits."""
        if not written:
            return self._reader("read_json", columns=types, records="true")
        own = [name for name in types if name in written.values()]
        others = [name for name in types if name not in own]
        values = [
            call("unnest", call("json_transform", text, json.dumps({n: types[n] for n in names})))
            for text, names in ((_quoted(written), own), (column("json"), others))
            if names
        ]
        values += [column(FILE_INDEX)] * (len(self.files) > 1)
        return select_from(self._reader("read_json_objects"), values).subquery(copy=False)

    def check(self, connection: Connection) -> None:
        """Raise BadInput if the first file is at fault."""
        if not self.is_array:
            _check_lines(self.files[0])
            return
        try:
            self.structure(connection)
        except duckdb.InvalidInputException:
            remedy = "Check that it is whole, and that no comma is missing or left over."
            raise broken(self.files[0], "is not a valid JSON array", remedy) from None

    def _reader(self, function: str, **options: object) -> exp.Expr:
        return call(
            function,
            [file.pattern for file in self.files],
            format="array" if self.is_array else "newline_delimited",
            compression="gzip" if self.files[0].gzipped else "uncompressed",
            hive_partitioning=False,
            **options,
        )


def grouped(files: Sequence[File], first_letter: Callable[[File], str]) -> list[JsonFiles]:
    """Without the blank files."""
    groups = defaultdict(list)
    for file in files:
        if letter := first_letter(file):
            groups[letter == "[", file.gzipped].append(file)
    return [JsonFiles(alike, is_array) for (is_array, _), alike in groups.items()]


def _quoted(paths: Iterable[str]) -> exp.Expr:
    """DuckDB makes a float of 12.10 on its way into text, so such a row's numbers get quotes."""
    # How a key ends, as any writer spells it.
    endings = "|".join(re.split(r"\W", path, flags=re.ASCII)[-1] for path in paths)
    at_risk = rf'(?i:{endings})"\s*:\s*(\[|-?\d+(\.\d*[1-9]|[.\d]*[eE]|\d{{15}}\.))'
    return sql(
        "IF(@at_risk, @quoted, @row)",
        at_risk=call("regexp_matches", column("json"), at_risk),
        quoted=call("regexp_replace", column("json"), _STRING_OR_NUMBER, r'"\1\2"', "g"),
        row=column("json"),
    )


def _check_lines(file: File) -> None:
    for number, line in enumerate(lines(file), 1):
        try:
            row = json.loads(line, object_pairs_hook=tuple) if line.strip() else ()
        except (ValueError, RecursionError):
            raise broken(file, "is not valid JSON", REMEDY, number) from None
        if not isinstance(row, tuple):
            raise broken(file, "is not a JSON object", REMEDY, number)
        if re.search("[\ud800-\udfff]", json.dumps(row, ensure_ascii=False)):
            raise broken(file, "holds half of an escaped character", "Remove it.", number)
        if len(dict(row)) < len(row):
            raise broken(file, "has a key twice", "Keep one of them.", number)
