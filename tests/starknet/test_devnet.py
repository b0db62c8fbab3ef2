"""The local node: its faucet, its restarts, and how its program is found."""

import os
import time
from unittest.mock import Mock

import psutil
import pytest

from tests.contracts.stage import DAY, USDC, shared_devnet
from tests.contracts.stages import StarknetStage
from valetkey.chains.networks import shipped_networks
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Limit
from valetkey.core.tokens import Token
from valetkey.devnet import open_devnet, process, starknet_history, starknet_programs

NETWORK = shipped_networks()["local-starknet"]


@pytest.fixture
def devnet(tmp_path):
    devnet = open_devnet(NETWORK, tmp_path / "a chain")
    yield devnet
    devnet.stop()


async def test_the_faucet_gives_each_listed_token(stage):
    for token in NETWORK.tokens:
        stage.devnet.fund(stage.alice, token, 10**30 + 1)
    assert await stage.chain.balances([(token.address, stage.alice) for token in NETWORK.tokens]) == [10**30 + 1] * 3
    with pytest.raises(ValetkeyError, match="tokens that anyone may mint"):
        stage.devnet.fund(stage.alice, Token(symbol="NONE", address=stage.bob, decimals=0), 1)


async def test_a_chain_comes_back_after_a_kill_with_its_blocks_at_their_own_times(devnet):
    devnet.start()
    stage = StarknetStage(devnet)
    # On a new chain, what the account asks for must also pay for declaring its class.
    stage.fund(stage.coin, (await stage.account.inspect()).missing_funds)
    stage.fund(stage.usdc, 1000 * USDC)
    steps = []
    await stage.account.set_up(stage.owner, steps.append)
    assert [step.split()[0] for step in steps] == ["Deploying", "Declaring", "Turning"]
    key = await stage.grant(valid_until=await stage.now() + 2 * DAY)
    await stage.succeeds(key, stage.pay(100 * USDC), deadline=await stage.now() + 60)
    devnet.advance_time(3 * DAY)
    last = await stage.succeeds(stage.owner, stage.pay(1))
    spends, now = await stage.spends(), await stage.now()

    saved = devnet.folder / "blocks.jsonl"
    assert process.wait_until(lambda: saved.exists() and saved.read_bytes().count(b"\n") == last.block, 60)
    node = psutil.Process(devnet.status().pid)
    node.kill()
    process.end(node)
    with saved.open("ab") as file:
        file.write(b'{"hash": "cut sho')
    devnet.start()

    assert (await stage.spends(), await stage.chain.receipt(last.tx_hash)) == (spends, last)
    assert await stage.now() >= now > time.time()
    assert (await stage.refused(key, stage.pay(1))).limit is Limit.EXPIRED
    await stage.chain.close()


def test_a_stop_saves_the_last_block(devnet):
    usdc, holder = NETWORK.find_token("USDC"), NETWORK.fee_token.address
    devnet.start()
    devnet.fund(holder, usdc, 5)
    blocks = devnet.status().block_number
    devnet.stop()
    assert devnet.start().block_number == blocks + 1


def test_timed_blocks_are_refused(devnet):
    with pytest.raises(ValetkeyError, match="run one transaction twice"):
        devnet.start(block_time=1)


def fake_program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def test_the_node_on_the_path_is_taken_if_it_fits_and_else_built_once(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(starknet_programs, "user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setenv("PATH", str(tmp_path))
    fake_program(tmp_path, "starknet-devnet", "echo starknet-devnet 0.8.3")
    assert starknet_programs.node() == tmp_path / "starknet-devnet"

    fake_program(tmp_path, "starknet-devnet", "echo starknet-devnet 0.4.0")
    with pytest.raises(ValetkeyError, match="Install Rust") as raised:
        starknet_programs.node()
    assert raised.value.code is Code.TOOL_ERROR

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.defpath}")
    fake_program(tmp_path, "cargo", "echo linker not found; exit 101")
    with pytest.raises(ValetkeyError, match="linker not found"):
        starknet_programs.node()
    record = """echo '"starknet-devnet 0.8.2 ()"' >.crates.toml"""
    fake_program(tmp_path, "cargo", f'mkdir -p bin "$CARGO_TARGET_DIR"; touch bin/starknet-devnet; {record}')
    capsys.readouterr()
    root = tmp_path / "cache" / "starknet-build"
    assert starknet_programs.node() == starknet_programs.node() == root / "bin" / "starknet-devnet"
    assert capsys.readouterr().err.count("takes about 10 minutes") == 1
    assert not (root / "build").exists()


def test_an_idle_chain_gets_a_block_so_that_its_clock_moves(tmp_path, monkeypatch):
    devnet = shared_devnet("local-starknet")
    start = devnet.status().block_number
    monkeypatch.setattr(starknet_history, "IDLE_BLOCK_SECONDS", 0)
    rounds = iter([True, True, False])
    starknet_history.keep(starknet_history.History(tmp_path), devnet.rpc_url, Mock(is_running=lambda: next(rounds)))
    assert devnet.status().block_number > start
