"""Where output goes: the answer to stdout, as JSON or for people, and all else to stderr."""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any, TextIO

from valetkey.cli import progress
from valetkey.cli.layout import View
from valetkey.core.errors import ValetkeyError, unreached

if TYPE_CHECKING:
    from valetkey.core.record import Record

_as_json = False


class Undelivered(Exception):
    """Nobody is reading stdout. `data` is what they missed."""

    def __init__(self, data: object) -> None:
        self.data = data


def prepare(as_json: bool) -> None:
    global _as_json
    _as_json = as_json
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def wants_json() -> bool:
    return _as_json


def answer(data: Record | Mapping[str, Any], view: View) -> None:
    """A command's result, once. Records inside a mapping are turned into JSON too."""
    _deliver(data, _json({"ok": True, "data": data}) if _as_json else view)


def narrate(view: View) -> None:
    """A part of the result for people. With --json, stdout is the envelope's alone."""
    if _as_json:
        say(view)
    else:
        _deliver(None, view)


def answer_across(data: Record, view: View, unreachable: Mapping[str, Mapping[str, Any]]) -> None:
    """A result from several networks. If one is missing the command fails, with the rest in `error.data`."""
    if not unreachable:
        return answer(data, view)
    if not _as_json:
        narrate(view)
    raise unreached(unreachable, data)


def stream(*parts: Iterable[str]) -> None:
    """A result that is too long to hold, as it is."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    _deliver(None, chain(*parts))


def refuse(error: ValetkeyError) -> None:
    if _as_json:
        return _deliver(error, _json({"ok": False, "error": error.to_json()}))
    from valetkey.cli.views import error_view

    return say(error_view(error))


def say(view: View) -> None:
    """To stderr: whatever is not the result."""
    with suppress(OSError):
        write(view, sys.stderr)


def write(view: View, stream: TextIO) -> None:
    with progress.paused():
        if stream.isatty() or os.environ.get("FORCE_COLOR"):
            from rich.console import Console
            from rich.text import Text

            console = Console(file=stream, soft_wrap=True)
            for spans in view:
                console.print(Text.assemble(*spans))
        else:
            stream.writelines("".join(text for text, _ in spans).rstrip() + "\n" for spans in view)
        stream.flush()


def _json(envelope: Mapping[str, Any]) -> str:
    return json.dumps(envelope, default=lambda record: record.to_json())


def _deliver(data: object, content: View | str | Iterator[str]) -> None:
    progress.end()
    try:
        if isinstance(content, str):
            print(content, flush=True)
        elif isinstance(content, Iterator):
            sys.stdout.writelines(content)
            sys.stdout.flush()
        else:
            write(content, sys.stdout)
    except OSError:
        # Python flushes once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise Undelivered(data) from None
