"""`valetkey init`, `join`, `balance` and `close`."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from valetkey.cli import output, prompts
from valetkey.cli.layout import (
    BLANK,
    CAREFUL,
    COMMAND,
    FAINT,
    STRONG,
    View,
    bullets,
    done,
    fields,
    line,
    table,
    warnings,
)
from valetkey.cli.options import Network, Networks, Yes, seconds
from valetkey.cli.output import answer, answer_across, say
from valetkey.cli.runner import open_wallet, resolve_network
from valetkey.core.errors import Code, ValetkeyError

if TYPE_CHECKING:
    from valetkey.wallet.reports import AccountInfo, Balances

_WORDS_IN_A_ROW = 4


async def init(
    network: Network = None,
    restore: Annotated[
        bool, Option("--restore", description="Use a phrase that Valetkey gave you, typed unseen or read from stdin.")
    ] = False,
    adopt: Annotated[
        bool, Option("--adopt", description="Go on although the address has other history or another delegation.")
    ] = False,
    wait: Annotated[
        str | None, Option("--wait", metavar="TIME", description="Give up if no funds arrive in this time.")
    ] = None,
) -> None:
    """Create a wallet, or add a network to this one.

    It waits until the address has gas. You can interrupt it and run it again.
    """
    patience = seconds(wait)

    def passphrase() -> str:
        return prompts.passphrase() if wallet.home.vault.has_owner else prompts.new_passphrase()

    async with open_wallet(network=network, owner=True, waiting="Setting up", passphrase=passphrase) as wallet:
        chosen = wallet.home.network(network, wallet.home.settings())
        account = await wallet.init(
            show_phrase=_show_phrase,
            phrase=_read_phrase() if restore else None,
            adopt=adopt,
            on_unfunded=lambda unfunded: say(_funding_view(unfunded)),
            wait=patience,
        )
        if not account.ready:
            raise ValetkeyError(
                Code.INSUFFICIENT_BALANCE,
                f"{account.address} still needs {account.missing} on {account.network}.",
                f"Send it, and run `valetkey init --network {account.network}` again.",
                **account.to_json(),
            )
        where = "" if wallet.home.settings().default_network == chosen.name else f" --network {chosen.name}"
        next_steps = [f'valetkey devnet fund "1000 USDC"{where}'] if chosen.local else []
        next_steps.append(f'valetkey key grant bot --cap "100 USDC/24h"{where}')
        answer(
            account,
            done(f"The account is ready on {account.network}")
            + fields([("Address", account.address), ("Home", wallet.home.folder), ("Next", next_steps, COMMAND)]),
        )


async def join(
    account: Annotated[str, Argument(metavar="ACCOUNT", description="The address that `valetkey init` gave.")],
    key: Annotated[str, Option("--key", metavar="NAME", description="A name for the new session key.")],
    network: Annotated[str, Option("--network", metavar="NAME", description="The network that the account is on.")],
) -> None:
    """Make a session key in this home, for the owner to grant from theirs. No secret travels."""
    async with open_wallet(network=network) as wallet:
        joined = await wallet.join(account, key)
        answer(
            joined,
            done(f"This home has the key {joined.key}, which can do nothing yet")
            + fields([("Account", joined.address), ("Network", joined.network), ("Public key", joined.public_key)])
            + BLANK
            + line("The owner grants it from their own home, with the limits that they choose:")
            + line(joined.grant_command, COMMAND, indent=2),
        )


async def balance(network: Networks = None) -> None:
    """Show what the account holds, of the tokens that this home knows."""
    async with open_wallet(network=network, waiting="Reading the balances") as wallet:
        found = await wallet.balances()
        answer_across(found, _balances_view(found), found.unreachable)


async def close(
    to: Annotated[str, Option("--to", metavar="WHO", description="The contact or address that gets everything.")],
    leave_positions: Annotated[
        bool, Option("--leave-positions", description="Close it even if a position cannot be ended yet.")
    ] = False,
    network: Network = None,
    yes: Yes = False,
) -> None:
    """Revoke all keys, move every known token out, and leave a plain address."""
    name = resolve_network(network).name
    async with open_wallet(network=name, owner=True, waiting="Closing the account") as wallet:
        payee = await wallet.payee(to)
        if not yes:
            found = await wallet.balances()
            if error := found.unreachable.get(name):
                raise ValetkeyError(**error)
            held = [entry for entry in found.balances if entry.amount != "0"]
            leaves = [f"{entry.amount} {entry.symbol}" for entry in held] + [*map(str, found.positions)] or "nothing"
            notes = [
                "Every key is revoked, and fees come out of what leaves.",
                "Positions are withdrawn first. Tokens that this home does not list stay at the address.",
            ]
            view = line("Close the account", STRONG)
            view += fields([("Leaves", leaves, STRONG), ("To", payee), ("Network", name)]) + bullets(notes)
            prompts.confirm(view, "Close it?", preview={"network": name, "to": payee, "leaves": held, "notes": notes})
        closed = await wallet.close_account(payee.address, leave_positions=leave_positions)
        moved = [str(amount) for amount in closed.moved] or "nothing"
        view = done(f"Closed the account on {name}") + fields([("Moved", moved), ("To", closed.to)])
        answer(closed, view + warnings([f"{position} stays at the address." for position in closed.left_behind]))


def _read_phrase() -> str:
    say(line("Use only a phrase that Valetkey gave you, and never the phrase of another wallet.", CAREFUL))
    if phrase := prompts.secret_or_stdin("Valetkey recovery phrase"):
        return phrase
    raise ValetkeyError(Code.INVALID_INPUT, "No recovery phrase was given.", "Type it when asked, or pipe it to stdin.")


def _show_phrase(phrase: str) -> None:
    words = line(phrase, indent=2)
    if sys.stderr.isatty():
        cells = [[(f"{n:>4} ", FAINT), (word.ljust(10), STRONG)] for n, word in enumerate(phrase.split(), 1)]
        rows = (cells[start : start + _WORDS_IN_A_ROW] for start in range(0, len(cells), _WORDS_IN_A_ROW))
        words = [[span for cell in row for span in cell] for row in rows]
    view = BLANK + line("Your recovery phrase. It is shown this once, so write it down now.", STRONG) + BLANK + words
    view += BLANK + line("Whoever has it has the funds. Never give it to an agent.", CAREFUL) + BLANK
    # Not `say`, which lets a failure pass: a wallet whose phrase nobody saw must not be made.
    output.write(view, sys.stderr)


def _funding_view(account: "AccountInfo") -> View:
    rows = [("Send", account.missing), ("To", account.address), ("Network", account.network)]
    return (
        line("The account needs gas before it can be set up", STRONG)
        + fields([*rows, ("Faucet", account.faucet_help)])
        + line(f"You can stop now and run `valetkey init --network {account.network}` again later.", indent=2)
    )


def _balances_view(found: "Balances") -> View:
    view = View()
    for network, address in found.accounts.items():
        coin, *tokens = (entry for entry in found.balances if entry.network == network)
        held = [coin, *(entry for entry in tokens if entry.amount != "0")]
        view += BLANK + line(network, STRONG) + line(address, FAINT, indent=2)
        view += table(None, [(entry.symbol, entry.amount) for entry in held], indent=2)
        for position in found.positions:
            view += line(str(position), indent=2) if position.network == network else View()
    return view[1:] + warnings(found.warnings)
