"""The case that two key columns hold the same kind of number."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import log2

from onefold_analyzer.facts import RANDOM, Facts, FieldFacts, Overlap, Pair
from onefold_analyzer.reasoning.candidates import IDENTIFYING_NOUNS
from onefold_analyzer.reasoning.contacts import main_email
from onefold_analyzer.reasoning.evidence import Case, percent
from onefold_analyzer.reasoning.keys import Keys, Referent
from onefold_analyzer.vocabulary.names import same_stem

_PRIOR = -6  # of any two columns, few are related
_SURE = 22  # the most that values can say: enough to outweigh a misleading name
_EXTRACT = 30  # so few different values may well have none in common
_ABOUT_PEOPLE = ("person", "staff", "other", "party", "document")


@dataclass(frozen=True)
class Link:
    child: FieldFacts
    parent: FieldFacts
    case: Case
    by_values: bool  # the values alone rule out chance
    by_name: bool


def possible_links(facts: Facts, keys: Keys) -> list[Link]:
    """Every link that is likelier than not. They may still contradict each other."""
    columns = {column for table in keys.candidates.values() for column in table}
    referents = {column: keys.referent(column) for column in columns}
    pairs = dict.fromkeys((*_overlapping(facts, columns), *_named_alike(keys, referents)))
    links = (_weigh(child, parent, facts, keys, referents) for child, parent in pairs)
    return [link for link in links if link and link.case.holds]


def _overlapping(facts: Facts, columns: set[FieldFacts]) -> Iterator[Pair]:
    for child, within in facts.overlaps.items():
        if child in columns:
            yield from ((child, parent) for parent in within if parent in columns)


def _named_alike(keys: Keys, referents: dict[FieldFacts, Referent]) -> Iterator[Pair]:
    """Pairs that values could not vouch for: one side is unread, or both are small samples."""
    by_concept = defaultdict(list)
    for table in keys.candidates.values():
        for column in table:
            if referents[column].kind in (*IDENTIFYING_NOUNS, "deal"):
                for concept in referents[column].concepts:
                    by_concept[concept].append(column)
    for columns in by_concept.values():
        parents = sorted(columns, key=lambda column: column not in keys.own)[:5]
        yield from ((a, b) for a in columns for b in parents if a.table is not b.table)


def _weigh(
    child: FieldFacts,
    parent: FieldFacts,
    facts: Facts,
    keys: Keys,
    referents: dict[FieldFacts, Referent],
) -> Link | None:
    case, overlap = Case(_PRIOR), facts.overlap(child, parent)
    surprise = _surprise(child, overlap)
    named = _weigh_names(case, child, parent, referents, keys)
    if not overlap.found:
        unseen = {
            child.table,
            parent.table,
        } & facts.uncompared or not child.examined * parent.examined
        same_name = child.name.spelling == parent.name.spelling or parent in keys.own
        alike = child.kind == parent.kind and max(child.distinct, parent.distinct) <= _EXTRACT
        if not (named and same_name and (unseen or (alike and child not in keys.own))):
            return None
        case.weight = min(case.weight, 1 + keys.is_primary(parent))
        case.add(
            0,
            "Their values could not be compared."
            if unseen
            else "Their few values look alike, though none match.",
        )
        return Link(child, parent, case, by_values=False, by_name=True)

    mixed = {referents[child].kind, referents[parent].kind} == {"device", "person"}
    if mixed and (child in keys.own or overlap.share < 0.5):
        return None  # some tools fall back on the one where they lack the other
    said = f"{percent(overlap.share)} of its values also occur in {parent.title}."
    case.add(surprise, said)
    if surprise < _SURE / 2:
        _weigh_counted(case, child, parent, overlap, keys, named)
    _weigh_agreement(case, child, parent, facts, keys, named)
    case.add(2.5 if keys.is_primary(parent) and parent.table is not child.table else 0)
    return Link(child, parent, case, by_values=surprise >= _SURE / 2, by_name=named)


def _surprise(child: FieldFacts, overlap: Overlap) -> float:
    """How unlikely the overlap is by chance, going by how often near misses were found."""
    if not overlap.found:
        return 0
    if child.length >= 9 and not overlap.near_misses:  # one shared value may be a placeholder
        return _SURE if overlap.found > 1 or overlap.share >= 0.1 else 0
    chance = (overlap.near_misses + 1) / (overlap.probes + 2)
    if overlap.share < 1.5 * chance:
        return 0
    bits = overlap.found * (log2(overlap.share / chance) - 0.5)
    if child.length < 3.5:  # round numbers and abbreviations recur everywhere
        return min(bits, 3 if overlap.found < 30 else 8)
    return min(bits, _SURE if overlap.share >= 0.3 or child.length >= 7 else 3)


def _weigh_names(
    case: Case,
    child: FieldFacts,
    parent: FieldFacts,
    referents: dict[FieldFacts, Referent],
    keys: Keys,
) -> bool:
    """Returns whether the child's name points to the parent."""
    ours, theirs = referents[child], referents[parent]
    concept = child.name.concept
    spelled_alike = child.name.noun == "unknown" and any(
        same_stem(concept or "", other) for other in theirs.concepts
    )
    # A name that many tables give to their own row numbers points nowhere.
    habit = child.counts_rows and child in keys.own and concept != parent.table.name.concept
    habit &= child.name.noun not in IDENTIFYING_NOUNS
    if (
        (concept in theirs.concepts or spelled_alike)
        and child.name.noun not in ("other", "party")
        and not habit
    ):
        what = parent.table.title if parent in keys.own else f"the same thing as {parent.title}"
        case.add(10 if child.name.has("key") else 7, f"Its name points to {what}.")
        case.add(3 if child.name.spelling == parent.name.spelling else 0)
        case.add(3 * len(ours.topics & theirs.topics - {concept}))
        return True
    if concept is None and child.name.topics & theirs.topics:  # a system's name: `crm_id`
        case.add(9, f"Its name points to {parent.title}.")
        return True
    if ours.kind is None or theirs.kind is None:
        case.add(0 if ours.kind in (None, "unknown", *_ABOUT_PEOPLE) else -2)
    elif ours.kind == "unknown":
        case.add(-5 if child.name.has("key") else -2)
    elif ours.kind == theirs.kind and ours.kind in ("person", "staff", "device"):
        if child not in keys.own:
            case.add(5, f"Its name and {parent.title} are both about {_plural(ours.kind)}.")
    elif ours.kind in _ABOUT_PEOPLE and theirs.kind in ("person", "staff"):
        case.add(-4 if "staff" in (ours.kind, theirs.kind) and ours.kind != "party" else 3)
    elif theirs.kind == "unknown" or {ours.kind, theirs.kind} == {"account", "person"}:
        case.add(0 if ours.kind in IDENTIFYING_NOUNS else -3)
    else:
        case.add(-4 if ours.kind == theirs.kind else -12)
    return False


def _plural(kind: str) -> str:
    return {"person": "people", "device": "devices"}.get(kind, kind)


def _weigh_counted(
    case: Case, child: FieldFacts, parent: FieldFacts, overlap: Overlap, keys: Keys, named: bool
) -> None:
    """Numbers that are counted up overlap by accident. How well they fit says more."""
    case.add(0 if overlap.share >= 0.9 else -2 if overlap.share >= 0.5 else -4)
    if child.kind in ("code", "digits") and child.shape == parent.shape and overlap.share >= 0.5:
        letters = child.shape.lower().count("a")
        case.add(min(3 + 3 * letters, 9), "Both have the same prefix and length.")
    elif child.kind in RANDOM:
        case.add(8)
    if not named and (child in keys.own or child.counts_rows):
        case.add(-6)  # a table's own count runs alongside every other
        return
    if not parent.unique and parent not in keys.own:
        case.add(0 if named else -3)
        return
    if not named and keys.subjects[child.table].kind in ("thing", "company", "detail"):
        case.add(-3)
    if overlap.low is None or overlap.high is None or parent.low is None or parent.high is None:
        return
    span = parent.high - parent.low + 1
    uncovered = max(parent.high - overlap.high, overlap.low - parent.low) / span
    orphans_allowed = 0.02 if (child.high or 0) <= parent.high else 0.003
    if 1 - overlap.share <= orphans_allowed and uncovered <= 5 / min(
        overlap.found, parent.examined
    ):
        fit = max(log2(overlap.found / 4), 0) + (2 if parent.low >= 1000 else 0)
        case.add(fit, f"They span the same range as {parent.title}." if fit > 2 else "")
    elif uncovered <= 0.2 and overlap.found >= 10:
        case.add(2)
    elif overlap.high <= 12 and child.filled >= 50 and span >= 50:
        case.add(-12)  # a quantity or a status: fifty rows do not keep to the first dozen keys
    elif (overlap.high - overlap.low + 1) / span < 0.1 and child.filled >= 20:
        case.add(-4)


def _weigh_agreement(
    case: Case, child: FieldFacts, parent: FieldFacts, facts: Facts, keys: Keys, named: bool
) -> None:
    agreements = facts.agreements.get((child, parent), [])
    own = next((each for each in agreements if each.email is main_email(child.table)), None)
    if best := next((each for each in agreements if each.confirms), None):
        share, table = percent(best.agreeing / best.pairs), parent.table.title
        case.add(_SURE, f"{share} of the rows that it pairs with {table} have the same email.")
    elif own and own.refutes:
        two_lists = child in keys.own and keys.subjects[child.table].people
        if (
            facts.shared(own.email, own.parents_email) >= 0.05
        ):  # the same people, numbered otherwise
            case.add(-2 * _SURE if two_lists else 0 if named or child.name.nouns else -6)
        elif two_lists:
            case.add(-12)
