"""What the rows that a link would pair up say for or against it."""

from collections.abc import Iterator
from typing import Literal

from onefold_analyzer.counts import Tally
from onefold_analyzer.facts import Facts, FieldFacts
from onefold_analyzer.reasoning.evidence import Case, percent
from onefold_analyzer.reasoning.keys import Keys
from onefold_analyzer.reasoning.parts import part_of
from onefold_analyzer.reasoning.witnesses import sort_of

_DECISIVE = 22


def weigh(
    case: Case, child: FieldFacts, parent: FieldFacts, facts: Facts, keys: Keys
) -> Literal["same people", "other people"] | None:
    checks = list(compared(child, parent, facts))
    for ours, _, tally in checks:
        if tally.confirms:
            share, table = percent(tally.share), parent.table.title
            said = f"{share} of the rows that it pairs with {table} agree on {ours.path.name}."
            case.add(_DECISIVE, said)
            return "same people"
    two_lists = child in keys.own and keys.subjects[child.table].people
    for ours, theirs, tally in checks:
        if tally.refutes and part_of(ours) in ("own", "nameless"):
            renumbered = facts.shared(ours, theirs) >= 0.05
            each_their_own = facts.steady(child, ours).proves and facts.steady(ours, child).confirms
            if renumbered and (two_lists or each_their_own):
                return "other people"
            if two_lists or (renumbered and not child.name.nouns):
                case.add(-12 if two_lists else -6)
                break
    return None


def compared(
    child: FieldFacts, parent: FieldFacts, facts: Facts
) -> Iterator[tuple[FieldFacts, FieldFacts, Tally]]:
    """A contact or a name beside each key, and how often they agree.

    Two keys are no witnesses for each other: all that are made from the row's number agree.
    """
    for ours in facts.witnesses.get(child.table, ()):
        for (key, theirs), tally in facts.agreements.get((child, ours), {}).items():
            own = part_of(theirs) not in ("other", "side")
            if key is parent and tally.telling and own and sort_of(ours, facts):
                yield ours, theirs, tally
