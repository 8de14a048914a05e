import os

pytest_plugins = [
    "tests.support.no_skips",
    "tests.support.system",
    "tests.support.processes",
    "tests.support.kafka",
    "tests.support.pubsub",
    "tests.support.bigquery.fixtures",
]


def pytest_xdist_auto_num_workers():
    """One more than the cores, as many tests wait for other processes."""
    return (os.cpu_count() or 1) + 1
