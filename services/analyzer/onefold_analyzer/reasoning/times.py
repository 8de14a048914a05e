"""Which column says when a row happened, or when it was last changed."""

import re
from dataclasses import dataclass

from onefold_analyzer.facts import SPELLED_DATES, FieldFacts, TableFacts
from onefold_analyzer.reasoning.evidence import Case, percent

_TIME_TYPES = ("timestamp", "datetime", "date")
_MONTH_FIRST_REGIONS = ("US", "CA")
_CLOCKS = (
    (r"9:99:99 AA$", "%I:%M:%S %p"), (r"9:99 AA$", "%I:%M %p"), (r"9:99:99$", "%H:%M:%S"),
    (r"9:99$", "%H:%M"),
)  # fmt: skip


@dataclass(frozen=True)
class Time:
    field: FieldFacts
    format: str | None
    case: Case
    ambiguous: bool = False  # day and month could be the other way round

    @property
    def sentences(self) -> list[str]:
        clauses = self.case.reasons
        if not self.field.table.blind:
            clauses.append(f"is filled on {percent(self.field.fill).lower()} of rows")
        which = f", which {' and '.join(clauses)}" if clauses else ""
        said = [f"Its time column is {self.field.path.name}{which}."]
        if self.ambiguous:
            first = "day" if (self.format or "").startswith("%d") else "month"
            said.insert(
                0, f"Its dates could be read either way: check that the {first} comes first."
            )
        return said


def time_column(table: TableFacts, of_events: bool, region: str | None) -> Time | None:
    times = [time for field in table.fields if (time := _weigh(field, of_events, region))]
    best = max(times, key=lambda time: time.case.weight, default=None)
    return best if best and best.case.holds else None


def holds_times(field: FieldFacts) -> bool:
    if field.path.repeated:
        return False
    if field.table.blind:
        named = field.name.leaf.has("moment") and not field.name.has("measure")
        return field.path.type in _TIME_TYPES or (
            named and field.path.type in ("integer", "string")
        )
    if field.share("iso_date", *SPELLED_DATES) >= 0.8 or field.spells_days:
        return True
    if field.hinted("day_number") >= 0.9:
        return field.name.leaf.is_a_date
    timely = field.name.leaf.has("moment", "began", "changed")
    # Long numbers that start with a 9 are serial numbers more often than times in 2000.
    numbered = field.name.leaf.has("key", "phone") or (
        field.kind == "integer" and str(field.low)[0] == "9"
    )
    return field.hinted("time") >= 0.9 and (timely or not numbered)


def _weigh(field: FieldFacts, of_events: bool, region: str | None) -> Time | None:
    if not holds_times(field):
        return None
    name, table, case = field.name, field.table, Case(8)
    of_births = field.kind == "iso_date" and (field.low or 2000) < 1975 and not name.terms
    if name.has("personal", "planned", "employment") or of_births:
        return None
    spelled = field.kind in SPELLED_DATES
    form = _format(field, region) if spelled else None
    if spelled and not form:
        return None

    # `rental_date` in `rentals` is the row's own time; `return_date` there is not.
    own = name.concept in table.name.topics and name.noun not in ("person", "thing", "company")
    own |= name.noun in ("unknown", "deal") and any(
        noun.word.startswith(name.nouns[0].word[:6]) for noun in table.whole_name.nouns
    )
    if name.has("loaded"):
        case.add(-9)
    elif name.has("changed"):
        case.add(-3 if of_events else 5, "says when the row last changed")
    elif name.has("later") and not (own and len(name.terms) <= 2):
        case.add(-3)
    elif own or (
        of_events and name.noun in ("event", "deal") and name.concept in ("event", "order")
    ):
        case.add(4.2, "says when the row happened")
    elif name.has("began"):
        said = "says when the row began"
        case.add(3 if name.noun in (None, "event", "deal") else 1, said)
    elif name.noun is None and name.has("moment"):
        case.add(3.5 if not name.has("own") else 3, "is named as the row's own time")
    elif name.noun is not None:
        case.add(-1)
    if table.source and table.source.partition_column == field.path.name:
        case.add(1.5, "partitions the table")
    case.add(0.4 if field.path.type in _TIME_TYPES else 0)
    case.add(-1 if len(name.segments) > 1 else 0)
    if not table.blind:
        case.add(-5 * (1 - field.fill))
        case.add(0.6 if field.length > 10 or (field.kind == "integer" and field.length > 8) else 0)
        case.add(-3 if field.distinct == 1 and table.sampled > 20 else 0)
    ambiguous = spelled and field.share("either_first") == 1
    return Time(field, form, case, ambiguous)


def _format(field: FieldFacts, region: str | None) -> str | None:
    """A strptime format for dates that are not ISO 8601. None if their spellings are mixed."""
    day_first, month_first = field.kinds["day_first"], field.kinds["month_first"]
    date = re.match(r"(?:[Aa]+ 9+,|9+([-/. ])[9Aa]+[-/. ]) ?9+", field.shape)
    if not date or (day_first and month_first):
        return None
    if field.kind == "month_name":
        short = all(len(word) == 3 for _, shape in field.shapes for word in _months(shape))
        month = "%b" if short else "%B"
        form = date[1].join(("%d", month, "%Y")) if date[1] else f"{month} %d, %Y"
    elif field.kind == "year_first":
        form = date[1].join(("%Y", "%m", "%d"))
    elif month_first or (not day_first and region in _MONTH_FIRST_REGIONS):
        form = date[1].join(("%m", "%d", "%Y"))
    else:
        form = date[1].join(("%d", "%m", "%Y"))
    if date[0].endswith("/99") and field.kind != "year_first":
        form = form.replace("%Y", "%y")
    rest = field.shape[date.end() :]
    if not rest:
        return form
    gap = re.match(r"[ ,]+", rest)
    clock = next((clock for pattern, clock in _CLOCKS if re.search(pattern, rest)), None)
    return f"{form}{gap[0]}{clock}" if gap and clock else None


def _months(shape: str) -> list[str]:
    return re.findall(r"[Aa]{3,}", shape)
