"""What each group of key columns numbers: people, devices, objects, or nothing of interest."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from onefold_analyzer.facts import NUMBERED, RANDOM, Facts, FieldFacts
from onefold_analyzer.reasoning.candidates import is_distinctive
from onefold_analyzer.reasoning.groups import Group, Groups
from onefold_analyzer.reasoning.keys import Keys
from onefold_common.contracts.configuration import Format, IdentifierType, Role

Registered = Mapping[FieldFacts, IdentifierType]  # identifiers that a person has already confirmed
_NONCOMMITTAL = ("unknown", "satellite")  # such a table may well be keyed by another's key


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
    named = [member for member in members if member.name.terms]
    if named and all(map(_is_hashed_email, named)):
        return Meaning("email", "It holds email addresses, hashed in another way than SHA-256.")
    homes = {keys.subjects[home.table].kind: home.table.title for home in reversed(group.homes)}
    homes = {kind: title for kind, title in homes.items() if kind not in _NONCOMMITTAL}
    meaning = _by_home(homes) if homes else _by_names(members, facts, keys)
    if meaning and meaning.role == "device" and _is_equipment(members, keys):
        return None
    if meaning and any(member.kind == "salesforce" for member in members):
        return replace(meaning, format="salesforce_id")
    return meaning


def _is_equipment(members: list[FieldFacts], keys: Keys) -> bool:
    """Tills and scanners are far fewer than the people, and each is on a great many rows."""
    if all(m.unique and keys.subjects[m.table].kind in ("thing", "belonging") for m in members):
        return True  # a part of each vehicle or machine
    if any(_is_a_model(member, keys) for member in members):
        return True
    most = max(member.distinct for member in members)
    few = any(0 < 10 * most <= key.table.rows for key in keys.people)
    return few and any(member.filled >= 50 * most for member in members)


def _is_a_model(device: FieldFacts, keys: Keys) -> bool:
    """Small numbers that each serve several of the people beside them are makes of device."""
    people = (key for key in keys.candidates[device.table] if key.name.noun == "person")
    small = device.density >= 0.5 and device.fill >= 0.8
    return small and any(key.distinct >= 2 * device.distinct for key in people)


def _by_home(homes: dict[str, str]) -> Meaning | None:
    """`homes` are the tables whose own key it is, by what their rows are."""
    if "person" in homes:
        return Meaning("person", f"It is the key of the people in {homes['person']}.")
    for subject, table in homes.items():
        if subject == "device":
            return Meaning("device", f"It is the key of the devices in {table}.")
        if subject in ("account", "deal", "belonging"):
            role: Role = "person" if subject == "account" else "object"
            reason = f"It is the key of {table}, whose rows are one person's each."
            return Meaning(role, reason, borrowed=True)
    return None


def _by_names(members: list[FieldFacts], facts: Facts, keys: Keys) -> Meaning | None:
    if not any(map(_is_varied, members)):
        return None
    votes = {member: _vote(member, keys) for member in members}
    tally = Counter(kind for kind in votes.values() if kind not in (None, *_NONCOMMITTAL))
    kind = max(tally, key=lambda kind: (tally[kind], kind == "person"), default=None)
    only_clients = all(_may_be_anonymous(m) for m in members if votes[m] == "person")
    if kind == "device" or (tally["device"] and only_clients):
        return Meaning("device", "Its name says that it identifies a browser or a device.")
    if kind in ("person", "document"):
        return Meaning("person", "Its name says that it identifies a person.")
    holder = next((m for m in members if m.unique and keys.subjects[m.table].people), None)
    if holder and kind in (None, "account", "deal") and votes[holder] != "deal":
        referred = any(facts.overlap(m, holder).share >= 0.5 for m in members if not m.counts_rows)
        row_number = holder.counts_rows and holder.kind == "integer" and not holder.name.nouns
        if kind == "account" or (referred and not row_number):
            return Meaning("person", f"Each person in {holder.table.title} has one of their own.")
    if kind == "deal":
        return Meaning("object", "It identifies an order or the like.", borrowed=True)
    payment_card = all(member.name.concept == "card" for member in members) and any(
        key.name.noun == "person" for key in keys.candidates[members[0].table]
    )
    # Where the people themselves go by that word, these would be among them if they were theirs.
    namesakes = [key for key in keys.people if key.name.concept == members[0].name.concept]
    few = any(4 * max(m.distinct for m in members) <= key.distinct for key in namesakes)
    strangers = few or (namesakes and len({member.table for member in members}) == 1)
    if kind == "account" and not payment_card and not strangers:
        return Meaning("person", "Its name says that it identifies an account.", doubtful=True)
    return None


def _is_hashed_email(member: FieldFacts) -> bool:
    leaf = member.name.leaf
    named = leaf.has("email") and not leaf.has("key") and leaf.noun in (None, "person", "party")
    return named and member.kind == "hex" and member.distinct > 12


def _vote(member: FieldFacts, keys: Keys) -> str | None:
    name = member.name
    if member in keys.own and not name.nouns:
        return None  # it has only its table's word for what it numbers
    if name.leaf.has("device") and name.noun == "unknown" and member.kind in RANDOM:
        return "device"  # such as `device_fingerprint`
    if name.noun is None and name.has("system") and name.has("key"):
        return "person" if name.has("own") or "crm" in name.topics else None
    if name.has("staff"):
        return "staff"
    if name.has("other", "party"):
        return None
    kind = keys.referents[member].kind
    if kind == "person" and _may_be_anonymous(member) and _beside_a_person(member, keys):
        return "device"
    coded = name.has("key") or member.kind in (*RANDOM, "code") or _is_a_long_number(member)
    return kind if coded else None


def _may_be_anonymous(member: FieldFacts) -> bool:
    """In web analytics, a client or a viewer is a browser."""
    return any(noun.word in ("client", "viewer", "listener") for noun in member.name.nouns[:1])


def _is_a_long_number(member: FieldFacts) -> bool:
    return member.kind in NUMBERED and member.length >= 12 and member.hinted("time") < 0.9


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
    if any(keys.referents[member].kind not in (None, "unknown") for member in group.members):
        return None
    for member in group.members:
        persons = [key for key in keys.candidates[member.table] if groups.of[key] in people]
        random = is_distinctive(member) and (member.kind in RANDOM or member.length >= 12)
        random &= member.hinted("time") < 0.9  # on a busy site, epochs recur too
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
