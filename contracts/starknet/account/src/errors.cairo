//! Every refusal is a short string, which explorers show as text, and then its values.

// Denials: a limit refused a session key.

pub const UNKNOWN_KEY: felt252 = 'valetkey: unknown key';
pub const KEY_NOT_STARTED: felt252 = 'valetkey: key not started';
pub const KEY_EXPIRED: felt252 = 'valetkey: key expired';
/// Then the token.
pub const NO_CAP: felt252 = 'valetkey: no cap';
/// Then the token, what was asked and what is left. The next two have zero for the token.
pub const CAP_EXCEEDED: felt252 = 'valetkey: cap exceeded';
pub const SENDS_EXCEEDED: felt252 = 'valetkey: sends exceeded';
pub const GAS_EXCEEDED: felt252 = 'valetkey: gas budget exceeded';
pub const RESERVE_TOUCHED: felt252 = 'valetkey: STRK reserve';
/// These five are followed by the address that they are about.
pub const RECIPIENT_NOT_ALLOWED: felt252 = 'valetkey: recipient not allowed';
pub const DENYLISTED: felt252 = 'valetkey: denylisted';
pub const CALL_NOT_ALLOWED: felt252 = 'valetkey: call not allowed';
pub const ARGUMENTS_NOT_ALLOWED: felt252 = 'valetkey: arguments not allowed';
pub const SPENDER_NOT_ALLOWED: felt252 = 'valetkey: spender not allowed';
pub const SELF_CALL: felt252 = 'valetkey: self call';
pub const OWNER_ONLY: felt252 = 'valetkey: owner only';

// Failures.

pub const NOT_A_TRANSACTION: felt252 = 'valetkey: not a v3 transaction';
pub const BAD_SIGNATURE: felt252 = 'valetkey: bad signature';
pub const BAD_LABEL: felt252 = 'valetkey: bad label';
pub const DEADLINE_PASSED: felt252 = 'valetkey: deadline passed';
pub const FEE_TOO_HIGH: felt252 = 'valetkey: fee too high';
pub const TOKEN_RETURNED_FALSE: felt252 = 'valetkey: token returned false';
pub const BALANCE_UNREADABLE: felt252 = 'valetkey: balance unreadable';
/// Then the target and its own reason, which thus cannot pose as one of ours.
pub const CALL_FAILED: felt252 = 'valetkey: call failed';

// Grants and passkeys that the account refuses.

pub const ALREADY_GRANTED: felt252 = 'valetkey: already granted';
pub const BAD_ADDRESS: felt252 = 'valetkey: bad address';
pub const BAD_VALIDITY: felt252 = 'valetkey: bad validity';
pub const BAD_WINDOW: felt252 = 'valetkey: bad window';
pub const AMOUNT_TOO_LARGE: felt252 = 'valetkey: amount too large';
pub const DUPLICATE_CAP: felt252 = 'valetkey: duplicate cap';
pub const RULE_REFUSED: felt252 = 'valetkey: rule refused';
pub const BAD_PIN: felt252 = 'valetkey: bad pin';
/// Then what there is too much of, and the most that there may be.
pub const TOO_MANY: felt252 = 'valetkey: too many';
pub const BAD_PASSKEY: felt252 = 'valetkey: bad passkey';
pub const UNKNOWN_PASSKEY: felt252 = 'valetkey: unknown passkey';

#[inline(never)]
pub fn refuse(reason: felt252, subject: felt252) -> core::never {
    panic(array![reason, subject])
}

#[inline(never)]
pub fn at_most(count: u32, most: u32, what: felt252) {
    if count > most {
        panic(array![TOO_MANY, what, most.into()]);
    }
}
