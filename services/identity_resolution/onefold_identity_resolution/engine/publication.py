"""Carries out a plan: copy, resolve, and make it all visible in one step."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sqlglot import exp

from onefold_common.contracts.checks import require_no_blockers
from onefold_common.contracts.configuration import Configuration
from onefold_common.errors import BadInput
from onefold_common.profiles import tables
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import links_shape, slot_columns
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.literals import literal_rows, no_rows
from onefold_common.warehouse.protocol import LOAD_COLUMN, Change, Layout, Warehouse
from onefold_common.warehouse.sql import Scalar, column, parse_ahead, query, sql
from onefold_identity_resolution.engine import (
    components,
    graph,
    grouping,
    resolution,
    shared,
    size_limits,
    ties,
)
from onefold_identity_resolution.engine.inspecting import CopyFailed
from onefold_identity_resolution.engine.loading import additions
from onefold_identity_resolution.engine.outputs import (
    claim_outputs,
    require_free_names,
    schema_rows,
    settle_outputs,
)
from onefold_identity_resolution.engine.planning import Plan, with_counts
from onefold_identity_resolution.engine.preparing import prepare
from onefold_identity_resolution.engine.profiles import Resolved, resolve_scope
from onefold_identity_resolution.engine.totals import all_profiles, with_totals
from onefold_identity_resolution.engine.user_model import (
    ModelField,
    identifier_fields,
    registered,
    resolve_model,
    users_table_name,
    watched_fields,
)
from onefold_identity_resolution.engine.user_table import UserTable
from onefold_identity_resolution.engine.verdicts import Inbox

STEPS = ("Copying rows", "Finding identifiers", "Linking people", "Publishing profiles")

_STAMPS = "SELECT * FROM @links AS l WHERE leads AND bpp_user_id IS NOT NULL AND @wanted"
_AMONG = "bpp_user_id IN (SELECT p.bpp_user_id FROM @profiles AS p)"


class Published(NamedTuple):
    ledger: Ledger
    rows_read: dict[str, int]
    merges: int = 0
    splits: int = 0


def publish(
    warehouse: Warehouse, plan: Plan, inbox: Inbox, on_step: Callable[[str], None]
) -> Published:
    configuration = registered(plan.ledger)
    if (
        plan.before is None
        or plan.before.configuration.user_model != plan.ledger.configuration.user_model
    ):
        require_no_blockers(configuration)  # now that the columns' real types are known
    model = resolve_model(plan.ledger, configuration)
    on_step(STEPS[0])
    require_free_names(warehouse, plan.ledger, plan.published)
    warehouse.prepare()
    try:
        changes = _copy(warehouse, plan)
        if plan.touches_rows:  # while the warehouse copies
            Kinds(plan.ledger).warm_up()
            parse_ahead(graph, shared, components, grouping, ties, size_limits, resolution)
        plan = with_counts(warehouse, plan)
    except BadInput as error:
        raise CopyFailed(error, plan.changes) from None

    ledger, resolved, must_purge = plan.ledger, None, bool(inbox.erasures)
    if plan.touches_rows or inbox.ids:
        on_step(STEPS[1])
        prepared = prepare(warehouse, plan, inbox, watched_fields(model))
        on_step(STEPS[2])
        ledger, resolved = prepared.ledger, resolve_scope(warehouse, plan, prepared)
        changes += prepared.changes + resolved.changes(warehouse)
        must_purge |= prepared.erased_rows

    on_step(STEPS[3])
    ledger = ledger.but(users_table=users_table_name(model))
    ledger, merges, splits = with_totals(warehouse, ledger, plan.before, resolved)
    ledger = _succeeding(plan.published, ledger)

    def in_turn() -> Iterator[Change]:
        """The later ones are built while the warehouse writes the links."""
        if plan.published and plan.before is None:
            for forgotten in (tables.OVERRULES, tables.ERASED_KEYS):
                yield Change(warehouse.internal(forgotten), exp.true())
        yield from changes
        yield from _users(warehouse, plan, ledger, model, resolved)
        claim_outputs(warehouse, ledger, plan.published)
        yield from _listings(warehouse, plan, ledger, configuration)

    warehouse.publish(
        in_turn() if plan.published else _into_empty_tables(in_turn()),
        only_if=query(
            "SELECT COALESCE(MAX(revision), 0) = @expected FROM @state",
            state=warehouse.internal(tables.STATE),
            expected=plan.ledger.revision,
        ),
    )
    if plan.published:
        settle_outputs(warehouse, ledger)
    if must_purge:
        warehouse.purge()
    rows_read = {change.stored.table.name: change.rows_read for change in plan.changes}
    return Published(ledger, rows_read, merges, splits)


def _copy(warehouse: Warehouse, plan: Plan) -> list[Change]:
    """Append the new loads. Returns the removal of those they replace, and of abandoned ones."""
    ledger, kinds = plan.ledger, Kinds(plan.ledger)
    wanted, removals = [], []
    reuses_keys = plan.before and plan.before.erasure_scopes and not plan.rehashed
    erased_keys = warehouse.internal(tables.ERASED_KEYS) if reuses_keys else None
    # The longest first: what comes next is prepared meanwhile.
    for change in sorted(plan.changes, key=lambda change: -(change.stored.source.rows or 0)):
        copy = warehouse.internal(change.stored.copy_name)
        exists = warehouse.columns(copy) is not None
        if change.added or not exists:
            wanted.append(
                additions(warehouse, kinds, change, plan.window, erased_keys, plan.is_large)
            )
        if exists and change.dead:
            between = "@load > @low AND @load < @high"
            dead = [
                sql(between, load=column(LOAD_COLUMN), low=low, high=high)
                for low, high in change.dead
            ]
            removals.append(Change(copy, remove=exp.or_(*dead), tidying=True))
    if plan.published is None or plan.published.width != ledger.width:
        wanted += _identity_tables(warehouse, ledger.width)
    if wanted:
        warehouse.append_all(wanted)
    return removals


def _identity_tables(warehouse: Warehouse, width: int) -> list[tuple[exp.Table, exp.Query, Layout]]:
    varied = ("source", "key", "leads", *slot_columns(range(width)))
    shapes = {**tables.SHAPES, tables.LINKS: {**links_shape(width), "bpp_user_id": "INT64"}}
    layouts = {tables.LINKS: Layout(cluster_by=("source", "key"), varied=varied)}
    return [
        (warehouse.internal(name), no_rows(shape), layouts.get(name, Layout()))
        for name, shape in shapes.items()
    ]


def _users(
    warehouse: Warehouse,
    plan: Plan,
    ledger: Ledger,
    model: list[ModelField],
    resolved: Resolved | None,
) -> list[Change]:
    """The touched profiles' rows; or, under a new model, every profile's in a new table."""
    table = warehouse.internal(ledger.users_table)
    is_new = plan.before is None or plan.before.users_table != ledger.users_table
    if resolved and not is_new:
        profiles, replaced = resolved.profiles, resolved.old_profiles
    elif is_new:
        profiles, replaced = all_profiles(warehouse, plan.before or ledger, resolved), exp.true()
    else:
        return []
    stamps = query(
        _STAMPS,
        links=warehouse.internal(tables.LINKS),  # as the changes before this one leave it
        wanted=replaced == exp.true() or sql(_AMONG, profiles=profiles),
    )
    rows = UserTable(warehouse, Kinds(ledger), stamps).rows(model, profiles)
    if is_new:
        varied = identifier_fields(model)
        warehouse.append_all(
            [(table, rows.limit(0), Layout(None, ("bpp_user_id",), varied=varied))]
        )
    return [Change(table, replaced, rows)]


def _listings(
    warehouse: Warehouse, plan: Plan, ledger: Ledger, configuration: Configuration
) -> Iterator[Change]:
    """The tables whose rows Python holds."""
    listed: dict[str, list[tuple[Scalar, ...]]] = {tables.STATE: list(ledger.pieces())}
    if plan.touches_rows:
        listed[tables.LOADS] = [(number,) for change in plan.changes for number in change.live]
    schema = schema_rows(configuration)
    if plan.before is None or schema != schema_rows(registered(plan.before)):
        listed[tables.SCHEMA_INFO] = schema
    for name, rows in listed.items():
        added = literal_rows(warehouse, tables.SHAPES[name], rows)
        yield Change(warehouse.internal(name), exp.true(), added)


def _into_empty_tables(changes: Iterable[Change]) -> Iterator[Change]:
    for change in changes:
        if change.remove != exp.true():
            yield change
        elif change.add:
            yield change._replace(remove=None)


def _succeeding(published: Ledger | None, ledger: Ledger) -> Ledger:
    def stored(ledger: Ledger) -> set[str]:
        return {ledger.users_table, *(table.copy_name for table in ledger.tables.values())}

    old = published or ledger
    unused = sorted(old.tables.keys() - ledger.tables.keys())
    return ledger.but(
        revision=ledger.revision + 1,
        obsolete_tables=tuple(sorted(stored(old) - stored(ledger))),
        obsolete_views=tuple(map(tables.stamped_view, unused)),
    )
