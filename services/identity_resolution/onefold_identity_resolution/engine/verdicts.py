"""What editors asked for through the inbox: block, trust, clear and erase."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from onefold_common.profiles.inbox import waiting_verdicts
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.tables import INBOX, OVERRULES, SHAPES
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Change, Warehouse
from onefold_common.warehouse.sql import query, sql, union_all

_KEYED = """
    SELECT *, @node AS node FROM (SELECT *, @type AS type FROM @rows AS r) WHERE type IS NOT NULL"""

_LATEST = """
    SELECT node, verdict, type_name, value, sent <> 0 AS is_new
    FROM (SELECT node, verdict, type_name, value, 0 AS sent FROM @stored
          UNION ALL SELECT node, verdict, type_name, value, -1 FROM @unless_overruled
          UNION ALL SELECT node, verdict, type_name, value, sent FROM @pending
          WHERE verdict <> 'erase')
    WHERE node NOT IN (@erased)
    QUALIFY ROW_NUMBER() OVER (PARTITION BY node ORDER BY sent DESC, verdict) = 1
        AND verdict <> 'clear'"""


class Inbox(NamedTuple):
    """The rows that were waiting when the run began."""

    ids: tuple[str, ...] = ()
    erasures: int = 0

    def rows(self, warehouse: Warehouse, kinds: Kinds) -> exp.Query:
        """(verdict, type, value, node, ...)."""
        waiting = query(
            "SELECT * FROM @inbox WHERE @listed",
            inbox=warehouse.internal(INBOX),
            listed=self._listed(),
        )
        return _keyed(kinds, waiting)

    def emptied(self, warehouse: Warehouse) -> list[Change]:
        return [Change(warehouse.internal(INBOX), remove=self._listed())] if self.ids else []

    def _listed(self) -> exp.Expr:
        return sql("id IN (@ids)", ids=self.ids) if self.ids else exp.false()


def read_inbox(warehouse: Warehouse) -> Inbox:
    verdicts = waiting_verdicts(warehouse)
    return Inbox(tuple(verdicts), list(verdicts.values()).count("erase"))


def current_overrules(
    warehouse: Warehouse,
    kinds: Kinds,
    inbox: Inbox,
    erased_nodes: exp.Query,
    implied: Sequence[exp.Query],
) -> exp.Table:
    """(node, verdict, type_name, value, is_new): the last word on each identifier.

    The `implied` ones, with the first four columns, apply where no editor has spoken.
    """
    return warehouse.store(
        "overrules",
        query(
            _LATEST,
            stored=_keyed(kinds, warehouse.internal(OVERRULES)),
            pending=inbox.rows(warehouse, kinds),
            unless_overruled=union_all([no_rows({"node": "INT64", **SHAPES[OVERRULES]}), *implied]),
            erased=erased_nodes,
        ),
    )


def _keyed(kinds: Kinds, rows: exp.Table | exp.Query) -> exp.Query:
    return query(_KEYED, node=kinds.node(), type=kinds.number_of(sql("type_name")), rows=rows)
