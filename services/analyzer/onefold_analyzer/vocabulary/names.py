"""What a table's or a column's name says."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from onefold_analyzer.vocabulary.lexicon import Term, known, look_up
from onefold_common.words import words

# What a name can be about. A word with several senses takes the earliest.
NOUNS = (
    "staff", "other", "person", "party", "account", "document", "device", "company", "deal",
    "event", "detail", "belonging", "satellite", "thing",
)  # fmt: skip
_GIBBERISH = re.compile(r"(?<![a-z])[a-z]{0,4}(?:\d+[a-z]{1,3}(?![a-z]))+\d*")  # such as `x4cc9`
_LONGEST_PHRASE = 3


@dataclass(frozen=True)
class Name:
    segments: tuple[tuple[Term, ...], ...]  # one for each step of a dotted path

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(term for segment in self.segments for term in segment)

    @cached_property
    def kinds(self) -> frozenset[str]:
        return frozenset(kind for term in self.terms for kind in term.senses)

    @cached_property
    def leaf(self) -> "Name":
        return self if len(self.segments) == 1 else Name(self.segments[-1:])

    def has(self, *kinds: str) -> bool:
        return not self.kinds.isdisjoint(kinds)

    @property
    def is_login(self) -> bool:
        """`uid` or `username`: a key that says, with no noun, that it is a person's."""
        return not self.concepts("key").isdisjoint(("uid", "login"))

    @property
    def is_a_date(self) -> bool:
        return ("day" in self.concepts("moment") or self.has("began")) and not self.has("measure")

    def abbreviates(self, other: "Name") -> bool:
        """Whether its main word is unknown, and the start of the other's: `paz` for `paziente`."""
        word = self.nouns[0].word if self.noun == "unknown" else ""
        return len(word) >= 3 and any(noun.word.startswith(word) for noun in other.nouns[:1])

    def concepts(self, kind: str) -> set[str]:
        return {term.senses[kind] for term in self.terms if kind in term.senses}

    @cached_property
    def nouns(self) -> tuple[Term, ...]:
        """Known and unknown, the main one first: `group` in `customer_group`, `gruppo_cliente`."""
        found: list[Term] = []
        for segment in reversed(self.segments):
            nouns = [term for term in segment if noun_kind(term)]
            found += nouns if any(term.romance for term in nouns) else reversed(nouns)
        cookies = [term for term in found if term.senses.get("device") == "cookie"]
        if cookies and found[0].senses.get("person") in ("user", "person"):  # `anonymous_user`
            return (cookies[0], *(term for term in found if term is not cookies[0]))
        return tuple(found)

    @cached_property
    def noun(self) -> str | None:
        """The kind of the main noun: one of NOUNS, `unknown`, or None if there is no noun."""
        return noun_kind(self.nouns[0]) if self.nouns else None

    @cached_property
    def concept(self) -> str | None:
        """The main noun, the same in every language."""
        return concept_of(self.nouns[0]) if self.nouns else None

    @cached_property
    def known_part(self) -> "Name":
        """Without unknown words, if that leaves a noun: `customers_emea` is about customers."""
        name = Name(tuple(tuple(t for t in segment if t.senses) for segment in self.segments))
        return name if name.nouns else self

    @cached_property
    def topics(self) -> frozenset[str]:
        """Every noun and system that it mentions."""
        systems = (term.word for term in self.terms if "system" in term.senses)
        return frozenset((*map(concept_of, self.nouns), *systems))

    @cached_property
    def spelling(self) -> tuple[str, ...]:
        return tuple(term.word for term in self.terms)


def noun_kind(term: Term) -> str | None:
    if not term.senses:
        return "unknown"
    return next((kind for kind in NOUNS if kind in term.senses), None)


def concept_of(noun: Term) -> str:
    return noun.senses.get(noun_kind(noun) or "", noun.word)


def same_stem(one: str, other: str) -> bool:
    """For words of other languages: `klant` and `klanten`, `客户编号` and `客户`."""
    shorter = min(len(one), len(other))
    common = next((at for at in range(shorter) if one[at] != other[at]), shorter)
    if not (one + other).isascii() and common == shorter >= 2:
        return True
    return common >= max(4, shorter - 1, max(len(one), len(other)) - 3)


def steps(path: str) -> list[str]:
    """The dot in `Cod. Cliente` or `Member No.` only ends an abbreviation."""
    return re.split(r"\.(?=[^\s)])", path)


@lru_cache(maxsize=65_536)
def read_name(name: str) -> Name:
    paths = [words(_GIBBERISH.sub("", segment)) for segment in steps(name)]
    spelled = [(at, word) for at, path in enumerate(paths) for word in path if not word.isdigit()]
    if spelled[1:] and spelled[-1][1] == "value" and _is_wrapped(spelled[-2][1]):
        del spelled[-1], paths[spelled[-1][0] + 1 :]
    segments: list[list[Term]] = [[] for _ in paths]
    while spelled:
        length, terms = _first_terms([word for _, word in spelled[:_LONGEST_PHRASE]])
        if "agency" in terms[0].senses and _ends_a_verb(segments[-1], spelled[1:]):
            terms = look_up("by")
        segments[spelled[length - 1][0]] += filter(_says_something, terms)
        del spelled[:length]
    if [term.senses for term in segments[-1]] == [{"attribute": "name"}, {"key": "id"}]:
        segments[-1][0] = Term(segments[-1][0].word)  # `title_id` numbers titles, and is not one
    return Name(tuple(map(tuple, segments)))


def _is_wrapped(word: str) -> bool:
    """Whether a `value` after it is the thing itself and no amount, as in `CustomerRef.value`."""
    return read_name(word).has("key", "email", "phone")


def _ends_a_verb(before: list[Term], after: list[tuple[int, str]]) -> bool:
    """As `von` does in `gebucht_von`, and not in `nummer_von_kunde` or `gueltig_von`."""
    unknown = bool(before) and before[-1].senses.keys() <= {"began", "later"}
    return unknown and all(read_name(word).has("key", "email", "phone") for _, word in after)


def _first_terms(ahead: list[str]) -> tuple[int, tuple[Term, ...]]:
    """The longest phrase that `ahead` starts with, else its first word."""
    for length in range(len(ahead), 1, -1):
        phrase = known("".join(ahead[:length]))
        if phrase and len(phrase.word) > len("".join(ahead[: length - 1])) + 1:
            return length, (phrase,)
    return 1, look_up(ahead[0])


def _says_something(term: Term) -> bool:
    if not term.senses:
        return len(term.word) > 2 or not term.word.isascii()
    return not term.senses.keys() <= {"filler", "agency"}
