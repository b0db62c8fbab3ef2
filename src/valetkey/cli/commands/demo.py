"""`valetkey demo`: the whole story on a real local chain, in a home that is thrown away."""

import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from secrets import token_urlsafe
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from valetkey.cli import progress
from valetkey.cli.key_views import gauge_words, revocation_view
from valetkey.cli.layout import BLANK, COMMAND, FAINT, STRONG, bullets, done, fields, line, rule
from valetkey.cli.output import answer, narrate
from valetkey.cli.signals import on_signals, unwind
from valetkey.cli.views import preview_view, receipt_view, refusal_view, run_view
from valetkey.core.errors import Code, ValetkeyError

if TYPE_CHECKING:
    from valetkey import Run, Wallet

_FUNDS, _CAP, _HIGHER_CAP, _LIFE = "5000 USDC", "100 USDC/24h", "500 USDC/24h", "7d"
_SMALL, _LARGE = "send 2 USDC to alice", "send 2000 USDC to alice"


def demo(
    network: Annotated[str, Option(metavar="NAME", description="local or local-starknet.")] = "local",
    app: Annotated[
        bool, Option("--app", description="Open the app on a ready wallet, and serve it until stopped.")
    ] = False,
    port: Annotated[int, Option("--port", min=0, max=65535, description="For --app. 0 takes a free one.")] = 0,
) -> None:
    """Watch an agent pay within its limit, and the chain refuse the rest. It touches no wallet of yours."""
    from valetkey.chains.networks import shipped_networks

    local = {name: definition for name, definition in shipped_networks().items() if definition.local}
    if (network := network.strip().lower()) not in local:
        raise ValetkeyError(Code.INVALID_INPUT, f"The demo runs only on a local chain: {' or '.join(local)}.")
    narrate(
        line("Valetkey: a key for your AI agent that can spend only what you allow", STRONG)
        + line("Real transactions and test money, on a local chain that is thrown away after.", FAINT)
    )
    if app:
        _serve_app(network, port)
        return
    _step(1, "You create a wallet and fund it", f"init --network {network}", f'devnet fund "{_FUNDS}"')
    progress.begin("Starting the local chain, whose node is fetched on first use")
    with _throwaway_wallets(network) as (owner, agent, _):
        story = _tell(owner, agent)
    answer(
        {"network": network, **story},
        BLANK
        + line(f"The agent tried to send 2004 USDC in all. Alice got {story['alice_balance']} USDC.", STRONG)
        + line("The contract kept the limit, so it binds a fooled model and a thief alike.")
        + BLANK
        + line(f"To make a wallet that stays: `valetkey init --network {network}`"),
    )


def _create(owner: "Wallet") -> tuple[str, str]:
    """Gives the account's address, and alice's."""
    progress.begin("Creating the wallet")
    account = owner.init(show_phrase=lambda _: None).address
    funds = owner.fund(_FUNDS)
    narrate(done(f"The account holds {funds}") + fields([("Address", account)]))
    return account, owner.add_contact("alice", "0x00" + ("a11ce" * 13)[: len(account) - 4])


def _serve_app(network: str, port: int) -> None:
    import asyncio

    from valetkey.cli.demo_app import serve_demo

    progress.begin("Starting the local chain, whose node is fetched on first use")
    with _throwaway_wallets(network) as (owner, agent, folder):
        _create(owner)
        granted = owner.grant("bot", caps=[_CAP], expires=_LIFE)
        agent.execute(_SMALL)
        narrate(done("The key bot is granted, and has paid alice once") + bullets(granted.limits))
        progress.end()
        asyncio.run(serve_demo(owner, folder, port))
    answer({"stopped": True}, done("The demo has stopped, and its wallet is gone"))


def _tell(owner: "Wallet", agent: "Wallet") -> dict[str, Any]:
    account, alice = _create(owner)

    _step(2, "You give your agent a key with limits", f'key grant bot --cap "{_CAP}" --to alice --expires {_LIFE}')
    granted = owner.grant("bot", caps=[_CAP], to=["alice"], expires=_LIFE)
    narrate(done("The key bot is granted, and its limits are on chain") + bullets(granted.limits))

    _step(3, "The agent pays, within its limit", f'run "{_SMALL}"')
    planned = agent.plan(_SMALL)
    assert planned.preview
    narrate(preview_view(planned.preview))
    paid = agent.execute(planned)
    narrate(receipt_view(paid))

    _step(4, "The agent goes wrong, and skips the wallet's own check", f'run "{_LARGE}" --skip-preflight')
    reverted = _denied(agent, _LARGE, skip_preflight=True)
    narrate(run_view(reverted))

    _step(5, "Only you can raise the cap", f'key adjust bot --cap "{_HIGHER_CAP}"')
    adjusted = owner.adjust("bot", caps=[_HIGHER_CAP])
    narrate(done(adjusted.limits[0]) + fields([("Left", gauge_words(adjusted.caps[0]))]))

    _step(6, "You take every key back", "key revoke --all")
    revoked = owner.revoke_all()
    for error in revoked.unreachable.values():
        raise ValetkeyError(**error)
    narrate(revocation_view(revoked.revoked[0]) + BLANK + line(f'$ valetkey run "{_SMALL}"', COMMAND))
    refused = _denied(agent, _SMALL)
    narrate(refusal_view({**refused.as_error().to_json(), "hint": None, "ways_on": None}))
    return {
        "address": account,
        "granted": granted,
        "paid": paid,
        "reverted": reverted,
        "adjusted": adjusted,
        "revoked": revoked.revoked[0],
        "refused_after_revoking": refused,
        "alice_balance": owner.balance("USDC", alice).amount,
    }


def _denied(agent: "Wallet", request: str, skip_preflight: bool = False) -> "Run":
    from valetkey import RunError

    try:
        agent.execute(request, skip_preflight=skip_preflight, again=True)
    except RunError as error:
        if error.code is not Code.POLICY_DENIED:
            raise
        return error.run
    raise AssertionError("the account let a key exceed its limits")


def _step(number: int, title: str, *commands: str) -> None:
    typed = [part for command in commands for part in line(f"$ valetkey {command}", COMMAND)]
    narrate(BLANK + rule(f"{number}. {title}") + typed)
    progress.begin("Waiting for the chain")


@contextmanager
def _throwaway_wallets(network: str) -> Iterator[tuple["Wallet", "Wallet", str]]:
    """The owner's, the agent's and their home. No setting of the user's reaches them, and nothing goes to a keyring."""
    from valetkey import Wallet
    from valetkey.engine.home import Home

    for name in ("HOME", "RPC_URL", "DATABASE_URL", "PASSPHRASE_FILE"):
        os.environ.pop(f"VALETKEY_{name}", None)
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
    on_signals(unwind)
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="valetkey-demo-"))
        with closing(Home(folder)) as home:
            devnet = home.devnet(home.network(network, home.settings()))
        stack.callback(devnet.stop)
        devnet.start()
        owner = stack.enter_context(Wallet.open(None, network, folder, owner=True, passphrase=token_urlsafe()))
        agent = stack.enter_context(Wallet.open("bot", network, folder))
        stack.callback(on_signals, signal.SIG_IGN)
        yield owner, agent, folder
