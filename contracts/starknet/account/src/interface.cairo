//! The account's types and entry points. Times are Unix seconds. A name is a short string.
//!
//! The shape of a transaction's signature says who acts:
//! - `[r, s]`: the owner;
//! - `[key, r, s]`: a session key;
//! - a serialized `Assertion`: a passkey, which acts as the owner.
//!
//! A batch may start with a label: a call to the account's own `label`, which is read and not run.

use starknet::account::Call;
use starknet::{ClassHash, ContractAddress};

/// At most `amount` in any span of `window` seconds. A window is from 1 minute to 366 days.
#[derive(Copy, Drop, Serde, Default)]
pub struct Rate {
    pub amount: u128,
    pub window: u32,
}

/// A cap of zero makes a token watched: no call may lower its balance. STRK is always watched.
#[derive(Copy, Drop, Serde)]
pub struct Cap {
    pub token: ContractAddress,
    pub rate: Rate,
}

/// The felt of calldata at `index`, masked, must equal `value`.
#[derive(Copy, Drop, Serde)]
pub struct Pin {
    pub index: u32,
    pub mask: u256,
    pub value: u256,
}

/// A call is allowed if any one rule for its target and selector has all its pins met.
#[derive(Copy, Drop, Serde)]
pub struct Rule {
    pub target: ContractAddress,
    pub selector: felt252,
    /// The one token that this rule turns back into the account's own funds, free of any cap.
    /// Zero for none.
    pub position: ContractAddress,
    pub pins: Span<Pin>,
}

#[derive(Copy, Drop, Serde)]
pub struct Limits {
    pub name: felt252,
    pub valid_from: u64,
    /// The first second at which the key no longer works.
    pub valid_until: u64,
    pub caps: Span<Cap>,
    /// A window of zero means that sends are not counted.
    pub sends: Rate,
    pub gas: Rate,
    /// Empty means anyone.
    pub recipients: Span<ContractAddress>,
    pub rules: Span<Rule>,
}

#[derive(Copy, Drop, Serde)]
pub struct Hold {
    pub amount: u128,
    pub frees_at: u64,
}

/// A rolling limit as it stands now. Its window is zero where there is no such limit.
#[derive(Drop, Serde)]
pub struct Meter {
    pub rate: Rate,
    pub left: u128,
    pub holds: Array<Hold>,
}

#[derive(Drop, Serde)]
pub struct Standing {
    pub valid_from: u64,
    pub valid_until: u64,
    pub has_recipients: bool,
    pub sends: Meter,
    pub gas: Meter,
    pub caps: Array<Meter>,
}

/// A P-256 public key. The account knows a passkey by its `x`.
#[derive(Copy, Drop, Serde)]
pub struct Passkey {
    pub name: felt252,
    pub x: u256,
    pub y: u256,
}

/// A WebAuthn assertion. Its challenge is the 32 bytes of the Poseidon hash of:
/// 'valetkey.order.1', chain id, account, `passkey_counter()`, `max_fee`, the transaction's
/// amounts of L1 gas, L2 gas and L1 data gas, and its calldata. The calls need a label with a
/// deadline. The nonce and the prices are left out, so that it can be sent again when a session
/// key wins the race for the nonce.
#[derive(Drop, Serde)]
pub struct Assertion {
    pub x: u256,
    pub r: u256,
    /// In either half of the curve's order.
    pub s: u256,
    pub max_fee: u128,
    pub authenticator_data: ByteArray,
    /// `clientDataJSON` after `{"type":"webauthn.get","challenge":"..."`.
    pub client_data_rest: ByteArray,
}

/// SNIP-6 and SRC-5, and the protocol's other hooks.
#[starknet::interface]
pub trait IAccount<T> {
    fn __validate__(ref self: T, calls: Array<Call>) -> felt252;
    fn __execute__(ref self: T, calls: Array<Call>) -> Array<Span<felt252>>;
    /// This and the next accept the owner's Stark key alone.
    fn is_valid_signature(self: @T, hash: felt252, signature: Array<felt252>) -> felt252;
    fn __validate_declare__(self: @T, class_hash: felt252) -> felt252;
    fn supports_interface(self: @T, interface_id: felt252) -> bool;
}

#[starknet::interface]
pub trait IValetAccount<T> {
    /// A `deadline` of zero means none. `id` is the batch's payment id. `row_ids` is empty, or
    /// has one for each call that follows, where zero stands for `id`. Anywhere but first in a
    /// batch, a label is refused.
    fn label(self: @T, deadline: u64, id: felt252, row_ids: Span<felt252>);

    // The owner, by a call from the account to itself.

    /// Refused for a key that is granted already.
    fn grant(ref self: T, key: felt252, limits: Limits);
    /// Replaces the limits, and remembers what was spent.
    fn adjust(ref self: T, key: felt252, limits: Limits);
    fn reset_sends(ref self: T, key: felt252);
    fn revoke(ref self: T, key: felt252);
    fn revoke_all(ref self: T);
    fn set_denied(ref self: T, who: ContractAddress, denied: bool);
    /// Voids all keys and passkeys. Goes with every change into this class.
    fn reset(ref self: T);
    /// Voids all keys and passkeys, and changes the account's class. Only the owner's Stark key may.
    fn upgrade(ref self: T, class_hash: ClassHash);
    fn add_passkey(ref self: T, passkey: Passkey);
    fn remove_passkey(ref self: T, x: u256);

    // Views.

    fn get_public_key(self: @T) -> felt252;
    fn keys(self: @T) -> Array<felt252>;
    /// The meters of the caps are in the order of the limits' own.
    fn key(self: @T, key: felt252) -> Option<(Limits, Standing)>;
    /// With the key's caps of `tokens`. `None` for a key that is not granted.
    fn standing(self: @T, key: felt252, tokens: Span<ContractAddress>) -> Option<Standing>;
    fn denylist(self: @T) -> Array<felt252>;
    fn passkeys(self: @T) -> Array<Passkey>;
    /// Rises with each transaction that a passkey signed, and never falls.
    fn passkey_counter(self: @T) -> felt252;
    /// No event of this account is in an older block.
    fn first_block(self: @T) -> felt252;
}
