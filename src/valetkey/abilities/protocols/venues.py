"""Finding a venue by its name or address, and all those where the account may have a position."""

import asyncio
from collections.abc import Iterable

from valetkey.abilities.protocols import contracts_of
from valetkey.abilities.protocols.aave import Aave
from valetkey.abilities.protocols.lido import Lido
from valetkey.abilities.protocols.staking import StakingPool
from valetkey.abilities.protocols.vault import Vault
from valetkey.abilities.protocols.venue import Position, Venue
from valetkey.abilities.reader import Reader
from valetkey.core.addresses import looks_like_address
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network


def shipped_venues(network: Network) -> list[Venue]:
    return [venue for name in network.protocols if (venue := _shipped(network, name))]


def protocol_name(network: Network, text: str) -> str:
    """In its one spelling: a shipped protocol's name, also for the address of one of its contracts, or an address."""
    if not looks_like_address(text):
        contracts_of(network, name := text.strip().lower())
        return name
    if not network.protocols:
        raise no_protocols(network)
    address = network.parse_address(text)
    return next((name for name, roles in network.protocols.items() if address in roles.values()), address)


def no_protocols(network: Network) -> ValetkeyError:
    message = f"Protocols are not available on {network.name}."
    return ValetkeyError(Code.NOT_SUPPORTED, message, "Sending, approving, revoking, batches and schedules are.")


async def venue_named(chain: Reader, text: str) -> Venue:
    name = protocol_name(chain.network, text)
    if not looks_like_address(name):
        if venue := _shipped(chain.network, name):
            return venue
        raise ValetkeyError(Code.INVALID_INTENT, f"{name} holds no deposits.")
    if venue := await _venue_at(chain, name):
        return venue
    message = f"There is no ERC-4626 vault and no StakingRewards pool at {name} on {chain.network.name}."
    raise ValetkeyError(Code.INVALID_INTENT, message)


async def venues_in_use(chain: Reader, also: Iterable[str] = ()) -> list[Venue]:
    """The shipped ones, and those that the account has approved, as every deposit does."""
    if not (protocols := chain.network.protocols):
        return []
    shipped = {address for roles in protocols.values() for address in roles.values()}
    addresses = {*also, *(spender for _, spender in await chain.approvals())} - shipped
    found = await asyncio.gather(*(_venue_at(chain, address) for address in sorted(addresses)))
    return [*shipped_venues(chain.network), *filter(None, found)]


async def positions_in(chain: Reader, venues: Iterable[Venue]) -> list[Position]:
    found = await asyncio.gather(*(venue.positions(chain) for venue in venues))
    return [position for positions in found for position in positions]


def _shipped(network: Network, name: str) -> Venue | None:
    roles = network.protocols[name]
    match name:
        case "aave":
            return Aave(roles["pool"])
        case "lido":
            return Lido(roles["steth"], roles["withdrawal_queue"])
        case "vault":
            return Vault(name, roles["vault"])
        case "staking":
            return StakingPool(name, roles["pool"])
    return None


async def _venue_at(chain: Reader, address: str) -> Venue | None:
    kinds = Vault(address, address), StakingPool(address, address)
    assets = await asyncio.gather(*(venue.asset(chain) for venue in kinds))
    return next((venue for venue, asset in zip(kinds, assets, strict=True) if asset), None)
