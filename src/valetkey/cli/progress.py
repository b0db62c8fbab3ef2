"""A spinner on stderr for a wait that is long enough to notice. Without a terminal, one line for a very long one."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from valetkey.core.text import printable

if TYPE_CHECKING:
    from rich.live import Live
    from rich.spinner import Spinner

_SPIN_AFTER_SECONDS = 0.7
_SAY_AFTER_SECONDS = 10

_lock = threading.RLock()
_text: str | None = None
_timer: threading.Timer | None = None
_spinner: Live | None = None


def begin(text: str) -> None:
    """Says what is being waited for, until the next `begin` or `end`."""
    global _text, _timer
    with _lock:
        _text = printable(text)
        if _spinner:
            _spinner.update(_label(_text))
        elif _timer is None:
            _timer = threading.Timer(_SPIN_AFTER_SECONDS if sys.stderr.isatty() else _SAY_AFTER_SECONDS, _show)
            _timer.daemon = True
            _timer.start()


def end() -> None:
    global _text, _timer, _spinner
    with _lock:
        if _timer:
            _timer.cancel()
        if _spinner:
            _spinner.stop()
        _text = _timer = _spinner = None


def is_waiting() -> bool:
    return _text is not None


@contextmanager
def paused() -> Iterator[None]:
    """While something else uses the terminal."""
    with _lock:
        text = _text
        end()
        yield
        if text:
            begin(text)


def _show() -> None:
    global _spinner
    with _lock:
        if _text is None or _timer is not threading.current_thread():
            return
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            # Left to itself, Rich would divert whatever is printed meanwhile to stderr, results included.
            _spinner = Live(
                _label(_text),
                console=Console(stderr=True),
                refresh_per_second=10,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            _spinner.start()
        else:
            print(f"{_text}…", file=sys.stderr, flush=True)


def _label(text: str) -> Spinner:
    from rich.spinner import Spinner
    from rich.text import Text

    return Spinner("dots", Text(f"{text}…", "dim"))
