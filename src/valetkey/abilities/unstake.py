"""Leaving Lido or a StakingRewards pool."""

from pydantic import Field

from valetkey.abilities.placing import Exit, PlacingParams
from valetkey.core.intents import Name


class UnstakeParams(PlacingParams):
    protocol: Name | None = Field(
        default=None, description='"lido", or a StakingRewards pool\'s address. Needed if several hold a stake.'
    )


class Unstake(Exit[UnstakeParams]):
    """Take a stake back. "all" also claims rewards and finished withdrawals. Lido pays days later, through `claim`."""

    name = "unstake"
    is_staking = True
