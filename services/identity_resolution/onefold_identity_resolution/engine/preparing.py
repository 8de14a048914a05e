"""From a plan to the links that must be resolved, with editors' verdicts applied."""

from dataclasses import dataclass

from sqlglot import exp

from onefold_common.profiles import tables
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import Links
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Change, Warehouse
from onefold_common.warehouse.sql import query, union_all
from onefold_identity_resolution.engine import erasure
from onefold_identity_resolution.engine.changes import changed_links
from onefold_identity_resolution.engine.graph import HashCollision
from onefold_identity_resolution.engine.hashed_phones import phone_aliases
from onefold_identity_resolution.engine.keeping_out import KeptOut, keep_out
from onefold_identity_resolution.engine.planning import Plan
from onefold_identity_resolution.engine.region import widen
from onefold_identity_resolution.engine.scope import Scope
from onefold_identity_resolution.engine.verdicts import Inbox, current_overrules

# Past both, finding what a change can reach costs more than resolving everything.
_MANY_LINKS = 100_000
_LARGE_SHARE = 0.25

_NAMED = "SELECT r.node FROM @inbox AS r UNION ALL SELECT v.node FROM @verdicts AS v WHERE v.is_new"


@dataclass(frozen=True)
class Prepared:
    ledger: Ledger
    scope: Scope
    verdicts: exp.Table | exp.Query  # node, verdict
    walls: exp.Query  # node, reason
    changes: list[Change]
    erased_rows: bool


def prepare(
    warehouse: Warehouse, plan: Plan, inbox: Inbox, watched: dict[str, list[str]]
) -> Prepared:
    ledger = plan.ledger
    if inbox.erasures or ledger.erasure_scopes:
        scopes = erasure.all_scopes(ledger, plan.before or ledger)
        ledger = ledger.model_copy(update={"erasure_scopes": scopes})
    kinds = Kinds(ledger)
    stored = Links(warehouse.internal(tables.LINKS), ledger.width)
    aliases = phone_aliases(warehouse, ledger) if plan.refiles_phones else None
    scope = changed_links(warehouse, kinds, plan.changes, stored, watched, aliases)
    is_large = _inspect(scope, plan)
    changes = inbox.emptied(warehouse)

    erased = query("SELECT * FROM @erased", erased=warehouse.internal(tables.ERASED))
    erased_nodes = no_rows({"node": "INT64"})
    if inbox.erasures and plan.before:
        published = plan.before.model_copy(update={"erasure_scopes": ledger.erasure_scopes})
        condemned = erasure.condemn(warehouse, published, inbox)
        changes.append(Change(warehouse.internal(tables.ERASED), add=condemned.digests))
        erased, erased_nodes = union_all([erased, condemned.digests]), condemned.nodes
        scope = scope.revisit(erased_nodes)
    kept_out = keep_out(scope, ledger, erased) if ledger.erasure_scopes else KeptOut(scope, [])
    scope, changes = kept_out.scope, changes + kept_out.changes

    verdicts: exp.Table | exp.Query = no_rows({"node": "INT64", "verdict": "STRING"})
    overruling = bool(inbox.ids or kept_out.blocks)
    if overruling or ledger.overruled:
        verdicts = current_overrules(warehouse, kinds, inbox, erased_nodes, kept_out.blocks)
    if overruling:
        ledger = ledger.model_copy(update={"overruled": True})
        kept = query("SELECT verdict, type_name, value FROM @verdicts", verdicts=verdicts)
        changes.append(Change(warehouse.internal(tables.OVERRULES), remove=exp.true(), add=kept))
        named = query(_NAMED, inbox=inbox.rows(warehouse, kinds), verdicts=verdicts)
        scope = scope.revisit(named)

    walls = no_rows({"node": "INT64", "reason": "STRING"})
    if is_large:
        scope = scope.everything()
    elif scope.superseded is not None:
        scope, walls = widen(scope, kinds, verdicts)
    return Prepared(ledger, scope, verdicts, walls, changes, bool(kept_out.changes))


def _inspect(scope: Scope, plan: Plan) -> bool:
    """Whether the change is large. Raises HashCollision if one key stands for two combinations."""
    slots = range(scope.fresh.width)
    differs = " OR ".join(f"n.tag_{slot} <> o.tag_{slot}" for slot in slots)
    first = [f"COALESCE({', '.join(f'{row}.tag_{slot}' for slot in slots)})" for row in "no"]
    clashes = f"""(SELECT COUNT(*) FROM @fresh AS n JOIN @old AS o ON o.key = n.key
                   WHERE n.leads AND o.leads AND n.source NOT IN (@relinked)
                     AND ({differs} OR {first[0]} <> {first[1]}))"""
    ((links, repeats, stored, changed),) = scope.warehouse.rows(
        query(
            f"""SELECT COUNT(*), COUNT(*) - COUNT(DISTINCT key),
                       (SELECT COUNT(*) FROM @stored AS s), {clashes if scope.superseded else 0}
                FROM @fresh AS l WHERE leads""",
            fresh=scope.fresh.relation,
            stored=scope.stored.relation,
            old=scope.old().relation,
            relinked=[change.stored.number for change in plan.changes if change.relink] or [-1],
        )
    )
    if repeats or changed:
        raise HashCollision
    return bool(links > max(_MANY_LINKS, stored * _LARGE_SHARE))
