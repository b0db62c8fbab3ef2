"""The calls, views and call rules of each protocol that the built-in actions use."""

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network
from valetkey.core.text import quoted, suggestion


def contracts_of(network: Network, protocol: str) -> dict[str, str]:
    """Each of its contracts' addresses, by role."""
    if (contracts := network.protocols.get(protocol)) is None:
        others = suggestion(protocol, [name for name in network.protocols if name != "ens"])
        message = f"The protocol {quoted(protocol)} is not available on {network.name}."
        raise ValetkeyError(Code.NOT_SUPPORTED, message, others or None)
    return contracts
