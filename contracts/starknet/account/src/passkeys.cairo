//! The owner's passkeys: WebAuthn on P-256.

use core::poseidon::poseidon_hash_span;
use core::sha256::compute_sha256_byte_array;
use starknet::account::Call;
use starknet::secp256_trait::{Secp256Trait, is_valid_signature};
use starknet::secp256r1::Secp256r1Point;
use starknet::{SyscallResultTrait, TxInfo};
use crate::errors::{self, refuse};
use crate::interface::{Assertion, Passkey};
use crate::store::{self, Set, SetTrait, slot};
use crate::{calls, fees};

pub const COUNTER: felt252 = selector!("passkey_counter");
const EPOCH: felt252 = selector!("passkey_epoch");
const MOST: u32 = 16;
/// The user was present, and was verified.
const REQUIRED_FLAGS: u8 = 0b101;

/// Its members are the slots of the passkeys.
fn added() -> Set {
    Set { at: slot('passkeys', store::read(EPOCH), 0) }
}

fn slot_of(x: u256) -> felt252 {
    slot('passkey', x.low.into(), x.high.into())
}

#[inline(never)]
fn load(at: felt252) -> Passkey {
    let mut felts = store::read_list(at).span();
    Serde::deserialize(ref felts).unwrap()
}

#[inline(never)]
fn point(passkey: Passkey) -> Secp256r1Point {
    Secp256Trait::secp256_ec_new_syscall(passkey.x, passkey.y)
        .unwrap_syscall()
        .expect(errors::BAD_PASSKEY)
}

pub fn all() -> Array<Passkey> {
    let mut passkeys = array![];
    for at in added().members() {
        passkeys.append(load(at));
    }
    passkeys
}

pub fn add(passkey: Passkey) {
    let (set, at) = (added(), slot_of(passkey.x));
    // The syscall takes (0, 0) for the point at infinity, for which anyone can sign.
    assert(passkey.y != 0 && !set.has(at), errors::BAD_PASSKEY);
    point(passkey);
    set.add(at);
    errors::at_most(set.len(), MOST, 'passkeys');
    let mut felts = array![];
    passkey.serialize(ref felts);
    store::write_list(at, felts.span());
}

pub fn remove(x: u256) {
    added().remove(known(x));
}

pub fn void_all() {
    store::count(EPOCH);
}

fn known(x: u256) -> felt252 {
    assert(added().has(slot_of(x)), errors::UNKNOWN_PASSKEY);
    slot_of(x)
}

/// Checks the transaction's assertion, and spends the counter, so that it serves once even if the
/// calls revert. It covers the amounts of gas: whoever sends it again cannot starve it.
#[inline(never)]
pub fn admit(batch: Span<Call>, tx: Box<TxInfo>, hour: u64) {
    let mut signature = tx.signature;
    let assertion: Assertion = Serde::deserialize(ref signature).expect(errors::BAD_SIGNATURE);
    assert(signature.is_empty(), errors::BAD_SIGNATURE);
    let account = tx.account_contract_address;
    assert(calls::open(batch, account, hour).deadline != 0, errors::BAD_LABEL);
    if fees::worst_case(tx) > assertion.max_fee {
        refuse(errors::FEE_TOO_HIGH, assertion.max_fee.into());
    }

    let counter = store::count(COUNTER) - 1;
    let mut order = array![
        'valetkey.order.1', tx.chain_id, account.into(), counter, assertion.max_fee.into(),
    ];
    for bound in tx.resource_bounds {
        order.append((*bound.max_amount).into());
    }
    batch.serialize(ref order);
    assert(signs(assertion, poseidon_hash_span(order.span())), errors::BAD_SIGNATURE);
}

/// The WebAuthn standard fixes how the client data starts, so that no JSON has to be parsed.
fn signs(assertion: Assertion, challenge: felt252) -> bool {
    let Assertion { x, r, s, authenticator_data: mut message, client_data_rest, .. } = assertion;
    if message.len() < 37 || message[32] & REQUIRED_FLAGS != REQUIRED_FLAGS {
        return false;
    }
    let mut client_data: ByteArray = "{\"type\":\"webauthn.get\",\"challenge\":\"";
    append_base64url(ref client_data, challenge.into());
    client_data.append_byte('"');
    client_data.append(@client_data_rest);
    let client_data_hash = sha256(@client_data);
    message.append_word(client_data_hash.high.into(), 16);
    message.append_word(client_data_hash.low.into(), 16);

    // The core library takes only the lower `s`, and authenticators give either.
    let order = Secp256Trait::<Secp256r1Point>::get_curve_size();
    s < order
        && is_valid_signature(
            sha256(@message), r, core::cmp::min(s, order - s), point(load(known(x))),
        )
}

#[inline(never)]
fn sha256(bytes: @ByteArray) -> u256 {
    let [a, b, c, d, e, f, g, h] = compute_sha256_byte_array(bytes);
    u256 { high: join(a, b, c, d), low: join(e, f, g, h) }
}

fn join(a: u32, b: u32, c: u32, d: u32) -> u128 {
    const WORD: felt252 = 0x100000000;
    (((a.into() * WORD + b.into()) * WORD + c.into()) * WORD + d.into()).try_into().unwrap()
}

/// 43 characters with no padding: the last one has four bits.
fn append_base64url(ref text: ByteArray, value: u256) {
    let (mut rest, last) = DivRem::div_rem(value, 16);
    let mut sextets = array![last.low * 4];
    while sextets.len() != 43 {
        let (higher, sextet) = DivRem::div_rem(rest, 64);
        sextets.append(sextet.low);
        rest = higher;
    }
    let alphabet: ByteArray = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    let mut sextets = sextets.span();
    while let Some(sextet) = sextets.pop_back() {
        text.append_byte(alphabet[(*sextet).try_into().unwrap()]);
    }
}
