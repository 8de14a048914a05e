"""What each group of key columns numbers: people, devices, objects, or nothing of interest."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from onefold_analyzer.facts import RANDOM, Facts, FieldFacts
from onefold_analyzer.reasoning.candidates import is_distinctive
from onefold_analyzer.reasoning.groups import Group, Groups
from onefold_analyzer.reasoning.keys import Keys
from onefold_common.contracts.configuration import Format, IdentifierType, Role

Registered = Mapping[FieldFacts, IdentifierType]  # identifiers that a person has already confirmed


@dataclass(frozen=True)
class Meaning:
    role: Role
    reason: str
    format: Format = "text"
    doubtful: bool = False
    borrowed: bool = False  # identifies somebody only by way of a row that names its holder


def meanings(
    facts: Facts, keys: Keys, groups: Groups, registered: Registered
) -> dict[Group, Meaning]:
    found = {group: meaning for group in groups if (meaning := _stated(group, facts, keys))}
    for field, kind in registered.items():
        if field in groups.of:
            found[groups.of[field]] = Meaning(
                kind.role, f"It goes with {field.title}.", kind.format
            )
    people = {group for group, meaning in found.items() if meaning.role == "person"}
    for group in groups:
        if group not in found and (meaning := _unnamed_device(group, keys, groups, people)):
            found[group] = meaning
    return found


def _stated(group: Group, facts: Facts, keys: Keys) -> Meaning | None:
    members = group.members
    if any(member.share("ga") >= 0.6 for member in members):
        return Meaning("device", "Its values are Google Analytics client ids.", "ga_client_id")
    form: Format = "salesforce_id" if any(m.kind == "salesforce" for m in members) else "text"
    homes = {keys.subjects[home.table].kind: home for home in reversed(group.homes)}
    if home := homes.get("person"):
        return Meaning("person", f"It is the key of the people in {home.table.title}.", form)
    for subject, home in homes.items():
        said = f"It is the key of {home.table.title}"
        if subject == "device":
            return Meaning("device", f"{said}, whose rows are devices.")
        if subject == "account":
            return Meaning("person", f"{said}, whose rows have one holder.", form, borrowed=True)
        if subject in ("deal", "belonging"):
            return Meaning("object", f"{said}, whose rows are one person's.", form, borrowed=True)
    if homes.keys() - {"unknown"}:
        return None

    votes = Counter(_vote(member, keys) for member in members)
    del votes[None], votes["unknown"]
    kind = max(votes, key=lambda kind: (votes[kind], kind == "person"), default=None)
    if votes["device"] and all(
        "client" in m.name.spelling for m in members if _vote(m, keys) == "person"
    ):
        kind = "device"
    if not any(map(_is_varied, members)):
        return None
    if kind == "device":
        return Meaning("device", "Its name says that it identifies a browser or a device.")
    if kind in ("person", "document"):
        return Meaning("person", "Its name says that it identifies a person.", form)
    if kind == "deal":
        return Meaning("object", "It identifies an order or the like.", form, borrowed=True)
    holder = next((m for m in members if m.unique and keys.subjects[m.table].people), None)
    if holder and kind in (None, "account"):
        referred = any(facts.overlap(member, holder).share >= 0.5 for member in members)
        row_number = holder.counts_rows and holder.kind == "integer" and not holder.name.nouns
        if kind == "account" or (referred and not row_number):
            reason = f"Each person in {holder.table.title} has one of their own."
            return Meaning("person", reason, form)
    if kind == "account":
        return Meaning(
            "person", "Its name says that it identifies an account.", form, doubtful=True
        )
    return None


def _vote(member: FieldFacts, keys: Keys) -> str | None:
    name = member.name
    if name.leaf.has("device") and name.noun == "unknown" and member.kind in RANDOM:
        return "device"  # such as `device_fingerprint`
    if name.noun is None and name.has("system") and name.has("key"):
        return "person" if name.has("own") or "crm" in name.topics else None
    if name.has("staff"):
        return "staff"
    if name.has("other", "party"):
        return None
    kind = keys.referent(member).kind
    if kind == "person" and "client" in name.spelling and _beside_a_person(member, keys):
        return "device"  # in web analytics, a client is a browser
    coded = name.has("key") or member.kind in (*RANDOM, "code")
    return kind if coded else None


def _beside_a_person(client: FieldFacts, keys: Keys) -> bool:
    others = [key for key in keys.candidates[client.table] if key is not client]
    return client.kind in RANDOM and any(
        key.name.noun == "person" and key.fill < client.fill for key in others
    )


def _is_varied(member: FieldFacts) -> bool:
    """A handful of values over many rows are kinds of something, whatever the name says."""
    return member.table.blind or member.distinct > 12 or member.distinct * 5 > member.filled


def _maps_to_people(member: FieldFacts, keys: Keys) -> bool:
    """Whether it is the key of a table that does nothing but pair ids with people."""
    fields = member.table.fields
    named = any(
        f.name.noun == "person" or (f.name.has("email") and not f.name.nouns) for f in fields
    )
    bare = len(fields) <= 4 and not any(field.kind in ("fraction", "text") for field in fields)
    return (
        member.unique
        and named
        and bare
        and keys.subjects[member.table].kind in ("unknown", "satellite")
    )


def _unnamed_device(group: Group, keys: Keys, groups: Groups, people: set[Group]) -> Meaning | None:
    """Random ids that recur, outnumber the people beside them, and are there when nobody is."""
    if any(keys.referent(member).kind not in (None, "unknown") for member in group.members):
        return None
    for member in group.members:
        persons = [key for key in keys.candidates[member.table] if groups.of[key] in people]
        random = is_distinctive(member) and (member.kind in RANDOM or member.length >= 12)
        outnumbers = all(
            p.distinct <= member.distinct and p.fill < 0.8 * member.fill for p in persons
        )
        if random and _maps_to_people(member, keys) and len(group.members) > 1:
            reason = f"{member.table.title} says whose each one is."
            return Meaning("device", reason, doubtful=True)
        if random and persons and outnumbers and not member.unique and not group.homes:
            reason = f"In {member.table.title} it is there even when nobody is signed in."
            return Meaning("device", reason, doubtful=True)
    return None
