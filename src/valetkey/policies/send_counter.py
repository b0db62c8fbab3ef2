"""At most so many sends in a rolling window, counted by the account contract."""

from dataclasses import replace

from pydantic import Field

from valetkey.abilities import Reader
from valetkey.core.limits import Limits, Rate
from valetkey.core.times import format_duration, parse_duration
from valetkey.policies.base import Allow, Config, Policy, Proposal, Store


class Count(Config):
    max_sends: int = Field(gt=0, description="How many sends. Each row of a payout or a batch is one.")
    window: str = Field(description='In any span of this length, like "1h".')


class SendCounterLimit(Policy[Count]):
    """Limit how often a key sends. The account contract keeps the count, which all abilities share."""

    name = "send-counter-limit"

    async def on_grant(self, config: Count, limits: Limits, chain: Reader) -> tuple[Count, Limits]:
        sends = Rate(config.max_sends, parse_duration(config.window))
        return config.replace(window=format_duration(sends.window)), replace(limits, sends=sends)

    async def precheck(self, config: Count, proposal: Proposal, store: Store, chain: Reader) -> Allow:
        # The contract has the only count: the simulation has asked it, and it refuses again when the send is mined.
        if meter := proposal.standing and proposal.standing.sends:
            chain.log(f"{meter.left} of {meter.limit} sends are left")
        return Allow()

    def describe(self, config: Count) -> str:
        return "Its sends are counted on chain, and `valetkey key reset` clears the count."
