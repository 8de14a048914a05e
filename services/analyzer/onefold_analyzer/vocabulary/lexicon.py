"""Single words, looked up through plurals and compounds."""

import tomllib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

_HEAD_LAST_LANGUAGES = 2  # English and German; the four after them put the main noun first
_ENDINGS = (
    ("s", ""), ("es", ""), ("ies", "y"), ("n", ""), ("en", ""), ("e", ""), ("i", "e"), ("i", "o"),
    ("i", "io"), ("i", "a"), ("e", "a"), ("he", "a"), ("oes", "ao"), ("aux", "al"), ("ns", "m"),
    ("x", ""), ("ter", "te"),
)  # fmt: skip
_SHORT_PARTS = frozenset({"id", "nr", "no", "cd", "dt", "ts", "kd"})
_ABBREVIATED_KINDS = frozenset({"began", "changed", "planned"})
_FIELD_KINDS = frozenset({"key", "email", "phone", "measure", "moment", "personal", "copy"})
_LONGEST_WORD = 48


@dataclass(frozen=True)
class Term:
    word: str
    senses: dict[str, str] = field(default_factory=dict)  # kind -> concept; none if unknown
    romance: bool = False


def read_list(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text("utf-8"))


@cache
def _terms() -> dict[str, Term]:
    senses: dict[str, dict[str, str]] = defaultdict(dict)
    head_last = set()
    for name in ("who", "what", "fields"):
        for kind, concepts in read_list(name).items():
            for concept, languages in concepts.items():
                for language, spellings in enumerate(languages.split("|")):
                    for word in spellings.split():
                        senses[word].setdefault(kind, concept)
                        if language < _HEAD_LAST_LANGUAGES:
                            head_last.add(word)
    return {word: Term(word, senses[word], word not in head_last) for word in senses}


def known(word: str) -> Term | None:
    """The word itself, or its singular."""
    terms = _terms()
    plain = word.replace("ue", "u").replace("ae", "a").replace("oe", "o")  # spelled-out umlauts
    for form in dict.fromkeys((word, plain)):
        if form in terms and (form == word or len(form) > 4):
            return terms[form]
        for ending, singular in _ENDINGS:
            stem = form.removesuffix(ending) + singular
            if form.endswith(ending) and len(stem) >= (3 if ending == "s" else 4) and stem in terms:
                return terms[stem]
    return None


@lru_cache(maxsize=65_536)
def look_up(word: str) -> tuple[Term, ...]:
    """The terms that a word is made of: `kundennummer` gives `kunde` and `nummer`."""
    if len(word) <= _LONGEST_WORD:
        if whole := _parts(word):
            return whole
        if abbreviated := _abbreviated(word):
            return (abbreviated,)
        for partial in _half_known(word):
            return partial
    return (Term(word.removesuffix("s")),)


@lru_cache(maxsize=65_536)
def _parts(word: str) -> tuple[Term, ...]:
    if term := known(word):
        return (term,)
    splits = [
        (first, *rest)
        for cut in range(len(word) - 2, 1, -1)
        if (first := known(word[:cut])) and _is_part(first)
        if (rest := _parts(word[cut:])) and all(map(_is_part, rest))
        if not _is_coincidence((first, *rest))
    ]
    return min(splits, key=len, default=())


def _abbreviated(word: str) -> Term | None:
    """A word for a kind of date, cut short: `scad`. Other kinds would mislead too often."""
    if len(word) < 4:
        return None
    terms = completions(word)
    agreed = terms and all(term.senses == terms[0].senses for term in terms)
    return terms[0] if agreed and terms[0].senses.keys() <= _ABBREVIATED_KINDS else None


def completions(start: str) -> list[Term]:
    ordered = _alphabetical()
    longer = ordered[bisect_left(ordered, start) : bisect_left(ordered, f"{start}~")]
    return [_terms()[full] for full in longer]


@cache
def _alphabetical() -> list[str]:
    return sorted(_terms())


def _is_part(term: Term) -> bool:
    return len(term.word) > 2 or term.word in _SHORT_PARTS


def _is_coincidence(parts: tuple[Term, ...]) -> bool:
    """`report` is not `rep` and `ort`. Short words are run together to name a field: `empnum`."""
    return all(len(part.word) == 3 and _FIELD_KINDS.isdisjoint(part.senses) for part in parts)


def _half_known(word: str) -> Iterator[tuple[Term, ...]]:
    """Splits with one unknown side. The known side must be too long for a coincidence."""
    for cut in range(4, len(word) - 1):
        rest = _parts(word[cut:])
        if rest and (len(rest[0].word) >= 5 or word[cut:] in ("id", "nr", "code", "date", "time")):
            yield (Term(word[:cut].removesuffix("s")), *rest)
    for cut in range(len(word) - 4, 4, -1):
        if (first := known(word[:cut])) and len(first.word) >= 5:
            yield (first, Term(word[cut:]))
    for key in ("id", "cod", "tel", "fone"):
        if word.startswith(key) and len(word) >= len(key) + 3 and not word.startswith("tele"):
            yield (_terms()[key], Term(word.removeprefix(key)))
