"""From a plan to the links that must be resolved, with editors' verdicts applied."""

from dataclasses import dataclass

from sqlglot import exp

from onefold_common.profiles import tables
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import Links, slot_column
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Change, Warehouse
from onefold_common.warehouse.sql import column, query, sql, union_all
from onefold_identity_resolution.engine import erasure, hashed_phones
from onefold_identity_resolution.engine.changes import changed_links
from onefold_identity_resolution.engine.graph import HashCollision
from onefold_identity_resolution.engine.planning import Plan
from onefold_identity_resolution.engine.region import widen
from onefold_identity_resolution.engine.scope import Scope
from onefold_identity_resolution.engine.verdicts import Inbox, current_overrules

# Past both, finding what a change can reach costs more than resolving everything.
_MANY_LINKS = 100_000
_LARGE_SHARE = 0.25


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
    ledger = erasure.with_current_scopes(plan.ledger) if inbox.erasures else plan.ledger
    kinds, identifiers = Kinds(ledger), warehouse.internal(tables.IDENTIFIERS)
    stored = Links(warehouse.internal(tables.LINKS), ledger.width)
    scope = changed_links(warehouse, kinds, plan.changes, stored, watched)
    is_large, has_digests = _inspect(scope, kinds, plan)
    changes = inbox.emptied(warehouse)

    erased: exp.Table | exp.Query = warehouse.internal(tables.ERASED)
    erased_nodes = no_rows({"node": "INT64"})
    if inbox.erasures:
        condemned = erasure.condemn(
            warehouse, ledger, inbox.rows(warehouse, kinds), identifiers, stored
        )
        changes.append(Change(warehouse.internal(tables.ERASED), add=condemned.digests))
        erased = union_all([query("SELECT * FROM @erased", erased=erased), condemned.digests])
        erased_nodes = condemned.nodes

    verdicts: exp.Table | exp.Query = no_rows({"node": "INT64", "verdict": "STRING"})
    if inbox.ids or ledger.overruled:
        verdicts = current_overrules(warehouse, kinds, inbox, erased_nodes)
    if inbox.ids:
        kept = query("SELECT verdict, type_name, value FROM @verdicts", verdicts=verdicts)
        changes.append(Change(warehouse.internal(tables.OVERRULES), remove=exp.true(), add=kept))
        named = query("SELECT r.node FROM @rows AS r", rows=inbox.rows(warehouse, kinds))
        scope = scope.revisit(union_all([named, erased_nodes]))

    deletions = []
    if ledger.erasure_scopes:
        scope, dropped = erasure.keep_out(scope, kinds, erased)
        deletions = _deletions(warehouse, ledger, dropped)
    ledger = ledger.model_copy(
        update={
            "overruled": ledger.overruled or len(inbox.ids) > inbox.erasures,
            "hashed_phones": ledger.hashed_phones or has_digests,
        }
    )
    if ledger.hashed_phones:
        scope = hashed_phones.refile(scope, kinds)

    walls = no_rows({"node": "INT64", "reason": "STRING"})
    if is_large:
        scope = scope.everything()
    elif scope.superseded is not None:
        scope, walls = widen(scope, kinds, identifiers, verdicts)
    return Prepared(ledger, scope, verdicts, walls, changes + deletions, bool(deletions))


def _inspect(scope: Scope, kinds: Kinds, plan: Plan) -> tuple[bool, bool]:
    """Whether the change is large, and whether it holds hashed phone numbers."""
    slots = range(scope.fresh.width)
    digest = " OR ".join(
        f"{slot_column('type', slot)} IN (@phones) AND LENGTH(value_{slot}) = 64" for slot in slots
    )
    differs = " OR ".join(f"n.value_{slot} <> o.value_{slot}" for slot in slots)
    first = [f"COALESCE({', '.join(f'{row}.value_{slot}' for slot in slots)})" for row in "no"]
    clashes = f"""(SELECT COUNT(*) FROM @fresh AS n JOIN @old AS o ON o.key = n.key
                   WHERE n.leads AND o.leads AND n.source NOT IN (@relinked)
                     AND ({differs} OR {first[0]} <> {first[1]}))"""
    whole = scope.superseded is None
    ((links, repeats, digests, stored, changed),) = scope.warehouse.rows(
        query(
            f"""SELECT COUNT(*), COUNTIF(leads) - COUNT(DISTINCT key), COUNTIF(({digest}) IS TRUE),
                       (SELECT COUNT(*) FROM @stored AS s), {0 if whole else clashes}
                FROM @fresh AS l""",
            fresh=scope.fresh.relation,
            stored=scope.stored.relation,
            old=scope.old().relation,
            phones=kinds.phones,
            relinked=[change.stored.number for change in plan.changes if change.relink] or [-1],
        )
    )
    if repeats or changed:
        raise HashCollision
    return links > max(_MANY_LINKS, stored * _LARGE_SHARE), bool(digests)


def _deletions(warehouse: Warehouse, ledger: Ledger, dropped: exp.Table) -> list[Change]:
    sources = warehouse.rows(query("SELECT DISTINCT source FROM @dropped", dropped=dropped))
    if not sources:
        return []
    keys = query("SELECT d.key FROM @dropped AS d", dropped=dropped)
    erased = sql("@key IN (@keys)", key=column(tables.KEY_COLUMN), keys=keys)
    return [Change(warehouse.internal(tables.ERASED_KEYS), add=keys)] + [
        Change(warehouse.internal(stored.copy_name), remove=erased)
        for stored in ledger.tables.values()
        if (stored.number,) in sources
    ]
