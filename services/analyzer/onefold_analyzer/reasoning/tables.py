"""Each table's type and time column, given the identifiers that are its own."""

from dataclasses import dataclass, field

from onefold_analyzer.facts import TableFacts
from onefold_analyzer.reasoning.claims import Claim
from onefold_analyzer.reasoning.evidence import Case
from onefold_analyzer.reasoning.subjects import Subject, has_personal_details
from onefold_analyzer.reasoning.times import Time, time_column
from onefold_common.contracts.configuration import TableType

_FOR_EVENTS = {
    "deal": 8, "event": 8, "detail": 4, "other": 2, "thing": 1, "belonging": -8,
    "account": -2, "document": -4, "device": -6, "satellite": -6,
}  # fmt: skip


_TOO_FEW_TO_REPEAT = 30


@dataclass
class Classification:
    type: TableType
    reasons: list[str]
    doubtful: bool = False
    time: Time | None = None
    claims: list[Claim] = field(default_factory=list)

    @property
    def identifiers(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.accepted and self.type != "unused"]


def classify(
    table: TableFacts, subject: Subject, claims: list[Claim], region: str | None
) -> Classification:
    own = [claim for claim in claims if claim.accepted]
    # A table called `support` or `clinic` may well hold what customers did there.
    regulars = any(
        (claim.listed_elsewhere and claim.field.uniqueness < 0.5 and not claim.is_contact)
        or (subject.kind == "company" and claim.field.name.noun == "person")
        for claim in own
        if claim.field.uniqueness < 0.85 and not table.blind
    )
    if subject.kind in ("staff", "company") and not regulars:
        return Classification("unused", subject.case.reasons, subject.case.doubtful)
    if not own:
        said = subject.case.reasons[:1] if not subject.people else []
        reasons = ["Nothing in it identifies one of your customers.", *said]
        return Classification("unused", reasons, subject.people, claims=claims)

    case = _case_for_events(table, subject, own)
    doubt = ["It could be either a list of people or a list of what they did."] * case.doubtful
    if case.holds and (time := time_column(table, True, region)):
        return Classification("event", doubt + case.reasons, case.doubtful, time, claims)
    if case.holds:
        # With no time it can still serve as a list, if it says how to reach or recognise people.
        listed = len({claim.type for claim in own if claim.role != "object"}) > 1
        if not listed and not any(claim.role in ("email", "phone") for claim in own):
            reasons = ["It has several rows for a person, but nothing says when they happened."]
            return Classification("unused", reasons, doubtful=True, claims=claims)
        reasons = ["It identifies people, and has no time column that would make it events."]
        return Classification("user", reasons, True, None, claims)
    time = time_column(table, False, region)
    reasons = [*doubt, *(subject.case.reasons if subject.people else ()), *case.reasons]
    return Classification("user", reasons, case.doubtful, time, claims)


def _case_for_events(table: TableFacts, subject: Subject, own: list[Claim]) -> Case:
    case = Case()
    if subject.people:
        named = table.name.noun in ("person", "detail") and table.name.has("person")
        named &= not table.name.has("thing", "event", "deal")
        # `webinar_attendees` says something more of people who are listed elsewhere.
        more = table.whole_name.topics != table.name.topics or table.name.has("measure")
        named &= not (more and any(claim.listed_elsewhere for claim in own))
        case.add(-6 if named else -2)
    elif subject.kind == "device" and any("event" in n.senses for n in table.name.nouns[:1]):
        case.add(4, "Its name says that its rows are things that people did.")  # `app_installs`
    elif weight := _FOR_EVENTS.get(subject.kind, 0):
        said = subject.case.reasons[:1] if abs(weight) > 1 else []
        case.add(weight, *said)
    if table.name.concept == "address":
        case.add(-6)  # however many a person has, and whenever each was added
    if all(claim.role == "object" for claim in own):
        case.add(4, "Its rows belong to orders or the like.")
    if table.blind:
        return case
    people = [claim.field for claim in own if claim.role not in ("object", "device")]
    finest = max(
        people or [claim.field for claim in own], key=lambda f: (f.fill > 0.5, f.uniqueness)
    )
    if finest.uniqueness < 0.85:
        case.add(
            4 if finest.uniqueness > 0.5 else 7 if not subject.people else 5,
            f"One value of {finest.path.name} is often on several rows.",
        )
    elif table.sampled <= _TOO_FEW_TO_REPEAT and not subject.people:
        case.add(0.5, "Its rows name a person and a time.")
    else:
        about_people = table.name.has("person") and subject.kind == "thing"
        case.add(-4 if about_people else -1.5, f"Nearly every row has its own {finest.path.name}.")
    if not has_personal_details(table) and any(f.share("fraction") > 0.3 for f in table.fields):
        case.add(1)
    return case
