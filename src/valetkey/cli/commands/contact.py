"""`valetkey contact`."""

from typing import Annotated

from typer import Argument, Typer

from valetkey.cli.layout import done, line, table
from valetkey.cli.output import answer
from valetkey.cli.runner import open_wallet

app = Typer(description="Name the addresses that you pay. A contact has one address for each chain family.")
Name = Annotated[str, Argument(metavar="NAME")]


@app.command()
async def add(name: Name, address: Annotated[str, Argument(metavar="ADDRESS")]) -> None:
    """Save an address under a name."""
    async with open_wallet(owner=True) as wallet:
        stored, name = await wallet.add_contact(name, address), name.strip().lower()
        answer({"name": name, "address": stored}, done(f"{name} is {stored}"))


@app.command("list")
async def list_contacts() -> None:
    """List the contacts."""
    async with open_wallet() as wallet:
        contacts = await wallet.contacts()
        rows = [(name, address) for name, addresses in contacts.items() for address in addresses.values()]
        answer(
            {"contacts": [{"name": name, "addresses": addresses} for name, addresses in contacts.items()]},
            table(["Name", "Address"], rows) if rows else line("No contacts yet. `valetkey contact add` saves one."),
        )


@app.command()
async def remove(name: Name) -> None:
    """Forget a contact. A key that may pay its address still may."""
    async with open_wallet(owner=True) as wallet:
        await wallet.remove_contact(name)
        answer({"name": name}, done(f"Removed the contact {name}"))
