"""`valetkey denylist`."""

from typing import Annotated

from typer import Argument, Typer

from valetkey.cli.layout import line, table
from valetkey.cli.options import Network, Yes
from valetkey.cli.output import answer
from valetkey.cli.prompts import confirmer
from valetkey.cli.runner import open_wallet
from valetkey.cli.views import run_view

app = Typer(description="Addresses that no session key may call or pay. The account contract enforces the list.")
Who = Annotated[str, Argument(metavar="ADDRESS", description="An address or a contact.")]


@app.command()
async def add(who: Who, network: Network = None) -> None:
    """Bar an address."""
    async with open_wallet(network=network, owner=True) as wallet:
        run = await wallet.set_denied(who)
        answer(run, run_view(run))


@app.command("list")
async def list_denied(network: Network = None) -> None:
    """List the barred addresses."""
    async with open_wallet(network=network) as wallet:
        addresses, names = await wallet.denylist(), wallet.home.settings().contact_names
        rows = [(address, names.get(address)) for address in addresses]
        answer({"addresses": addresses}, table(None, rows) if rows else line("The denylist is empty."))


@app.command()
async def remove(who: Who, network: Network = None, yes: Yes = False) -> None:
    """Let keys reach an address again."""
    async with open_wallet(network=network, owner=True) as wallet:
        run = await wallet.set_denied(who, False, confirm=confirmer(yes))
        answer(run, run_view(run))
