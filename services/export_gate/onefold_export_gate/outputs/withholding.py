"""Emails and phones also turn up where nobody declared them: in a note, a URL, a user id.

On the way to an ad platform, a value that may hold one is blanked.
"""

from sqlglot import exp

from onefold_common.contracts.columns import DataType
from onefold_common.identifiers.phones import e164
from onefold_common.warehouse.fields import as_text
from onefold_common.warehouse.sql import sql

_HARMLESS = ("boolean", "date", "datetime", "timestamp", "time")
_EMAIL = r"\S\s*(?:[@＠]|%(?:25)*40|&#(?:64|x40);|\\u0040|[\[(]at[\])])\s*\S"
_NEXT_DIGIT = r"(?:(?:[-\s./()_+*\x{A0}\x{2000}-\x{206F}\x{2212}]|%2[0-9a-f]){0,3}\p{Nd})"
# A few digits glued to a letter are a code, such as C0012345.
_PHONE = (
    rf"\p{{Nd}}{_NEXT_DIGIT}{{8}}"
    rf"|(?:^|[^a-z0-9]|%2[0b]|(?:tel|tlf|phone|mob|cell)[a-z]*)\p{{Nd}}{_NEXT_DIGIT}{{6}}"
)
_DATE = r"(?:19|20)\d\d-[01]\d-[0-3]\d(?:[t ]\d\d:\d\d[\d:.]*(?:z|[+-]\d\d:?(?:\d\d)?)?)?"
_DATES_AND_UUIDS = rf"\b(?:{_DATE}|[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}})\b"


def may_hold_contact(value: exp.Expr, data_type: DataType, region: str | None) -> exp.Expr:
    if data_type in _HARMLESS:
        return exp.false()
    text = as_text(value, data_type)
    if data_type in ("integer", "decimal", "float"):
        return sql(
            r"""CASE WHEN NOT REGEXP_CONTAINS(@text, r'^\d{8,15}$') THEN FALSE
                     WHEN LENGTH(@text) >= 10 THEN TRUE ELSE @number IS NOT NULL END""",
            text=text,
            number=e164(text, region),
        )
    if data_type == "bytes":
        return sql("@value IS NOT NULL", value=value)  # there is no telling
    return sql(
        """IF(REGEXP_CONTAINS(@text, @any_sign),
              REGEXP_CONTAINS(REGEXP_REPLACE(@text, @innocent, 'x'), @contact), FALSE)""",
        text=text,
        any_sign=r"[@＠\[(\p{Nd}]",  # most text has none, and this is far quicker to look for
        innocent=f"(?i){_DATES_AND_UUIDS}",
        contact=f"(?i){_EMAIL}|{_PHONE}",
    )
