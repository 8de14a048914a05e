"""Phone numbers hashed without their plus.

Such a digest is filed under its plain number for as long as any row holds that number.
"""

from sqlglot import exp

from onefold_common.identifiers.normalise import comparable, without_plus
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.spellings import Spellings
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql

_ALIASES = """
    SELECT DISTINCT type, @digest AS digest, @compared AS compared FROM @spellings
    WHERE STARTS_WITH(value, '+')"""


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
