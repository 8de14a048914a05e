"""Chooses each text column's reading: guessed from the first rows, then proved on all of them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlglot import exp

from onefold_common.warehouse.local.nodes import Connection, call, fetch
from onefold_common.warehouse.local.readings import (
    COMMA,
    DAY_FIRST,
    MISSING,
    MONTH_FIRST,
    POINT,
    READINGS,
    WHOLE_POINT,
    reading,
)
from onefold_common.warehouse.sql import column, query, sql
from onefold_common.words import words

EMPTY, TEXT = "empty", "text"
_GUESS_ROWS = 200
_CHECKS_PER_PASS = 200  # DuckDB plans a query in time that grows with the square of these
_ID_WORDS = {
    "id", "cid", "uid", "clientid", "cookie", "code", "key", "ga", "phone", "mobile", "no", "nr",
    "number", "ref",
}  # fmt: skip


def still_possible(before: str) -> list[str]:
    """The readings open to a column whose older files were read as `before`."""
    if before == EMPTY:
        return list(READINGS)
    return [before, *READINGS[before].wider] if before in READINGS else []


def exact_for(identifiers: Collection[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """`chosen`, but an identifier is text where its reading could make one value of two."""
    return {
        name: TEXT if name in identifiers and not reading(kind).exact else kind
        for name, kind in chosen.items()
    }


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
    for name, kinds in fitting.items():
        if _ID_WORDS.intersection(words(name)[-1:]) and {POINT, COMMA}.intersection(kinds):
            kinds.clear()  # 123.45 is then an id with a dot in it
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
        checks = [_misfit(name, kind) for name, kind in trials] + [_any_value(n) for n in unseen]
        count, answers = _aggregated(connection, rows, checks)
        for (name, kind), misfit in zip(trials, answers, strict=False):
            if misfit is None:
                proved.add((name, kind))
            else:
                left[name] = _matching([k for k in left[name] if k != kind], [misfit])
        for name, value in zip(unseen, answers[len(trials) :], strict=True):
            if value is not None:
                left[name] = _matching(possible[name], [value])
        unseen = []


def _aggregated(
    connection: Connection, rows: exp.Query, checks: Sequence[exp.Expr]
) -> tuple[int, list[str | None]]:
    answers: list[str | None] = []
    for start in range(0, len(checks) or 1, _CHECKS_PER_PASS):
        some = checks[start : start + _CHECKS_PER_PASS]
        summary = exp.Select(expressions=[sql("COUNT(*)"), *some])
        ((count, *found),) = fetch(connection, summary.from_(rows.subquery(), copy=False))
        answers += found
    return count, answers


def _habit(kind: str) -> str:
    return kind.rpartition(", ")[2]


def _with_rival(kinds: Sequence[str]) -> list[str]:
    """The first reading, and the one that would give the same text another meaning."""
    if not kinds:
        return []
    rival = COMMA if kinds[0] in (WHOLE_POINT, POINT) else kinds[0].replace(DAY_FIRST, MONTH_FIRST)
    return [kinds[0], rival] if rival in kinds[1:] else [kinds[0]]


def _matching(kinds: Iterable[str], values: Iterable[str]) -> list[str]:
    return [kind for kind in kinds if all(map(READINGS[kind].regex.fullmatch, values))]


def _any_value(name: str) -> exp.Expr:
    text = column(name)
    return sql("ANY_VALUE(IF(@missing, NULL, @text))", missing=_is_missing(text), text=text)


def _is_missing(text: exp.Expr) -> exp.Expr:
    return call("regexp_full_match", text, MISSING)


def _misfit(name: str, kind: str) -> exp.Expr:
    """A value that the reading cannot hold; NULL if there is none."""
    text = column(name)
    misfit = sql(
        "ANY_VALUE(CASE WHEN @text IS NULL THEN NULL WHEN @fits THEN NULL "
        "WHEN NOT @missing THEN @text END)",
        text=text,
        fits=READINGS[kind].fits(text),
        missing=_is_missing(text),
    )
    if kind != POINT:
        return misfit
    # 123.4560 beside 98.76 is a client id, and 7.10 beside 7.9 a member's number, if none is whole.
    # Measurements are padded to one length, or not at all.
    return sql(
        r"""COALESCE(@misfit, CASE
                WHEN MIN(@decimals) = MAX(@decimals) THEN NULL
                WHEN MIN(@decimals) = 1 AND COUNT(@decimals) = COUNT(@text) THEN ANY_VALUE(@padded)
                ELSE ANY_VALUE(IF(@decimals > 3, @padded, NULL)) END)""",
        misfit=misfit,
        text=text,
        decimals=sql("LENGTH(@text) - NULLIF(STRPOS(@text, '.'), 0)", text=text),
        padded=sql(
            r"IF(ENDS_WITH(@text, '0') AND REGEXP_CONTAINS(@text, r'\.\d*[1-9]0+$'), @text, NULL)",
            text=text,
        ),
    )
