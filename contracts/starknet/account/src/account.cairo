//! The entry points, and who may use them. There is no execution from outside (SNIP-9).

#[starknet::contract(account)]
mod ValetAccount {
    use core::ec::stark_curve::ORDER;
    use core::ecdsa::check_ecdsa_signature;
    use core::num::traits::Zero;
    use starknet::account::Call;
    use starknet::syscalls::replace_class_syscall;
    use starknet::{
        ClassHash, ContractAddress, SyscallResultTrait, TxInfo, VALIDATED, get_execution_info,
    };
    use crate::calls::{self, BatchTrait};
    use crate::events::{self, DenylistChanged, KeyChanged, PasskeyChanged, Voided, emit};
    use crate::interface::{IAccount, IValetAccount, Limits, Passkey, Standing};
    use crate::keys::{self, KeyTrait};
    use crate::store::{self, SetTrait};
    use crate::{denylist, errors, passkeys, session};

    const SNIP6_ID: felt252 = 0x2ceccef7f994940b3962a6c67e0ba4fcd37df7d131417c604f91e03caecc1cd;
    const SRC5_ID: felt252 = 0x3f918d17e5ee77373b56385708f855659a07f75997f365cf87748628532a055;
    /// Version 3 as simulations have it.
    const QUERY_VERSION: felt252 = 0x100000000000000000000000000000003;

    #[storage]
    struct Storage {}

    #[event]
    #[derive(Drop, starknet::Event)]
    enum Event {
        #[flat]
        Account: events::Event,
    }

    #[abi(embed_v0)]
    impl Account of IAccount<ContractState> {
        fn __validate__(ref self: ContractState, calls: Array<Call>) -> felt252 {
            let (tx, hour) = own_transaction();
            let mut signature = tx.signature;
            match signature.len() {
                2 => check_owner(tx),
                3 => {
                    let key = *signature.pop_front().unwrap();
                    assert(signs(key, tx.transaction_hash, signature), errors::BAD_SIGNATURE);
                    session::admit(key, tx, hour);
                },
                _ => passkeys::admit(calls.span(), tx, hour),
            }
            VALIDATED
        }

        fn __execute__(ref self: ContractState, calls: Array<Call>) -> Array<Span<felt252>> {
            let (tx, now) = own_transaction();
            // No calls at all only use up the nonce, which is how a transaction is cancelled.
            if calls.is_empty() {
                return array![];
            }
            let account = tx.account_contract_address;
            let batch = calls::open(calls.span(), account, now);
            if tx.signature.len() == 3 {
                return session::execute(*tx.signature[0], batch, account, tx, now);
            }
            let (mut rest, mut results) = (batch, array![]);
            for call in batch.calls {
                results.append(rest.run(call, 0));
            }
            batch.close(0);
            results
        }

        fn is_valid_signature(
            self: @ContractState, hash: felt252, signature: Array<felt252>,
        ) -> felt252 {
            if signs(store::read(store::OWNER), hash, signature.span()) {
                VALIDATED
            } else {
                0
            }
        }

        fn __validate_declare__(self: @ContractState, class_hash: felt252) -> felt252 {
            check_owner(starknet::get_tx_info());
            VALIDATED
        }

        fn supports_interface(self: @ContractState, interface_id: felt252) -> bool {
            interface_id == SNIP6_ID || interface_id == SRC5_ID
        }
    }

    #[abi(embed_v0)]
    impl Valet of IValetAccount<ContractState> {
        fn label(self: @ContractState, deadline: u64, id: felt252, row_ids: Span<felt252>) {
            errors::refuse(errors::BAD_LABEL, id);
        }

        fn grant(ref self: ContractState, key: felt252, limits: Limits) {
            owner_only();
            keys::grant(key, limits);
            emit(events::Event::Granted(KeyChanged { key }));
        }

        fn adjust(ref self: ContractState, key: felt252, limits: Limits) {
            owner_only();
            keys::adjust(key, limits);
            emit(events::Event::Adjusted(KeyChanged { key }));
        }

        fn reset_sends(ref self: ContractState, key: felt252) {
            owner_only();
            keys::reset_sends(key);
            emit(events::Event::SendsReset(KeyChanged { key }));
        }

        fn revoke(ref self: ContractState, key: felt252) {
            owner_only();
            keys::revoke(key);
            emit(events::Event::Revoked(KeyChanged { key }));
        }

        fn revoke_all(ref self: ContractState) {
            owner_only();
            keys::revoke_all();
            emit(events::Event::RevokedAll(Voided {}));
        }

        fn set_denied(ref self: ContractState, who: ContractAddress, denied: bool) {
            owner_only();
            denylist::set(who.into(), denied);
            emit(events::Event::DenylistChanged(DenylistChanged { who, denied }));
        }

        fn reset(ref self: ContractState) {
            owner_only();
            void_all();
            if store::read(store::FIRST_BLOCK) == 0 {
                store::write(store::FIRST_BLOCK, starknet::get_block_number().into());
            }
        }

        fn upgrade(ref self: ContractState, class_hash: ClassHash) {
            owner_only();
            assert(starknet::get_tx_info().signature.len() == 2, errors::OWNER_ONLY);
            void_all();
            replace_class_syscall(class_hash).unwrap_syscall();
        }

        fn add_passkey(ref self: ContractState, passkey: Passkey) {
            owner_only();
            passkeys::add(passkey);
            emit(events::Event::PasskeyAdded(PasskeyChanged { x: passkey.x }));
        }

        fn remove_passkey(ref self: ContractState, x: u256) {
            owner_only();
            passkeys::remove(x);
            emit(events::Event::PasskeyRemoved(PasskeyChanged { x }));
        }

        fn get_public_key(self: @ContractState) -> felt252 {
            store::read(store::OWNER)
        }

        fn keys(self: @ContractState) -> Array<felt252> {
            keys::granted(store::header()).members()
        }

        fn key(self: @ContractState, key: felt252) -> Option<(Limits, Standing)> {
            let key = keys::find(store::header(), key)?;
            let limits = key.limits();
            let mut tokens = array![];
            for cap in limits.caps {
                tokens.append(*cap.token);
            }
            Some((limits, key.standing(tokens.span())))
        }

        fn standing(
            self: @ContractState, key: felt252, tokens: Span<ContractAddress>,
        ) -> Option<Standing> {
            Some(keys::find(store::header(), key)?.standing(tokens))
        }

        fn denylist(self: @ContractState) -> Array<felt252> {
            denylist::members()
        }

        fn passkeys(self: @ContractState) -> Array<Passkey> {
            passkeys::all()
        }

        fn passkey_counter(self: @ContractState) -> felt252 {
            store::read(passkeys::COUNTER)
        }

        fn first_block(self: @ContractState) -> felt252 {
            store::read(store::FIRST_BLOCK)
        }
    }

    /// The transaction and the time, if the protocol itself made this call. A caller of zero does
    /// not prove that: through `meta_tx_v0` any contract gets one, with a version of zero.
    #[inline(never)]
    fn own_transaction() -> (Box<TxInfo>, u64) {
        let info = get_execution_info();
        let tx = info.tx_info;
        assert(
            info.caller_address.is_zero()
                && (tx.version == 3 || tx.version == QUERY_VERSION)
                && tx.account_contract_address == info.contract_address,
            errors::NOT_A_TRANSACTION,
        );
        (tx, info.block_info.block_timestamp)
    }

    /// Session keys cannot call the account, so a call from itself is the owner's.
    #[inline(never)]
    fn owner_only() {
        let info = get_execution_info();
        assert(info.caller_address == info.contract_address, errors::OWNER_ONLY);
    }

    /// Storage outlives a change of class, and no key or passkey may.
    #[inline(never)]
    fn void_all() {
        keys::revoke_all();
        passkeys::void_all();
        emit(events::Event::Reset(Voided {}));
    }

    #[inline(never)]
    fn check_owner(tx: Box<TxInfo>) {
        let owner = store::read(store::OWNER);
        assert(signs(owner, tx.transaction_hash, tx.signature), errors::BAD_SIGNATURE);
    }

    /// The core library does not refuse an `r` or `s` above the curve's order.
    #[inline(never)]
    fn signs(key: felt252, hash: felt252, signature: Span<felt252>) -> bool {
        let Some(pair): Option<@Box<[felt252; 2]>> = signature.try_into() else {
            return false;
        };
        let [r, s] = (*pair).unbox();
        let order: u256 = ORDER.into();
        r.into() < order && s.into() < order && check_ecdsa_signature(hash, key, r, s)
    }
}
