//! In every event, `key` is zero when the owner or a passkey acted.

use starknet::syscalls::emit_event_syscall;
use starknet::{ContractAddress, SyscallResultTrait};

#[derive(Drop, starknet::Event)]
pub enum Event {
    Paid: Paid,
    /// What a cap was charged beyond the batch's transfers: protocol calls, or a token's own fee.
    Charged: Charged,
    /// Ends every labelled batch, unless it is one transfer that carries the batch's id.
    Executed: Executed,
    Granted: KeyChanged,
    Adjusted: KeyChanged,
    SendsReset: KeyChanged,
    Revoked: KeyChanged,
    RevokedAll: Voided,
    Reset: Voided,
    DenylistChanged: DenylistChanged,
    PasskeyAdded: PasskeyChanged,
    PasskeyRemoved: PasskeyChanged,
}

#[derive(Drop, starknet::Event)]
pub struct Paid {
    #[key]
    pub id: felt252,
    pub key: felt252,
    pub token: ContractAddress,
    pub to: felt252,
    pub amount: u256,
}

#[derive(Drop, starknet::Event)]
pub struct Charged {
    #[key]
    pub id: felt252,
    pub key: felt252,
    pub token: ContractAddress,
    pub amount: u128,
}

#[derive(Drop, starknet::Event)]
pub struct Executed {
    #[key]
    pub id: felt252,
    pub key: felt252,
}

#[derive(Drop, starknet::Event)]
pub struct KeyChanged {
    #[key]
    pub key: felt252,
}

#[derive(Drop, starknet::Event)]
pub struct Voided {}

#[derive(Drop, starknet::Event)]
pub struct DenylistChanged {
    #[key]
    pub who: ContractAddress,
    pub denied: bool,
}

#[derive(Drop, starknet::Event)]
pub struct PasskeyChanged {
    pub x: u256,
}

#[inline(never)]
pub fn emit(event: Event) {
    let (mut keys, mut data) = (array![], array![]);
    starknet::Event::append_keys_and_data(@event, ref keys, ref data);
    emit_event_syscall(keys.span(), data.span()).unwrap_syscall();
}
