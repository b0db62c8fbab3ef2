pytest_plugins = ["valetkey.testing"]
