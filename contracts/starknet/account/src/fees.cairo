//! The most that a transaction can cost, and the STRK that session keys leave for a revoke.

use starknet::{ContractAddress, TxInfo};
use crate::errors;

pub const STRK: ContractAddress = 0x04718f5a0fc34cc1af16a1cdee98ffb20c31f5cd61d6ab07201858f4287c938d
    .try_into()
    .unwrap();
const RESERVE: u128 = 2_000_000_000_000_000_000;
pub const HOUR: u64 = 3600;

/// Every resource at its bound, with the tip on each unit of L2 gas. The sequencer asks that the
/// account hold this much.
#[inline(never)]
pub fn worst_case(tx: Box<TxInfo>) -> u128 {
    // Each product is under 2^193, so the sum cannot wrap.
    let mut total: felt252 = 0;
    let tip: felt252 = tx.tip.into();
    for bound in tx.resource_bounds {
        let mut price: felt252 = (*bound.max_price_per_unit).into();
        if *bound.resource == 'L2_GAS' {
            price += tip;
        }
        total += price * (*bound.max_amount).into();
    }
    total.try_into().expect(errors::FEE_TOO_HIGH)
}

/// The worst case of a session key's transaction, without the reserve.
///
/// Validation cannot read a balance, so it has the sequencer guard the reserve: the transaction
/// must bound L1 gas at one unit, priced at the whole reserve. The account must then hold the
/// reserve on top of the fee, and is not charged it, since gas is paid for at the block's price.
pub fn of_session(tx: Box<TxInfo>) -> u128 {
    let l1 = *tx.resource_bounds[0];
    if l1.resource != 'L1_GAS' || l1.max_amount != 1 || l1.max_price_per_unit != RESERVE {
        errors::refuse(errors::RESERVE_TOUCHED, STRK.into());
    }
    worst_case(tx) - RESERVE
}
