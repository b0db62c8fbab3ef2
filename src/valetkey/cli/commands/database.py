"""`valetkey database`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from valetkey.cli import progress, prompts
from valetkey.cli.layout import FAINT, done, line
from valetkey.cli.output import answer
from valetkey.cli.runner import open_wallet

app = Typer(description="Share this home's journal with other machines, through PostgreSQL.")


@app.command()
async def move() -> None:
    """Move the journal, the settings and the session keys to the empty database in VALETKEY_DATABASE_URL."""
    from valetkey.wallet.sharing import move_journal

    progress.begin("Moving the journal")
    moved = await move_journal(passphrase=prompts.passphrase)
    after = line("From now on, every command in this home needs VALETKEY_DATABASE_URL.", FAINT)
    answer(moved, done(f"The journal is in {moved.database}. Runs in it: {moved.runs}") + after)


@app.command()
async def secret(file: Annotated[Path, Argument(metavar="FILE")]) -> None:
    """Write the secret with which other machines open the session keys and RPC URLs. It is not the owner key."""
    async with open_wallet(owner=True) as wallet:
        path = await wallet.write_shared_secret(file)
        usage = line("Copy it to each worker's machine, and name it there in VALETKEY_SECRET_FILE.", FAINT)
        answer({"file": path}, done(f"Wrote {path}") + usage)
