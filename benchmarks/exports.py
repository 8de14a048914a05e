"""Counts and exports on the generated shop, through the HTTP API of `onefold serve`.

python -m benchmarks.exports [PEOPLE...]
"""

import asyncio
import statistics
import sys
import time

from benchmarks.workspace import served

REPEATS = 3
PURCHASE = {"table": "orders", "event_name": "Purchase", "value_field": "total", "currency": "EUR"}
CITIES = {
    "conditions": [
        {"field": "city", "operator": "is", "values": ["Roma", "Milano"]},
        {"field": "marketing_consent", "operator": "is_true"},
    ]
}
CARTS = {"conditions": [{"field": "event_name", "operator": "is", "values": ["add_to_cart"]}]}
COUNTS = {
    "Count an audience": {"filter": CITIES},
    "Count a signal's events": {"table": "ga4_events", "filter": CARTS},
}
EXPORTS = {
    "Audience, two cities": {"kind": "audience", "filter": CITIES},
    "Audience, everybody": {"kind": "audience"},
    "Signal, every order": {"kind": "signal", "conversion": PURCHASE},
    "Profile sync, three fields": {
        "kind": "profile_sync",
        "destination": "own_systems",
        "fields": ["email", "first_name", "city"],
    },
}


async def timed(work):
    started = time.perf_counter()
    result = await work
    return time.perf_counter() - started, result


async def run(customer, export):
    await customer.call("POST", f"/api/exports/{export['id']}/runs")
    return (await customer.export_run(export))[0]


async def once(customer, name, settings):
    """Seconds to run a new export, to download it and to run it again; and its rows."""
    definition = {"name": name, "destination": "google_ads", **settings}
    export = await customer.call("POST", "/api/exports", definition)
    running, first = await timed(run(customer, export))
    downloading, file = await timed(customer.get(f"/api/exports/{export['id']}/runs/1/file"))
    assert file.content.count(b"\n") == first["output"]["rows"] + 1
    again, _ = await timed(run(customer, export))
    return running, downloading, again, first["output"]["rows"]


async def measure(people):
    print(f"{people:,} people, median of {REPEATS}")
    async with served(people) as (customer, _):
        await customer.connect()
        await customer.reaches("drafting")
        await customer.call("POST", "/api/activate")
        await customer.reaches("history_loading")
        await customer.call("POST", "/api/runs")
        await customer.reaches("live")

        print(f"{'':<28}{'rows':>11}{'seconds':>9}{'download':>10}{'again':>7}")
        for name, question in COUNTS.items():
            asked = [
                await timed(customer.call("POST", "/api/filters/count", question))
                for _ in range(REPEATS)
            ]
            seconds = statistics.median(seconds for seconds, _ in asked)
            print(f"{name:<28}{asked[0][1]['count']:>11,}{seconds:>9.2f}")
        for name, settings in EXPORTS.items():
            results = [await once(customer, name, settings) for _ in range(REPEATS)]
            seconds, download, again, rows = map(statistics.median, zip(*results, strict=True))
            print(f"{name:<28}{rows:>11,}{seconds:>9.2f}{download:>10.2f}{again:>7.2f}", flush=True)


if __name__ == "__main__":
    for size in sys.argv[1:] or (100_000, 1_000_000):
        asyncio.run(measure(int(size)))
