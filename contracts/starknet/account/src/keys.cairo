//! Session keys and their limits.

use core::num::traits::Zero;
use starknet::{ContractAddress, get_block_timestamp, get_contract_address};
use crate::errors::{self, at_most, refuse};
use crate::fees::{HOUR, STRK};
use crate::interface::{Limits, Rule, Standing};
use crate::store::{self, Header, Set, SetTrait, slot};
use crate::meter;

const MOST_KEYS: u32 = 256;
const MOST_CAPS: u32 = 32;
const MOST_RECIPIENTS: u32 = 256;
const MOST_RULES: u32 = 128;
const MOST_FELTS: u32 = 1500;
const LAST_SECOND: u64 = 0xffffffffff;
const SERIAL: felt252 = selector!("serial");

/// What a payment needs to know of its key, in one slot.
#[derive(Copy, Drop)]
pub struct Key {
    pub valid_from: u64,
    pub valid_until: u64,
    /// Names its meters. New with each grant, so that a key granted anew inherits nothing.
    pub grant: felt252,
    /// Names its lists. New with each change, so that no old entry has to be deleted.
    pub terms: felt252,
    pub has_recipients: bool,
    pub counts_sends: bool,
}

#[generate_trait]
pub impl KeyImpl of KeyTrait {
    fn cap(self: Key, token: ContractAddress) -> felt252 {
        slot('cap', self.grant, token.into())
    }

    fn gas(self: Key) -> felt252 {
        slot('gas', self.grant, 0)
    }

    fn sends(self: Key) -> felt252 {
        slot('sends', self.grant, 0)
    }

    fn may_pay(self: Key, to: felt252) -> bool {
        !self.has_recipients || store::read(slot('recipient', self.terms, to)) != 0
    }

    /// Refuses unless the key works at some second from `earliest` to `latest`.
    fn check_validity(self: Key, earliest: u64, latest: u64) {
        if latest < self.valid_from {
            refuse(errors::KEY_NOT_STARTED, self.valid_from.into());
        }
        if earliest >= self.valid_until {
            refuse(errors::KEY_EXPIRED, self.valid_until.into());
        }
    }

    #[inline(never)]
    fn limits(self: Key) -> Limits {
        let mut felts = store::read_list(slot('limits', self.terms, 0)).span();
        Serde::deserialize(ref felts).unwrap()
    }

    /// The gas budget is shown as validation would find it, at the start of this hour.
    #[inline(never)]
    fn standing(self: Key, tokens: Span<ContractAddress>) -> Standing {
        let now = get_block_timestamp();
        let mut caps = array![];
        for token in tokens {
            caps.append(meter::view(self.cap(*token), now));
        }
        Standing {
            valid_from: self.valid_from,
            valid_until: self.valid_until,
            has_recipients: self.has_recipients,
            sends: meter::view(self.sends(), now),
            gas: meter::view(self.gas(), now - now % HOUR),
            caps,
        }
    }
}

#[inline(never)]
pub fn find(header: Header, key: felt252) -> Option<Key> {
    let (rest, valid_from, valid_until) = store::read_packed(slot('key', header.epoch.into(), key));
    if rest == 0 {
        return None;
    }
    let (rest, flags) = DivRem::div_rem(rest, 4);
    let (terms, grant) = DivRem::div_rem(rest, 0x10000000000);
    Some(
        Key {
            valid_from,
            valid_until,
            grant: grant.into(),
            terms: terms.into(),
            has_recipients: flags == 1 || flags == 3,
            counts_sends: flags == 2 || flags == 3,
        },
    )
}

pub fn get(header: Header, key: felt252) -> Key {
    match find(header, key) {
        Some(found) => found,
        None => refuse(errors::UNKNOWN_KEY, key),
    }
}

pub fn granted(header: Header) -> Set {
    Set { at: slot('keys', header.epoch.into(), 0) }
}

pub fn grant(key: felt252, limits: Limits) {
    let header = store::header();
    if key == 0 || key == store::read(store::OWNER) {
        refuse(errors::BAD_ADDRESS, key);
    }
    if granted(header).has(key) {
        refuse(errors::ALREADY_GRANTED, key);
    }
    granted(header).add(key);
    at_most(granted(header).len(), MOST_KEYS, 'keys');
    put(header, key, store::count(SERIAL), limits);
}

pub fn adjust(key: felt252, limits: Limits) {
    let header = store::header();
    let old = get(header, key);
    for cap in old.limits().caps {
        meter::suspend(old.cap(*cap.token));
    }
    if old.counts_sends {
        meter::suspend(old.sends());
    }
    put(header, key, old.grant, limits);
}

pub fn reset_sends(key: felt252) {
    meter::clear(get(store::header(), key).sends());
}

pub fn revoke(key: felt252) {
    let header = store::header();
    get(header, key);
    granted(header).remove(key);
    store::write(slot('key', header.epoch.into(), key), 0);
}

pub fn revoke_all() {
    let header = store::header();
    store::set_header(Header { epoch: header.epoch + 1, ..header });
}

#[inline(never)]
fn put(header: Header, public_key: felt252, grant: felt252, limits: Limits) {
    let Limits { valid_from, valid_until, caps, sends, gas, recipients, rules, .. } = limits;
    let mut felts = array![];
    limits.serialize(ref felts);
    at_most(caps.len(), MOST_CAPS, 'caps');
    at_most(recipients.len(), MOST_RECIPIENTS, 'recipients');
    at_most(rules.len(), MOST_RULES, 'rules');
    at_most(felts.len(), MOST_FELTS, 'felts of limits');
    if valid_from >= valid_until || valid_until > LAST_SECOND {
        refuse(errors::BAD_VALIDITY, valid_until.into());
    }

    let (has_recipients, counts_sends) = (!recipients.is_empty(), sends.window != 0);
    let terms = store::count(SERIAL);
    let key = Key { valid_from, valid_until, grant, terms, has_recipients, counts_sends };
    let rest = (terms * 0x10000000000 + grant) * 4
        + counts_sends.into() * 2
        + has_recipients.into();
    let at = slot('key', header.epoch.into(), public_key);
    store::write_packed(at, rest.try_into().unwrap(), valid_from, valid_until);
    store::write_list(slot('limits', terms, 0), felts.span());

    let now = get_block_timestamp();
    meter::set_rate(key.gas(), gas, now - now % HOUR);
    if counts_sends {
        meter::set_rate(key.sends(), sends, now);
    }
    for cap in caps {
        let token = *cap.token;
        check_address(token);
        if meter::rate_at(key.cap(token)).window != 0 {
            refuse(errors::DUPLICATE_CAP, token.into());
        }
        meter::set_rate(key.cap(token), *cap.rate, now);
    }
    for recipient in recipients {
        store::write(slot('recipient', terms, (*recipient).into()), 1);
    }
    for rule in rules {
        check_rule(*rule, is_watched(*rule.target, limits));
    }
}

fn check_address(address: ContractAddress) {
    if address.is_zero() || address == get_contract_address() {
        refuse(errors::BAD_ADDRESS, address.into());
    }
}

/// Functions that the account decodes itself, that leave an allowance which it could not clear,
/// or that hide other calls in their arguments. Balances are measured whatever a rule names.
const NO_RULE_FOR: [felt252; 14] = [
    selector!("transfer"), selector!("approve"), selector!("transfer_from"),
    selector!("transferFrom"), selector!("increase_allowance"), selector!("increaseAllowance"),
    selector!("set_approval_for_all"), selector!("setApprovalForAll"), selector!("permit"),
    selector!("multicall"), selector!("aggregate"), selector!("__execute__"),
    selector!("execute_from_outside"), selector!("execute_from_outside_v2"),
];

/// All that a rule may open on a watched token: a vault's functions. Any other might move the
/// token later, or give an allowance.
const TOKEN_FUNCTIONS: [felt252; 4] = [
    selector!("deposit"), selector!("mint"), selector!("withdraw"), selector!("redeem"),
];

fn is_watched(token: ContractAddress, limits: Limits) -> bool {
    let mut found = token == STRK;
    for cap in limits.caps {
        found = found || *cap.token == token;
    }
    for rule in limits.rules {
        found = found || *rule.position == token;
    }
    found
}

#[inline(never)]
fn has(selectors: Span<felt252>, wanted: felt252) -> bool {
    for selector in selectors {
        if *selector == wanted {
            return true;
        }
    }
    false
}

fn check_rule(rule: Rule, target_is_watched: bool) {
    let opens = if target_is_watched {
        has(TOKEN_FUNCTIONS.span(), rule.selector)
    } else {
        !has(NO_RULE_FOR.span(), rule.selector)
    };
    if !opens || rule.target == get_contract_address() || rule.position == STRK {
        refuse(errors::RULE_REFUSED, rule.target.into());
    }
    for pin in rule.pins {
        if *pin.value & *pin.mask != *pin.value {
            refuse(errors::BAD_PIN, rule.target.into());
        }
    }
}
