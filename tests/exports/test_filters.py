"""What each comparison lets through."""

from datetime import timedelta

import pytest
from pydantic import ValidationError

from onefold_common.contracts.envelope import now
from onefold_common.contracts.filters import Filter
from onefold_common.errors import BadInput
from onefold_common.exports.catalogue import Catalogue
from onefold_common.exports.filtering import matching
from onefold_common.exports.operators import check_filter
from onefold_common.exports.subject import Subject
from onefold_common.warehouse.protocol import Layout
from onefold_common.warehouse.sql import named, query
from tests.exports.gate import configure, select, where

FIELDS = {"code": "@code", "city": "string", "spent": "decimal", "joined": "date", "vip": "boolean"}
CONFIGURATION = configure({"crm": ("user", None, FIELDS)})
AWKWARD = "'); DROP TABLE crm; -- \\ \" % _ @x"
PEOPLE = select(
    "code STRING, city STRING, spent NUMERIC, joined DATE, vip BOOL",
    ("a", "Forlì", "19.99", "2026-01-31", True),
    ("b", " Roma", "-5", "2026-02-01", False),
    ("c", None, None, None, None),
    ("e", "NaN", None, None, None),
    ("d", AWKWARD, "1000", f"{now() - timedelta(days=3):%F}", True),
)
CASES = [
    ({}, "abcde"),
    (where("city", "is", "FORLÌ", "roma"), "ab"),
    (where("city", "is_not", "Roma"), "acde"),
    (where("city", "is", AWKWARD), "d"),
    (where("city", "contains", "%"), "d"),
    (where("city", "does_not_contain", "om", "rl"), "cde"),
    (where("city", "starts_with", "ro"), "b"),
    (where("city", "ends_with", "lì"), "a"),
    (where("city", "is_set"), "abde"),
    (where("city", "is_empty"), "c"),
    (where("city", "greater_than", "0"), ""),
    (where("spent", "is", 19.99, -5), "ab"),
    (where("spent", "greater_than", "19.99"), "d"),
    (where("spent", "at_least", "19.99"), "ad"),
    (where("spent", "less_than", "-.5"), "b"),
    (where("spent", "between", "-5", "20"), "ab"),
    (where("joined", "at_most", "2026-01-31"), "a"),
    (where("joined", "greater_than", "2026-01-31"), "bd"),
    (where("joined", "less_than", "2026-02-01T01:00:00+01:00"), "a"),
    (where("joined", "in_last_days", "5"), "d"),
    (where("joined", "not_in_last_days", "5"), "abce"),
    (where("vip", "is_true"), "ad"),
    (where("vip", "is_false"), "b"),
    (where("is_anonymous", "is_false"), "abcde"),
    (
        {
            **where("vip", "is_true"),
            "groups": [
                {"match": "any", "groups": [where("code", "is", "a"), where("code", "is", "b")]}
            ],
        },
        "a",
    ),
]


def test_every_comparison(engine):
    with engine.open() as warehouse:
        profiles = query("SELECT *, FALSE AS is_anonymous FROM @people", people=query(PEOPLE))
        warehouse.prepare()
        warehouse.append_all([(warehouse.external("bpp_users"), profiles, Layout())])
        subject = Subject(warehouse, CONFIGURATION)
        tests = [
            named(matching(Filter.model_validate(rule), subject, now()), f"t{number}")
            for number, (rule, _) in enumerate(CASES)
        ]
        text = "SELECT code, @tests FROM @users AS _subject ORDER BY code"
        rows = warehouse.rows(query(text, tests=tests, users=subject.relation))
    passed = ["".join(row[0] for row in rows if row[n + 1]) for n in range(len(CASES))]
    assert list(zip(CASES, passed, strict=True)) == [(case, case[1]) for case in CASES]


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        (where("spent", "at_least", "secret"), "needs a number"),
        (where("spent", "contains", "secret"), "cannot be compared"),
        (where("joined", "at_least", "secret"), "needs a date"),
        (where("joined", "in_last_days", "secret"), "number of days"),
        (where("spent", "between", "secret"), "takes 2"),
        (where("vip", "is_true", "secret"), "takes 0"),
        (where("city", "is"), "1 or more"),
        (where("town", "is", "secret"), "no field town"),
    ],
)
def test_a_senseless_condition_is_refused_without_its_value(rule, reason):
    with pytest.raises(BadInput, match=reason) as refusal:
        check_filter(Filter.model_validate(rule), Catalogue(CONFIGURATION))
    assert "secret" not in str(refusal.value)


def nested(depth):
    return {"groups": [nested(depth - 1)]} if depth else where("city", "is_set")


@pytest.mark.parametrize(
    "rule",
    [
        {"condition": where("city", "is_set")["conditions"]},
        {"groups": [{}]},
        nested(5),
        {"groups": [{"conditions": where("city", "is_set")["conditions"] * 101}] * 2},
        where("city", "is", *["x" * 2000] * 200),
    ],
)
def test_a_misspelt_empty_or_oversized_filter_is_refused(rule):
    with pytest.raises(ValidationError):
        Filter.model_validate(rule)
