from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.actions.stage import ROUTER, USDC, allowance, held, positions, refusal
from valetkey.abilities.rebalance import fewest_moves


def send(amount, to, **more):
    return {"action": "send", "asset": "USDC", "amount": amount, "to": to, **more}


def batch(*steps, **more):
    return {"action": "batch", "steps": steps, **more}


def test_a_later_step_uses_the_least_that_an_earlier_one_is_sure_to_bring(sandbox):
    bot = sandbox.grant(caps=["300 USDC/24h", "1 ETH/24h"], allow=["uniswap", "lido", "aave"])
    run = bot.execute("swap 200 USDC to ETH and stake it on lido")
    swapped, staked = run.output["steps"]
    assert staked["amount"] == swapped["least_bought"]
    assert positions(bot).keys() == {("lido", "stake")}
    bot.execute("deposit 40 USDC into aave, then withdraw 15 USDC from aave and send it to bob")
    assert (held(sandbox, "USDC", "bob"), held(sandbox, "USDC")) == (15, 760)


def test_a_batch_happens_whole_or_not_at_all_and_names_the_step_at_fault(sandbox):
    bot = sandbox.grant()
    assert refusal(bot.execute, batch(send("60", "alice"), send("60", "bob"))).details["limit"] == "cap"
    reverted = refusal(bot.execute, batch(send("60", "alice"), send("61", "bob")), skip_preflight=True)
    assert reverted.run.tx_hash
    schedule = {"action": "schedule", "steps": [send("1", "bob")], "when": {"every": "1d"}}
    swap = {"action": "swap", "asset": "USDC", "asset_out": "DAI", "amount": "1", "reference": "inv-1"}
    for step in (send("1", "carol"), send("received", "bob"), send("1", "bob", chain="base"), schedule, swap):
        error = refusal(sandbox.owner.execute, batch(send("1", "alice"), step, chain="local"))
        assert (error.exit_code, error.message[:7]) == (2, "Step 2:")
    assert held(sandbox, "USDC") == 1000


def test_a_steps_reference_and_memo_belong_to_its_payment(sandbox):
    bot = sandbox.grant()
    steps = send("1", "alice", reference="inv-1", memo="rent"), send("2", "bob", reference="inv-2")
    run = bot.execute(batch(*steps))
    assert [(paid.reference, paid.memo) for paid in run.preview.payments] == [("inv-1", "rent"), ("inv-2", None)]
    assert bot.execute(batch(*steps)).run_id == bot.execute(steps[1]).run_id == run.run_id
    assert refusal(bot.execute, batch(steps[0], send("3", "bob"))).code == "IDEMPOTENCY_CONFLICT"
    assert held(sandbox, "USDC") == 997


def test_shares_are_of_what_earlier_steps_leave_and_a_standing_allowance_outlives_a_swaps_own(sandbox):
    sandbox.owner.execute(batch(send("100", "alice"), batch(send("50%", "bob"))))
    assert held(sandbox, "USDC", "bob") == 450
    sandbox.owner.execute("swap 10 USDC to DAI and approve uniswap for 5 USDC")
    assert allowance(sandbox, USDC, ROUTER) == 5 * 10**6


def test_a_batch_cannot_reach_an_ability_that_the_key_lacks(sandbox):
    bot = sandbox.grant(allow="uniswap", abilities=["batch", "erc20-transfer"])
    assert refusal(bot.execute, "send 1 USDC to bob and swap 1 USDC to DAI").details["limit"] == "ability"


def test_a_rebalance_meets_its_targets_in_few_swaps_and_then_rests(sandbox):
    sandbox.owner.fund("1000 DAI")
    bot = sandbox.grant(caps=["1000 USDC/24h", "1000 DAI/24h"], allow="uniswap")
    request = "rebalance to 30% USDC, 20% DAI, 30% WETH and 20% USDT"
    swaps = bot.execute(request).output["swaps"]
    assert sorted((s["sold"]["token"]["symbol"], s["bought"]["token"]["symbol"]) for s in swaps) == [
        ("DAI", "WETH"),
        ("USDC", "USDT"),
    ]
    dollars = [held(sandbox, "USDC"), held(sandbox, "DAI"), held(sandbox, "WETH") * 2000, held(sandbox, "USDT")]
    assert dollars == pytest.approx([600, 400, 600, 400], abs=Decimal(2))
    assert "to within 1%" in refusal(bot.execute, request).hint
    assert refusal(bot.ability("rebalance").execute, targets={"USDC": 50, "DAI": 40}).code == "AMBIGUOUS_INTENT"


def test_a_rebalance_out_of_the_coin_leaves_gas(sandbox):
    sandbox.owner.execute("rebalance to 0% ETH, 50% USDC and 50% DAI")
    assert Decimal("0.24") < held(sandbox, "ETH") <= Decimal("0.25")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-500, 500), min_size=1, max_size=19), st.integers(0, 30))
def test_moves_bring_each_gap_within_the_tolerance_and_are_fewer_than_the_tokens(sizes, tolerance):
    gaps = dict(enumerate(map(Fraction, [*sizes, -sum(sizes)])))
    moves = fewest_moves(gaps, Fraction(tolerance))
    for sold, bought, share in moves:
        gaps[sold] -= share
        gaps[bought] += share
    assert max(map(abs, gaps.values())) <= tolerance
    assert len(moves) < len(gaps)
    assert {sold for sold, _, _ in moves}.isdisjoint(bought for _, bought, _ in moves)
