// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {EnumerableSet} from "@openzeppelin/contracts/utils/structs/EnumerableSet.sol";
import {AccountState} from "./AccountState.sol";
import {Meter} from "./IValetAccount.sol";
import {Gauge} from "./lib/Gauge.sol";
import {Terms} from "./lib/Terms.sol";
import {NATIVE, Tokens} from "./lib/Tokens.sol";

/// The limits that bind a key however it spends, and its gas float. A key is charged what its calls declare before any
/// of them runs, so that a denial comes before a token's own complaint, and afterwards whatever more its balances fell.
abstract contract Spending is AccountState {
    using EnumerableSet for EnumerableSet.AddressSet;

    function refill(uint256 float) external {
        _lock();
        _topUp(msg.sender, _activeKey().gas, float);
        _unlock();
    }

    function _topUp(address key, Gauge storage budget, uint256 float) internal {
        uint256 amount = Math.min(Math.saturatingSub(float, key.balance), address(this).balance);
        amount = Math.min(amount, budget.read().left);
        if (amount == 0) return;
        assert(budget.charge(budget.terms, amount));
        Tokens.send(NATIVE, key, amount);
        emit Refilled(key, amount);
    }

    /// The cap's terms, if the caller may spend `token` now.
    function _terms(Gauge storage cap, address token) internal view returns (Terms terms) {
        terms = cap.terms;
        if (block.timestamp >= terms.validUntil() || block.timestamp < terms.validFrom()) {
            _activeKey();
            revert NoCap(token);
        }
    }

    function _charge(address token, uint256 amount) internal returns (Terms terms) {
        Gauge storage cap = _cap(msg.sender, token);
        terms = _terms(cap, token);
        if (!cap.charge(terms, amount)) {
            Meter memory state = cap.read();
            revert CapExceeded(token, amount, state.left, state.holds[0].freesAt);
        }
    }

    function _countSends(uint256 count) internal {
        Gauge storage sends = _key(msg.sender).sends;
        if (!sends.charge(sends.terms, count)) {
            Meter memory state = sends.read();
            revert SendsExceeded(count, state.left, state.holds[0].freesAt);
        }
    }

    function _checkTransfer(Terms terms, address token, address to) internal view {
        if (_hasDenylist) {
            _checkDenylist(to);
            if (token != NATIVE) _checkDenylist(token);
        }
        if (terms.listed()) require(_recipients[_recipientId(terms.version(), to)], RecipientNotAllowed(to));
    }

    function _checkDenylist(address who) internal view {
        require(!_hasDenylist || !_denylist.contains(who), Denylisted(who));
    }

    function _logPayment(address token, address to, uint256 amount, bytes12 id) internal {
        // From the last field to the first: each store's leading bytes are overwritten by the next.
        assembly ("memory-safe") {
            let log := mload(0x40)
            mstore(add(log, 96), id)
            mstore(add(log, 64), or(amount, sub(0, gt(shr(192, amount), 0))))
            mstore(add(log, 40), to)
            mstore(add(log, 20), token)
            mstore(log, caller())
            log0(add(log, 12), 96)
        }
    }
}
