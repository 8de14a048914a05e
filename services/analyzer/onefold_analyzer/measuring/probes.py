"""Values in the spelling in which equal identifiers meet: those to look for, and where to look."""

import string
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from onefold_analyzer.facts import NUMBERED, Facts, FieldFacts
from onefold_analyzer.measuring.cells import cells
from onefold_analyzer.reasoning.candidates import could_be_dialled, is_comparable, is_phone
from onefold_common.identifiers.normalise import normalised
from onefold_common.warehouse.sql import query, sql, union_all

# Rougher than the engine's normal forms, and much cheaper over a whole column.
_FORMS = {
    "exact": "@text",
    "text": "LOWER(TRIM(@text))",
    "hashed": "TO_HEX(SHA256(LOWER(TRIM(@text))))",
    "integer": r"""REGEXP_REPLACE(TRIM(@text), r"^'|\.0+$", '')""",
    "ga": r"IF(STARTS_WITH(@text, 'GA'), REGEXP_EXTRACT(@text, r'\d+\.\d+$'), @text)",
    "salesforce": "LEFT(TRIM(@text), 15)",
    "phone": r"CONCAT('tel', RIGHT(REGEXP_REPLACE(@text, r'\D', ''), 9))",
}
_ALPHABETS = (string.digits, string.ascii_lowercase)
_NEAR_MISS = "CONCAT(LEFT(@key, GREATEST(LENGTH(@key) - 1, 0)), TRANSLATE(RIGHT(@key, 1), @a, @b))"
_PROBES = """
    SELECT field, FARM_FINGERPRINT(probe) AS probe, @real AS is_real, number
    FROM (SELECT field, @key AS probe, number FROM @values AS examined
          WHERE kind != 'junk' AND field IN (@numbers)) AS spelled
    WHERE probe IS NOT NULL"""


@dataclass(frozen=True)
class Spelling:
    hashing: bool  # some column holds hashes, so plain emails and phones are hashed to meet them
    region: str | None

    @classmethod
    def of(cls, facts: Facts) -> "Spelling":
        digests = (field for field in facts.fields if field.kind == "digest")
        return cls(any(map(is_comparable, digests)), facts.region)

    def probes(self, values: exp.Query, fields: Sequence[FieldFacts]) -> exp.Query:
        """Each examined value, and a near miss of it, to show how often chance finds one."""
        numbers = defaultdict(list)
        for field in fields:
            diallable = could_be_dialled(field)
            guessable = field.kind in (*NUMBERED, "word")
            numbers[self._form(field), guessable, diallable].append(field.number)
        return union_all(
            [
                query(_PROBES, key=key, real=real, values=values, numbers=chosen)
                for traits, chosen in numbers.items()
                for key, real in self._variants(*traits)
            ]
        )

    def haystack(self, rows: exp.Query, fields: Sequence[FieldFacts]) -> exp.Query:
        """`field` and `value` for every value of `fields`, in one pass over `rows`."""
        if not any(field.path.repeated for field in fields):
            return cells(rows, {field.number: self.value(field) for field in fields})
        return query(
            "SELECT field, item AS value FROM @lists AS t CROSS JOIN UNNEST(t.value) AS item",
            lists=cells(rows, {field.number: self._values(field) for field in fields}),
        )

    def _form(self, field: FieldFacts) -> str:
        if field.kind != "digest" and is_phone(field):
            return "phone"
        if field.path.type in ("integer", "float", "decimal"):
            return "exact"
        if field.kind == "email" and self.hashing:
            return "hashed"
        return field.kind if field.kind in ("integer", "ga", "salesforce") else "text"

    def _variants(self, form: str, guessable: bool, diallable: bool) -> list[tuple[exp.Expr, bool]]:
        value = exp.column("value")
        key = _spelled(form, value)
        variants = [(key, True)]
        if guessable:
            a, b = "".join(_ALPHABETS), "".join(row[1:] + row[0] for row in _ALPHABETS)
            variants.append((sql(_NEAR_MISS, key=key, a=a, b=b), False))
        if diallable and form != "phone":
            variants.append((_spelled("phone", value), True))
        if form == "phone" and self.hashing:  # platforms hash a number with its plus, or without
            number = normalised(value, "phone", self.region)
            bare = sql("LTRIM(@number, '+')", number=number)
            variants += [(_spelled("hashed", number), True), (_spelled("hashed", bare), True)]
        return variants

    def value(self, field: FieldFacts, dialled: bool = False) -> exp.Expr:
        return _spelled("phone" if dialled else self._form(field), field.path.text("_row"))

    def _values(self, field: FieldFacts) -> exp.Expr:
        if not field.path.repeated:
            return sql("[COALESCE(@value, '')]", value=self.value(field))
        return sql(
            "ARRAY(SELECT COALESCE(@value, '') FROM UNNEST(@items) AS _each)",
            value=_spelled(self._form(field), exp.column("_each")),
            items=field.path.text("_row"),
        )


def _spelled(form: str, text: exp.Expr) -> exp.Expr:
    return sql(_FORMS[form], text=text)
