"""The links table: a row for each combination of identifiers that a source table holds.

A row has slots, strongest first. Each holds an identifier's `node` and a `tag`, which packs its
column's place, its type's number and its proof. Values stay in the copies. A table with an array of
identifiers, or more columns than fit, has a row for each pair instead, beside one that `leads`.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from sqlglot import exp

from onefold_common.identifiers.fingerprints import PROOF_BITS
from onefold_common.warehouse.literals import Shape
from onefold_common.warehouse.sql import query, sql, union_all

MAX_WIDTH = 8
TYPE_BITS = 10
MAX_TYPES = 1 << TYPE_BITS
MAX_COLUMNS = 1 << (31 - TYPE_BITS - PROOF_BITS)  # so that DuckDB can hold a tag in four bytes

ROW_SHAPE: Shape = {
    "source": "INT",
    "key": "INT64",
    "leads": "BOOL",
    "first_seen": "INT64",  # microseconds; NULL if no row is dated
    "last_seen": "INT64",
    "row_count": "INT64",
}
SLOT_COLUMNS: Shape = {"node": "INT64", "tag": "INT"}

_OF_SLOT = {
    "node": "node_{0}",
    "type": f"CAST((tag_{{0}} >> {PROOF_BITS}) & {MAX_TYPES - 1} AS SMALLINT)",
    "place": f"(tag_{{0}} >> {PROOF_BITS + TYPE_BITS})",
    "typed_proof": f"(tag_{{0}} & {(MAX_TYPES << PROOF_BITS) - 1})",
    "slot": "{0}",
}


def slot_columns(slots: range) -> Shape:
    return {f"{name}_{slot}": kind for slot in slots for name, kind in SLOT_COLUMNS.items()}


def links_shape(width: int) -> Shape:
    return {**ROW_SHAPE, **slot_columns(range(width))}


def of_slot(name: str, slot: int) -> str:
    """The SQL for a part of a slot, or for a column of the whole row."""
    return _OF_SLOT.get(name, name).format(slot)


def tag(proof: exp.Expr, type_number: int) -> exp.Expr:
    return sql("CAST(@proof AS INT) + @type", proof=proof, type=type_number << PROOF_BITS)


def placed(tag: exp.Expr, place: exp.Expr | int) -> exp.Expr:
    return sql("@tag + @place * @step", tag=tag, place=place, step=MAX_TYPES << PROOF_BITS)


class Links(NamedTuple):
    """Some rows in the shape of the links table."""

    relation: exp.Table | exp.Query
    width: int

    def select(self) -> exp.Query:
        """Without the `bpp_user_id` that published links have."""
        text = f"SELECT {', '.join(links_shape(self.width))} FROM @links AS l"
        return query(text, links=self.relation)

    def where(self, condition: exp.Expr) -> "Links":
        text = "SELECT * FROM @links AS l WHERE @condition"
        return Links(query(text, links=self.relation, condition=condition), self.width)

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

    def in_turn(self) -> exp.Query:
        """(source, key, node, type, turn): a key's strongest identifier has the least `turn`."""
        # Of an array's items, each stands in the second slot once for each that comes before it.
        return query(
            """SELECT source, key, node, type, place * 1000 + SUM(slot) AS turn FROM @mentions
               GROUP BY source, key, node, type, place""",
            mentions=self.mentions("source", "key", "type", "place", "slot"),
        )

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

    def keys_of(self, nodes: exp.Query | Sequence[int]) -> exp.Query:
        return query(
            "SELECT l.key FROM @links AS l WHERE @held", links=self.relation, held=self.holds(nodes)
        )


def _listed(names: Sequence[str], slot: int, prefix: str = "") -> str:
    return ", ".join(f"{of_slot(name, slot)} AS {prefix}{name}" for name in names)
