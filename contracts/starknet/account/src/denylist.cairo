//! Addresses that no session key may call or pay. Revoking keys leaves it as it is.

use crate::errors;
use crate::store::{self, Header, Set, SetTrait};

const DENIED: Set = Set { at: selector!("denylist") };
const MOST: u32 = 2000;

pub fn members() -> Array<felt252> {
    DENIED.members()
}

pub fn set(who: felt252, denied: bool) {
    if DENIED.has(who) == denied {
        return;
    }
    if denied {
        DENIED.add(who);
    } else {
        DENIED.remove(who);
    }
    let count = DENIED.len();
    errors::at_most(count, MOST, 'denied addresses');
    store::set_header(Header { denied_count: count.into(), ..store::header() });
}

#[inline(never)]
pub fn check(header: Header, who: felt252) {
    if header.denied_count != 0 && DENIED.has(who) {
        errors::refuse(errors::DENYLISTED, who);
    }
}
