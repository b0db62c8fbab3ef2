from decimal import Decimal

import pytest

from tests.actions.stage import DAI, ROUTER, USDC, USDT, allowance, held, left_of_cap, listed_token, moves, refusal
from tests.faults.proxy import Proxy
from valetkey.devnet import scenes
from valetkey.devnet.contracts import OPERATOR
from valetkey.devnet.protocols import shipped

CAPS = ["500 USDC/24h", "500 USDT/24h", "1 ETH/24h"]


def test_a_key_swaps_by_the_best_route_and_the_preview_is_what_happens(sandbox):
    bot, before = sandbox.grant(caps=CAPS, allow="uniswap"), held(sandbox, "ETH")
    run = bot.execute("swap 200 USDC to ETH")

    (arrives,) = run.preview.arrives
    assert run.output["route"]["fees"] == [500]
    assert (
        held(sandbox, "ETH") - before
        == Decimal(arrives.amount)
        == pytest.approx(Decimal("0.09995"), rel=Decimal("1e-4"))
    )
    assert moves(run) == ["out 200 USDC", f"in {arrives}"]
    assert (held(sandbox, "USDC"), held(sandbox, "WETH"), left_of_cap(sandbox, "USDC")) == (800, 0, 300)
    assert [step.tool for step in run.plan.steps].count("quote_route") == 1
    assert run.scope.risk_level == "medium"
    assert run.scope.spender_allowlist == (ROUTER,)


@pytest.mark.parametrize("actor", ["key", "owner"])
def test_exact_outputs_in_one_hop_and_two_leave_no_allowance_and_no_coin_in_the_router(sandbox, actor):
    wallet = sandbox.grant(caps=CAPS, allow="uniswap") if actor == "key" else sandbox.owner
    run = wallet.execute("buy 100 USDT with ETH")
    assert len(run.output["route"]["fees"]) == 2
    assert moves(run) == [f"out {run.preview.leaves[0]}", "in 100 USDT"]
    assert held(sandbox, "ETH", ROUTER) == 0

    assert "in 20.5 DAI" in moves(wallet.execute("buy 20.5 DAI with USDT"))
    assert "in 0.01 ETH" in moves(wallet.execute("buy 0.01 ETH with USDC"))
    assert allowance(sandbox, USDT, ROUTER) == allowance(sandbox, USDC, ROUTER) == 0


def test_usdt_is_swapped_over_a_standing_allowance_which_ends_at_zero(sandbox):
    sandbox.owner.fund("100 USDT")
    sandbox.owner.execute("approve uniswap for 7 USDT")
    sandbox.owner.execute("swap all USDT to DAI")
    assert (held(sandbox, "USDT"), allowance(sandbox, USDT, ROUTER)) == (0, 0)
    assert held(sandbox, "DAI") > 99


def test_an_exact_output_fits_a_balance_that_covers_only_its_quote(sandbox):
    sandbox.owner.execute("buy 999 DAI with USDC")
    assert held(sandbox, "DAI") == 999


def test_all_of_the_coin_leaves_gas_for_a_revoke(sandbox):
    run = sandbox.owner.execute("swap all ETH to USDC")
    assert "0.25 ETH stays in the account for gas." in run.preview.notes
    assert Decimal("0.24") < held(sandbox, "ETH") <= Decimal("0.25")


def test_a_thin_pool_is_refused_for_its_price_impact_which_is_a_setting(sandbox):
    listed_token(sandbox, "THIN", 50)
    error = refusal(sandbox.owner.execute, "swap 200 USDC to THIN")
    assert (error.code, error.details["price_impact"]) == ("SLIPPAGE_TOO_HIGH", "79.95")
    assert "more than the pools hold" in refusal(sandbox.owner.execute, "buy 60 THIN with USDC").message
    assert refusal(sandbox.owner.execute, "swap 5 USDC to THIN").code == "SLIPPAGE_TOO_HIGH"
    sandbox.owner.set_config("max_price_impact", "10")
    sandbox.owner.execute("swap 5 USDC to THIN")
    assert held(sandbox, "USDC") == 995


def test_what_cannot_be_swapped_is_refused_with_its_cause(sandbox):
    listed_token(sandbox, "LONE", 0)
    swap = {"action": "swap", "asset": "USDC", "asset_out": "DAI", "amount": "1"}
    for change, code, words in [
        ({"asset_out": "LONE"}, "NOT_SUPPORTED", "no pool"),
        ({"amount": "0.000001"}, "SLIPPAGE_TOO_HIGH", "too little"),
        ({"amount": "2.0000005"}, "INVALID_INTENT", "6 decimals"),
        ({"amount": "1001"}, "INSUFFICIENT_BALANCE", "1 USDC is missing"),
        ({"amount": "all", "exact_out": True}, "AMBIGUOUS_INTENT", "How much DAI"),
        ({"asset_out": USDC}, "INVALID_INTENT", "both"),
        ({"target_protocol": "sushiswap"}, "NOT_SUPPORTED", "sushiswap"),
        ({"constraints": {"deadline": 1_700_000_000}}, "REVERT", "deadline"),
    ]:
        error = refusal(sandbox.owner.execute, {**swap, **change})
        assert (error.code, words in error.message) == (code, True), error
    assert held(sandbox, "USDC") == 1000


def test_a_token_that_keeps_two_percent_is_refused_both_ways_with_the_reason(sandbox):
    chain = sandbox.devnet.contracts
    # No pool can be filled with such a token, so it starts to keep its fee afterwards.
    token = listed_token(sandbox, "TOLL", 1_000_000)
    model = chain.deploy("fee model", shipped("FeeToken"), "TOLL", "TOLL", 6)
    chain.rpc("anvil_setCode", token, chain.rpc("eth_getCode", model, "latest"))
    for request in ("swap 100 TOLL to USDC", "swap 100 USDC to TOLL"):
        assert "keeps a part of each transfer" in str(refusal(sandbox.owner.execute, request))
    assert held(sandbox, "TOLL") == held(sandbox, "USDC") == 1000


def test_a_price_that_moves_after_the_preview_costs_no_more_than_the_slippage(sandbox):
    chain, token = sandbox.devnet.contracts, listed_token(sandbox, "MEME", 100_000)
    sandbox.owner.set_config("slippage", "1")
    tight = sandbox.owner.plan("swap 100 USDC to MEME")
    loose = sandbox.owner.plan("swap 101 USDC to MEME with 8% slippage")
    assert Decimal(tight.output["least_bought"]["amount"]) / Decimal(tight.output["bought"]["amount"]) == pytest.approx(
        Decimal("0.99"), rel=Decimal("1e-5")
    )
    assert "slippage of 8%" in loose.preview.warnings[0]

    chain.provide(USDC, ROUTER, 2000 * 10**6)
    single = "exactInputSingle((address,address,uint24,address,uint256,uint256,uint160))"
    chain.send(ROUTER, single, (USDC, token, 3000, OPERATOR, 2000 * 10**6, 0, 0))
    assert refusal(sandbox.owner.execute, tight).code == "SLIPPAGE_TOO_HIGH"
    sandbox.owner.execute(loose)
    assert held(sandbox, "USDC") == 899


def test_a_better_tier_wins_and_a_swap_is_void_after_half_an_hour(sandbox):
    scenes.create_pool(sandbox.devnet.contracts, {USDC: 10**12, DAI: 11 * 10**23}, fee=10_000)
    plan = sandbox.owner.plan("swap 100 USDC to DAI")
    assert plan.output["route"]["fees"] == [10_000]
    sandbox.devnet.advance_time(1900)
    assert "deadline" in refusal(sandbox.owner.execute, plan).message


def test_a_swap_is_done_once_for_its_idempotency_key_and_needs_the_rule(sandbox):
    bot = sandbox.grant(caps=["2000 USDC/24h"])
    assert refusal(bot.execute, "swap 1 USDC to DAI").details["limit"] == "call"
    sandbox.owner.adjust("bot", allow="uniswap")
    first = bot.execute("swap all USDC to DAI", idempotency_key="once")
    assert bot.execute("swap all usdc for dai", idempotency_key="once").run_id == first.run_id


def test_a_warm_swap_takes_four_round_trips(sandbox):
    sandbox.owner.grant("bot", caps=CAPS, allow="uniswap")
    with Proxy(sandbox.devnet.rpc_url) as proxy:
        sandbox.owner.set_network("local", [proxy.url])
        bot = sandbox.open("bot")
        bot.execute("swap 1 USDC to DAI")
        for request in ("swap 2 USDC to ETH", "swap 10% of my USDC to USDT", "buy 3 DAI with ETH"):
            proxy.requests.clear()
            bot.execute(request)
            assert proxy.round_trips <= 4, proxy.requests
        bot.close()
