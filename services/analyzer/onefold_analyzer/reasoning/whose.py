"""One row can name several people. It keeps the identifiers of one of them.

Nothing is kept by default. The likeliest column must be shown to be a customer's, and each further
one to be the same person's.
"""

from typing import get_args

from onefold_analyzer.reasoning.bystanders import bystander, refuse_crowds
from onefold_analyzer.reasoning.claims import Claim, Findings
from onefold_analyzer.reasoning.companions import doubt_beside, doubt_on_a_list, is_borne_out, vouch
from onefold_analyzer.reasoning.leads import doubt_alone
from onefold_analyzer.reasoning.parts import PLAIN, Part, acts, receives, side_of


def keep_one_person(claims: list[Claim], found: Findings) -> None:
    """Judges one table's claims, and adds those that stand to `found.own`."""
    refuse_crowds(claims, found)
    kept: list[Claim] = []
    for claim in sorted(claims, key=lambda claim: _rank(claim, found)):
        beside = [
            other
            for other in kept
            if (_is_a_person(other, found) or other.type == claim.type)
            and (other.field, claim.field) not in found.facts.apart
        ]
        vouched = claim.names_somebody and vouch(claim, beside, found)
        if claim.accepted and not vouched and (reason := _doubt(claim, beside, claims, found)):
            claim.refuse(reason, doubtful=claim.names_somebody and claim.part != "other")
        if claim.accepted:
            kept.append(claim)
    found.own |= {claim.field: claim for claim in kept}


def _is_a_person(claim: Claim, found: Findings) -> bool:
    """An account's own number is whoever's the row says it is."""
    own = claim.field in found.keys.own and found.kind(claim.field.table) == "account"
    return claim.names_somebody and not own


def _rank(claim: Claim, found: Findings) -> tuple[float, ...]:
    """The likeliest to be the row's own first."""
    field, home = claim.field, found.home(claim)
    listed, plain = found.kind(field.table) == "person", claim.part in PLAIN
    known = listed or found.is_a_customers(claim)
    link = found.groups.link_of.get(field)
    return (
        field not in found.keys.own or (claim.names_somebody and not listed),
        claim.part == "other",
        listed and not claim.is_contact,  # a list's contacts can then vouch for its other keys
        not (known and (plain or acts(field))),
        not plain,
        claim.part == "side" and receives(field),
        not known,
        not (plain and is_borne_out(claim, found)),
        get_args(Part).index(claim.part),
        side_of(field),
        claim.is_contact,
        not (home and found.keys.subjects[home].certain),
        not (link and link.by_name and field.fill >= 0.5),
        len(field.name.topics - field.table.topics) > (0 if listed and claim.is_contact else 1),
        -round(field.fill, 1),
        field.number,
    )


def _doubt(claim: Claim, beside: list[Claim], claims: list[Claim], found: Findings) -> str | None:
    field = claim.field
    if claim.role == "object":
        twin = next((other.field for other in beside if other.type == claim.type), None)
        return f"It may be another row's: {twin.path.name} is the row's own." if twin else None
    first = all(other.type != claim.type for other in beside)
    if first and field in found.keys.own and found.kind(field.table) != "other":
        return None
    if reason := bystander(claim, found):
        return reason
    if claim.role == "device":
        return None
    if found.kind(field.table) == "person":
        return doubt_on_a_list(claim, beside, claims, found)
    return doubt_beside(claim, beside, found) if beside else doubt_alone(claim, claims, found)
