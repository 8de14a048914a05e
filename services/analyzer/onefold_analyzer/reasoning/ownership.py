"""Which identifiers on a row are those of the row's own person, and not of somebody else."""

from dataclasses import dataclass

from onefold_analyzer.facts import Facts, FieldFacts, TableFacts
from onefold_analyzer.reasoning.contacts import Channel, channel_of, main_email
from onefold_analyzer.reasoning.evidence import Verdict, percent, refused
from onefold_analyzer.reasoning.groups import Group, Groups
from onefold_analyzer.reasoning.keys import Keys
from onefold_analyzer.reasoning.meanings import Meaning
from onefold_analyzer.reasoning.outsiders import MUCH_FEWER
from onefold_analyzer.reasoning.subjects import has_personal_details

_SIDES = ("owner", "author", "sender", "recipient")  # who an action belongs to, in this order
_OUTSIDERS = ("staff", "company")


@dataclass(eq=False)
class Claim:
    """A column that could identify the row's person."""

    field: FieldFacts
    type: Group | Channel
    role: str  # a role, or `phone`
    verdict: Verdict

    @property
    def rows_per_value(self) -> float:
        return self.field.filled / max(self.field.distinct, 1)

    def refuse(self, reason: str, doubtful: bool = False) -> None:
        self.verdict = refused(reason, doubtful)


@dataclass
class Ownership:
    facts: Facts
    keys: Keys
    groups: Groups
    meanings: dict[Group, Meaning]

    def claims(self, table: TableFacts) -> list[Claim]:
        claims = [claim for field in table.fields if (claim := self._claim(field))]
        for claim in claims:
            if reason := self._somebody_else(claim):
                claim.refuse(reason)
        for settle in (
            self._drop_crowds,
            self._drop_sides,
            self._drop_rivals,
            self._drop_strangers,
        ):
            settle([claim for claim in claims if claim.verdict.accepted])
        return claims

    def _claim(self, field: FieldFacts) -> Claim | None:
        if found := channel_of(field, self.facts):
            channel, reason = found
            reasons = (reason, *self._company(field))
            return Claim(field, channel, channel, Verdict(True, reasons, field.table.blind))
        group = self.groups.of.get(field)
        if group is None or group not in self.meanings:
            return None
        meaning, link = self.meanings[group], self.groups.link_of.get(field)
        if link and field not in group.homes[:1]:
            guessed = not link.by_values and not field.name.nouns
            verdict = Verdict(True, tuple(link.case.reasons), link.case.doubtful or guessed)
        else:
            reasons = (meaning.reason, *self._company(field))
            verdict = Verdict(True, reasons, meaning.doubtful or field.table.blind)
        return Claim(field, group, meaning.role, verdict)

    def _company(self, field: FieldFacts) -> list[str]:
        """The column of another table that most of its values are in."""
        within = self.facts.overlaps.get(field, {})
        group = self.groups.of.get(field)
        alike = [
            other
            for other in within
            if other.table is not field.table and self.groups.of.get(other) is group
            if other.table in self.keys.subjects and "digest" not in (other.kind, field.kind)
        ]
        best = max(alike, key=lambda other: within[other].share, default=None)
        if best is None:
            return []
        return [f"{percent(within[best].share)} of its values also occur in {best.title}."]

    def _somebody_else(self, claim: Claim) -> str | None:
        field, name = claim.field, claim.field.name
        if field in self.keys.own or claim.role in ("device", "object"):
            return None
        unsaid = name.topics - field.table.name.topics
        if name.has("staff") and unsaid:
            return "Its name says that it is somebody who works for you."
        if name.has("other") and unsaid:
            return "Its name says that it is somebody else, such as a referrer or a relative."
        if name.noun == "company" and unsaid:
            return "Its name says that it belongs to a company."
        if "editor" in name.concepts("party"):
            return "Its name says that it is whoever last changed the row."
        link = self.groups.link_of.get(field)
        if link and self.keys.subjects[link.parent.table].kind in _OUTSIDERS and not field.unique:
            if link.parent in self.keys.own and name.noun != "person":
                return f"It points to {link.parent.table.title}, whose rows are not your customers."
        if claim.role in ("email", "phone"):
            return self._outsider_contact(field)
        return None

    def _outsider_contact(self, field: FieldFacts) -> str | None:
        if field.hinted("office") >= 0.5 and not self.keys.subjects[field.table].people:
            return "Its addresses are those of offices."
        holders = {
            self.keys.subjects[other.table].kind: other
            for other, overlap in self.facts.overlaps.get(field, {}).items()
            if overlap.share >= 0.5 and other.unique and other.table in self.keys.subjects
            if other.table is not field.table
        }
        if "person" in holders or (field.unique and self.keys.subjects[field.table].people):
            return None
        if outsider := next((holders[kind] for kind in _OUTSIDERS if kind in holders), None):
            return f"Most of its values are in {outsider.title}, whose rows are not your customers."
        if 0 < field.distinct <= 12 and field.filled > 20 * field.distinct:
            return f"It has only {field.distinct} different values, so many people share each."
        return None

    def _drop_crowds(self, claims: list[Claim]) -> None:
        """One value for many of the row's people is an agent's or a company's."""
        strong = [claim for claim in claims if claim.role in ("person", "email", "phone")]
        finest = min(
            (claim for claim in strong if claim.field.fill >= 0.2 and not _is_side(claim)),
            key=lambda claim: claim.rows_per_value,
            default=None,
        )
        for claim in strong if finest else ():
            assert finest
            name = claim.field.name
            plainly_theirs = name.noun == "person" and name.concept != "user"
            crowded = claim.rows_per_value >= MUCH_FEWER * finest.rows_per_value
            if crowded and not claim.field.unique and not self._known_people(claim, plainly_theirs):
                claim.refuse(
                    f"Each of its values goes with many values of {finest.field.path.name}.", True
                )

    def _known_people(self, claim: Claim, plainly_theirs: bool) -> bool:
        if isinstance(claim.type, Group):
            return plainly_theirs or self._home(claim) is not None
        return any(
            overlap.share >= 0.5 and self.keys.subjects[other.table].people
            for other, overlap in self.facts.overlaps.get(claim.field, {}).items()
            if other.table in self.keys.subjects and other.table is not claim.field.table
        )

    def _drop_sides(self, claims: list[Claim]) -> None:
        """A sender, a recipient or an author is the row's person only where it has no other."""
        sides = [claim for claim in claims if _is_side(claim) and claim.field not in self.keys.own]
        plain = [claim for claim in claims if claim not in sides and claim.role != "object"]
        chosen = None
        if sides and not plain and self.keys.subjects[sides[0].field.table].kind != "thing":
            chosen = min(map(_side, sides))
        for claim in sides:
            if _side(claim) != chosen:
                claim.refuse("Its name says that it may be somebody else, such as a recipient.")

    def _drop_rivals(self, claims: list[Claim]) -> None:
        """Two columns of one type name two people, unless their names say that they do not."""
        for kind in dict.fromkeys(claim.type for claim in claims):
            best, *rest = sorted((c for c in claims if c.type == kind), key=self._standing)
            for claim in rest:
                name = claim.field.name
                if isinstance(kind, str):
                    same = name.has(kind) and _says_own(claim)
                    same |= "digest" in (claim.field.kind, best.field.kind) and not name.nouns
                else:
                    same = bool(name.nouns) and name.topics <= best.field.name.topics
                    same |= claim.role == "device" or (claim.field.unique and _mirror(claim, best))
                if not same:
                    other = best.field.path.name
                    claim.refuse(f"It may be somebody else: {other} is the row's own.", True)

    def _standing(self, claim: Claim) -> tuple[bool, bool, bool, float, int]:
        field = claim.field
        named = field.name.noun == "person" or (bool(field.name.terms) and _says_own(claim))
        return (
            field not in self.keys.own,
            not named,
            bool(field.name.topics - {field.name.concept}),
            -round(field.fill, 1),
            field.number,
        )

    def _drop_strangers(self, claims: list[Claim]) -> None:
        """Keys of two tables of people that have nobody in common name two people."""
        homed = sorted((claim for claim in claims if self._home(claim)), key=self._standing)
        for claim in homed[1:]:
            ours, theirs = self._home(claim), self._home(homed[0])
            assert ours and theirs
            together = claim.field.fill + homed[0].field.fill > 1.2
            if ours is theirs or not together:
                continue
            if theirs is claim.field.table:
                apart = not claim.field.unique and has_personal_details(theirs)
            else:
                apart = self._nobody_in_common(ours, theirs)
            if apart and not self._agrees(claim.field):
                claim.refuse(f"It points to {ours.title}, who are other people.", True)

    def _home(self, claim: Claim) -> TableFacts | None:
        homes = claim.type.homes if isinstance(claim.type, Group) else ()
        return next((home.table for home in homes if self.keys.subjects[home.table].people), None)

    def _nobody_in_common(self, one: TableFacts, other: TableFacts) -> bool:
        ours, theirs = main_email(one), main_email(other)
        groups = [{self.groups.of[key] for key in self.keys.candidates[t]} for t in (one, other)]
        linked = any(group in self.meanings for group in groups[0] & groups[1])
        return bool(ours and theirs and not linked and self.facts.shared(ours, theirs) == 0)

    def _agrees(self, field: FieldFacts) -> bool:
        link = self.groups.link_of.get(field)
        agreement = link and self.facts.agreements.get((field, link.parent))
        return bool(agreement and agreement.agreeing * 2 >= agreement.pairs)


def _is_side(claim: Claim) -> bool:
    return claim.role not in ("device", "object") and claim.field.name.has("party", "delivery")


def _side(claim: Claim) -> int:
    concepts = claim.field.name.concepts("party")
    return next((at for at, side in enumerate(_SIDES) if side in concepts), len(_SIDES))


def _says_own(claim: Claim) -> bool:
    name = claim.field.name
    return name.noun in (None, "person", "satellite", "account", "deal")


def _mirror(claim: Claim, best: Claim) -> bool:
    return claim.field.distinct == best.field.distinct and claim.field.fill > 0.99
