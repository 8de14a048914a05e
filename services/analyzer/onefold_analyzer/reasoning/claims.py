"""The columns that could identify a row's person, before asking whose they are."""

from dataclasses import dataclass, field

from onefold_analyzer.facts import Facts, FieldFacts, TableFacts
from onefold_analyzer.reasoning.by_names import points_to_several_tables
from onefold_analyzer.reasoning.contacts import Channel, channel_of
from onefold_analyzer.reasoning.evidence import percent
from onefold_analyzer.reasoning.groups import Group, Groups
from onefold_analyzer.reasoning.keys import Keys
from onefold_analyzer.reasoning.meanings import Meaning
from onefold_analyzer.reasoning.parts import Part, part_of


@dataclass(eq=False)
class Claim:
    field: FieldFacts
    type: Group | Channel
    role: str  # a role, or `phone`
    reasons: tuple[str, ...]
    doubtful: bool = False
    accepted: bool = True
    part: Part = "nameless"
    listed_elsewhere: bool = False  # another table has its people, one to a row

    @property
    def is_contact(self) -> bool:
        return isinstance(self.type, str)

    @property
    def names_somebody(self) -> bool:
        return self.role not in ("device", "object")

    def accept(self, reason: str) -> None:
        self.reasons = (*self.reasons, reason) if self.accepted else (reason,)
        self.accepted, self.doubtful = True, False

    def refuse(self, reason: str, doubtful: bool = False) -> None:
        self.accepted, self.reasons, self.doubtful = False, (reason,), doubtful


@dataclass
class Findings:
    """What is known of the dataset by the time that claims are judged."""

    facts: Facts
    keys: Keys
    groups: Groups
    meanings: dict[Group, Meaning]
    own: dict[FieldFacts, Claim] = field(default_factory=dict)  # shown to be their row's person's

    @property
    def on_file(self) -> list[Claim]:
        """The contacts that are known so far to be customers'."""
        return [claim for claim in self.own.values() if claim.is_contact]

    def kind(self, table: TableFacts) -> str | None:
        """What its rows are. None for a table that was left out."""
        subject = self.keys.subjects.get(table)
        return subject.kind if subject else None

    def home(self, claim: Claim) -> TableFacts | None:
        """The table of people whose key it is."""
        homes = claim.type.homes if isinstance(claim.type, Group) else ()
        return next((home.table for home in homes if self.kind(home.table) == "person"), None)

    def is_a_customers(self, claim: Claim, share: float = 0.1) -> bool:
        """Whether a list of people holds its values."""
        if isinstance(claim.type, Group):
            return bool(self.home(claim)) or any(
                member in self.own and self.kind(member.table) == "person"
                for member in claim.type.members
            )
        return any(
            self.facts.shared(claim.field, other.field) >= share
            for other in self.on_file
            if other.type == claim.type
        )

    def claims(self, table: TableFacts) -> list[Claim]:
        claims = [claim for field in table.fields if (claim := self._claim(field))]
        for claim in claims:
            claim.part = part_of(claim.field, self._familiar(claim))
            if claim.field.name.concept == "relative" and points_to_several_tables(claim.field):
                claim.part = "unfamiliar"  # beside `parent_type`, a parent is a row and no relative
            claim.listed_elsewhere = any(
                other.unique and overlap.share >= 0.8 and self.kind(other.table) == "person"
                for other, overlap in self.facts.overlaps.get(claim.field, {}).items()
                if other.table is not table and not claim.field.unique
            )
        return claims

    def _familiar(self, claim: Claim) -> set[str]:
        """What the list that it points to calls its people and their key."""
        if not isinstance(claim.type, Group):
            return set()
        if self.kind(claim.field.table) == "person":  # `parent_id` in `pupils` is not the pupil's
            keys = [k for k in claim.type.homes if k.table.name.noun not in ("staff", "other")]
        else:
            keys = claim.type.homes + [
                key
                for key in claim.type.members
                if key.unique and self.kind(key.table) == "person" and part_of(key) != "other"
            ]
        return {topic for key in keys for topic in key.name.topics | key.table.topics}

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
