"""One row can name several people. These rules keep the identifiers of one of them."""

from onefold_analyzer.facts import FieldFacts, TableFacts
from onefold_analyzer.reasoning.claims import Claim, Findings
from onefold_analyzer.reasoning.contacts import main_email
from onefold_analyzer.reasoning.outsiders import MUCH_FEWER
from onefold_analyzer.reasoning.subjects import has_personal_details

_SIDES = ("owner", "author", "sender", "recipient")  # whom an action belongs to, in this order
_ENOUGH_TO_TELL = 20  # values that recur, and values that do not


def keep_one_person(claims: list[Claim], found: Findings) -> None:
    for rule in (_crowds, _sides, _contradicted, _unproven, _same_type, _strangers):
        rule([claim for claim in claims if claim.accepted], found)


def _crowds(claims: list[Claim], found: Findings) -> None:
    """One value for many of the row's people is an agent's or a company's."""

    def rows_each(claim: Claim) -> float:
        return claim.field.filled / max(claim.field.distinct, 1)

    people = [claim for claim in claims if claim.names_somebody]
    plain = [
        claim
        for claim in people
        if claim.field.fill >= 0.2 and not _is_side(claim)
        if claim.field not in found.keys.own or found.kind(claim.field.table) == "person"
    ]
    if not plain:
        return
    finest = min(plain, key=rows_each)
    for claim in people:
        field = claim.field
        if claim.is_contact:
            known = found.among_people(field, 0.5)
        else:
            customer = field.name.noun == "person" and field.name.concept != "user"
            customer &= all(noun.senses for noun in field.name.nouns)
            known = customer or found.home(claim) is not None
        # Even two people to an account make it a household's or a company's.
        crowd = 1.2 if field.name.noun == "account" and not claim.is_contact else MUCH_FEWER
        if not known and not field.unique and rows_each(claim) >= crowd * rows_each(finest):
            claim.refuse(f"Each of its values goes with many of {finest.field.path.name}.", True)


def _sides(claims: list[Claim], found: Findings) -> None:
    """A sender, a recipient or an author is the row's person only where it has no other."""

    def rank(claim: Claim) -> int:
        concepts = claim.field.name.concepts("party")
        return next((at for at, side in enumerate(_SIDES) if side in concepts), len(_SIDES))

    sides = [
        claim
        for claim in claims
        if _is_side(claim) and claim.field not in found.keys.own
        if not _is_addressed_to_them(claim, claims, found)
    ]
    plain = [claim for claim in claims if claim not in sides and claim.role != "object"]
    eligible = [
        claim
        for claim in sides
        # A visitor who writes a comment is its author; one who shares a page is not its recipient.
        if not any(other.names_somebody or rank(claim) > _SIDES.index("sender") for other in plain)
        if found.kind(claim.field.table) != "thing"
    ]
    chosen = min(map(rank, eligible), default=None)
    for claim in sides:
        if claim not in eligible or rank(claim) != chosen:
            claim.refuse("Its name says that it may be somebody else, such as a recipient.")


def _is_side(claim: Claim) -> bool:
    return claim.names_somebody and not claim.vouched and claim.field.name.has("party", "delivery")


def _is_addressed_to_them(claim: Claim, claims: list[Claim], found: Findings) -> bool:
    """A recipient's address is theirs if a customer has it, and it recurs just as their key."""

    def recurrence(field: FieldFacts) -> tuple[int, ...]:
        return field.filled, field.distinct, field.singles, field.commonest

    field = claim.field
    keys = (other.field for other in claims if other.role == "person" and not _is_side(other))
    return (
        claim.is_contact
        and field.name.concepts("party") == {"recipient"}
        and min(field.singles, field.distinct - field.singles) >= _ENOUGH_TO_TELL
        and found.among_people(field, 0.3)
        and recurrence(field) in map(recurrence, keys)
    )


def _contradicted(claims: list[Claim], found: Findings) -> None:
    """However it is named, the rows can show that a contact is not that of the key beside it."""
    keys = [c.field for c in claims if c.role == "person" and c.plainly_named]
    for claim in claims:
        if claim.is_contact and not claim.vouched and found.kind(claim.field.table) != "person":
            for key in keys:
                if reason := _contradiction(claim.field, key, found):
                    claim.refuse(reason)


def _contradiction(contact: FieldFacts, key: FieldFacts, found: Findings) -> str | None:
    # `guest_email` beside `user_id`. A bare `email` may be a second address of the same person.
    another = contact.name.noun == "person" and contact.name.concept != key.name.concept
    for each in found.agreements(key):
        if each.email is contact and each.refutes:
            taken = found.facts.overlap(contact, each.parents_email).share >= 0.1
            if taken or another:
                return f"The row's person has another address in {each.parents_email.title}."
    if another and key.fill >= 0.9 and contact.distinct >= max(2 * key.distinct, _ENOUGH_TO_TELL):
        return f"One value of {key.path.name} goes with several of its values."
    return None


def _unproven(claims: list[Claim], found: Findings) -> None:
    """Beside another identifier, a contact under an unfamiliar name must be shown to be theirs."""
    keys = [claim.field for claim in claims if claim.role == "person"]
    refuted = {each.email for key in keys for each in found.agreements(key) if each.refutes}
    for claim in claims if len({claim.type for claim in claims}) > 1 else ():
        field = claim.field
        if claim.is_contact and not (claim.vouched or claim.plainly_named):
            unknown = not found.among_people(field, 0.3) and (
                field.name.nouns or (keys and claim.role == "phone")
            )
            if found.kind(field.table) != "person" and (field in refuted or unknown):
                claim.refuse("Nothing shows that it belongs to the row's own customer.", True)


def _same_type(claims: list[Claim], found: Findings) -> None:
    """Two columns of one type name two people, unless something shows that they do not."""
    for kind in dict.fromkeys(claim.type for claim in claims):
        best, *rest = _ranked([claim for claim in claims if claim.type == kind], found)
        for claim in rest:
            if not _same_person(claim, best, found):
                reason = f"It may be somebody else's: {best.field.path.name} is the row's own."
                claim.refuse(reason, doubtful=claim.role != "object")


def _same_person(claim: Claim, best: Claim, found: Findings) -> bool:
    field, name = claim.field, claim.field.name
    if claim.vouched or claim.role == "device":
        return True
    if not claim.is_contact:
        return bool(name.nouns) and name.topics <= best.field.name.topics | field.table.name.topics
    if claim.plainly_named or ("digest" in (field.kind, best.field.kind) and not name.nouns):
        return True
    # Everybody on a list has one of their own, which other tables use, and nobody else on it has.
    used = any(other.table is not field.table for other in found.facts.overlaps.get(field, ()))
    listed = found.kind(field.table) == "person" and field.unique and field.fill >= 0.9
    return listed and used and name.has(claim.role) and found.facts.shared(field, best.field) < 0.05


def _ranked(claims: list[Claim], found: Findings) -> list[Claim]:
    """The likeliest to be the row's own first."""
    return sorted(
        claims,
        key=lambda claim: (
            claim.field not in found.keys.own and not claim.vouched,
            not claim.plainly_named,
            len(claim.field.name.topics - claim.field.table.name.topics) > 1,
            -round(claim.field.fill, 1),
            claim.field.number,
        ),
    )


def _strangers(claims: list[Claim], found: Findings) -> None:
    """Keys of two tables of people that have nobody in common name two people."""
    homed = _ranked([claim for claim in claims if found.home(claim)], found)
    for claim in homed[1:]:
        field, ours, theirs = claim.field, found.home(claim), found.home(homed[0])
        assert ours and theirs
        together = field.fill + homed[0].field.fill > 1.2
        if ours is theirs or not together or any(a.confirms for a in found.agreements(field)):
            continue
        if theirs is field.table:
            apart = not field.unique and has_personal_details(theirs)
        else:
            apart = _nobody_in_common(ours, theirs, found)
        if apart:
            claim.refuse(f"It points to {ours.title}, who are other people.", True)


def _nobody_in_common(one: TableFacts, other: TableFacts, found: Findings) -> bool:
    ours, theirs = main_email(one), main_email(other)
    groups = [{found.groups.of[key] for key in found.keys.candidates[t]} for t in (one, other)]
    linked = any(group in found.meanings for group in groups[0] & groups[1])
    return bool(ours and theirs and not linked and found.facts.shared(ours, theirs) == 0)
