"""What only the Cairo account has to guard: fees, the reserve, its entry points and its class."""

import json
import runpy
from copy import copy
from dataclasses import replace
from pathlib import Path

import pytest
from fast_stark_crypto.lib import sign
from starknet_py.common import create_sierra_compiled_contract
from starknet_py.hash.sierra_class_hash import compute_sierra_class_hash

from tests.contracts.stage import DAY, HOUR, USDC, staged
from tests.contracts.stages import StarknetStage, puppet
from valetkey.chains.protocol import Verdict
from valetkey.chains.starknet.calldata import as_message, encode
from valetkey.chains.starknet.classes import PLAIN_ACCOUNT, artifact
from valetkey.chains.starknet.fees import RESERVE, Bounds, Gas
from valetkey.chains.starknet.felts import invoke, selector
from valetkey.chains.starknet.transactions import StarkKey, declaration, grind
from valetkey.core.calls import Approve
from valetkey.core.limits import Limit, Pin, Rate, Rule

STRK = 10**18
SNIP6 = 0x2CECCEF7F994940B3962A6C67E0BA4FCD37DF7D131417C604F91E03CAECC1CD


@pytest.fixture
async def stage():
    async with staged("local-starknet", StarknetStage) as ready:
        yield ready


def with_bounds(unsigned, **changes):
    return {**unsigned, **replace(Bounds.of(unsigned), **changes).fields()}


async def rejection(stage, signer, unsigned):
    """Refused in validation, which costs the account nothing."""
    before = await stage.balance(stage.coin)
    answer, _ = await stage.send(signer, unsigned)
    assert (answer.verdict, await stage.balance(stage.coin)) == (Verdict.REJECTED, before)
    return answer.reason


def test_the_artifacts_reproduce():
    build = runpy.run_path(Path(__file__).parents[2] / "contracts/starknet/build.py")
    assert [path.name for path, text in build["artifacts"]().items() if path.read_text() != text] == []


async def test_the_worst_case_fee_is_charged_with_its_tip_even_for_a_revert(stage):
    key = await stage.grant()
    unsigned = with_bounds((await stage.simulate(key, stage.pay(101 * USDC))).unsigned, tip=10**10)
    bounds = Bounds.of(unsigned)
    worst = bounds.amounts.l2 * (bounds.prices.l2 + 10**10) + bounds.amounts.data * bounds.prices.data
    _, receipt = await stage.send(key, unsigned)
    assert not receipt.succeeded
    assert receipt.fee <= worst == stage.chain.contents(unsigned).fee
    assert (await stage.standing(key)).gas.left == 10 * STRK - worst


async def test_neither_a_tip_nor_a_price_gets_past_the_gas_budget(stage):
    key = await stage.grant()
    unsigned = (await stage.simulate(key, stage.pay(1))).unsigned
    prices, steep = Bounds.of(unsigned).prices, 10 * STRK // Bounds.of(unsigned).amounts.l2 + 1
    for changes in (
        {"tip": steep},
        {"prices": prices._replace(l2=steep)},
        {"prices": prices._replace(data=STRK // 50)},
    ):
        assert await rejection(stage, key, with_bounds(unsigned, **changes)) == "gas budget exceeded"


async def test_a_fee_is_held_for_a_whole_window_though_validation_sees_only_the_hour(stage):
    key = await stage.grant(gas=Rate(STRK, DAY))
    stage.devnet.advance_time(2 * HOUR - await stage.now() % HOUR - 120)
    unsigned = (await stage.simulate(key, stage.pay(1))).unsigned
    dear = with_bounds(unsigned, tip=(STRK - Bounds.of(unsigned).most_fee) // Bounds.of(unsigned).amounts.l2)
    assert (await stage.send(key, dear))[1].succeeded
    stage.devnet.advance_time(DAY - 60)
    assert (await stage.refused(key, stage.pay(1))).limit is Limit.GAS
    stage.devnet.advance_time((await stage.standing(key)).gas.next_release.frees_at - await stage.now())
    await stage.succeeds(key, stage.pay(1))


async def test_a_key_cannot_send_the_reserve(stage):
    key = await stage.grant(caps={stage.coin: Rate(1000 * STRK, DAY)})
    held = await stage.balance(stage.coin)
    assert "must leave 2 STRK" in (await stage.refused(key, stage.pay(held - RESERVE, token=stage.coin))).reason
    await stage.succeeds(key, stage.pay(held, token=stage.coin), sweep=True)
    assert RESERVE <= await stage.balance(stage.coin) < RESERVE + STRK // 100


async def test_a_key_cannot_burn_the_reserve_in_fees_and_the_owner_can_still_revoke(stage):
    key = await stage.grant()
    await stage.succeeds(stage.owner, stage.pay(await stage.balance(stage.coin) - RESERVE, token=stage.coin))
    simulation = await stage.simulate(key, stage.pay(1))
    assert "must leave 2 STRK" in simulation.refusal.reason
    assert "balance" in await rejection(stage, key, simulation.unsigned)
    amounts = Bounds.of(simulation.unsigned).amounts._replace(l1=0)
    assert "must leave 2 STRK" in await rejection(stage, key, with_bounds(simulation.unsigned, amounts=amounts))
    await stage.succeeds(stage.owner, stage.account.revoke_all(), urgent=True)


async def test_a_signature_must_be_the_signers_own(stage):
    key = await stage.grant()
    unsigned = (await stage.simulate(key, stage.pay(1))).unsigned
    for poses_as in (key, stage.owner):
        forger = stage.new_key()
        forger.actor = poses_as.actor
        assert "bad signature" in await rejection(stage, forger, unsigned)
    assert "bad signature" in await rejection(stage, key, {**unsigned, "chain_id": "0x534e5f4d41494e"})
    key.actor = stage.owner.actor
    assert "bad signature" in await rejection(stage, key, unsigned)


async def test_only_the_owner_signs_messages_and_declares(stage):
    secret = b"\x07" * 32
    key = await stage.grant(StarkKey(grind(secret), is_owner=False))

    async def is_valid(*signature):
        answer = await stage.chain.read(stage.own("is_valid_signature", 1234, len(signature), *signature))
        return answer.lstrip(b"\0") == b"VALID"

    r, s = sign(grind(stage.secret), 1234)
    assert await is_valid(r, s)
    assert not await is_valid(r, s + 1)
    assert not await is_valid(*sign(grind(secret), 1234))
    assert not await is_valid(int(key.actor.public_key, 16), *sign(grind(secret), 1234))

    assert await stage.chain.read(stage.own("supports_interface", SNIP6)) == (1).to_bytes(32)

    # A class that the node has not seen: the token's, with another word in its ABI.
    contract = copy(artifact("TestUsdc"))
    sierra = contract.sierra()
    sierra["abi"] = sierra["abi"].replace("holder", f"holder_{stage.address[-8:]}")
    contract.sierra = lambda: sierra
    contract.class_hash = compute_sierra_class_hash(create_sierra_compiled_contract(json.dumps(sierra)))
    bounds = Bounds.at(Gas(0, 10**9, 1000), Gas(10**9, 10**9, 10**9), keeps_reserve=True)
    unsigned = declaration(stage.network.chain_id, stage.address, contract, bounds)
    assert "bad signature" in await rejection(stage, key, unsigned)
    assert (await stage.send(stage.owner, unsigned))[1].succeeded


async def test_no_contract_can_enter_the_account_as_a_transaction(stage):
    theft = stage.own("__execute__", *encode([as_message(stage.pay(500 * USDC))]))
    as_transaction = invoke(stage.protocol, "act_as_transaction", *encode([as_message(theft)])[1:], 2, 1, 1)
    key = await stage.grant(rules=(*stage.rules(), stage.rule_for(as_transaction)))
    for call, words in [
        (as_transaction, "not a v3 transaction"),
        # The protocol itself refuses a plain call to `__execute__`.
        (stage.act(theft), "Invalid argument"),
        (stage.act(stage.own("__validate__", 0)), "not a v3 transaction"),
    ]:
        assert words in (await stage.refused(key, call)).reason


async def test_no_contract_can_manage_the_account(stage):
    key = await stage.grant(rules=stage.rules())
    public_key, limits = key.actor.public_key, await stage.limits()
    for call in [
        stage.account.grant(stage.bob, limits),
        stage.account.adjust(public_key, limits),
        stage.account.reset_sends(public_key),
        stage.account.revoke(public_key),
        stage.account.revoke_all(),
        stage.account.set_denied(stage.bob, False),
        stage.own("reset"),
        stage.own("upgrade", PLAIN_ACCOUNT),
        stage.own("add_passkey", 1, 1, 0, 1, 0),
        stage.own("remove_passkey", 1, 0),
    ]:
        assert "owner only" in (await stage.simulate(key, stage.act(call))).refusal.reason
    # Inside the owner's own transaction, the signature alone would let a change of class through.
    change = stage.act(stage.own("upgrade", PLAIN_ACCOUNT))
    assert "owner only" in (await stage.simulate(stage.owner, change)).refusal.reason


async def test_a_callee_cannot_pose_as_a_limit(stage):
    forged = invoke(stage.protocol, "fail", 2, int.from_bytes(b"valetkey: cap exceeded"), int(stage.usdc, 16))
    refusal = await stage.refused(await stage.grant(rules=(stage.rule_for(forged),)), forged)
    assert (refusal.limit, refusal.reason) == (None, 'a contract said "valetkey: cap exceeded"')


async def test_strk_is_watched_with_no_cap(stage):
    await stage.succeeds(stage.owner, Approve(token=stage.coin, spender=stage.protocol, units=STRK))
    refusal = await stage.refused(await stage.grant(rules=stage.rules()), stage.put_in(1, stage.coin))
    assert (refusal.limit, refusal.subject) == (Limit.NO_CAP, stage.coin)


async def test_what_a_token_takes_on_top_is_charged(stage):
    token = stage.odd_token(fee=5)
    key = await stage.grant(caps={token: Rate(100, DAY)})
    assert (await stage.refused(key, stage.pay(96, token=token))).limit is Limit.CAP
    await stage.succeeds(key, stage.pay(40, token=token), stage.pay(40, token=token))
    assert await stage.left(key, token) == 10


async def test_a_position_leaves_only_through_its_own_rule(stage):
    other = puppet(stage.devnet, fee=5)
    rules = (replace(stage.rules()[0], position=stage.usdc), Rule(other, selector("act")))
    key = await stage.grant(caps={}, rules=rules)
    await stage.succeeds(key, Approve(token=stage.usdc, spender=stage.protocol, units=7), stage.put_in(7))
    for call in (stage.pay(1), Approve(token=stage.usdc, spender=other, units=1)):
        assert (await stage.refused(key, call)).limit is Limit.NO_CAP


async def test_malformed_calls_are_refused(stage):
    key, alice = await stage.grant(), int(stage.alice, 16)
    for arguments in [(alice, 1), (alice, 1, 0, 0), (alice, 2**128, 0)]:
        assert (await stage.refused(key, invoke(stage.usdc, "transfer", *arguments))).limit is Limit.CALL
    assert (await stage.refused(key, stage.pay(1), stage.own("label", 0, 1, 0))).limit is Limit.CALL
    assert "bad label" in (await stage.refused(stage.owner, stage.own("label", 0, 1, 2, 5, 6))).reason


async def test_rules_that_would_open_a_way_round_a_cap_are_refused(stage):
    usual = await stage.limits()
    named = ("transfer", "approve", "transferFrom", "increaseAllowance", "multicall", "execute_from_outside_v2")
    for rule, words in [
        *((Rule(stage.protocol, selector(name)), "may not be given") for name in named),
        (Rule(stage.coin, selector("lock_and_delegate")), "may not be given"),
        (Rule(stage.usdc, selector("anything_else")), "may not be given"),
        (Rule(stage.protocol, selector("act"), position=stage.coin), "may not be given"),
        (Rule(stage.protocol, selector("act"), (Pin(32, value=3, mask=1),)), "bad pin"),
    ]:
        grant = stage.account.grant(stage.bob, replace(usual, rules=(rule,)))
        assert words in (await stage.simulate(stage.owner, grant)).refusal.reason


async def test_a_grant_has_a_largest_size_that_still_works(stage):
    crowd = tuple(f"0x{2**250 + number:064x}" for number in range(257))
    grant = stage.account.grant(stage.bob, await stage.limits(recipients=crowd))
    assert (await stage.simulate(stage.owner, grant)).refusal.reason == "the account takes at most 256 recipients"
    await stage.succeeds(await stage.grant(recipients=crowd[1:]), stage.pay(1, crowd[-1]))
