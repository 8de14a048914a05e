"""What each examined value looks like. The warehouse decides, and reports counts and masks."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from sqlglot import exp

from onefold_analyzer.facts import FieldFacts, TableFacts
from onefold_analyzer.measuring.digest import is_junk
from onefold_analyzer.vocabulary.lexicon import read_list
from onefold_common.warehouse.flags import NO, YES
from onefold_common.warehouse.protocol import Row
from onefold_common.warehouse.sql import query, sql, union_all

LONGEST_SHAPE = 40
_MASKED = 32  # values of each kind in a field: masking is slow, and a few show the shape
MASK_PUNCTUATION = r" @.,:/_+#()\-"

_CLOCK = r"(?:[ T,]+\d\d?:\d\d.*)?"
_DAY, _MONTH, _YEAR = r"(?:1[3-9]|2\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:19|20)\d\d"
_LAST_YEAR = rf"(?:[-/.]{_YEAR}|/\d\d)"  # `1.2.10` is a version
_MONTH_NAME = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_EXTENSION = r"(?: ?(?:x|ext\.?) ?\d+)?"
_AMOUNT = r"-?\d+(?:[., ]\d{3})*(?:[.,]\d\d?)?"
_MONEY = (
    rf"[-(]?(?:[A-Z]{{0,2}}\p{{Sc}} ?{_AMOUNT}|{_AMOUNT}\p{{Zs}}?[\p{{Sc}}%]"
    r"|\d{1,3}(?:,\d{3}\.|\.\d{3},)\d\d)\)?"
)

# The first that fits wins.
_KINDS = {
    "integer": r"[-']?[1-9]\d{0,19}(?:\.0+)?",  # an apostrophe keeps a spreadsheet from rounding
    "email": r"[^@\s,;<>/:]+@[^@\s,;<>/]*\p{L}{2}",
    "iso_date": rf"\d{{4}}-[01]\d-[0-3]\d{_CLOCK}",
    "digest": r"[0-9a-fA-F]{64}",
    "uuid": r"\{?[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\}?",
    "ga": r"(?:GA\d\.\d+(?:-\d+)?\.)?\d{4,12}\.\d{10}",
    "fraction": rf"-?\d*[.,]\d+(?:[eE][-+]?\d+)?|{_MONEY}",
    "month": rf"{_MONTH}/{_YEAR}",
    "phone": rf"'?(?:\+ ?[1-9][-\d ()./]{{7,19}}|(?:1[-. ])?\(\d{{2,5}}\) ?\d[-\d .]{{5,11}}"
    rf"|(?:1[-. ])?[2-9]\d\d[-. ]\d{{3}}[-. ]\d{{4}}|0\d(?:[-. ]\d\d){{4}}"
    rf"|0[1-9]\d{{0,3}}[ /]\d{{3,8}}(?: \d{{2,4}}){{0,2}}){_EXTENSION}",
    "digits": r"\d+",
    "either_first": rf"{_MONTH}[-/.]{_MONTH}{_LAST_YEAR}{_CLOCK}",
    "day_first": rf"{_DAY}[-/.]{_MONTH}{_LAST_YEAR}{_CLOCK}",
    "month_first": rf"{_MONTH}[-/.]{_DAY}{_LAST_YEAR}{_CLOCK}",
    "year_first": rf"{_YEAR}[/.]{_MONTH}[/.]\d\d?{_CLOCK}",
    "month_name": rf"(?:\d\d?[- ]{_MONTH_NAME}[- ]|{_MONTH_NAME} \d\d?, ){_YEAR}{_CLOCK}",
    "mac": r"[0-9a-fA-F]{2}(?::[0-9a-fA-F]{2}){5}",
    "address": r"\d{1,3}(?:\.\d{1,3}){3}|(?:[0-9a-f]{0,4}:){3,7}[0-9a-f]{0,4}|(?:https?://|/).*",
    "grouped": rf"\(?\d[-\d ()./]{{5,22}}\d{_EXTENSION}",
    "salesforce": r"[0578a][0-9A-Za-z]{4}[0-9A-Za-z]?0{2}[0-9A-Za-z]{7,8}(?:[A-Z0-5]{3})?",
    "hex": r"[0-9a-f]{16,128}|[0-9A-F]{16,128}",
    "code": r"\S{0,100}\d\S{0,100}",
    "word": r"\S{1,100}",
}
_EPOCH = r"(?:9[5-9]|1\d\d|2[01]\d)\d{7}(?:\d{3}){0,3}(?:\.\d+)?"  # from 2000 on
_DAY_NUMBER = r"(?:[34]|24[4-7])\d{4}(?:\.\d+)?"  # a spreadsheet's serial day, or a Julian day
_COMPACT_DAY = rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[0-2]\d[0-5]\d[0-5]\d)?"

# Every character that is not plain punctuation is masked, whatever its script.
_MASK = r"""
    REGEXP_REPLACE(REGEXP_REPLACE(REGEXP_REPLACE(REGEXP_REPLACE(SUBSTR(value, 1, @longest),
      r'[\p{Ll}\p{Lo}\p{Lm}\p{M}]', 'a'), r'[\p{Lu}\p{Lt}]', 'A'), r'\p{N}', '9'), @rest, '*')"""

_CLASSIFIED = r"""
    SELECT *, IF(kind = 'iso_date', SAFE_CAST(SUBSTR(value, 1, 4) AS INT64),
                 SAFE_CAST(REGEXP_EXTRACT(value, r'(\d{1,18})(?:\.0+)?$') AS INT64)) AS number
    FROM (SELECT *, @kind AS kind
          FROM (SELECT field, TRIM(value) AS value, filled, different, singles, commonest
                FROM @digests AS digests) AS trimmed) AS kinds"""

_SUMMARY = """
    SELECT field, kind, hint, SUM(n), SUM(filled), SUM(different), SUM(singles), MAX(commonest),
           SUM(characters), MIN(low), MAX(high),
           MAX(CONCAT(LPAD(CAST(n AS STRING), 6, '0'), shape))
    FROM (
      SELECT field, kind, hint, shape, COUNT(*) AS n, SUM(filled) AS filled,
             SUM(different) AS different, SUM(singles) AS singles, MAX(commonest) AS commonest,
             SUM(LENGTH(value)) AS characters, MIN(number) AS low, MAX(number) AS high
      FROM (
        SELECT *, @hint AS hint, IF(draw <= @masked, @mask, NULL) AS shape
        FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY field, kind
                                           ORDER BY FARM_FINGERPRINT(value), value) AS draw
              FROM @classified AS classified) AS drawn
      ) AS masked
      GROUP BY field, kind, hint, shape
    ) AS shapes
    GROUP BY field, kind, hint
    ORDER BY field, kind, hint"""


def classified(digests: Sequence[exp.Table]) -> exp.Query:
    """The digests together, with each value's `kind` and the `number` that it ends in."""
    kind = _first_match(_KINDS, otherwise="text")
    kind.args["ifs"].insert(0, exp.If(this=is_junk(exp.column("value")), true=exp.convert("junk")))
    everything = union_all([query("SELECT * FROM @digest", digest=digest) for digest in digests])
    return query(_CLASSIFIED, kind=kind, digests=everything)


def summary(values: exp.Table) -> exp.Query:
    mask = sql(_MASK, longest=LONGEST_SHAPE, rest=f"[^aA9{MASK_PUNCTUATION}]")
    return query(_SUMMARY, classified=values, hint=_hint(), mask=mask, masked=_MASKED)


def record(rows: Iterable[Row], fields: Mapping[int, FieldFacts | TableFacts]) -> None:
    """Add the summary's rows to the facts that they are about."""
    for number, kind, hint, n, filled, distinct, singles, top, chars, low, high, shape in rows:
        field = fields[number]
        if isinstance(field, TableFacts):
            field.sampled = filled
            continue
        field.kinds[kind] += n
        field.present += filled
        if kind == "junk":
            field.hints["flag"] += n if hint == "flag" else 0
            continue
        field.hints[hint] += n
        if shape:
            field.shapes[kind, shape[6:]] += int(shape[:6])
        field.filled += filled
        field.distinct += distinct
        field.singles += singles
        field.commonest = max(field.commonest, top)
        field.characters += chars
        if low is not None:
            field.low = low if field.low is None else min(low, field.low)
            field.high = high if field.high is None else max(high, field.high)


@cache
def _hint() -> exp.Expr:
    """What more a value of each kind may say."""
    lists = read_list("values")
    flag, time = {"flag": f"(?i:{'|'.join((*YES, *NO))})"}, {"time": f"{_EPOCH}|{_COMPACT_DAY}"}
    days = {"day_number": _DAY_NUMBER}
    name = {"given_name": rf"{_any_of(lists['given_names'])}(?: \D+)?"}
    prefixes = {
        kind: _prefixed(letters, lists["salesforce"].get(kind))
        for kind, letters in lists["prefixes"].items()
    }
    by_kind = {
        "junk": flag,
        "integer": flag | time | days,
        "fraction": time | days,
        "email": {"office": f"{_any_of(lists['office_mailboxes'])}([-._0-9][^@]*)?@.*"},
        "uuid": {"minted": _uuid_of("1467"), "hashed": _uuid_of("35")},
        "word": flag | name | prefixes,
        "text": flag | name,
        "code": prefixes,
        "salesforce": prefixes,
    }
    cases = [
        exp.If(this=exp.convert(kind), true=_first_match(hints, otherwise=""))
        for kind, hints in by_kind.items()
    ]
    return exp.Case(this=exp.column("kind"), ifs=cases, default=exp.convert(""))


def _uuid_of(versions: str) -> str:
    return rf"\{{?\w{{8}}-\w{{4}}-[{versions}]\w{{3}}-[89abAB].*"


def _prefixed(letters: str, salesforce: str | None) -> str:
    code = rf"{_any_of(letters)}(?:[-_#]?\d+|[-_][\w-]*\d[\w-]*|_\w{{10,}})"
    return rf"{code}|{_any_of(salesforce)}\w{{1,3}}00\w*[A-Za-z]\w*" if salesforce else code


def _any_of(listed: str) -> str:
    return f"(?i:{'|'.join(listed.split())})"


def _first_match(patterns: Mapping[str, str], otherwise: str) -> exp.Case:
    tests = [
        exp.If(this=sql("REGEXP_CONTAINS(value, @whole)", whole=f"^(?:{pattern})$"),
               true=exp.convert(name))
        for name, pattern in patterns.items()
    ]  # fmt: skip
    return exp.Case(ifs=tests, default=exp.convert(otherwise))
