import subprocess
import sys
from pathlib import Path

from tests.cli.binary import environment
from valetkey.chains.networks import shipped_networks
from valetkey.devnet import open_devnet, scenes

EXAMPLES = Path(__file__).parents[2] / "examples"
BASE_USDC = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"
LIFE = ["Granted.", "The precheck passed.", "Done", "Done", "Refused by send_count", "The owner has reset", "Done"]


def run_example(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    ended = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.splitlines()


def openings(lines):
    return [line[: len(opening)] for line, opening in zip(lines, LIFE, strict=True)]


def test_native_send(sandbox):
    lines = run_example("native_send.py")
    assert openings(lines) == LIFE
    assert f"0.000001 ETH to {sandbox.account}" in lines[2]


def test_erc20_transfer_of_real_usdc_on_a_chain_that_poses_as_base(sandbox, tmp_path):
    base = shipped_networks()["base"]
    devnet = open_devnet(base.replace(rpc_urls=(), local=True), tmp_path / "base")
    try:
        devnet.start()
        scenes.place_usdc(devnet.contracts, BASE_USDC)
        devnet.fund(sandbox.account, base.fee_token, 10**18)
        devnet.fund(sandbox.account, base.find_token("USDC"), 10**6)
        sandbox.owner.set_network("base", [devnet.rpc_url])
        owner = sandbox.open(owner=True, network="base")
        owner.init()

        token = ["--token-address", BASE_USDC, "--token-decimals", "6"]
        lines = run_example("erc20_transfer.py", "--chain-id", "8453", "--rpc-url", devnet.rpc_url, *token)
        assert openings(lines) == LIFE
        assert f"0.000001 USDC to {sandbox.account}" in lines[2]
        sent = [run for run in owner.activity().runs if run.ability == "erc20-transfer" and run.tx_hash]
        assert [devnet.rpc("eth_getTransactionReceipt", [run.tx_hash])["status"] for run in sent] == ["0x1"] * 3
        assert owner.balance("USDC").amount == "1"
    finally:
        devnet.stop()


def test_tip_jar(sandbox):
    lines = run_example("tip_jar.py", "alice")
    assert [line.partition(":")[0] for line in lines] == ["Done", "Refused", "Done"]
    assert sandbox.balance("alice") == "1"
