"""Whether an export's settings make sense for a configuration."""

from collections.abc import Iterable

from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.exports import ColumnChoice, Destination, ExportKind, ExportSettings
from onefold_common.errors import BadInput
from onefold_common.exports.access import is_ad_platform, require_sendable
from onefold_common.exports.catalogue import Catalogue
from onefold_common.exports.destinations import DESTINATION_NAMES, headers


def accepts(destination: Destination, kind: ExportKind) -> bool:
    return kind == "profile_sync" or destination == "own_systems" or is_ad_platform(destination)


def check_settings(
    export: ExportSettings, configuration: Configuration, opened: Iterable[ColumnChoice]
) -> None:
    if not export.name.strip():
        raise BadInput("The export needs a name.")
    if not accepts(export.destination, export.kind):
        raise BadInput(f"{DESTINATION_NAMES[export.destination]} take only profile syncs.")
    if (export.kind == "signal") != (export.conversion is not None):
        raise BadInput("A signal, and only a signal, names an event table.")
    if export.kind == "audience" and export.fields:
        raise BadInput("An audience sends no fields.", "Set up a profile sync for that.")
    if export.kind == "profile_sync" and not export.fields:
        raise BadInput("A profile sync needs at least one field.")

    catalogue = Catalogue(configuration, export.table)
    if catalogue.table and catalogue.table.type != "event":
        raise BadInput(f"{export.table} is no event table.", "Choose one of the event tables.")
    for field in map(catalogue.find, export.sent_fields):
        if field.kind == "container":
            raise BadInput(f"{field.label} holds many values.", f"Name one: {field.name}.<key>.")
    if (conversion := export.conversion) and conversion.value_field:
        value = catalogue.find(conversion.value_field)
        if value.kind not in ("number", "text"):
            raise BadInput(f"{value.label} is no amount.", "Choose a number as the value.")
        if not conversion.currency:
            raise BadInput("A value needs a currency.", "Give its code, such as EUR.")
    require_sendable(export, configuration, opened)

    taken = set()
    for header in headers(export):
        if header.lower() in taken:
            raise BadInput(f"Two columns would be called {header}.", "Leave one field out.")
        taken.add(header.lower())
