// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

/// All that a payment needs to know of one limit and of its key, in one word, so that it costs one storage read.
///
///     bits  0-39    40-79      80-104  105-131  132-163  164     165      166-255
///           until   from       window  limit    version  listed  counted  unit
///
/// The limit is a number of units. An `until` of zero switches the limit off.
type Terms is uint256;

using TermFields for Terms global;

library TermFields {
    /// The fields that are the same in all of a key's limits.
    function ofKey(uint40 from, uint40 until, uint32 version_, bool listed_, bool counted_)
        internal
        pure
        returns (Terms)
    {
        uint256 flags = (listed_ ? 1 << 164 : 0) | (counted_ ? 1 << 165 : 0);
        return Terms.wrap(until | uint256(from) << 40 | uint256(version_) << 132 | flags);
    }

    /// The caller has checked that each value fits its field.
    function withRate(Terms self, uint256 window_, uint256 limit_, uint256 unit_) internal pure returns (Terms) {
        return Terms.wrap(Terms.unwrap(self) | window_ << 80 | limit_ << 105 | unit_ << 166);
    }

    function switchedOff(Terms self) internal pure returns (Terms) {
        return Terms.wrap(Terms.unwrap(self) >> 40 << 40);
    }

    function validUntil(Terms self) internal pure returns (uint256) {
        return Terms.unwrap(self) & (2 ** 40 - 1);
    }

    function validFrom(Terms self) internal pure returns (uint256) {
        return Terms.unwrap(self) >> 40 & (2 ** 40 - 1);
    }

    function window(Terms self) internal pure returns (uint256) {
        return Terms.unwrap(self) >> 80 & (2 ** 25 - 1);
    }

    function limit(Terms self) internal pure returns (uint256) {
        return Terms.unwrap(self) >> 105 & (2 ** 27 - 1);
    }

    /// Names the key's recipient list, and tells which grant these terms belong to.
    function version(Terms self) internal pure returns (uint256) {
        return Terms.unwrap(self) >> 132 & (2 ** 32 - 1);
    }

    /// Whether the key has a recipient list.
    function listed(Terms self) internal pure returns (bool) {
        return Terms.unwrap(self) & 1 << 164 != 0;
    }

    /// Whether the key's sends are counted.
    function counted(Terms self) internal pure returns (bool) {
        return Terms.unwrap(self) & 1 << 165 != 0;
    }

    function unit(Terms self) internal pure returns (uint256) {
        return Terms.unwrap(self) >> 166;
    }
}
