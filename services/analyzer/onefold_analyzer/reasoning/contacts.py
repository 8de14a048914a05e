"""Email addresses and phone numbers, plain or hashed. All of a kind share one identifier type."""

from typing import Literal

from onefold_analyzer.facts import Facts, FieldFacts
from onefold_analyzer.reasoning.candidates import could_be_dialled, is_email, is_phone
from onefold_analyzer.reasoning.evidence import percent
from onefold_analyzer.reasoning.parts import PLAIN, part_of

Channel = Literal["email", "phone"]
_DETAILS = ("last_name", "full_name", "birth_date")


def personal_detail(field: FieldFacts) -> str | None:
    """What it holds, if that is a detail by which to tell whether two rows are one person's."""
    concepts = field.name.leaf.concepts("personal")
    detail = next((detail for detail in _DETAILS if detail in concepts), None)
    if not detail and field.hinted("given_name") >= 0.2 and " " in field.shape:
        detail = "full_name"
    if not detail or field.distinct < 5 or part_of(field) not in PLAIN:
        return None
    return detail if detail != "birth_date" or field.path.type == "date" else None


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
