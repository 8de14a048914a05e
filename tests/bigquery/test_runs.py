"""Only the publication is a transaction here, so runs that fail or overlap must do no harm."""

import pytest

from onefold_common.contracts.configuration import Configuration
from onefold_common.errors import Outage
from onefold_common.warehouse.sql import query
from onefold_identity_resolution.engine.publication import STEPS
from onefold_identity_resolution.engine.run import reconcile
from tests.support.bigquery.sequence import measured
from tests.support.bigquery.shops import buyers
from tests.support.journey import PEOPLE

EMAIL = [{"name": "email", "identifier_type": "email"}]
CONFIGURATION = Configuration(
    identifier_types=[{"name": "email", "role": "email", "format": "email"}],
    tables=[
        {"name": "customers", "type": "user", "fields": EMAIL},
        {"name": "orders", "type": "event", "time_column": "ordered_at", "fields": EMAIL},
    ],
)


def run(shop, **options):
    with shop.open() as warehouse:
        return reconcile(warehouse, CONFIGURATION, **options)


def copied_orders(shop):
    internal = f"{shop.target}_internal"
    copies = [shop.stored(name, internal) for name in shop.tables(internal) if "copy" in name]
    return max(int(copy.described()["numRows"]) for copy in copies)


def test_of_two_runs_at_once_one_publishes_and_the_other_leaves_nothing(shop):
    def overtake(progress):
        if progress.step == STEPS[-1]:
            run(shop)

    with pytest.raises(Outage, match="Another run"):
        run(shop, on_progress=overtake)
    assert buyers(shop) == (2 * PEOPLE, PEOPLE)
    assert copied_orders(shop) == 2 * PEOPLE

    with measured() as sequence:
        run(shop, full=True)
    assert buyers(shop) == (2 * PEOPLE, PEOPLE)
    assert copied_orders(shop) == 2 * PEOPLE
    # A year of partitions adds two: one to list them, and one to store the longer ledger.
    assert sequence.others + 2 <= 30, sequence.steps


def test_a_user_model_that_joins_many_sources(shop):
    both = ["customers.email", "orders.email"]
    rules = ["latest", "most_frequent", "list", "min"]
    model = [{"name": f"email_{rule}", "rule": rule, "sources": both} for rule in rules]
    with shop.open() as warehouse:
        reconcile(warehouse, Configuration(**dict(CONFIGURATION) | {"user_model": model}))
        agreeing = """SELECT COUNT(*) FROM @users
                      WHERE LOWER(email_latest) = LOWER(email_most_frequent)
                        AND email_min = email_list[OFFSET(0)]"""
        assert warehouse.rows(query(agreeing, users=warehouse.external("bpp_users"))) == [(PEOPLE,)]
