"""`valetkey passkey`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Typer

from valetkey.cli import progress
from valetkey.cli.layout import STRONG, View, done, fields, line, table, warnings
from valetkey.cli.links import link_view
from valetkey.cli.options import Networks, Yes
from valetkey.cli.output import answer_across, say
from valetkey.cli.prompts import confirm, confirmer, has_terminal
from valetkey.cli.runner import open_wallet
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.text import parse_name

if TYPE_CHECKING:
    from valetkey.wallet import AsyncWallet
    from valetkey.wallet.passkeys import PasskeyList

app = Typer(description="Manage the passkeys that hold the owner's authority in the app.")
_POWER = "It will be able to grant keys and to move all the account's funds."


@app.command()
async def add(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", description="Of a paired passkey, to add it on further networks.")
    ] = None,
    network: Networks = None,
    yes: Yes = False,
) -> None:
    """Pair a device by a one-time link, while `valetkey serve` runs."""
    async with open_wallet(network=network, owner=True) as wallet:
        name = None if name is None else parse_name(name, "passkey")
        if name and await wallet.knows_passkey(name):
            listed = await wallet.add_passkey(name, confirm=confirmer(yes))
        else:
            name, listed = await _pair(wallet, name, yes)
        answer_across(listed, done(f"The passkey {name} has the owner's authority") + _view(listed), listed.unreachable)


@app.command("list")
async def list_passkeys(network: Networks = None) -> None:
    """List the passkeys, as the chains have them."""
    async with open_wallet(network=network) as wallet:
        listed = await wallet.passkeys()
        answer_across(listed, _view(listed), listed.unreachable)


@app.command()
async def remove(name: Annotated[str, Argument(metavar="NAME")], network: Networks = None, yes: Yes = False) -> None:
    """Take a passkey's authority away, and sign its device out."""
    async with open_wallet(network=network, owner=True) as wallet:
        listed = await wallet.remove_passkey(name, confirm=confirmer(yes))
        answer_across(listed, done(f"Removed the passkey {name}") + _view(listed), listed.unreachable)


async def _pair(wallet: "AsyncWallet", name: str | None, yes: bool) -> tuple[str, "PasskeyList"]:
    from valetkey.wallet.pairing import Pairing, code_of

    if not (yes or has_terminal()):
        confirm([], "Pair a device?")
    await wallet.require_owner()
    pairing = Pairing(wallet.home.vault)
    if (origin := pairing.origin) is None:
        hint = "Start `valetkey serve`, with --public-url for a phone, and run this beside it."
        raise ValetkeyError(Code.NOT_SET_UP, "The app has never been served from this home.", hint)
    link, invitation = pairing.invite(origin, name)
    try:
        say(link_view("Open this link on the device.", link))
        progress.begin("Waiting for the device")
        candidate = await pairing.candidate_of(invitation)
        shown = fields([("Passkey", candidate.name), ("Code", code_of(candidate), STRONG)]) + warnings([_POWER])
        if yes:
            say(shown)
        else:
            confirm(shown, "Does the device show the same code?")
        progress.begin("Waiting for the receipt")
        return candidate.name, await wallet.add_passkey(candidate)
    finally:
        pairing.end(invitation.digest)


def _view(listed: "PasskeyList") -> View:
    rows = [(each.name, each.domain or "(another home)", ", ".join(each.networks)) for each in listed.passkeys]
    low = (
        f"The key that sends passkeys' orders on {each.network} is down to {each.gas}. Send some to {each.address}."
        for each in listed.couriers
        if each.is_low
    )
    empty = line("No passkeys. `valetkey passkey add` pairs one.")
    return (table(["Name", "Domain", "Networks"], rows) if rows else empty) + warnings(low)
