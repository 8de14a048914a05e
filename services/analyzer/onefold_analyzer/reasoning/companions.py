"""Whether a further column of a row is the same person's as those that the row already has."""

from collections.abc import Iterator

from onefold_analyzer.counts import Tally
from onefold_analyzer.facts import FieldFacts, TableFacts
from onefold_analyzer.reasoning.by_rows import compared
from onefold_analyzer.reasoning.claims import Claim, Findings
from onefold_analyzer.reasoning.contacts import personal_detail
from onefold_analyzer.reasoning.evidence import percent
from onefold_analyzer.reasoning.parts import PLAIN
from onefold_analyzer.reasoning.subjects import has_personal_details, main_email

_UNPROVEN = "Nothing shows that it belongs to the row's own person."


def vouch(claim: Claim, beside: list[Claim], found: Findings) -> bool:
    """Accepts it, whatever its name, if another table gives the row's person the same value."""
    for other in beside:
        for theirs, tally in (*_on_file(other, claim, found), *_on_file(claim, other, found)):
            if tally.proves or (tally.confirms and claim.part == "own"):
                share, name = percent(tally.share).lower(), other.field.path.name
                said = f"On {share} of rows, it goes with {name} as it does in {theirs.title}."
                claim.accept(said)
                return True
    return False


def is_borne_out(claim: Claim, found: Findings) -> bool:
    """Whether it and another column of its row are one person's in some other table."""
    return any(
        tally.confirms and all(field in found.own for field in theirs)
        for beside in found.facts.witnesses.get(claim.field.table, ())
        for pair in ((claim.field, beside), (beside, claim.field))
        for theirs, tally in found.facts.agreements.get(pair, {}).items()
    )


def doubt_beside(claim: Claim, beside: list[Claim], found: Findings) -> str | None:
    """In a table of anything but people."""
    if reason := _contradiction(claim, beside, found):
        return reason
    field, first, kind = claim.field, beside[0].field, found.kind(claim.field.table)
    there, back = found.facts.steady(first, field), found.facts.steady(field, first)
    # A person may have several cards, or a table of their several addresses.
    several = claim.part == "own" and kind == "satellite"
    one_each = claim.is_contact or found.home(claim) or back.refutes
    if there.refutes and one_each and not several:
        return f"One value of {first.path.name} goes with several of its values."
    if claim.is_contact and _names_somebody_else(first, found):
        return f"The name on its rows is not that of the person in {first.path.name}."
    if any(tally.refutes for other in beside for _, tally in _on_file(other, claim, found)):
        bare = claim.part == "own" and field.name.noun != "person"
        if not (bare and (there.proves or kind in ("satellite", "unknown"))):
            return "The row's person has another one on file."
    if claim.part == "own":
        return None
    if there.telling or back.telling:
        in_step = back.proves and (there.proves or not claim.is_contact)
        shown = in_step and (claim.part in PLAIN or found.is_a_customers(claim))
    else:
        shown = claim.part in PLAIN and all(other.type != claim.type for other in beside)
    return None if shown else _UNPROVEN


def doubt_on_a_list(
    claim: Claim, beside: list[Claim], claims: list[Claim], found: Findings
) -> str | None:
    """In a table of people, where the row itself is the person."""
    field, home = claim.field, found.home(claim)
    if reason := _contradiction(claim, beside, found):
        return reason
    if claim.is_contact:
        return _doubt_of_a_contact(claim, beside, claims, found)
    keyed = any(found.home(other) is field.table for other in beside)
    if home and keyed and not field.unique and has_personal_details(field.table):
        return f"It points to {home.title}, who are other people."
    a_further_number = claim.part == "unfamiliar" and field.unique and not home
    return None if claim.part in PLAIN or a_further_number else _UNPROVEN


def _doubt_of_a_contact(
    claim: Claim, beside: list[Claim], claims: list[Claim], found: Findings
) -> str | None:
    field = claim.field
    twin = next((other.field for other in beside if other.type == claim.type), None)
    if _has_a_name_of_its_own(field) and (twin or claim.part != "own"):
        return "It goes with a second person's name on the row."
    # A word for a person, which the row's first address does without, is there to name another.
    known = field.table.topics | twin.name.topics if twin else field.name.topics
    if claim.part == "own" and (field.name.noun != "person" or field.name.concept in known):
        return None
    if twin is None:
        only = not any(other.is_contact and other is not claim for other in claims)
        return None if only or claim.part != "side" else _UNPROVEN
    if "digest" in (field.kind, twin.kind) and not field.name.nouns:
        return None
    # Everybody has one of their own, which other tables use, and nobody else on the list has.
    used = any(other.table is not field.table for other in found.facts.overlaps.get(field, ()))
    each = field.unique and field.fill >= 0.9 and found.facts.shared(field, twin) < 0.05
    return None if used and each and claim.part == "unfamiliar" else _UNPROVEN


def _on_file(one: Claim, other: Claim, found: Findings) -> Iterator[tuple[TableFacts, Tally]]:
    """How often `other` is what another table has as the own of the person that `one` names."""
    for theirs, tally in found.facts.agreements.get((one.field, other.field), {}).items():
        types = [found.own[field].type for field in theirs if field in found.own]
        if types == [one.type, other.type]:
            yield theirs[0].table, tally


def _contradiction(claim: Claim, beside: list[Claim], found: Findings) -> str | None:
    field = claim.field
    for other in beside:
        name = other.field.path.name
        for theirs, tally in _on_file(claim, other, found):
            if tally.refutes:
                return f"In {theirs.title}, its values go with other people than the row's {name}."
        repeats_it = claim.part == "own" and found.facts.steady(other.field, field).proves
        if other.type == claim.type and not (claim.is_contact or repeats_it):
            return f"It may be somebody else's: {name} is the row's own."
        ours, their_list = found.home(claim), found.home(other)
        if ours and their_list and _nobody_in_common(ours, their_list, found):
            return f"It points to {ours.title}, who are other people."
    return None


def _names_somebody_else(key: FieldFacts, found: Findings) -> bool:
    link = found.groups.link_of.get(key)
    checks = compared(key, link.parent, found.facts) if link else ()
    names = [tally for ours, _, tally in checks if personal_detail(ours)]
    return bool(names) and all(tally.refutes for tally in names)


def _nobody_in_common(one: TableFacts, other: TableFacts, found: Findings) -> bool:
    ours, theirs = main_email(one), main_email(other)
    groups = [{found.groups.of[key] for key in found.keys.candidates[t]} for t in (one, other)]
    linked = any(group in found.meanings for group in groups[0] & groups[1])
    return bool(ours and theirs and not linked and found.facts.shared(ours, theirs) == 0)


def _has_a_name_of_its_own(contact: FieldFacts) -> bool:
    """As `lender_email` has in `lender_name`, where the row's person has a name of their own."""
    about = contact.name.topics - contact.table.topics
    names = [
        bool(about & field.name.topics)
        for field in contact.table.fields
        if "name" in field.name.spelling or field.name.has("personal")
        if field.name.noun != "company"
    ]
    return any(names) and not all(names)
