"""The wrapped native coin."""

from valetkey.abilities.builder import Builder
from valetkey.abilities.protocols import contracts_of
from valetkey.abilities.protocols.rules import rule
from valetkey.chains.evm.abi import Function
from valetkey.core.limits import Rule
from valetkey.core.networks import Network
from valetkey.core.tokens import Token

DEPOSIT = Function("deposit()")
WITHDRAW = Function("withdraw(uint256)")


def wrapped_coin(network: Network) -> Token:
    address, coin = contracts_of(network, "weth")["token"], network.fee_token
    return network.token_at(address) or Token(symbol=f"W{coin.symbol}", address=address, decimals=coin.decimals)


def as_erc20(network: Network, token: Token) -> Token:
    return wrapped_coin(network) if token == network.fee_token else token


def wrap(chain: Builder, units: int) -> None:
    wrapped = wrapped_coin(chain.network)
    chain.call(DEPOSIT.call(wrapped.address, value=units))
    chain.expect(wrapped, units)


def unwrap(chain: Builder, units: int) -> None:
    wrapped = wrapped_coin(chain.network)
    chain.redeem(wrapped, units)
    chain.call(WITHDRAW.call(wrapped.address, units))
    chain.expect(chain.native, units)


def rules(network: Network) -> list[Rule]:
    address = wrapped_coin(network).address
    return [rule(address, DEPOSIT), rule(address, WITHDRAW, position=address)]
