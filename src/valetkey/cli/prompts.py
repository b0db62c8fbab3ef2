"""Asking the person at the terminal. With no terminal a question is an error, and never a wait or a yes."""

from __future__ import annotations

import getpass
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from valetkey.cli import output, progress
from valetkey.cli.layout import BLANK, View, failed
from valetkey.cli.views import preview_view
from valetkey.core.errors import Code, ValetkeyError

if TYPE_CHECKING:
    from valetkey.core.runs import Run

_TRIES = 3
_LONGEST_SECRET = 16_384


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def confirm(view: View, question: str, **details: Any) -> None:
    """Returns only on a yes. `details` tell a JSON reader what `view` tells a person."""
    if has_terminal() or not output.wants_json():
        output.say(view + BLANK)
    if not has_terminal():
        raise ValetkeyError(
            Code.CONFIRMATION_REQUIRED,
            "This needs confirmation, and there is no terminal to ask at. Nothing was sent.",
            "Add --yes to go ahead.",
            **details,
        )
    with _asking():
        print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
        reply = sys.stdin.readline()
    if reply.strip().lower() not in ("y", "yes"):
        raise ValetkeyError(Code.CANCELLED, "It was not confirmed, so nothing was sent.")


def confirmer(yes: bool, question: str = "Go ahead?") -> Callable[[Run], bool] | None:
    """The `confirm` argument for a wallet's methods."""

    def ask(run: Run) -> bool:
        confirm(preview_view(run.preview) if run.preview else [], question, preview=run.preview)
        progress.begin("Waiting for the receipt")
        return True

    return None if yes else ask


def secret(prompt: str) -> str:
    """Typed unseen at the terminal."""
    with _asking():
        try:
            return getpass.getpass(f"{prompt}: ", sys.stderr)
        except EOFError:
            raise ValetkeyError(Code.CANCELLED, "Nothing was entered.") from None


def secret_or_stdin(prompt: str) -> str:
    """For what must stay out of the shell's history."""
    if has_terminal():
        return secret(prompt)
    with _asking():
        return sys.stdin.buffer.read(_LONGEST_SECRET).decode("utf-8-sig", "replace").strip() if sys.stdin else ""


def passphrase() -> str:
    _require_terminal()
    return secret("Owner's passphrase")


def new_passphrase() -> str:
    from valetkey.keys.vault import check_new_passphrase

    def ask() -> str:
        check_new_passphrase(chosen := secret("Choose a passphrase for the owner key"))
        if secret("Type it again") != chosen:
            raise ValetkeyError(Code.INVALID_INPUT, "The two passphrases differ.")
        return chosen

    _require_terminal()
    for _ in range(_TRIES - 1):
        try:
            return ask()
        except ValetkeyError as error:
            if error.code is Code.CANCELLED:
                raise
            output.say(failed(error.message))
    return ask()


def _require_terminal() -> None:
    if not has_terminal():
        raise ValetkeyError(
            Code.OWNER_REQUIRED,
            "The owner's passphrase is needed, and there is no terminal to ask at.",
            "Name a file that holds it in VALETKEY_PASSPHRASE_FILE.",
        )


@contextmanager
def _asking() -> Iterator[None]:
    # asyncio puts Ctrl-C off until the next `await`, which a prompt never reaches.
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGINT, signal.default_int_handler) if in_main_thread else None
    try:
        with progress.paused():
            yield
    finally:
        if before is not None:
            signal.signal(signal.SIGINT, before)
