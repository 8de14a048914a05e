"""Which columns hold emails and phones, and where those may go."""

from collections import defaultdict
from collections.abc import Iterable
from typing import get_args

from onefold_common.contracts.configuration import Configuration, IdentifierType
from onefold_common.contracts.exports import (
    AdPlatform,
    ColumnChoice,
    Destination,
    ExportSettings,
)
from onefold_common.errors import BadInput
from onefold_common.exports.catalogue import Catalogue

TableAndField = tuple[str, str]


def is_ad_platform(destination: Destination) -> bool:
    return destination in get_args(AdPlatform)


def is_contact(identifier_type: IdentifierType) -> bool:
    return (
        identifier_type.format in ("email", "phone")
        or identifier_type.role == "email"
        or identifier_type.was_contact
    )


def kept_closed(registered: Configuration, proposed: Configuration) -> Configuration:
    """`proposed`, in which no change of role has opened a column."""
    closed = {kind.name for kind in registered.identifier_types if is_contact(kind)}
    types = tuple(
        kind.but(was_contact=True) if kind.name in closed and not is_contact(kind) else kind
        for kind in proposed.identifier_types
    )
    return proposed.but(identifier_types=types)


def contact_columns(configuration: Configuration) -> list[TableAndField]:
    types = {kind.name for kind in configuration.identifier_types if is_contact(kind)}
    return [
        (table.name, field.name)
        for table in configuration.tables
        for field in table.fields
        if field.identifier_type in types
    ]


class ClosedColumns:
    """The columns whose values must not reach one destination as they are."""

    def __init__(
        self, configuration: Configuration, destination: Destination, opened: Iterable[ColumnChoice]
    ) -> None:
        exempt = {(item.table, item.field) for item in opened if item.purpose == destination}
        self._closed: dict[str, list[str]] = defaultdict(list)
        for table, field in contact_columns(configuration):
            if destination != "own_systems" and (table, field) not in exempt:
                self._closed[table].append(field)

    def within(self, sources: Iterable[TableAndField]) -> list[TableAndField]:
        """The closed columns that these fields are, hold or lie in."""
        return [
            (table, closed)
            for table, field in sources
            for closed in self._closed.get(table, ())
            if _overlap(f"{field}.".lower(), f"{closed}.".lower())
        ]


def require_sendable(
    export: ExportSettings, configuration: Configuration, opened: Iterable[ColumnChoice]
) -> None:
    """Raise BadInput if the export would send a field that is closed to its destination."""
    catalogue = Catalogue(configuration, export.table)
    closed = ClosedColumns(configuration, export.destination, opened)
    for name in export.sent_fields:
        field = catalogue.find(name)
        if columns := closed.within(field.sources):
            names = ", ".join(".".join(column) for column in columns)
            raise BadInput(
                f"{field.label} holds emails or phones ({names}), which are closed to this "
                "destination.",
                "Leave it out: the platform gets every email and phone as a hash."
                if is_ad_platform(export.destination)
                else "Leave it out, or ask staff to open the column.",
            )


def _overlap(path: str, other: str) -> bool:
    return path.startswith(other) or other.startswith(path)
