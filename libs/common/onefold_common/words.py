"""Table and column names, read as words."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_BOUNDARY = re.compile(
    r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)"
)
_E_MAIL = re.compile(r"(?i)(?<![^\W_])(e)-mail")


@lru_cache(maxsize=65_536)
def words(name: str) -> tuple[str, ...]:
    """`NúmeroCliente2` gives `numero`, `cliente`, `2`: lower case, Latin accents dropped."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return tuple(word.casefold() for word in words_as_written(bare))


def words_as_written(name: str) -> list[str]:
    return [word for word in _BOUNDARY.split(_E_MAIL.sub(r"\1mail", name)) if word]


def listed(names: Sequence[str], at_most: int = 4) -> str:
    """`a, b and c`, or `a, b, c and 37 more`."""
    if len(names) > at_most:
        return f"{', '.join(names[: at_most - 1])} and {len(names) - at_most + 1} more"
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else "".join(names)
