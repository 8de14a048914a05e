"""Phone numbers hashed without their plus.

Such a digest is filed under its plain number for as long as any row holds that number.
"""

from sqlglot import exp

from onefold_common.identifiers.normalise import comparable, without_plus
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.spellings import Spellings
from onefold_common.profiles.state import Ledger
from onefold_common.profiles.tables import OVERRULES
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql

_ALIASES = """
    SELECT DISTINCT type, @digest AS digest, @compared AS compared FROM @spellings
    WHERE STARTS_WITH(value, '+')"""

_RULED = """
    SELECT @node AS node, verdict, type_name, value
    FROM (SELECT a.type, o.verdict, o.type_name, a.compared AS value
          FROM @overrules AS o JOIN @aliases AS a ON a.digest = o.value AND a.type = @type)"""

_REFILED = """
    SELECT p.* REPLACE (COALESCE(a.node, p.node) AS node)
    FROM @previous AS p LEFT JOIN (SELECT @of_digest AS old_node, @of_number AS node FROM @aliases)
        AS a ON a.old_node = p.old_node"""


def phone_aliases(warehouse: Warehouse, ledger: Ledger) -> exp.Table:
    """(type, digest, compared)."""
    value = sql("value")
    phones = Spellings.in_copies(warehouse, ledger, exact=True).every(Kinds(ledger).phones)
    return warehouse.store(
        "aliases",
        query(
            _ALIASES,
            spellings=phones,
            digest=without_plus(value),
            compared=comparable(value, "phone"),
        ),
    )


def verdicts_on_digests(warehouse: Warehouse, kinds: Kinds, aliases: exp.Table) -> exp.Query:
    """(node, verdict, type_name, value): a ruling on a digest holds for its number too."""
    return query(
        _RULED,
        node=kinds.node(),
        type=kinds.number_of(sql("o.type_name")),
        overrules=warehouse.internal(OVERRULES),
        aliases=aliases,
    )


def refiled(kinds: Kinds, previous: exp.Query, aliases: exp.Table) -> exp.Query:
    """Published identifiers (node, old_node, ...), each digest under the node that it has now."""
    nodes = {"of_digest": kinds.node(sql("digest")), "of_number": kinds.node(sql("compared"))}
    return query(_REFILED, previous=previous, aliases=aliases, **nodes)
