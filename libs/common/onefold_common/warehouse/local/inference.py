"""Chooses each text column's reading: guessed from the first rows, then proved on all of them."""

import re
from collections.abc import Mapping, Sequence

from sqlglot import exp

from onefold_common.warehouse.local.nodes import Connection, call, fetch
from onefold_common.warehouse.local.readings import READINGS, is_missing
from onefold_common.warehouse.sql import column, query, sql
from onefold_common.words import words

EMPTY, TEXT = "empty", "text"
_GUESS_ROWS = 20
_ID_WORDS = {"id", "cid", "uid", "clientid", "cookie", "code", "key", "ga", "phone", "mobile"}
_DAY_FIRST, _MONTH_FIRST = "day first", "month first"
_POINT, _COMMA = "float", "float, decimal comma"


def still_possible(before: str, kinds: Sequence[str] = tuple(READINGS)) -> list[str]:
    """The readings open to a column whose older files were read as `before`."""
    if before == EMPTY:
        return list(kinds)
    return [before, *READINGS[before].wider] if before in READINGS else []


def infer(
    connection: Connection, rows: exp.Query, possible: Mapping[str, Sequence[str]]
) -> tuple[dict[str, list[str] | None], int]:
    """The readings that fit each column (None if it holds no value), and the number of rows."""
    names = list(possible)
    first = query(
        "SELECT @columns FROM @rows LIMIT @count",
        columns=[column(name) for name in names],
        rows=rows,
        count=_GUESS_ROWS,
    )
    seen = fetch(connection, first)
    guesses = {
        name: _guess(possible[name], [row[n] for row in seen]) for n, name in enumerate(names)
    }
    likeliest = {name: _with_rival(kinds) for name, kinds in guesses.items()}
    fitting, count = _prove(connection, rows, likeliest)
    others = {
        name: [kind for kind in kinds if kind not in likeliest[name]]
        for name, kinds in guesses.items()
        if fitting[name] == []
    }
    if others := {name: kinds for name, kinds in others.items() if kinds}:
        fitting |= _prove(connection, rows, others)[0]
    return fitting, count


def choose(
    fitting: Mapping[str, Sequence[str] | None], before: Mapping[str, str]
) -> dict[str, str]:
    """One reading per column. 01/02/2026 and 1,234 stay text unless another column settles them."""
    fits = {name: _with_rival(kinds) for name, kinds in fitting.items() if kinds is not None}
    habits = {_habit(kinds[0]) for kinds in fits.values() if len(kinds) == 1}
    habits |= {_habit(kind) for kind in before.values()}
    chosen = {name: before.get(name, EMPTY) for name in fitting} | dict.fromkeys(fits, TEXT)
    for name, kinds in fits.items():
        usual = [kind for kind in kinds if _habit(kind) in habits] if len(kinds) > 1 else kinds
        if len(usual) == 1:
            chosen[name] = usual[0]
    return chosen


def _habit(kind: str) -> str:
    return kind.rpartition(", ")[2]


def _with_rival(kinds: Sequence[str]) -> list[str]:
    """The first reading, and the one that would give the same text another meaning."""
    if not kinds:
        return []
    rival = _COMMA if kinds[0] == _POINT else kinds[0].replace(_DAY_FIRST, _MONTH_FIRST)
    return [kinds[0], rival] if rival in kinds[1:] else [kinds[0]]


def _guess(kinds: Sequence[str], values: Sequence[str | None]) -> list[str]:
    texts = [text for value in values if (text := (value or "").strip()) and text.isascii()]
    texts = [text for text in texts if text not in ("NULL", "null", "\\N")]
    return [
        kind
        for kind in kinds
        if all(
            re.fullmatch(READINGS[kind].pattern.replace(r"\x{a0}\x{202f}", ""), t) for t in texts
        )
    ]


def _prove(
    connection: Connection, rows: exp.Query, candidates: Mapping[str, Sequence[str]]
) -> tuple[dict[str, list[str] | None], int]:
    checks: list[exp.Expr] = [sql("COUNT(*)")]
    for name, kinds in candidates.items():
        text = call("trim", column(name))
        checks.append(sql("LOGICAL_AND(@missing)", missing=is_missing(text)))
        checks += [_all_fit(name, text, kind) for kind in kinds]
    count, *answers = fetch(
        connection, query("SELECT @checks FROM @rows", checks=checks, rows=rows)
    )[0]
    answer = iter(answers)
    fitting: dict[str, list[str] | None] = {}
    for name, kinds in candidates.items():
        empty = next(answer) is not False
        fit = [kind for kind in kinds if next(answer)]
        fitting[name] = None if empty else fit
    return fitting, count


def _all_fit(name: str, text: exp.Expr, kind: str) -> exp.Expr:
    fit = sql(
        "LOGICAL_AND(@missing OR @fits)", missing=is_missing(text), fits=READINGS[kind].fits(text)
    )
    if READINGS[kind].type != "float":
        return fit
    if _ID_WORDS.intersection(words(name)[-1:]):  # 123.0 is an id that passed through a float
        return sql(
            r"@fit AND NOT LOGICAL_OR(REGEXP_CONTAINS(@text, r'[.,]0*[1-9]'))", fit=fit, text=text
        )
    # 123.4560 beside 98.76 is a client id. Padded to one length, they would be measurements.
    return sql(
        r"""@fit AND (NOT LOGICAL_OR(REGEXP_CONTAINS(@text, r'\.\d\d+[1-9]0+$'))
                      OR MIN(@decimals) = MAX(@decimals))""",
        fit=fit,
        text=text,
        decimals=sql(r"NULLIF(LENGTH(REGEXP_EXTRACT(@text, r'\.(\d+)$')), 0)", text=text),
    )
