"""The normal form of an identifier, and the form in which two are compared."""

from sqlglot import exp

from onefold_common.contracts.configuration import Format
from onefold_common.identifiers.junk import junk_pattern
from onefold_common.warehouse.sql import sql

# Spelled out, because the engines' TRIMs disagree about white space.
_SPACES = " \t\r\n\u00a0\u200b\ufeff"
_SPACE = r"[ \t\r\n\x{a0}\x{200b}\x{feff}]"
_DIGEST = "[0-9a-fA-F]{64}"
_CASELESS = "[0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}|" + _DIGEST
_WHOLE_FLOAT = r"[1-9]\d*\.0+"  # an integer key that passed through a spreadsheet or a data frame
_ADDRESS = r"[^@\s,;<>]+@[^@\s,;<>]+\.[^@\s,;<>.]+"

# Most values are already in normal form: one pass says so, and nothing else runs on them.
_TEXT = r"""
    CASE WHEN NOT REGEXP_CONTAINS(@text, @unusual) THEN @text
         WHEN REGEXP_CONTAINS(@trimmed, @junk) THEN NULL
         WHEN REGEXP_CONTAINS(@trimmed, @caseless) THEN LOWER(@trimmed)
         WHEN REGEXP_CONTAINS(@trimmed, @whole_float) THEN REGEXP_REPLACE(@trimmed, r'\.0+$', '')
         ELSE @trimmed END"""

_EMAIL = """
    CASE WHEN @is_junk THEN NULL
         WHEN REGEXP_CONTAINS(@text, @tidy_email) THEN @text
         WHEN REGEXP_CONTAINS(@trimmed, @email) THEN LOWER(@trimmed) END"""

_PHONE = """
    CASE WHEN @is_junk THEN NULL
         WHEN REGEXP_CONTAINS(@text, @padded_digest) THEN LOWER(@trimmed)
         ELSE @number END"""


def normalised(
    text: exp.Expr,
    identifier_format: Format,
    region: str | None = None,
    junk_values: tuple[str, ...] = (),
    junk_patterns: tuple[str, ...] = (),
) -> exp.Expr:
    """The readable normal form; a hash stays a hash. NULL for junk."""
    junk = junk_pattern(identifier_format, junk_values, junk_patterns)
    trimmed = sql("TRIM(@text, @spaces)", text=text, spaces=_SPACES)
    if identifier_format == "email":
        return sql(
            _EMAIL,
            text=text,
            trimmed=trimmed,
            is_junk=is_junk(text, identifier_format, junk_values, junk_patterns),
            tidy_email=_whole(r"[a-z0-9._+-]+@[a-z0-9.-]+\.[a-z]+|[0-9a-f]{64}"),
            email=_whole(f"{_ADDRESS}|{_DIGEST}"),
        )
    if identifier_format == "phone":
        from onefold_common.identifiers.phones import e164  # its metadata is slow to import

        return sql(
            _PHONE,
            text=text,
            trimmed=trimmed,
            is_junk=is_junk(text, identifier_format, junk_values, junk_patterns),
            padded_digest=_padded(_DIGEST),
            number=e164(text, region),
        )
    if identifier_format == "ga_client_id":
        prefix = rf"^{_SPACE}*GA\d+\.\d+(?:-\d+)?\."
        text = sql("REGEXP_REPLACE(@text, @prefix, '')", text=text, prefix=prefix)
        trimmed = sql("TRIM(@text, @spaces)", text=text, spaces=_SPACES)
    return sql(
        _TEXT,
        text=text,
        trimmed=trimmed,
        unusual=_whole(f"{junk}|{_CASELESS}|{_WHOLE_FLOAT}|(?s:{_SPACE}.*|.*{_SPACE})"),
        junk=_whole(junk),
        caseless=_whole(_CASELESS),
        whole_float=_whole(_WHOLE_FLOAT),
    )


def comparable(normal: exp.Expr, identifier_format: Format) -> exp.Expr:
    """Equal for all forms of one identifier: plain and hashed, long and short."""
    if identifier_format in ("email", "phone"):
        # A normal form without these marks is a digest or a national number.
        mark = "@" if identifier_format == "email" else "+"
        return sql("IF(STRPOS(@v, @mark) > 0, TO_HEX(SHA256(@v)), @v)", v=normal, mark=mark)
    if identifier_format == "salesforce_id":
        return sql(
            """CASE LENGTH(@v) WHEN 15 THEN UPPER(CONCAT(@v, @case_code))
                               WHEN 18 THEN UPPER(@v) ELSE @v END""",
            v=normal,
            case_code=[_case_code(normal, start) for start in (1, 6, 11)],
        )
    return normal


def is_junk(text: exp.Expr, identifier_format: Format, *added: tuple[str, ...]) -> exp.Expr:
    """Whether a value is a placeholder. `added` are the type's own values and patterns."""
    junk = _padded(junk_pattern(identifier_format, *added))
    return sql("REGEXP_CONTAINS(@text, @junk)", text=text, junk=junk)


def without_plus(normal: exp.Expr) -> exp.Expr:
    """The digest of a phone number's bare digits, as some tools hash it. NULL if it has none."""
    return sql("IF(STARTS_WITH(@v, '+'), TO_HEX(SHA256(SUBSTR(@v, 2))), NULL)", v=normal)


def is_digest(text: exp.Expr) -> exp.Expr:
    """Whether a value is a SHA-256 in hex."""
    return sql("REGEXP_CONTAINS(@text, @digest)", text=text, digest=_whole(_DIGEST))


def _case_code(short_id: exp.Expr, start: int) -> exp.Expr:
    """The character by which Salesforce's long form records the case of five others."""
    position = sql("1")
    for bit in range(5):
        position = sql(
            "@position + IF(SUBSTR(@id, @at, 1) BETWEEN 'A' AND 'Z', @weight, 0)",
            position=position,
            id=short_id,
            at=start + bit,
            weight=1 << bit,
        )
    return sql("SUBSTR('ABCDEFGHIJKLMNOPQRSTUVWXYZ012345', @position, 1)", position=position)


def _whole(pattern: str) -> str:
    return f"^(?:{pattern})$"


def _padded(pattern: str) -> str:
    return _whole(f"{_SPACE}*(?:{pattern}){_SPACE}*")
