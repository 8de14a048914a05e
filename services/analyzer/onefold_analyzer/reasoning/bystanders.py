"""Columns whose names or values say outright that they are somebody else's."""

from onefold_analyzer.facts import FieldFacts
from onefold_analyzer.reasoning.claims import Claim, Findings
from onefold_analyzer.reasoning.outsiders import MUCH_FEWER, is_in_house
from onefold_analyzer.reasoning.parts import PLAIN

_OUTSIDERS = ("staff", "company")


def bystander(claim: Claim, found: Findings) -> str | None:
    field, name = claim.field, claim.field.name
    if claim.part == "other":
        if name.has("staff"):
            return "Its name says that it is somebody who works for you."
        if name.has("other"):
            return "Its name says that it is somebody else, such as a referrer or a relative."
        if name.has("party"):
            return "Its name says that it is whoever last changed the row."
        return "Its name says that it belongs to a company."
    stranger = claim.is_contact and not found.is_a_customers(claim)
    if found.kind(field.table) == "other" and (stranger or name.has("other")):
        return "Its table lists people whom your customers named."
    if claim.is_contact:
        return _outsiders_contact(claim, found)
    link = found.groups.link_of.get(field)
    if not link or link.parent not in found.keys.own or name.noun == "person" or field.unique:
        return None
    if found.kind(link.parent.table) in _OUTSIDERS:
        return f"It points to {link.parent.table.title}, whose rows are not your customers."
    return None


def refuse_crowds(claims: list[Claim], found: Findings) -> None:
    """One value for many of the row's people is an agent's or a company's."""
    people = [claim for claim in claims if claim.names_somebody]
    plain = [
        claim.field
        for claim in people
        if claim.field.fill >= 0.2 and claim.part in PLAIN
        if claim.field not in found.keys.own or found.kind(claim.field.table) == "person"
        if not bystander(claim, found)
    ]
    if not plain:
        return
    finest = min(plain, key=_rows_each)
    for claim in people:
        field = claim.field
        known = found.is_a_customers(claim) or (
            not claim.is_contact and claim.part == "own" and field.name.concept == "customer"
        )
        # Even two people to an account make it a household's or a company's.
        crowd = 1.2 if field.name.noun == "account" and not claim.is_contact else MUCH_FEWER
        if not known and not field.unique and _rows_each(field) >= crowd * _rows_each(finest):
            claim.refuse(f"Each of its values goes with many of {finest.path.name}.", True)


def _rows_each(field: FieldFacts) -> float:
    return field.filled / max(field.distinct, 1)


def _outsiders_contact(claim: Claim, found: Findings) -> str | None:
    field = claim.field
    on_a_list = found.kind(field.table) == "person"
    if found.is_a_customers(claim, share=0.5) or (field.unique and on_a_list):
        return None
    if field.hinted("office") >= 0.5 and not on_a_list:
        return "Its addresses are those of offices."
    for other, overlap in found.facts.overlaps.get(field, {}).items():
        outsiders = other.table is not field.table and found.kind(other.table) in _OUTSIDERS
        if outsiders and other.unique and overlap.share >= 0.5:
            return f"Most of its values are in {other.title}, whose rows are not your customers."
    rows_each = _rows_each(field)
    if (field.distinct <= 12 and rows_each > 20) or (field.distinct <= 3 and rows_each > 5):
        return f"It has only {field.distinct} different values, so many people share each."
    if any(is_in_house(field, customers.field) for customers in found.on_file):
        return "Its addresses are all at one domain, unlike those of your customers."
    return None
