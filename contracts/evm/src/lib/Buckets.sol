// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

/// What was spent lately, in one word. Time is cut into periods of a quarter of the window, and each of the last five
/// has a bucket: the units spent in it and the time of its last spend. A bucket frees one window after that time.
///
/// Bucket 4 is the newest. Bucket `i` starts at bit `50 * i` with 27 bits of units. In buckets 0 to 3 there follow
/// 23 bits of seconds into its period. In bucket 4 there follow the low 29 bits of the time, which fixes the periods
/// of all five. Those wrap after 17 years, and that can only make an old spend look newer.
type Buckets is uint256;

using BucketMath for Buckets global;

library BucketMath {
    uint256 internal constant COUNT = 5;
    /// Holds nothing but is not zero, so that the first spend pays for no new storage slot.
    Buckets internal constant EMPTY = Buckets.wrap(1 << 27);

    uint256 private constant WIDTH = 50;
    uint256 private constant NEWEST = 200;
    uint256 private constant UNIT_BITS = 27;
    uint256 private constant UNITS = 2 ** 27 - 1;
    uint256 private constant SECONDS = 2 ** 23 - 1;
    uint256 private constant CLOCK_SHIFT = 227;
    uint256 private constant CLOCK = 2 ** 29 - 1;
    uint256 private constant BELOW_CLOCK = 2 ** 227 - 1;
    uint256 private constant ALL_UNITS = (2 ** 27 - 1) * (1 + 2 ** 50 + 2 ** 100 + 2 ** 150 + 2 ** 200);

    /// Adds `units` at `time`, which is not before any earlier spend, and says how many are then held.
    /// The caller must discard `next` if `held` is 2**27 or more.
    function spend(Buckets self, uint256 window, uint256 time, uint256 units)
        internal
        pure
        returns (Buckets next, uint256 held)
    {
        // Times are multiplied by four, so that any window has an exact quarter. This runs in every payment.
        assembly ("memory-safe") {
            let present := shl(2, time)
            let last := sub(present, shl(2, and(sub(time, shr(CLOCK_SHIFT, self)), CLOCK)))
            let word := or(and(self, BELOW_CLOCK), shl(CLOCK_SHIFT, shr(2, mod(last, window))))
            word := and(shr(mul(WIDTH, sub(div(present, window), div(last, window))), word), BELOW_CLOCK)
            // Bucket 0 is four periods old, so it alone can be a whole window old.
            if iszero(gt(and(shr(UNIT_BITS, word), SECONDS), shr(2, mod(present, window)))) {
                word := and(word, not(UNITS))
            }
            // As with casting out nines, the remainder is the sum of the 50-bit digits.
            held := add(mod(and(word, ALL_UNITS), sub(shl(WIDTH, 1), 1)), units)
            next := or(add(word, shl(NEWEST, units)), shl(CLOCK_SHIFT, time))
        }
    }

    /// Bucket `index` as it was last written, whether or not it has freed since.
    function read(Buckets self, uint256 window, uint256 index) internal view returns (uint256 units, uint256 spentAt) {
        unchecked {
            uint256 word = Buckets.unwrap(self);
            uint256 bucket = word >> (WIDTH * index);
            units = bucket & UNITS;
            if (units == 0) return (0, 0);
            spentAt = block.timestamp - ((block.timestamp - (word >> CLOCK_SHIFT)) & CLOCK);
            if (index != COUNT - 1) {
                uint256 period = 4 * spentAt / window - (COUNT - 1 - index);
                spentAt = (period * window + 3) / 4 + ((bucket >> UNIT_BITS) & SECONDS);
            }
        }
    }
}
