"""GoogleSQL rendered for DuckDB, where sqlglot's own rendering is missing, wrong or slow."""

from collections.abc import Callable

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.generator import Generator
from sqlglot.generators.duckdb import DuckDBGenerator


def render(statement: exp.Expr) -> str:
    generator = DuckDBGenerator(dialect=_DIALECT)
    generator._dispatch = _HANDLERS  # sqlglot's compiled classes cannot be subclassed
    return generator.generate(statement)


def quoted(name: str) -> str:
    return render(exp.Identifier(this=name, quoted=True))


def literal(text: object) -> str:
    return render(exp.Literal.string(str(text)))


def _fingerprint(generator: Generator, node: exp.FarmFingerprint) -> str:
    # Any good hash serves. The engine notices when a DuckDB release changes this one.
    values = node.expressions
    if isinstance(values[0], exp.JSONFormat) and _is_named_struct(values[0].this):
        # GoogleSQL's way to hash several values.
        values = [pair.expression for pair in values[0].this.expressions]
    return f"CAST({generator.func('HASH', *values)} >> 1 AS BIGINT)"


def _is_named_struct(node: exp.Expr) -> bool:
    members = node.expressions if isinstance(node, exp.Struct) else []
    return bool(members) and all(isinstance(member, exp.PropertyEQ) for member in members)


def _lower_hex(generator: Generator, node: exp.LowerHex) -> str:
    if isinstance(node.this, exp.SHA2 | exp.SHA2Digest):
        return generator.func("SHA256", node.this.this)  # already lower-case hex
    return f"LOWER({generator.func('HEX', node.this)})"


def _safe(generator: Generator, node: exp.SafeFunc) -> str:
    if isinstance(node.this, exp.StrToTime):
        parsed = generator.func("TRY_STRPTIME", node.this.this, generator.format_time(node.this))
        return f"CAST({parsed} AS TIMESTAMPTZ)"
    return generator.func("TRY", node.this)


def _micros(generator: Generator, node: exp.UnixMicros) -> str:
    # Sessions run in UTC, so the cast would change nothing and cost a calendar look-up a row.
    moment = node.this
    if type(moment) is exp.Cast and isinstance(moment.this, exp.Column | exp.Dot):
        moment = moment.this
    return generator.func("EPOCH_US", moment)


def _from_epoch(generator: Generator, node: exp.UnixToTime) -> str:
    if node.args.get("scale") == exp.UnixToTime.MICROS:
        return generator.func("MAKE_TIMESTAMPTZ", node.this)
    return DuckDBGenerator.TRANSFORMS[exp.UnixToTime](generator, node)


def _right(generator: Generator, node: exp.Right) -> str:
    if node.expression == exp.Literal.number(1):  # twice as quick, as it does not count the text
        return f"({generator.sql(node.this)})[-1]"
    return generator.func("RIGHT", node.this, node.expression)


def _item(generator: Generator, node: exp.Bracket) -> str:
    # DuckDB counts from 1, and sqlglot allows for that only where it knows the index's type.
    first = node.args.get("offset")
    if first is None:
        return generator.bracket_sql(node)
    index = generator.sql(node.expressions[0])
    return f"({generator.sql(node.this)})[{index if first else f'({index}) + 1'}]"


def _comprehension(generator: Generator, select: exp.Expr, item: exp.Expr) -> str | None:
    """A subquery over a row's own arrays, as list functions: these need no join."""
    clauses = {name for name, value in select.args.items() if value}
    if "from_" not in clauses or clauses - {"expressions", "from_", "joins", "where"}:
        return None
    joins = select.args.get("joins") or []
    arrays = [select.args["from_"].this, *(join.this for join in joins)]
    if any(join.side or join.args.get("on") for join in joins) or not all(
        isinstance(array, exp.Unnest) and array.args.get("alias") and not array.args.get("offset")
        for array in arrays
    ):
        return None
    where = select.args.get("where")
    if any(part.find(exp.AggFunc, exp.Select, exp.Star) for part in (item, where) if part):
        return None
    result = generator.sql(item.unalias())
    for array in reversed(arrays):
        variable = generator.sql(array.args["alias"].columns[0])
        items = generator.sql(array.expressions[0])
        if array is not arrays[-1]:
            result = f"FLATTEN(LIST_TRANSFORM({items}, LAMBDA {variable}: {result}))"
            continue
        if where:
            items = f"LIST_FILTER({items}, LAMBDA {variable}: {generator.sql(where.this)})"
        result = f"LIST_TRANSFORM({items}, LAMBDA {variable}: {result})"
    return f"COALESCE({result}, [])"


def _array(generator: Generator, node: exp.Array) -> str:
    inner = node.expressions[0].unnest() if len(node.expressions) == 1 else None
    if isinstance(inner, exp.Select) and (
        listed := _comprehension(generator, inner, inner.expressions[0])
    ):
        return listed
    return DuckDBGenerator.TRANSFORMS[exp.Array](generator, node)


def _subquery(generator: Generator, node: exp.Subquery) -> str:
    select = node.this
    if isinstance(select, exp.Select) and len(select.expressions) == 1:
        least = select.expressions[0]
        if isinstance(least, exp.Min) and (listed := _comprehension(generator, select, least.this)):
            return f"LIST_MIN({listed})"
    return generator.subquery_sql(node)


_DIALECT = DuckDB()
_HANDLERS: dict[type[exp.Expr], Callable[..., str]] = {
    **DuckDBGenerator(dialect=_DIALECT)._dispatch,
    exp.FarmFingerprint: _fingerprint,
    exp.LowerHex: _lower_hex,
    exp.SafeFunc: _safe,
    exp.Array: _array,
    exp.Bracket: _item,
    exp.Right: _right,
    exp.Subquery: _subquery,
    exp.Length: lambda generator, node: generator.func("LENGTH", node.this),  # only of text
    exp.UnixMicros: _micros,
    exp.UnixToTime: _from_epoch,
}
