"""Requests that a worker sends later, once or repeatedly."""
