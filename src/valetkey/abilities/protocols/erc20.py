"""The ERC-20 ABI, which hooks get as `chain.erc20`."""

from typing import Any

from valetkey.chains.evm import abi
from valetkey.chains.evm.abi import Function


class Erc20:
    """`await chain.view(chain.erc20.total_supply, token.address)`. For EVM networks."""

    name = Function("name()", "(string)")
    symbol = abi.SYMBOL
    decimals = abi.DECIMALS
    total_supply = Function("totalSupply()", "(uint256)")
    balance_of = abi.BALANCE_OF
    allowance = abi.ALLOWANCE
    transfer = Function(abi.TRANSFER.signature, "(bool)")
    approve = Function(abi.APPROVE.signature, "(bool)")
    transfer_from = Function("transferFrom(address,address,uint256)", "(bool)")

    @property
    def abi(self) -> list[dict[str, Any]]:
        """The functions as JSON, for other libraries."""
        return [
            {
                "type": "function",
                "name": function.name,
                "inputs": _members(function.signature.removeprefix(function.name)),
                "outputs": _members(function.returns),
                "stateMutability": "nonpayable" if function.returns == "(bool)" else "view",
            }
            for function in vars(Erc20).values()
            if isinstance(function, Function)
        ]


def _members(types: str) -> list[dict[str, str]]:
    return [{"name": "", "type": member} for member in types.strip("()").split(",") if member]
