"""Staking with Lido or a StakingRewards pool."""

from pydantic import Field

from valetkey.abilities.action import TOKEN
from valetkey.abilities.placing import Entry, PlacingParams
from valetkey.core.intents import Name


class StakeParams(PlacingParams):
    token: Name = Field(description=TOKEN)
    protocol: Name | None = Field(
        default=None, description='"lido", or a StakingRewards pool\'s address. Needed if several can serve.'
    )


class Stake(Entry[StakeParams]):
    """Stake ETH with Lido, or a token in a staking pool. It needs no approval beforehand."""

    name = "stake"
    is_staking = True
