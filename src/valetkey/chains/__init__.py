"""Nodes and account contracts, behind one protocol."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from valetkey.chains.protocol import Chain
    from valetkey.core.networks import Network

_CLASSES = {"evm": "valetkey.chains.evm.chain:EvmChain", "starknet": "valetkey.chains.starknet.chain:StarknetChain"}


def chain_class(network: Network) -> type[Chain]:
    """Imported only now, so that nobody waits for a family that they do not use."""
    kind: type[Chain] = resolve_name(_CLASSES[network.family])
    return kind
