//! A rolling limit: no span of one window sees more than its amount.
//!
//! Spends gather in an open bucket for a quarter of a window. A bucket is freed one window after
//! its last spend, so four closed ones are the most that can still be held. Amounts are exact.
//!
//! | Slot | Holds |
//! |---|---|
//! | 0 | What is left, the open bucket's last spend, and when that bucket closes |
//! | 1 | The open bucket's amount plus what is left, which a spend does not change |
//! | 2 | The rate, and the window that was last in force |
//! | 3 to 6 | A closed bucket each: its amount and its last spend |
//! | 7 | The shelf: what only a shortened window freed, its last spend, and when it was to free |
//!
//! Most spends thus read and write slot 0 alone.

use core::cmp::{max, min};
use core::num::traits::SaturatingSub;
use crate::errors;
use crate::interface::{Hold, Meter, Rate};
use crate::store::{read_packed, write, write_packed};

const SHORTEST_WINDOW: u32 = 60;
const LONGEST_WINDOW: u32 = 366 * 86400;
/// Five buckets and a shelf of this much cannot overflow.
const LARGEST_AMOUNT: u128 = 0x10000000000000000000000000000000;

#[derive(Drop)]
struct State {
    /// The open bucket. Its amount is zero once it is freed.
    open: u128,
    last_spend: u64,
    closes_at: u64,
    /// The sum of the closed buckets that are still held.
    closed: u128,
    /// The slot of a closed bucket that is freed, or zero.
    spare: felt252,
    holds: Array<Hold>,
}

#[inline(never)]
pub fn rate_at(at: felt252) -> Rate {
    let (amount, window, _) = read_packed(at + 2);
    Rate { amount, window: window.try_into().unwrap() }
}

#[inline(never)]
fn load(at: felt252, rate: Rate, now: u64) -> Box<State> {
    let (left, last_spend, closes_at) = read_packed(at);
    let (room, _, _) = read_packed(at + 1);
    let window = rate.window.into();
    let (mut holds, mut closed, mut spare, mut bucket) = (array![], 0, 0, at + 3);
    while bucket != at + 8 {
        let (amount, last_spend, _) = read_packed(bucket);
        if amount != 0 && now < last_spend + window {
            closed += amount;
            holds.append(Hold { amount, frees_at: last_spend + window });
        } else if bucket != at + 7 {
            spare = bucket;
        }
        bucket += 1;
    }
    let mut open = 0;
    if room != left && now < last_spend + window {
        open = room - left;
        holds.append(Hold { amount: open, frees_at: last_spend + window });
    }
    BoxTrait::new(State { open, last_spend, closes_at, closed, spare, holds })
}

fn save(at: felt252, left: u128, open: u128, last_spend: u64, closes_at: u64) {
    write_packed(at, left, last_spend, closes_at);
    write_packed(at + 1, left + open, 1, 0);
}

/// Charges `amount` as of `now`, and holds it as if it were spent at `stamp`. Refuses with
/// `reason`, or with `NO_CAP` where no rate is in force.
#[inline(never)]
pub fn spend(at: felt252, amount: u128, now: u64, stamp: u64, reason: felt252, token: felt252) {
    let (left, _, closes_at) = read_packed(at);
    if now < closes_at && amount != 0 && amount <= left {
        write_packed(at, left - amount, stamp, closes_at);
    } else {
        settle_and_spend(at, amount, now, stamp, reason, token);
    }
}

#[inline(never)]
fn settle_and_spend(
    at: felt252, amount: u128, now: u64, stamp: u64, reason: felt252, token: felt252,
) {
    let rate = rate_at(at);
    if rate.window == 0 {
        errors::refuse(errors::NO_CAP, token);
    }
    let State {
        mut open, last_spend, mut closes_at, closed, spare, ..,
    } = load(at, rate, now).unbox();
    let left = rate.amount.saturating_sub(open + closed);
    if amount > left {
        panic(array![reason, token, amount.into(), left.into()]);
    }
    if amount == 0 {
        return;
    }
    // With no spare slot, as after a change of window, the open bucket stays open: that holds its
    // amount for longer, never for less.
    if open == 0 || (now >= closes_at && spare != 0) {
        if open != 0 {
            write_packed(spare, open, last_spend, 0);
        }
        open = 0;
        closes_at = now + (rate.window.into() + 3) / 4;
    }
    save(at, left - amount, open + amount, stamp, closes_at);
}

/// Puts `rate` in force. What is held now stays held, until one new window after it was spent.
#[inline(never)]
pub fn set_rate(at: felt252, rate: Rate, now: u64) {
    if rate.window < SHORTEST_WINDOW || rate.window > LONGEST_WINDOW {
        errors::refuse(errors::BAD_WINDOW, rate.window.into());
    }
    if rate.amount > LARGEST_AMOUNT {
        errors::refuse(errors::AMOUNT_TOO_LARGE, rate.amount.into());
    }
    let (_, is_in_use, _) = read_packed(at + 1);
    if is_in_use == 0 {
        clear(at);
    } else {
        shelve(at, rate.window.into(), now);
    }
    let state = load(at, rate, now).unbox();
    let left = rate.amount.saturating_sub(state.open + state.closed);
    // The open bucket is kept even if this window has freed it, in case a longer one comes back.
    let (old_left, _, _) = read_packed(at);
    let (room, _, _) = read_packed(at + 1);
    let closes_at = if state.open == 0 {
        0
    } else {
        min(state.closes_at, now + (rate.window.into() + 3) / 4)
    };
    save(at, left, room - old_left, state.last_spend, closes_at);
    write_packed(at + 2, rate.amount, rate.window.into(), rate.window.into());
}

/// Moves what the last window holds and `window` would free to where no spend overwrites it.
#[inline(never)]
fn shelve(at: felt252, window: u64, now: u64) {
    let (_, _, last_window) = read_packed(at + 2);
    let (mut shelved, mut spent_at, mut until) = read_packed(at + 7);
    until = max(until, spent_at + last_window);
    if until <= now {
        shelved = 0;
    }
    let (left, _, _) = read_packed(at);
    let (room, _, _) = read_packed(at + 1);
    for bucket in [at, at + 3, at + 4, at + 5, at + 6].span() {
        let (mut amount, last_spend, _) = read_packed(*bucket);
        if *bucket == at {
            amount = room - left;
        }
        if amount != 0 && last_spend + window <= now && now < last_spend + last_window {
            shelved = min(shelved + amount, LARGEST_AMOUNT);
            spent_at = max(spent_at, last_spend);
            until = max(until, last_spend + last_window);
            write_packed(*bucket, 0, 1, 0);
            if *bucket == at {
                save(at, 0, 0, 1, 0);
            }
        }
    }
    if shelved == 0 {
        write(at + 7, 0);
    } else {
        write_packed(at + 7, shelved, spent_at, until);
    }
}

/// Takes the rate out of force. The buckets stay, in case it comes back.
#[inline(never)]
pub fn suspend(at: felt252) {
    let (left, last_spend, closes_at) = read_packed(at);
    let (room, _, _) = read_packed(at + 1);
    save(at, 0, room - left, last_spend, closes_at);
    let (_, _, last_window) = read_packed(at + 2);
    write_packed(at + 2, 0, 0, last_window);
}

/// Frees every bucket. No slot that a spend writes is left at zero: filling one costs ten times a
/// write, and a key's fee estimate should not depend on the hour at which its transaction lands.
#[inline(never)]
pub fn clear(at: felt252) {
    save(at, 0, 0, 1, 0);
    let mut bucket = at + 3;
    while bucket != at + 7 {
        write_packed(bucket, 0, 1, 0);
        bucket += 1;
    }
    write(at + 7, 0);
}

#[inline(never)]
pub fn view(at: felt252, now: u64) -> Meter {
    let rate = rate_at(at);
    if rate.window == 0 {
        return Meter { rate, left: 0, holds: array![] };
    }
    let State { open, closed, holds, .. } = load(at, rate, now).unbox();
    Meter { rate, left: rate.amount.saturating_sub(open + closed), holds }
}
