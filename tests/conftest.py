pytest_plugins = ["tests.support.system"]
