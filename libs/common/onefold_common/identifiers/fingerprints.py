"""The integer keys that stand for identifiers, and the proofs that expose their collisions."""

from collections.abc import Sequence

from sqlglot import exp

from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql

PROOF_BITS = 14


def fingerprint(
    texts: Sequence[exp.Expr], others: Sequence[exp.Expr | str | int] = (), salt: int = 0
) -> exp.Expr:
    """64 bits for several values. A collision is answered with the next salt."""
    values = [*others, *texts, *map(realigned, texts)]
    # The JSON holds the names too, so they must not be those of whichever columns are passed.
    members = [
        exp.PropertyEQ(this=exp.to_identifier(f"v{place}"), expression=sql("@value", value=value))
        for place, value in enumerate(values)
    ]
    together = sql("TO_JSON_STRING(STRUCT(@members))", members=members)
    if salt:  # DuckDB's quick hash would collide again under any salt
        together = sql("TO_HEX(SHA256(CONCAT(@salt, @text)))", salt=str(salt), text=together)
    return sql("FARM_FINGERPRINT(@together)", together=together)


def realigned(text: exp.Expr) -> exp.Expr:
    """DuckDB's hash often misses two changes eight bytes apart, but not at both alignments."""
    return sql("CONCAT('####', @text)", text=text)


def node(type_name: exp.Expr | str, comparable: exp.Expr, salt: int) -> exp.Expr:
    """An identifier's key in the graph."""
    return sql(
        "IF(@value IS NULL, NULL, @key)",
        value=comparable,
        key=fingerprint([comparable], [type_name], salt),
    )


def proof(comparable: exp.Expr) -> exp.Expr:
    """More bits: one node with two proofs is two identifiers."""
    return sql(
        "IF(@value IS NULL, NULL, FARM_FINGERPRINT(CONCAT('###', @value)) & @mask)",
        value=comparable,
        mask=(1 << PROOF_BITS) - 1,
    )


def erasure_digest(comparable: exp.Expr) -> exp.Expr:
    """What is kept of an erased identifier, to know it again. The same on every engine."""
    return sql("TO_HEX(SHA256(CONCAT('erased:', @value)))", value=comparable)


def probe(warehouse: Warehouse) -> int:
    """Changes if the engine's hash does."""
    key = fingerprint([sql("'a value that is too long to be inlined'")], [1, "short"])
    ((number,),) = warehouse.rows(query("SELECT @key", key=key))
    return int(number)
