"""From a plan to the links that must be resolved, with editors' verdicts applied."""

from typing import NamedTuple

from sqlglot import exp

from onefold_common.profiles import tables
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import Links
from onefold_common.profiles.spellings import Spellings
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Change, Warehouse
from onefold_common.warehouse.sql import query, union_all
from onefold_identity_resolution.engine import erasure
from onefold_identity_resolution.engine.changes import changed_links
from onefold_identity_resolution.engine.graph import HashCollision
from onefold_identity_resolution.engine.hashed_phones import phone_aliases, verdicts_on_digests
from onefold_identity_resolution.engine.keeping_out import keep_out
from onefold_identity_resolution.engine.planning import Plan
from onefold_identity_resolution.engine.region import widen
from onefold_identity_resolution.engine.resolution import Resolution, resolve
from onefold_identity_resolution.engine.scope import Scope
from onefold_identity_resolution.engine.verdicts import Inbox, current_overrules

# Past both, finding what a change can reach costs more than resolving everything.
_MANY_LINKS = 100_000
_LARGE_SHARE = 0.25

_NAMED = "SELECT r.node FROM @inbox AS r UNION ALL SELECT v.node FROM @verdicts AS v WHERE v.is_new"

_REPEATED_KEYS = """
    SELECT COUNT(*) FROM @fresh AS l WHERE leads HAVING COUNT(*) > COUNT(DISTINCT key)"""

_Surrounded = tuple[Scope, exp.Query, exp.Table | exp.Query]  # with its walls and verdicts


class Prepared(NamedTuple):
    ledger: Ledger
    scope: Scope
    verdicts: exp.Table | exp.Query  # node, verdict
    walls: exp.Query  # node, reason
    aliases: exp.Table | None  # if hashed phone numbers are filed anew
    changes: list[Change]
    erased_rows: bool


def prepare(
    warehouse: Warehouse, plan: Plan, inbox: Inbox, watched: dict[str, list[str]]
) -> Prepared:
    ledger = plan.ledger
    if inbox.erasures or ledger.erasure_scopes:
        scopes = erasure.all_scopes(ledger, plan.before or ledger)
        ledger = ledger.but(erasure_scopes=scopes)
    kinds = Kinds(ledger)
    stored = Links(warehouse.internal(tables.LINKS), ledger.width)
    aliases = phone_aliases(warehouse, ledger) if plan.refiles_phones else None
    scope = changed_links(warehouse, kinds, plan.changes, stored, watched, aliases)
    is_large = _inspect(scope, plan)
    changes = inbox.emptied(warehouse)

    erased = query("SELECT * FROM @erased", erased=warehouse.internal(tables.ERASED))
    erased_nodes = no_rows({"node": "INT64"})
    if inbox.erasures and plan.before:
        published = plan.before.but(erasure_scopes=ledger.erasure_scopes)
        condemned = erasure.condemn(warehouse, published, inbox)
        changes.append(Change(warehouse.internal(tables.ERASED), add=condemned.digests))
        erased, erased_nodes = union_all([erased, condemned.digests]), condemned.nodes
        scope = scope.revisit(erased_nodes)

    implied = (
        [verdicts_on_digests(warehouse, kinds, aliases)] if aliases and ledger.overruled else []
    )

    def surrounded(scope: Scope, implied: list[exp.Query]) -> _Surrounded:
        verdicts: exp.Table | exp.Query = no_rows({"node": "INT64", "verdict": "STRING"})
        if inbox.ids or implied or ledger.overruled:
            verdicts = current_overrules(warehouse, kinds, inbox, erased_nodes, implied)
        if inbox.ids or implied:
            named = query(_NAMED, inbox=inbox.rows(warehouse, kinds), verdicts=verdicts)
            scope = scope.revisit(named)
        if is_large or scope.superseded is None:
            return scope.everything(), no_rows({"node": "INT64", "reason": "STRING"}), verdicts
        return *widen(scope, kinds, verdicts), verdicts

    def try_out(scope: Scope, blocks: exp.Query) -> tuple[Scope, Resolution]:
        scope, walls, verdicts = surrounded(scope, [*implied, blocks])
        spellings = Spellings.in_copies(warehouse, ledger, exact=True)
        return scope, resolve(warehouse, ledger, scope.fresh, spellings, verdicts, walls)

    erased_rows = False
    if ledger.erasure_scopes:
        users = warehouse.internal(plan.before.users_table) if plan.before else None
        kept_out = keep_out(scope, ledger, erased, users, try_out)
        scope, changes = kept_out.scope, changes + kept_out.changes
        if kept_out.blocks:
            implied, erased_rows = [*implied, kept_out.blocks], True

    scope, walls, verdicts = surrounded(scope, implied)
    if inbox.ids or implied:
        ledger = ledger.but(overruled=True)
        kept = query("SELECT verdict, type_name, value FROM @verdicts", verdicts=verdicts)
        changes.append(Change(warehouse.internal(tables.OVERRULES), remove=exp.true(), add=kept))
    return Prepared(ledger, scope, verdicts, walls, aliases, changes, erased_rows)


def _inspect(scope: Scope, plan: Plan) -> bool:
    """Whether the change is large. Raises HashCollision if one key stands for two combinations."""
    if scope.superseded is None:
        scope.warehouse.forbid(query(_REPEATED_KEYS, fresh=scope.fresh.relation), HashCollision())
        return True
    slots = range(scope.fresh.width)
    differs = " OR ".join(f"n.tag_{slot} <> o.tag_{slot}" for slot in slots)
    first = [f"COALESCE({', '.join(f'{row}.tag_{slot}' for slot in slots)})" for row in "no"]
    ((links, stored, repeats, changed),) = scope.warehouse.rows(
        query(
            f"""SELECT (SELECT COUNT(*) FROM @fresh AS l WHERE leads),
                       (SELECT COUNT(*) FROM @stored AS s), @repeated, COUNT(*)
                FROM @fresh AS n JOIN @old AS o ON o.key = n.key
                WHERE n.leads AND o.leads AND n.source NOT IN (@relinked)
                  AND ({differs} OR {first[0]} <> {first[1]})""",
            fresh=scope.fresh.relation,
            repeated=query(_REPEATED_KEYS, fresh=scope.fresh.relation),
            stored=scope.stored.relation,
            old=scope.old().relation,
            relinked=[change.stored.number for change in plan.changes if change.relink] or [-1],
        )
    )
    if repeats or changed:
        raise HashCollision
    return bool(links > max(_MANY_LINKS, stored * _LARGE_SHARE))
