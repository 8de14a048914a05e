"""The analysis: from a dataset to the draft of a configuration."""

from collections.abc import Callable

from onefold_analyzer.discovery import Discovery
from onefold_analyzer.draft import draft
from onefold_analyzer.labels.briefs import Labeller
from onefold_analyzer.labels.labelling import wordings
from onefold_analyzer.measuring.survey import Survey
from onefold_analyzer.progress import Progress, Reporter
from onefold_analyzer.reasoning.reading import read
from onefold_analyzer.user_model import user_model
from onefold_common.contracts.configuration import Configuration
from onefold_common.warehouse.protocol import Warehouse


def analyze(
    warehouse: Warehouse,
    *,
    known: Configuration | None = None,
    labeller: Labeller | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Configuration:
    """Draft a configuration for the warehouse's source, writing only scratch tables.

    With `known`, the result is that configuration plus the tables and columns that it lacks.
    `on_progress` may raise Cancelled.
    """
    names = warehouse.source.tables()
    reporter = Reporter(names, on_progress)
    survey = Survey(warehouse, names, reporter)
    facts = survey.facts
    discovery = Discovery(known, facts) if known else None
    if known and discovery and not discovery.anything_new:
        return known
    survey.measure()
    reading = read(facts, discovery.identifiers() if discovery else {})
    reporter.begin("Writing labels")
    settled = set(filter(discovery.is_settled, facts.fields)) if discovery else set()
    drafted = draft(facts, reading, wordings(facts, reading, labeller, settled, reporter.repeat))
    drafted = drafted.but(user_model=user_model(drafted, facts, reading))
    reporter.begin("Done")
    return discovery.extended(drafted, reading) if discovery else drafted
