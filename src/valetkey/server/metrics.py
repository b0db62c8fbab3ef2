"""What the server counts, for Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 30, 120)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("valetkey_http_requests", "Requests answered.", ["route", "status"], registry=registry)
        self._seconds = Histogram(
            "valetkey_http_request_seconds", "Until the answer began.", ["route"], buckets=_SECONDS, registry=registry
        )

    def count(self, route: str, status: int, seconds: float) -> None:
        """`route` is a name from the code and never a path from a request, so the series stay few."""
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)
