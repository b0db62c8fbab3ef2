// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {PackedRule} from "./PackedRule.sol";
import {NATIVE, Tokens} from "./Tokens.sol";

/// One watched token's account of a batch.
struct Tally {
    address token;
    /// The calls' own amounts: transfers, approvals and native value.
    uint256 declared;
    /// The part of `declared` that plain transfers make up.
    uint256 transferred;
    /// The sum of its balance's falls, call by call.
    uint256 fallen;
    uint256 balance;
}

/// The tokens whose balances a key's batch is measured by: those with a cap, and those that a rule names as a position.
library Watch {
    function open(address[] storage capped, PackedRule first) internal view returns (Tally[] memory tallies) {
        for (uint256 i; i < capped.length; ++i) {
            tallies = _with(tallies, capped[i]);
        }
        for (PackedRule rule = first; rule.exists(); rule = rule.next()) {
            address position = rule.position();
            if (position != NATIVE && !has(tallies, position)) tallies = _with(tallies, position);
        }
    }

    /// The number of tallies, if `token` has none.
    function indexOf(Tally[] memory tallies, address token) internal pure returns (uint256 index) {
        while (index < tallies.length && tallies[index].token != token) ++index;
    }

    function has(Tally[] memory tallies, address token) internal pure returns (bool) {
        return indexOf(tallies, token) < tallies.length;
    }

    /// Adds each token's fall since it was last measured, except that of `position`, if there is one.
    function measure(Tally[] memory tallies, address position) internal view {
        for (uint256 i; i < tallies.length; ++i) {
            Tally memory tally = tallies[i];
            uint256 balance = Tokens.balance(tally.token);
            bool free = position != NATIVE && tally.token == position;
            if (balance < tally.balance && !free) tally.fallen += tally.balance - balance;
            tally.balance = balance;
        }
    }

    /// A new array would make a struct for each entry, only to drop all but the last.
    function _with(Tally[] memory tallies, address token) private pure returns (Tally[] memory longer) {
        Tally memory tally;
        tally.token = token;
        assembly ("memory-safe") {
            longer := mload(0x40)
            let size := shl(5, add(mload(tallies), 1))
            mcopy(longer, tallies, size)
            mstore(longer, shr(5, size))
            mstore(add(longer, size), tally)
            mstore(0x40, add(add(longer, size), 32))
        }
    }
}
