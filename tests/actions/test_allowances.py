import pytest

from tests.actions.stage import DAI, ROUTER, USDC, USDT, allowance, held, refusal
from tests.cli.binary import in_process
from valetkey.devnet import scenes


def standing(wallet):
    return sorted(f"{each.amount} {each.spender.name}" for each in wallet.allowances().allowances)


@pytest.mark.parametrize("network", ["local", "local-starknet"])
def test_the_owner_approves_lists_and_revokes(make_sandbox, network):
    sandbox = make_sandbox(network)
    owner, bot = sandbox.owner, sandbox.grant()
    denied = refusal(bot.execute, "approve alice for 5 USDC")
    assert (denied.code, denied.details["limit"], standing(owner)) == ("POLICY_DENIED", "owner", [])
    assert owner.approve(denied.run.run_id).scope.risk_level == "high"
    run = owner.execute("approve bob for 2.01 USDC and approve alice for 8.2 USDC")
    assert "This replaces an allowance of 5 USDC." in run.preview.notes
    assert standing(bot) == ["2.01 USDC bob", "8.2 USDC alice"]

    assert owner.execute("revoke the USDC allowance of bob").scope.risk_level == "low"
    assert standing(owner) == ["8.2 USDC alice"]
    # A home that has none of these runs finds them on the chain.
    other = sandbox.open(home=sandbox.home.with_name("other"), network=network)
    other.set_network(network, [sandbox.devnet.rpc_url])
    other.join(sandbox.account, "watcher")
    assert [each.spender.address for each in other.allowances().allowances] == [sandbox.alice]

    owner.execute("revoke all allowances")
    assert standing(owner) == []
    assert "No such allowance" in refusal(owner.execute, "revoke all allowances").hint


def test_allowances_from_another_wallet_are_found_and_revoked_by_token_or_by_spender(sandbox):
    chain, owner = sandbox.devnet.contracts, sandbox.owner
    late = scenes.deploy_token(chain, "LATE")
    for token, spender, units in [
        (USDT, sandbox.bob, 10**6),
        (DAI, ROUTER, 2**256 - 1),
        (USDC, ROUTER, 1),
        (USDC, sandbox.bob, 1),
        (late, sandbox.bob, 10**18),
    ]:
        chain.send(token, "approve(address,uint256)", spender, units, sender=sandbox.account)
    assert "unlimited DAI" in in_process("allowance", "list").out
    owner.add_token(late)
    assert len(in_process("allowance", "list", "--json").data["allowances"]) == 5

    owner.execute({"action": "revoke", "target_protocol": "uniswap"})
    owner.execute("revoke all USDC allowances")
    assert standing(owner) == ["1 LATE bob", "1 USDT bob"]
    owner.execute("approve bob for 3 USDT")
    assert allowance(sandbox, USDT, sandbox.bob) == 3 * 10**6


def test_a_key_revokes_for_the_protocols_that_it_may_use(sandbox):
    sandbox.owner.execute("approve uniswap for 5 USDC")
    sandbox.grant(allow="uniswap").execute("revoke the USDC allowance of uniswap")
    assert allowance(sandbox, USDC, ROUTER) == 0


def test_an_approval_that_makes_no_sense_is_refused(sandbox):
    approval = {"action": "approve", "asset": "USDC", "to": "alice", "amount": "1"}
    for change in (
        {"amount": "1" + "0" * 30},
        {"amount": "0"},
        {"asset": "ETH"},
        {"to": USDC},
        {"to": "0x" + "0" * 40},
    ):
        assert refusal(sandbox.owner.execute, {**approval, **change}).code == "INVALID_INTENT"
    sandbox.owner.add_contact("uniswap", sandbox.bob.replace("0x00", "0x11").lower())
    assert refusal(sandbox.owner.execute, {**approval, "to": "uniswap"}).code == "AMBIGUOUS_INTENT"


def test_on_starknet_a_key_batches_and_the_protocols_say_that_they_are_not_there(make_sandbox):
    sandbox = make_sandbox("local-starknet")
    bot = sandbox.grant()
    bot.execute("send 1 USDC to alice and 2 USDC to bob")
    assert (held(sandbox, "USDC", "alice"), held(sandbox, "USDC", "bob")) == (1, 2)
    for request in (
        "swap 1 USDC to ETH", "deposit 1 USDC", "withdraw 1 USDC from aave", "stake 1 ETH on lido", "unstake 1 ETH",
        "wrap 1 ETH", "rebalance to 50% ETH and 50% USDC", "send 1 USDC to alice.eth",
    ):  # fmt: skip
        error = refusal(bot.execute, request)
        assert (error.code, "not available on local-starknet" in error.message) == ("NOT_SUPPORTED", True), request
    assert refusal(sandbox.owner.adjust, "bot", allow="uniswap").code == "NOT_SUPPORTED"
    token = sandbox.network.find_token("USDC").address
    assert "is a token" in refusal(sandbox.owner.adjust, "bot", calls=f"{token}:mint").message
    assert "no contract" in refusal(sandbox.owner.adjust, "bot", calls=f"{sandbox.alice}:borrow").message
    assert bot.balances().positions == ()
