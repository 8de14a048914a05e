"""The columns whose rows can show who is who, and so are worth cross-checking."""

from collections import defaultdict
from itertools import permutations

from onefold_analyzer.facts import Facts, FieldFacts, Pair, TableFacts
from onefold_analyzer.reasoning.candidates import could_be_key, is_distinctive
from onefold_analyzer.reasoning.contacts import channel_of, personal_detail
from onefold_analyzer.reasoning.parts import part_of
from onefold_analyzer.reasoning.subjects import subject_of

_MOST_KEYS, _MOST_CONTACTS = 4, 5  # of one table
_MOST_COMPARISONS = 4000
_MAY_BE_PEOPLE = (None, "unknown", "person", "account", "document", "party", "other", "company")

Witnesses = dict[TableFacts, list[FieldFacts]]


def witnesses(facts: Facts) -> Witnesses:
    """Of each table that has several: keys that may be people's, contacts, and a personal name."""
    lists = {table for table in facts.tables if subject_of(table, None).people}
    chosen = {}
    for table in facts.tables:
        single = [field for field in table.fields if field.examined and not field.path.repeated]
        contacts = [field for field in single if channel_of(field, facts)]
        contacts.sort(key=lambda field: (part_of(field) == "other", -field.distinct))
        details = {personal_detail(field): field for field in reversed(single)}
        telling = [*contacts[:_MOST_CONTACTS], *(details[d] for d in details if d)]
        keys = [
            key
            for key in single
            if key not in contacts and key not in telling and _may_number_people(key, lists, facts)
            if telling or key.name.nouns or is_distinctive(key)
        ]
        keys.sort(key=lambda key: (not key.name.has("person"), key.counts_rows != (table in lists)))
        if (keys or contacts) and len(fields := keys[:_MOST_KEYS] + telling) > 1:
            chosen[table] = fields
    return chosen


def comparable_pairs(facts: Facts, chosen: Witnesses) -> list[tuple[Pair, Pair]]:
    """Two columns of one table, and their like in a table where the first's values are unique."""
    sorts = {field: sort_of(field, facts) for fields in chosen.values() for field in fields}
    holders = defaultdict(list)
    for field in sorts:
        for other, overlap in facts.overlaps.get(field, {}).items():
            if other in sorts and other.table is not field.table and overlap.found >= 3:
                holders[field].append(other)

    def alike(ours: FieldFacts, theirs: FieldFacts) -> bool:
        hashed_apart = sorts[ours] == "phone" and (ours.kind == "digest") != (
            theirs.kind == "digest"
        )
        by_sort = sorts[ours] == sorts[theirs] and not hashed_apart
        return by_sort and (sorts[ours] is not None or facts.shared(ours, theirs) > 0)

    pairs = [
        ((one, other), (their_one, their_other))
        for fields in chosen.values()
        for one, other in permutations(fields, 2)
        for their_one in holders[one]
        if their_one.unique and alike(one, their_one)
        for their_other in chosen[their_one.table]
        if their_other is not their_one and alike(other, their_other)
        if their_other.commonest <= max(0.2 * their_other.filled, 1)  # else they agree by chance
    ]
    pairs.sort(key=lambda pair: (pair[1][0].table.name.noun != "person", pair[0][0].counts_rows))
    return pairs[:_MOST_COMPARISONS]


def sort_of(field: FieldFacts, facts: Facts) -> str | None:
    """What a witness holds. None for a key."""
    found = channel_of(field, facts)
    return found[0] if found else personal_detail(field)


def _may_number_people(key: FieldFacts, lists: set[TableFacts], facts: Facts) -> bool:
    alias = key.name.concept == "trait" and key.name.has("person")  # `user_alias`
    if not (alias or key.name.noun in _MAY_BE_PEOPLE) or not could_be_key(key):
        return False
    named = key.name.has("person", "account", "document") or (key.unique and key.table in lists)
    if named and key.name.noun not in ("other", "company"):
        return True
    return any(
        other.unique and other.table in lists and overlap.share >= 0.3
        for other, overlap in facts.overlaps.get(key, {}).items()
    )
