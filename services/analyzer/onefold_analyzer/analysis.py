"""The analysis: from a dataset to the draft of a configuration."""

from collections.abc import Callable

from onefold_analyzer.draft import draft
from onefold_analyzer.measuring.survey import Survey
from onefold_analyzer.progress import Progress
from onefold_analyzer.reasoning.reading import read
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.user_model import fold_user_model
from onefold_common.warehouse.protocol import Warehouse


def analyze(
    warehouse: Warehouse,
    *,
    known: Configuration | None = None,
    labeller: None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Configuration:
    survey = Survey(warehouse, on_progress or (lambda _: None))
    survey.measure()
    drafted = draft(survey.facts, read(survey.facts))
    return drafted.model_copy(update={"user_model": fold_user_model(drafted)})
