"""The Cairo account's rarer refusals, which the wallet's own transactions never meet."""

from dataclasses import replace

import pytest
from fast_stark_crypto.lib import get_public_key

from tests.contracts.stage import DAY, HOUR, USDC, staged
from tests.contracts.stages import StarknetStage, puppet
from tests.contracts.test_starknet_account import rejection, with_bounds
from valetkey.chains.starknet.calldata import message
from valetkey.chains.starknet.classes import PLAIN_ACCOUNT, artifact
from valetkey.chains.starknet.fees import RESERVE, Bounds
from valetkey.chains.starknet.felts import invoke, selector
from valetkey.chains.starknet.transactions import CURVE_ORDER, grind, invocation
from valetkey.chains.starknet.views import limits_felts
from valetkey.core.calls import Approve
from valetkey.core.limits import Limit, Pin, Rate, Rule


@pytest.fixture
async def stage():
    async with staged("local-starknet", StarknetStage) as ready:
        yield ready


async def reason(stage, signer, *calls):
    refusal = (await stage.simulate(signer, *calls)).refusal
    assert refusal
    return refusal.reason


async def test_no_key_outlives_a_change_of_class_that_another_tool_makes(stage):
    await stage.grant()
    classes = PLAIN_ACCOUNT, artifact("ValetAccount").class_hash
    await stage.succeeds(stage.owner, *(stage.own("upgrade", each) for each in classes))
    assert await stage.account.keys() == []


async def test_going_over_a_bound_costs_no_more_than_the_gas_budget_was_charged(stage):
    """The one unit of L1 gas is bid at the whole reserve, and must not be charged at that price."""
    tell = invoke(stage.protocol, "tell_ethereum")
    key = await stage.grant(rules=(stage.rule_for(tell),))
    to_ethereum, payment = [(await stage.simulate(key, call)).unsigned for call in (tell, stage.pay(1))]
    amounts = Bounds.of(payment).amounts
    for unsigned in (
        to_ethereum,
        with_bounds(payment, amounts=amounts._replace(data=128)),
        with_bounds(payment, amounts=amounts._replace(l2=1_000_000)),
    ):
        held, budget = await stage.balance(stage.coin), (await stage.standing(key)).gas.left
        _, receipt = await stage.send(key, unsigned)
        assert not receipt.succeeded
        assert 0 < held - await stage.balance(stage.coin) <= budget - (await stage.standing(key)).gas.left


async def test_the_reserve_is_bid_in_full(stage):
    key = await stage.grant()
    unsigned = (await stage.simulate(key, stage.pay(1))).unsigned
    cheap = with_bounds(unsigned, prices=Bounds.of(unsigned).prices._replace(l1=RESERVE - 1))
    assert "must leave 2 STRK" in await rejection(stage, key, cheap)


async def test_a_key_outside_its_hours_cannot_burn_fees(stage):
    now = await stage.now()
    key = await stage.grant(valid_from=now + 2 * HOUR, valid_until=now + 3 * HOUR)
    unsigned = (await stage.simulate(key, stage.pay(1))).unsigned
    assert await rejection(stage, key, unsigned) == "key not started"
    stage.devnet.advance_time(5 * HOUR)
    assert await rejection(stage, key, unsigned) == "key expired"


async def test_validity_ends_at_its_second_though_validation_sees_the_hour(stage):
    stage.devnet.advance_time(HOUR - await stage.now() % HOUR)
    key = await stage.grant(valid_until=await stage.now() + 600)
    stage.devnet.advance_time(601)
    assert (await stage.refused(key, stage.pay(1))).limit is Limit.EXPIRED


async def test_a_signature_above_the_curves_order_is_refused(stage):
    """Only a tiny `s` leaves room in a felt to add the order, so the hash is chosen to give an `s` of one."""
    secret, k = grind(stage.secret), 5
    r = get_public_key(k)
    digest = (k - r * secret) % CURVE_ORDER
    for s, answer in [(1, b"VALID"), (1 + CURVE_ORDER, b"")]:
        assert (await stage.chain.read(stage.own("is_valid_signature", digest, 2, r, s))).lstrip(b"\0") == answer


async def test_a_token_must_have_a_cap_even_to_be_sent_nothing(stage):
    key = await stage.grant()
    await stage.succeeds(key, stage.pay(1))
    await stage.adjust(key, caps={})
    assert (await stage.refused(key, stage.pay(0))).limit is Limit.NO_CAP


async def test_a_capped_token_must_give_a_balance(stage):
    not_a_token = stage.devnet.rpc("devnet_getPredeployedAccounts")[0]["address"]
    key = await stage.grant(caps={f"0x{int(not_a_token, 16):064x}": Rate(1, DAY)}, rules=stage.rules())
    assert "does not give a balance" in await reason(stage, key, stage.take_out(0))


async def test_a_position_is_watched_in_the_calls_of_other_rules(stage):
    await stage.succeeds(stage.owner, Approve(token=stage.usdc, spender=stage.protocol, units=USDC))
    rules = (*stage.rules(), Rule(puppet(stage.devnet, fee=5), selector("act"), position=stage.usdc))
    refusal = await stage.refused(await stage.grant(caps={}, rules=rules), stage.put_in(1))
    assert (refusal.limit, refusal.subject) == (Limit.NO_CAP, stage.usdc)


async def test_a_rule_opens_one_function_of_one_contract_and_needs_its_pinned_felt(stage):
    key = await stage.grant(rules=(Rule(stage.protocol, selector("act"), (Pin(32 * 20, 0),)),))
    for call, words in [
        (invoke(puppet(stage.devnet, fee=5), "act"), "call not allowed"),
        (invoke(stage.protocol, "fail", 0), "call not allowed"),
        (stage.take_out(0), "arguments not allowed"),
    ]:
        assert await reason(stage, key, call) == words


async def test_a_key_is_told_that_it_cannot_call_the_account(stage):
    assert await reason(stage, await stage.grant(), stage.account.revoke_all()) == "self call"


async def test_a_label_comes_first_and_is_the_accounts_own(stage):
    assert "bad label" in await reason(stage, stage.owner, stage.pay(1), stage.own("label", 0, 1, 0))
    foreign = [message(stage.protocol, "label", 0, 1, 0)]
    bounds = Bounds.of((await stage.simulate(stage.owner, stage.pay(1))).unsigned)
    unsigned = invocation(stage.network.chain_id, stage.address, foreign, bounds)
    _, receipt = await stage.send(stage.owner, unsigned)
    assert (await stage.chain.explain(receipt, unsigned)).reason == "the contract has no such function"


async def test_only_a_granted_key_is_revoked_and_the_owner_is_none(stage):
    assert await reason(stage, stage.owner, stage.account.revoke(stage.bob)) == "unknown key"
    for public_key in ("0x0", stage.owner.actor.public_key):
        grant = stage.account.grant(public_key, await stage.limits())
        assert "cannot be a key" in await reason(stage, stage.owner, grant)


async def test_limits_that_the_account_cannot_store_are_refused(stage):
    usual, rate = await stage.limits(), Rate(1, DAY)
    act, tokens = selector("act"), [f"0x{number:064x}" for number in range(1, 34)]
    position = Rule(stage.protocol, act, position=stage.bob)
    for changes, words in [
        ({"valid_until": 2**40}, "expire before it starts"),
        ({"caps": {"0x0": rate}}, "cannot be a key or a token"),
        ({"caps": {"0x1": rate, "0x01": rate}}, "duplicate cap"),
        ({"caps": dict.fromkeys(tokens, rate)}, "at most 32 caps"),
        ({"rules": stage.rules() * 129}, "at most 128 rules"),
        ({"rules": (Rule(stage.protocol, act, (Pin(32, 0),) * 300),)}, "at most 1500 felts"),
        ({"rules": (position, Rule(stage.bob, act))}, "may not be given"),
    ]:
        assert words in await reason(stage, stage.owner, stage.account.grant(stage.bob, replace(usual, **changes)))


async def test_an_account_has_at_most_256_keys(stage):
    felts = limits_felts(await stage.limits(caps={}))
    for start in range(1, 257, 64):
        await stage.succeeds(stage.owner, *(stage.own("grant", key, *felts) for key in range(start, start + 64)))
    assert "at most 256 keys" in await reason(stage, stage.owner, stage.own("grant", 257, *felts))


async def test_an_address_denied_twice_is_listed_once(stage):
    await stage.succeeds(stage.owner, *[stage.account.set_denied(stage.bob, True)] * 2)
    assert await stage.account.denylist() == [stage.bob]


async def test_a_call_with_no_transfer_is_one_send_until_the_send_count_is_lifted(stage):
    key = await stage.grant(rules=stage.rules(), sends=Rate(1, DAY))
    await stage.succeeds(key, stage.take_out(0))
    assert await reason(stage, key, stage.take_out(0)) == "sends exceeded"
    await stage.adjust(key)
    assert (await stage.standing(key)).sends is None


async def test_an_amount_beyond_128_bits_is_over_every_cap(stage):
    key = await stage.grant(rules=stage.rules())
    assert await reason(stage, key, Approve(token=stage.usdc, spender=stage.protocol, units=2**128)) == "cap exceeded"


async def test_nothing_is_forgotten_when_a_longer_window_finds_every_bucket_in_use(stage):
    key = await stage.grant(caps={stage.usdc: Rate(100, 4 * HOUR)})
    for _ in range(5):
        await stage.succeeds(key, stage.pay(5))
        stage.devnet.advance_time(HOUR - 600)
        await stage.succeeds(key, stage.pay(5))
        stage.devnet.advance_time(610)
    await stage.adjust(key, caps={stage.usdc: Rate(100, DAY)})
    await stage.succeeds(key, stage.pay(5))
    assert await stage.left(key) == 45
