pytest_plugins = [
    "tests.support.no_skips",
    "tests.support.system",
    "tests.support.processes",
    "tests.support.kafka",
    "tests.support.pubsub",
    "tests.support.bigquery.fixtures",
]
