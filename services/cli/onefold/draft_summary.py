"""A drafted configuration, for a person to read."""

from collections import defaultdict

from onefold.terminal import counted, table
from onefold_common.contracts.checks import blockers, warnings
from onefold_common.contracts.configuration import Configuration, Proposal

_ORDER = ("user", "event", "unused")


def draft_summary(configuration: Configuration) -> list[str]:
    lines = _tables(configuration)
    if configuration.identifier_types:
        lines += ["", *_identifier_types(configuration)]
    if model := configuration.user_model:
        names = ", ".join(field.name for field in model)
        lines += ["", f"A profile has {counted(len(model), 'field')}: {names}."]
    if region := configuration.default_phone_region:
        lines += ["", f"National phone numbers are read as {region}."]
    findings = [found.message for found in (*blockers(configuration), *warnings(configuration))]
    if notes := doubts(configuration) + findings:
        lines += ["", "Worth a look:", *(f"  {note}" for note in notes)]
    return [*lines, "", "--json prints this draft with its evidence, to edit and pass to --config."]


def doubts(configuration: Configuration) -> list[str]:
    """The doubtful proposals, by their leading piece of evidence. Skipped tables are told apart."""
    proposals: list[tuple[str, Proposal]] = [
        *((each.name, each) for each in configuration.tables if not each.skipped),
        *((kind.name, kind) for kind in configuration.identifier_types),
        *((f"{t.name}.{f.name}", f) for t in configuration.used_tables for f in t.fields),
    ]
    names_by_reason = defaultdict(list)
    for name, each in proposals:
        if each.doubtful:
            names_by_reason[" ".join(each.evidence[:1])].append(name)
    return [f"{', '.join(names)}: {reason}" for reason, names in names_by_reason.items()]


def _tables(configuration: Configuration) -> list[str]:
    rows: list[tuple[str | int, ...]] = []
    for each in sorted(configuration.tables, key=lambda each: _ORDER.index(each.type)):
        identifiers = ", ".join(field.name for field in each.identifier_fields)
        reading = ("", "") if each.type == "unused" else (each.time_column or "", identifiers)
        rows.append((each.name, each.type, "" if each.rows is None else each.rows, *reading))
    return table(("Table", "Type", "Rows", "Time column", "Identifiers"), rows)


def _identifier_types(configuration: Configuration) -> list[str]:
    columns = defaultdict(list)
    for each in configuration.used_tables:
        for field in each.identifier_fields:
            columns[field.identifier_type].append(f"{each.name}.{field.name}")
    rows = [
        (kind.name, kind.role, kind.format, ", ".join(columns[kind.name]))
        for kind in configuration.identifier_types
    ]
    return table(("Identifier type", "Role", "Format", "Columns"), rows)
