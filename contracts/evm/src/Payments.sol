// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {Spending} from "./Spending.sol";
import {Buckets} from "./lib/Buckets.sol";
import {Terms} from "./lib/Terms.sol";
import {BALANCE_OF, TRANSFER, Tokens} from "./lib/Tokens.sol";

/// Plain sends of one token, to one recipient or many.
abstract contract Payments is Spending {
    uint256 private constant ROW_BYTES = 44;

    function pay(address token, address to, uint256 amount, bytes12 id) external {
        _payIfRoutine(token, to, amount, id);
        if (msg.sender == address(this)) {
            Tokens.send(token, to, amount);
        } else {
            _lock();
            Terms terms = _charge(token, amount);
            _checkTransfer(terms, token, to);
            if (terms.counted()) _countSends(1);
            uint256 before = Tokens.balance(token);
            Tokens.send(token, to, amount);
            _chargeExcess(token, before, amount, id);
            _unlock();
        }
        _logPayment(token, to, amount, id);
    }

    function payMany(address token, bytes calldata rows) external {
        uint256 count = rows.length / ROW_BYTES;
        require(count != 0 && rows.length % ROW_BYTES == 0, BadRows());
        if (msg.sender == address(this)) {
            _sendRows(token, rows, count);
        } else {
            _lock();
            uint256 total;
            for (uint256 i; i < count; ++i) {
                (, uint256 amount,) = _row(rows, i);
                total += amount;
            }
            Terms terms = _charge(token, total);
            if (terms.listed() || _hasDenylist) {
                for (uint256 i; i < count; ++i) {
                    (address to,,) = _row(rows, i);
                    _checkTransfer(terms, token, to);
                }
            }
            if (terms.counted()) _countSends(count);
            // No row can withdraw anything, so one measurement around them all hides no spend.
            uint256 before = Tokens.balance(token);
            _sendRows(token, rows, count);
            (,, bytes12 firstId) = _row(rows, 0);
            _chargeExcess(token, before, total, firstId);
            _unlock();
        }
        emit PaidMany(msg.sender, token, rows);
    }

    /// Charges whatever more than `amount` the balance has fallen from `before`.
    function _chargeExcess(address token, uint256 before, uint256 amount, bytes12 id) private {
        uint256 excess = Math.saturatingSub(Math.saturatingSub(before, Tokens.balance(token)), amount);
        if (excess == 0) return;
        _charge(token, excess);
        emit Charged(msg.sender, id, token, excess);
    }

    /// The rest of `pay` in half the instructions, for a key's ERC-20 send that is within all its limits and meets no
    /// denylist or send count. It then ends the call. In any other case it returns with nothing changed, as it does for
    /// the owner, who has no caps. It serves only a key with no code, which cannot re-enter and so needs no lock.
    /// The bit positions are those of `Terms`, and the cap's slot is that of `_cap`.
    function _payIfRoutine(address token, address to, uint256 amount, bytes12 id) private {
        uint256 slot;
        Terms terms;
        uint256 units;
        bool unusual;
        assembly ("memory-safe") {
            let root := sload(_epoch.slot)
            mstore(0, token)
            mstore(32, or(shl(216, root), caller()))
            slot := keccak256(0, 64)
            terms := sload(slot)
            units := sub(amount, 1)
            // A key with code, the native coin, a denylist, or an amount that is zero or vast.
            unusual := or(or(extcodesize(caller()), iszero(token)), or(byte(26, root), shr(128, units)))
            unusual := or(unusual, lt(timestamp(), and(shr(40, terms), 0xffffffffff)))
            unusual := or(unusual, iszero(lt(timestamp(), and(terms, 0xffffffffff))))
            // A send count, or a recipient list that lacks `to`.
            if and(shr(164, terms), 3) {
                mstore(0, or(shl(160, and(shr(132, terms), 0xffffffff)), to))
                mstore(32, _recipients.slot)
                switch and(shr(165, terms), 1)
                case 0 { unusual := or(unusual, iszero(sload(keccak256(0, 64)))) }
                default { unusual := 1 }
            }
        }
        if (unusual) return;

        Buckets buckets;
        assembly ("memory-safe") {
            slot := add(slot, 1)
            buckets := sload(slot)
            units := add(div(units, shr(166, terms)), 1)
        }
        (buckets, units) = buckets.spend(terms.window(), block.timestamp, units);
        uint256 limit = terms.limit();
        assembly ("memory-safe") {
            mstore(0, BALANCE_OF)
            mstore(32, address())
            unusual := iszero(and(eq(returndatasize(), 32), staticcall(gas(), token, 28, 36, 0, 32)))
            unusual := or(unusual, gt(units, limit))
        }
        if (unusual) return;

        uint256 before;
        bool sent;
        assembly ("memory-safe") {
            before := mload(0)
            sstore(slot, buckets)
            // The amount runs into the free memory pointer's leading zeros, which are put back.
            mstore(52, amount)
            mstore(20, to)
            mstore(0, shr(128, TRANSFER))
            sent := call(gas(), token, 0, 16, 68, 0, 32)
            mstore(52, 0)
            unusual := iszero(and(sent, or(eq(mload(0), 1), iszero(returndatasize()))))
        }
        if (unusual) {
            require(!sent, TokenReturnedFalse(token));
            Tokens.failTransfer(token, to);
        }

        assembly ("memory-safe") {
            mstore(0, BALANCE_OF)
            mstore(32, address())
            unusual := iszero(and(eq(sub(before, mload(0)), amount), staticcall(gas(), token, 28, 36, 0, 32)))
        }
        if (unusual) _chargeExcess(token, before, amount, id);
        assembly ("memory-safe") {
            mstore(96, id)
            mstore(64, amount)
            mstore(40, to)
            mstore(20, token)
            mstore(0, caller())
            log0(12, 96)
            stop()
        }
    }

    function _sendRows(address token, bytes calldata rows, uint256 count) private {
        for (uint256 i; i < count; ++i) {
            (address to, uint256 amount,) = _row(rows, i);
            Tokens.send(token, to, amount);
        }
    }

    function _row(bytes calldata rows, uint256 index) private pure returns (address to, uint256 amount, bytes12 id) {
        assembly ("memory-safe") {
            let row := add(rows.offset, mul(index, ROW_BYTES))
            to := shr(96, calldataload(row))
            amount := shr(160, calldataload(add(row, 20)))
            id := shl(160, calldataload(add(row, 12)))
        }
    }
}
