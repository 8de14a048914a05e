"""The published relation that an export reads: the profiles, or one stamped event table."""

from onefold_common.contracts.configuration import Configuration, IdentifierType
from onefold_common.errors import BadInput
from onefold_common.exports.catalogue import Catalogue
from onefold_common.profiles.tables import USERS_VIEW, stamped_view
from onefold_common.warehouse.fields import FieldPath, find_field
from onefold_common.warehouse.protocol import Warehouse

ALIAS = "_subject"  # what every query calls it


class NotLoaded(BadInput):
    """The configuration knows of it, but the warehouse does not hold it yet."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} has not been loaded yet.", "Try again after the next update.")


class Subject:
    def __init__(
        self, warehouse: Warehouse, configuration: Configuration, table: str | None = None
    ) -> None:
        self.configuration = configuration
        self.catalogue = Catalogue(configuration, table)
        self.relation = warehouse.external(stamped_view(table) if table else USERS_VIEW)
        columns = warehouse.columns(self.relation)
        if columns is None:
            raise NotLoaded(self.relation.name)
        self.columns = columns

    def path(self, name: str) -> FieldPath:
        label = self.catalogue.find(name).label
        path = find_field(self.columns, name)
        if path is None:
            raise NotLoaded(f"The field {label}")
        if path.keyed:
            raise BadInput(f"{label} is a list of keys and values.", f"Name one: {name}.<key>.")
        return path

    def identifier_types(self, name: str) -> list[IdentifierType]:
        names = self.catalogue.find(name).identifier_types
        return [kind for kind in self.configuration.identifier_types if kind.name in names]

    def time_format(self, name: str) -> str | None:
        table = self.catalogue.table
        return table.time_format if table and name == table.time_column else None
