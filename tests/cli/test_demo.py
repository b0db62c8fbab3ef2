"""The demo, which must tell its story and leave nothing behind."""

import signal

import psutil
import pytest

from tests.cli.binary import valetkey
from tests.cli.terminal import at_terminal


@pytest.fixture
def apart(tmp_path):
    """An environment with settings that the demo must ignore."""
    (tmp_path / "tmp").mkdir()
    yield {
        "TMPDIR": tmp_path / "tmp",
        "VALETKEY_HOME": tmp_path / "home",
        "VALETKEY_RPC_URL": "not a URL",
        "VALETKEY_DATABASE_URL": "not a URL",
        "VALETKEY_PASSPHRASE_FILE": tmp_path / "absent",
    }
    assert list(tmp_path.rglob("*")) == [tmp_path / "tmp"]
    folders = (process.info["cwd"] or "" for process in psutil.process_iter(["cwd"]))
    assert not any(folder.startswith(str(tmp_path)) for folder in folders)


@pytest.mark.parametrize("network", ["local", "local-starknet"])
def test_the_chain_refuses_what_is_over_the_cap(apart, network):
    result = valetkey("demo", "--network", network, "--json", COLUMNS=80, **apart)
    story = result.data
    assert story["paid"]["state"] == "DONE"
    assert (story["reverted"]["error"]["limit"], story["reverted"]["error"]["left"]) == ("cap", "98")
    assert story["reverted"]["block"] > story["paid"]["block"]
    assert story["adjusted"]["caps"][0]["left"] == "498"
    assert story["refused_after_revoking"]["error"]["limit"] == "key"
    assert story["alice_balance"] == "2"
    assert story["reverted"]["tx_hash"] in result.err
    assert max(map(len, result.err.splitlines())) <= 80


def test_a_demo_that_is_stopped_cleans_up(apart):
    with at_terminal("demo", **apart) as terminal:
        terminal.expect("2. You give")
        terminal.process.send_signal(signal.SIGTERM)
        assert terminal.finish() == 130
