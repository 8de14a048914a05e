"""New tables and columns, fitted to a configuration that is already in force."""

from collections import Counter
from itertools import chain

from onefold_analyzer.draft import free_name
from onefold_analyzer.facts import Facts, FieldFacts
from onefold_analyzer.reasoning.reading import Reading
from onefold_common.contracts.configuration import (
    Configuration,
    IdentifierType,
    Table,
    TableField,
    UserField,
)

Place = tuple[str, str]  # a table and a field


class Discovery:
    """What `known` says stands. Only what it does not list is drafted."""

    def __init__(self, known: Configuration, facts: Facts) -> None:
        self._known, self._facts = known, facts
        self._tables = {table.name: table for table in known.tables}
        self._fields = {(t.name, f.name): f for t in self._tables.values() for f in t.fields}

    def is_settled(self, field: FieldFacts) -> bool:
        table = self._tables.get(field.table.title)
        return table is not None and (table.type == "unused" or _place(field) in self._fields)

    @property
    def anything_new(self) -> bool:
        new_tables = any(table.title not in self._tables for table in self._facts.tables)
        return new_tables or not all(map(self.is_settled, self._facts.fields))

    def identifiers(self) -> dict[FieldFacts, IdentifierType]:
        types = {kind.name: kind for kind in self._known.identifier_types}
        used = {table.name for table in self._known.used_tables}
        return {
            field: types[listed.identifier_type]
            for field in self._facts.fields
            if field.table.title in used and (listed := self._fields.get(_place(field)))
            if listed.identifier_type in types
        }

    def extended(self, drafted: Configuration, reading: Reading) -> Configuration:
        """`known`, followed by what is new in `drafted`."""
        matched, new_types = self._matches(reading), dict[str, IdentifierType]()
        drafted_types = {kind.name: kind for kind in drafted.identifier_types}

        def fitted(table: Table, field: TableField) -> TableField:
            name = matched.get((table.name, field.name))
            if name is None and (kind := drafted_types.get(field.identifier_type or "")):
                if kind.name not in new_types:
                    taken = chain(self._known.identifier_types, new_types.values())
                    free = free_name([kind.name], {other.name for other in taken})
                    new_types[kind.name] = kind.but(name=free)
                name = new_types[kind.name].name
            return field.but(identifier_type=name)

        tables = {table.name: table for table in self._known.tables}
        for table in drafted.tables:
            old = self._tables.get(table.name)
            if old is None or old.type != "unused":
                new = [f for f in table.fields if (table.name, f.name) not in self._fields]
                fields = (*(old.fields if old else ()), *(fitted(table, f) for f in new))
                tables[table.name] = (old or table).but(fields=fields)
        grown = self._known.but(
            identifier_types=(*self._known.identifier_types, *new_types.values()),
            tables=tuple(tables.values()),
        )
        return grown.but(user_model=self._user_model(drafted, grown))

    def _matches(self, reading: Reading) -> dict[Place, str]:
        """For each new identifier, the type of the registered column that it is most like."""
        registered, matched = self.identifiers(), {}
        for table, found in reading.tables.items():
            old = self._tables.get(table.title)
            for claim in found.claims if old else found.identifiers:
                if not claim.accepted or self.is_settled(claim.field):
                    continue
                kin = [
                    field
                    for field, kind in registered.items()
                    if claim.type in (kind.format, reading.groups.of.get(field))
                ]
                if kin:
                    likest = max(kin, key=lambda field: self._facts.shared(claim.field, field))
                    matched[_place(claim.field)] = registered[likest].name
        return matched

    def _user_model(
        self, drafted: Configuration, grown: Configuration
    ) -> tuple[UserField, ...] | None:
        """A new source joins the field that already reads its like, under that field's name."""
        if self._known.user_model is None:
            return None
        model = {field.name: field for field in self._known.user_model}
        readers = {source: field.name for field in model.values() for source in field.sources}
        new = {
            f"{table.name}.{field.name}"
            for table in grown.tables
            for field in table.fields
            if table.type == "user" and (table.name, field.name) not in self._fields
        }
        for field in drafted.user_model or ():
            if not (added := tuple(source for source in field.sources if source in new)):
                continue
            homes = Counter(readers[source] for source in field.sources if source in readers)
            if homes:
                home = model[homes.most_common(1)[0][0]]
                model[home.name] = home.but(sources=home.sources + added)
            else:
                name = free_name([field.name], {name.lower() for name in model})
                model[name] = field.but(name=name, sources=added)
        return tuple(model.values())


def _place(field: FieldFacts) -> Place:
    return field.table.title, field.path.name
