"""Resolving an ENS name on the network where the payment is made."""

from valetkey.abilities.reader import Reader
from valetkey.chains.evm.abi import Function, to_address
from valetkey.core.addresses import keccak
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.previews import Payee
from valetkey.core.text import printable, quoted

RESOLVE = Function("resolve(bytes,bytes)", "(bytes,address)")
_RESOLVER = Function("resolver(bytes32)", "(address)")
_ADDR = Function("addr(bytes32)", "(address)")
_MAX_LABEL_BYTES = 255


async def resolve(chain: Reader, text: str) -> Payee:
    # An address that a name has on Ethereum may be a contract that nobody controls on another chain.
    if (contracts := chain.network.protocols.get("ens")) is None:
        message = f"{quoted(text)} looks like an ENS name, and ENS is not available on {chain.network.name}."
        raise ValetkeyError(Code.NOT_SUPPORTED, message, "Give an address, or add a contact.")
    name = _normalised(text)
    labels, node = [label.encode() for label in name.split(".")], bytes(32)
    for label in reversed(labels):
        node = keccak(node + keccak(label))
    found = None
    if universal := contracts.get("universal_resolver"):
        wire_name = b"".join(bytes([len(label)]) + label for label in (*labels, b""))
        if (answer := await chain.peek(RESOLVE, universal, wire_name, _ADDR.encode(node))) and answer[0]:
            found = _ADDR.results(answer[0])
    elif resolver := await chain.peek(_RESOLVER, contracts["registry"], node):
        found = await chain.peek(_ADDR, to_address(resolver[0]), node)
    if not found or not int(found[0], 16):
        raise ValetkeyError(
            Code.AMBIGUOUS_INTENT,
            f"The ENS name {quoted(name)} has no address on {chain.network.name}.",
            "Check its spelling, or give an address. Names that are kept off the chain are not looked up.",
        )
    return Payee(address=to_address(found[0]), name=name)


def _normalised(text: str) -> str:
    from ens_normalize import DisallowedSequence, ens_normalize

    try:
        name: str = ens_normalize(text)
    except DisallowedSequence as error:
        cause = printable(error.general_info)
        raise ValetkeyError(Code.INVALID_INTENT, f"{quoted(text)} is not a valid ENS name: {cause}.") from None
    if any(len(label.encode()) > _MAX_LABEL_BYTES for label in name.split(".")):
        raise ValetkeyError(Code.INVALID_INTENT, f"A part of an ENS name has at most {_MAX_LABEL_BYTES} bytes.")
    return name
