"""Stopping in good order, for commands that start a throwaway node."""

import signal
from typing import Any


def unwind(*_: object) -> None:
    """The node is a detached process that only unwinding stops, so a second Ctrl-C must not cut that short."""
    on_signals(signal.SIG_IGN)
    raise KeyboardInterrupt


def on_signals(handler: Any) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), handler)
