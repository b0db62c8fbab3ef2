// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {Rule} from "../IValetAccount.sol";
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
    function open(address[] storage capped, Rule[] memory rules) internal view returns (Tally[] memory tallies) {
        address[] memory tokens = new address[](capped.length + rules.length);
        uint256 count;
        for (; count < capped.length; ++count) {
            tokens[count] = capped[count];
        }
        for (uint256 i; i < rules.length; ++i) {
            address position = rules[i].position;
            if (position == NATIVE) continue;
            uint256 j;
            while (j < count && tokens[j] != position) ++j;
            if (j == count) tokens[count++] = position;
        }
        tallies = new Tally[](count);
        for (uint256 i; i < count; ++i) {
            tallies[i].token = tokens[i];
        }
    }

    function find(Tally[] memory tallies, address token) internal pure returns (bool found, Tally memory tally) {
        for (uint256 i; i < tallies.length; ++i) {
            if (tallies[i].token == token) return (true, tallies[i]);
        }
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
}
