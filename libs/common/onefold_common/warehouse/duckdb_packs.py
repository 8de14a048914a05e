"""Bulk loads from Parquet, with their repetitive text stored as ENUMs.

DuckDB spells out every value of a Parquet dictionary, only to build a dictionary again. A cast to
ENUM skips both, but an ENUM cannot grow. So each bulk load is a table of its own: a pack.

DuckDB would also compress a struct's ENUMs, slowly, so such a struct is stored as a column for
each member, after one that says whether it is NULL. These columns are named by their paths.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlglot import exp

from onefold_common.contracts.columns import Column
from onefold_common.warehouse.duckdb_columns import relation_columns
from onefold_common.warehouse.duckdb_dialect import literal, quoted, render
from onefold_common.warehouse.duckdb_session import Session

PIECE = re.compile(r"(.*)/(\d+)")  # a table's name, and a number
MOST_VALUES = 10_000  # every ENUM is read whenever the file is opened
_NESTED = "_bpp_nested "

# Under two bytes a row, a column is mostly dictionary codes or NULLs.
_REPETITIVE = """
    SELECT path_in_schema FROM parquet_metadata({files}) GROUP BY ALL
    HAVING sum(total_uncompressed_size) < 2 * sum(num_values)"""

_Path = tuple[str, ...]


class Packed(NamedTuple):
    """A column of a pack."""

    name: str
    type: str
    value: str
    is_code: bool


def parquet_files(query: exp.Query) -> str | None:
    """As SQL, if the query reads one list of them."""
    readers = [call for call in query.find_all(exp.Anonymous) if call.name == "read_parquet"]
    return render(readers[0].expressions[0]) if len(readers) == 1 else None


def packed(session: Session, rows: str, files: str, varied: Sequence[str]) -> list[Packed]:
    """The columns of a pack for these rows. Empty if nothing would gain."""
    repetitive = {path for (path,) in session.run(_REPETITIVE.format(files=files))}
    shape = relation_columns(session.connection.sql(rows))
    if any(column.name.lower().startswith(_NESTED) for column in shape):
        return []
    paths = [p for p in _texts(shape) if ", ".join(p) in repetitive and p[0] not in varied]
    enums = _enums(session, f"({rows})", paths)
    return list(_flattened(shape, (), enums)) if enums else []


def unpacked(session: Session, pack: str) -> str:
    """A pack's rows with their structs whole. A union with text makes the ENUMs text."""
    stored = {
        tuple(json.loads(name[len(_NESTED) :])) if name.startswith(_NESTED) else (name,): name
        for name in session.connection.sql(f"FROM {pack}").columns
    }

    def value(path: _Path) -> str:
        own = quoted(stored[path])
        members = [f"{quoted(p[-1])} := {value(p)}" for p in stored if p[:-1] == path]
        return f"IF({own}, NULL, struct_pack({', '.join(members)}))" if members else own

    values = (f"{value(path)} AS {quoted(path[0])}" for path in stored if len(path) == 1)
    return f"SELECT {', '.join(values)} FROM {pack}"


def forget_unused_values(session: Session, pack: str) -> None:
    """An ENUM holds a value after its last row is gone."""
    shape = relation_columns(session.connection.sql(f"FROM {pack}"))
    coded = [(column.name,) for column in shape if column.native_type.startswith("ENUM")]
    for path, kind in _enums(session, pack, coded).items():
        column = _read(path)
        shrank = f"SELECT enum_range(any_value({column})) <> enum_range(NULL::{kind}) FROM {pack}"
        if session.run(shrank) != [(False,)]:
            cast = f"TRY_CAST({column} AS {kind})"
            session.run(f"ALTER TABLE {pack} ALTER {column} TYPE {kind} USING {cast}")


def _enums(session: Session, rows: str, paths: Sequence[_Path]) -> dict[_Path, str]:
    """A temporary type for each of the fields that has few enough values, in one pass."""
    if not paths:
        return {}
    names = [f"v{place}" for place in range(len(paths))]
    values = ", ".join(f"{_read(p)}::VARCHAR AS {n}" for p, n in zip(paths, names, strict=True))
    session.run(f"""CREATE OR REPLACE TEMP TABLE few AS FROM (SELECT {values} FROM {rows})
                    GROUP BY GROUPING SETS ({", ".join(names)})""")
    (counts,) = session.run("SELECT count(COLUMNS(*)) FROM temp.few")
    types = {}
    for path, name, size in zip(paths, names, counts, strict=True):
        if size <= MOST_VALUES:
            listed = f"SELECT DISTINCT coalesce({name}, '') FROM temp.few ORDER BY 1"
            session.run(f"CREATE OR REPLACE TEMP TYPE few_{name} AS ENUM ({listed})")
            types[path] = f"few_{name}"
    return types


def _texts(columns: Sequence[Column]) -> Iterator[_Path]:
    for column in columns:
        if column.native_type == "VARCHAR":
            yield (column.name,)
        elif not column.repeated:
            yield from ((column.name, *path) for path in _texts(column.fields))


def _flattened(
    columns: Sequence[Column], above: _Path, enums: Mapping[_Path, str]
) -> Iterator[Packed]:
    for column in columns:
        path = (*above, column.name)
        name, value = _NESTED + json.dumps(path) if above else column.name, _read(path)
        if kind := enums.get(path):
            # TRY_CAST runs once a dictionary. CAST fails the load if the file has just changed.
            code = f"COALESCE(TRY_CAST({value} AS {kind}), CAST({value} AS {kind}))"
            yield Packed(name, kind, code, is_code=True)
        elif any(coded[: len(path)] == path for coded in enums):
            yield Packed(name, "BOOLEAN", f"{value} IS NULL", is_code=True)
            yield from _flattened(column.fields, path, enums)
        else:
            yield Packed(name, column.native_type, value, is_code=False)


def _read(path: _Path) -> str:
    return quoted(path[0]) + "".join(f"[{literal(name)}]" for name in path[1:])
