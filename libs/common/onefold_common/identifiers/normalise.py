"""The normal form of an identifier, and the form in which two are compared."""

from sqlglot import exp

from onefold_common.contracts.configuration import Format
from onefold_common.identifiers.junk import DIGEST_PREFIX, junk_digests, junk_pattern
from onefold_common.warehouse.sql import Filling, sql

SEVERAL_FORMS = ("email", "phone", "salesforce_id")  # `comparable` joins unlike normal forms

# Spelled out, because the engines' TRIMs disagree about white space.
_SPACES = " \t\r\n\u00a0\u200b\ufeff"
_SPACE = r"[ \t\r\n\x{a0}\x{200b}\x{feff}]"
_DIGEST = "[0-9a-fA-F]{64}"
_UUID = "[0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}"
# An integer key that passed through a spreadsheet or a data frame. 1.000 may be a thousand.
_WHOLE_FLOAT = r"'0*[1-9]\d*|[1-9]\d*\.(?:00?|0{4,})|[1-9]\d{3,}\.000"
_ADDRESS = r"[^@\s,;<>]+@[^@\s,;<>]+\.[^@\s,;<>.]+"

# Most values are already in normal form: a quick pass says so, and nothing else runs on them.
_TEXT = r"""
    CASE WHEN @plainly_usual THEN @text
         WHEN @text IS NULL THEN NULL
         WHEN REGEXP_CONTAINS(@text, @junk) THEN NULL
         WHEN NOT REGEXP_CONTAINS(@text, @unusual) THEN @text
         WHEN REGEXP_CONTAINS(@text, @digest) THEN @usable_digest
         WHEN REGEXP_CONTAINS(@text, @uuid) THEN LOWER(@trimmed)
         WHEN REGEXP_CONTAINS(@text, @whole_float) THEN REGEXP_REPLACE(@trimmed, r"^'|\.0+$", '')
         ELSE @trimmed END"""

# Too short for a UUID, unpadded, and no built-in junk looks like this.
_PLAINLY_USUAL = """
    @text BETWEEN '0' AND 'zz' AND LENGTH(@text) < 32 AND RIGHT(@text, 1) BETWEEN '1' AND '9'
    AND STRPOS(@text, '+') = 0"""

# The engines' LOWERs disagree about two letters.
_EMAIL = r"""
    CASE WHEN @text IS NULL THEN NULL
         WHEN @built_in AND LENGTH(@text) = 64 AND REGEXP_CONTAINS(@text, '^[0-9a-f]*$')
             THEN @tidy_digest
         WHEN REGEXP_CONTAINS(@text, @junk) THEN NULL
         WHEN REGEXP_CONTAINS(@text, r'^[a-z0-9._+-]+@[a-z0-9.-]+\.[a-z]+$') THEN @text
         WHEN REGEXP_CONTAINS(@text, r'^ *[\w.+-]+@[\w.-]+\.\w+ *$')
             THEN LOWER(REPLACE(@text, ' ', ''))
         WHEN REGEXP_CONTAINS(@text, @digest) THEN @usable_digest
         WHEN REGEXP_CONTAINS(@text, @address) THEN LOWER(TRANSLATE(@trimmed, 'İΣ', 'iσ')) END"""

_PHONE = """
    CASE WHEN @text IS NULL OR REGEXP_CONTAINS(@text, @junk) THEN NULL
         WHEN REGEXP_CONTAINS(@text, @digest) THEN @usable_digest
         ELSE @number END"""

# A regular expression of so many digests would take longer to compile than a small run takes.
_IS_JUNK_DIGEST = """
    STRPOS(SPLIT(@lists, ',')[SAFE_ORDINAL(STRPOS('0123456789abcdef', SUBSTR(@digest, 1, 1)))],
           SUBSTR(@digest, 1, @length)) > 0"""


def normalised(
    text: exp.Expr,
    identifier_format: Format,
    region: str | None = None,
    junk_values: tuple[str, ...] = (),
    junk_patterns: tuple[str, ...] = (),
) -> exp.Expr:
    """The readable normal form; a hash stays a hash. NULL for junk."""
    junk = junk_pattern(identifier_format, junk_values, junk_patterns)
    if identifier_format == "ga_client_id":
        prefix = rf"^{_SPACE}*GA\d+\.\d+(?:-\d+)?\."
        text = sql("REGEXP_REPLACE(@text, @prefix, '')", text=text, prefix=prefix)
    trimmed = sql("TRIM(@text, @spaces)", text=text, spaces=_SPACES)

    def usable(digest: exp.Expr) -> exp.Expr:
        is_placeholder = _is_junk_digest(digest, identifier_format, junk_values)
        return sql(
            "IF(@is_placeholder, NULL, @digest)", is_placeholder=is_placeholder, digest=digest
        )

    built_in = not (junk_values or junk_patterns)  # the shortcuts know only the built-in junk
    parts: dict[str, Filling] = {
        "text": text,
        "trimmed": trimmed,
        "junk": _padded(junk),
        "digest": _padded(_DIGEST),
        "usable_digest": usable(sql("LOWER(@trimmed)", trimmed=trimmed)),
    }
    if identifier_format == "email":
        address = _padded(_ADDRESS)
        return sql(_EMAIL, built_in=built_in, address=address, tidy_digest=usable(text), **parts)
    if identifier_format == "phone":
        from onefold_common.identifiers.phones import e164  # its metadata is slow to import

        return sql(_PHONE, number=e164(text, region), **parts)
    return sql(
        _TEXT,
        plainly_usual=built_in and sql(_PLAINLY_USUAL, text=text),
        unusual=_whole(f"{_DIGEST}|{_UUID}|{_WHOLE_FLOAT}|(?s:{_SPACE}.*|.*{_SPACE})"),
        uuid=_padded(_UUID),
        whole_float=_padded(_WHOLE_FLOAT),
        **parts,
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


def is_junk(text: exp.Expr, identifier_format: Format) -> exp.Expr:
    """Whether a value is a built-in placeholder."""
    return sql(
        "IF(LENGTH(@text) = 64 AND @is_junk_digest, TRUE, REGEXP_CONTAINS(@text, @junk))",
        text=text,
        is_junk_digest=_is_junk_digest(exp.Lower(this=text.copy()), identifier_format, ()),
        junk=_padded(junk_pattern(identifier_format)),
    )


def without_plus(normal: exp.Expr) -> exp.Expr:
    """The digest of a phone number's bare digits, as some tools hash it. NULL if it has none."""
    return sql("IF(STARTS_WITH(@v, '+'), TO_HEX(SHA256(SUBSTR(@v, 2))), NULL)", v=normal)


def _is_junk_digest(
    digest: exp.Expr, identifier_format: Format, values: tuple[str, ...]
) -> exp.Expr:
    lists = ",".join(junk_digests(identifier_format, values))
    return sql(_IS_JUNK_DIGEST, digest=digest, lists=lists, length=DIGEST_PREFIX)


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
