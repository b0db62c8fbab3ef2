//! A Starknet account whose session keys spend only what the owner allows. Unaudited.
//!
//! It has no constructor. An address starts as OpenZeppelin's standard account, which can declare
//! this class and then change into it. The owner's key stays where that account stored it.
//!
//! It assumes that:
//! - a token with a cap reports balances truthfully. One that lies can lose only itself;
//! - the sequencer takes a transaction only if the account's STRK covers all its resource bounds;
//! - validation sees the time rounded down to the hour, and its writes outlive a revert;
//! - state diffs are paid for in L1 data gas, so that only a message to Ethereum needs L1 gas.

mod account;
mod calls;
mod denylist;
mod errors;
mod events;
mod fees;
mod interface;
mod keys;
mod meter;
mod passkeys;
mod session;
mod store;
