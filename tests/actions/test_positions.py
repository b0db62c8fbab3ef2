from decimal import Decimal

from tests.actions.stage import (
    AAVE,
    DAI,
    DAY,
    POOL,
    QUEUE,
    STETH,
    USDC,
    VAULT,
    allowance,
    held,
    left_of_cap,
    moves,
    positions,
    refusal,
)
from tests.cli.binary import in_process
from valetkey.devnet import scenes
from valetkey.devnet.protocols import shipped


def test_aave_takes_and_returns_exact_units_and_a_withdrawal_refills_no_cap(sandbox):
    bot = sandbox.grant(allow="aave")
    assert moves(bot.execute("deposit 40 USDC into aave")) == ["out 40 USDC", "in 40 aUSDC"]
    assert positions(bot) == {("aave", "deposit"): "40 USDC"}
    assert refusal(bot.execute, "withdraw 40.000001 USDC from aave").details["missing"] == "0.000001"
    assert "in 10 USDC" in moves(bot.execute("withdraw 25% of my USDC from aave"))
    assert "in 30 USDC" in moves(bot.execute("withdraw 30 USDC"))
    assert (held(sandbox, "USDC"), left_of_cap(sandbox, "USDC"), positions(bot)) == (1000, 60, {})
    assert refusal(bot.execute, "deposit 61 USDC into aave").details["limit"] == "cap"


def test_all_of_an_aave_deposit_includes_its_interest_and_needs_no_cap(sandbox):
    scenes.borrow_from_aave(sandbox.devnet.contracts, AAVE)
    sandbox.owner.execute("deposit all USDC into aave")
    sandbox.devnet.advance_time(3 * DAY)
    bot = sandbox.grant(caps=[], allow="aave")
    run = bot.execute("withdraw all USDC", idempotency_key="exit")
    assert held(sandbox, "USDC") > 1000
    assert positions(bot) == {}
    assert bot.execute("withdraw all USDC", idempotency_key="exit").run_id == run.run_id


def test_the_coin_is_wrapped_and_unwrapped_by_itself_and_on_its_way_through_aave(sandbox):
    bot = sandbox.grant(caps=["3 ETH/24h", "1 WETH/24h"], allow="aave")
    before = held(sandbox, "ETH")
    assert moves(bot.execute("wrap 2 ETH")) == ["out 2 ETH", "in 2 WETH"]
    assert moves(bot.execute("unwrap all WETH")) == ["out 2 WETH", "in 2 ETH"]
    assert [*map(str, bot.execute("deposit 1 ETH").preview.leaves)] == ["1 ETH"]
    assert moves(bot.execute("withdraw all ETH from aave"))[-1] == "in 1 ETH"
    assert (held(sandbox, "ETH"), held(sandbox, "WETH")) == (before, 0)
    assert refusal(bot.execute, "unwrap 1 WETH").code == "INSUFFICIENT_BALANCE"


def test_a_vault_counts_in_assets_and_never_in_shares(sandbox):
    bot = sandbox.grant(allow=VAULT)
    assert moves(bot.execute("deposit 42 USDC into the vault")) == ["out 42 USDC", "in 40 shares of vault"]
    assert "in 21 USDC" in moves(bot.execute("withdraw 21 USDC from the vault"))
    bot.execute("withdraw all USDC from the vault")
    assert held(sandbox, VAULT) == 0
    assert 1000 - held(sandbox, "USDC") <= Decimal("0.000002")


def test_any_vault_works_by_its_address_and_shows_in_the_balances(sandbox):
    vault = sandbox.devnet.contracts.deploy("another vault", shipped("Vault"), USDC)
    run = sandbox.owner.execute(f"deposit 40 USDC into vault {vault}")
    assert (run.scope.risk_level, "not a contract that Valetkey knows" in run.preview.warnings[0]) == ("high", True)
    assert allowance(sandbox, USDC, vault) == 0
    assert positions(sandbox.owner) == {(vault, "deposit"): "40 USDC"}
    assert f"40 USDC (deposit) at {vault}" in in_process("balance").out
    assert "in 40 USDC" in moves(sandbox.grant(allow=vault).execute("withdraw 40 USDC"))


def test_a_vault_whose_share_price_was_inflated_is_refused(sandbox):
    chain = sandbox.devnet.contracts
    vault = chain.deploy("inflated vault", shipped("Vault"), USDC)
    chain.mint(USDC, vault, 30 * 10**6)
    for amount in (20, 50):
        assert refusal(sandbox.owner.execute, f"deposit {amount} USDC into vault {vault}").code == "SLIPPAGE_TOO_HIGH"


def test_a_missing_protocol_is_a_question_unless_one_can_serve(sandbox):
    owner = sandbox.owner
    owner.fund("10 DAI")
    assert owner.execute("deposit 10 DAI").output["protocol"] == "aave"
    assert refusal(owner.execute, "deposit 10 USDC").details["choices"] == ["aave", "vault"]
    assert refusal(owner.execute, "stake 1 ETH").details["choices"] == ["staking", "lido"]
    assert refusal(owner.execute, "withdraw 1 USDC").code == "INSUFFICIENT_BALANCE"
    owner.execute("deposit 10 USDC into aave and deposit 10 USDC into the vault")
    assert refusal(owner.execute, "withdraw 1 USDC").code == "AMBIGUOUS_INTENT"
    for request in (
        "deposit 1 USDT",
        "deposit 1 USDT into aave",
        "deposit 1 DAI into the vault",
        "stake 1 USDC on lido",
    ):
        assert refusal(owner.execute, request).code == "NOT_SUPPORTED"
    assert "not available on local" in refusal(owner.execute, "deposit 1 USDC into compound").message
    assert "no ERC-4626 vault" in refusal(owner.execute, f"deposit 1 USDC into vault {DAI}").message


def test_a_staking_pool_pays_rewards_on_a_claim_and_on_leaving(sandbox):
    bot = sandbox.grant(caps=["2 ETH/24h", "2 WETH/24h"], allow=POOL)
    assert [*map(str, bot.execute("stake 2 ETH in the staking pool").preview.arrives)] == ["2 staked WETH"]
    sandbox.devnet.advance_time(DAY)
    assert positions(bot).keys() == {("staking", "stake"), ("staking", "rewards")}
    bot.ability("claim").execute()
    assert 863 < held(sandbox, "DAI") < 866
    assert moves(bot.execute("unstake 0.5 WETH")) == ["in 0.5 WETH"]
    sandbox.devnet.advance_time(DAY)
    bot.execute("unstake all from staking")
    assert (held(sandbox, "WETH"), positions(bot)) == (2, {})
    assert held(sandbox, "DAI") > 2 * 863


def test_lido_stakes_queues_and_pays_out_once_the_queue_is_done(sandbox):
    bot = sandbox.grant(caps=["2 ETH/24h"], allow="lido")
    bot.execute("stake 2 ETH on lido")
    run = bot.execute("unstake 0.5 stETH")
    assert (run.preview.arrives, "No ETH arrives yet" in run.preview.notes[0]) == ((), True)
    assert positions(bot)["lido", "withdrawal_pending"] == "0.5 ETH"
    assert "No rewards" in refusal(bot.ability("claim").execute).hint

    sandbox.devnet.advance_time(DAY)
    assert positions(bot)["lido", "withdrawal_ready"] == "0.5 ETH"
    assert moves(bot.ability("claim").execute(protocol="lido")) == ["in 0.5 ETH"]
    bot.execute("unstake all from lido")
    sandbox.devnet.advance_time(DAY)
    (arrived,) = bot.execute("unstake all from lido").moved
    assert 0 <= 15 * 10**17 - arrived.amount.units <= 2
    assert positions(bot) == {}


def test_a_lido_withdrawal_is_split_to_fit_the_queue(sandbox):
    sandbox.owner.fund("2500 ETH")
    sandbox.owner.execute("stake 2500 ETH on lido")
    sandbox.owner.execute("unstake 2100 ETH from lido")
    assert positions(sandbox.owner)["lido", "withdrawal_pending"] == "2100 ETH"
    assert allowance(sandbox, STETH, QUEUE) == 0


def test_closing_empties_every_position_and_waits_for_one_that_cannot_end(sandbox):
    owner, chain = sandbox.owner, sandbox.devnet.contracts
    # As another wallet would, so that only the logs tell of it.
    vault = chain.deploy("another vault", shipped("Vault"), USDC)
    chain.send(USDC, "approve(address,uint256)", vault, 50 * 10**6, sender=sandbox.account)
    chain.send(vault, "deposit(uint256,address)", 30 * 10**6, sandbox.account, sender=sandbox.account)
    owner.execute("deposit 40 USDC into aave, stake 1 ETH in the staking pool and stake 2 ETH on lido")
    owner.execute("unstake 0.5 stETH")
    sandbox.devnet.advance_time(3600)

    error = refusal(owner.close_account, "bob")
    assert [each["kind"] for each in error.details["left_behind"]] == ["withdrawal_pending"]
    assert (held(sandbox, "USDC", "bob"), held(sandbox, "WETH", "bob"), allowance(sandbox, USDC, vault)) == (1000, 1, 0)
    assert held(sandbox, "DAI", "bob") > 35
    assert held(sandbox, "stETH", "bob") > Decimal("1.4999")

    sandbox.devnet.advance_time(DAY)
    coin = held(sandbox, "ETH")
    assert owner.close_account("bob").left_behind == ()
    assert held(sandbox, "ETH", "bob") > coin + Decimal("0.49")


def test_a_position_is_left_behind_only_when_asked_and_is_then_named(sandbox):
    sandbox.owner.execute("stake 1 ETH on lido")
    sandbox.owner.execute("unstake 0.5 stETH")
    closed = in_process("close", "--to", "bob", "--yes", "--leave-positions", "--json").data
    assert [each["amount"]["amount"] for each in closed["left_behind"]] == ["0.5"]


def test_a_spender_that_halts_on_any_call_does_not_hide_the_balances(sandbox):
    sandbox.devnet.rpc("anvil_setCode", [sandbox.alice, "0xfe"])
    sandbox.owner.execute("approve alice for 1 USDC and deposit 2 USDC into aave")
    assert positions(sandbox.owner) == {("aave", "deposit"): "2 USDC"}
