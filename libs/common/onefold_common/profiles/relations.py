"""Queries over a target's identifiers, for services that must not know how they are stored.

`key` is the same for every spelling of an identifier, and is all that is kept of an erased one.
"""

from sqlglot import exp

from onefold_common.contracts.configuration import Format
from onefold_common.identifiers.fingerprints import erasure_digest
from onefold_common.identifiers.normalise import comparable
from onefold_common.profiles.links import PLAINEST_VALUE
from onefold_common.profiles.lookup import Lookup
from onefold_common.profiles.tables import ERASED
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, union_all


def identifier_key(normal: exp.Expr, identifier_format: Format) -> exp.Expr:
    return erasure_digest(comparable(normal, identifier_format))


def profile_identifiers(warehouse: Warehouse, identifier_format: Format) -> exp.Query:
    """(bpp_user_id, type, value, key): a row for each identifier that is not set aside."""
    lookup = Lookup(warehouse)
    types = lookup.kinds.where(lambda kind: kind.format == identifier_format)
    return _identifiers(lookup, types, set_aside=False)


def set_aside_identifiers(warehouse: Warehouse) -> exp.Query:
    """(bpp_user_id, type, value, key). The profile is NULL where the value names nobody."""
    lookup = Lookup(warehouse)
    return _identifiers(lookup, lookup.kinds.where(bool), set_aside=True)


def erased_identifiers(warehouse: Warehouse) -> exp.Query:
    """(type, key)."""
    kinds = Lookup(warehouse).kinds
    return union_all([
        query(
            """SELECT @name AS type, digest AS key FROM @erased
               WHERE scope IN (@scopes) AND NOT bystander""",
            name=name,
            erased=warehouse.internal(ERASED),
            scopes=scopes,
        )
        for name, kind in kinds.types.items()
        if (scopes := kinds.erasure_scopes(kind))
    ] or [no_rows({"type": "STRING", "key": "STRING"})])  # fmt: skip


def _identifiers(lookup: Lookup, types: list[int], *, set_aside: bool) -> exp.Query:
    return query(
        f"""SELECT bpp_user_id, @name AS type, value, @key AS key
            FROM (SELECT ANY_VALUE(i.bpp_user_id) AS bpp_user_id, ANY_VALUE(i.type) AS number,
                         {PLAINEST_VALUE} AS value
                  FROM @mentions AS m JOIN @identifiers AS i ON i.node = m.node
                  WHERE m.type IN (@types) AND i.type IN (@types)
                    AND (i.reason IS NOT NULL) = @set_aside
                  GROUP BY m.node)""",
        name=lookup.kinds.pick(lambda kind: kind.name, "number"),
        key=lookup.kinds.pick(
            lambda kind: identifier_key(exp.column("value"), kind.format), "number"
        ),
        mentions=lookup.links.mentions("type", "value"),
        identifiers=lookup.identifiers,
        types=types,
        set_aside=set_aside,
    )
