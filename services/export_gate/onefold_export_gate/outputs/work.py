"""The gate's two pieces of work in a warehouse."""

from sqlglot import exp

from onefold_common.contracts.exports import Output
from onefold_common.errors import BadInput, Outage
from onefold_common.exports.access import require_sendable
from onefold_common.exports.catalogue import Catalogue
from onefold_common.exports.inbox import filter_inbox, load_filter
from onefold_common.exports.subject import NotLoaded, Subject
from onefold_common.profiles.inbox import waiting_verdicts
from onefold_common.profiles.published import from_one_state
from onefold_common.profiles.relations import erased_identifiers
from onefold_common.profiles.state import require_ledger, stored_configuration
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query
from onefold_export_gate.messages import ExportsTidied, Tidy, WriteExport
from onefold_export_gate.outputs import erasure, saved_filters
from onefold_export_gate.outputs.rows import RunRows
from onefold_export_gate.outputs.storage import Storage


def write_export(warehouse: Warehouse, job: WriteExport) -> Output:
    _require_verdicts_applied(warehouse)  # before the writer lock, which applying them needs
    warehouse.prepare()
    scratch = from_one_state(warehouse, job.written.source.id, lambda _: _compute(warehouse, job))
    output = Storage(warehouse, job.written).keep(scratch, job.definition)
    warehouse.discard(scratch)
    return output


def _compute(warehouse: Warehouse, job: WriteExport) -> exp.Table:
    definition, written = job.definition, job.written
    # The registry may be ahead. This is the configuration by which the warehouse's rows were made.
    configuration = require_ledger(warehouse).configuration
    try:
        catalogue = Catalogue(configuration, definition.table)
        for name in definition.used_fields:
            catalogue.find(name)
    except BadInput:
        raise NotLoaded("A table or field that this export reads") from None
    require_sendable(definition, configuration, job.opened)
    subject = Subject(warehouse, configuration, definition.table)
    rows = RunRows(warehouse, subject, definition, load_filter(warehouse, definition.filter))
    if definition.table is None:
        selected = rows.of_profiles()
    else:
        selected = rows.of_new_events(written, Storage(warehouse, written).sent_events())
    scratch = warehouse.store("export", selected)
    _require_verdicts_applied(warehouse)  # one may have come in meanwhile
    return scratch


def _require_verdicts_applied(warehouse: Warehouse) -> None:
    """An accepted erasure or block is not in the profiles until an update empties the inbox."""
    if {"erase", "block"} & set(waiting_verdicts(warehouse).values()):
        raise Outage(
            "An erasure or a block has not been applied yet.",
            "Start an update, then run the export again.",
        )


def tidy(warehouse: Warehouse, job: Tidy) -> ExportsTidied:
    deleted = [written for written in job.written if written.deleted]
    for written in deleted:
        Storage(warehouse, written).drop()
    ended = job.source.id if job.ended else ""
    saved_filters.drop_unused(warehouse, job.filters_in_use, ended, job.time)
    dropped = tuple(written.storage for written in deleted)
    tidied = ExportsTidied(source_id=job.source.id, dropped=dropped)

    configuration = None if job.ended else stored_configuration(warehouse)
    if configuration is None:
        return tidied
    count = query("SELECT COUNT(*) FROM @erased", erased=erased_identifiers(warehouse))
    ((erasures,),) = warehouse.rows(count)
    # On DuckDB a purge rewrites the whole file, and every reader waits.
    holds_anything = job.written or warehouse.columns(filter_inbox(warehouse))
    if erasures != job.erasures and holds_anything:
        for written in job.written:
            erasure.forget_profiles(warehouse, Storage(warehouse, written).table)
        saved_filters.forget_values(warehouse, configuration)
        warehouse.purge()
    return tidied.but(erasures=erasures)
