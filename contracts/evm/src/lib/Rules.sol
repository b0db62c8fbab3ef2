// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {IValetAccount, Pin, Rule, Size} from "../IValetAccount.sol";
import {Blob} from "./Blob.sol";
import {requireAtMost} from "./Sizes.sol";

/// Call rules: which may be granted, how they are stored, and whether a call meets one.
///
/// Stored, a rule is target (20 bytes), selector (4), number of pins (1) and position (20), and then its pins.
/// A pin is offset (2), whether it has a mask (1), value (32), and the mask (32) unless that is all ones.
library Rules {
    uint256 internal constant MAX_RULES = 128;
    uint256 internal constant MAX_PINS = 16;
    bytes32 private constant WHOLE_WORD = bytes32(type(uint256).max);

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

    function check(Rule memory rule, bool targetIsWatched) internal view {
        bool opens = targetIsWatched ? _has(TOKEN_FUNCTIONS, rule.selector) : !_has(REFUSED_FUNCTIONS, rule.selector);
        require(opens && rule.target != address(this), IValetAccount.RuleRefused(rule.target, rule.selector));
    }

    function write(Rule[] calldata rules) internal returns (address blob) {
        requireAtMost(rules.length, MAX_RULES, Size.Rules);
        bytes memory packed;
        uint256 start;
        assembly ("memory-safe") {
            packed := mload(0x40)
            start := add(packed, 32)
        }
        // Written past the free memory pointer, which moves once the length is known.
        uint256 at = start;
        for (uint256 i; i < rules.length; ++i) {
            Rule calldata rule = rules[i];
            Pin[] calldata pins = rule.pins;
            requireAtMost(pins.length, MAX_PINS, Size.Pins);
            at = _put(at, bytes20(rule.target), 20);
            at = _put(at, rule.selector, 4);
            at = _put(at, bytes1(uint8(pins.length)), 1);
            at = _put(at, bytes20(rule.position), 20);
            for (uint256 j; j < pins.length; ++j) {
                Pin calldata pin = pins[j];
                require(pin.value & ~pin.mask == 0, IValetAccount.BadPin(rule.target, rule.selector));
                bool masked = pin.mask != WHOLE_WORD;
                at = _put(at, bytes2(pin.offset), 2);
                at = _put(at, bytes1(masked ? 0x01 : 0x00), 1);
                at = _put(at, pin.value, 32);
                if (masked) at = _put(at, pin.mask, 32);
            }
        }
        assembly ("memory-safe") {
            mstore(packed, sub(at, start))
            mstore(0x40, and(add(at, 31), not(31)))
        }
        requireAtMost(packed.length, Blob.MAX_BYTES, Size.RuleBytes);
        return Blob.write(packed);
    }

    function read(address blob) internal view returns (Rule[] memory rules) {
        bytes memory packed = Blob.read(blob);
        uint256 at;
        uint256 end;
        uint256 count;
        assembly ("memory-safe") {
            at := add(packed, 32)
            end := add(at, mload(packed))
            // Room for the most rules, without the empty structs that `new` would make.
            rules := mload(0x40)
            mstore(0x40, add(rules, mul(32, add(MAX_RULES, 1))))
        }
        unchecked {
            while (at < end) {
                bytes32 head = _word(at);
                Pin[] memory pins = new Pin[](uint8(head[24]));
                Rule memory rule =
                    Rule(address(bytes20(head)), bytes4(head << 160), address(bytes20(_word(at + 25))), pins);
                at += 45;
                for (uint256 j; j < pins.length; ++j) {
                    Pin memory pin = pins[j];
                    bool masked = _word(at)[2] != 0;
                    pin.offset = uint16(bytes2(_word(at)));
                    pin.value = _word(at + 3);
                    pin.mask = masked ? _word(at + 35) : WHOLE_WORD;
                    at += masked ? 67 : 35;
                }
                assembly ("memory-safe") {
                    count := add(count, 1)
                    mstore(add(rules, mul(32, count)), rule)
                }
            }
        }
        assembly ("memory-safe") {
            mstore(rules, count)
        }
    }

    /// The position token of the first rule that the call meets. Reverts if it meets none.
    function enforce(Rule[] memory rules, address target, bytes calldata data) internal pure returns (address) {
        bytes4 selector = bytes4(data);
        bool named;
        for (uint256 i; i < rules.length; ++i) {
            Rule memory rule = rules[i];
            if (rule.target != target || rule.selector != selector || data.length < 4) continue;
            if (_meets(rule.pins, data)) return rule.position;
            named = true;
        }
        require(named, IValetAccount.CallNotAllowed(target, selector));
        revert IValetAccount.ArgumentsNotAllowed(target, selector);
    }

    /// Whether any rule has `spender` as its target, and whether one of those has `token` as its position.
    function names(Rule[] memory rules, address spender, address token)
        internal
        pure
        returns (bool asTarget, bool withPosition)
    {
        for (uint256 i; i < rules.length; ++i) {
            Rule memory rule = rules[i];
            if (rule.target != spender) continue;
            asTarget = true;
            if (rule.position == token) withPosition = true;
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
            for { let at := 0 } lt(at, mload(selectors)) { at := add(at, 4) } {
                found := or(found, eq(shr(224, mload(add(add(selectors, 32), at))), shr(224, selector)))
            }
        }
    }

    function _put(uint256 at, bytes32 value, uint256 size) private pure returns (uint256 next) {
        assembly ("memory-safe") {
            mstore(at, value)
            next := add(at, size)
        }
    }

    function _word(uint256 at) private pure returns (bytes32 word) {
        assembly ("memory-safe") {
            word := mload(at)
        }
    }
}
