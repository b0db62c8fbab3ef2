// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {LowLevelCall} from "@openzeppelin/contracts/utils/LowLevelCall.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {Call} from "./IValetAccount.sol";
import {Spending} from "./Spending.sol";
import {PackedRule, Packing} from "./lib/PackedRule.sol";
import {Rules} from "./lib/Rules.sol";
import {APPROVE, NATIVE, TRANSFER, Tokens} from "./lib/Tokens.sol";
import {Tally, Watch} from "./lib/Watch.sol";

/// Batches of any calls. A key's batch is checked whole before it runs, and measured around each call.
abstract contract Batches is Spending {
    using Rules for PackedRule;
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

    function _executeLimited(Call[] calldata calls, bytes12 id) private {
        Key storage key = _activeKey();
        PackedRule rules = Packing.open(key.rules);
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
    function _admit(Call calldata call, PackedRule rules, Tally[] memory tallies)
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
        uint256 index = tallies.indexOf(token);
        require(index < tallies.length, NoCap(token));
        Tally memory tally = tallies[index];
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
}
