"""What a field could be, judged on its own. Where there are no rows, names and types decide."""

from collections.abc import Callable
from functools import wraps
from weakref import WeakKeyDictionary

from onefold_analyzer.facts import NUMBERED, RANDOM, FieldFacts
from onefold_common.words import words

_KEY_TYPES = ("string", "integer", "float", "decimal", "bytes")
_KEY_KINDS = (*NUMBERED, *RANDOM, "grouped", "word")
_DIALLABLE = ("phone", "grouped", "digits", "integer")
_DESCRIPTIVE = ("attribute", "personal", "employment", "moment", "measure")
IDENTIFYING_NOUNS = ("person", "account", "document", "device")


def _remembered(test: Callable[[FieldFacts], bool]) -> Callable[[FieldFacts], bool]:
    """For tests of a field's name and kinds, which never change once it has been examined."""
    verdicts = WeakKeyDictionary[FieldFacts, bool]()

    @wraps(test)
    def remembering(field: FieldFacts) -> bool:
        if (verdict := verdicts.get(field)) is None:
            verdict = verdicts[field] = test(field)
        return verdict

    return remembering


def _only_names(field: FieldFacts, kind: str) -> bool:
    """Whether the name says `kind` and nothing about it, as `email_status` does."""
    name = field.name.leaf if field.name.leaf.has(kind) else field.name
    about = name.leaf.has("moment", "measure", "attribute", "secret")
    return name.has(kind) and not about and name.leaf.noun not in ("thing", "event", "unknown")


@_remembered
def is_email(field: FieldFacts) -> bool:
    if field.table.blind:
        plain = not field.name.leaf.has("key") and _only_names(field, "email")
        return plain and field.path.type == "string"
    return field.share("email") >= (0.3 if field.name.has("email") else 0.6) or (
        field.kinds["email"] > 0 and field.share("email", "digest") >= 0.8
    )


@_remembered
def is_phone(field: FieldFacts) -> bool:
    name = field.name
    identifies_otherwise = "id" in name.leaf.spelling or name.leaf.has("document", "device")
    named = name.has("phone", "fax") and not identifies_otherwise
    if field.table.blind:
        return named and _only_names(field, "phone") and field.path.type == "string"
    diallable = field.share(*_DIALLABLE) >= 0.6 and 7 <= field.length <= 25
    if named:
        return diallable and not name.leaf.has("moment")
    if name.leaf.has("reach") and not name.leaf.has("key", "moment", "document"):
        return diallable and field.share("phone", "grouped") >= 0.2 and field.length >= 9
    if name.leaf.noun in ("deal", "document", "account", "thing") and name.leaf.has("key"):
        return False  # such as a policy number, in groups of digits
    return diallable and field.share("phone") >= (0.8 if {"id", "code"} & {*name.spelling} else 0.2)


def could_be_dialled(field: FieldFacts) -> bool:
    """Digits that only their overlap with known phone numbers can show to be such."""
    return field.kind in _DIALLABLE and 9 <= field.length <= 17


@_remembered
def could_be_key(field: FieldFacts) -> bool:
    """Whether it could number anything: people, orders or products."""
    leaf = field.name.leaf
    secret = leaf.has("secret") and not ("token" in leaf.spelling and leaf.noun == "device")
    if field.path.type not in _KEY_TYPES or field.path.keyed or secret or leaf.has("loaded"):
        return False
    if is_email(field) or is_phone(field):
        return False
    if field.table.blind:
        return leaf.has("key") and not leaf.has(*_DESCRIPTIVE)
    one_persons_rows = field.table.sampled <= 30 and leaf.has("key") and leaf.noun == "person"
    if not field.examined or (
        (field.is_flag or field.distinct < min(2, field.table.sampled)) and not one_persons_rows
    ):
        return False
    dotted = field.path.type == "string" and leaf.noun == "person"  # member 12.10 is not 12.1
    if field.share(*_KEY_KINDS) + dotted * field.share("fraction") < 0.8:
        return False
    if field.spells_days or (
        leaf.has("moment", "began", "changed") and field.hinted("time") >= 0.5
    ):
        return False
    plural = words(field.path.name)[-1:] == tuple(f"{word}s" for word in leaf.spelling[-1:])
    if plural and field.kind == "integer" and leaf.noun == "person" and not leaf.has("key"):
        return False  # `guests` and `active_users` are counts
    if field is field.table.fields[0] and field.kind == "code" and leaf.spelling == ("name",):
        return field.unique  # some systems call a row's serial code its name
    if leaf.has(*_DESCRIPTIVE):
        numbers_something = leaf.has("key") and leaf.noun is not None and not leaf.has("measure")
        hashed = field.kind in ("hex", "digest") and leaf.has("attribute", "personal")
        technical = "technical" in leaf.concepts("attribute")
        return numbers_something or (field.kind in RANDOM and not hashed and not technical)
    return field.kind != "word" or leaf.has("key", *IDENTIFYING_NOUNS) or _is_lettered_code(field)


def _is_lettered_code(field: FieldFacts) -> bool:
    return field.distinct >= 10 and field.hinted("given_name") < 0.2 and field.length >= 4


def is_distinctive(field: FieldFacts) -> bool:
    """Whether its values are too long or too varied to turn up elsewhere by chance."""
    if field.kind in NUMBERED and field.low is not None and field.high is not None:
        sparse = field.high - field.low > 20 * field.table.rows
        return sparse or (field.kind == "code" and field.length >= 4)
    return field.length >= 4


def is_comparable(field: FieldFacts) -> bool:
    return could_be_key(field) or is_email(field) or is_phone(field)


def is_worth_searching(field: FieldFacts) -> bool:
    """Small numbers that repeat, under a name that says nothing, prove nothing by being found."""
    name, table = field.name, field.table
    if name.has(*IDENTIFYING_NOUNS) or is_email(field) or is_phone(field):
        return True
    if table.name.noun == "event" and field.uniqueness == 1 and table.rows > 2 * table.sampled:
        return False  # the ids of a long log's own rows are its costliest column, and nobody's
    own_key = name.has("key") and name.concept in (None, table.name.concept)
    unique = field.unique and field.fill >= 0.5 and not field.recurs_unseen
    return unique or own_key or is_distinctive(field) or name.has("deal", "system")
