"""A configuration's identifier types as SQL sees them: numbers, in sets by role."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from sqlglot import exp

from onefold_common.contracts.configuration import IdentifierType, Table, TableField
from onefold_common.errors import BadInput
from onefold_common.identifiers import fingerprints
from onefold_common.identifiers.normalise import comparable, normalised
from onefold_common.profiles.state import ErasureScope, Ledger
from onefold_common.warehouse.sql import Scalar, choice, sql

_STRENGTH = {"person": 0, "email": 1, "object": 3, "device": 4}
_PHONE_STRENGTH = 2
_NO_TYPE = -1  # IN needs at least one item


class Kinds:
    def __init__(self, ledger: Ledger) -> None:
        self.salt = ledger.salt
        self.numbers = ledger.type_numbers
        self._region = ledger.configuration.default_phone_region
        self._scopes = ledger.erasure_scopes
        self._configuration = ledger.configuration
        ranked = sorted(ledger.configuration.identifier_types, key=_rank)
        self.types = {kind.name: kind for kind in ranked}
        self.ranks = {name: rank for rank, name in enumerate(self.types)}
        self.strong = self.where(lambda kind: kind.strong)
        self.accounts = self.where(lambda kind: kind.strong and kind.role == "person")
        self.emails = self.where(lambda kind: kind.role == "email")
        self.devices = self.where(lambda kind: kind.role == "device")
        self.personal = self.where(lambda kind: kind.role in ("person", "email"))
        self.phones = self.where(lambda kind: kind.format == "phone")

    def named(self, name: str) -> IdentifierType:
        if name not in self.types:
            # What was typed is not repeated: it may be a value in the wrong place.
            raise BadInput("There is no such identifier type.", f"Use {', '.join(self.types)}.")
        return self.types[name]

    def where(self, test: Callable[[IdentifierType], object]) -> list[int]:
        return [self.numbers[name] for name, kind in self.types.items() if test(kind)] or [_NO_TYPE]

    def slots(self, table: Table) -> list[tuple[TableField, IdentifierType]]:
        """A table's identifier fields, strongest first."""
        typed = [(f, self.types[f.identifier_type]) for f in table.fields if f.identifier_type]
        return sorted(typed, key=lambda slot: (self.ranks[slot[1].name], slot[0].name))

    def pick(
        self,
        choose: Callable[[IdentifierType], exp.Expr | Scalar],
        number: str = "type",
        among: Iterable[IdentifierType] | None = None,
    ) -> exp.Expr:
        """An expression that depends on the type whose number is the SQL in `number`."""
        choices = {
            self.numbers[kind.name]: sql("@value", value=choose(kind))
            for kind in among or self.types.values()
        }
        first, *others = choices.values()
        if all(other == first for other in others):
            return first
        return choice(sql(number), choices)

    def number_of(self, name: exp.Expr) -> exp.Expr:
        return choice(name, {type_name: self.numbers[type_name] for type_name in self.types})

    def normal(self, kind: IdentifierType, text: exp.Expr) -> exp.Expr:
        return normalised(text, kind.format, self._region, kind.junk_values, kind.junk_patterns)

    def warm_up(self) -> None:
        """Load and parse now what `normal` will need."""
        for kind in {kind.format: kind for kind in self.types.values()}.values():
            self.normal(kind, exp.null())

    def phone_rules(self) -> str:
        if self.phones == [_NO_TYPE]:
            return ""
        from onefold_common.identifiers.phones import rules_digest

        return rules_digest(self._region)

    def comparable(self) -> exp.Expr:
        """Of the columns `type` and `value`."""
        return self.pick(lambda kind: comparable(sql("value"), kind.format))

    def node(self, compared: exp.Expr | None = None) -> exp.Expr:
        """Of the columns `type` and `value`."""
        name = self.pick(lambda kind: kind.name)
        return fingerprints.node(name, compared or self.comparable(), self.salt)

    def columns_of(self, kind: IdentifierType) -> tuple[str, ...]:
        return tuple(self._columns[kind.name])

    @cached_property
    def _columns(self) -> dict[str | None, list[str]]:
        columns = defaultdict(list)
        for table in self._configuration.used_tables:
            for field in table.identifier_fields:
                columns[field.identifier_type].append(f"{table.name}.{field.name}")
        return columns

    def erasure_scopes(self, kind: IdentifierType) -> list[int]:
        """The scopes whose erased identifiers count as this type's."""
        return [
            number
            for number, scope in enumerate(self._scopes)
            if self._continues(kind, scope)
            or (
                scope.format == kind.format != "text"
                and not any(self._continues(other, scope) for other in self.types.values())
            )
        ]

    def _continues(self, kind: IdentifierType, scope: ErasureScope) -> bool:
        same_column = not set(scope.columns).isdisjoint(self.columns_of(kind))
        return same_column or scope.type_name == kind.name


def _rank(kind: IdentifierType) -> tuple[int, str]:
    is_phone = kind.role == "person" and not kind.strong
    return _PHONE_STRENGTH if is_phone else _STRENGTH[kind.role], kind.name
