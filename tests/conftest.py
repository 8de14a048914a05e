pytest_plugins = ["tests.support.system", "tests.support.processes", "tests.support.kafka"]
