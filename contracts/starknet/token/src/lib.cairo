//! The local chain's USDC: a plain ERC-20 with 6 decimals that anyone may mint.

#[starknet::contract]
mod TestUsdc {
    use starknet::storage::{Map, StorageMapReadAccess, StorageMapWriteAccess};
    use starknet::{ContractAddress, get_caller_address};

    #[storage]
    struct Storage {
        balances: Map<ContractAddress, u256>,
        allowances: Map<(ContractAddress, ContractAddress), u256>,
    }

    #[event]
    #[derive(Drop, starknet::Event)]
    enum Event {
        Transfer: Transfer,
        Approval: Approval,
    }

    #[derive(Drop, starknet::Event)]
    struct Transfer {
        #[key]
        from: ContractAddress,
        #[key]
        to: ContractAddress,
        value: u256,
    }

    #[derive(Drop, starknet::Event)]
    struct Approval {
        #[key]
        owner: ContractAddress,
        #[key]
        spender: ContractAddress,
        value: u256,
    }

    #[abi(per_item)]
    #[generate_trait]
    impl Erc20 of IErc20 {
        #[external(v0)]
        fn symbol(self: @ContractState) -> ByteArray {
            "USDC"
        }

        #[external(v0)]
        fn decimals(self: @ContractState) -> u8 {
            6
        }

        #[external(v0)]
        fn balance_of(self: @ContractState, holder: ContractAddress) -> u256 {
            self.balances.read(holder)
        }

        #[external(v0)]
        fn allowance(
            self: @ContractState, owner: ContractAddress, spender: ContractAddress,
        ) -> u256 {
            self.allowances.read((owner, spender))
        }

        #[external(v0)]
        fn transfer(ref self: ContractState, to: ContractAddress, value: u256) -> bool {
            self.send(get_caller_address(), to, value)
        }

        #[external(v0)]
        fn transfer_from(
            ref self: ContractState, from: ContractAddress, to: ContractAddress, value: u256,
        ) -> bool {
            let pair = (from, get_caller_address());
            let allowed = self.allowances.read(pair);
            assert(value <= allowed, 'ERC20: insufficient allowance');
            self.allowances.write(pair, allowed - value);
            self.send(from, to, value)
        }

        #[external(v0)]
        fn approve(ref self: ContractState, spender: ContractAddress, value: u256) -> bool {
            let owner = get_caller_address();
            self.allowances.write((owner, spender), value);
            self.emit(Approval { owner, spender, value });
            true
        }

        #[external(v0)]
        fn mint(ref self: ContractState, to: ContractAddress, value: u256) {
            self.credit(0.try_into().unwrap(), to, value);
        }

        fn send(
            ref self: ContractState, from: ContractAddress, to: ContractAddress, value: u256,
        ) -> bool {
            let held = self.balances.read(from);
            assert(value <= held, 'ERC20: insufficient balance');
            self.balances.write(from, held - value);
            self.credit(from, to, value);
            true
        }

        fn credit(
            ref self: ContractState, from: ContractAddress, to: ContractAddress, value: u256,
        ) {
            self.balances.write(to, self.balances.read(to) + value);
            self.emit(Transfer { from, to, value });
        }
    }
}
