"""`onefold analyze`."""

import os
from collections.abc import Callable

from onefold.places import opened
from onefold.terminal import Step, complain, counted, progress, say, say_json, table
from onefold_common.contracts.checks import blockers, warnings
from onefold_common.contracts.configuration import Configuration
from onefold_common.errors import UnreadableTable
from onefold_common.warehouse.protocol import Warehouse


def analyze(source: str, /, *, json: bool = False, memory_limit: str | None = None) -> None:
    """Draft a configuration from a dataset. Nothing is written.

    Args:
        source: A folder of CSV, Parquet or JSON Lines files, a .duckdb file, or
            bigquery://PROJECT/DATASET.
        json: Print the draft as the document that `reconcile --config` reads.
        memory_limit: Such as 2GiB. Past it, DuckDB spills to disk.
    """
    with opened(source, None, memory_limit) as warehouse, progress() as show:
        configuration = drafted(warehouse, show)
    warn_of_skips(configuration)
    if json:
        say_json(configuration.model_dump_json(indent=2))
    else:
        say(*_summary(configuration))


def drafted(warehouse: Warehouse, show: Callable[[Step], None]) -> Configuration:
    from onefold_analyzer import analysis

    labeller = None
    if os.environ.get("ONEFOLD_LLM_BASE_URL"):  # settings and logs are slow to import
        from onefold_analyzer.labels.model import labeller_from
        from onefold_common.logging import configure_logging
        from onefold_common.settings import read_settings

        configure_logging("warning")
        labeller = labeller_from(read_settings())
    configuration = analysis.analyze(warehouse, labeller=labeller, on_progress=show)
    if all(table.skipped for table in configuration.tables):
        _require_a_readable_table(warehouse)
    return configuration


def warn_of_skips(configuration: Configuration) -> None:
    for skipped in configuration.tables:
        if skipped.skipped:
            complain(f"warning: {skipped.name} was not analysed. {skipped.skipped}")


def _require_a_readable_table(warehouse: Warehouse) -> None:
    faults = []
    for name in warehouse.source.tables():
        try:
            warehouse.source.describe(name)
            return
        except UnreadableTable as fault:
            faults.append(fault)
    raise faults[0]


def _summary(configuration: Configuration) -> list[str]:
    used, kinds = configuration.used_tables, configuration.identifier_types
    lines = table(
        ("Table", "Type", "Rows", "Time column", "Identifiers"),
        [
            (
                each.name,
                each.type,
                "" if each.rows is None else each.rows,
                each.time_column or "",
                ", ".join(field.name for field in each.identifier_fields),
            )
            for each in sorted(configuration.tables, key=lambda each: each.type, reverse=True)
            if each.type != "unused"
        ]
        + [
            (each.name, each.type, each.rows or 0, "", "")
            for each in configuration.tables
            if each.type == "unused"
        ],
    )
    columns: dict[str | None, list[str]] = {kind.name: [] for kind in kinds}
    doubts = [
        (each.name, each.evidence) for each in (*configuration.tables, *kinds) if each.doubtful
    ]
    for each in used:
        for field in each.fields:
            columns.get(field.identifier_type, []).append(f"{each.name}.{field.name}")
            doubts += [(f"{each.name}.{field.name}", field.evidence)] * field.doubtful
    if kinds:
        rows = [
            (kind.name, kind.role, kind.format, ", ".join(columns[kind.name])) for kind in kinds
        ]
        lines += ["", *table(("Identifier type", "Role", "Format", "Columns"), rows)]
    if model := configuration.user_model:
        names = ", ".join(field.name for field in model)
        lines += ["", f"A profile has {counted(len(model), 'field')}: {names}."]
    if configuration.default_phone_region:
        lines += ["", f"National phone numbers are read as {configuration.default_phone_region}."]
    notes = [f"{name}: {' '.join(evidence)}" for name, evidence in doubts]
    notes += [found.message for found in (*blockers(configuration), *warnings(configuration))]
    if notes:
        lines += ["", "Worth a look:", *(f"  {note}" for note in notes)]
    return [*lines, "", "--json prints this draft with its evidence, to edit and pass to --config."]
