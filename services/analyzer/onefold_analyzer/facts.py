"""What was measured. Counts, masked shapes and the range of numbers: no row, and no text."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from onefold_analyzer.counts import Overlap, Tally
from onefold_analyzer.vocabulary.names import Name, read_name
from onefold_common.contracts.columns import SourceTable
from onefold_common.warehouse.fields import FieldPath

NUMBERED = ("integer", "digits", "code")  # kinds that are often counted up from one
RANDOM = ("uuid", "hex", "digest", "ga", "salesforce", "mac")  # kinds that never coincide by chance
SPELLED_DATES = ("day_first", "month_first", "either_first", "year_first", "month_name")
_HISTORY = ("histor", "storico")
_HASH_LENGTHS = (32, 40, 56, 64, 96, 128)  # MD5, SHA-1 and SHA-2, in hex


@dataclass(eq=False)
class FieldFacts:
    """Junk counts as empty. `kinds`, `hints` and `shapes` count examined distinct values."""

    number: int
    table: "TableFacts" = field(repr=False)
    path: FieldPath
    present: int = 0  # rows with any value, junk included
    filled: int = 0
    distinct: int = 0
    singles: int = 0  # distinct values that occur on one row only
    commonest: int = 0  # rows of the commonest value
    kinds: Counter[str] = field(default_factory=Counter)
    hints: Counter[str] = field(default_factory=Counter)
    shapes: Counter[tuple[str, str]] = field(default_factory=Counter)  # by kind and shape
    characters: int = 0
    low: int | None = None  # of the number that values end in; of the year, for dates
    high: int | None = None
    at_one_domain: float = 0  # the share of its email addresses at the commonest domain
    singles_in_table: float | None = None  # measured over all rows, where a sample would mislead

    @cached_property
    def name(self) -> Name:
        """In `customer_addresses`, a bare `parent_id` is read as `customer_id`."""
        name, table = read_name(self.path.name), self.table.name
        if name.terms[1:] and name.terms[0].word == self.table.prefix:
            name = Name((name.segments[0][1:], *name.segments[1:]))
        if name.has("upward") and len(name.nouns) == 1 and table.noun == "satellite":
            holder = Name((table.nouns[1:2],))
            named = (read_name(other.path.name).concept for other in self.table.fields)
            if name.has("key") and holder.noun == "person" and holder.concept not in named:
                return Name(((*holder.terms, *(t for t in name.terms if t not in name.nouns)),))
        return name

    @property
    def title(self) -> str:
        return f"{self.table.title}.{self.path.name}"

    @cached_property
    def examined(self) -> int:
        return self.kinds.total() - self.kinds["junk"]

    @cached_property
    def kind(self) -> str | None:
        """What most values look like."""
        return next((kind for kind, _ in self.kinds.most_common() if kind != "junk"), None)

    @cached_property
    def shape(self) -> str:
        return next((s for (kind, s), _ in self.shapes.most_common() if kind == self.kind), "")

    def share(self, *kinds: str) -> float:
        return sum(self.kinds[kind] for kind in kinds) / max(self.examined, 1)

    def hinted(self, hint: str) -> float:
        return self.hints[hint] / max(self.examined, 1)

    @property
    def length(self) -> float:
        return self.characters / max(self.examined, 1)

    @property
    def fill(self) -> float:
        return self.filled / max(self.table.sampled, 1)

    @property
    def uniqueness(self) -> float:
        """The share of values that occur once. One placeholder on many rows does not spoil it."""
        if self.singles_in_table is not None:
            return self.singles_in_table
        return self.singles / max(self.distinct, 1)

    @property
    def unique(self) -> bool:
        return self.uniqueness >= 0.9 and self.distinct >= 0.5 * self.filled

    @property
    def recurs_unseen(self) -> bool:
        """Whether it is unique only in its sample, where a few repeats stand for many."""
        thinned = self.table.rows / max(self.table.sampled, 1)
        return self.singles_in_table is None and (1 - self.uniqueness) * thinned > 0.1

    @property
    def is_hash(self) -> bool:
        """Whether its values look computed from others, rather than drawn at random."""
        if self.kind in ("hex", "digest"):
            return round(self.length) in _HASH_LENGTHS
        return self.hinted("hashed") >= 0.9

    @property
    def is_flag(self) -> bool:
        if self.path.type == "boolean":
            return True
        return 0 < self.kinds.total() <= 6 and self.hints["flag"] >= max(self.examined, 1)

    @property
    def spells_days(self) -> bool:
        """Whether its numbers are YYYYMMDD. A counter would not skip from month to month."""
        months = (self.high or 0) - (self.low or 0) > 100
        return self.hinted("time") >= 0.9 and 7.5 < self.length < 8.5 and months

    @property
    def density(self) -> float:
        """About what share of the whole numbers in its range it holds."""
        if self.kind != "integer" or self.low is None or self.high is None:
            return 0
        held = self.distinct * (self.table.rows / self.table.sampled if self.unique else 1)
        return min(held / (self.high - self.low + 1), 1)

    @property
    def counts_rows(self) -> bool:
        """Whether its numbers run 1, 2, 3… with hardly a gap."""
        if self.kind not in NUMBERED or not self.unique or self.low is None or self.high is None:
            return False
        gapless = (
            self.fill >= 0.5 and not self.recurs_unseen and self.high <= 1.1 * self.table.rows + 2
        )
        return gapless and self.low <= 2 + self.high / 50


@dataclass(eq=False)
class TableFacts:
    title: str
    source: SourceTable | None = None  # None if it could not even be described
    fields: list[FieldFacts] = field(default_factory=list)
    sampled: int = 0
    skipped: str | None = None
    unreadable: bool = False

    @cached_property
    def whole_name(self) -> Name:
        return read_name(self.title.replace(".", "_"))

    @cached_property
    def name(self) -> Name:
        """`user_history` is about users, if it keeps each version of their details."""
        name = self.whole_name.known_part
        rest = Name((tuple(term for term in name.terms if not term.word.startswith(_HISTORY)),))
        if rest.noun == "person" != name.noun:
            said = {kind for column in self.fields for kind in read_name(column.path.name).kinds}
            return rest if {"personal", "changed"} <= said else name
        return name

    @property
    def topics(self) -> frozenset[str]:
        return self.whole_name.topics

    @cached_property
    def prefix(self) -> str | None:
        """An unknown word that most of its columns start with, and so tells none from another."""
        firsts = (read_name(column.path.name).terms[:1] for column in self.fields)
        unknown = Counter(first[0].word for first in firsts if first and not first[0].senses)
        return next((w for w, n in unknown.items() if n >= max(0.7 * len(self.fields), 3)), None)

    @property
    def rows(self) -> int:
        return max(self.sampled, (self.source and self.source.rows) or 0)

    @property
    def blind(self) -> bool:
        """Whether names and types are all there is to go by."""
        return self.sampled == 0


Pair = tuple[FieldFacts, FieldFacts]
_NO_OVERLAP = Overlap()


@dataclass
class Facts:
    tables: list[TableFacts]
    overlaps: dict[FieldFacts, dict[FieldFacts, Overlap]] = field(default_factory=dict)
    witnesses: dict[TableFacts, list[FieldFacts]] = field(default_factory=dict)  # cross-checked
    # These three are about two columns of one table.
    steadiness: dict[Pair, Tally] = field(default_factory=dict)
    agreements: dict[Pair, dict[Pair, Tally]] = field(default_factory=dict)  # with another table's
    apart: set[Pair] = field(default_factory=set)  # never filled on the same row
    uncompared: set[TableFacts] = field(default_factory=set)  # not searched in full
    region: str | None = None

    @property
    def fields(self) -> list[FieldFacts]:
        return [column for table in self.tables for column in table.fields]

    def overlap(self, of: FieldFacts, within: FieldFacts) -> Overlap:
        return self.overlaps.get(of, {}).get(within, _NO_OVERLAP)

    def shared(self, one: FieldFacts, other: FieldFacts) -> float:
        """The share of values in common, from whichever side has more of them."""
        return max(self.overlap(one, other).share, self.overlap(other, one).share)

    def steady(self, one: FieldFacts, other: FieldFacts) -> Tally:
        """Whether rows that repeat a value of `one` repeat their value of `other` too."""
        return self.steadiness.get((one, other), Tally())
