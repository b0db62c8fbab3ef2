"""The routes that a bearer token opens."""
