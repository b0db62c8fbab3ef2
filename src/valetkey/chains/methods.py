"""Telling which function a call runs, from the name that a person gives it."""

import re
from functools import cache

from valetkey.core.addresses import keccak
from valetkey.core.calls import Call, Invoke, Transfer
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network
from valetkey.core.text import quoted

_SWAP = "(address,address,uint24,address,uint256,uint256,uint160)"
_ROUTE = "(bytes,address,uint256,uint256)"
# An EVM selector is hashed from the argument types too, so a bare name can only stand for signatures that are known.
_COMMON = {
    "transfer": ("address,uint256",),
    "transferFrom": ("address,address,uint256",),
    "safeTransferFrom": (
        "address,address,uint256",
        "address,address,uint256,bytes",
        "address,address,uint256,uint256,bytes",
    ),
    "approve": ("address,uint256", "address,address,uint160,uint48"),
    "increaseAllowance": ("address,uint256",),
    "setApprovalForAll": ("address,bool",),
    "permit": (
        "address,address,uint256,uint256,uint8,bytes32,bytes32",
        "address,address,uint256,uint256,bool,uint8,bytes32,bytes32",
    ),
    "transferOwnership": ("address",),
    "multicall": ("bytes[]", "uint256,bytes[]", "bytes32,bytes[]"),
    "deposit": ("", "uint256", "uint256,address", "address,uint256,address,uint16"),
    "withdraw": ("uint256", "address,uint256,address", "uint256,address,address"),
    "redeem": ("uint256,address,address",),
    "supply": ("address,uint256,address,uint16",),
    "borrow": ("address,uint256,uint256,uint16,address",),
    "stake": ("uint256",),
    "submit": ("address",),
    "exactInputSingle": (_SWAP,),
    "exactOutputSingle": (_SWAP,),
    "exactInput": (_ROUTE,),
    "exactOutput": (_ROUTE,),
}
_METHOD = re.compile(r"([A-Za-z_$][\w$]*)(\(.*\))?", re.ASCII)


def methods_named(network: Network, text: str) -> list[str]:
    """The methods that a selector, a signature or a name stands for, each as `calls_method` takes it."""
    text, is_evm = text.strip(), network.family == "evm"
    if re.fullmatch(r"0x[0-9a-f]{8}" if is_evm else r"0x[0-9a-f]{55,64}", text.lower()):
        return [text.lower() if is_evm else f"0x{int(text, 16):064x}"]
    if match := _METHOD.fullmatch(text):
        name, arguments = match.groups()
        if not is_evm:
            # Cairo tokens offer each function in both spellings.
            camel = re.sub(r"(?<=[a-z])_([a-z])", lambda found: found[1].upper(), name)
            snake = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
            return list(dict.fromkeys([name, camel, snake]))
        if arguments and (types := _canonical(arguments)):
            return [name + types]
        for known, overloads in _COMMON.items() if not arguments else ():
            if known.lower() == name.lower():
                return [f"{known}({types})" for types in overloads]
    example = "borrow(address,uint256)" if is_evm else "borrow"
    raise ValetkeyError(Code.INVALID_INPUT, f"Which function is {quoted(text)}?", f'Write it like "{example}".')


def calls_method(network: Network, call: Call, method: str) -> bool:
    is_evm = network.family == "evm"
    if isinstance(call, Invoke):
        return call.data.lower().startswith(_selector(method, is_evm))
    if isinstance(call, Transfer) and not int(call.token, 16):
        return False
    return _selector(f"{call.kind}(address,uint256)" if is_evm else call.kind, is_evm) == _selector(method, is_evm)


def selector_for(network: Network, method: str) -> int:
    return int(_selector(method, network.family == "evm"), 16)


def method_of(network: Network, selector: int) -> str:
    """Its signature where that is a common one. A chain keeps only the selector."""
    is_evm = network.family == "evm"
    known = [f"{name}({types})" for name, overloads in _COMMON.items() for types in overloads] if is_evm else _COMMON
    unknown = f"function 0x{selector:0{8 if is_evm else 64}x}"
    return next((method for method in known if selector_for(network, method) == selector), unknown)


@cache
def _selector(method: str, is_evm: bool) -> str:
    if method.startswith("0x"):
        return method
    digest = keccak(method.encode())
    return "0x" + digest[:4].hex() if is_evm else f"0x{int.from_bytes(digest) % 2**250:064x}"


def _canonical(arguments: str) -> str | None:
    """Without the arguments' names, and with `uint` spelt out. None unless every type is one that the ABI has."""
    from eth_abi import is_encodable_type
    from eth_abi.exceptions import ParseError
    from eth_abi.grammar import normalize

    types: str = normalize(re.sub(r"(?<=[\w\])])\s+[\w\s]*|\s", "", arguments))  # type: ignore[no-untyped-call]
    try:
        return types if types == "()" or is_encodable_type(types) else None
    except (ParseError, ValueError):
        return None
