import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from valetkey.chains.networks import shipped_networks
from valetkey.core.errors import Code, ValetkeyError
from valetkey.devnet import DevnetStatus, open_devnet, process
from valetkey.devnet.contracts import OPERATOR

LOCAL = shipped_networks()["local"]
USDC = LOCAL.find_token("USDC")
ALICE = "0x" + "12" * 20


def balance(anvil, token=USDC):
    if token == LOCAL.fee_token:
        return int(anvil.rpc("eth_getBalance", [ALICE, "latest"]), 16)
    return anvil.contracts.read(token.address, "balanceOf(address)", ALICE)


def head(anvil, field):
    return int(anvil.rpc("eth_getBlockByNumber", ["latest", False])[field], 16)


def history(anvil):
    logs = anvil.rpc("eth_getLogs", [{"fromBlock": "0x0"}])
    receipts = [anvil.rpc("eth_getTransactionReceipt", [log["transactionHash"]]) for log in logs]
    return logs, receipts, [anvil.rpc("eth_getBlockByHash", [log["blockHash"], True]) for log in logs]


def test_start_and_stop_can_be_repeated_and_leave_no_process(stopped_anvil):
    assert stopped_anvil.status() == DevnetStatus(running=False)
    stopped_anvil.stop()
    first = stopped_anvil.start()
    assert first.running
    assert stopped_anvil.start() == first
    keeper = json.loads((stopped_anvil.folder / "keeper.json").read_text())
    assert process.find(*keeper)

    stopped_anvil.stop()
    stopped_anvil.stop()
    assert stopped_anvil.status() == DevnetStatus(running=False, rpc_url=first.rpc_url)
    assert not process.find(*keeper)
    assert stopped_anvil.start().rpc_url == first.rpc_url


def test_starts_at_once_give_one_node(stopped_anvil):
    with ThreadPoolExecutor(4) as pool:
        pids = set(pool.map(lambda _: open_devnet(LOCAL, stopped_anvil.folder).start().pid, range(4)))
    assert pids == {stopped_anvil.status().pid}


def test_the_node_outlives_the_command_that_started_it(stopped_anvil):
    script = (
        "import sys, pathlib; from valetkey.chains.networks import shipped_networks as networks;"
        "from valetkey.devnet import open_devnet; open_devnet(networks()['local'], pathlib.Path(sys.argv[1])).start()"
    )
    subprocess.run([sys.executable, "-c", script, stopped_anvil.folder], check=True, capture_output=True)
    assert stopped_anvil.status().running


def test_a_taken_port_is_named(stopped_anvil):
    with socket.create_server((process.LOOPBACK, 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ValetkeyError, match=f"port {port}: address already in use"):
            stopped_anvil.start(port=port)
    assert stopped_anvil.start(port=port).rpc_url.endswith(f":{port}")


@pytest.mark.parametrize("options", [{"port": 0}, {"port": 70000}, {"block_time": 0}, {"block_time": float("nan")}])
def test_impossible_options_are_refused(stopped_anvil, options):
    with pytest.raises(ValetkeyError) as refusal:
        stopped_anvil.start(**options)
    assert refusal.value.code == Code.INVALID_INPUT


def test_new_options_for_a_running_node_are_not_silently_ignored(anvil):
    with pytest.raises(ValetkeyError, match="already running"):
        anvil.start(block_time=1)


def test_a_recycled_pid_is_left_alone(anvil):
    anvil.stop()
    record = anvil.folder / "node.json"
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as stranger:
        record.write_text(json.dumps(json.loads(record.read_text()) | {"pid": stranger.pid}))
        assert not anvil.status().running
        anvil.stop()
        stranger.communicate(b"\n")
    assert stranger.returncode == 0


def test_it_listens_on_loopback_and_not_for_web_pages(anvil):
    sockets = psutil.Process(anvil.status().pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    with closing(HTTPConnection(urlsplit(anvil.rpc_url).netloc, timeout=10)) as connection:
        connection.request("OPTIONS", "/", headers={"Origin": "null", "Access-Control-Request-Method": "POST"})
        assert connection.getresponse().getheader("Access-Control-Allow-Origin") is None


def test_the_chain_has_what_the_wallet_needs(anvil):
    assert int(anvil.rpc("eth_chainId"), 16) == 1337
    assert anvil.rpc("eth_getCode", ["0x4e59b44847b379578588920cA78FbF26c0B4956C", "latest"]) != "0x"
    assert head(anvil, "gasLimit") >= 1500 * 100_000
    assert 0 < head(anvil, "baseFeePerGas") <= 10**7
    assert abs(head(anvil, "timestamp") - time.time()) < 600


def test_anvils_own_accounts_can_send(anvil):
    transaction = {"from": anvil.rpc("eth_accounts")[0], "to": ALICE, "value": "0x5"}
    assert anvil.rpc("eth_sendTransactionSync", [transaction])["status"] == "0x1"


@pytest.mark.parametrize("block_time", [None, 3600])
def test_funds_add_up_and_have_landed(stopped_anvil, block_time):
    assert stopped_anvil.start(block_time=block_time).block_time == block_time
    for token in LOCAL.tokens:
        stopped_anvil.fund(ALICE, token, 10**24)
        stopped_anvil.fund(ALICE, token, 1)
        assert balance(stopped_anvil, token) == 10**24 + 1


def test_fundings_at_once_all_land(anvil):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: anvil.fund(ALICE, USDC, 1), range(8)))
    assert balance(anvil) == 8


def test_funding_that_cannot_work_says_why(anvil):
    with pytest.raises(ValetkeyError, match="has no USDC contract"):
        anvil.fund(ALICE, USDC.replace(address=ALICE), 1)
    with pytest.raises(ValetkeyError, match="Could not give 1 ETH"):
        anvil.fund(USDC.address, LOCAL.fee_token, 10**18)
    with pytest.raises(ValetkeyError, match="more than zero"):
        anvil.fund(ALICE, USDC, 0)
    anvil.stop()
    with pytest.raises(ValetkeyError, match="is not running"):
        anvil.fund(ALICE, USDC, 1)


def test_timed_blocks_come_by_themselves(stopped_anvil):
    first = stopped_anvil.start(block_time=0.05).block_number
    assert process.wait_until(lambda: stopped_anvil.status().block_number > first + 2, 30)


@pytest.mark.parametrize("block_time", [None, 3600])
def test_a_restart_keeps_balances_history_and_the_clock(stopped_anvil, block_time):
    anvil = stopped_anvil
    anvil.start(block_time=block_time)
    anvil.fund(ALICE, USDC, 7)
    before = head(anvil, "timestamp")
    anvil.advance_time(86_400)
    later, past = head(anvil, "timestamp"), history(anvil)
    assert later >= before + 86_400
    assert len(past[0]) == 1

    anvil.stop()
    anvil.start()
    assert (balance(anvil), history(anvil)) == (7, past)
    assert anvil.rpc("eth_getTransactionCount", [OPERATOR, "finalized"]) == "0x1"
    anvil.fund(ALICE, USDC, 1)
    assert later <= head(anvil, "timestamp") < later + 600


@pytest.mark.parametrize("block_time", [None, 0.2])
def test_a_killed_node_comes_back_as_it_was_when_last_quiet(stopped_anvil, block_time):
    anvil = stopped_anvil
    anvil.start(block_time=block_time)
    anvil.fund(ALICE, USDC, 7)
    past = history(anvil)
    assert process.wait_until((anvil.folder / "state.json").exists, 60)

    node = psutil.Process(anvil.status().pid)
    node.kill()
    process.end(node)
    (anvil.folder / "exit.json").write_text('{"block":{"cut short')
    keeper = json.loads((anvil.folder / "keeper.json").read_text())
    assert process.wait_until(lambda: not process.find(*keeper), 30)
    assert not anvil.status().running

    anvil.start()
    assert (balance(anvil), history(anvil)) == (7, past)


def test_a_node_that_the_system_shuts_down_loses_nothing(anvil):
    anvil.fund(ALICE, USDC, 7)
    process.end(psutil.Process(anvil.status().pid))
    anvil.start()
    assert balance(anvil) == 7


def test_a_damaged_state_is_reported_and_not_replaced(stopped_anvil):
    stopped_anvil.folder.mkdir()
    state = stopped_anvil.folder / "state.json"
    state.write_text("{")
    with pytest.raises(ValetkeyError, match=r"did not start: .*state\.json"):
        stopped_anvil.start()
    assert state.read_text() == "{"
