"""Values that stand for nobody, plain and hashed."""

import hashlib
import re
from functools import cache

from onefold_common.contracts.configuration import Format

_WORDS = (
    "", "null", "(null)", "<null>", "nil", "none", "(none)", "nan", "nat", "<na>", "undefined",
    "unknown", "(unknown)", "anonymous", "anon", "guest", "n/a", "#n/a", "na", "n.a.", "n/d", "\\N",
    "(not set)", "not set", "not_set", "notset", "(not provided)", "not provided", "not available",
    "(other)", "[object Object]", "{}", "[]", '""', "''", "true", "false", "empty", "(empty)",
    "blank", "(blank)", "missing", "redacted", "[redacted]", "deleted", "(data deleted)", "0",
    "0.0", "-1", "-1.0", "-", "#ref!", "#value!", "sconosciuto", "anonimo", "ospite", "desconocido",
    "invitado", "unbekannt", "anonym", "inconnu", "anonyme", "desconhecido",
    "total", "totals", "grand total", "subtotal", "totale", "summe", "gesamt",  # a report's end
    "00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff",
    *("0" * length for length in range(8, 13)),
)  # fmt: skip
_PATTERNS = (
    r"[-0+.:_/()?*#'\s]*",  # only zeros and punctuation
    r"\{\{.*\}\}",  # a template that nobody filled in
    r"\$\{.*\}",
    r"'?-1(?:\.0+)?",
    r"\d(?:[.,]\d{1,14})?e\+(?:1[1-9]|[2-9]\d)",  # a long number, as a spreadsheet rounds it
)

_NO_MAILBOX = (
    "noemail", "no-email", "no_email", "no.email", "nomail", "no-mail", "noreply", "no-reply",
    "no_reply", "donotreply", "do-not-reply", "none", "null", "undefined", "unknown", "anonymous",
    "placeholder", "redacted", "dummy",
)  # fmt: skip
# A hash hides its domain, so only placeholders at these can be recognised once hashed.
_USUAL_DOMAINS = ("example.com", "email.com", "gmail.com", "test.com", "noemail.com", "none.com")
_PLACEHOLDERS: dict[Format, tuple[str, ...]] = {
    "email": (
        "test@test.com", "test@example.com", "example@example.com", "email@email.com",
        "email@example.com", "no@email.com", "na@na.com", "asdf@asdf.com", "xxx@xxx.com",
        "noreply@noreply.com",
    ),
    "phone": ("123456789", "0123456789", "1234567890", *(d * 10 for d in "123456789")),
}  # fmt: skip
_FORMAT_PATTERNS: dict[Format, tuple[str, ...]] = {
    "email": (
        f"(?:{'|'.join(map(re.escape, _NO_MAILBOX))})@.*",
        r"test@test\..*",
        r".*\*\*.*",  # masked, so it stands for many
    ),
}

DIGEST_PREFIX = 16  # 64 bits tell these few digests from any other


@cache
def junk_pattern(
    identifier_format: Format, values: tuple[str, ...] = (), patterns: tuple[str, ...] = ()
) -> str:
    """RE2, unanchored, for plain junk in any letter case."""
    choices = (
        *map(_literal, _words(identifier_format, values)),
        *_PATTERNS,
        *_FORMAT_PATTERNS.get(identifier_format, ()),
        *(f"(?:{pattern})" for pattern in patterns),
    )
    return f"(?i:{'|'.join(choices)})"


@cache
def junk_digests(identifier_format: Format, values: tuple[str, ...] = ()) -> tuple[str, ...]:
    """For each hex digit, the starts of the junk digests that begin with it."""
    words = _words(identifier_format, values)
    hashed = {case for word in words for case in (word, word.lower(), word.upper(), word.title())}
    if identifier_format == "email":
        hashed |= {f"{box}@{domain}" for box in _NO_MAILBOX for domain in _USUAL_DOMAINS}
    digests = [hashlib.sha256(word.encode()).hexdigest() for word in hashed] + ["0" * 64]
    starts = sorted(digest[:DIGEST_PREFIX] for digest in digests)
    return tuple(" ".join(s for s in starts if s[0] == digit) for digit in "0123456789abcdef")


def _words(identifier_format: Format, values: tuple[str, ...]) -> tuple[str, ...]:
    return (*_WORDS, *_PLACEHOLDERS.get(identifier_format, ()), *map(str.strip, values))


def _literal(word: str) -> str:
    return re.sub(r"([\\.^$|?*+()\[\]{}])", r"\\\1", word)
