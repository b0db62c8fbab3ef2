"""Deploys and calls contracts on anvil, which signs for us. Setting up a local chain needs no keys."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import rlp
from eth_abi.abi import decode, encode
from eth_abi.grammar import parse
from eth_utils.abi import get_abi_input_types

from valetkey.core.addresses import evm_address, keccak
from valetkey.core.errors import Code, ValetkeyError
from valetkey.devnet.process import wait_until
from valetkey.devnet.rpc import request

OPERATOR = "0xBcd4042DE499D14e55001CcbB24a551F3b954096"
"""anvil's eleventh account: the faucet, and the admin of every protocol. The usual ten are left to the user."""
ZERO = evm_address(0)
MINING_TIMEOUT_SECONDS = 60
TIP_WEI = 1_000_000
"""anvil always suggests 1 gwei. This keeps its fee history like that of an L2."""


@dataclass(frozen=True)
class Artifact:
    abi: list[Any]
    bytecode: str
    links: dict[str, list[int]]
    """For each library, the byte offsets at which its address belongs."""

    @classmethod
    def read(cls, path: Path) -> Self:
        built = json.loads(path.read_bytes())
        links = {
            library: [place["start"] for place in places]
            for source in built.get("linkReferences", {}).values()
            for library, places in source.items()
        }
        return cls(built["abi"], built["bytecode"].removeprefix("0x"), links)

    def creation_code(self, arguments: tuple[Any, ...]) -> str:
        """Each library is expected at `address_of` its name."""
        code = self.bytecode
        for library, offsets in self.links.items():
            for offset in offsets:
                code = code[: 2 * offset] + address_of(library)[2:] + code[2 * offset + 40 :]
        types = next((get_abi_input_types(each) for each in self.abi if each["type"] == "constructor"), [])
        return "0x" + code + encode(types, arguments).hex()


def deployer_of(name: str) -> str:
    """An address that nobody has a key for. It deploys one contract, so no address depends on order or bytecode."""
    return _address(keccak(f"valetkey local {name}".encode()))


def address_of(name: str) -> str:
    return _address(keccak(rlp.encode([bytes.fromhex(deployer_of(name)[2:]), 0])))


class Contracts:
    """Each transaction is mined, and has succeeded, when its method returns."""

    def __init__(self, rpc_url: str) -> None:
        self._url = rpc_url

    def rpc(self, method: str, *params: Any) -> Any:
        return request(self._url, method, list(params))

    def deploy(self, name: str, artifact: Artifact, *arguments: Any) -> str:
        """Deploy to `address_of(name)`, from `deployer_of(name)`."""
        self.transact({"data": artifact.creation_code(arguments)}, deployer_of(name))
        return address_of(name)

    def send(self, to: str, signature: str, *arguments: Any, sender: str = OPERATOR, value: int = 0) -> None:
        self.transact({"to": to, "data": _calldata(signature, arguments)}, sender, value)

    def read(self, to: str, signature: str, *arguments: Any, returns: str = "uint256") -> Any:
        data = self.rpc("eth_call", {"to": to, "data": _calldata(signature, arguments)}, "latest")
        return decode([returns], bytes.fromhex(data[2:]))[0]

    def transact(self, fields: dict[str, str], sender: str = OPERATOR, value: int = 0) -> None:
        """The sender may be any address, and is given the value and the gas money."""
        if sender != OPERATOR:
            self.rpc("anvil_impersonateAccount", sender)
        self.rpc("anvil_addBalance", sender, hex(value + 10**18))
        fields = {**fields, "from": sender, "value": hex(value), "maxPriorityFeePerGas": hex(TIP_WEI)}
        tx_hash = self.rpc("eth_sendTransaction", fields)
        if not self.rpc("anvil_getAutomine"):
            self.rpc("evm_mine")
        if not wait_until(lambda: self.rpc("eth_getTransactionReceipt", tx_hash), MINING_TIMEOUT_SECONDS):
            raise ValetkeyError(Code.TOOL_ERROR, f"The local chain did not mine {tx_hash}.")
        if self.rpc("eth_getTransactionReceipt", tx_hash)["status"] != "0x1":
            raise ValetkeyError(Code.REVERT, f"Transaction {tx_hash} reverted on the local chain.")

    def mint(self, token: str, to: str, units: int) -> None:
        """Make `units` of the native coin, of WETH or of a token with an open `mint`, and give them to `to`."""
        if token == ZERO:
            self.transact({"to": to}, value=units)
        elif token == address_of("WETH"):
            self.send(token, "deposit()", value=units)
            self.send(token, "transfer(address,uint256)", to, units)
        else:
            self.send(token, "mint(address,uint256)", to, units)

    def provide(self, token: str, spender: str, units: int) -> None:
        """Give the operator `units` that `spender` may take."""
        self.mint(token, OPERATOR, units)
        # A token like Tether wants its allowance at zero first.
        self.send(token, "approve(address,uint256)", spender, 0)
        self.send(token, "approve(address,uint256)", spender, units)


def _calldata(signature: str, arguments: tuple[Any, ...]) -> str:
    parameters = signature[signature.index("(") :]
    types = [] if parameters == "()" else [each.to_type_str() for each in parse(parameters).components]
    return "0x" + (keccak(signature.encode())[:4] + encode(types, arguments)).hex()


def _address(digest: bytes) -> str:
    return evm_address(int.from_bytes(digest[-20:]))
