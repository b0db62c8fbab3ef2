//! Storage, addressed by hand: a payment's cost is mostly the slots that it touches.

use core::poseidon::hades_permutation;
use starknet::SyscallResultTrait;
use starknet::storage_access::{storage_address_from_base, storage_base_address_from_felt252};
use starknet::syscalls::{storage_read_syscall, storage_write_syscall};

pub const OWNER: felt252 = selector!("Account_public_key");
pub const FIRST_BLOCK: felt252 = selector!("first_block");
const HEADER: felt252 = selector!("header");

const TWO_128: felt252 = 0x100000000000000000000000000000000;
const TWO_40: NonZero<u128> = 0x10000000000;

/// Where the record of one `kind` for `a` and `b` starts. It may use the slots after it too.
pub fn slot(kind: felt252, a: felt252, b: felt252) -> felt252 {
    let (hash, _, _) = hades_permutation(a, b, kind);
    hash
}

#[inline(never)]
pub fn read(at: felt252) -> felt252 {
    let address = storage_address_from_base(storage_base_address_from_felt252(at));
    storage_read_syscall(0, address).unwrap_syscall()
}

#[inline(never)]
pub fn write(at: felt252, value: felt252) {
    let address = storage_address_from_base(storage_base_address_from_felt252(at));
    storage_write_syscall(0, address, value).unwrap_syscall();
}

/// Adds one to a counter, and gives its new value.
pub fn count(at: felt252) -> felt252 {
    let next = read(at) + 1;
    write(at, next);
    next
}

/// A slot as an amount and two times, the first of which must be under 2^40.
#[inline(never)]
pub fn read_packed(at: felt252) -> (u128, u64, u64) {
    let u256 { low, high } = read(at).into();
    let (second, first) = DivRem::div_rem(high, TWO_40);
    (low, first.try_into().unwrap(), second.try_into().unwrap())
}

#[inline(never)]
pub fn write_packed(at: felt252, amount: u128, first: u64, second: u64) {
    write(at, amount.into() + (first.into() + second.into() * 0x10000000000) * TWO_128);
}

/// What every session transaction needs to know of the account, in one slot.
#[derive(Copy, Drop)]
pub struct Header {
    /// Keys are stored under it, so that raising it revokes them all.
    pub epoch: u64,
    pub denied_count: u128,
}

pub fn header() -> Header {
    let (denied_count, epoch, _) = read_packed(HEADER);
    Header { epoch, denied_count }
}

pub fn set_header(header: Header) {
    write_packed(HEADER, header.denied_count, header.epoch, 0);
}

/// A set that can be listed: its length at `at`, its members after that, and each one's place.
#[derive(Copy, Drop)]
pub struct Set {
    pub at: felt252,
}

#[generate_trait]
pub impl SetImpl of SetTrait {
    fn len(self: Set) -> u32 {
        read(self.at).try_into().unwrap()
    }

    fn has(self: Set, member: felt252) -> bool {
        read(slot('place', self.at, member)) != 0
    }

    /// `member` must not be in the set.
    fn add(self: Set, member: felt252) {
        self.put(count(self.at), member);
    }

    /// `member` must be in the set.
    fn remove(self: Set, member: felt252) {
        let len = read(self.at);
        self.put(read(slot('place', self.at, member)), read(self.at + len));
        write(slot('place', self.at, member), 0);
        write(self.at, len - 1);
    }

    fn members(self: Set) -> Array<felt252> {
        read_list(self.at)
    }

    fn put(self: Set, place: felt252, member: felt252) {
        write(self.at + place, member);
        write(slot('place', self.at, member), place);
    }
}

/// A length at `at`, and that many felts after it.
#[inline(never)]
pub fn read_list(at: felt252) -> Array<felt252> {
    let (mut next, end) = (at, at + read(at));
    let mut list = array![];
    while next != end {
        next += 1;
        list.append(read(next));
    }
    list
}

pub fn write_list(mut at: felt252, list: Span<felt252>) {
    write(at, list.len().into());
    for item in list {
        at += 1;
        write(at, *item);
    }
}
