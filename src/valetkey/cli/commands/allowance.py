"""`valetkey allowance`."""

from typer import Typer

from valetkey.cli.layout import line, table
from valetkey.cli.options import Networks
from valetkey.cli.output import answer_across
from valetkey.cli.runner import open_wallet

app = Typer(description='See who may take tokens. `valetkey run "revoke all allowances" --owner` ends that.')


@app.command("list")
async def list_allowances(network: Networks = None) -> None:
    """List the allowances that stand."""
    async with open_wallet(network=network, waiting="Reading the allowances") as wallet:
        found = await wallet.allowances()
        rows = [
            (each.network, f"unlimited {each.amount.token.symbol}" if each.unlimited else each.amount, each.spender)
            for each in found.allowances
        ]
        view = table(["Network", "Up to", "Spender"], rows) if rows else line("No allowance stands.")
        answer_across(found, view, found.unreachable)
