// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

/// What was spent lately, in one word. Time is cut into periods of a quarter of the window, and each of the last five
/// has a bucket: the units spent in it and the time of its last spend. A bucket frees one window after that time.
///
/// Bucket 0 is the newest. Bucket `i` has 27 bits of units at bit `29 + 50 * i`. Below them, buckets 1 to 4 have
/// 23 bits of seconds into their period, and bucket 0 has the clock: the low 29 bits of its time, which fix the periods
/// of all five. The clock wraps after 17 years, and that can only make an old spend look newer.
type Buckets is uint256;

using BucketMath for Buckets global;

library BucketMath {
    uint256 internal constant COUNT = 5;
    /// Holds nothing but is not zero, so that the first spend pays for no new storage slot.
    Buckets internal constant EMPTY = Buckets.wrap(1);

    uint256 private constant WIDTH = 50;
    uint256 private constant UNITS = 2 ** 27 - 1;
    uint256 private constant SECONDS = 2 ** 23 - 1;
    uint256 private constant CLOCK = 2 ** 29 - 1;
    uint256 private constant UNITS_AT = 29;
    uint256 private constant SECONDS_AT = 6;
    uint256 private constant OLDEST_SECONDS_AT = 206;
    uint256 private constant ALL_UNITS = (2 ** 27 - 1) * (1 + 2 ** 50 + 2 ** 100 + 2 ** 150 + 2 ** 200);
    uint256 private constant ONE_BUCKET = 2 ** 50 - 1;

    /// Adds `units` at `time`, which is not before any earlier spend, and says how many are then held.
    /// The caller must discard `next` if `held` is 2**27 or more.
    function spend(Buckets self, uint256 window, uint256 time, uint256 units)
        internal
        pure
        returns (Buckets next, uint256 held)
    {
        // Times are multiplied by four, so that any window has an exact quarter. Every payment runs this.
        assembly ("memory-safe") {
            let present := shl(2, time)
            let last := sub(present, shl(2, and(sub(time, self), CLOCK)))
            // The clock becomes seconds into its period, and all buckets age by the periods that have begun since.
            next := or(and(self, not(CLOCK)), shl(SECONDS_AT, shr(2, mod(last, window))))
            next := shl(mul(WIDTH, sub(div(present, window), div(last, window))), next)
            // Bucket 4 is four periods old, so it alone can be a whole window old. If it is, push it off the top.
            let freed :=
                mul(WIDTH, iszero(gt(and(shr(OLDEST_SECONDS_AT, next), SECONDS), shr(2, mod(present, window)))))
            next := shr(add(freed, UNITS_AT), shl(freed, next))
            // As in casting out nines, the remainder is the sum of the 50-bit digits.
            held := add(mod(and(next, ALL_UNITS), ONE_BUCKET), units)
            next := or(shl(UNITS_AT, add(next, units)), and(time, CLOCK))
        }
    }

    /// Bucket `index` as it was last written, whether or not it has freed since.
    function read(Buckets self, uint256 window, uint256 index) internal view returns (uint256 units, uint256 spentAt) {
        unchecked {
            uint256 bucket = Buckets.unwrap(self) >> (WIDTH * index);
            units = bucket >> UNITS_AT & UNITS;
            if (units == 0) return (0, 0);
            spentAt = block.timestamp - ((block.timestamp - Buckets.unwrap(self)) & CLOCK);
            if (index != 0) {
                uint256 period = 4 * spentAt / window - index;
                spentAt = (period * window + 3) / 4 + (bucket >> SECONDS_AT & SECONDS);
            }
        }
    }
}
