"""Whether the first person that a row names is one of the customers."""

from onefold_analyzer.facts import NUMBERED, FieldFacts, TableFacts
from onefold_analyzer.reasoning.claims import Claim, Findings
from onefold_analyzer.reasoning.parts import acts, part_of, receives
from onefold_analyzer.reasoning.subjects import has_personal_details
from onefold_analyzer.reasoning.times import time_column

_ACTIONS = ("deal", "event", "satellite", "detail")
_HANDFUL = 10  # times fewer rows than there are people
_ENOUGH_TO_MEET = 30  # two sets of so many customers have somebody in common
_INCIDENTAL = "Its name gives the person a part in the row, which is about something else."


def doubt_alone(claim: Claim, claims: list[Claim], found: Findings) -> str | None:
    """In a table of anything but people."""
    if found.kind(claim.field.table) == "thing" and claim.part in ("side", "unfamiliar"):
        return _INCIDENTAL
    # A visitor who writes a comment is its author; one who shares a page is not its recipient.
    visitor = any(other.role == "device" and other.accepted for other in claims)
    sender = any(acts(key) and key.name.has("person") for key in claim.field.table.fields)
    if (visitor or sender) and claim.part == "side" and receives(claim.field):
        return "Its name says that it may be somebody else, such as a recipient."
    if claim.part not in ("own", "nameless") and _has_an_equal(claim, found):
        return "The row names several people, and nothing says whose it is."
    if _may_be_a_suppliers(claim.field, found) and not found.is_a_customers(claim):
        return "Its table is about your suppliers or your costs, and no customer has it."
    if claim.is_contact:
        return None if found.is_a_customers(claim) else _doubt_of_strangers(claim, found)
    field = claim.field
    if claim.part == "unfamiliar":
        return _doubt_of_a_role(claim, found)
    few = any(key.table.rows >= _HANDFUL * field.distinct for key in found.keys.people)
    operators = field.name.concept in ("user", "contact") and (
        few or found.kind(field.table) == "thing"
    )
    if operators and not field.table.blind and not field.unique and not found.is_a_customers(claim):
        return "It numbers some people other than your customers."
    return None


def _may_be_a_suppliers(field: FieldFacts, found: Findings) -> bool:
    either_side = field.name.concept in (None, "partner", "person", "contact", "account", "card")
    return either_side and bool(found.keys.people and field.table.topics & {"supplier", "ledger"})


def _has_an_equal(claim: Claim, found: Findings) -> bool:
    """Whether a key beside it fits the same people, under a name that says as little.

    It counts even if it was too doubtful to be linked: the row may still be its person's.
    """
    field, link = claim.field, found.groups.link_of.get(claim.field)
    lists = [link.parent] if link else found.keys.people if claim.is_contact else []
    # A known word for people, or an author, gives way only to a column that more rows fill.
    least_fill = field.fill * (0.9 if claim.part == "unfamiliar" else 1.1)
    rivals = [
        key
        for key in found.keys.candidates[field.table]
        if key is not field and key.fill >= least_fill and part_of(key) != "other"
        if (group := found.groups.of[key]) is claim.type
        or (not group.homes and key.name.noun in (None, "unknown"))
        if not found.facts.steady(field, key).confirms
    ]
    return not acts(field) and any(_fits(key, own, found) for key in rivals for own in lists)


def _fits(key: FieldFacts, parent: FieldFacts, found: Findings) -> bool:
    far = key.kind not in NUMBERED or (key.high or 0) >= 0.9 * (parent.high or 0)
    return far and found.facts.overlap(key, parent).share >= 0.9


def _doubt_of_a_role(claim: Claim, found: Findings) -> str | None:
    """For a key under an unfamiliar name."""
    key = claim.field
    if found.kind(key.table) not in _ACTIONS and (key.unique or key.fill < 0.5):
        return _INCIDENTAL
    known = found.is_a_customers(claim) or key.hinted("person") >= 0.8
    return None if known else "Nothing shows that it numbers your customers."


def _doubt_of_strangers(claim: Claim, found: Findings) -> str | None:
    """For a contact that no customer has. Only its name or its table's can speak for it."""
    field, table, kind = claim.field, claim.field.table, found.kind(claim.field.table)
    if (
        field.name.noun == "person"
        and field.name.concept != "contact"
        and claim.part != "unfamiliar"
    ):
        return None
    if kind == "thing" or _is_a_place(table, found):
        return "None of your customers has it, and the row is not a person."
    theirs = [c.field for c in found.on_file if c.type == claim.type]
    theirs = [other for other in theirs if 2 * other.distinct >= field.distinct]
    if kind in _ACTIONS and claim.part != "unfamiliar" and not table.name.has("staff", "company"):
        newcomers = kind == "event" and field.unique  # such as those who sign a petition
        doubted = not newcomers and _never_meet(field, theirs, found)
    else:
        listed = any(subject.people for subject in found.keys.subjects.values())
        doubted = bool(theirs) or (listed and field.unique)
    return "None of your customers has it, and nothing shows that it is one's." if doubted else None


def _never_meet(field: FieldFacts, theirs: list[FieldFacts], found: Findings) -> bool:
    many = bool(theirs) and field.distinct >= _ENOUGH_TO_MEET
    return many and not any(found.facts.shared(field, other) for other in theirs)


def _is_a_place(table: TableFacts, found: Findings) -> bool:
    """A short list with no personal name and no time, or one that many rows refer to."""
    few = any(key.table.rows >= _HANDFUL * table.rows for key in found.keys.people)
    impersonal = not (table.name.has("person", "email", "phone") or has_personal_details(table))
    if few and impersonal and not time_column(table, True, None):
        return True
    key = found.keys.primary.get(table)
    referring = found.groups.of[key].members if key else ()
    # An order has a few lines; a shop, whatever its table is called, has a great many sales.
    many = 20 if found.kind(table) == "deal" else 2
    return any(member.table.rows > many * table.rows for member in referring)
