"""Emails and phones as an ad platform wants them: normalised by its recipe, then hashed once."""

from sqlglot import exp

from onefold_common.exports.destinations import EmailRule, PhoneRule
from onefold_common.warehouse.sql import sql

# The input is an identifier's normal form: without an @ or a plus, it is a digest or unusable.
_HASHED = """
    CASE WHEN @is_plain THEN TO_HEX(SHA256(@prepared))
         WHEN LENGTH(@value) = 64 THEN @value END"""
_MAILBOX = """
    CONCAT(NULLIF(REPLACE(REGEXP_REPLACE(@value, r'[+@].*', ''), '.', ''), ''),
           SUBSTR(@value, STRPOS(@value, '@')))"""
_EMAILS: dict[EmailRule, str] = {
    "as_is": "@value",
    "any_mailbox": _MAILBOX,
    "gmail_mailbox": f"""
        IF(ENDS_WITH(@value, '@gmail.com') OR ENDS_WITH(@value, '@googlemail.com'),
           {_MAILBOX}, @value)""",
}
_PHONES: dict[PhoneRule, str] = {
    "plus": "@value",
    "digits": "SUBSTR(@value, 2)",
    "digits_8_to_15": "IF(LENGTH(@value) BETWEEN 9 AND 16, SUBSTR(@value, 2), NULL)",
}


def email_hash(normal: exp.Expr, rule: EmailRule) -> exp.Expr:
    """NULL for an address of which the rule leaves nothing."""
    return _hashed(normal, "STRPOS(@value, '@') > 0", _EMAILS[rule])


def phone_hash(normal: exp.Expr, rule: PhoneRule) -> exp.Expr:
    """NULL for a number whose country is unknown."""
    return _hashed(normal, "STARTS_WITH(@value, '+')", _PHONES[rule])


def _hashed(value: exp.Expr, is_plain: str, prepared: str) -> exp.Expr:
    return sql(
        _HASHED,
        value=value,
        is_plain=sql(is_plain, value=value),
        prepared=sql(prepared, value=value),
    )
