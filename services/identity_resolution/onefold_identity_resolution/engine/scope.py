"""The links that a run resolves again."""

from typing import NamedTuple

from sqlglot import exp

from onefold_common.profiles.links import Links
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql, union_all


class Scope(NamedTuple):
    warehouse: Warehouse
    stored: Links  # as last published
    fresh: Links  # what they become
    superseded: exp.Table | None  # the stored links that go; None for all of them
    in_pairs: bool  # some keys have several rows, which move together

    def is_superseded(self) -> exp.Expr:
        if self.superseded is None:
            return exp.true()
        return sql("key IN (SELECT s.key FROM @keys AS s)", keys=self.superseded)

    def old(self) -> Links:
        return self.stored._replace(relation=self.superseded or self.stored.relation)

    def outside(self, condition: exp.Expr | None = None) -> Links:
        """The stored links that stay as they are."""
        stays = sql("@wanted AND NOT @goes", wanted=condition or True, goes=self.is_superseded())
        return self.stored.where(stays)

    def afterwards(self) -> Links:
        both = union_all([self.fresh.select(), self.outside().select()])
        return self.fresh._replace(relation=both)

    def with_fresh(self, rows: exp.Query) -> "Scope":
        stored = self.warehouse.store("links", rows)
        return self._replace(fresh=self.fresh._replace(relation=stored))

    def revisit(self, nodes: exp.Query) -> "Scope":
        """Take in every stored link that holds one of the nodes."""
        return self.take_in(self.stored.holds(nodes))

    def take_in(self, condition: exp.Expr) -> "Scope":
        if self.superseded is None:
            return self
        taken = self.outside(condition)
        if self.in_pairs:
            keys = query("SELECT t.key FROM @taken AS t", taken=taken.relation)
            taken = self.stored.where(sql("key IN (@keys)", keys=keys))
        rows = self.warehouse.store("revisited", query("SELECT * FROM @t", t=taken.relation))
        stored = self.warehouse.store_all({
            "links": union_all([self.fresh.select(), self.fresh._replace(relation=rows).select()]),
            "superseded": query(
                "SELECT * FROM @old UNION ALL SELECT * FROM @rows", old=self.superseded, rows=rows
            ),
        })  # fmt: skip
        fresh = self.fresh._replace(relation=stored["links"])
        return self._replace(fresh=fresh, superseded=stored["superseded"])

    def everything(self) -> "Scope":
        if self.superseded is None:
            return self
        return self.with_fresh(self.afterwards().select())._replace(superseded=None)
