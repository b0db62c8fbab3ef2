// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {IValetAccount, Pin, Rule, Size} from "../IValetAccount.sol";
import {Blob} from "./Blob.sol";
import {requireAtMost} from "./Sizes.sol";

/// Where in memory one of a key's stored rules starts. Rules are read in place: unpacking sixty costs more than a swap.
///
/// A rule is its size (2 bytes), target (20), selector (4), number of pins (1) and position (20), and then its pins.
/// A pin is offset (2), whether it has a mask (1), value (32), and the mask (32) unless that is all ones.
type PackedRule is uint256;

using Packing for PackedRule global;

library Packing {
    uint256 private constant MAX_RULES = 128;
    uint256 private constant MAX_PINS = 16;
    uint256 private constant PINS_AT = 47;
    bytes32 private constant WHOLE_WORD = bytes32(type(uint256).max);

    function write(Rule[] calldata rules) internal returns (address blob) {
        requireAtMost(rules.length, MAX_RULES, Size.Rules);
        bytes memory packed;
        uint256 cursor;
        // Written past the free memory pointer, which moves once the length is known.
        assembly ("memory-safe") {
            packed := mload(0x40)
            cursor := add(packed, 32)
        }
        for (uint256 i; i < rules.length; ++i) {
            Rule calldata rule = rules[i];
            Pin[] calldata pins = rule.pins;
            requireAtMost(pins.length, MAX_PINS, Size.Pins);
            uint256 start = cursor;
            cursor = _put(cursor, 0, 2);
            cursor = _put(cursor, bytes20(rule.target), 20);
            cursor = _put(cursor, rule.selector, 4);
            cursor = _put(cursor, bytes1(uint8(pins.length)), 1);
            cursor = _put(cursor, bytes20(rule.position), 20);
            for (uint256 j; j < pins.length; ++j) {
                Pin calldata pin = pins[j];
                require(pin.value & ~pin.mask == 0, IValetAccount.BadPin(rule.target, rule.selector));
                bool masked = pin.mask != WHOLE_WORD;
                cursor = _put(cursor, bytes2(pin.offset), 2);
                cursor = _put(cursor, bytes1(masked ? 0x01 : 0x00), 1);
                cursor = _put(cursor, pin.value, 32);
                if (masked) cursor = _put(cursor, pin.mask, 32);
            }
            assembly ("memory-safe") {
                mstore(start, or(mload(start), shl(240, sub(cursor, start))))
            }
        }
        assembly ("memory-safe") {
            mstore(packed, sub(cursor, add(packed, 32)))
            mstore(0x40, and(add(cursor, 31), not(31)))
        }
        requireAtMost(packed.length, Blob.MAX_BYTES, Size.RuleBytes);
        return Blob.write(packed);
    }

    /// The first rule. A size of zero follows the last.
    function open(address blob) internal view returns (PackedRule first) {
        bytes memory packed = Blob.read(blob);
        assembly ("memory-safe") {
            first := add(packed, 32)
        }
    }

    function exists(PackedRule self) internal pure returns (bool) {
        return _word(self, 0) >> 240 != 0;
    }

    function next(PackedRule self) internal pure returns (PackedRule following) {
        assembly ("memory-safe") {
            following := add(self, shr(240, mload(self)))
        }
    }

    function target(PackedRule self) internal pure returns (address) {
        return address(bytes20(_word(self, 2)));
    }

    function selector(PackedRule self) internal pure returns (bytes4) {
        return bytes4(_word(self, 22));
    }

    function position(PackedRule self) internal pure returns (address) {
        return address(bytes20(_word(self, 27)));
    }

    function readPins(PackedRule self) internal pure returns (Pin[] memory pins) {
        pins = new Pin[](uint8(_word(self, 26)[0]));
        uint256 cursor = PINS_AT;
        unchecked {
            for (uint256 i; i < pins.length; ++i) {
                Pin memory pin = pins[i];
                bool masked = _word(self, cursor)[2] != 0;
                pin.offset = uint16(bytes2(_word(self, cursor)));
                pin.value = _word(self, cursor + 3);
                pin.mask = masked ? _word(self, cursor + 35) : WHOLE_WORD;
                cursor += masked ? 67 : 35;
            }
        }
    }

    /// This rule and all after it.
    function unpack(PackedRule self) internal pure returns (Rule[] memory rules) {
        uint256 count;
        for (PackedRule rule = self; rule.exists(); rule = rule.next()) {
            ++count;
        }
        rules = new Rule[](count);
        for (uint256 i; i < count; ++i) {
            rules[i] = Rule(self.target(), self.selector(), self.position(), self.readPins());
            self = self.next();
        }
    }

    function _put(uint256 cursor, bytes32 value, uint256 size) private pure returns (uint256 end) {
        assembly ("memory-safe") {
            mstore(cursor, value)
            end := add(cursor, size)
        }
    }

    function _word(PackedRule self, uint256 offset) private pure returns (bytes32 word) {
        assembly ("memory-safe") {
            word := mload(add(self, offset))
        }
    }
}
