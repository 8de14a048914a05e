"""What the rules would make of rows that hold erased identifiers, and so which rows must go.

The scope is resolved on trial with those rows in it, so that the guards have their say. A profile
that holds an erased strong identifier is the erased person, come back: their history, say.
"""

from typing import NamedTuple

from sqlglot import exp

from onefold_common.profiles.identifiers import identifiers
from onefold_common.warehouse.sql import Filling, query, sql
from onefold_identity_resolution.engine.resolution import Resolution
from onefold_identity_resolution.engine.scope import Scope

# Had these rows come before the erasure, the identifier would have been known to name nobody.
_RELEASED = """
    SELECT node FROM @marks
    WHERE erased AND node IN (@nameless)
      AND node NOT IN (SELECT x.node FROM @aside AS x WHERE x.reason = 'blocked')"""

_KIN = """
    SELECT m.node, m.type, m.label, k.node IS NOT NULL AS marked
    FROM @members AS m LEFT JOIN @marks AS k ON k.node = m.node
    WHERE m.label IN (
        SELECT label FROM @members
        WHERE type IN (@strong) AND node IN (SELECT e.node FROM @marks AS e WHERE e.erased))"""

_ESTABLISHED = """
    SELECT i.node FROM @identifiers AS i JOIN @users AS u ON u.bpp_user_id = i.bpp_user_id
    WHERE NOT u.is_anonymous"""

# Nobody asked for these to be erased, so any doubt spares them: a known person's account among
# them, or an account that only an address ties to the erased person.
_GONE = """
    WITH kin AS (SELECT *, node IN (@established) AS established FROM @kin)
    SELECT node, TRUE AS newly FROM kin
    WHERE NOT marked AND NOT established AND label IN (
        SELECT label FROM kin GROUP BY label
        HAVING NOT LOGICAL_OR(NOT marked AND established AND type IN (@strong))
           AND (LOGICAL_OR(marked AND type IN (@accounts)) OR NOT LOGICAL_OR(type IN (@accounts))))
    UNION ALL
    SELECT node, FALSE FROM @marks WHERE erased AND node NOT IN (@released)"""

# Shared identifiers are passed over, as they are when a row is given to a person.
_DROPPED = """
    SELECT DISTINCT source, key
    FROM (SELECT m.source, m.key, i.label, g.node IS NOT NULL AS gone,
                 m.type IN (@strong) AS strong,
                 ROW_NUMBER() OVER (PARTITION BY m.key ORDER BY m.turn) AS turn,
                 FIRST_VALUE(i.label) OVER (PARTITION BY m.key ORDER BY m.turn) AS owner
          FROM @mentions AS m JOIN @members AS i ON i.node = m.node
          LEFT JOIN @gone AS g ON g.node = m.node
          WHERE i.label IS NOT NULL OR g.node IS NOT NULL)
    WHERE gone AND (strong OR turn = 1 OR label = owner AND label IN (
        SELECT p.label FROM @profiles AS p WHERE NOT p.has_strong))"""

_BYSTANDERS = """
    SELECT node FROM @mentions
    WHERE key IN (SELECT d.key FROM @dropped AS d) AND node IN (@nameless)
      AND node NOT IN (SELECT g.node FROM @gone AS g)"""


class Returning(NamedTuple):
    gone: exp.Table  # node, newly: the erased identifiers, with those that turn out to be theirs
    dropped: exp.Table  # source, key
    released: exp.Query  # node: erased identifiers that turn out to be shared
    bystanders: exp.Query  # node: the shared identifiers on the dropped rows


def judge(scope: Scope, trial: Resolution, marks: exp.Table, users: exp.Table | None) -> Returning:
    """`marks` has (node, erased). `users` is the published user table, if its IDs still hold."""
    warehouse, kinds, fresh = scope.warehouse, trial.graph.kinds, scope.fresh
    known: dict[str, Filling] = {"members": trial.members, "strong": kinds.strong}
    released = query(_RELEASED, marks=marks, aside=trial.aside, nameless=trial.nameless)
    kin = warehouse.store("kin", query(_KIN, marks=marks, **known))
    established = query("SELECT node FROM @kin WHERE FALSE", kin=kin)
    if users:
        among = sql("node IN (SELECT k.node FROM @kin AS k)", kin=kin)
        published = identifiers(warehouse, scope.old(), among)
        established = query(_ESTABLISHED, identifiers=published, users=users)
    gone = warehouse.store(
        "gone",
        query(
            _GONE,
            kin=kin,
            established=established,
            marks=marks,
            released=released,
            strong=kinds.strong,
            accounts=kinds.accounts,
        ),
    )
    keys = fresh.keys_of(query("SELECT g.node FROM @gone AS g", gone=gone))
    mentions = fresh.where(sql("key IN (@keys)", keys=keys)).in_turn()
    dropped = warehouse.store(
        "dropped", query(_DROPPED, mentions=mentions, gone=gone, profiles=trial.profiles, **known)
    )
    bystanders = query(
        _BYSTANDERS,
        mentions=fresh.mentions("key"),
        dropped=dropped,
        gone=gone,
        nameless=trial.nameless,
    )
    return Returning(gone, dropped, released, bystanders)
