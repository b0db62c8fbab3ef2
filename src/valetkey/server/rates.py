"""How often a caller may ask."""

import math
from collections import OrderedDict
from time import monotonic

from valetkey.core.errors import Code
from valetkey.server.envelope import Refusal

_MOST_CALLERS = 10_000


class RateLimit:
    """A token bucket for each caller. Those not seen for longest are forgotten, so memory is bounded."""

    def __init__(self, per_second: float, burst: float, rule: str) -> None:
        self._per_second, self._burst, self._rule = per_second, burst, rule
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def take(self, caller: str) -> None:
        now = monotonic()
        left, then = self._buckets.pop(caller, (self._burst, now))
        left = min(self._burst, left + (now - then) * self._per_second)
        self._buckets[caller] = left - (left >= 1), now
        if len(self._buckets) > _MOST_CALLERS:
            self._buckets.popitem(last=False)
        if left < 1:
            raise too_many(self._rule, (1 - left) / self._per_second)


def too_many(rule: str, retry_after: float = 1) -> Refusal:
    return Refusal(429, Code.RATE_LIMITED, "rate_limited", rule, {"Retry-After": str(math.ceil(retry_after))})
