"""`valetkey devnet`."""

from contextlib import closing
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from valetkey.cli import progress
from valetkey.cli.layout import done, fields, line
from valetkey.cli.output import answer
from valetkey.cli.runner import open_wallet, resolve_network
from valetkey.core.errors import Code, ValetkeyError

if TYPE_CHECKING:
    from valetkey.core.networks import Network
    from valetkey.devnet import Devnet, DevnetStatus

app = Typer(description="Run a local chain with test money. It keeps its state when it stops.")
Local = Annotated[str | None, Option("--network", metavar="NAME", description="local or local-starknet.")]


@app.command()
def start(
    network: Local = None,
    port: Annotated[int | None, Option(metavar="N", description="By default its last port, or a free one.")] = None,
    block_time: Annotated[
        float | None, Option(metavar="SECONDS", description="By default each transaction is mined at once.")
    ] = None,
) -> None:
    """Start the chain, unless it runs."""
    devnet = _devnet(network)
    progress.begin("Starting the local chain, whose node is fetched on first use")
    _report(devnet, devnet.start(port, block_time))


@app.command()
def stop(network: Local = None) -> None:
    """Save the chain and stop it."""
    devnet = _devnet(network)
    progress.begin("Saving the local chain")
    devnet.stop()
    _report(devnet, devnet.status())


@app.command()
def status(network: Local = None) -> None:
    """Say whether the chain runs, and where."""
    devnet = _devnet(network)
    _report(devnet, devnet.status())


@app.command()
async def fund(
    amount: Annotated[list[str], Argument(metavar="AMOUNT", description='Like "1000 USDC".')], network: Local = None
) -> None:
    """Give the account test money."""
    name = _local_network(network).name
    async with open_wallet(network=name) as wallet:
        added, address = await wallet.fund(" ".join(amount)), await wallet.address()
        answer({"network": name, "address": address, "added": added}, done(f"Added {added} to the account on {name}"))


def _local_network(name: str | None) -> "Network":
    network = resolve_network(name)
    if not network.local and name is None:
        return resolve_network("local")
    if not network.local:
        raise ValetkeyError(Code.NOT_SUPPORTED, f"{network.name} is not a local chain.", network.faucet_help)
    return network


def _devnet(name: str | None) -> "Devnet":
    from valetkey.engine.home import Home

    with closing(Home()) as home:
        return home.devnet(_local_network(name))


def _report(devnet: "Devnet", status: "DevnetStatus") -> None:
    name, view = devnet.network.name, line(f"The chain {devnet.network.name} is stopped.")
    if status.running:
        pace = f"a block every {status.block_time:g} s" if status.block_time else "each transaction at once"
        rows = [("RPC URL", status.rpc_url), ("Block", status.block_number), ("Mines", pace)]
        view = done(f"The chain {name} is running") + fields(rows)
    answer({"network": name, **status.to_json()}, view)
