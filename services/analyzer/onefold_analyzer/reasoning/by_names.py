"""What two columns' names say for or against a link."""

from onefold_analyzer.facts import FieldFacts
from onefold_analyzer.reasoning.candidates import IDENTIFYING_NOUNS
from onefold_analyzer.reasoning.evidence import Case
from onefold_analyzer.reasoning.keys import Keys
from onefold_analyzer.vocabulary.lexicon import read_list
from onefold_analyzer.vocabulary.names import read_name, same_stem
from onefold_common.words import words

_ABOUT_PEOPLE = ("person", "staff", "other", "party", "document")
_SHARED_KINDS = {"person": "people", "staff": "staff", "device": "devices"}
_KINDS_OF_PARENT = frozenset(read_list("values")["kinds_of_parent"].split())
_CLASH = -12  # only values that rule out chance outweigh this


def weigh(case: Case, child: FieldFacts, parent: FieldFacts, keys: Keys) -> bool:
    """Returns whether the child's name points to the parent."""
    name, ours, theirs = child.name, keys.referents[child], keys.referents[parent]
    if _points_to(child, parent, keys):
        what = parent.table.title if parent in keys.own else f"the same thing as {parent.title}"
        case.add(10 if name.has("key") else 7, f"Its name points to {what}.")
        case.add(3 if name.spelling == parent.name.spelling else 0)
        case.add(3 * len(ours.topics & theirs.topics - {name.concept}))  # `crm_customer_id`
        case.add(3 * bool(child.table.topics & parent.table.topics - theirs.concepts))
        return True
    if name.concept is None and name.topics & theirs.topics:  # a system's name: `crm_id`
        case.add(9, f"Its name points to {parent.title}.")
        return True
    if name.abbreviates(parent.table.name) and parent in keys.own:
        case.add(5, f"Its name may be short for {parent.table.title}.")
    elif ours.kind == theirs.kind and ours.kind in _SHARED_KINDS:
        if child not in keys.own:
            case.add(5, f"Its name and {parent.title} are both about {_SHARED_KINDS[ours.kind]}.")
    else:
        case.add(_between_kinds(ours.kind, theirs.kind, name.has("key")))
        case.add(-2 if ours.kind == "unknown" and _breaks_the_custom(child) else 0)
    return False


def extends(one: FieldFacts, other: FieldFacts, keys: Keys) -> bool:
    """Whether two tables' own counters may be one: a table of details, or a part of a list."""
    kinds = {keys.subjects[key.table].kind for key in (one, other)}
    if len(kinds) > 1:
        return "person" in kinds or one.name.spelling == other.name.spelling
    nested = one.table.topics <= other.table.topics or other.table.topics <= one.table.topics
    return nested and kinds.isdisjoint(("deal", "event"))  # two tables of orders count apart


def may_be_another_systems(child: FieldFacts, parent: FieldFacts) -> bool:
    """`legacy_customer_id`, or `customer_id` in `zendesk_tickets`, beside `shopify_customers`."""
    known = {*parent.name.spelling, *parent.table.topics}
    qualifiers = [
        t for t in child.name.terms if not t.senses or t.senses.keys() & {"system", "copy"}
    ]
    if parent.table.name.has("system"):
        qualifiers += [term for term in child.table.name.terms if "system" in term.senses]
    return child.name.noun != "unknown" and any(term.word not in known for term in qualifiers)


def points_to_several_tables(child: FieldFacts) -> bool:
    """`owner_id` does, beside an `owner_type` that says which."""
    stem = {word for word in words(child.path.name) if not read_name(word).has("key")}
    siblings = (set(words(f.path.name)) for f in child.table.fields if f.kind in ("word", "text"))
    rests = (said - stem for said in siblings if stem and stem < said)
    return child.name.noun != "person" and any(rest <= _KINDS_OF_PARENT for rest in rests)


def _breaks_the_custom(child: FieldFacts) -> bool:
    """Where a table calls its keys keys, a number that it does not call one likely measures."""
    called = sum(field.name.has("key") for field in child.table.fields)
    return child.kind == "integer" and not child.name.has("key") and called >= 2


def _points_to(child: FieldFacts, parent: FieldFacts, keys: Keys) -> bool:
    name, concepts = child.name, keys.referents[parent].concepts
    if name.concept is None:  # `bp_no` says nothing, but says it twice
        said = words(child.path.name)
        short = len(said) > len(name.terms) > 0 and all(map(str.isalpha, said))
        same = said == words(parent.path.name) and child not in keys.own
        return short and same and parent in keys.own
    if name.noun in ("other", "party"):
        return False
    counts_its_own = child.counts_rows and child in keys.own and name.noun not in IDENTIFYING_NOUNS
    if counts_its_own and name.concept != parent.table.name.concept:
        return False  # a name that every table gives to its row numbers
    if name.noun == "unknown":
        return any(name.concept == other or same_stem(name.concept, other) for other in concepts)
    return name.concept in concepts


def _between_kinds(ours: str | None, theirs: str | None, is_a_key: bool) -> float:
    if ours is None or theirs is None:
        return 0 if ours in (None, "unknown", *_ABOUT_PEOPLE) else -2
    if ours == "unknown":  # `zone_id` is likelier to number zones than anything that is known
        return -5 if is_a_key else -2
    if ours in _ABOUT_PEOPLE and theirs in ("person", "staff"):
        return -4 if "staff" in (ours, theirs) and ours != "party" else 3
    if theirs == "unknown" or {ours, theirs} == {"account", "person"}:
        return 0 if ours in IDENTIFYING_NOUNS else -3
    return -4 if ours == theirs else _CLASH
