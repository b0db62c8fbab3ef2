"""Larger payments wait for the owner."""

from pydantic import Field

from valetkey.abilities import Reader
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Limits
from valetkey.policies.base import Allow, Config, Deny, Policy, Proposal, Store
from valetkey.policies.texts import Texts, read_amount


class Thresholds(Config):
    amounts: Texts = Field(description='One for each token, like "50 USDC". Other tokens are not asked about.')


class Above(Deny):
    token: str
    asked: str
    threshold: str


class AskAbove(Policy[Thresholds]):
    """Have the owner approve any transaction that spends more than an amount, all its payments together."""

    name = "ask-above"

    async def on_grant(self, config: Thresholds, limits: Limits, chain: Reader) -> tuple[Thresholds, Limits]:
        amounts = [await read_amount(chain, text) for text in config.amounts]
        if len({amount.token.address for amount in amounts}) < len(amounts):
            raise ValetkeyError(Code.INVALID_INPUT, "A token can have only one amount.")
        return Thresholds(amounts=tuple(map(str, amounts))), limits

    async def precheck(self, config: Thresholds, proposal: Proposal, store: Store, chain: Reader) -> Allow | Above:
        for text in config.amounts:
            threshold = await read_amount(chain, text)
            asked = threshold.with_units(units := proposal.spends.get(threshold.token.address, 0))
            if units > threshold.units:
                return Above(
                    message=f"This spends {asked}, and anything above {threshold} needs the owner's approval.",
                    token=asked.token.symbol,
                    asked=asked.amount,
                    threshold=threshold.amount,
                )
        return Allow()

    def describe(self, config: Thresholds) -> str:
        return f"In this home, spending more than {' or '.join(config.amounts)} at once needs the owner's approval."
