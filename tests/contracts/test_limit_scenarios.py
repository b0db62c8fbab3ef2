"""The limits mean the same on both chain families: each scenario runs against both contracts."""

from dataclasses import replace

import pytest

from tests.contracts.stage import DAY, HOUR, USDC, staged
from tests.contracts.stages import EvmStage, StarknetStage
from valetkey.core.calls import Approve, payment_id
from valetkey.core.limits import Limit, Rate


@pytest.fixture(params=[("local", EvmStage), ("local-starknet", StarknetStage)], ids=["evm", "starknet"])
async def stage(request):
    async with staged(*request.param) as ready:
        yield ready


async def denial(stage, key, *calls, **options):
    refusal = await stage.refused(key, *calls, **options)
    return refusal.limit, refusal.subject


def approve(stage, units, spender=None):
    return Approve(token=stage.usdc, spender=spender or stage.protocol, units=units)


async def test_a_grant_reads_back_as_it_was_given(stage):
    key = stage.new_key()
    caps = {stage.usdc: Rate(100 * USDC, DAY), stage.coin: Rate(10**18, HOUR)}
    limits = await stage.limits(
        name="käyttö", caps=caps, sends=Rate(5, HOUR), recipients=(stage.alice, stage.bob), rules=stage.rules(7)
    )
    await stage.succeeds(stage.owner, stage.account.grant(key.actor.public_key, limits))
    (granted,) = await stage.account.keys()
    assert (granted.public_key, granted.limits) == (key.actor.public_key, limits)
    assert {token: meter.left for token, meter in granted.standing.caps.items()} == {
        stage.usdc: 100 * USDC,
        stage.coin: 10**18,
    }
    assert (granted.standing.sends.left, granted.standing.has_recipients) == (5, True)


async def test_a_cap_holds_to_the_unit(stage):
    key = await stage.grant()
    await stage.succeeds(key, stage.pay(60 * USDC))
    assert await denial(stage, key, stage.pay(40 * USDC + 1)) == (Limit.CAP, stage.usdc)
    await stage.succeeds(key, stage.pay(40 * USDC))
    assert await denial(stage, key, stage.pay(1)) == (Limit.CAP, stage.usdc)
    assert await stage.balance(holder=stage.alice) == 100 * USDC


async def test_round_amounts_add_up_exactly(stage):
    key = await stage.grant(caps={stage.usdc: Rate(100 * USDC, DAY), stage.coin: Rate(10**18, DAY)})
    await stage.succeeds(key, *[stage.pay(2 * USDC)] * 50)
    for _ in range(10):
        await stage.succeeds(key, stage.pay(10**17, token=stage.coin))
    assert (await stage.left(key), await stage.left(key, stage.coin)) == (0, 0)


async def test_no_span_of_one_window_sees_more_than_the_cap(stage):
    key = await stage.grant()
    stage.devnet.advance_time(DAY - 60)
    await stage.succeeds(key, stage.pay(100 * USDC))
    # Where a calendar would begin a new day, and just before the rolling one ends.
    for seconds in (120, DAY - 300):
        stage.devnet.advance_time(seconds)
        assert await denial(stage, key, stage.pay(1)) == (Limit.CAP, stage.usdc)
    stage.devnet.advance_time(181)
    await stage.succeeds(key, stage.pay(100 * USDC))


async def test_spends_free_up_one_by_one(stage):
    key = await stage.grant()
    for _ in range(4):
        await stage.succeeds(key, stage.pay(25 * USDC))
        stage.devnet.advance_time(6 * HOUR + 60)
    meter = (await stage.standing(key)).caps[stage.usdc]
    assert (meter.left, [hold.amount for hold in meter.holds]) == (25 * USDC, [25 * USDC] * 3)
    stage.devnet.advance_time(meter.fits_at(50 * USDC) - await stage.now())
    await stage.succeeds(key, stage.pay(50 * USDC))


async def test_a_token_with_no_cap_cannot_leave(stage):
    key = await stage.grant()
    assert await denial(stage, key, stage.pay(1, token=stage.coin)) == (Limit.NO_CAP, stage.coin)


async def test_a_key_works_only_from_its_start_until_its_end(stage):
    now = await stage.now()
    key = await stage.grant(valid_from=now + 600, valid_until=now + 1200)
    assert await denial(stage, key, stage.pay(1)) == (Limit.NOT_STARTED, None)
    stage.devnet.advance_time(601)
    await stage.succeeds(key, stage.pay(1))
    stage.devnet.advance_time(600)
    assert await denial(stage, key, stage.pay(1)) == (Limit.EXPIRED, None)


async def test_each_transfer_is_one_send_and_the_owner_can_reset_the_count(stage):
    key = await stage.grant(sends=Rate(3, HOUR))
    assert await denial(stage, key, *[stage.pay(1)] * 4) == (Limit.SEND_COUNT, None)
    await stage.succeeds(key, stage.pay(1), stage.pay(1))
    await stage.succeeds(key, stage.pay(1))
    assert await denial(stage, key, stage.pay(1)) == (Limit.SEND_COUNT, None)
    await stage.succeeds(stage.owner, stage.account.reset_sends(key.actor.public_key))
    await stage.succeeds(key, *[stage.pay(1)] * 3)
    assert await stage.left(key) == 100 * USDC - 6


async def test_only_listed_recipients_are_paid(stage):
    key = await stage.grant(recipients=(stage.alice,))
    assert await denial(stage, key, stage.pay(1), stage.pay(1, stage.bob)) == (Limit.RECIPIENT, stage.bob)
    await stage.adjust(key, recipients=(stage.bob,))
    await stage.succeeds(key, stage.pay(1, stage.bob))
    assert await denial(stage, key, stage.pay(1)) == (Limit.RECIPIENT, stage.alice)


async def test_the_denylist_binds_keys_and_outlives_revoke_all(stage):
    await stage.succeeds(stage.owner, stage.account.set_denied(stage.bob, True))
    await stage.succeeds(stage.owner, stage.account.set_denied(stage.protocol, True))
    await stage.succeeds(stage.owner, stage.account.revoke_all())
    key = await stage.grant(rules=stage.rules())
    assert await denial(stage, key, stage.pay(1, stage.bob)) == (Limit.DENYLIST, stage.bob)
    assert await denial(stage, key, stage.put_in(1)) == (Limit.DENYLIST, stage.protocol)
    assert await denial(stage, key, approve(stage, 1)) == (Limit.DENYLIST, stage.protocol)
    await stage.succeeds(stage.owner, stage.pay(1, stage.bob))
    await stage.succeeds(stage.owner, stage.account.set_denied(stage.bob, False))
    assert await stage.account.denylist() == [stage.protocol]
    await stage.succeeds(key, stage.pay(1, stage.bob))


async def test_a_change_of_limits_forgets_nothing(stage):
    key = await stage.grant()
    await stage.succeeds(key, stage.pay(80 * USDC))
    await stage.adjust(key, caps={stage.usdc: Rate(50 * USDC, DAY)})
    assert await denial(stage, key, stage.pay(1)) == (Limit.CAP, stage.usdc)
    await stage.adjust(key, caps={})
    assert await denial(stage, key, stage.pay(1)) == (Limit.NO_CAP, stage.usdc)
    stage.devnet.advance_time(2 * HOUR)
    await stage.adjust(key, caps={stage.usdc: Rate(100 * USDC, HOUR)})
    assert await stage.left(key) == 100 * USDC
    await stage.adjust(key, caps={stage.usdc: Rate(200 * USDC, DAY)})
    assert await denial(stage, key, stage.pay(120 * USDC + 1)) == (Limit.CAP, stage.usdc)
    await stage.succeeds(key, stage.pay(120 * USDC))


async def test_a_spend_under_a_shortened_window_does_not_erase_what_came_before(stage):
    key = await stage.grant()
    for _ in range(2):
        await stage.succeeds(key, stage.pay(40 * USDC))
        stage.devnet.advance_time(7 * HOUR)
    await stage.adjust(key, caps={})
    await stage.adjust(key, caps={stage.usdc: Rate(100 * USDC, HOUR)})
    for _ in range(2):
        await stage.succeeds(key, stage.pay(5 * USDC))
        stage.devnet.advance_time(HOUR // 3)
    assert await stage.left(key) == 90 * USDC
    await stage.adjust(key)
    assert await stage.left(key) == 10 * USDC
    assert await denial(stage, key, stage.pay(10 * USDC + 1)) == (Limit.CAP, stage.usdc)
    stage.devnet.advance_time(17 * HOUR)
    assert await stage.left(key) == 90 * USDC


@pytest.mark.parametrize("everyone", [False, True], ids=["one", "all"])
async def test_a_revoked_key_is_refused_and_a_new_grant_inherits_nothing(stage, everyone):
    other = await stage.grant()
    key = await stage.grant(recipients=(stage.alice,), rules=stage.rules())
    await stage.succeeds(key, stage.pay(70 * USDC))
    revoke = stage.account.revoke_all() if everyone else stage.account.revoke(key.actor.public_key)
    await stage.succeeds(stage.owner, revoke)
    assert await denial(stage, key, stage.pay(1)) == (Limit.KEY, None)
    assert [each.public_key for each in await stage.account.keys()] == ([] if everyone else [other.actor.public_key])
    await stage.grant(key, recipients=(stage.bob,))
    assert await stage.left(key) == 100 * USDC
    assert await denial(stage, key, stage.pay(1)) == (Limit.RECIPIENT, stage.alice)
    assert await denial(stage, key, stage.put_in(1)) == (Limit.CALL, stage.protocol)


async def test_a_key_cannot_manage_the_account(stage):
    key = await stage.grant()
    wider = await stage.limits(caps={stage.usdc: Rate(10_000 * USDC, DAY)})
    for call in (stage.account.adjust(key.actor.public_key, wider), stage.account.revoke_all()):
        assert await denial(stage, key, call) == (Limit.CALL, None)
        assert await denial(stage, key, stage.pay(1), call) == (Limit.CALL, None)


async def test_calls_are_denied_unless_a_rule_and_its_pins_allow_them(stage):
    key = await stage.grant(rules=stage.rules(only_units=5 * USDC))
    assert await denial(stage, key, stage.increase_allowance(1)) == (Limit.CALL, stage.usdc)
    assert await denial(stage, key, approve(stage, 1, stage.bob)) == (Limit.CALL, stage.bob)
    assert await denial(stage, key, approve(stage, 6 * USDC), stage.put_in(6 * USDC)) == (Limit.CALL, stage.protocol)
    await stage.succeeds(key, approve(stage, 5 * USDC), stage.put_in(5 * USDC))
    assert await stage.left(key) == 95 * USDC


async def test_an_approval_counts_in_full_and_is_not_left_behind(stage):
    key = await stage.grant(rules=stage.rules())
    assert await denial(stage, key, approve(stage, 2**256 - 1)) == (Limit.CAP, stage.usdc)
    await stage.succeeds(key, approve(stage, 30 * USDC), stage.put_in(10 * USDC))
    assert (await stage.chain.allowance(stage.usdc, stage.protocol), await stage.left(key)) == (0, 70 * USDC)


async def test_a_pull_on_the_owners_allowance_counts_and_no_withdrawal_hides_it(stage):
    await stage.succeeds(stage.owner, approve(stage, 1000 * USDC), stage.put_in(200 * USDC))
    key = await stage.grant(rules=stage.rules())
    assert await denial(stage, key, stage.take_out(150 * USDC), stage.put_in(101 * USDC)) == (Limit.CAP, stage.usdc)
    await stage.succeeds(key, stage.put_in(60 * USDC), stage.take_out(150 * USDC))
    assert await stage.left(key) == 40 * USDC
    await stage.adjust(key, rules=stage.rules(), caps={stage.usdc: Rate(0, DAY)})
    assert await denial(stage, key, stage.put_in(1 * USDC)) == (Limit.CAP, stage.usdc)


async def test_the_owners_standing_allowances_can_be_found(stage):
    await stage.succeeds(stage.owner, approve(stage, 5))
    blocks = await stage.account.first_block(), (await stage.chain.head()).number
    assert await stage.account.approvals([stage.usdc], *blocks) == ({(stage.usdc, stage.protocol)}, blocks[1])
    assert await stage.chain.allowance(stage.usdc, stage.protocol) == 5


async def test_a_late_batch_is_refused(stage):
    key, deadline = await stage.grant(), await stage.now() + 300
    await stage.succeeds(key, stage.pay(1), deadline=deadline)
    stage.devnet.advance_time(301)
    for signer in (key, stage.owner):
        assert await denial(stage, signer, stage.pay(1), deadline=deadline) == (Limit.DEADLINE, None)


async def test_false_from_a_token_is_a_failure(stage):
    token = stage.false_token()
    key = await stage.grant(caps={token: Rate(100, DAY)})
    for signer in (key, stage.owner):
        refusal = await stage.refused(signer, stage.pay(10, token=token))
        assert (refusal.limit, refusal.reason) == (None, "the token answered false")
    assert await stage.left(key, token) == 100


async def test_grants_that_make_no_sense_are_refused(stage):
    key, usual = await stage.grant(), await stage.limits()
    for public_key, changes, words in [
        (key.actor.public_key, {}, "granted already"),
        (stage.bob, {"valid_until": usual.valid_from}, "expire before it starts"),
        (stage.bob, {"caps": {stage.usdc: Rate(1, 59)}}, "from 1 minute to 366 days"),
        (stage.bob, {"caps": {stage.usdc: Rate(1, 367 * DAY)}}, "from 1 minute to 366 days"),
        (stage.bob, {"caps": {stage.usdc: Rate(2**127, DAY)}}, "larger than the account can count"),
        (stage.bob, {"caps": {stage.address: Rate(1, DAY)}}, "cannot be a key or a token"),
        (stage.bob, {"rules": (stage.rule_for(stage.increase_allowance(1)),)}, "may not be given"),
        (stage.bob, {"rules": (stage.rule_for(stage.account.revoke_all()),)}, "may not be given"),
    ]:
        refusal = await stage.refused(stage.owner, stage.account.grant(public_key, replace(usual, **changes)))
        assert words in refusal.reason


async def test_every_spend_leaves_an_event_with_its_payment_id(stage):
    key = await stage.grant(rules=stage.rules())
    one, row_a, row_b, batch, owners = (payment_id(str(number)) for number in range(5))
    await stage.succeeds(key, stage.pay(1), id=one)
    await stage.succeeds(key, stage.pay(2, payment_id=row_a), stage.pay(3, stage.bob, payment_id=row_b))
    await stage.succeeds(key, approve(stage, 4 * USDC), stage.put_in(4 * USDC), id=batch)
    receipt = await stage.succeeds(stage.owner, stage.pay(5000 * USDC), id=owners)
    spends, who = [spend for spend in await stage.spends() if spend.token], key.actor.public_key
    assert [(each.public_key, each.payment_id, each.token, each.to, each.units) for each in spends] == [
        (who, one, stage.usdc, stage.alice, 1),
        (who, row_a, stage.usdc, stage.alice, 2),
        (who, row_b, stage.usdc, stage.bob, 3),
        (who, batch, stage.usdc, None, 4 * USDC),
        (None, owners, stage.usdc, stage.alice, 5000 * USDC),
    ]
    assert (spends[-1].tx_hash, spends[-1].block, spends[-1].timestamp) == (
        receipt.tx_hash,
        receipt.block,
        await stage.now(),
    )


async def test_closing_voids_every_key_for_good(stage):
    key = await stage.grant()
    await stage.account.tear_down(stage.owner)
    assert not (await stage.account.inspect()).ready
    assert (await stage.simulate(key, stage.pay(1))).refusal.limit is Limit.KEY
    await stage.succeeds(stage.owner, stage.pay(1))
    await stage.account.set_up(stage.owner, lambda _: None)
    assert await stage.account.keys() == []
    await stage.grant()
    assert await denial(stage, key, stage.pay(1)) == (Limit.KEY, None)
