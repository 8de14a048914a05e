"""Queries over a target's identifiers, for services that must not know how they are stored.

`key` is the same for every spelling of an identifier, and is all that is kept of an erased one.
"""

from sqlglot import exp

from onefold_common.contracts.configuration import Format
from onefold_common.identifiers.fingerprints import erasure_digest
from onefold_common.identifiers.normalise import comparable
from onefold_common.profiles.lookup import Lookup
from onefold_common.profiles.tables import ERASED
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql, union_all


def identifier_key(normal: exp.Expr, identifier_format: Format) -> exp.Expr:
    return erasure_digest(comparable(normal, identifier_format))


def profile_identifiers(warehouse: Warehouse, identifier_format: Format) -> exp.Query:
    """(bpp_user_id, type, value, key): a row for each identifier that is not set aside."""
    lookup = Lookup(warehouse)
    types = lookup.kinds.where(lambda kind: kind.format == identifier_format)
    typed = lookup.identifiers(sql("type IN (@types)", types=types))
    usable = query("SELECT * FROM @typed WHERE reason IS NULL", typed=typed)
    return _spelled(lookup, usable, lookup.spellings.of_types(types))


def set_aside_identifiers(warehouse: Warehouse) -> exp.Query:
    """(bpp_user_id, type, value, key). The profile is NULL where the value names nobody."""
    lookup = Lookup(warehouse)
    aside = query("SELECT * FROM @notes WHERE reason IS NOT NULL", notes=lookup.notes)
    nodes = query("SELECT i.node FROM @aside AS i", aside=aside)
    return _spelled(lookup, aside, lookup.spellings.on_rows(lookup.links.keys_of(nodes), nodes))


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


def _spelled(lookup: Lookup, identifiers: exp.Query, spelled: exp.Query) -> exp.Query:
    kinds, value = lookup.kinds, exp.column("value", "s")
    return query(
        """SELECT i.bpp_user_id, @name AS type, s.value, @key AS key
            FROM @spelled AS s JOIN @identifiers AS i ON i.node = s.node""",
        name=kinds.pick(lambda kind: kind.name, "s.type"),
        key=kinds.pick(lambda kind: identifier_key(value, kind.format), "s.type"),
        spelled=spelled,
        identifiers=identifiers,
    )
