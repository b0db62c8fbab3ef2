import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.cli.binary import valetkey

TRANSFER = ["erc20-transfer", "--to", "alice", "--token-address", "USDC", "--amount"]


@pytest.fixture(scope="module")
def with_plugin(tmp_path_factory):
    """The program, with the package in `plugin/` built and installed beside it."""
    site = tmp_path_factory.mktemp("site")
    options = ["--quiet", "--offline", "--no-cache", "--no-build-isolation", "--python", sys.executable]
    subprocess.run(
        [find_uv_bin(), "pip", "install", *options, "--target", site, Path(__file__).with_name("plugin")], check=True
    )
    return partial(valetkey, PYTHONPATH=site)


def test_installed_plugins_are_listed_and_a_broken_one_hides_no_other(with_plugin):
    abilities = {each["name"]: each for each in with_plugin("ability", "list", "--json").data["abilities"]}
    assert abilities["erc20-transfer"]["built_in"]
    assert abilities["buy-round"]["execute_success"]["title"] == "Bought"
    assert {name for name, each in abilities.items() if "error" in each} == {"missing", "alias"}
    listed = with_plugin("policy", "list").out
    assert all(word in listed for word in ("small-party", "send-counter-limit", "max_sends", "blocked-methods"))
    usage = with_plugin("ability", "execute", "buy-round", "--help").out
    assert ("Who gets one" in usage, "--no-double" in usage, "rpc-url" in usage) == (True, True, False)


def test_an_installed_ability_gets_its_options_from_its_schema(sandbox, with_plugin):
    terms = ["--cap", "50 USDC/24h", "--ability", "buy-round", "--policy", "small-party:most=2"]
    assert with_plugin("key", "grant", "bot", *terms, "--yes", "--json").data
    buy = partial(with_plugin, "ability", "execute", "buy-round", "--json", "--guests", "alice", "--guests", "bob")
    run = buy("--double", "--extras", '{"bob": 1}', "--param-key", "k", "--key", "bot", "--yes").data
    assert (run["output"], sandbox.balance("alice"), sandbox.balance("bob")) == ({"guests": 2, "key": "k"}, "4", "6")
    assert buy("--guests", "alice", "--yes").error(3)["policy"] == "small-party"
    assert "takes JSON" in buy("--extras", "{").error(2)["message"]


def test_precheck_and_execute(sandbox):
    sandbox.grant(caps="2000 USDC/24h", policies="send-counter-limit:max_sends=1,window=1h")
    checked = valetkey("ability", "precheck", *TRANSFER, "2", "--verbose", "--json")
    assert checked.data["ok"]
    assert "[erc20-transfer/precheck] ✅ 2 USDC to alice" in checked.err
    assert "[send-counter-limit/precheck] ✅ 1 of 1 sends are left" in checked.err
    assert valetkey("ability", "precheck", *TRANSFER, "1001", "--json").error(1)["missing"] == "1"
    assert valetkey("ability", "execute", *TRANSFER, "2", "--json").error(2)["code"] == "CONFIRMATION_REQUIRED"
    assert valetkey("ability", "execute", *TRANSFER, "2", "--dry-run", "--json").data["state"] == "PLANNED"
    assert sandbox.balance("alice") == "0"

    sent = valetkey("ability", "execute", *TRANSFER, "2", "--token-decimals", "6", "--yes")
    assert (sent.code, "erc20-transfer/" in sent.err, sandbox.balance("alice")) == (0, False, "2")
    assert valetkey("ability", "execute", *TRANSFER, "2", "--yes", "--json").error(3)["limit"] == "send_count"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Which ability"),
        (["erc20-transfr"], "Did you mean erc20-transfer"),
        (["native-send", "--to", "alice"], "--amount"),
        ([*TRANSFER, "1", "--rpc-url", "unused"], "No such option"),
    ],
)
def test_bad_usage_names_its_cause(arguments, cause):
    error = valetkey("ability", "execute", *arguments, "--json").error(2)
    assert cause in f"{error['message']} {error['hint']}"
