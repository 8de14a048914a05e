"""`onefold explain`."""

from collections.abc import Sequence
from datetime import datetime

from pydantic_core import to_json

from onefold.places import opened, parse_identifier
from onefold.terminal import say, say_json, table
from onefold_common.contracts.profiles import Identifier, Link, Profile
from onefold_common.profiles.lookup import Lookup
from onefold_common.profiles.reader import EXPLANATIONS, ProfileReader
from onefold_common.warehouse.protocol import Warehouse


def explain(target: str, identifier: str, other: str | None, *, json: bool) -> None:
    asked = [parse_identifier(text) for text in (identifier, other) if text is not None]
    with opened(None, target) as warehouse:
        reader = ProfileReader(warehouse)
        profiles = [reader.profile(each) for each in asked]
        chain = reader.chain(*asked) if len(asked) == 2 else None
        homes = [_home(warehouse, each, found) for each, found in zip(asked, profiles, strict=True)]
    if json:
        say_json(
            to_json({"profiles": profiles, "chain": chain}, indent=2, bytes_mode="hex").decode()
        )
    elif chain is not None and profiles[0]:
        say(f"Both belong to profile {profiles[0].id}.", *_links(chain))
    elif len(asked) == 1 and profiles[0]:
        say(*describe_profile(profiles[0]), *_links(profiles[0].links))
    else:
        apart = all(profiles) and len({found.id for found in profiles if found}) == 2
        say(*homes, *["They are different people: no chain of links joins them."] * apart)


def describe_profile(profile: Profile) -> list[str]:
    lines = [f"Profile {profile.id} ({'anonymous' if profile.is_anonymous else 'known'})"]
    if fields := [(name, str(v)) for name, v in profile.fields.items() if v is not None]:
        lines += ["", *table(("Field", "Value"), fields)]
    identifiers = [
        (_spelled(each), each.role, EXPLANATIONS[each.set_aside] if each.set_aside else "")
        for each in profile.identifiers
    ]
    return [*lines, "", *table(("Identifier", "Role", ""), identifiers)]


def _home(warehouse: Warehouse, identifier: Identifier, profile: Profile | None) -> str:
    if profile:
        return f"{_spelled(identifier)} belongs to profile {profile.id}."
    reason = Lookup(warehouse).find(identifier).reason
    why = f"It is set aside. {EXPLANATIONS[reason]}" if reason else "No row holds it."
    return f"{_spelled(identifier)} belongs to no profile. {why}"


def _links(links: Sequence[Link]) -> list[str]:
    rows = [
        (
            _spelled(link.left),
            _spelled(link.right),
            link.table,
            ", ".join(link.columns),
            link.rows,
            _time(link.first_seen),
            _time(link.last_seen),
        )
        for link in links
    ]
    header = ("Identifier", "Seen with", "Table", "Columns", "Rows", "First (UTC)", "Last (UTC)")
    return ["", *table(header, rows)] if rows else []


def _spelled(identifier: Identifier) -> str:
    return f"{identifier.type}={identifier.value}"


def _time(moment: datetime | None) -> str:
    return "undated" if moment is None else f"{moment:%Y-%m-%d %H:%M}"
