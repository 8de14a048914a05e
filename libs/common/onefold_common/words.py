"""Table and column names, read as words."""

import re
import unicodedata
from functools import lru_cache

_BOUNDARY = re.compile(
    r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)"
)


@lru_cache(maxsize=65_536)
def words(name: str) -> tuple[str, ...]:
    """`NúmeroCliente2` gives `numero`, `cliente`, `2`: lower case, Latin accents dropped."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return tuple(word.casefold() for word in words_as_written(bare))


def words_as_written(name: str) -> list[str]:
    return [word for word in _BOUNDARY.split(name) if word]
