//! A session key's transaction. For each token its cap is charged the larger of two sums: the
//! amounts in its transfers and approvals, and the falls of the account's balance.

use core::num::traits::{Bounded, SaturatingAdd, Zero};
use starknet::account::Call;
use starknet::{ContractAddress, TxInfo};
use crate::calls::{self, APPROVE, Batch, BatchTrait, TRANSFER};
use crate::errors::{self, refuse};
use crate::events::{Charged, Event, emit};
use crate::fees::{self, HOUR, STRK};
use crate::interface::Rule;
use crate::keys::{self, Key, KeyTrait};
use crate::store::{self, Header};
use crate::{denylist, meter};

/// What one batch does to one token.
#[derive(Copy, Drop)]
struct Tally {
    token: ContractAddress,
    /// Whether a transfer or an approval names it, which takes a cap even for nothing.
    is_named: bool,
    transferred: u128,
    /// Transfers and approvals.
    decoded: u128,
    fallen: u128,
    balance: u256,
}

/// Charges the worst-case fee. `hour` is the time as validation sees it, so the transaction may be
/// up to an hour later, and its fee is held from then.
pub fn admit(public_key: felt252, tx: Box<TxInfo>, hour: u64) {
    let key = keys::get(store::header(), public_key);
    key.check_validity(hour, hour + HOUR - 1);
    meter::spend(key.gas(), fees::of_session(tx), hour, hour + HOUR, errors::GAS_EXCEEDED, 0);
}

pub fn execute(
    public_key: felt252, batch: Batch, account: ContractAddress, tx: Box<TxInfo>, now: u64,
) -> Array<Span<felt252>> {
    let header = store::header();
    let key = keys::get(header, public_key);
    key.check_validity(now, now);

    let mut transfers = 0;
    for call in batch.calls {
        if *call.selector == TRANSFER {
            transfers += 1;
        }
    }
    // Transfers call their own tokens alone. Any other call could pull any token on an allowance.
    let is_plain = transfers == batch.calls.len();
    let (rules, mut tallies) = if is_plain {
        (array![].span(), array![].span())
    } else {
        rules_and_watched(key)
    };

    let mut positions = array![];
    for call in batch.calls {
        if *call.to == account {
            refuse(errors::SELF_CALL, 0);
        }
        denylist::check(header, (*call.to).into());
        positions.append(check(call, key, header, rules, ref tallies));
    }
    if key.counts_sends {
        let sends = core::cmp::max(transfers, 1).into();
        meter::spend(key.sends(), sends, now, now, errors::SENDS_EXCEEDED, 0);
    }
    for tally in tallies {
        if *tally.is_named {
            charge(key, *tally.token, *tally.decoded, now);
        }
    }

    // Netted over a batch, a withdrawal would hide a spend: so each call is measured by itself.
    let mut tallies = measure(tallies, account, Zero::zero());
    let (mut rest, mut results) = (batch, array![]);
    for call in batch.calls {
        results.append(rest.run(call, public_key));
        tallies = measure(tallies, account, positions.pop_front().unwrap());
    }
    if !is_plain {
        clear_allowances(batch.calls);
        tallies = measure(tallies, account, Zero::zero());
    }

    for tally in tallies {
        let Tally { token, transferred, decoded, fallen, balance, .. } = *tally;
        if fallen > decoded {
            charge(key, token, fallen - decoded, now);
        }
        let amount = core::cmp::max(fallen, decoded) - transferred;
        if amount != 0 {
            emit(Event::Charged(Charged { id: batch.id, key: public_key, token, amount }));
        }
        if token == STRK && balance < fees::worst_case(tx).into() {
            refuse(errors::RESERVE_TOUCHED, STRK.into());
        }
    }
    batch.close(public_key);
    results
}

fn charge(key: Key, token: ContractAddress, amount: u128, now: u64) {
    meter::spend(key.cap(token), amount, now, now, errors::CAP_EXCEEDED, token.into());
}

#[inline(never)]
fn rules_and_watched(key: Key) -> (Span<Rule>, Span<Tally>) {
    let limits = key.limits();
    let mut tallies = array![blank(STRK)].span();
    for cap in limits.caps {
        tallies = add(tallies, blank(*cap.token));
    }
    for rule in limits.rules {
        if rule.position.is_non_zero() {
            tallies = add(tallies, blank(*rule.position));
        }
    }
    (limits.rules, tallies)
}

/// Refuses a call that the key may not make. Gives the position token that it may lower freely.
#[inline(never)]
fn check(
    call: @Call, key: Key, header: Header, rules: Span<Rule>, ref tallies: Span<Tally>,
) -> ContractAddress {
    let Some((who, amount)) = calls::decode(call) else {
        return position_under_rules(call, rules);
    };
    denylist::check(header, who);
    let amount = saturated(amount);
    let mut tally = Tally { is_named: true, decoded: amount, ..blank(*call.to) };
    if *call.selector == TRANSFER {
        if !key.may_pay(who) {
            refuse(errors::RECIPIENT_NOT_ALLOWED, who);
        }
        tally.transferred = amount;
    } else if approves_a_position(tally.token, who, rules) {
        return Zero::zero();
    }
    tallies = add(tallies, tally);
    Zero::zero()
}

/// Refuses a spender that is no rule's target.
#[inline(never)]
fn approves_a_position(token: ContractAddress, spender: felt252, rules: Span<Rule>) -> bool {
    let (mut is_target, mut is_position) = (false, false);
    for rule in rules {
        if (*rule.target).into() == spender {
            is_target = true;
            is_position = is_position || *rule.position == token;
        }
    }
    if !is_target {
        refuse(errors::SPENDER_NOT_ALLOWED, spender);
    }
    is_position
}

#[inline(never)]
fn position_under_rules(call: @Call, rules: Span<Rule>) -> ContractAddress {
    let mut reason = errors::CALL_NOT_ALLOWED;
    for rule in rules {
        if rule.target == call.to && rule.selector == call.selector {
            if meets_pins(*call.calldata, rule) {
                return *rule.position;
            }
            reason = errors::ARGUMENTS_NOT_ALLOWED;
        }
    }
    refuse(reason, (*call.to).into())
}

fn meets_pins(calldata: Span<felt252>, rule: @Rule) -> bool {
    for pin in *rule.pins {
        let Some(felt) = calldata.get(*pin.index) else {
            return false;
        };
        if (*felt.unbox()).into() & *pin.mask != *pin.value {
            return false;
        }
    }
    true
}

#[inline(never)]
fn clear_allowances(calls: Span<Call>) {
    for call in calls {
        if *call.selector == APPROVE {
            let calldata = array![*call.calldata[0], 0, 0].span();
            calls::invoke(@Call { to: *call.to, selector: APPROVE, calldata });
        }
    }
}

/// Reads each balance, and adds its fall since the last reading, except that of `position`.
#[inline(never)]
fn measure(
    tallies: Span<Tally>, account: ContractAddress, position: ContractAddress,
) -> Span<Tally> {
    let mut measured = array![];
    for tally in tallies {
        let mut tally = *tally;
        let balance = calls::balance(tally.token, account);
        if balance < tally.balance && tally.token != position {
            tally.fallen = tally.fallen.saturating_add(saturated(tally.balance - balance));
        }
        measured.append(Tally { balance, ..tally });
    }
    measured.span()
}

fn blank(token: ContractAddress) -> Tally {
    Tally { token, is_named: false, transferred: 0, decoded: 0, fallen: 0, balance: 0 }
}

#[inline(never)]
fn add(tallies: Span<Tally>, mut more: Tally) -> Span<Tally> {
    let mut sums = array![];
    for tally in tallies {
        if *tally.token == more.token {
            more.is_named = more.is_named || *tally.is_named;
            more.transferred = more.transferred.saturating_add(*tally.transferred);
            more.decoded = more.decoded.saturating_add(*tally.decoded);
        } else {
            sums.append(*tally);
        }
    }
    sums.append(more);
    sums.span()
}

/// The largest `u128` is above every cap.
fn saturated(amount: u256) -> u128 {
    amount.try_into().unwrap_or(Bounded::MAX)
}
