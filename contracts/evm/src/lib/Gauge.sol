// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {Hold, IValetAccount, Meter, Rate} from "../IValetAccount.sol";
import {BucketMath, Buckets} from "./Buckets.sol";
import {Terms} from "./Terms.sol";

/// One rolling limit: a cap, a send count or a gas budget.
struct Gauge {
    Terms terms;
    Buckets buckets;
    /// Spending that fell out of view only because the window was shortened. Should the window grow again before
    /// `shelvedUntil`, it counts again.
    uint176 shelved;
    uint40 shelvedSpentAt;
    uint40 shelvedUntil;
}

using Gauges for Gauge global;

library Gauges {
    uint256 internal constant MIN_WINDOW = 1 minutes;
    uint256 internal constant MAX_WINDOW = 366 days;
    /// Below the 2**27 that a bucket takes, which leaves room for rounding up when the unit changes.
    uint256 internal constant MAX_UNITS = 1e8;
    uint256 internal constant MAX_AMOUNT = 1e34;

    struct Spend {
        uint256 amount;
        uint256 time;
        uint256 freesAt;
    }

    /// Charges `amount`, rounded up to whole units, unless it does not fit. `terms` are the gauge's own, switched on.
    function charge(Gauge storage self, Terms terms, uint256 amount) internal returns (bool fits) {
        if (amount == 0) return true;
        uint256 unit = terms.unit();
        uint256 units;
        assembly ("memory-safe") {
            units := add(div(sub(amount, 1), unit), 1)
        }
        (Buckets next, uint256 held) = self.buckets.spend(terms.window(), block.timestamp, units);
        // With `units` in range, `held` has not overflowed.
        if (units > MAX_UNITS || held > terms.limit()) return false;
        self.buckets = next;
        return true;
    }

    /// Switches the gauge on at `rate`, and carries what it holds over to the new unit and window.
    /// What was spent under a version before `firstVersion` belongs to an earlier grant, and is dropped.
    function set(Gauge storage self, Terms ofKey, Rate calldata rate, uint256 firstVersion) internal {
        (uint256 amount, uint256 window) = (rate.amount, rate.window);
        require(window >= MIN_WINDOW && window <= MAX_WINDOW, IValetAccount.BadWindow(uint32(window)));
        require(amount <= MAX_AMOUNT, IValetAccount.AmountTooLarge(amount, MAX_AMOUNT));
        if (self.terms.version() < firstVersion) self.forget();

        // Amounts stay near MAX_AMOUNT and times below 2**40, so nothing here overflows.
        unchecked {
            Spend[6] memory spends = _spends(self);
            uint256 held;
            self.forget();
            for (uint256 i; i < spends.length; ++i) {
                Spend memory spend = spends[i];
                if (spend.amount == 0) continue;
                if (spend.time + window > block.timestamp) {
                    held += spend.amount;
                    continue;
                }
                if (spend.freesAt > block.timestamp) _shelve(self, spend);
                spend.amount = 0;
            }

            uint256 unit = 1;
            while (amount > unit * MAX_UNITS || held > unit * (MAX_UNITS + spends.length)) unit *= 10;
            require(amount % unit == 0, IValetAccount.AmountTooPrecise(amount, unit));

            Buckets buckets = BucketMath.EMPTY;
            for (uint256 i; i < spends.length; ++i) {
                Spend memory spend = spends[i];
                if (spend.amount != 0) (buckets,) = buckets.spend(window, spend.time, (spend.amount - 1) / unit + 1);
            }
            self.buckets = buckets;
            self.terms = ofKey.withRate(window, amount / unit, unit);
        }
    }

    /// What the gauge holds is kept for a later `set`.
    function switchOff(Gauge storage self) internal {
        self.terms = self.terms.switchedOff();
    }

    function forget(Gauge storage self) internal {
        self.buckets = BucketMath.EMPTY;
        (self.shelved, self.shelvedSpentAt, self.shelvedUntil) = (0, 0, 0);
    }

    function read(Gauge storage self) internal view returns (Meter memory meter) {
        Terms terms = self.terms;
        if (terms.validUntil() == 0) return meter;
        unchecked {
            meter.unit = terms.unit();
            meter.window = uint32(terms.window());
            meter.left = meter.limit = terms.limit() * meter.unit;
            Spend[6] memory spends = _spends(self);
            uint256 count;
            for (uint256 i = 1; i < spends.length; ++i) {
                Spend memory spend = spends[i];
                if (spend.amount == 0 || spend.freesAt <= block.timestamp) continue;
                Hold memory hold = meter.holds[count++];
                (hold.amount, hold.freesAt) = (spend.amount, uint40(spend.freesAt));
                meter.left = meter.left > spend.amount ? meter.left - spend.amount : 0;
            }
        }
    }

    /// Oldest first: the shelf, then the buckets.
    function _spends(Gauge storage self) private view returns (Spend[6] memory spends) {
        Terms terms = self.terms;
        if (self.shelvedUntil > block.timestamp) {
            spends[0] = Spend(self.shelved, self.shelvedSpentAt, self.shelvedUntil);
        }
        unchecked {
            for (uint256 i; i < BucketMath.COUNT; ++i) {
                (uint256 units, uint256 time) = self.buckets.read(terms.window(), i);
                spends[BucketMath.COUNT - i] = Spend(units * terms.unit(), time, time + terms.window());
            }
        }
    }

    function _shelve(Gauge storage self, Spend memory spend) private {
        unchecked {
            self.shelved += uint176(spend.amount);
        }
        self.shelvedSpentAt = uint40(spend.time);
        if (spend.freesAt > self.shelvedUntil) self.shelvedUntil = uint40(spend.freesAt);
    }
}
