"""A thief with a session key tries whatever the account might let through, while time passes. Seeded."""

import random
from dataclasses import replace

import pytest

from tests.contracts.stage import DAY, HOUR, USDC, staged
from tests.contracts.stages import StarknetStage
from valetkey.chains.starknet.calldata import as_message, encode, labelled
from valetkey.chains.starknet.fees import RESERVE, Bounds, Gas
from valetkey.chains.starknet.felts import invoke
from valetkey.chains.starknet.transactions import invocation
from valetkey.core.calls import Approve, payment_id
from valetkey.core.limits import Rate

STRK = 10**18
CAP, STRK_CAP, GAS, SENDS = Rate(100 * USDC, DAY), Rate(3 * STRK, 6 * HOUR), Rate(2 * STRK, DAY), Rate(8, 6 * HOUR)
STEPS = 120


class Thief:
    def __init__(self, stage, key, wider, dice):
        self.stage, self.key, self.wider, self.dice = stage, key, wider, dice

    def calls(self):
        stage, dice = self.stage, self.dice
        units = dice.choice([1, 5 * USDC, 20 * USDC, 34 * USDC, 60 * USDC, 100 * USDC])
        loot = stage.pay(1000 * USDC, stage.bob)
        approve = Approve(token=stage.usdc, spender=stage.protocol, units=units)
        allowed = [
            [stage.pay(units)],
            [stage.pay(dice.choice([STRK // 2, STRK, 2 * STRK]), token=stage.coin)],
            [stage.put_in(STRK, stage.coin)],
            [stage.put_in(units)],
            [stage.take_out(units), stage.put_in(units)],
            [stage.pay(units, stage.address), stage.pay(units)],
        ]
        forbidden = [
            [loot],
            [stage.pay(2**128 + 1)],
            [stage.pay(1, stage.bob)],
            [approve.replace(spender=stage.bob)],
            [stage.increase_allowance(units)],
            [invoke(stage.usdc, "transfer_from", int(stage.address, 16), int(stage.bob, 16), units, 0)],
            [self.wider],
            [stage.act(self.wider)],
            [stage.act(stage.own("__execute__", *encode([as_message(loot)])))],
        ]
        moves = (dice.choice(allowed if dice.random() < 0.8 else forbidden) for _ in range(dice.choice([1, 1, 2])))
        return [call for move in moves for call in move]

    def transaction(self, calls):
        bounds = Bounds.at(Gas(0, 30_000_000, 2000), Gas(10**9, 10**9, 10**9), keeps_reserve=True)
        bounds = replace(bounds, tip=self.dice.choice([0] * 6 + [10**10, 4 * 10**10]))
        messages = labelled(self.stage.address, calls, payment_id("theft"), None)
        return invocation(self.stage.network.chain_id, self.stage.address, messages, bounds)


def most_in_a_window(entries, window):
    return max(sum(amount for at, amount in entries if start <= at < start + window) for start, _ in entries)


@pytest.mark.parametrize("seed", [1, 2])
async def test_a_thief_gets_no_more_than_the_limits(seed):
    dice = random.Random(seed)
    async with staged("local-starknet", StarknetStage) as stage:
        # The owner has been careless: the protocol holds allowances, and funds that the key can take back.
        allowances = [Approve(token=token, spender=stage.protocol, units=2**127) for token in (stage.usdc, stage.coin)]
        await stage.succeeds(stage.owner, *allowances, stage.put_in(5000 * USDC))
        terms = {
            "caps": {stage.usdc: CAP, stage.coin: STRK_CAP},
            "gas": GAS,
            "sends": SENDS,
            "recipients": (stage.alice, stage.address),
            "rules": stage.rules(),
        }
        key = await stage.grant(**terms)
        wider = stage.account.adjust(key.actor.public_key, await stage.limits(caps={stage.usdc: Rate(10**12, 60)}))
        thief = Thief(stage, key, wider, dice)
        taken, fees, sends = {stage.usdc: [], stage.coin: []}, [], []

        for _ in range(STEPS):
            if dice.random() < 0.25:
                stage.devnet.advance_time(dice.choice([60, HOUR - 1, 3 * HOUR, 6 * HOUR, 13 * HOUR]))
            if dice.random() < 0.05:
                await stage.adjust(key, **terms)
            # The node runs a transaction at the time of the block before it.
            at, calls = await stage.now(), thief.calls()
            _, receipt = await stage.send(key, thief.transaction(calls))
            if receipt is None:
                continue
            fees.append((at, receipt.fee))
            if receipt.succeeded:
                sends.append((at, max(sum(call.kind == "transfer" for call in calls), 1)))
            for moved in receipt.moved:
                if moved.source == stage.address != moved.to:
                    taken[moved.token].append((at, moved.units))

        for entries, rate in [(taken[stage.usdc], CAP), (taken[stage.coin], STRK_CAP), (sends, SENDS), (fees, GAS)]:
            assert 0 < most_in_a_window(entries, rate.window) <= rate.amount
        # The thief did press against the cap, and it did free up.
        assert most_in_a_window(taken[stage.usdc], DAY) > 0.8 * CAP.amount
        assert sum(units for _, units in taken[stage.usdc]) > 2 * CAP.amount
        assert await stage.balance(holder=stage.bob) == 0
        assert await stage.balance(stage.coin) >= RESERVE
        (granted,) = await stage.account.keys()
        assert granted.limits.caps == terms["caps"]
