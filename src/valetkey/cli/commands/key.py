"""`valetkey key`."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option, Typer

from valetkey.cli.key_views import key_view, revocation_view
from valetkey.cli.layout import BLANK, done, line
from valetkey.cli.options import Network, Networks, Yes
from valetkey.cli.output import answer, answer_across
from valetkey.cli.prompts import confirmer
from valetkey.cli.runner import open_wallet
from valetkey.core.errors import Code, ValetkeyError

if TYPE_CHECKING:
    from valetkey.core.runs import Run
    from valetkey.wallet.reports import KeyInfo

app = Typer(description="Grant, change and revoke session keys. The account contract enforces their limits.")


def _several(flag: str, metavar: str, description: str) -> Any:
    return Option(flag, metavar=metavar, description=f"{description} Repeatable.")


Name = Annotated[str, Argument(metavar="NAME")]
Caps = Annotated[list[str] | None, _several("--cap", "LIMIT", 'Like "100 USDC/24h". A token with none cannot leave.')]
To = Annotated[list[str] | None, _several("--to", "WHO", 'The only recipients, or "anyone".')]
Allow = Annotated[list[str] | None, _several("--allow", "PROTOCOL", "A protocol that it may use.")]
Calls = Annotated[list[str] | None, _several("--call", "CONTRACT:FUNCTION", "Any other function that it may call.")]
MaxSends = Annotated[str | None, Option(metavar="LIMIT", description='Like "10/1h", or "none".')]
Gas = Annotated[str | None, Option(metavar="LIMIT", description='Its budget for fees, like "0.005 ETH/24h".')]
Starts = Annotated[str | None, Option(metavar="WHEN", description='Like "2h" or "2030-01-31T09:00Z".')]
Expires = Annotated[str | None, Option(metavar="WHEN", description="The same. A new key lasts 7d by default.")]
Abilities = Annotated[list[str] | None, _several("--ability", "NAME", "The only abilities that it may use here.")]
Policies = Annotated[list[str] | None, _several("--policy", "NAME:PARAM=VALUE", "A rule that this home adds.")]
AskAbove = Annotated[list[str] | None, _several("--ask-above", "AMOUNT", 'Above "50 USDC", say, the owner approves.')]
App = Annotated[str | None, Option("--app", metavar="FILE", description="A TOML bundle of abilities and policies.")]


@app.command()
async def grant(
    context: Context,
    name: Name,
    caps: Caps = None,
    to: To = None,
    allow: Allow = None,
    calls: Calls = None,
    max_sends: MaxSends = None,
    gas: Gas = None,
    starts: Starts = None,
    expires: Expires = None,
    abilities: Abilities = None,
    policies: Policies = None,
    ask_above: AskAbove = None,
    app: App = None,
    public_key: Annotated[
        str | None, Option(metavar="KEY", description="From `valetkey join`: the secret stays in that home.")
    ] = None,
    network: Network = None,
    yes: Yes = False,
) -> None:
    """Give an agent a key with limits."""
    async with open_wallet(network=network, owner=True) as wallet:
        await _change(wallet.grant, name, _terms(context), yes, "Granted")


@app.command()
async def adjust(
    context: Context,
    name: Name,
    caps: Caps = None,
    to: To = None,
    allow: Allow = None,
    calls: Calls = None,
    max_sends: MaxSends = None,
    gas: Gas = None,
    starts: Starts = None,
    expires: Expires = None,
    abilities: Abilities = None,
    policies: Policies = None,
    ask_above: AskAbove = None,
    app: App = None,
    network: Network = None,
    yes: Yes = False,
) -> None:
    """Change or renew a key. Limits that you do not name stay, and so does what it has spent."""
    if not (terms := _terms(context)):
        raise ValetkeyError(Code.INVALID_INPUT, "Nothing to change was named.", "See `valetkey key adjust --help`.")
    async with open_wallet(network=network, owner=True) as wallet:
        await _change(wallet.adjust, name, terms, yes, "Changed")


@app.command("list")
async def list_keys(network: Networks = None) -> None:
    """Show each key's limits and what is left of them, as the chain has it."""
    async with open_wallet(network=network, waiting="Reading the keys") as wallet:
        found = await wallet.keys()
        view = [part for key in found.keys for part in BLANK + key_view(key)][1:]
        if not (found.keys or found.unreachable):
            view = line('There are no keys. Grant one with `valetkey key grant bot --cap "100 USDC/24h"`.')
        answer_across(found, view, found.unreachable)


@app.command()
async def pause(name: Name, network: Networks = None) -> None:
    """Stop a key in this home at once, with no chain and no passphrase."""
    async with open_wallet(network=network) as wallet:
        networks = await wallet.pause(name)
        answer(
            {"name": name, "paused": True, "networks": networks},
            done(f"Paused {name} on {', '.join(networks)}")
            + line(f"This stops it in this home only. If it was stolen: `valetkey key revoke {name}`.", indent=2),
        )


@app.command()
async def resume(name: Name, network: Networks = None) -> None:
    """Let a paused key work again."""
    async with open_wallet(network=network, owner=True) as wallet:
        networks = await wallet.resume(name)
        answer({"name": name, "paused": False, "networks": networks}, done(f"Resumed {name} on {', '.join(networks)}"))


@app.command()
async def reset(name: Name, network: Network = None) -> None:
    """Clear a key's send count and policy state, but not its spending."""
    async with open_wallet(network=network, owner=True) as wallet:
        key = await wallet.reset(name)
        answer(key, key_view(key, f"Reset {key.name} on {key.network}"))


@app.command()
async def revoke(
    name: Annotated[str | None, Argument(metavar="NAME")] = None,
    everything: Annotated[
        bool, Option("--all", description="Every key, on every network unless one is named.")
    ] = False,
    network: Network = None,
) -> None:
    """End a key on chain, at once and without asking."""
    if (name is None) != everything:
        raise ValetkeyError(Code.INVALID_INPUT, "Name one key, or give --all.")
    async with open_wallet(network=network, owner=True, waiting="Revoking") as wallet:
        if name is not None:
            revoked = await wallet.revoke(name)
            answer(revoked, revocation_view(revoked))
        else:
            found = await wallet.revoke_all()
            answer_across(found, [part for one in found.revoked for part in revocation_view(one)], found.unreachable)


def _terms(context: Context) -> dict[str, Any]:
    """The options carry the names that the wallet knows them by."""
    given = {name: value for name, value in context.params.items() if name not in ("name", "network", "yes")}
    # An empty value is mostly an unset shell variable, and leaving it out would loosen the key.
    for name, value in given.items():
        if any(not text.strip() for text in ([value] if isinstance(value, str) else value or ())):
            flag = next(parameter.opts[0] for parameter in context.command.params if parameter.name == name)
            raise ValetkeyError(Code.INVALID_INPUT, f"{flag} is empty.")
    return {name: value for name, value in given.items() if value}


async def _change(
    change: Callable[..., Awaitable["KeyInfo"]], name: str, terms: dict[str, Any], yes: bool, verb: str
) -> None:
    ask, cautions = confirmer(yes), list[str]()

    def confirm(run: "Run") -> bool:
        cautions.extend(run.preview.warnings if run.preview else ())
        return ask is None or ask(run)

    key = await change(name, confirm=confirm, **terms)
    key = key.replace(warnings=tuple(dict.fromkeys([*cautions, *key.warnings])))
    answer(key, key_view(key, f"{verb} the key {key.name} on {key.network}"))
