"""The columns that could identify a row's person, before asking whose they are."""

from dataclasses import dataclass

from onefold_analyzer.facts import Agreement, Facts, FieldFacts, TableFacts
from onefold_analyzer.reasoning.contacts import Channel, channel_of
from onefold_analyzer.reasoning.evidence import percent
from onefold_analyzer.reasoning.groups import Group, Groups
from onefold_analyzer.reasoning.keys import Keys
from onefold_analyzer.reasoning.meanings import Meaning

_OWN_NOUNS = (None, "person", "satellite", "account", "deal", "event")


@dataclass(eq=False)
class Claim:
    field: FieldFacts
    type: Group | Channel
    role: str  # a role, or `phone`
    reasons: tuple[str, ...]
    doubtful: bool = False
    accepted: bool = True
    vouched: bool = False  # the rows show that it is the same person's, whatever its name

    @property
    def is_contact(self) -> bool:
        return isinstance(self.type, str)

    @property
    def names_somebody(self) -> bool:
        return self.role not in ("device", "object")

    @property
    def plainly_named(self) -> bool:
        """Whether its name leaves it the row's own: `email`, `billing_phone`, `buyer_id`."""
        name = self.field.name
        return bool(name.terms) and name.noun in _OWN_NOUNS

    def refuse(self, reason: str, doubtful: bool = False) -> None:
        self.accepted, self.reasons, self.doubtful = False, (reason,), doubtful


@dataclass
class Findings:
    """What is known of the dataset by the time that claims are judged."""

    facts: Facts
    keys: Keys
    groups: Groups
    meanings: dict[Group, Meaning]

    def kind(self, table: TableFacts) -> str | None:
        """What its rows are. None for a table that was left out."""
        subject = self.keys.subjects.get(table)
        return subject.kind if subject else None

    def home(self, claim: Claim) -> TableFacts | None:
        """The table of people whose key it is."""
        homes = claim.type.homes if isinstance(claim.type, Group) else ()
        return next((home.table for home in homes if self.kind(home.table) == "person"), None)

    def agreements(self, key: FieldFacts) -> list[Agreement]:
        link = self.groups.link_of.get(key)
        return self.facts.agreements.get((key, link.parent), []) if link else []

    def among_people(self, field: FieldFacts, share: float) -> bool:
        """Whether at least `share` of its values are in another table, of people."""
        return any(
            overlap.share >= share and self.kind(other.table) == "person"
            for other, overlap in self.facts.overlaps.get(field, {}).items()
            if other.table is not field.table
        )

    def claims(self, table: TableFacts) -> list[Claim]:
        claims = [claim for field in table.fields if (claim := self._claim(field))]
        keys = [claim.field for claim in claims if claim.role == "person"]
        on_file = {
            agreement.email
            for key in keys
            if not key.name.has("staff", "other", "party")
            for agreement in self.agreements(key)
            if agreement.confirms
        }
        for claim in claims:
            claim.vouched = claim.field in on_file
        return claims

    def _claim(self, field: FieldFacts) -> Claim | None:
        if found := channel_of(field, self.facts):
            channel, reason = found
            return Claim(
                field, channel, channel, (reason, *self._seen_in(field)), field.table.blind
            )
        group = self.groups.of.get(field)
        if group is None or group not in self.meanings:
            return None
        meaning, link = self.meanings[group], self.groups.link_of.get(field)
        if link and link.parent in self.keys.own and field not in group.homes[:1]:
            guessed = not link.by_values and not field.name.nouns
            doubtful = link.case.doubtful or guessed
            return Claim(field, group, meaning.role, tuple(link.case.reasons), doubtful)
        seen = self._seen_in(field) or (link.case.reasons if link else [])
        doubtful = meaning.doubtful or field.table.blind or bool(link and link.case.doubtful)
        return Claim(field, group, meaning.role, (meaning.reason, *seen), doubtful)

    def _seen_in(self, field: FieldFacts) -> list[str]:
        """The like column of another table that holds most of its values."""
        within, group = self.facts.overlaps.get(field, {}), self.groups.of.get(field)
        alike = [
            other
            for other in within
            if other.table is not field.table and self.kind(other.table)
            if self.groups.of.get(other) is group and "digest" not in (other.kind, field.kind)
        ]
        best = max(alike, key=lambda other: within[other].share, default=None)
        return (
            [f"{percent(within[best].share)} of its values also occur in {best.title}."]
            if best
            else []
        )
