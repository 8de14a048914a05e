"""Types for columns of text. A column gets one only if every value has it and nothing is lost."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from onefold_common.contracts.columns import Column, DataType
from onefold_common.warehouse.local.nodes import call, cast
from onefold_common.warehouse.sql import named, sql

_NATIVE: dict[DataType, str] = {
    "string": "VARCHAR", "boolean": "BOOLEAN", "integer": "BIGINT", "float": "DOUBLE",
    "date": "DATE", "datetime": "TIMESTAMP", "timestamp": "TIMESTAMP WITH TIME ZONE",
}  # fmt: skip
_NULLS = ("", "NULL", "null", "\\N")  # as databases dump a missing value
# No leading zero, no plus sign, and no more digits than a float holds: those are ids.
_INTEGER = r"0|-?[1-9]\d{0,14}"
_WHOLE = r"-?(0|[1-9]\d*)"
_ISO_DAY = r"\d{4}[-/]\d\d?[-/]\d\d?"
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
_LOCAL_DAY = r"\d\d?[-/.]\d\d?[-/.]\d{4}"
_LOCAL_CLOCK = rf",? +{_CLOCK}( ?[AaPp][Mm])?"
_CLOCKS = (" %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S.%f", "")
_MONTH_NAME_DAY = r"(\d\d?[- ][A-Za-z]{3,9}[- ]|[A-Za-z]{3,9} \d\d?,? )\d{4}"
_MONTH_NAME_DAYS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


@dataclass(frozen=True)
class Reading:
    type: DataType
    pattern: str
    parse: Callable[[exp.Expr], exp.Expr] = lambda text: text
    wider: tuple[str, ...] = ()  # readings that give each of this one's values the same meaning

    def column(self, name: str) -> Column:
        return Column(name=name, type=self.type, native_type=_NATIVE[self.type])

    def value(self, text: exp.Expr, name: str) -> exp.Expr:
        return named(text if self.type == "string" else self._typed(call("trim", text)), name)

    def fits(self, trimmed: exp.Expr) -> exp.Expr:
        """Whether one value can be read so."""
        fits = sql(
            "@matches AND @typed IS NOT NULL",
            matches=call("regexp_full_match", trimmed, self.pattern),
            typed=self._typed(trimmed),
        )
        if self.type == "float":  # more digits are fine where a float printed them
            fits = sql(
                r"""@fits AND (LENGTH(@text) <= 15 OR @printed = @plain
                    OR LENGTH(REGEXP_REPLACE(@plain, r'^[-0.]+|\.0*$|\.|[eE].*', '')) <= 15)""",
                fits=fits,
                text=trimmed,
                plain=self.parse(trimmed),
                printed=cast(self._typed(trimmed), "VARCHAR"),
            )
        return fits

    def _typed(self, trimmed: exp.Expr) -> exp.Expr:
        return cast(self.parse(trimmed.copy()), _NATIVE[self.type], safe=True)


def is_missing(trimmed: exp.Expr) -> exp.Expr:
    return sql("COALESCE(@text, '') IN (@nulls)", text=trimmed, nulls=_NULLS)


def _ungrouped(text: exp.Expr) -> exp.Expr:
    return call("replace", text, ",", "")


def _decimal_comma(text: exp.Expr) -> exp.Expr:
    return call("replace", call("regexp_replace", text, "[. \u00a0\u202f]", "", "g"), ",", ".")


def _spelled(*days: str) -> Callable[[exp.Expr], exp.Expr]:
    formats = [day + clock for day in days for clock in _CLOCKS]

    def parse(text: exp.Expr) -> exp.Expr:
        spaced = call("regexp_replace", text, r"^(\w+)[-/. ](\w+),?[-/. ](\d{4}),?", r"\1 \2 \3")
        # Cast first: a file may hold ISO dates too, and only those begin with a year.
        return sql(
            r"IF(REGEXP_CONTAINS(@text, r'^\d{4}'), @iso, @local)",
            text=text,
            iso=cast(text.copy(), "TIMESTAMP", safe=True),
            local=call("try_strptime", spaced, formats),
        )

    return parse


def _spelled_dates(name: str, day: str, *formats: str) -> dict[str, Reading]:
    parse = _spelled(*formats)
    times = f"{day}({_LOCAL_CLOCK})?|{_ISO_DAY}([T ]{_CLOCK})?"
    return {
        f"date, {name}": Reading("date", f"{day}|{_ISO_DAY}", parse, (f"datetime, {name}",)),
        f"datetime, {name}": Reading("datetime", times, parse),
    }


_SPELLED = {
    **_spelled_dates("day first", _LOCAL_DAY, "%d %m %Y"),
    **_spelled_dates("month first", r"\d\d?[-/]\d\d?[-/]\d{4}", "%m %d %Y"),
    **_spelled_dates("month named", _MONTH_NAME_DAY, *_MONTH_NAME_DAYS),
}
_FLOATS = ("float", "float, decimal comma")

# In order of preference.
READINGS = {
    "boolean": Reading("boolean", "(?i)true|false"),
    "integer": Reading("integer", _INTEGER, wider=_FLOATS),
    "float": Reading(
        "float",
        rf"{_WHOLE}(\.\d+)?|-?\.\d+|-?\d(\.\d+)?[eE][-+]\d+|-?[1-9]\d{{0,2}}(,\d{{3}})+(\.\d+)?",
        _ungrouped,
    ),
    "float, decimal comma": Reading(
        "float", rf"({_WHOLE}|-?[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d+)?"
        rf"|-?[1-9]\d{{0,2}}([ \x{{a0}}\x{{202f}}]\d{{3}})+,\d+", _decimal_comma
    ),
    "date": Reading("date", _ISO_DAY, wider=("datetime", "timestamp", *_SPELLED)),
    "datetime": Reading("datetime", f"{_ISO_DAY}([T ]{_CLOCK})?", wider=("timestamp",)),
    "timestamp": Reading(
        "timestamp",
        rf"{_ISO_DAY}([T ]{_CLOCK} ?(Z|UTC|[-+]\d\d(:?\d\d)?)?)?",
        lambda text: call(
            "regexp_replace", text, r"([T ]\d\d?:\d\d)(:\d\d(?:\.\d+)?)? ?([-+Z])", r"\1\2\3"
        ),
    ),
    **_SPELLED,
}  # fmt: skip
TEXT = Reading("string", ".*")


def reading(name: str) -> Reading:
    """A name that is not in READINGS, such as `text` or `empty`, leaves the text as it is."""
    return READINGS.get(name, TEXT)
