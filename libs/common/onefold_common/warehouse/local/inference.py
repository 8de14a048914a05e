"""Chooses each text column's reading: guessed from the first rows, then proved on all of them."""

import re
from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from onefold_common.warehouse.local.nodes import Connection, call, fetch
from onefold_common.warehouse.local.readings import (
    COMMA,
    DAY_FIRST,
    MISSING,
    MONTH_FIRST,
    POINT,
    READINGS,
)
from onefold_common.warehouse.sql import column, query
from onefold_common.words import words

EMPTY, TEXT = "empty", "text"
_GUESS_ROWS = 200
_ID_WORDS = {"id", "cid", "uid", "clientid", "cookie", "code", "key", "ga", "phone", "mobile"}

# Cells are stacked into one column, so that a wide table's query is no longer than a narrow one's.
# 123.4560 beside 98.76 is a client id. Padded to one length, they would be measurements.
_MISFITS = r"""
    SELECT COUNT(*), COALESCE(
        ANY_VALUE(CASE WHEN text IS NULL THEN NULL WHEN @fits THEN NULL
                       WHEN NOT @missing THEN text END),
        IF(MIN(decimals) = MAX(decimals), NULL,
           ANY_VALUE(CASE WHEN decimals > 3
                          THEN IF(REGEXP_CONTAINS(text, r'\.\d\d+[1-9]0+$'), text, NULL) END)))
    FROM (SELECT *, IF(test IN (@points), LENGTH(text) - NULLIF(STRPOS(text, '.'), 0), NULL)
                        AS decimals
          FROM (SELECT @trials AS trial, @tests AS test, @texts AS text FROM @rows))
    GROUP BY trial ORDER BY trial"""


def still_possible(before: str) -> list[str]:
    """The readings open to a column whose older files were read as `before`."""
    if before == EMPTY:
        return list(READINGS)
    return [before, *READINGS[before].wider] if before in READINGS else []


def choose_readings(
    connection: Connection,
    rows: exp.Query,
    possible: Mapping[str, Sequence[str]],
    before: Mapping[str, str],
) -> tuple[dict[str, str], int]:
    """One reading per column, and the number of rows.

    01/02/2026 and 1,234 stay text, unless another value or another column settles their meaning.
    """
    fitting, count = _fitting(connection, rows, possible)
    settled = [kinds[0] for kinds in fitting.values() if len(kinds) == 1]
    habits = {_habit(kind) for kind in (*settled, *before.values())}
    chosen = {name: before.get(name, EMPTY) for name in possible}
    for name, kinds in fitting.items():
        usual = [kind for kind in kinds if _habit(kind) in habits]
        chosen[name] = usual[0] if len(usual) == 1 else TEXT
    return chosen, count


def _fitting(
    connection: Connection, rows: exp.Query, possible: Mapping[str, Sequence[str]]
) -> tuple[dict[str, list[str]], int]:
    """For each column that holds a value, the best reading that fits and any rival that does too.

    A pass tries only those. A value that does not fit rules out others, so few passes are needed.
    """
    head = query(
        "SELECT @columns FROM @rows LIMIT @count",
        columns=[column(name) for name in possible],
        rows=rows,
        count=_GUESS_ROWS,
    )
    first_rows = fetch(connection, head)
    left, unseen = {}, []
    for position, (name, kinds) in enumerate(possible.items()):
        values = {row[position] for row in first_rows}
        if values := {value for value in values if value and not re.fullmatch(MISSING, value)}:
            left[name] = _matching(kinds, values)
        elif len(first_rows) == _GUESS_ROWS:
            unseen.append(name)
    proved: set[tuple[str, str]] = set()
    count = None
    while True:
        best = {name: _with_rival(kinds) for name, kinds in left.items()}
        trials = [
            (n, kind) for n, kinds in best.items() for kind in kinds if (n, kind) not in proved
        ]
        if count is not None and not trials:
            return best, count
        count, answers = _misfits(connection, rows, [*trials, *((n, EMPTY) for n in unseen)])
        for (name, kind), misfit in zip(trials, answers, strict=False):
            if misfit is None:
                proved.add((name, kind))
            else:
                left[name] = _matching([k for k in left[name] if k != kind], [misfit])
        for name, value in zip(unseen, answers[len(trials) :], strict=True):
            if value is not None:
                left[name] = _matching(possible[name], [value])
        unseen = []


def _habit(kind: str) -> str:
    return kind.rpartition(", ")[2]


def _with_rival(kinds: Sequence[str]) -> list[str]:
    """The first reading, and the one that would give the same text another meaning."""
    if not kinds:
        return []
    rival = COMMA if kinds[0] == POINT else kinds[0].replace(DAY_FIRST, MONTH_FIRST)
    return [kinds[0], rival] if rival in kinds[1:] else [kinds[0]]


def _matching(kinds: Iterable[str], values: Iterable[str]) -> list[str]:
    return [kind for kind in kinds if all(map(READINGS[kind].regex.fullmatch, values))]


def _misfits(
    connection: Connection, rows: exp.Query, trials: Sequence[tuple[str, str]]
) -> tuple[int, list[str | None]]:
    """The number of rows, and for each column and reading a value that does not fit, if any."""
    if not trials:
        return fetch(connection, query("SELECT COUNT(*) FROM @rows", rows=rows))[0][0], []
    tests = [(kind, _is_id(name)) for name, kind in trials]
    distinct = list(dict.fromkeys(tests))
    cases = [exp.If(this=exp.convert(n), true=_fits(*test)) for n, test in enumerate(distinct)]
    found = query(
        _MISFITS,
        rows=rows,
        trials=call("unnest", list(range(len(trials)))),
        tests=call("unnest", [distinct.index(test) for test in tests]),
        texts=call("unnest", [column(name) for name, _ in trials]),
        fits=exp.Case(this=column("test"), ifs=cases),
        missing=call("regexp_full_match", column("text"), MISSING),
        points=[n for n, (kind, _) in enumerate(distinct) if kind == POINT] or [-1],
    )
    answers = fetch(connection, found)
    return answers[0][0], [misfit for _, misfit in answers]


def _is_id(name: str) -> bool:
    return bool(_ID_WORDS.intersection(words(name)[-1:]))


def _fits(kind: str, is_id: bool) -> exp.Expr:
    if kind == EMPTY:
        return exp.false()
    fits = READINGS[kind].fits(column("text"))
    if is_id and READINGS[kind].type == "float":
        # 123.0 is an id that passed through a float. 123.45 is an id with a dot in it.
        return exp.and_(fits, call("regexp_full_match", column("text"), r" *-?\d+([.,]0*)? *"))
    return fits
