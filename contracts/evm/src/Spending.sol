// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {LowLevelCall} from "@openzeppelin/contracts/utils/LowLevelCall.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {EnumerableSet} from "@openzeppelin/contracts/utils/structs/EnumerableSet.sol";
import {AccountState} from "./AccountState.sol";
import {Call, Meter, Rule} from "./IValetAccount.sol";
import {Gauge} from "./lib/Gauge.sol";
import {Rules} from "./lib/Rules.sol";
import {Terms} from "./lib/Terms.sol";
import {APPROVE, NATIVE, TRANSFER, Tokens} from "./lib/Tokens.sol";
import {Tally, Watch} from "./lib/Watch.sol";

/// Every way that funds leave the account. A key is charged what its calls declare before any of them runs, so that
/// a denial comes before a token's own complaint, and afterwards whatever more its balances fell.
abstract contract Spending is AccountState {
    using EnumerableSet for EnumerableSet.AddressSet;
    using Rules for Rule[];
    using Watch for Tally[];

    enum Kind {
        Transfer,
        Approval,
        Other
    }

    /// A call as the account understands it.
    struct Step {
        Kind kind;
        address token;
        /// The recipient or the spender.
        address who;
        uint256 amount;
        /// The token that may fall uncharged in this call.
        address position;
    }

    uint256 private constant ROW_BYTES = 44;

    function pay(address token, address to, uint256 amount, bytes12 id) external {
        if (msg.sender == address(this)) {
            Tokens.send(token, to, amount);
        } else {
            _lock();
            Terms terms = _charge(token, amount);
            _checkTransfer(terms, token, to);
            if (terms.counted()) _countSends(1);
            uint256 excess = _sendMeasured(token, to, amount);
            if (excess != 0) _chargeExcess(token, excess, id);
            _unlock();
        }
        _logPayment(token, to, amount, id);
    }

    function payMany(address token, bytes calldata rows) external {
        uint256 count = rows.length / ROW_BYTES;
        require(count != 0 && rows.length % ROW_BYTES == 0, BadRows());
        if (msg.sender == address(this)) {
            for (uint256 i; i < count; ++i) {
                (address to, uint256 amount,) = _row(rows, i);
                Tokens.send(token, to, amount);
            }
        } else {
            _lock();
            uint256 total;
            for (uint256 i; i < count; ++i) {
                (, uint256 amount,) = _row(rows, i);
                total += amount;
            }
            Terms terms = _charge(token, total);
            if (terms.counted()) _countSends(count);
            for (uint256 i; i < count; ++i) {
                (address to, uint256 amount, bytes12 id) = _row(rows, i);
                _checkTransfer(terms, token, to);
                uint256 excess = _sendMeasured(token, to, amount);
                if (excess != 0) _chargeExcess(token, excess, id);
            }
            _unlock();
        }
        emit PaidMany(msg.sender, token, rows);
    }

    function execute(Call[] calldata calls, uint40 deadline, bytes12 id) external {
        require(deadline == 0 || block.timestamp <= deadline, DeadlinePassed(deadline));
        if (msg.sender == address(this)) {
            for (uint256 i; i < calls.length; ++i) {
                _run(calls[i], _decode(calls[i]), i, id);
            }
        } else {
            _lock();
            _executeLimited(calls, id);
            _unlock();
        }
        emit Executed(msg.sender, id);
    }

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

    function _executeLimited(Call[] calldata calls, bytes12 id) private {
        Key storage key = _activeKey();
        Rule[] memory rules = Rules.read(key.rules);
        Tally[] memory tallies = Watch.open(key.tokens, rules);

        Step[] memory steps = new Step[](calls.length);
        uint256 sends;
        for (uint256 i; i < calls.length; ++i) {
            steps[i] = _admit(calls[i], rules, tallies);
            if (steps[i].kind == Kind.Transfer) ++sends;
        }
        for (uint256 i; i < tallies.length; ++i) {
            if (tallies[i].declared != 0) _charge(tallies[i].token, tallies[i].declared);
        }
        if (key.sends.terms.validUntil() != 0) _countSends(Math.max(sends, 1));

        tallies.measure(NATIVE);
        for (uint256 i; i < calls.length; ++i) {
            _run(calls[i], steps[i], i, id);
            tallies.measure(steps[i].position);
        }
        for (uint256 i; i < calls.length; ++i) {
            Step memory step = steps[i];
            if (step.kind != Kind.Approval) continue;
            Tokens.approve(step.token, step.who, 0);
            tallies.measure(NATIVE);
        }

        for (uint256 i; i < tallies.length; ++i) {
            Tally memory tally = tallies[i];
            uint256 charged = Math.max(tally.declared, tally.fallen);
            if (charged > tally.declared) _charge(tally.token, charged - tally.declared);
            if (charged > tally.transferred) emit Charged(msg.sender, id, tally.token, charged - tally.transferred);
        }
    }

    /// Checks one call of a key's batch against its limits, and notes the amount that the call declares.
    function _admit(Call calldata call, Rule[] memory rules, Tally[] memory tallies)
        private
        view
        returns (Step memory step)
    {
        step = _decode(call);
        if (step.kind == Kind.Transfer) {
            _checkTransfer(_terms(_cap(msg.sender, step.token), step.token), step.token, step.who);
            _declare(tallies, step.token, step.amount).transferred += step.amount;
            return step;
        }
        require(call.to != address(this), SelfCall());
        _checkDenylist(call.to);
        if (step.kind == Kind.Approval) {
            _checkDenylist(step.who);
            (bool isTarget, bool isItsPosition) = rules.names(step.who, step.token);
            require(isTarget, SpenderNotAllowed(step.token, step.who));
            if (!isItsPosition) _declare(tallies, step.token, step.amount);
        } else {
            step.position = rules.enforce(call.to, call.data);
            if (call.value != 0) _declare(tallies, NATIVE, call.value);
        }
    }

    function _declare(Tally[] memory tallies, address token, uint256 amount) private pure returns (Tally memory) {
        (bool watched, Tally memory tally) = tallies.find(token);
        require(watched, NoCap(token));
        tally.declared = Math.saturatingAdd(tally.declared, amount);
        return tally;
    }

    /// Only a plain native send and an exactly encoded `transfer` or `approve` are more than `Other`.
    function _decode(Call calldata call) private pure returns (Step memory step) {
        (address target, uint256 value, bytes calldata data) = (call.to, call.value, call.data);
        if (data.length == 0) return Step(Kind.Transfer, NATIVE, target, value, NATIVE);
        step.kind = Kind.Other;
        if (data.length != 68 || value != 0 || target == NATIVE) return step;
        bytes4 selector;
        uint256 who;
        uint256 amount;
        assembly ("memory-safe") {
            selector := and(calldataload(data.offset), shl(224, 0xffffffff))
            who := calldataload(add(data.offset, 4))
            amount := calldataload(add(data.offset, 36))
        }
        if (who <= type(uint160).max && (selector == TRANSFER || selector == APPROVE)) {
            Kind kind = selector == TRANSFER ? Kind.Transfer : Kind.Approval;
            return Step(kind, target, address(uint160(who)), amount, NATIVE);
        }
    }

    function _run(Call calldata call, Step memory step, uint256 index, bytes12 id) private {
        if (step.kind == Kind.Transfer) {
            Tokens.send(step.token, step.who, step.amount);
            _logPayment(step.token, step.who, step.amount, id);
        } else if (step.kind == Kind.Approval) {
            Tokens.approve(step.token, step.who, step.amount);
        } else {
            address target = call.to;
            if (!LowLevelCall.callNoReturn(target, call.value, call.data)) {
                revert CallFailed(index, target, LowLevelCall.returnData());
            }
            require(LowLevelCall.returnDataSize() != 0 || target.code.length != 0, NoCode(target));
        }
    }

    /// Returns how much more than `amount` the balance fell.
    function _sendMeasured(address token, address to, uint256 amount) private returns (uint256 excess) {
        uint256 before = Tokens.balance(token);
        Tokens.send(token, to, amount);
        uint256 left = Tokens.balance(token);
        unchecked {
            if (before > left && before - left > amount) return before - left - amount;
        }
    }

    /// The cap's terms, if the caller may spend `token` now.
    function _terms(Gauge storage cap, address token) private view returns (Terms terms) {
        terms = cap.terms;
        if (block.timestamp >= terms.validUntil() || block.timestamp < terms.validFrom()) {
            _activeKey();
            revert NoCap(token);
        }
    }

    function _charge(address token, uint256 amount) private returns (Terms terms) {
        Gauge storage cap = _cap(msg.sender, token);
        terms = _terms(cap, token);
        if (!cap.charge(terms, amount)) {
            Meter memory state = cap.read();
            revert CapExceeded(token, amount, state.left, state.holds[0].freesAt);
        }
    }

    function _chargeExcess(address token, uint256 excess, bytes12 id) private {
        _charge(token, excess);
        emit Charged(msg.sender, id, token, excess);
    }

    function _countSends(uint256 count) private {
        Gauge storage sends = _key(msg.sender).sends;
        if (!sends.charge(sends.terms, count)) {
            Meter memory state = sends.read();
            revert SendsExceeded(count, state.left, state.holds[0].freesAt);
        }
    }

    function _checkTransfer(Terms terms, address token, address to) private view {
        if (_hasDenylist) {
            _checkDenylist(to);
            if (token != NATIVE) _checkDenylist(token);
        }
        if (terms.listed()) require(_recipients[_recipientId(terms.version(), to)], RecipientNotAllowed(to));
    }

    function _checkDenylist(address who) private view {
        require(!_hasDenylist || !_denylist.contains(who), Denylisted(who));
    }

    function _row(bytes calldata rows, uint256 index) private pure returns (address to, uint256 amount, bytes12 id) {
        assembly ("memory-safe") {
            let row := add(rows.offset, mul(index, ROW_BYTES))
            to := shr(96, calldataload(row))
            amount := shr(160, calldataload(add(row, 20)))
            id := shl(160, calldataload(add(row, 12)))
        }
    }

    function _logPayment(address token, address to, uint256 amount, bytes12 id) private {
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
