"""What two columns' values say for or against a link."""

from math import log2
from typing import Literal

from onefold_analyzer.counts import Overlap
from onefold_analyzer.facts import NUMBERED, Facts, FieldFacts
from onefold_analyzer.reasoning import namesakes
from onefold_analyzer.reasoning.evidence import Case, percent
from onefold_analyzer.reasoning.keys import Keys

_SURE = 22  # the most that values can say: enough to outweigh a misleading name
_BEYOND_CHANCE = _SURE / 2
_FEWER_DIGITS = 0.3  # on average: numbers about half as large


# `close` is as well as counters can fit. It shows nothing unless a name allows the link.
Fit = Literal["beyond chance", "close", "loose", "misfit"]


def weigh(
    case: Case, child: FieldFacts, parent: FieldFacts, facts: Facts, keys: Keys, named: bool
) -> Fit:
    overlap = facts.overlap(child, parent)
    surprise = min(_surprise(child, parent, overlap), _ceiling(child, parent, facts, keys))
    case.add(surprise, f"{percent(overlap.share)} of its values also occur in {parent.title}.")
    if surprise >= _BEYOND_CHANCE:
        return "beyond chance"
    counted = _weigh_counted(case, child, parent, overlap, keys, named)
    prefixed = _weigh_prefix(case, child, parent, facts, keys, named)
    if prefixed:
        return "beyond chance" if counted == "close" else "close"
    return "close" if surprise > 3 else counted


def _surprise(child: FieldFacts, parent: FieldFacts, overlap: Overlap) -> float:
    """How unlikely the overlap is by chance, going by near misses and the parent's gaps."""
    if child.length >= 9 and not overlap.near_misses:  # one shared value may be a placeholder
        return _SURE if overlap.found > 1 or overlap.share >= 0.1 else 0
    chance = max((overlap.near_misses + 1) / (overlap.probes + 2), parent.density)
    if overlap.share < 1.5 * chance:
        return 0
    bits = overlap.found * (log2(overlap.share / chance) - 0.5)
    if child.length < 3.5:  # round numbers and abbreviations recur everywhere
        return min(bits, 3 if overlap.found < 30 else 8)
    return min(bits, _SURE if overlap.share >= 0.3 or child.length >= 7 else 3)


def _ceiling(child: FieldFacts, parent: FieldFacts, facts: Facts, keys: Keys) -> float:
    """The most that an overlap can say, where it may be that of two counters in disguise."""
    # Values that were drawn from all of the parent's seldom recur before most have been drawn.
    covered = child.distinct * facts.overlap(child, parent).share / max(parent.distinct, 1)
    fits = covered >= 0.5 or child.filled < 3 * child.distinct
    if namesakes.may_hide_a_counter(child, parent, keys):
        return 9 if fits else 3
    return _SURE if fits or not namesakes.clash(child, parent, keys) else 3


def _weigh_prefix(
    case: Case, child: FieldFacts, parent: FieldFacts, facts: Facts, keys: Keys, named: bool
) -> bool:
    """A prefix tells what a code numbers, unless different things have the same."""
    alike = child.kind in ("code", "digits") and child.shape == parent.shape
    shared = namesakes.clash(child, parent, keys) or parent in keys.reused
    if not alike or facts.overlap(child, parent).share < 0.5 or (shared and not named):
        return False
    letters = child.shape.lower().count("a")
    case.add(min(3 + 3 * letters, 9), "Both have the same prefix and length.")
    return letters > 0


def _weigh_counted(
    case: Case, child: FieldFacts, parent: FieldFacts, overlap: Overlap, keys: Keys, named: bool
) -> Fit:
    """Numbers that are counted up overlap by accident. How well they fit says more."""
    case.add(0 if overlap.share >= 0.9 else -2 if overlap.share >= 0.5 else -4)
    if child not in keys.own and _numbers_another_list(child, parent, overlap):
        return "misfit"
    if not named and (child in keys.own or child.counts_rows):
        case.add(-6)  # a table's own count runs alongside every other
    elif not parent.unique and parent not in keys.own:
        case.add(0 if named else -3)
    else:
        about_things = keys.subjects[child.table].kind in ("thing", "company", "detail")
        case.add(-3 if about_things and not named else 0)
        if not named and _is_spread_like_a_measure(child, parent):
            case.add(-4)
        elif child.kind in NUMBERED:
            return _weigh_range(case, child, parent, overlap)
    return "loose"


def _numbers_another_list(child: FieldFacts, parent: FieldFacts, overlap: Overlap) -> bool:
    """Many rows do not keep to the first few keys, nor do many keys lie far past the last."""
    if child.kind not in NUMBERED or child.high is None or parent.low is None or not parent.high:
        return False
    reach = (child.high - parent.low) / (parent.high - parent.low + 1)
    shorter = reach < 0.25 and child.filled >= max(50, 5 * child.distinct)
    return shorter or (reach > 1.5 and overlap.share < 0.6 and overlap.probes >= 30)


def _is_spread_like_a_measure(child: FieldFacts, parent: FieldFacts) -> bool:
    """Durations and amounts thin out as they grow, so they have fewer digits than keys as high."""
    plain = child.kind == parent.kind == "integer" and not child.name.has("key", "person")
    return plain and child.examined >= 50 and child.length < parent.length - _FEWER_DIGITS


def _weigh_range(case: Case, child: FieldFacts, parent: FieldFacts, overlap: Overlap) -> Fit:
    """The more values a foreign key has, the nearer they come to both ends of its parent's."""
    if overlap.low is None or overlap.high is None or parent.low is None or parent.high is None:
        return "loose"
    span = parent.high - parent.low + 1
    uncovered = max(parent.high - overlap.high, overlap.low - parent.low) / span
    orphans_allowed = 0.02 if (child.high or 0) <= parent.high else 0.003
    drawn = min(overlap.found, parent.examined)
    if 1 - overlap.share <= orphans_allowed and uncovered <= min(5 / drawn, 0.5):
        fit = max(log2(overlap.found / 4), 0) + (2 if parent.low >= 1000 else 0)
        case.add(fit, f"They span the same range as {parent.title}." if fit > 2 else "")
        return "close"
    if uncovered <= 0.2 and overlap.found >= 10:
        case.add(2)
        near = uncovered <= 0.1 and overlap.share >= 0.9
        return "close" if near and child.name.has("person", "party") else "loose"
    if (overlap.high - overlap.low + 1) / span < 0.1 and child.filled >= 20:
        case.add(-4)
    return "loose"
