import json
import shlex
import stat

import pytest
from eth_account import Account

from tests.faults.proxy import Proxy
from tests.wallet.support import STRANGER, only_key, refused
from valetkey.chains.networks import shipped_networks
from valetkey.devnet import open_devnet
from valetkey.keys.phrase import new_phrase, owner_secret
from valetkey.testing import PASSPHRASE


@pytest.fixture
def other_home(sandbox, tmp_path):
    """Opens a second home, which shares only the node."""

    def open_home(name, **options):
        sandbox.open(home=tmp_path / name).set_network("local", [sandbox.devnet.rpc_url])
        return sandbox.open(home=tmp_path / name, network="local", **options)

    return open_home


@pytest.fixture
def base_sepolia(sandbox, tmp_path):
    """A local node that poses as a public network."""
    devnet = open_devnet(shipped_networks()["base-sepolia"], tmp_path / "posing")
    try:
        sandbox.owner.set_network("base-sepolia", [devnet.start().rpc_url])
        # Stands in for the L1 fee oracle, and answers 5000 wei to everything.
        devnet.rpc("anvil_setCode", [devnet.network.l1_fee_oracle, "0x6113885f5260205ff3"])
        yield devnet
    finally:
        devnet.stop()


def test_the_phrase_is_shown_once_and_restores_the_account_with_its_keys(other_home, tmp_path):
    phrases, first = [], other_home("first", owner=True)
    address = first.init(show_phrase=phrases.append).address
    first.init(show_phrase=phrases.append)
    first.fund("50 USDC")
    first.grant("bot", caps=["10 USDC/24h"])
    paid = first.execute(f"send 5 USDC to {STRANGER}", reference="INV-1")

    (phrase,) = phrases
    Account.enable_unaudited_hdwallet_features()
    keystore = json.loads((tmp_path / "first/vault/owner.json").read_text())
    assert (
        Account.from_key(Account.decrypt(keystore, PASSPHRASE)).address
        == Account.from_mnemonic(phrase).address
        == address
    )
    for path in (tmp_path / "first").rglob("*"):
        if path.is_file() and path.suffix != ".lock":
            assert stat.S_IMODE(path.stat().st_mode) == 0o600, path
            assert phrase.encode() not in path.read_bytes()

    second = other_home("second", owner=True)
    assert second.init(phrase=phrase.upper()).address == address
    assert (only_key(second).name, only_key(second).held_here) == ("bot", False)
    assert second.execute(f"send 5 USDC to {STRANGER}", reference="inv-1").tx_hash == paid.tx_hash
    assert second.revoke("bot").keys == ("bot",)


def test_an_existing_wallets_phrase_needs_adopt(sandbox, other_home, tmp_path):
    phrase = new_phrase()
    sandbox.devnet.rpc("anvil_setNonce", [Account.from_key(owner_secret(phrase)).address, "0x5"])
    wallet = other_home("home", owner=True)
    with refused("INVALID_INPUT", "existing wallet"):
        wallet.init(phrase=phrase)
    assert not (tmp_path / "home/vault/owner.json").exists()
    assert wallet.init(phrase=phrase, adopt=True).ready


def test_two_homes_share_only_the_node(sandbox, other_home):
    agent = other_home("agent")
    joined = agent.join(sandbox.account, "bot")
    assert agent.join(sandbox.account, "bot") == joined
    agent.add_contact("carol", STRANGER)
    with refused("POLICY_DENIED", "not granted"):
        agent.execute("send 1 USDC to carol")
    with refused("INVALID_INPUT", "another home"):
        sandbox.owner.grant("bot", public_key=joined.public_key, caps=["1 USDC/24h"], abilities=["native-send"])
    sandbox.owner.grant("bot", public_key=joined.public_key, caps=["100 USDC/24h"])

    paid = agent.execute("send 2 USDC to carol")
    (seen,) = [run for run in sandbox.owner.activity().runs if run.key == "bot"]
    assert (seen.tx_hash, str(seen.moved[0].amount)) == (paid.tx_hash, "2 USDC")

    with refused("POLICY_DENIED") as denial:
        agent.execute("send 500 USDC to carol", reference="INV 9")
    _, _, text, reference, *rest = shlex.split(denial.value.details["ways_on"]["pay_once"])
    assert (reference, rest) == ("--reference=INV 9", ["--owner", "--network", "local"])
    sandbox.owner.execute(text, reference="INV 9")
    sandbox.owner.adjust("bot", caps=["900 USDC/24h"])
    assert agent.execute("send 500 USDC to carol", reference="INV 9").repeat
    assert sandbox.balance(STRANGER) == "502"
    with refused("OWNER_REQUIRED", "no owner key"):
        other_home("agent", owner=True).revoke_all()


def test_a_public_network_waits_for_funds_and_can_be_run_again(sandbox, base_sepolia):
    wallet, eth = sandbox.open(owner=True, network="base-sepolia"), base_sepolia.network.fee_token
    waiting = wallet.init(wait=0)
    assert (waiting.ready, waiting.address) == (False, sandbox.account)
    assert waiting.faucet_help
    base_sepolia.fund(waiting.address, eth, waiting.missing.units)
    assert wallet.init().ready

    base_sepolia.fund(waiting.address, eth, 10**18)
    wallet.grant("bot", caps=["0.1 ETH/24h"])
    run = sandbox.open("bot").execute("send 0.01 ETH to alice on base-sepolia")
    assert run.preview.l1_fee.units == 10_000
    assert run.explorer_url.endswith(run.tx_hash)

    everywhere = sandbox.open(owner=True)
    assert set(everywhere.balances().accounts) == {"local", "base-sepolia"}
    base_sepolia.stop()
    revoked = everywhere.revoke_all()
    assert ([one.network for one in revoked.revoked], list(revoked.unreachable)) == (["local"], ["base-sepolia"])


def test_funds_on_a_chain_that_was_never_set_up_can_be_taken_out(sandbox, base_sepolia):
    base_sepolia.fund(sandbox.account, base_sepolia.network.fee_token, 10**18)
    wallet = sandbox.open(owner=True, network="base-sepolia")
    run = wallet.execute("send all my ETH to bob")
    assert run.preview.l1_fee.units
    assert wallet.balance("ETH", "bob").units == 10**18 - run.preview.max_fee.units


def test_a_node_on_another_chain_is_refused_before_signing(sandbox, base_sepolia, monkeypatch):
    sandbox.grant()
    monkeypatch.setenv("VALETKEY_RPC_URL", base_sepolia.rpc_url)
    with refused("WRONG_CHAIN", "84532"):
        sandbox.open("bot").execute("send 1 USDC to alice")
    assert sandbox.open("bot").activity(refresh=False).runs == ()


def test_closing_leaves_a_plain_empty_address_and_no_key_comes_back(sandbox):
    bot = sandbox.grant()
    sandbox.owner.fund("5 DAI")
    closed = sandbox.owner.close_account("bob")
    assert [amount.token.symbol for amount in closed.moved] == ["USDC", "DAI", "ETH"]
    assert {balance.amount for balance in sandbox.owner.balances().balances} == {"0"}
    assert sandbox.devnet.rpc("eth_getCode", [sandbox.account, "latest"]) == "0x"
    assert sandbox.owner.close_account("bob").moved == ()

    sandbox.owner.init()
    sandbox.owner.fund("5 USDC")
    with refused("POLICY_DENIED"):
        bot.execute("send 1 USDC to alice")


def test_balances_and_positions_take_one_round_trip_once_warm(sandbox):
    sandbox.owner.execute("deposit 40 USDC into aave")
    with Proxy(sandbox.devnet.rpc_url) as proxy:
        sandbox.owner.set_network("local", [proxy.url])
        cold = sandbox.owner.balances()
        proxy.requests.clear()
        assert sandbox.owner.balances() == cold
        assert len([methods for methods in proxy.requests if "eth_call" in methods]) == 1
    assert str(cold.positions[0].amount) == "40 USDC"
