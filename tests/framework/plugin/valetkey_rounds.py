"""A plug-in package, which the tests build and install."""

from pydantic import Field

from valetkey.abilities import Ability, AmountText, Builder, Params, Success
from valetkey.policies import Allow, Config, Deny, Policy, Proposal, Store


class Round(Params):
    guests: list[str] = Field(description="Who gets one.")
    price: AmountText = "2"
    double: bool = False
    extras: dict[str, int] = {}
    key: str | None = None
    rpc_url: str | None = None


class Bought(Success):
    guests: int
    key: str | None


class BuyRound(Ability[Round]):
    """Pay each guest the price of a drink."""

    name = "buy-round"

    async def execute(self, params: Round, chain: Builder) -> Bought:
        usdc = await chain.token("USDC")
        for guest in params.guests:
            drinks = 1 + params.double + params.extras.get(guest, 0)
            chain.transfer(usdc, await chain.payee(guest), drinks * usdc.units(params.price))
        return Bought(guests=len(params.guests), key=params.key)


class Size(Config):
    most: int


class SmallParty(Policy[Size]):
    """Limit the payments in one transaction."""

    name = "small-party"

    def evaluate(self, config: Size, proposal: Proposal, store: Store) -> Allow | Deny:
        return Allow() if len(proposal.preview.payments) <= config.most else Deny(message="Too many guests.")
