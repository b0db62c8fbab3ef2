"""`valetkey access`."""

from typing import Annotated

from typer import Argument, Option, Typer

from valetkey.cli.layout import BAD, BLANK, FAINT, GOOD, STRONG, done, line, table
from valetkey.cli.output import answer
from valetkey.cli.runner import open_wallet
from valetkey.core.times import format_moment

app = Typer(description="Manage bearer tokens for `valetkey serve`. Each acts as one session key.")
Name = Annotated[str, Argument(metavar="NAME")]


@app.command()
async def create(
    name: Name, key: Annotated[str, Option("--key", metavar="KEY", description="The session key that it acts as.")]
) -> None:
    """Create a token, and show it this once."""
    async with open_wallet(owner=True) as wallet:
        made = await wallet.create_access(name, key)
        usage = line('Send it as "Authorization: Bearer TOKEN". It is not shown again.', FAINT)
        answer(made, done(f"The token {made.name} acts as {made.key}") + BLANK + line(made.token, STRONG) + usage)


@app.command("list")
async def list_tokens() -> None:
    """List the tokens by name."""
    async with open_wallet(owner=True) as wallet:
        found = await wallet.list_access()
        status = {True: ("valid", GOOD), False: ("void: its key was granted anew", BAD)}
        rows = [(each.name, each.key, format_moment(each.created_at), status[each.valid]) for each in found]
        empty = line("No tokens yet. `valetkey access create` makes one.")
        answer({"tokens": found}, table(["Name", "Key", "Created", "Status"], rows) if rows else empty)


@app.command()
async def revoke(name: Name) -> None:
    """Refuse a token from now on. Its key and that key's schedules stay."""
    async with open_wallet(owner=True) as wallet:
        revoked = await wallet.revoke_access(name)
        answer(revoked, done(f"Revoked the token {revoked.name}"))
