"""Columns that are somebody else's: an employee's, a company's, a referrer's."""

from onefold_analyzer.facts import FieldFacts, TableFacts
from onefold_analyzer.reasoning.claims import Claim, Findings
from onefold_analyzer.reasoning.subjects import has_personal_details
from onefold_analyzer.reasoning.times import time_column

_OUTSIDERS = ("staff", "company")
_HANDFUL = 10  # times fewer rows than there are people


def refuse_other_peoples(claims: list[Claim], found: Findings) -> None:
    """Judges each of one table's claims on its own."""
    for claim in claims:
        own = claim.field in found.keys.own and found.kind(claim.field.table) != "other"
        if claim.names_somebody and not claim.vouched and not own:
            reason = _by_name(claim, found) or _by_values(claim, found)
            if reason:
                claim.refuse(reason)
    left = [c for c in claims if c.accepted and not _numbers_its_row(c, found)]
    if all(claim.is_contact for claim in left):
        for claim in left:
            if _belongs_to_the_thing(claim, found):
                claim.refuse("None of your customers has it, and the row is not a person.", True)


def _numbers_its_row(claim: Claim, found: Findings) -> bool:
    return claim.role == "object" and claim.field in found.keys.own


def _by_name(claim: Claim, found: Findings) -> str | None:
    field, name = claim.field, claim.field.name
    lists_others = found.kind(field.table) == "other"
    qualified = bool(name.topics - field.table.name.topics)  # unlike `parent_email` in `parents`
    home = found.home(claim)
    if home and home.name.concept == name.concept and found.kind(field.table) != "person":
        qualified &= home.name.noun not in ("staff", "other")  # they are whom profiles are about
    if name.has("staff") and qualified:
        return "Its name says that it is somebody who works for you."
    if name.has("other") and (qualified or lists_others):
        return "Its name says that it is somebody else, such as a referrer or a relative."
    if name.noun == "company" and qualified:
        return "Its name says that it belongs to a company."
    if "editor" in name.concepts("party"):
        return "Its name says that it is whoever last changed the row."
    in_a_role = name.noun == "unknown" and name.has("key") and home and field.unique
    if (
        in_a_role
        and found.kind(field.table) in ("thing", "unknown")
        and field.table in found.keys.primary
    ):
        return "Its name gives the person a part in the row, which is about something else."
    if claim.is_contact and name.noun == "unknown" and _has_its_own_name(field):
        return "It goes with a second person's name on the row."
    if lists_others and claim.is_contact and name.noun != "person":
        return "Its table lists people whom your customers named."
    return None


def _has_its_own_name(contact: FieldFacts) -> bool:
    """As `lender_email` has in `lender_name`, where the row's person has a name of their own."""
    names = [
        contact.name.concept in field.name.topics
        for field in contact.table.fields
        if "name" in field.name.spelling or field.name.has("personal")
    ]
    return any(names) and not all(names)


def _by_values(claim: Claim, found: Findings) -> str | None:
    field = claim.field
    if claim.is_contact:
        return _outsiders_contact(field, found)
    link = found.groups.link_of.get(field)
    if not link or link.parent not in found.keys.own or field.name.noun == "person" or field.unique:
        return None
    if found.kind(link.parent.table) in _OUTSIDERS:
        return f"It points to {link.parent.table.title}, whose rows are not your customers."
    return None


def _outsiders_contact(field: FieldFacts, found: Findings) -> str | None:
    on_a_list = found.kind(field.table) == "person"
    holders = {
        found.kind(other.table): other
        for other, overlap in found.facts.overlaps.get(field, {}).items()
        if overlap.share >= 0.5 and other.unique and other.table is not field.table
    }
    if "person" in holders or (field.unique and on_a_list):
        return None
    if field.hinted("office") >= 0.5 and not on_a_list:
        return "Its addresses are those of offices."
    if outsider := next((holders[kind] for kind in _OUTSIDERS if kind in holders), None):
        return f"Most of its values are in {outsider.title}, whose rows are not your customers."
    rows_each = field.filled / max(field.distinct, 1)
    if (field.distinct <= 12 and rows_each > 20) or (field.distinct <= 3 and rows_each > 5):
        return f"It has only {field.distinct} different values, so many people share each."
    return None


def _belongs_to_the_thing(claim: Claim, found: Findings) -> bool:
    """A venue's or a course's own contact details, in a table that holds no other identifier."""
    field, table = claim.field, claim.field.table
    kind = found.kind(table)
    if kind == "person" or found.among_people(field, 0.05):
        return False
    if field.name.noun == "person" and field.name.concept != "contact":
        return False
    if kind in ("thing", "account", "unknown") and (field.unique or table.blind):
        return any(subject.people for subject in found.keys.subjects.values()) or kind == "thing"
    if field.unique and _is_a_directory(table, found):
        return True
    key = found.keys.primary.get(table)
    referring = found.groups.of[key].members if key else ()
    # An order has a few lines; a shop, whatever its table is called, has a great many sales.
    many = 20 if kind == "deal" else 2
    return any(member.table.rows > many * table.rows for member in referring)


def _is_a_directory(table: TableFacts, found: Findings) -> bool:
    """A handful of rows beside the list of people, with no personal name and no time."""
    few = any(key.table.rows >= _HANDFUL * table.rows for key in found.keys.people)
    impersonal = not table.name.has("person", "email", "phone") and not has_personal_details(table)
    return few and impersonal and not time_column(table, True, None)
