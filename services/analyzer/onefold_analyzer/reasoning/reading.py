"""The whole reading of a dataset: what its tables are, and which columns identify whom."""

from dataclasses import dataclass

from onefold_analyzer.facts import Facts, TableFacts
from onefold_analyzer.reasoning.copies import copies
from onefold_analyzer.reasoning.groups import Group, Groups
from onefold_analyzer.reasoning.keys import Keys
from onefold_analyzer.reasoning.links import possible_links
from onefold_analyzer.reasoning.meanings import Meaning, Registered, meanings
from onefold_analyzer.reasoning.outsiders import demote_outsiders
from onefold_analyzer.reasoning.ownership import Claim, Ownership
from onefold_analyzer.reasoning.subjects import subject_of
from onefold_analyzer.reasoning.tables import Classification, classify
from onefold_analyzer.reasoning.times import time_column


@dataclass
class Reading:
    tables: dict[TableFacts, Classification]
    keys: Keys
    groups: Groups
    meanings: dict[Group, Meaning]


def read(facts: Facts, registered: Registered) -> Reading:
    reading = _read(facts, registered, staff_are_subjects=False)
    if all(table.type == "unused" for table in reading.tables.values()):
        return _read(facts, registered, staff_are_subjects=True)
    return reading


def _read(facts: Facts, registered: Registered, staff_are_subjects: bool) -> Reading:
    left_out = copies(facts) | {t: "It cannot be read." for t in facts.tables if t.unreadable}
    for field in registered:
        left_out.pop(field.table, None)
    subjects = {t: subject_of(t, staff_are_subjects) for t in facts.tables if t not in left_out}
    keys = Keys(subjects)
    groups = Groups(keys, possible_links(facts, keys))
    demote_outsiders(facts, subjects, groups)
    meant = meanings(facts, keys, groups, registered)
    ownership = Ownership(facts, keys, groups, meant)
    claims = {table: ownership.claims(table) for table in subjects}
    _drop_idle_keys(claims, keys)
    _drop_idle_objects(claims, keys, meant)
    tables = {
        table: Classification("unused", [left_out[table]])
        if table in left_out
        else classify(table, subjects[table], claims[table], facts.region)
        for table in facts.tables
    }
    return Reading(tables, keys, groups, meant)


def _accepted(claims: dict[TableFacts, list[Claim]]) -> dict[object, list[Claim]]:
    by_type: dict[object, list[Claim]] = {}
    for claim in (claim for table in claims.values() for claim in table):
        if claim.verdict.accepted:
            by_type.setdefault(claim.type, []).append(claim)
    return by_type


def _drop_idle_keys(claims: dict[TableFacts, list[Claim]], keys: Keys) -> None:
    """An id that no other table uses is a mere row number, unless it is the main list's only key."""
    uses = _accepted(claims)
    people = [table for table in claims if keys.subjects[table].people]

    def standing(table: TableFacts) -> tuple[int, int]:
        own = [
            claim for claim in claims[table] if claim.field in keys.own and claim.role == "person"
        ]
        return max((len(uses.get(claim.type, ())) for claim in own), default=0), table.rows

    main = max(people, key=standing, default=None)
    for table in people:
        for claim in claims[table]:
            key = claim.field
            others = [c for c in claims[table] if c is not claim and c.verdict.accepted]
            if claim.role != "person" or len(uses.get(claim.type, ())) != 1 or not others:
                continue
            if key.name.noun in ("person", "account", "document") or key.name.has("system"):
                continue
            keyed = any(other.role == "person" for other in others)
            if key.counts_rows and (keyed or table is not main):
                claim.refuse("It only counts the rows: no other table refers to it.")
            elif keyed and not (keys.is_primary(key) and table.name.noun == "person"):
                claim.refuse("No other table refers to it, and the row has a better key.")


def _drop_idle_objects(
    claims: dict[TableFacts, list[Claim]], keys: Keys, meant: dict[Group, Meaning]
) -> None:
    """An order's or an account's id is of use where it leads from one table to a person in another."""
    personal = {
        table
        for table, own in claims.items()
        if keys.subjects[table].kind not in ("staff", "company")
        for claim in own
        if claim.verdict.accepted and not _is_borrowed(claim, meant)
    }
    timed = {table for table in claims if time_column(table, True, None)}
    for uses in _accepted(claims).values():
        if not _is_borrowed(uses[0], meant):
            continue
        holders = [claim for claim in uses if claim.field.table in personal]
        useful = [
            claim
            for claim in uses
            if _can_carry(claim, keys, claim.field.table in personal, claim.field.table in timed)
        ]
        bridges = holders and len({claim.field.table for claim in useful}) > 1
        for claim in uses:
            if not bridges or claim not in useful:
                claim.refuse("It would not lead any row to a person.")


def _is_borrowed(claim: Claim, meant: dict[Group, Meaning]) -> bool:
    return isinstance(claim.type, Group) and meant[claim.type].borrowed


def _can_carry(claim: Claim, keys: Keys, personal: bool, timed: bool) -> bool:
    kind = keys.subjects[claim.field.table].kind
    if kind in ("staff", "company", "thing") or claim.field.name.has("other"):
        return False
    if claim.field in keys.own:
        return personal or timed
    if kind == "person":  # such as a customer's latest order
        return claim.role == "person"
    return timed and (personal or kind != "detail")
