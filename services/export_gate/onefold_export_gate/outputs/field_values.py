"""A field's value as it may leave: with no contact for an ad platform, and nothing set aside."""

from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from onefold_common.contracts.columns import DataType
from onefold_common.exports.filtering import as_number
from onefold_common.exports.subject import ALIAS, Subject
from onefold_common.identifiers.normalise import normalised
from onefold_common.profiles.relations import identifier_key, set_aside_identifiers
from onefold_common.warehouse.fields import as_text
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql
from onefold_common.warehouse.times import as_timestamp
from onefold_export_gate.outputs.withholding import may_hold_contact

_ELEMENT = exp.column("_element")
_KEPT = "ARRAY(SELECT _element FROM UNNEST(@list) AS _element WHERE NOT IFNULL(@unwanted, FALSE))"


@dataclass
class FieldValues:
    """Expressions over the subject's rows. What they need, or count, gathers as they are made."""

    subject: Subject
    to_ad_platform: bool
    warehouse: Warehouse
    withheld: list[exp.Expr] = field(default_factory=list)  # counts of values blanked as contacts
    joins: list[exp.Query] = field(default_factory=list)  # of one row each

    @cached_property
    def _set_aside(self) -> exp.Query:
        return set_aside_identifiers(self.warehouse)

    def sent(self, name: str) -> exp.Expr:
        path = self.subject.path(name)
        value = path.value(ALIAS)
        is_time = self.subject.catalogue.find(name).kind == "time"
        if is_time and not path.repeated and path.type not in ("date", "datetime"):
            return self.time(name)
        one = _ELEMENT if path.repeated else value
        unwanted = self._is_set_aside(one, path.type, name, path.repeated)
        if self.to_ad_platform:
            unwanted.append(self._withhold(value, path.type, path.repeated))
        return _without(exp.or_(*unwanted), value, path.repeated) if unwanted else value

    def amount(self, name: str) -> exp.Expr:
        """The amounts in a list, such as an order's items, are added up."""
        path = self.subject.path(name)
        amount = as_number(_ELEMENT if path.repeated else path.value(ALIAS), path.type)
        if path.repeated:
            text = "(SELECT SUM(@amount) FROM UNNEST(@elements) AS _element)"
            amount = sql(text, amount=amount, elements=path.value(ALIAS))
        if not self.to_ad_platform:
            return amount
        data_type = path.type if path.type in ("integer", "decimal") else "float"
        return _without(self._withhold(amount, data_type, False), amount, False)

    def time(self, name: str) -> exp.Expr:
        path = self.subject.path(name)
        return as_timestamp(path.value(ALIAS), path.type, self.subject.time_format(name))

    def _withhold(self, value: exp.Expr, data_type: DataType, repeated: bool) -> exp.Expr:
        region = self.subject.configuration.default_phone_region
        test = may_hold_contact(_ELEMENT if repeated else value, data_type, region)
        count = "ARRAY_LENGTH(ARRAY(SELECT 1 FROM UNNEST(@list) AS _element WHERE @test))"
        self.withheld.append(sql(count if repeated else "IF(@test, 1, 0)", list=value, test=test))
        return test

    def _is_set_aside(
        self, value: exp.Expr, data_type: DataType, name: str, repeated: bool
    ) -> list[exp.Expr]:
        region = self.subject.configuration.default_phone_region
        tests: list[exp.Expr] = []
        for kind in self.subject.identifier_types(name):
            key = identifier_key(
                normalised(as_text(value, data_type), kind.format, region), kind.format
            )
            keys = query("SELECT key FROM @all WHERE type = @of", all=self._set_aside, of=kind.name)
            if repeated:
                # BigQuery lets no subquery on a row's own list read another table.
                listed = f"_set_aside_{len(self.joins)}"
                self.joins.append(exp.select(f"ARRAY_AGG(key) AS {listed}").from_(keys.subquery()))
                tests.append(sql("@key IN UNNEST(@keys)", key=key, keys=exp.column(listed)))
            else:
                tests.append(key.isin(query=keys))
        return tests


def _without(unwanted: exp.Expr, value: exp.Expr, repeated: bool) -> exp.Expr:
    text = _KEPT if repeated else "IF(@unwanted, NULL, @list)"
    return sql(text, unwanted=unwanted, list=value)
