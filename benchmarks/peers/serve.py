"""Runs in a peer's own environment. Each line on stdin asks for some sends, and a line on stdout gives their times."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache


def serve(connect):
    """`connect(url, secret, token, to)` gives a function that pays 2 USDC and raises unless it succeeded."""
    if len(sys.argv) > 1:
        connect(*sys.argv[1:])()
        return
    connected = cache(connect)
    for line in sys.stdin:
        order = json.loads(line)
        with ThreadPoolExecutor(order["threads"]) as pool:
            times = list(pool.map(timed, [connected(*order["connection"])] * order["count"]))
        print(json.dumps(times), flush=True)


def timed(send):
    """Seconds, or None for a failure."""
    started = time.perf_counter()
    try:
        send()
    except Exception:  # noqa: BLE001 - each peer fails in its own ways, and all are counted
        return None
    return time.perf_counter() - started
