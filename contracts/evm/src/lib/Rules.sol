// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {IValetAccount, Pin} from "../IValetAccount.sol";
import {PackedRule} from "./PackedRule.sol";

/// Call rules: which may be granted, and whether a call meets one.
library Rules {
    /// All that a rule may open on a watched token. Any other function might move it later, or give an allowance.
    bytes private constant TOKEN_FUNCTIONS = hex"d0e30db0" // deposit()
        hex"2e1a7d4d" // withdraw(uint256)
        hex"a1903eab" // submit(address)
        hex"6e553f65" // deposit(uint256,address)
        hex"94bf804d" // mint(uint256,address)
        hex"b460af94" // withdraw(uint256,address,address)
        hex"ba087652" // redeem(uint256,address,address)
        hex"a694fc3a" // stake(uint256)
        hex"3d18b912" // getReward()
        hex"e9fad8ee"; // exit()

    /// What no rule may open anywhere: the well-known ways to move or approve a token, and to nest calls.
    bytes private constant REFUSED_FUNCTIONS = hex"a9059cbb" // transfer(address,uint256)
        hex"095ea7b3" // approve(address,uint256)
        hex"23b872dd" // transferFrom(address,address,uint256)
        hex"39509351" // increaseAllowance(address,uint256)
        hex"a22cb465" // setApprovalForAll(address,bool)
        hex"87517c45" // approve(address,address,uint160,uint48)
        hex"ac9650d8" // multicall(bytes[])
        hex"5ae401dc" // multicall(uint256,bytes[])
        hex"1f0464d1" // multicall(bytes32,bytes[])
        hex"24856bc3" // execute(bytes,bytes[])
        hex"3593564c" // execute(bytes,bytes[],uint256)
        hex"e9ae5c53" // execute(bytes32,bytes)
        hex"b61d27f6" // execute(address,uint256,bytes)
        hex"252dba42" // aggregate((address,bytes)[])
        hex"82ad56cb" // aggregate3((address,bool,bytes)[])
        hex"174dea71" // aggregate3Value((address,bool,uint256,bytes)[])
        hex"8d80ff0a"; // multiSend(bytes)

    function check(PackedRule rule, bool targetIsWatched) internal view {
        (address target, bytes4 selector) = (rule.target(), rule.selector());
        bool opens = targetIsWatched ? _has(TOKEN_FUNCTIONS, selector) : !_has(REFUSED_FUNCTIONS, selector);
        require(opens && target != address(this), IValetAccount.RuleRefused(target, selector));
    }

    /// The position token of the first rule that the call meets. Reverts if it meets none.
    function enforce(PackedRule first, address target, bytes calldata data) internal pure returns (address) {
        bytes4 selector = bytes4(data);
        bool named;
        for (PackedRule rule = first; rule.exists(); rule = rule.next()) {
            if (rule.target() != target || rule.selector() != selector || data.length < 4) continue;
            if (_meets(rule.readPins(), data)) return rule.position();
            named = true;
        }
        require(named, IValetAccount.CallNotAllowed(target, selector));
        revert IValetAccount.ArgumentsNotAllowed(target, selector);
    }

    /// Whether any rule has `spender` as its target, and whether one of those has `token` as its position.
    function names(PackedRule first, address spender, address token)
        internal
        pure
        returns (bool asTarget, bool withPosition)
    {
        for (PackedRule rule = first; rule.exists(); rule = rule.next()) {
            if (rule.target() != spender) continue;
            asTarget = true;
            if (rule.position() == token) withPosition = true;
        }
    }

    /// A pinned word must lie wholly within the call: the target would read zeros where this reads the next call.
    function _meets(Pin[] memory pins, bytes calldata data) private pure returns (bool) {
        for (uint256 i; i < pins.length; ++i) {
            Pin memory pin = pins[i];
            uint256 offset = pin.offset;
            bytes32 word;
            assembly ("memory-safe") {
                word := calldataload(add(data.offset, offset))
            }
            if (offset + 32 > data.length || word & pin.mask != pin.value) return false;
        }
        return true;
    }

    function _has(bytes memory selectors, bytes4 selector) private pure returns (bool found) {
        assembly ("memory-safe") {
            for { let cursor := 0 } lt(cursor, mload(selectors)) { cursor := add(cursor, 4) } {
                found := or(found, eq(shr(224, mload(add(add(selectors, 32), cursor))), shr(224, selector)))
            }
        }
    }
}
