"""The commands of docs/going-live.md, against nodes that pose as public networks and have none of our contracts."""

import re
import subprocess
from contextlib import contextmanager

from tests.cli.binary import PROGRAM, environment, valetkey
from tests.faults.proxy import Proxy
from tests.manual.pages import blocks, commands
from valetkey.chains.evm.abi import artifact
from valetkey.chains.networks import shipped_networks
from valetkey.devnet import open_devnet, process
from valetkey.devnet.contracts import Contracts
from valetkey.devnet.packages import foundry
from valetkey.devnet.rpc import request

INIT, NODES, FIRST_PAYMENT = (commands(block) for block in blocks("docs/going-live.md", "sh")[:3])


@contextmanager
def public_face(node_url):
    """Has only the methods that any provider has."""

    def answer(call):
        is_common = call["method"].startswith(("eth_", "starknet_")) and not call["method"].endswith("Sync")
        return None if is_common else {"error": {"code": -32601, "message": "method not found"}}

    with Proxy(node_url) as proxy:
        proxy.answer = answer
        yield proxy


def walk(network, node_url, faucet, fund_tokens, alice, token):
    swaps = {"base-sepolia": network.name, "ADDRESS": alice}

    def typed(arguments):
        return [swaps.get(word, word).replace("USDC", token) for word in arguments]

    with public_face(node_url) as proxy:
        (nodes,) = NODES
        assert valetkey(*[proxy.url if word.startswith("https") else word for word in typed(nodes)]).code == 0
        with subprocess.Popen([PROGRAM, *typed(*INIT)], env=environment(), stderr=subprocess.PIPE, text=True) as init:
            waiting = (re.match(r"Waiting for ([\d.]+) \w+ at (0x\w+)", line) for line in init.stderr)
            amount, address = next(filter(None, waiting)).groups()
            faucet(address, network.fee_token.units(amount))
            assert init.wait() == 0, init.stderr.read()
        fund_tokens(address)
        for arguments in FIRST_PAYMENT:
            assert (result := valetkey(*typed(arguments), "--yes")).code == 0, result
        (run, *_) = valetkey("activity", "--json").data["runs"]
        assert (run["state"], run["key"], run["moved"][0]["amount"]["amount"]) == ("DONE", "bot", "2")
        assert run["explorer_url"].startswith(network.explorer_url)
        assert not [method for method in proxy.calls if not method.startswith(("eth_", "starknet_"))]


def test_base_sepolia(make_sandbox, tmp_path):
    network, port = shipped_networks()["base-sepolia"], process.free_port(0)
    url, usdc = f"http://127.0.0.1:{port}", network.find_token("USDC")
    options = f"--port {port} --chain-id {network.chain_id} --block-time 2 --accounts 11 --quiet".split()
    with subprocess.Popen([foundry("anvil"), *options]) as node:
        try:
            assert process.comes_up(node, port)
            request(url, "anvil_setCode", [usdc.address, artifact("TestToken").runtime])
            chain = Contracts(url)
            walk(
                network,
                url,
                lambda address, units: request(url, "anvil_setBalance", [address, hex(units)]),
                lambda address: chain.send(usdc.address, "mint(address,uint256)", address, usdc.units("10")),
                "0x" + "a1" * 20,
                "USDC",
            )
        finally:
            node.terminate()


def test_starknet_sepolia(make_sandbox, tmp_path):
    """In ETH, since this node cannot put a contract at USDC's address."""
    network = shipped_networks()["starknet-sepolia"]
    devnet, eth = open_devnet(network, tmp_path / "posing"), network.find_token("ETH")
    try:
        walk(
            network,
            devnet.start().rpc_url,
            lambda address, units: devnet.fund(address, network.fee_token, units),
            lambda address: devnet.fund(address, eth, eth.units("10")),
            "0x04" + "a1" * 31,
            "ETH",
        )
    finally:
        devnet.stop()
