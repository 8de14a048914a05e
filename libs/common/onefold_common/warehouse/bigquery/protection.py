"""Column and row policies. A table written by a query loses both, so onefold reads neither."""

from collections.abc import Callable

from google.cloud import bigquery

from onefold_common.errors import BadInput
from onefold_common.warehouse.bigquery.errors import Denied
from onefold_common.warehouse.bigquery.jobs import DryRun

_REPORTED_TABLES = 50  # a job's statistics are only complete up to this many


class Protected(BadInput):
    """Reading this would carry data out from under its policy."""


def protected_columns(table: bigquery.Table) -> list[str]:
    """The top-level columns that have, or hold a field that has, a policy tag or data policy."""
    return [field.name for field in table.schema if _is_protected(field)]


def refuse_row_policies(reading: DryRun, name: str) -> None:
    if reading.row_secured:
        raise Protected(
            f"{name} is under a row access policy, which onefold's copy of it would lose.",
            "Put the rows that every reader of onefold's output may see in a table of their own.",
        )


def refuse_protected_bases(
    reading: DryRun, view: str, get: Callable[[bigquery.TableReference], list[bigquery.Table]]
) -> None:
    """A view's schema does not show the tags of the columns under it."""
    if len(reading.tables) >= _REPORTED_TABLES:
        raise Protected(
            f"The view {view} reads too many tables for onefold to check them for policy tags.",
            "Store its rows in a table.",
        )
    for reference in reading.tables:
        try:
            bases = get(reference)
        except Denied:
            raise Protected(
                f"The view {view} reads {reference}, which onefold cannot check for policy tags.",
                "Grant the connection roles/bigquery.metadataViewer on it.",
            ) from None
        if any(map(protected_columns, bases)):
            raise Protected(
                f"The view {view} reads {reference}, which has columns under a policy tag. "
                "onefold's copy would lose that protection.",
                "Use the table itself: onefold leaves its protected columns out.",
            )


def _is_protected(field: bigquery.SchemaField) -> bool:
    tagged = field.policy_tags is not None and bool(field.policy_tags.names)
    return tagged or bool(field.data_policies) or any(map(_is_protected, field.fields))
