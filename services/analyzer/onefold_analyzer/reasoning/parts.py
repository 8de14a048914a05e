"""The part that a column's name gives to the person whom it identifies.

No list of words for other people is complete. So a name is the row's own only if every word of it
is accounted for, and one unknown word makes it unfamiliar.
"""

from collections.abc import Set
from typing import Literal

from onefold_analyzer.facts import FieldFacts
from onefold_analyzer.vocabulary.lexicon import Term
from onefold_analyzer.vocabulary.names import concept_of, noun_kind, same_stem

Part = Literal[
    "own",  # `email`, `billing_phone`, `customer_id`
    "named",  # people of some kind, who need not be the row's: `guest_email`
    "nameless",
    "side",  # one side of an action: `sender_id`, `shipping_phone`
    "unfamiliar",
    "other",  # an employee, a referrer, a company
]
PLAIN: tuple[Part, ...] = ("own", "named", "nameless")
_SIDES = ("owner", "sender", "author", "recipient")  # whom an action belongs to, in this order
_ANYBODY = ("customer", "user", "person", "contact", "profile")
_NEUTRAL = ("satellite", "account", "document", "device", "deal", "event")


def part_of(field: FieldFacts, familiar: Set[str] = frozenset()) -> Part:
    """`familiar` are further words for the row's own person, beside those of its table's name."""
    name = field.name
    if not name.terms:
        return "nameless"
    known = field.table.topics | familiar
    nouns = [noun for noun in name.nouns if not _is_among(noun, known)]
    nouns = [noun for noun in nouns if "own" not in noun.senses]
    kinds = [noun_kind(noun) for noun in nouns]
    editor = any(noun.senses.get("party") == "editor" for noun in nouns)
    if editor or {"staff", "other"} & {*kinds} or (name.noun == "company" and "company" in kinds):
        return "other"
    if "party" in kinds or name.has("delivery"):
        return "side"
    if name.has("changed", "later") or any(kind not in ("person", *_NEUTRAL) for kind in kinds):
        return "unfamiliar"
    people = (concept_of(noun) for noun in nouns if noun_kind(noun) == "person")
    return "own" if all(concept in _ANYBODY for concept in people) else "named"


def side_of(field: FieldFacts) -> int:
    """The lower, the likelier an action is theirs."""
    concepts = field.name.concepts("party")
    return next((at for at, side in enumerate(_SIDES) if side in concepts), len(_SIDES))


def acts(field: FieldFacts) -> bool:
    """An owner or a sender. An author is as often an employee who keyed the row in."""
    return side_of(field) < _SIDES.index("author")


def receives(field: FieldFacts) -> bool:
    return side_of(field) >= _SIDES.index("recipient")


def _is_among(noun: Term, known: Set[str]) -> bool:
    if noun.senses:
        return concept_of(noun) in known
    return any(noun.word == word or same_stem(noun.word, word) for word in known)
