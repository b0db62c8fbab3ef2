"""What a released version stored must open in every later one. The folders here are never regenerated.

Their keys were made for this test, and hold nothing on any chain.
"""

import json
import shutil
from pathlib import Path

import pytest
from eth_account import Account

from tests.cli.binary import in_process as valetkey
from tests.faults.proxy import ALWAYS, Fault, Proxy
from valetkey import Wallet
from valetkey.chains.evm.delegation import implementation_address
from valetkey.chains.starknet.classes import artifact
from valetkey.engine.home import Home
from valetkey.testing import PASSPHRASE
from valetkey.wallet.access import access_for

STORED = Path(__file__).parent / "0.1.0"
FACTS = json.loads((STORED / "facts.json").read_text())


@pytest.fixture(params=["folder", "backup"])
def home(request, tmp_path, make_sandbox):
    if request.param == "folder":
        return shutil.copytree(STORED / "home", tmp_path / "opened")
    assert valetkey("restore", STORED / "home.backup", VALETKEY_HOME=tmp_path / "opened").code == 0
    return tmp_path / "opened"


def test_runs_and_settings(home):
    with Wallet.open(home=home) as wallet:
        scheduled, denied, paid, granted = wallet.activity(refresh=False).runs
        assert (paid.state, paid.idempotency_key, paid.reference, paid.memo) == (
            "DONE",
            "order-17",
            "INV-17",
            "First order",
        )
        assert (str(paid.moved[0].amount), paid.moved[0].counterparty) == ("2 USDC", wallet.contacts()["alice"]["evm"])
        assert (denied.waiting, denied.error["policy"], granted.summary) == (True, "ask-above", "Grant the key bot")
        assert [schedule.schedule_id for schedule in wallet.schedules()] == [scheduled.output["schedule_id"]]
        assert (wallet.address(), wallet.get_config("slippage").value) == (FACTS["account"], "0.3")


def test_secrets(home):
    opened = Home(home)
    try:
        assert Account.from_key(opened.vault.unlock_owner(PASSPHRASE)).address == FACTS["account"]
        assert Account.from_key(opened.key_secret(FACTS["public_key"])).address == FACTS["public_key"]
        assert opened.option("model_api_key") == "not-a-real-key"
        assert opened.rpc_urls("base") == ("https://node.example/not-a-real-key",)
    finally:
        opened.close()


def test_a_paid_key_and_a_bearer_token_are_still_recognised(tmp_path, sandbox, monkeypatch):
    home = shutil.copytree(STORED / "home", tmp_path / "opened")
    with Proxy(sandbox.devnet.rpc_url) as down, Wallet.open("bot", home=home) as wallet:
        down.inject(Fault.HTTP_502, times=ALWAYS)
        monkeypatch.setenv("VALETKEY_RPC_URL", down.url)
        assert access_for(wallet._inner.home, FACTS["token"]).key == "bot"
        assert wallet.execute("send 2 USDC to alice", reference="inv-17").repeat


def test_accounts_on_chain_still_run_the_code_that_the_wallet_expects():
    """A new contract needs a tested way for existing accounts to move to it."""
    assert implementation_address() == "0xF6290257AC356e466B05BC17EC9E61c41ef13C3E"
    assert artifact("ValetAccount").class_hash == 0x4AA390E55641E00D9E4CE7A25DBCA73352EB3B02AC6DCE28843330F03638C85
