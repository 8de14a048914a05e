"""The links table: a row for each combination of identifiers that a source table holds.

A row has slots, strongest first. Each slot holds an identifier's `node`, its `proof`, its normal
`value`, and `field`: its type's number and its column's, in one integer. A table with an array of
identifiers, or more columns than fit, has a row for each pair instead, beside one that `leads`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from sqlglot import exp

from onefold_common.warehouse.literals import Shape
from onefold_common.warehouse.sql import query, sql, union_all

MAX_WIDTH = 8
FIELDS_PER_TYPE = 1000

ROW_SHAPE: Shape = {
    "source": "INT64",
    "key": "INT64",
    "leads": "BOOL",
    "first_seen": "INT64",  # microseconds; NULL if no row is dated
    "last_seen": "INT64",
    "row_count": "INT64",
}
SLOT_SHAPE: Shape = {"node": "INT64", "proof": "INT64", "field": "INT64", "value": "STRING"}


def links_shape(width: int) -> Shape:
    slots = {f"{name}_{slot}": kind for slot in range(width) for name, kind in SLOT_SHAPE.items()}
    return {**ROW_SHAPE, **slots}


def slot_column(name: str, slot: int) -> str:
    """The SQL for a slot's part, or for a column of the whole row."""
    if name == "type":
        return f"DIV(field_{slot}, {FIELDS_PER_TYPE})"
    return f"{name}_{slot}" if name in SLOT_SHAPE else name


@dataclass(frozen=True)
class Links:
    """Some rows in the shape of the links table."""

    relation: exp.Table | exp.Query
    width: int

    def select(self, condition: exp.Expr | None = None) -> exp.Query:
        text = f"SELECT {', '.join(links_shape(self.width))} FROM @links AS l WHERE @condition"
        return query(text, links=self.relation, condition=condition or exp.true())

    def mentions(self, *columns: str) -> exp.Query:
        """A row for each filled slot, with its `node` and the columns named."""
        return union_all([
            query(
                f"""SELECT {_listed(["node", *columns], slot)}
                    FROM @links AS l WHERE node_{slot} IS NOT NULL""",
                links=self.relation,
            )
            for slot in range(self.width)
        ])  # fmt: skip

    def pairs(self, *columns: str, of_each: Sequence[str] = ("type",)) -> exp.Query:
        """A row for each two identifiers on a row: `a`, the stronger, and `b`."""
        return union_all([
            query(
                f"""SELECT node_{a} AS a, node_{b} AS b, {_listed(of_each, a, "a_")},
                           {", ".join([_listed(of_each, b, "b_"), *columns])}
                    FROM @links AS l WHERE node_{a} <> node_{b}""",
                links=self.relation,
            )
            for a, b in combinations(range(self.width), 2)
        ])  # fmt: skip

    def holds(self, nodes: exp.Query | Sequence[int]) -> exp.Expr:
        """Whether a row holds one of the nodes. Never NULL."""
        tests = " OR ".join(f"node_{slot} IN (@nodes)" for slot in range(self.width))
        return sql(f"COALESCE({tests}, FALSE)", nodes=nodes)


def _listed(names: Sequence[str], slot: int, prefix: str = "") -> str:
    return ", ".join(f"{slot_column(name, slot)} AS {prefix}{name}" for name in names)


# Of an identifier's spellings, the plain one if any row had it.
PLAINEST_VALUE = "COALESCE(MIN(IF(LENGTH(value) = 64, NULL, value)), MIN(value))"
