"""Local chains: a node on this machine, with test money."""

from __future__ import annotations

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from valetkey.devnet.base import Devnet, DevnetStatus

if TYPE_CHECKING:
    from valetkey.core.networks import Network

__all__ = ["Devnet", "DevnetStatus", "open_devnet"]

_CLASSES = {"evm": "valetkey.devnet.anvil:AnvilDevnet", "starknet": "valetkey.devnet.starknet:StarknetDevnet"}


def open_devnet(network: Network, folder: Path) -> Devnet:
    """The local chain for `network` whose state lives in `folder`. Nothing is started or fetched yet."""
    kind: type[Devnet] = resolve_name(_CLASSES[network.family])
    return kind(network, folder)
