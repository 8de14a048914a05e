"""Analysis, first run, history, updates, reading and erasure: BigQuery does as DuckDB does."""

from collections import Counter
from contextlib import ExitStack

from onefold_analyzer.analysis import analyze
from onefold_common.contracts.profiles import Identifier
from onefold_common.profiles.inbox import submit_verdict
from onefold_common.profiles.overview import read_overview
from onefold_common.profiles.reader import ProfileReader
from onefold_common.warehouse.sql import query
from onefold_identity_resolution.engine.preview import preview
from onefold_identity_resolution.engine.run import reconcile
from tests.support.bigquery.shops import TwinShop, groups


def agreed(shop, work):
    with ExitStack() as stack:
        local, remote = (work(stack.enter_context(each)) for each in shop.open_both())
    assert remote == local
    return remote


def decisions(configuration):
    return configuration.default_phone_region, [
        (
            table.name,
            table.type,
            table.time_column,
            table.skipped,
            field.name,
            field.identifier_type,
        )
        for table in configuration.tables
        for field in table.fields
    ]


def outcome(warehouse, configuration, **options):
    report = reconcile(warehouse, configuration, **options)
    users = query(
        "SELECT * EXCEPT (bpp_user_id) FROM @users AS u", users=warehouse.external("bpp_users")
    )
    counts = report.kind, report.counts, report.merges, report.splits, report.set_aside
    return counts, groups(warehouse), Counter(warehouse.rows(users))


def test_the_sample_shop_with_a_sharded_ga4_export(cloud, tmp_path):
    shop = TwinShop(cloud, tmp_path)
    for table in ("crm_contacts", "newsletter_subscribers", "products"):
        shop.put(table, f"FROM '{table}.parquet'")
    shop.put_orders("ordered_at < now() - INTERVAL 2 DAY")
    for ago in (40, 30, 12, 6, 5, 4):
        shop.put_shard(ago)
    shop.put_shard(4, "intraday_")
    shop.put_shard(3, "intraday_", "event_name <> 'purchase'")

    agreed(shop, lambda warehouse: decisions(analyze(warehouse)))
    with shop.open_both()[0] as local:
        configuration = analyze(local)
    agreed(shop, lambda warehouse: preview(warehouse, configuration).counts)
    assert cloud.target not in [each.dataset_id for each in cloud.client.list_datasets()]

    first = agreed(shop, lambda w: outcome(w, configuration, first=True, as_of=shop.now))
    history = agreed(shop, lambda warehouse: outcome(warehouse, configuration))
    assert (first[0][0], history[0][0]) == ("first", "history")
    assert history[0][1].rows > first[0][1].rows

    # A night: the daily shard replaces the intraday one, a day is rewritten, an old day comes
    # late, there are new orders, and accounts are deleted.
    shop.put_shard(3)
    shop.remove(f"events_intraday_{shop.day(3)}")
    shop.put_shard(5, condition="event_name <> 'view_item'")
    shop.put_shard(20)
    shop.put_orders()
    shop.put("crm_contacts", "FROM 'crm_contacts.parquet' WHERE hash(customer_code) % 50 > 0")
    bills = cloud.stand_in.executor.bills if cloud.stand_in else []
    bills.clear()
    night = agreed(shop, lambda warehouse: outcome(warehouse, configuration))
    assert night[1] != history[1]
    read = {path[2] for bill in bills for path in bill.read if path[2].startswith("events_2")}
    assert not cloud.stand_in or read == {f"events_{shop.day(ago)}" for ago in (3, 5, 20)}

    def erase_somebody(warehouse):
        buyers = "SELECT MIN(customer_ref) FROM @orders AS o"
        ((code,),) = warehouse.rows(query(buyers, orders=warehouse.external("orders_bpp")))
        orders = next(table for table in configuration.tables if table.name == "orders")
        kind = next(f.identifier_type for f in orders.fields if f.name == "customer_ref")
        somebody, reader = Identifier(type=kind, value=code), ProfileReader(warehouse)
        profile = reader.profile(somebody)
        other = profile.identifiers[-1]
        seen = (
            read_overview(warehouse).counts,
            profile.identifiers,
            reader.chain(somebody, Identifier(type=other.type, value=other.value)),
            set(reader.set_aside(limit=1000)),
        )
        submit_verdict(warehouse, "erase", somebody)
        after = outcome(warehouse, configuration)
        assert ProfileReader(warehouse).profile(somebody) is None
        return seen, after

    agreed(shop, erase_somebody)
