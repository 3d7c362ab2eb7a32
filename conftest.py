pytest_plugins = ["tests.deployments"]
