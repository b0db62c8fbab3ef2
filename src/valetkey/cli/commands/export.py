"""`valetkey export`."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Exit, Option

from valetkey.cli import output
from valetkey.cli.layout import done, warnings
from valetkey.cli.options import Networks
from valetkey.cli.runner import open_wallet
from valetkey.core.errors import Code, ValetkeyError, unreached

if TYPE_CHECKING:
    from valetkey.wallet.export import Exported


async def export(
    format: Annotated[
        str | None, Option("--format", metavar="csv|json", description="csv, or with --logs json, unless given.")
    ] = None,
    since: Annotated[str | None, Option("--from", metavar="DATE", description="The first day, in UTC.")] = None,
    until: Annotated[str | None, Option("--until", metavar="DATE", description="The last day, in UTC.")] = None,
    logs: Annotated[bool, Option("--logs", description="The audit logs, in place of the movements.")] = False,
    file: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", description="Write there, in a form that Excel reads.")
    ] = None,
    key: Annotated[str | None, Option("--key", metavar="NAME", description="Only this key's.")] = None,
    network: Networks = None,
) -> None:
    """Write a row for each movement of funds, with its fee and hash."""
    in_envelope = output.wants_json() and file is None
    format = "json" if in_envelope else (format or ("json" if logs else "csv")).strip().lower()
    # By way of a temporary file, so that an error leaves neither half an export nor half an envelope.
    with TemporaryFile("w+", encoding="utf-8", newline="") as rows:
        async with open_wallet(network=network, key=key, waiting="Reading the history") as wallet:
            exported = await wallet.export(rows, format, since, until, logs)
        rows.seek(0)
        if exported.open_runs:
            output.say(warnings([f"Runs that are sent and not yet mined are left out: {exported.open_runs}."]))
        if in_envelope:
            return _print_envelope(rows, "entries" if logs else "movements", exported)
        if file:
            _save(rows, file, "utf-8-sig" if format == "csv" else "utf-8")
            return output.answer_across(exported, done(f"Wrote {exported.rows} rows to {file}"), exported.unreachable)
        output.stream(rows)
        return output.answer_across(exported, [], exported.unreachable)


def _save(rows: TextIO, file: Path, encoding: str) -> None:
    try:
        with file.open("w", encoding=encoding, newline="") as out:
            shutil.copyfileobj(rows, out)
    except OSError as error:
        raise ValetkeyError(Code.INVALID_INPUT, f"{file} cannot be written: {error.strerror}.") from None


def _print_envelope(rows: TextIO, name: str, exported: Exported) -> None:
    """The rows come last in the envelope, so they can be copied in without being read."""
    data = {**exported.to_json(), name: []}
    error = unreached(exported.unreachable, data) if exported.unreachable else None
    envelope = {"ok": False, "error": error.to_json()} if error else {"ok": True, "data": data}
    opening, _, closing = json.dumps(envelope).rpartition("[]")
    output.stream([opening], rows, [closing + "\n"])
    if error:
        raise Exit(error.exit_code)
