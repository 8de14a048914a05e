"""Phone numbers in E.164, as SQL compiled from libphonenumber's metadata.

SQL cannot name a value in the middle of an expression, so a number is read by a chain of
rewrites that each mention the one before once. A number that starts with a plus is settled, and
the rewrites for national numbers pass it by.
"""

import hashlib
from functools import cache
from string import digits

from sqlglot import exp

from onefold_common.identifiers import numbering
from onefold_common.warehouse.sql import sql

Rewrite = tuple[str, str]  # an RE2 pattern and its replacement

_OTHER_DIGITS = "".join(
    chr(zero + digit) for zero in (0xFF10, 0x0660, 0x06F0) for digit in range(10)
)  # full-width, Arabic and Persian
_LABEL = r"^[^\w+]*(?:tel[a-z]*|phone|ph|mob[a-z]*|cell[a-z]*|callto|sms|whatsapp)"
_EXTENSION = r"(?:;|x|ext[a-z]*|int[a-z]*|poste|ramal|dw|[#~,])[.:=\s]*(?:ext=)?\d{1,6}#?\W*$"
# Whatever else is there stays, and fails the last check.
_DECORATION = "|".join(
    (
        _LABEL,
        _EXTENSION,
        r";[a-z].*",  # the parameters of a tel: address
        r"\([a-z]+\)\s*$",  # "(home)"
        r"\.0$",  # once stored as a float
        r"[-\s./_~*'`\"()\[\]:\x{A0}\x{AD}\x{2000}-\x{206F}\x{2212}\x{3000}\x{FF08}-\x{FF0F}\x{FEFF}]+",
    )
)
_ONE_DIGIT_REPEATED = "|".join(f"{digit}{{7,}}" for digit in range(10))
_TWO_UNLIKE_DIGITS = "|".join(f"{a}[{digits.replace(a, '')}]" for a in digits)
_PLACEHOLDER = rf"^\+?\d{{0,3}}(?:{_ONE_DIGIT_REPEATED})$"


def e164(text: exp.Expr, region: str | None) -> exp.Expr:
    """`+<digits>`, or NULL unless `text` has a length that its country's numbers can have.

    With no region, a national number gives its digits with no plus. `text` appears a few times,
    so it should be cheap to evaluate.
    """
    plan = numbering.plan(region) if region else None
    rewritten = _rewritten(text, plan)
    if plan is None or plan.mobile.startswith(("0", plan.trunk or "0")):
        return rewritten
    # A shortcut for the commonest spelling: one of the region's own mobile numbers, in one piece.
    code, length = plan.country_code, len(plan.mobile)
    start = rf"^(?:(?:\+{'|00' * (plan.international_prefix == '00')}){code} ?)?"
    return sql(
        """IF(REGEXP_CONTAINS(@text, @typical) AND REGEXP_CONTAINS(@text, @valid),
              CONCAT(@code, RIGHT(@text, @length)), @rewritten)""",
        text=text,
        typical=rf"{start}{plan.mobile[0]}\d{{{length - 3}}}(?:{_TWO_UNLIKE_DIGITS})$",
        valid=f"{start}{plan.valid}$",
        code=f"+{code}",
        length=length,
        rewritten=rewritten,
    )


def rules_digest(region: str | None) -> str:
    """Changes when an upgrade may give some number another normal form."""
    plan = numbering.plan(region) if region else None
    rules = repr((_rewrites(plan), numbering.possible_numbers()))
    return hashlib.sha256(rules.encode()).hexdigest()[:16]


def _rewritten(text: exp.Expr, plan: numbering.Plan | None) -> exp.Expr:
    number = sql(
        """
        IF(
          REGEXP_CONTAINS(@text, r'^[-+ 0-9]*$'),
          REPLACE(REPLACE(@text, ' ', ''), '-', ''),
          REGEXP_REPLACE(TRANSLATE(LOWER(@text), @other, @ascii), @decoration, '')
        )
        """,
        text=text,
        other=_OTHER_DIGITS + "＋",
        ascii=digits * 3 + "+",
        decoration=_DECORATION,
    )
    for pattern, replacement in _rewrites(plan):
        number = sql("REGEXP_REPLACE(@number, @a, @b)", number=number, a=pattern, b=replacement)
    possible = numbering.possible_numbers() + ("" if plan else r"|\d{7,15}")
    return sql("REGEXP_EXTRACT(@number, @possible)", number=number, possible=f"^(?:{possible})$")


@cache
def _rewrites(plan: numbering.Plan | None) -> tuple[Rewrite, ...]:
    abroad = plan.international_prefix if plan else "00"
    return (
        (rf"^(?:\+\++|\+00|{abroad})([1-9])|^1234567890$", r"+\1"),  # the keys in order: no number
        *(_national(plan) if plan else ()),
        *numbering.trunk_rewrites(),
        (_PLACEHOLDER, ""),
    )


def _national(plan: numbering.Plan) -> list[Rewrite]:
    """Give a country code to whatever was dialled from inside the region."""
    code, valid = plan.country_code, plan.valid
    recognise = (f"^(?:({valid})|{code}((?:{plan.trunk})?{valid}))$", rf"+{code}\1\2")
    rewrites = []
    if plan.dialling_prefix:
        # Carrier codes and local forms. The brackets show whether the rule's group took part.
        lead, _, group = plan.dialling_rule.partition("\\")
        rewrites += [
            recognise,
            (f"^(?:{plan.dialling_prefix})", rf"{lead}<\{group}>" if group else ""),
            (f"{lead}<>|[<>]", ""),
        ]
    if plan.leading_zero:
        # A column of integers has lost it. A number that stands without it is left alone.
        rewrites += [
            recognise,
            (f"^({plan.leading_zero})$", r"0\1"),
        ]
    too_long = rf"[1-9]\d{{{plan.longest},}}"
    return [
        *rewrites,
        recognise,
        (rf"^00([1-9]\d{{6,}})$|^({too_long})$", r"+\1\2"),  # abroad, with no plus
        (r"^(\d)", rf"+{code}\1"),
    ]
