"""Collecting what waits for the account."""

from pydantic import Field

from valetkey.abilities.action import ActionParams, BuiltIn
from valetkey.abilities.base import Success
from valetkey.abilities.builder import Builder
from valetkey.abilities.protocols.venues import no_protocols, protocol_name, venue_named, venues_in_use
from valetkey.abilities.reader import Reader
from valetkey.core.intents import Name
from valetkey.core.tokens import Amount


class ClaimParams(ActionParams):
    protocol: Name | None = Field(default=None, description='"lido", or a staking pool\'s address. By default, all.')


class Claimed(Success):
    amounts: tuple[Amount, ...]
    """Rewards grow until the block, so these are the least."""


class Claim(BuiltIn[ClaimParams]):
    """Collect staking rewards, and Lido withdrawals that have finished, into the account."""

    name = "claim"

    async def execute(self, params: ClaimParams, chain: Builder) -> Claimed:
        chain.constrain(params.deadline, params.max_gas)
        venues = [await venue_named(chain, params.protocol)] if params.protocol else await venues_in_use(chain)
        amounts = tuple([amount for venue in venues for amount in await venue.claim(chain)])
        if not amounts:
            chain.note("No rewards and no finished withdrawals wait for the account.")
        return Claimed(amounts=amounts)

    async def essence(self, params: ClaimParams, chain: Reader) -> object:
        if not chain.network.protocols:
            raise no_protocols(chain.network)
        return params.protocol and protocol_name(chain.network, params.protocol)
