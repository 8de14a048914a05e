"""The case that two key columns hold the same kind of number."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from onefold_analyzer.facts import Facts, FieldFacts, Pair
from onefold_analyzer.reasoning import by_names, by_rows, by_values, namesakes
from onefold_analyzer.reasoning.candidates import IDENTIFYING_NOUNS
from onefold_analyzer.reasoning.evidence import Case
from onefold_analyzer.reasoning.keys import Keys

_PRIOR = -6  # of any two columns, few are related
_PRIMARY = 2.5  # what points to a table mostly points to its primary key
_EXTRACT = 30  # so few different values may well have none in common
_PARENTS_BY_NAME = 5


@dataclass(frozen=True)
class Link:
    child: FieldFacts
    parent: FieldFacts
    case: Case
    by_values: bool  # the values alone rule out chance
    by_name: bool


def possible_links(facts: Facts, keys: Keys) -> list[Link]:
    """Every link that is likelier than not. They may still contradict each other."""
    overlapping = [
        (child, parent)
        for child, within in facts.overlaps.items()
        for parent in within
        if child in keys.referents and parent in keys.referents
    ]
    apart = dict.fromkeys(pair for pair in _named_alike(keys) if not facts.overlap(*pair).found)
    links = [
        *(_with_overlap(child, parent, facts, keys) for child, parent in overlapping),
        *(_by_name_alone(child, parent, facts, keys) for child, parent in apart),
    ]
    return [link for link in links if link and link.case.holds]


def _with_overlap(child: FieldFacts, parent: FieldFacts, facts: Facts, keys: Keys) -> Link | None:
    mixed = {keys.referents[child].kind, keys.referents[parent].kind} == {"device", "person"}
    if mixed and (child in keys.own or facts.overlap(child, parent).share < 0.5):
        return None  # some tools fall back on a device's id where they lack a person's
    if child.table is parent.table and child.counts_rows:
        return None
    case = Case(_PRIOR)
    named = by_names.weigh(case, child, parent, keys)
    rows = by_rows.weigh(case, child, parent, facts, keys)
    two_things = not named and namesakes.number_two_things(child, parent, keys)
    if rows == "other people" or (rows is None and two_things):
        return None
    fit = by_values.weigh(case, child, parent, facts, keys, named)
    if rows is None and not _has_grounds(child, parent, keys, named, fit):
        return None
    if keys.is_primary(parent) and parent.table is not child.table:
        case.add(_PRIMARY)
    return Link(child, parent, case, fit == "beyond chance", named)


def _has_grounds(
    child: FieldFacts, parent: FieldFacts, keys: Keys, named: bool, fit: by_values.Fit
) -> bool:
    """Weak hints never add up to a link. Counters need a name that leaves no other reading."""
    if fit in ("beyond chance", "misfit"):
        return fit == "beyond chance"
    two_lists = {child, parent} <= keys.own
    if two_lists and (fit == "loose" or (child.counts_rows and parent.counts_rows)):
        return named and by_names.extends(child, parent, keys)
    ways = [(child, parent)] if parent in keys.own else [(child, parent), (parent, child)]
    if named and not any(by_names.may_be_another_systems(*way) for way in ways):
        return True
    if fit != "close" or by_names.points_to_several_tables(child):
        return False
    unusual_start = (parent.low or 0) >= 1000 and parent not in keys.reused
    if named or unusual_start or child.name.abbreviates(parent.table.name):
        return True
    # An unknown word names some unknown thing, of which there may be as many as there are people.
    if keys.subjects[parent.table].people:
        return keys.referents[child].kind != "unknown"
    return (keys.referents[child].kind, keys.referents[parent].kind) != ("person", "unknown")


def _by_name_alone(child: FieldFacts, parent: FieldFacts, facts: Facts, keys: Keys) -> Link | None:
    """Having no value in common speaks against a link, unless there was little to look at."""
    unseen = {child.table, parent.table} & facts.uncompared or not child.examined * parent.examined
    alike = child.kind == parent.kind and abs(child.length - parent.length) < 3
    few = alike and max(child.distinct, parent.distinct) <= _EXTRACT
    if not unseen and (not few or child in keys.own):
        return None
    case = Case(_PRIOR)
    same_name = child.name.spelling == parent.name.spelling or keys.is_primary(parent)
    if not (by_names.weigh(case, child, parent, keys) and same_name):
        if not _only_people(child, parent, keys) or unseen or child.shape != parent.shape:
            return None
        case.weight = 0.5
    case.weight = min(case.weight, 1 + keys.is_primary(parent))
    said = "could not be compared" if unseen else "look alike, though none of the few match"
    case.add(0, f"Their values {said}.")
    return Link(child, parent, case, by_values=False, by_name=True)


def _only_people(child: FieldFacts, parent: FieldFacts, keys: Keys) -> bool:
    """Whether the child names a person, and the parent is the key of the only list of people."""
    return keys.people == [parent] and child.name.noun == "person" and child not in keys.own


def _named_alike(keys: Keys) -> Iterator[Pair]:
    for parent in keys.people[:1]:
        yield from (
            (child, parent) for child in keys.referents if _only_people(child, parent, keys)
        )
    by_concept = defaultdict(list)
    for column, referent in keys.referents.items():
        if referent.kind in (*IDENTIFYING_NOUNS, "deal"):
            for concept in sorted(referent.concepts):
                by_concept[concept].append(column)
    for columns in by_concept.values():
        parents = sorted(columns, key=lambda column: column not in keys.own)[:_PARENTS_BY_NAME]
        yield from ((a, b) for a in columns for b in parents if a.table is not b.table)
