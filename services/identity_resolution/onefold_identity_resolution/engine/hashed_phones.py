"""Phone numbers hashed without their plus.

Such a digest is filed under its plain number for as long as any row holds that number.
"""

from sqlglot import exp

from onefold_common.identifiers.fingerprints import proof
from onefold_common.identifiers.normalise import without_plus
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import ROW_SHAPE, slot_column
from onefold_common.warehouse.sql import query, sql
from onefold_identity_resolution.engine.scope import Scope

_MISFILED = """
    WITH phones AS (SELECT DISTINCT node, type, value, proof FROM @mentions WHERE type IN (@phones)),
    digests AS (SELECT node AS filed, type, value, @node AS node, @proof AS proof FROM phones
                WHERE LENGTH(value) = 64),
    plain AS (SELECT type, @bare_digest AS value, node, proof FROM phones)
    SELECT d.filed, d.type, d.value, COALESCE(p.node, d.node) AS node,
           COALESCE(p.proof, d.proof) AS proof
    FROM digests AS d LEFT JOIN plain AS p ON p.type = d.type AND p.value = d.value
    WHERE d.filed <> COALESCE(p.node, d.node)"""


def refile(scope: Scope, kinds: Kinds) -> Scope:
    value = exp.column("value")
    misfiled = scope.warehouse.store(
        "misfiled",
        query(
            _MISFILED,
            mentions=scope.afterwards().mentions("type", "value", "proof"),
            phones=kinds.phones,
            node=kinds.node(value),
            proof=proof(sql("type"), value),
            bare_digest=without_plus(value),
        ),
    )
    scope = scope.revisit(query("SELECT m.filed FROM @misfiled AS m", misfiled=misfiled))
    slots = range(scope.fresh.width)
    columns = ", ".join(
        f"""COALESCE(m{slot}.node, node_{slot}) AS node_{slot},
            COALESCE(m{slot}.proof, proof_{slot}) AS proof_{slot}, field_{slot}, value_{slot}"""
        for slot in slots
    )
    joins = " ".join(
        f"""LEFT JOIN @misfiled AS m{slot} ON m{slot}.filed = node_{slot}
            AND m{slot}.value = value_{slot} AND m{slot}.type = {slot_column("type", slot)}"""
        for slot in slots
    )
    text = f"SELECT {', '.join(ROW_SHAPE)}, {columns} FROM @fresh AS l {joins}"
    return scope.with_fresh(query(text, fresh=scope.fresh.relation, misfiled=misfiled))
