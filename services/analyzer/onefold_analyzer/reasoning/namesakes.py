"""Keys of different things that hold the same values, since all were made from 1, 2, 3…

Hashing or dressing up a counter hides it from the search for near misses, and leaves its overlap
with every other counter as accidental as before.
"""

from onefold_analyzer.facts import Facts, FieldFacts
from onefold_analyzer.reasoning.keys import Keys, Referent
from onefold_analyzer.vocabulary.names import same_stem

# A referrer, an account or an address may well be kept under its person's number.
_OF_A_PERSON = frozenset({"person", "other", "party", "document", "account", "satellite"})


def named_apart(one: FieldFacts, other: FieldFacts, keys: Keys) -> bool:
    """Whether both names say what they number, and it is not the same."""
    ours, theirs = keys.referents[one], keys.referents[other]
    if not (ours.kind and theirs.kind) or {ours.kind, theirs.kind} <= _OF_A_PERSON:
        return False
    return not _same_topic(ours, theirs)


def clash(one: FieldFacts, other: FieldFacts, keys: Keys) -> bool:
    """Named apart, by known words for different kinds of thing."""
    kinds = {keys.referents[one].kind, keys.referents[other].kind}
    people = kinds <= _OF_A_PERSON | {"staff"}
    return (
        len(kinds) == 2 and not people and "unknown" not in kinds and named_apart(one, other, keys)
    )


def number_two_things(one: FieldFacts, other: FieldFacts, keys: Keys) -> bool:
    """Whether each is the key of its own table, and the tables are about different things."""
    return (
        one.table is not other.table
        and all(_numbers_its_table(key, keys) for key in (one, other))
        and named_apart(one, other, keys)
    )


def may_hide_a_counter(child: FieldFacts, parent: FieldFacts, keys: Keys) -> bool:
    """Whether the values look like hashes, or the dataset gives them to different things."""
    if child.hinted("minted") >= 0.9 or child.kind in ("ga", "salesforce"):
        return False
    if child in keys.reused or parent in keys.reused:
        return True
    if child.is_hash:
        return parent in keys.own or named_apart(child, parent, keys)
    return parent not in keys.own and clash(child, parent, keys)


def reused_keys(facts: Facts, keys: Keys) -> set[FieldFacts]:
    """The own keys whose values are seen to number two different things."""
    pairs = [
        (key, other)
        for key in keys.own
        for other, overlap in facts.overlaps.get(key, {}).items()
        if other in keys.own and overlap.share >= 0.5
    ]
    seen = {key for pair in pairs if number_two_things(*pair, keys) for key in pair}
    return {key for pair in pairs if not seen.isdisjoint(pair) for key in pair}


def _numbers_its_table(key: FieldFacts, keys: Keys) -> bool:
    name = key.name
    points_away = name.has("system") or name.is_login or "reference" in name.concepts("key")
    if key not in keys.own or not key.unique or (points_away and not name.nouns):
        return False
    # An unknown word may be another for people, unless both the table and its key bear it.
    return keys.referents[key].kind != "unknown" or any(
        same_stem(word, other) or word == other
        for word in name.topics
        for other in key.table.name.topics
    )


def _same_topic(ours: Referent, theirs: Referent) -> bool:
    """By what they number, or by a mention of it: `user_settings` may be keyed by `users`."""
    return any(
        concept == topic or same_stem(concept, topic)
        for one, other in ((ours, theirs), (theirs, ours))
        for concept in one.concepts
        for topic in other.topics
    )
