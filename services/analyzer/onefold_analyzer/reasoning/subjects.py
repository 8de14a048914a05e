"""What each table's rows are about, from its name and its columns."""

from dataclasses import dataclass

from onefold_analyzer.facts import FieldFacts, TableFacts
from onefold_analyzer.reasoning.candidates import could_be_key, is_email, is_phone
from onefold_analyzer.reasoning.evidence import Case
from onefold_analyzer.reasoning.parts import part_of
from onefold_analyzer.vocabulary.lexicon import completions
from onefold_analyzer.vocabulary.names import noun_kind

# How far a table's main noun speaks for its rows being people, and what it says they are.
_NOUNS = {
    "person": (6, "people"),
    "party": (2, "people"),
    "other": (-1, "people other than your customers"),
    "account": (0, "accounts"),
    "document": (0, "documents"),
    "staff": (-12, "people who work for you"),
    "company": (-9, "companies or places"),
    "thing": (-6, "things or categories"),
    "belonging": (-8, "things that people own"),
    "device": (-6, "devices"),
    "deal": (-8, "things that people did"),
    "event": (-8, "things that people did"),
    "detail": (-8, "parts of other rows"),
    "satellite": (-8, "details about people"),
}
_LOOSE_PEOPLE = ("user", "partner")  # as often those who work the system as those whom it serves
_OUTSIDERS = ("staff", "company")


@dataclass
class Subject:
    kind: str  # `person`, another kind of noun, or `unknown`
    case: Case  # that its rows are the people whom profiles are about
    certain: bool = False  # its name allows no other reading

    @property
    def people(self) -> bool:
        return self.kind == "person"

    def demote(self, kind: str, reason: str) -> None:
        self.kind = kind
        self.case.add(-self.case.weight - 2, reason)


def subject_of(table: TableFacts, stand_in: str | None) -> Subject:
    noun, case = _table_noun(table), Case(-2)
    if stand_in and noun == stand_in and (noun != "company" or table.name.concept == "company"):
        case.add(4, "Nothing else in the dataset stands for people.")
        return Subject("person", case)
    if noun in _NOUNS:
        weight, said = _NOUNS[noun]
        if noun == "thing" and table.name.has("person", "email"):  # such as `customer_list`
            weight = 0
        if table.name.concept == "trait" and table.name.has("person"):  # `customer_attributes`
            weight = -3
        case.add(weight, f"Its name says that its rows are {said}." if weight else "")
    if noun != "person" and _is_a_lookup(table):
        case.add(-6, "It only gives each code a label.")
        return Subject("thing", case)
    numbered = _numbered_as(table)
    if numbered:
        weight, said = _NOUNS[numbered]
        case.add(weight, f"Its own ids are of a kind used for {said}.")
    _weigh_columns(table, case)
    if case.holds and noun in (None, "unknown") and (keyed := _keyed_as(table)):
        weight, said = _NOUNS[numbered := keyed]
        weight = weight if keyed in _OUTSIDERS else -3  # a list of people may start with a ticket
        case.add(weight, f"Its key is named for {said}.")
    if _lists_others(table):
        case.add(-12, "Its rows are people whom your customers named.")
        return Subject("other", case)
    if case.holds:
        certain = noun == "person" and table.name.concept not in _LOOSE_PEOPLE
        qualified = any(noun_kind(each) == "company" for each in table.name.nouns)
        certain &= table.name.concept == "customer" or (_looks_personal(table) and not qualified)
        return Subject("person", case, certain)
    kind = next((kind for kind in (numbered, noun) if kind in _NOUNS and kind != "person"), None)
    return Subject(kind or ("company" if noun == "person" else "unknown"), case)


def _lists_others(table: TableFacts) -> bool:
    """Such as referrals or emergency contacts: each row names a customer and somebody else."""
    gifts = table.name.concept == "gift" and table.name.concepts("other") == {"gift"}
    customers = (
        (key.name.noun == "person" and key.name.concept != table.name.concept)
        or (key.name.noun == "other" and key.name.concept == table.name.concept and not key.unique)
        for key in table.fields
        if key.name.has("key")
    )
    return table.name.has("other") and not gifts and any(customers)


def _looks_personal(table: TableFacts) -> bool:
    email = main_email(table)
    return (
        table.blind or has_personal_details(table) or bool(email and email.hinted("office") < 0.5)
    )


def _table_noun(table: TableFacts) -> str | None:
    kinds = [noun_kind(noun) for noun in table.name.nouns]
    if "staff" in kinds and kinds[0] in ("person", "satellite", "account"):  # `admin_users`
        return "staff"
    if kinds[:1] == ["detail"] and not {"deal", "event"} & set(kinds):  # `customer_details`
        if kinds[1:2] in (["person"], ["account"]) and _recur_bare(table):  # a ledger's lines
            return "event"
        return kinds[1] if len(kinds) > 1 else "thing"
    if kinds[:1] == ["satellite"] and "person" not in kinds and {"deal", "event"} & set(kinds):
        return "event"  # `order_stats`
    if table.name.concept == "gift":
        return "event"
    more = table.whole_name.noun == "unknown" or table.name.has("thing", "event", "deal", "measure")
    if kinds[:1] == ["person"] and more and _recur_bare(table):  # `user_badges`
        return "event"
    return table.name.noun


def _recur_bare(table: TableFacts) -> bool:
    """Whether its rows point to the same people again and again, and say nothing of them."""
    if has_personal_details(table) or any(f.unique and is_email(f) for f in table.fields):
        return False
    holders = ("person", "account") if table.name.noun == "detail" else ("person",)
    pointers = [f for f in table.fields if f.name.noun in holders and could_be_key(f)]
    return any(not pointer.unique and part_of(pointer) == "own" for pointer in pointers)


def _numbered_as(table: TableFacts) -> str | None:
    """What the prefix of the table's own id says: `cus_…`, `EMP-…`, Salesforce's `005…`."""
    own = [f for f in table.fields if f.unique and f.fill > 0.9 and f.name.noun is None]
    if any(field.name.spelling == ("id",) for field in own):  # then `crm_id` is another system's
        own = [field for field in own if not field.name.has("system")]
    hints = (kind for field in own for kind in _NOUNS if field.hinted(kind) >= 0.8)
    return next(hints, None)


def _keyed_as(table: TableFacts) -> str | None:
    """What the first column numbers, in a table with a coded name: `LIFNR`, `COD_RAPPR`."""
    key = table.fields[0]
    if not (key.name.has("key") or could_be_key(key)) or not (table.blind or key.uniqueness == 1):
        return None
    if key.name.noun == "unknown" and len(start := key.name.nouns[0].word) >= 4:
        meant = completions(start)  # nobody abbreviates a word by one letter
        cut = all(noun_kind(full) in _OUTSIDERS and full.word[len(start) + 1 :] for full in meant)
        return noun_kind(meant[0]) if meant and cut else None
    clients = key.name.concept == "company"
    return (
        key.name.noun if key.name.noun in (*_OUTSIDERS, "deal", "event") and not clients else None
    )


def _is_a_lookup(table: TableFacts) -> bool:
    """Numbers from one and their labels, such as the makes of browser or the ways to pay."""
    if not 2 <= len(table.fields) <= 3 or has_personal_details(table):
        return False
    key, *labels = table.fields
    worded = all(f.kind in ("word", "text") and not f.name.has("key", "person") for f in labels)
    return worded and key.counts_rows and key.name.noun != "person"


def _weigh_columns(table: TableFacts, case: Case) -> None:
    own = [field for field in table.fields if _describes_the_row(field)]
    if has_personal_details(table):
        case.add(3, "It holds personal details, such as names or dates of birth.")
    mailbox = next((f for f in own if is_email(f) or f.name.has("email")), None)
    mailboxes = [f for f in own if is_email(f) or _may_be_hashed_email(f)]
    contacts = [field for field in own if is_email(field) or is_phone(field)]
    if mailbox and mailbox.hinted("office") >= 0.5:
        case.add(-3, "Its email addresses are those of offices.")
    elif any(table.blind or field.unique for field in mailboxes):
        case.add(3, "Its rows have an email address each.")
    elif contacts and all(field.uniqueness < 0.7 for field in contacts) and not table.name.nouns:
        case.add(-3, "The same people come up on several of its rows.")
    if any(is_phone(field) and field.unique for field in own):
        mobile = any("mobile" in field.name.concepts("phone") for field in own)
        case.add(2.5 if mobile else 1, "Its rows have a phone number each.")
    if any(field.name.has("employment") for field in own):
        case.add(-4, "It holds details of employment.")
    if any(field.name.has("corporate") for field in own):
        case.add(-1.5, "It holds details of companies.")


def _may_be_hashed_email(field: FieldFacts) -> bool:
    name = field.name
    of_a_thing = bool(name.nouns) and (name.noun != "unknown" or name.has("own"))  # `file_sha256`
    otherwise = (of_a_thing or name.has("key", "attribute")) and not name.has("email", "person")
    return field.kind == "digest" and not name.has("secret") and not otherwise


def has_personal_details(table: TableFacts) -> bool:
    own = [field for field in table.fields if _describes_the_row(field)]
    # `nome` and `nombre` name a product as readily as a person.
    named = {concept for field in own for concept in field.name.concepts("personal")}
    return bool(named - {"first_name"}) or any(field.hinted("given_name") >= 0.2 for field in own)


def main_email(table: TableFacts) -> FieldFacts | None:
    """The plain email column likeliest to be the row's own."""
    own = [
        field
        for field in table.fields
        if field.kind == "email" and is_email(field) and not field.path.repeated
        if _describes_the_row(field)
    ]
    return max(own, key=lambda f: (part_of(f) != "unfamiliar", f.distinct), default=None)


def _describes_the_row(field: FieldFacts) -> bool:
    """Where no name is understood, an unknown word says no more than none."""
    part = part_of(field)
    understood = (
        field.name.leaf.has("email", "phone", "personal") and field.table.name.noun != "person"
    )
    return part not in ("other", "side") and not (part == "unfamiliar" and understood)
