"""`onefold analyze`."""

import os
from collections.abc import Callable

from onefold.draft_summary import draft_summary
from onefold.places import opened
from onefold.terminal import Step, complain, progress, say, say_json
from onefold_common.contracts.configuration import Configuration
from onefold_common.warehouse.protocol import Warehouse


def analyze(source: str, *, json: bool, memory_limit: str | None) -> None:
    with opened(source, None, memory_limit) as warehouse, progress() as show:
        configuration = drafted(warehouse, show)
    warn_of_skips(configuration)
    if json:
        say_json(configuration.model_dump_json(indent=2))
    else:
        say(*draft_summary(configuration))


def drafted(warehouse: Warehouse, show: Callable[[Step], None]) -> Configuration:
    from onefold_analyzer import analysis

    labeller = None
    if os.environ.get("ONEFOLD_LLM_BASE_URL"):  # settings and logs are slow to import
        from onefold_analyzer.labels.model import labeller_from
        from onefold_common.logging import configure_logging
        from onefold_common.settings import read_settings

        configure_logging("warning")
        labeller = labeller_from(read_settings())
    return analysis.analyze(warehouse, labeller=labeller, on_progress=show)


def warn_of_skips(configuration: Configuration) -> None:
    for skipped in configuration.tables:
        if skipped.skipped:
            complain(f"warning: {skipped.name} was not analysed. {skipped.skipped}")
