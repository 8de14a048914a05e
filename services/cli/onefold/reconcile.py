"""`onefold reconcile`."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from onefold.analyze import drafted, warn_of_skips
from onefold.draft_summary import doubts
from onefold.places import opened
from onefold.terminal import Step, complain, counted, progress, say, say_json, table
from onefold_common.contracts.add_only import require_add_only
from onefold_common.contracts.checks import require_no_blockers
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.configuration_text import MAX_BYTES, parse_configuration
from onefold_common.contracts.runs import RunReport
from onefold_common.errors import BadInput, NotATable
from onefold_common.profiles.state import stored_configuration
from onefold_common.warehouse.protocol import Warehouse

_HEADLINES = {
    "first": "First reconciliation",
    "history": "History load",
    "update": "Update",
    "rebuild": "Full reconciliation",
}


def reconcile(
    source: str,
    *,
    out: str,
    config: Path | None,
    as_of: str | None,
    first: bool,
    full: bool,
    json: bool,
    memory_limit: str | None,
) -> None:
    from onefold_identity_resolution.engine import run

    if first and full:
        raise BadInput("--first and --full exclude each other.")
    moment = None if as_of is None else _moment(as_of)
    given = None if config is None else _read(config)
    with opened(source, out, memory_limit) as warehouse, progress() as show:
        stored = stored_configuration(warehouse)
        if given and stored:
            require_add_only(stored, given)
        configuration = given or stored or _draft(warehouse, source, show)
        present = warehouse.source.tables()
        used = {each.name for each in configuration.used_tables}
        if stored and used.isdisjoint(present):
            raise BadInput(f"{source} holds none of the tables of {out}.", "Check both names.")
        report = run.reconcile(
            warehouse,
            configuration,
            first=first,
            full=full,
            as_of=moment,
            early_counts=False,  # a failure must leave TARGET as it was
            on_progress=show,
        )
    unused = [name for name in present if name not in used]
    if not (given or stored):
        warn_of_skips(configuration)
        for doubt in doubts(configuration):
            complain(f"warning: the draft is unsure of {doubt}")
    elif not given and (new := sorted(set(unused) - {t.name for t in configuration.tables})):
        complain(
            f"warning: TARGET's configuration does not list {', '.join(new)}. "
            "Give --config with a file that does, as used or unused."
        )
    for problem in report.problems:
        complain(f"warning: {problem.detail} {problem.remedy}")
    if json:
        say_json(report.model_dump_json(indent=2))
    else:
        say(*_summary(report, unused, out))


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if moment is None or not 1900 <= moment.year < 9999:
        raise BadInput(
            "--as-of is not a time.", "Write it like 2026-03-01 or 2026-03-01T18:00+01:00."
        )
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _read(path: Path) -> Configuration:
    try:
        with path.open("rb") as file:
            configuration = parse_configuration(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    require_no_blockers(configuration)
    for kind in configuration.identifier_types:
        if kind.junk_values or kind.junk_patterns:
            from onefold_common.editing.junk import require_usable  # brings all edit contracts

            require_usable(kind)
    return configuration


def _draft(warehouse: Warehouse, source: str, show: Callable[[Step], None]) -> Configuration:
    configuration = drafted(warehouse, show)
    # Nobody reviews this draft, and it is kept: a broken file must not drop out of it unseen.
    for skipped in configuration.tables:
        if skipped.skipped and Path(source).is_dir():
            with suppress(NotATable):
                if warehouse.source.describe(skipped.name).rows:
                    raise BadInput(f"The table {skipped.name} cannot be read. {skipped.skipped}")
    if not configuration.used_tables:
        raise BadInput(
            f"No table in {source} seems to identify a person.",
            "Name the identifiers in a file for --config: `onefold analyze --json` prints a start.",
        )
    require_no_blockers(configuration)
    return configuration


def _summary(report: RunReport, unused: list[str], target: str) -> list[str]:
    counts = report.counts
    headline = _HEADLINES[report.kind] if report.changed else "Nothing new. Checked"
    lines = [
        f"{headline} in {report.seconds:.1f} s: {counted(counts.profiles, 'profile')} "
        f"({counts.known:,} known, {counts.anonymous:,} anonymous) in {target}",
        "",
        *table(
            ("Table", "Rows", "Read now"),
            [(f"{each.name}_bpp", each.rows, each.rows_read) for each in report.tables],
        ),
    ]
    notes = []
    if unused:
        notes.append(f"Not used: {', '.join(unused)}.")
    if report.merges or report.splits:
        notes.append(f"{counted(report.merges, 'merge')}, {counted(report.splits, 'split')}.")
    if report.set_aside:
        notes.append(f"{counted(report.set_aside, 'value')} set aside: see `onefold set-aside`.")
    if report.bytes_billed:
        notes.append(f"{report.bytes_billed / 2**30:,.2f} GiB billed.")
    if not report.history_loaded:
        notes.append("Older events are not loaded yet: the next run loads them.")
    return [*lines, "", *notes] if notes else lines
