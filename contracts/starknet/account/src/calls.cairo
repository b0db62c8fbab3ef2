//! Reading and running calls, for the owner and for session keys alike.

use starknet::ContractAddress;
use starknet::account::Call;
use starknet::syscalls::call_contract_syscall;
use crate::errors::{self, refuse};
use crate::events::{Event, Executed, Paid, emit};

pub const TRANSFER: felt252 = selector!("transfer");
pub const APPROVE: felt252 = selector!("approve");

#[derive(Copy, Drop)]
pub struct Batch {
    pub calls: Span<Call>,
    pub deadline: u64,
    pub id: felt252,
    pub row_ids: Span<felt252>,
}

/// Takes the label off the calls, and refuses a batch that is late at `now`.
#[inline(never)]
pub fn open(calls: Span<Call>, account: ContractAddress, now: u64) -> Batch {
    let mut rest = calls;
    if let Some(first) = rest.pop_front()
        && *first.to == account
        && *first.selector == selector!("label") {
        let mut data = *first.calldata;
        let (deadline, id, row_ids): (u64, felt252, Span<felt252>) = Serde::deserialize(ref data)
            .expect(errors::BAD_LABEL);
        assert(row_ids.is_empty() || row_ids.len() == rest.len(), errors::BAD_LABEL);
        if deadline != 0 && now > deadline {
            refuse(errors::DEADLINE_PASSED, deadline.into());
        }
        return Batch { calls: rest, deadline, id, row_ids };
    }
    Batch { calls, deadline: 0, id: 0, row_ids: array![].span() }
}

/// The recipient or spender, and the amount, of a well-formed call to `transfer` or `approve`.
#[inline(never)]
pub fn decode(call: @Call) -> Option<(felt252, u256)> {
    if *call.selector != TRANSFER && *call.selector != APPROVE {
        return None;
    }
    let arguments: @Box<[felt252; 3]> = (*call.calldata).try_into()?;
    let [to, low, high] = (*arguments).unbox();
    Some((to, u256 { low: low.try_into()?, high: high.try_into()? }))
}

#[generate_trait]
pub impl BatchImpl of BatchTrait {
    /// Runs one of the batch's calls, in their order, and records it if it is a transfer.
    #[inline(never)]
    fn run(ref self: Batch, call: @Call, key: felt252) -> Span<felt252> {
        let mut id = self.id;
        if let Some(own) = self.row_ids.pop_front() && *own != 0 {
            id = *own;
        }
        let result = invoke(call);
        if *call.selector == TRANSFER && let Some((to, amount)) = decode(call) {
            emit(Event::Paid(Paid { id, key, token: *call.to, to, amount }));
        }
        result
    }

    /// `self` must be as `open` gave it.
    fn close(self: Batch, key: felt252) {
        let is_one_payment = self.calls.len() == 1
            && self.row_ids.is_empty()
            && *self.calls[0].selector == TRANSFER;
        if self.id != 0 && !is_one_payment {
            emit(Event::Executed(Executed { id: self.id, key }));
        }
    }
}

#[inline(never)]
pub fn invoke(call: @Call) -> Span<felt252> {
    let target = *call.to;
    match call_contract_syscall(target, *call.selector, *call.calldata) {
        Ok(result) => {
            let mut answer = result;
            if (*call.selector == TRANSFER || *call.selector == APPROVE)
                && let Some(success) = answer.pop_front()
                && *success == 0 {
                refuse(errors::TOKEN_RETURNED_FALSE, target.into());
            }
            result
        },
        Err(reason) => {
            let mut data = array![errors::CALL_FAILED, target.into()];
            data.append_span(reason.span());
            panic(data)
        },
    }
}

/// Older tokens have only the camel-case name, and newer ones may have only the other.
#[inline(never)]
pub fn balance(token: ContractAddress, holder: ContractAddress) -> u256 {
    let arguments = array![holder.into()].span();
    let mut answer = call_contract_syscall(token, selector!("balance_of"), arguments);
    if answer.is_err() {
        answer = call_contract_syscall(token, selector!("balanceOf"), arguments);
    }
    if let Ok(mut felts) = answer && let Some(found) = Serde::deserialize(ref felts) {
        return found;
    }
    refuse(errors::BALANCE_UNREADABLE, token.into())
}
