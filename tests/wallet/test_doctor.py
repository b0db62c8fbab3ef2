import pytest

from tests.cli.binary import in_process as valetkey
from tests.faults.proxy import Proxy
from tests.wallet.support import only_key


def trouble(sandbox):
    findings = [finding for finding in sandbox.open().doctor() if finding.status != "ok"]
    return {finding.subject: f"{finding.status}: {finding.message} {finding.fix}" for finding in findings}


@pytest.mark.parametrize("network", ["local", "local-starknet"])
def test_a_sound_home(make_sandbox, network):
    make_sandbox(network).grant()
    findings = valetkey("doctor", "--json").data["findings"]
    assert {finding["status"] for finding in findings} == {"ok"}
    assert [finding["subject"].split()[-1] for finding in findings] == ["vault", "journal", "1", "account", "bot"]


def test_gas_and_expiry(sandbox):
    key = only_key(sandbox.grant()).public_key
    sandbox.grant("old", expires="1h")
    sandbox.devnet.advance_time(7200)
    for address in (key, sandbox.account):
        sandbox.devnet.rpc("anvil_setBalance", [address, "0x0"])
    found = trouble(sandbox)
    assert "revoke" in found["local gas"]
    assert "key adjust bot" in found["local key bot"]
    assert "--expires" in found["local key old"]
    assert valetkey("doctor", "--json").error(1)["code"] == "UNHEALTHY"


def test_a_damaged_vault_and_a_lost_delegation(sandbox):
    sandbox.grant()
    next((sandbox.home / "vault").glob("key-*")).write_text("junk")
    sandbox.devnet.rpc("anvil_setCode", [sandbox.account, "0xef0100" + "12" * 20])
    found = trouble(sandbox)
    assert "damaged" in found["vault"]
    assert "another contract" in found["local account"]


def test_each_node_is_asked_on_its_own(sandbox):
    with Proxy(sandbox.devnet.rpc_url) as liar:
        liar.answer = lambda call: {"result": "0x1"} if call["method"] == "eth_chainId" else None
        sandbox.owner.set_network("local", [sandbox.devnet.rpc_url, liar.url + "/api-key-123"])
        assert list(found := trouble(sandbox)) == ["local node 2"]
    assert "fault" in found["local node 2"]
    assert "api-key" not in found["local node 2"]


def test_a_clock_that_disagrees_with_a_public_chain(sandbox):
    sandbox.owner.set_network("mine", [sandbox.devnet.rpc_url], chain_id=1337)
    sandbox.devnet.advance_time(3600)
    (clock,) = [finding for finding in sandbox.open(network="mine").doctor() if finding.subject == "mine clock"]
    assert (clock.status, "behind" in clock.message) == ("fault", True)
