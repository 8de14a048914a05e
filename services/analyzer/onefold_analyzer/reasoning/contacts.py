"""Email addresses and phone numbers, plain or hashed. All of a kind share one identifier type."""

from typing import Literal

from onefold_analyzer.facts import Facts, FieldFacts, TableFacts, Witnessed
from onefold_analyzer.reasoning.candidates import could_be_dialled, could_be_key, is_email, is_phone
from onefold_analyzer.reasoning.evidence import percent

Channel = Literal["email", "phone"]
_SOMEBODY_ELSE = ("staff", "other", "party", "delivery")


def main_email(table: TableFacts) -> FieldFacts | None:
    """The plain email column likeliest to be the row's own."""
    own = [
        field
        for field in table.fields
        if _is_plain_email(field)
        if not field.name.has(*_SOMEBODY_ELSE) and field.name.noun != "company"
    ]
    return max(own, key=lambda field: field.distinct, default=None)


def worth_cross_checking(facts: Facts) -> list[tuple[Witnessed, Witnessed]]:
    """Keys that may point to a list of people, with each email beside them; the likeliest first."""
    mains = {table: main_email(table) for table in facts.tables}
    emails = {table: list(filter(_is_plain_email, table.fields))[:3] for table in facts.tables}
    pairs = [
        ((child, email), (parent, theirs))
        for child, within in facts.overlaps.items()
        if emails[child.table] and _may_number_people(child)
        for parent, overlap in within.items()
        if parent.table is not child.table and (theirs := mains[parent.table]) and theirs.unique
        if overlap.share >= 0.3 and parent.unique and _may_number_people(parent)
        for email in emails[child.table]
    ]
    return sorted(
        pairs, key=lambda pair: (not pair[0][0].name.has("person"), pair[0][0].counts_rows)
    )


def _is_plain_email(field: FieldFacts) -> bool:
    return field.kind == "email" and is_email(field) and not field.path.repeated


def _may_number_people(key: FieldFacts) -> bool:
    named = key.name.noun in (None, "unknown", "person", "account")
    return named and could_be_key(key) and not key.path.repeated


def channel_of(field: FieldFacts, facts: Facts) -> tuple[Channel, str] | None:
    """Whether it holds emails or phone numbers, and how that is known."""
    name = field.name
    if field.kind == "digest" and not name.has("secret"):
        plain = [
            other
            for other in facts.fields
            if other.kind != "digest" and facts.shared(field, other) > 0
        ]
        match = max(plain, key=lambda other: facts.shared(field, other), default=None)
        if match and (is_email(match) or is_phone(match)):
            share = facts.overlap(field, match).share
            start = f"{percent(share)} of its values are" if share else "It holds"
            return "email" if is_email(match) else "phone", f"{start} hashes of {match.title}."
        if name.has("email", "phone"):
            return "email" if name.has("email") else "phone", "Its values are SHA-256 hashes."
    if field.table.blind:
        channel: Channel | None = (
            "email" if is_email(field) else "phone" if is_phone(field) else None
        )
        return channel and (channel, "Its name says so; its values could not be read.")
    if field.distinct < min(2, field.table.sampled):
        return None
    if is_email(field):
        return "email", f"{percent(field.share('email'))} of its values are email addresses."
    if is_phone(field) and not name.has("fax"):
        share = field.share("phone", "grouped", "digits", "integer")
        return "phone", f"{percent(share)} of its values look like phone numbers."
    if could_be_dialled(field) and not name.has("fax"):
        for other, overlap in facts.overlaps.get(field, {}).items():
            if overlap.share >= 0.3 and is_phone(other):
                return "phone", f"Its values are phone numbers from {other.title}."
    return None
