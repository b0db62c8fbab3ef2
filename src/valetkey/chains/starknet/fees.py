"""A transaction's resource bounds: how much of each kind of gas it may use, and at what price."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from valetkey.chains.protocol import Unsigned

RESERVE = 2 * 10**18
"""The STRK that session keys leave for a revoke. The account contract has the same figure."""
MOST_L2_GAS = 10**9
"""For one invocation: a little under what the protocol allows."""
RESOURCES = ("l1_gas", "l2_gas", "l1_data_gas")


class Gas(NamedTuple):
    """An amount, or a price, for each of `RESOURCES`."""

    l1: int
    l2: int
    data: int

    @classmethod
    def of_estimate(cls, estimate: dict[str, str], what: str) -> Self:
        return cls(*(int(estimate[f"{resource}_{what}"], 16) for resource in RESOURCES))


@dataclass(frozen=True, slots=True)
class Bounds:
    amounts: Gas
    prices: Gas
    tip: int = 0
    """For each unit of L2 gas, on top of its price."""

    @classmethod
    def at(cls, amounts: Gas, going: Gas, keeps_reserve: bool = False) -> Self:
        """With room for prices to rise: L2 gas moves slowly, and the other two follow Ethereum.

        A key is charged these bounds in full, so they are tight. Its one unit of L1 gas is priced at the reserve,
        which makes the sequencer refuse the transaction unless the account holds the reserve besides the fee.
        """
        prices = Gas(2 * going.l1, going.l2 * 5 // 4 + 1, 2 * going.data)
        if keeps_reserve:
            return cls(amounts._replace(l1=1), prices._replace(l1=RESERVE))
        return cls(amounts, prices)

    @classmethod
    def of(cls, unsigned: Unsigned) -> Self:
        bounds = [unsigned["resource_bounds"][resource] for resource in RESOURCES]
        amounts, prices = (
            Gas(*(int(each[key], 16) for each in bounds)) for key in ("max_amount", "max_price_per_unit")
        )
        return cls(amounts, prices, int(unsigned["tip"], 16))

    def fields(self) -> dict[str, Any]:
        bounds = {
            resource: {"max_amount": hex(amount), "max_price_per_unit": hex(price)}
            for resource, amount, price in zip(RESOURCES, self.amounts, self.prices, strict=True)
        }
        return {"resource_bounds": bounds, "tip": hex(self.tip)}

    @property
    def keeps_reserve(self) -> bool:
        return (self.amounts.l1, self.prices.l1) == (1, RESERVE)

    @property
    def most_fee(self) -> int:
        """As the account contract counts it."""
        total = sum(amount * price for amount, price in zip(self.amounts, self.prices, strict=True))
        return total + self.tip * self.amounts.l2 - (RESERVE if self.keeps_reserve else 0)

    def repriced(self, going: Gas, rivals: Sequence["Bounds"], fee_limit: int) -> "Bounds | None":
        """The sequencer replaces a transaction if both the tip and the price of L2 gas are a tenth higher."""
        fresh = Bounds.at(self.amounts, going, self.keeps_reserve)
        least = max((_outbid(rival.prices.l2) for rival in rivals), default=0)
        tip = max([self.tip, *(max(_outbid(rival.tip), going.l2 // 10) for rival in rivals)])
        wanted = replace(fresh, prices=fresh.prices._replace(l2=max(fresh.prices.l2, least)), tip=tip)
        excess_price = -(-max(wanted.most_fee - fee_limit, 0) // self.amounts.l2)
        price = wanted.prices.l2 - excess_price
        return replace(wanted, prices=wanted.prices._replace(l2=price)) if price >= max(least, going.l2) else None


TRIAL = Bounds(Gas(10**6, MOST_L2_GAS, 10**6), Gas(1, 1, 1))
"""For simulations, in which no fee is charged."""


def _outbid(price: int) -> int:
    return price * 9 // 8 + 1
