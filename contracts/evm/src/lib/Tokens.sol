// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {LowLevelCall} from "@openzeppelin/contracts/utils/LowLevelCall.sol";
import {IValetAccount} from "../IValetAccount.sol";

address constant NATIVE = address(0);
bytes4 constant TRANSFER = 0xa9059cbb;
bytes4 constant APPROVE = 0x095ea7b3;
uint256 constant BALANCE_OF = 0x70a08231;

/// The account's dealings with the native coin and with ERC-20 tokens, however loosely those keep the standard.
library Tokens {
    function balance(address token) internal view returns (uint256 amount) {
        if (token == NATIVE) return address(this).balance;
        bool answered;
        assembly ("memory-safe") {
            mstore(0, BALANCE_OF)
            mstore(32, address())
            answered := and(gt(returndatasize(), 31), staticcall(gas(), token, 28, 36, 0, 32))
            amount := mload(0)
        }
        if (!answered) {
            require(token.code.length != 0, IValetAccount.NoCode(token));
            revert IValetAccount.BalanceUnreadable(token);
        }
    }

    function send(address token, address to, uint256 amount) internal {
        bool sent = token == NATIVE ? LowLevelCall.callNoReturn(to, amount, "") : _call(token, TRANSFER, to, amount);
        if (!sent) failTransfer(token, to);
    }

    /// For a transfer that has just reverted.
    function failTransfer(address token, address to) internal pure {
        revert IValetAccount.TransferFailed(token, to, LowLevelCall.returnData());
    }

    /// Goes by way of zero for a token that wants that.
    function approve(address token, address spender, uint256 amount) internal {
        if (_call(token, APPROVE, spender, amount)) return;
        if (_call(token, APPROVE, spender, 0) && _call(token, APPROVE, spender, amount)) return;
        revert IValetAccount.ApproveFailed(token, spender, LowLevelCall.returnData());
    }

    /// False if the token reverted. Reverts itself unless a contract returned true or nothing.
    function _call(address token, bytes4 selector, address who, uint256 amount) private returns (bool ok) {
        bool returnedTrue;
        assembly ("memory-safe") {
            let data := mload(0x40)
            mstore(data, selector)
            mstore(add(data, 4), and(who, 0xffffffffffffffffffffffffffffffffffffffff))
            mstore(add(data, 36), amount)
            ok := call(gas(), token, 0, data, 68, 0, 32)
            returnedTrue := and(eq(mload(0), 1), gt(returndatasize(), 31))
        }
        if (!returnedTrue && ok) {
            require(LowLevelCall.returnDataSize() == 0, IValetAccount.TokenReturnedFalse(token));
            require(token.code.length != 0, IValetAccount.NoCode(token));
        }
    }
}
