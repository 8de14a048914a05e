"""What a publication will hold, worked out from metadata before anything is read."""

from collections import Counter
from itertools import count
from typing import NamedTuple

from onefold_common.contracts.columns import SourceTable
from onefold_common.contracts.configuration import Configuration, Table
from onefold_common.errors import BadInput
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import MAX_TYPES
from onefold_common.profiles.reading import Reading
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.protocol import Warehouse
from onefold_identity_resolution.engine.inspecting import counted
from onefold_identity_resolution.engine.loading import (
    TableChange,
    Window,
    load_numbers,
    plan_change,
)

# A table that grows by this many rows, and more than doubles, is quicker to link anew.
_MANY_ROWS = 100_000
_LARGE_SOURCE = 3_000_000


class Request(NamedTuple):
    configuration: Configuration
    datasource: str = ""
    window: Window | None = None
    without_events: bool = False  # the first reconciliation's first publication
    reload: bool = False
    start_over: bool = False
    salt: int = 0
    counts_as_run: bool = True


class Plan(NamedTuple):
    published: Ledger | None  # what the target holds
    before: Ledger | None  # the same, unless this publication starts over
    ledger: Ledger
    changes: list[TableChange]  # one for each table in `ledger`
    window: Window | None
    refiles_phones: bool = False

    @property
    def touches_rows(self) -> bool:
        return any(change.touches_rows for change in self.changes)

    @property
    def is_large(self) -> bool:
        """Whether time counts for more than the size of the copies."""
        return sum(table.source.rows or 0 for table in self.ledger.tables.values()) > _LARGE_SOURCE

    @property
    def rehashed(self) -> bool:
        before = self.before or self.ledger
        return (before.salt, before.hash_probe) != (self.ledger.salt, self.ledger.hash_probe)


def make_plan(
    warehouse: Warehouse,
    published: Ledger | None,
    request: Request,
    sound: dict[str, SourceTable],
    hash_probe: int,
) -> Plan:
    """A table that is not `sound` keeps what it has."""
    configuration = request.configuration
    names = Counter(table.name.lower() for table in configuration.used_tables)
    if alike := [t.name for t in configuration.used_tables if names[t.name.lower()] > 1]:
        raise BadInput(
            f"The names of the tables {' and '.join(alike)} differ only in letter case.",
            "Rename one, or mark it unused.",
        )
    before = None if request.start_over else published
    base = before or Ledger(configuration=configuration, hash_probe=hash_probe)
    if published and not before:
        kept = ("revision", "width", "erasure_scopes")
        base = base.model_copy(update={name: getattr(published, name) for name in kept})
    salt = max(base.salt, request.salt)
    rehash = (salt, hash_probe) != (base.salt, base.hash_probe)

    loads = load_numbers()
    taken = [stored.number for stored in published.tables.values()] if published else []
    table_numbers = count(max(taken, default=0) + 1)
    changes = []
    for table in configuration.used_tables:
        stored = base.tables.get(table.name)
        if live := sound.get(table.name):
            partial = table.type == "event" and request.window is not None
            change = plan_change(
                stored,
                table,
                live,
                _wanted_parts(warehouse, table, live, request),
                number=stored.number if stored else next(table_numbers),
                revision=base.revision + 1,
                numbers=loads,
                partial=partial,
                reload=request.reload or rehash,
            )
            changes.append(change)
        elif stored:
            types = {kind.name for kind in configuration.identifier_types}
            if rehash or any(f.identifier_type not in types for f in stored.table.fields):
                raise BadInput(
                    f"This run must read {table.name} again, and cannot.",
                    "Reconcile once every source table can be read.",
                )
            changes.append(TableChange(stored, {}))

    tables = {change.stored.table.name: change.stored for change in changes}
    if before and (
        _rules_differ(before.configuration, configuration)
        or before.tables.keys() - tables
        or (before.phone_rules and before.phone_rules != Kinds(before).phone_rules())
    ):
        changes = [change._replace(relink=True) for change in changes]
    type_numbers = dict(base.type_numbers)
    for kind in configuration.identifier_types:
        type_numbers.setdefault(kind.name, len(type_numbers))
    if len(type_numbers) > MAX_TYPES:
        raise BadInput(f"onefold takes at most {MAX_TYPES} identifier types.")
    ledger = base.but(
        configuration=configuration,
        datasource=request.datasource or base.datasource,
        type_numbers=type_numbers,
        tables=tables,
        salt=salt,
        hash_probe=hash_probe,
        history_loaded=base.history_loaded or bool(sound and request.window is None),
    )
    kinds = Kinds(ledger)
    width = max([base.width, *(Reading(stored, kinds).width for stored in tables.values())])
    ledger = ledger.but(width=width)
    return Plan(published, before, ledger, changes, request.window)


def with_counts(warehouse: Warehouse, plan: Plan) -> Plan:
    """The plan, adjusted to the rows that were copied."""
    kinds = Kinds(plan.ledger)
    changes = counted(warehouse, kinds, plan.changes)
    hashed_phones = plan.ledger.hashed_phones or any(c.holds_hashed_phones for c in changes)

    def has_phones(change: TableChange) -> bool:
        return any(kind.format == "phone" for _, kind in kinds.slots(change.stored.table))

    # One new plain number can give a name to a digest in any other row.
    refiles = hashed_phones and any(
        change.touches_rows and has_phones(change) for change in changes
    )
    changes = [
        change._replace(relink=True)
        if change.rows_read > max(_MANY_ROWS, 2 * change.stored.rows)
        or (refiles and has_phones(change))
        else change
        for change in changes
    ]
    ledger = plan.ledger.but(hashed_phones=hashed_phones, phone_rules=kinds.phone_rules())
    return plan._replace(ledger=ledger, changes=changes, refiles_phones=refiles)


def _wanted_parts(
    warehouse: Warehouse, table: Table, live: SourceTable, request: Request
) -> list[str]:
    parts = list(live.parts)
    if table.type == "event" and request.without_events:
        parts = []
    elif table.type == "event" and request.window and table.time_column and not table.time_format:
        parts = warehouse.source.parts_since(live, table.time_column, request.window.since)
    return [part.name for part in parts]


def _rules_differ(old: Configuration, new: Configuration) -> bool:
    """Whether stored links might be made or judged differently. A new type changes none."""

    def rules(configuration: Configuration) -> set[object]:
        return {
            ("region", configuration.default_phone_region),
            configuration.profile_limits,
            *(
                (
                    kind.name,
                    kind.role,
                    kind.format,
                    kind.guards,
                    kind.junk_values,
                    kind.junk_patterns,
                )
                for kind in configuration.identifier_types
            ),
        }

    return not rules(old) <= rules(new)
