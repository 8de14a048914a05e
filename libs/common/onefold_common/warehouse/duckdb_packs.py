"""Bulk loads from Parquet, with their repetitive text stored as ENUMs.

DuckDB spells out every value of a Parquet dictionary, only to build a dictionary again. A cast to
ENUM skips both, but an ENUM cannot grow. So each bulk load is a table of its own: a pack.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from sqlglot import exp

from onefold_common.contracts.columns import Column
from onefold_common.warehouse.duckdb_columns import relation_columns
from onefold_common.warehouse.duckdb_dialect import render
from onefold_common.warehouse.duckdb_session import Session
from onefold_common.warehouse.sql import identifier

PIECE = re.compile(r"(.*)/(\d+)")  # a table's name, and a number
MOST_VALUES = 10_000  # every ENUM is read whenever the file is opened

# Under two bytes a row, a column is mostly dictionary codes or NULLs.
_REPETITIVE = """
    SELECT path_in_schema FROM parquet_metadata({files}) GROUP BY ALL
    HAVING sum(total_uncompressed_size) < 2 * sum(num_values)"""

Path = tuple[str, ...]


def parquet_files(query: exp.Query) -> str | None:
    """As SQL, if the query reads one list of them."""
    readers = [call for call in query.find_all(exp.Anonymous) if call.name == "read_parquet"]
    return render(readers[0].expressions[0]) if len(readers) == 1 else None


def encoded(
    session: Session, rows: str, files: str, varied: Sequence[str]
) -> tuple[str, dict[str, str], list[str]] | None:
    """The rows with ENUMs, their columns' types, and the columns that are one. None if no gain."""
    repetitive = {path for (path,) in session.run(_REPETITIVE.format(files=files))}
    shape = relation_columns(session.connection.sql(rows))
    paths = [
        path
        for path in _leaves(shape, lambda leaf: leaf.native_type == "VARCHAR")
        if ", ".join(path) in repetitive and path[0] not in varied
    ]
    if not (types := _enums(session, f"({rows})", paths)):
        return None
    # TRY_CAST runs once a dictionary. CAST fails the load if the file has changed meanwhile.
    casts = {
        path: f"COALESCE(TRY_CAST({_read(path)} AS {kind}), CAST({_read(path)} AS {kind}))"
        for path, kind in types.items()
    }
    values = ", ".join(f"{_replaced((c.name,), casts)} AS {_read((c.name,))}" for c in shape)
    kinds = {column.name: _type((column.name,), column, types) for column in shape}
    return f"SELECT {values} FROM ({rows})", kinds, [path[0] for path in types if len(path) == 1]


def forget_unused_values(session: Session, pack: str) -> None:
    """An ENUM holds a value after its last row is gone."""
    shape = relation_columns(session.connection.sql(f"FROM {pack}"))
    paths = list(_leaves(shape, lambda leaf: leaf.native_type.startswith("ENUM")))
    shrank = "SELECT enum_range(any_value({})) <> enum_range(NULL::{}) FROM {}"
    casts = {
        path: f"TRY_CAST({_read(path)} AS {kind})"
        for path, kind in _enums(session, pack, paths).items()
        if session.run(shrank.format(_read(path), kind, pack)) != [(False,)]
    }
    for name in {path[0] for path in casts}:
        value = _replaced((name,), casts)
        session.run(f"ALTER TABLE {pack} ALTER {_read((name,))} SET DATA TYPE USING {value}")


def _enums(session: Session, rows: str, paths: Sequence[Path]) -> dict[Path, str]:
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


def _leaves(columns: Sequence[Column], wanted: Callable[[Column], bool]) -> Iterator[Path]:
    for column in columns:
        if not column.repeated:
            if wanted(column):
                yield (column.name,)
            yield from ((column.name, *path) for path in _leaves(column.fields, wanted))


def _read(path: Path) -> str:
    return render(identifier(path[0])) + "".join(f"[{render(exp.convert(n))}]" for n in path[1:])


def _type(path: Path, column: Column, enums: Mapping[Path, str]) -> str:
    """Names the ENUMs, as DuckDB is slow to parse their values."""
    if not _members(path, enums):
        return enums.get(path, column.native_type)
    members = (f"{_read((m.name,))} {_type((*path, m.name), m, enums)}" for m in column.fields)
    return f"STRUCT({', '.join(members)})"


def _members(path: Path, changed: Iterable[Path]) -> list[str]:
    return sorted({each[len(path)] for each in changed if each[:-1][: len(path)] == path})


def _replaced(path: Path, values: Mapping[Path, str]) -> str:
    """The field at `path`, with `values` in place of it or of its members."""
    if not (members := _members(path, values)):
        return values.get(path, _read(path))
    updates = ", ".join(f"{_read((m,))} := {_replaced((*path, m), values)}" for m in members)
    return f"IF({_read(path)} IS NULL, NULL, struct_update({_read(path)}, {updates}))"
