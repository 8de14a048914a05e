"""Each table's own keys, and what a key's name points to."""

from dataclasses import dataclass, field
from functools import cached_property

from onefold_analyzer.facts import RANDOM, FieldFacts, TableFacts
from onefold_analyzer.reasoning.candidates import could_be_key
from onefold_analyzer.reasoning.parts import part_of
from onefold_analyzer.reasoning.subjects import Subject
from onefold_analyzer.vocabulary.names import Name

_HINTED = ("person", "staff", "company", "thing", "deal", "device")


@dataclass(frozen=True)
class Referent:
    """What a column numbers."""

    kind: str | None  # a kind of noun, `unknown`, or None where nothing says
    concepts: frozenset[str] = frozenset()
    topics: frozenset[str] = frozenset()


@dataclass
class Keys:
    subjects: dict[TableFacts, Subject]
    candidates: dict[TableFacts, list[FieldFacts]] = field(default_factory=dict)
    primary: dict[TableFacts, FieldFacts] = field(default_factory=dict)
    own: set[FieldFacts] = field(default_factory=set)  # number their own table's rows
    referents: dict[FieldFacts, Referent] = field(default_factory=dict)  # of every candidate
    reused: set[FieldFacts] = field(default_factory=set)  # their values number other things too

    def __post_init__(self) -> None:
        elsewhere = {table.name.concept for table in self.subjects}
        for table in self.subjects:
            self.candidates[table] = list(filter(could_be_key, table.fields))
            own = self._own_keys(table, elsewhere - {table.name.concept, None})
            self.own.update(own)
            if own:
                self.primary[table] = own[0]
            self.referents |= {key: self._referent(key) for key in self.candidates[table]}

    @cached_property
    def people(self) -> list[FieldFacts]:
        """The primary key of each table of people."""
        return [key for table, key in self.primary.items() if self.subjects[table].people]

    def is_primary(self, key: FieldFacts) -> bool:
        return self.primary.get(key.table) is key

    def _extends_a_list(self, table: TableFacts) -> bool:
        """As `user_emails` does `users`. Its bare `id` then numbers rows, not people."""
        words = {*table.name.spelling}
        return table.name.has("email", "phone", "detail") and any(
            subject.people and set() < {*other.name.spelling} < words
            for other, subject in self.subjects.items()
        )

    def _referent(self, key: FieldFacts) -> Referent:
        name, table = key.name, key.table.name
        if key in self.own:
            subject = self.subjects[key.table].kind
            # `customer_id` does not point to the customers' passport numbers.
            rows = None if name.noun == "document" and not self.is_primary(key) else table.concept
            concepts = frozenset(filter(None, (name.concept, rows)))
            known = subject != "unknown" or table.nouns
            return Referent(subject if known else None, concepts, name.topics | table.topics)
        hinted = next((kind for kind in _HINTED if key.hinted(kind) >= 0.8), None)
        kind = hinted if hinted and name.noun in (None, "unknown") else name.noun
        if key.kind == "ga":
            kind = "device"
        elif (kind is None and name.is_login) or name.spelling == ("login",):
            kind = "person"
        return Referent(kind, frozenset(filter(None, [name.concept])), name.topics)

    def _own_keys(self, table: TableFacts, elsewhere: set[str | None]) -> list[FieldFacts]:
        """The likeliest primary key first."""
        people = self.subjects[table].people
        single = [key for key in self.candidates[table] if not key.path.repeated]
        unique = [key for key in single if table.blind or (key.unique and key.fill >= 0.8)]
        # A table that keeps several versions of a row still names its key after itself.
        versioned = [key for key in single if key.name.noun and part_of(key) != "unfamiliar"]
        versioned = [key for key in versioned if key.fill >= 0.8 or table.blind]
        versioned = [key for key in versioned if key.name.noun != "detail"]  # a line's `item_id`
        named = [key for key in single if _named_as_own(key) and key in (*unique, *versioned)]
        if people:
            named += [key for key in unique if _names_a_person(key, elsewhere)]
        leading = [
            key
            for key in unique[:1]
            if key.name.concept not in elsewhere
            and not key.name.has("other", "party", "device")
            and key.kind != "ga"
            and not _is_unique_anyway(key)
            and (key.name.noun in (None, "unknown") or (people and key is table.fields[0]))
        ]
        if (
            not any(key.name.noun not in (None, "document") for key in named)
            and table.fields[:1] == leading
        ):
            named = leading + named
        if self._extends_a_list(table) and any(key.name.noun == "person" for key in named):
            named = [key for key in named if key.name.nouns or not key.counts_rows]
        nameless = [key for key in unique if people and not key.name.terms and key.kind != "ga"]
        return _one_counter(list(dict.fromkeys((named or leading) + nameless)))


def _one_counter(keys: list[FieldFacts]) -> list[FieldFacts]:
    """Of several keys that run 1, 2, 3…, the others only number the rows."""
    counters = [key for key in keys if key.counts_rows and key.kind == "integer"]
    real = min(counters, key=lambda key: not key.name.nouns, default=None)
    return [key for key in keys if key not in counters or key is real or key.name.nouns]


def _is_unique_anyway(key: FieldFacts) -> bool:
    """As a checksum or an epoch is: only its name or its place can make it the key."""
    named_otherwise = bool(key.name.terms) and not key.name.has("key", "person")
    computed = key.is_hash or key.hinted("time") >= 0.9
    return computed and named_otherwise and key is not key.table.fields[0]


def _named_as_own(key: FieldFacts) -> bool:
    name, table = key.name, key.table.name
    if name.has("other", "party") and not name.topics <= table.topics:
        return False
    if name.noun is None:
        stray = key.counts_rows and "id" not in name.spelling and key not in key.table.fields[:2]
        whole = all(Name((step,)).has("key") for step in name.segments)  # unlike `billing.id`
        return whole and not name.has("system") and not stray
    return name.concept == table.concept and name.has("key")


def _names_a_person(key: FieldFacts, elsewhere: set[str | None]) -> bool:
    name = key.name
    if name.has("other", "party", "staff", "device") or name.concept in elsewhere:
        return False
    if "client" in name.spelling and key.kind in RANDOM and key.table.name.concept != name.concept:
        return False  # as likely a browser
    personal = name.noun in ("person", "document") or name.concept == "loyalty"
    return personal or (name.noun is None and name.has("system"))
