"""`valetkey network`."""

from typing import Annotated

from typer import Argument, Option, Typer

from valetkey.cli.layout import STRONG, done, fields, table
from valetkey.cli.output import answer
from valetkey.cli.runner import open_wallet
from valetkey.core.errors import Code, ValetkeyError

app = Typer(description="List, choose and add networks.")
Name = Annotated[str, Argument(metavar="NAME")]


@app.command("list")
async def list_networks() -> None:
    """List the networks. A star marks the default."""
    async with open_wallet() as wallet:
        networks = await wallet.networks()
        rows = [
            (
                (f"* {network.name}", STRONG) if network.default else f"  {network.name}",
                "test" if network.testnet else "real",
                "own" if network.own_node else "shipped",
                "yes" if network.account else "",
                network.chain_id,
            )
            for network in networks
        ]
        answer({"networks": networks}, table(["  Name", "Money", "Node", "Account", "Chain id"], rows))


@app.command()
async def use(name: Name) -> None:
    """Make a network the default."""
    async with open_wallet(owner=True) as wallet:
        chosen = await wallet.use_network(name)
        answer({"network": chosen}, done(f"The default network is {chosen}"))


@app.command("set")
async def set_network(
    name: Name,
    rpc_url: Annotated[
        list[str] | None, Option(metavar="URL", description="Your own node. Several are tried in order.")
    ] = None,
    shipped_rpc: Annotated[bool, Option("--shipped-rpc", description="Go back to the shipped nodes.")] = False,
    chain_id: Annotated[int | None, Option(metavar="N", description="Adds an EVM network with this id.")] = None,
    symbol: Annotated[str | None, Option(metavar="TEXT", description="A new network's coin, if not ETH.")] = None,
    testnet: Annotated[bool, Option("--testnet", description="A new network's money has no value.")] = False,
    l1_fee_oracle: Annotated[
        str | None, Option(metavar="ADDRESS", description="A new OP Stack network's GasPriceOracle.")
    ] = None,
    explorer_url: Annotated[str | None, Option(metavar="URL", description="For links to transactions.")] = None,
    confirmations: Annotated[
        int | None, Option(metavar="N", description="Blocks before an outcome is reported.")
    ] = None,
    block_seconds: Annotated[float | None, Option(metavar="SECONDS", description="Time between blocks.")] = None,
    max_in_flight: Annotated[
        int | None, Option(metavar="N", description="Unmined transactions from one address.")
    ] = None,
    gas_budget: Annotated[
        str | None, Option(metavar="AMOUNT", description="A new key's gas for 24 hours, in whole coins.")
    ] = None,
) -> None:
    """Change a network, or add an EVM one. RPC URLs are stored encrypted and never shown."""
    changes = {
        "chain_id": chain_id,
        "symbol": symbol,
        "testnet": testnet or None,
        "l1_fee_oracle": l1_fee_oracle,
        "explorer_url": explorer_url and explorer_url.rstrip("/"),
        "confirmations": confirmations,
        "block_seconds": block_seconds,
        "max_in_flight": max_in_flight,
        "gas_budget": gas_budget,
    }
    if rpc_url and shipped_rpc:
        raise ValetkeyError(Code.INVALID_INPUT, "Give --rpc-url or --shipped-rpc, not both.")
    if not (rpc_url or shipped_rpc) and all(value is None for value in changes.values()):
        raise ValetkeyError(Code.INVALID_INPUT, "Nothing to change was named.", "See `valetkey network set --help`.")
    async with open_wallet(owner=True) as wallet:
        network = await wallet.set_network(name, [] if shipped_rpc else rpc_url or None, **changes)
        rows = [("Chain id", network.chain_id), ("Node", "your own" if network.own_node else "shipped")]
        answer(network, done(f"Saved the network {network.name}") + fields(rows))
