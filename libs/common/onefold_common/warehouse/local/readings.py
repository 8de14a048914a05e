"""Types for columns of text. A column gets one only if every value has it and nothing is lost."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from onefold_common.contracts.columns import Column, DataType
from onefold_common.warehouse.local.nodes import call, cast
from onefold_common.warehouse.sql import named, sql

POINT, COMMA = "float", "float, decimal comma"
WHOLE_POINT, WHOLE_COMMA = f"whole, {POINT}", f"whole, {COMMA}"  # 123.0 and 123,0
DAY_FIRST, MONTH_FIRST = "day first", "month first"
MISSING = r" *(NULL|null|\\N|NA|#?N/A|n/a|NaN|nan|NaT)? *"  # from databases, R and spreadsheets

_NATIVE: dict[DataType, str] = {
    "string": "VARCHAR", "boolean": "BOOLEAN", "integer": "BIGINT", "float": "DOUBLE",
    "date": "DATE", "datetime": "TIMESTAMP", "timestamp": "TIMESTAMP WITH TIME ZONE",
}  # fmt: skip

# Each pattern means the same to Python and to RE2. No number has a leading zero or a plus sign.
_FIXED_SPACES = "\u00a0\u202f"  # between thousands. A plain one may be within a phone number
_SPACES = f" {_FIXED_SPACES}"
_INTEGER = r"(0|-?[1-9]\d{0,14})"
_POINT_NUMBER = (
    r"-?((0|[1-9]\d{0,7})?\.\d+|0|[1-9]\d*(\.\d{1,8}0*)?|\d(\.\d+)?[eE][-+]\d+"
    r"|[1-9]\d{0,2}(,\d{3})+(\.\d+)?)"
)
_COMMA_NUMBER = (
    rf"-?((0|[1-9]\d*|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d+)?|[1-9]\d{{0,2}}([{_SPACES}]\d{{3}})+,\d+"
    rf"|[1-9]\d{{0,2}}([{_FIXED_SPACES}]\d{{3}})+)"
)
_ISO_DAY = r"\d{4}(-\d\d?-|/\d\d?/)\d\d?"
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
_ISO_TIME = f"{_ISO_DAY}([T ]{_CLOCK})?"
# By the first LIKE pattern that matches: a format that fails costs ten times one that fits.
_CLOCK_FORMATS = {
    "%:%:%M%": (" %I:%M:%S %p", " %I:%M:%S%p"),
    "%:%M%": (" %I:%M %p", " %I:%M%p"),
    "%:%:%.%": (" %H:%M:%S.%f",),
    "%:%:%": (" %H:%M:%S",),
    "%:%": (" %H:%M",),
    "%": ("",),
}

Parse = Callable[[exp.Expr], exp.Expr]


@dataclass(frozen=True)
class Reading:
    type: DataType
    pattern: str
    parse: Parse = lambda text: text  # to something that DuckDB can cast
    wider: tuple[str, ...] = ()  # readings that give each of this one's values the same meaning
    exact: bool = False  # texts that it makes one value of are one identifier anyway

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(f" *({self.pattern}) *", re.ASCII)

    def column(self, name: str) -> Column:
        return Column(name=name, type=self.type, native_type=_NATIVE[self.type])

    def value(self, text: exp.Expr, name: str) -> exp.Expr:
        return named(text if self.type == "string" else self._typed(text), name)

    def fits(self, text: exp.Expr) -> exp.Expr:
        matches = call("regexp_full_match", text, self.regex.pattern)
        if self.type == "boolean" or self.exact:
            return matches
        if self.type != "float":
            return sql("@matches AND @typed IS NOT NULL", matches=matches, typed=self._typed(text))
        return sql(  # a float holds 15 digits, and any longer number that a float printed
            r"""@matches AND (LENGTH(@text) <= 15 OR @printed = TRIM(@plain)
                OR LENGTH(REGEXP_REPLACE(@digits, r'^[-0. ]+|\.|[eE].*| ', '')) <= 15)""",
            matches=matches,
            text=text,
            plain=self.parse(text),
            digits=call("regexp_replace", self.parse(text), r"(\.\d*?)0+ *$", r"\1"),
            printed=cast(self._typed(text), "VARCHAR"),
        )

    def _typed(self, text: exp.Expr) -> exp.Expr:
        return cast(self.parse(text.copy()), _NATIVE[self.type], safe=True)


def _decimal_comma(text: exp.Expr) -> exp.Expr:
    return call("translate", text, f",.{_SPACES}", ".")


def _zoned(text: exp.Expr) -> exp.Expr:
    """DuckDB wants seconds before an offset, and no space."""
    tidy = call("regexp_replace", text, r" ([-+Z])", r"\1")
    tidy = call("regexp_replace", tidy, r"([T ]\d\d?:\d\d)([-+Z]| ?UTC)", r"\1:00\2")
    tries = (
        cast(each, _NATIVE["timestamp"], safe=True) for each in (text.copy(), call("trim", tidy))
    )
    return call("coalesce", *tries)


def _spelled(name: str, day: str, *day_formats: str) -> dict[str, Reading]:
    """A date and a datetime reading. Both take ISO 8601 too, which alone begins with the year."""

    def parse(text: exp.Expr) -> exp.Expr:
        whole = call("regexp_replace", text, r"^( *\w+[-/.]\w+[-/.])(\d\d)\b", r"\120\2")
        spaced = call("regexp_replace", whole, r"^ *(\w+)[-/. ](\w+),?[-/. ](\d{4}),?", r"\1 \2 \3")
        begins_with_year = call("regexp_matches", text, r"^ *\d{4}")
        parsed = exp.Case().when(begins_with_year, cast(text.copy(), "TIMESTAMP", safe=True))
        for pattern, clocks in _CLOCK_FORMATS.items():
            formats = [start + clock for start in day_formats for clock in clocks]
            local = call("try_strptime", spaced, formats)
            parsed.when(call("upper", text).like(exp.convert(pattern)), local, copy=False)
        return parsed

    times = f"({day})(,? +{_CLOCK}( ?[AaPp][Mm])?)?|{_ISO_TIME}"
    return {
        f"date, {name}": Reading("date", f"{day}|{_ISO_DAY}", parse, (f"datetime, {name}",)),
        f"datetime, {name}": Reading("datetime", times, parse),
    }


# A two-digit year is this century's. Larger ones are as likely to be births, and stay text.
_YY = r"[0-3]\d"
_D, _M = r"\d\d?", r"(0?\d|1[0-2])"
_DOTTED = rf"{_D}\.{_M}\.\d{{4}}|\d\d\.[01]\d\.{_YY}"  # nobody puts the month first so
_SPELLED = {
    **_spelled(DAY_FIRST, rf"{_D}[-/]{_M}[-/]\d{{4}}|{_D}/{_M}/{_YY}|{_DOTTED}", "%d %m %Y"),
    **_spelled(MONTH_FIRST, rf"{_M}[-/]{_D}[-/]\d{{4}}|{_M}/{_D}/{_YY}", "%m %d %Y"),
    **_spelled(
        "month named",
        r"(\d\d?[- ][A-Za-z]{3,9}[- ]|[A-Za-z]{3,9} \d\d?,? )\d{4}|\d\d?-[A-Za-z]{3}-" + _YY,
        *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
    ),
}
_SPELLED_TIMES = tuple(name for name, each in _SPELLED.items() if each.type == "datetime")

# In order of preference.
READINGS = {
    "boolean": Reading("boolean", "(?i:true|false)", lambda text: call("trim", text, " ")),
    "integer": Reading(
        "integer",
        _INTEGER,
        wider=("long integer", WHOLE_POINT, POINT, WHOLE_COMMA, COMMA),
        exact=True,
    ),
    "long integer": Reading("integer", r"0|-?[1-9]\d{0,17}", exact=True),  # too long for a float
    WHOLE_POINT: Reading("float", rf"{_INTEGER}(\.0+)?", wider=(POINT,), exact=True),
    POINT: Reading("float", _POINT_NUMBER, lambda text: call("replace", text, ",", "")),
    WHOLE_COMMA: Reading("float", f"{_INTEGER}(,00?)?", _decimal_comma, (COMMA,), exact=True),
    COMMA: Reading("float", _COMMA_NUMBER, _decimal_comma),
    "date": Reading("date", _ISO_DAY, wider=("datetime", "timestamp", *_SPELLED)),
    "datetime": Reading("datetime", _ISO_TIME, wider=("timestamp", *_SPELLED_TIMES)),
    "timestamp": Reading(
        "timestamp", rf"{_ISO_DAY}([T ]{_CLOCK} ?(Z|UTC|[-+]\d\d(:?\d\d)?)?)?", _zoned
    ),
    **_SPELLED,
}
_TEXT = Reading("string", ".*", exact=True)


def reading(name: str) -> Reading:
    """A name that is not in READINGS, such as `text` or `empty`, leaves the text as it is."""
    return READINGS.get(name, _TEXT)
