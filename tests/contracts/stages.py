"""What the limit scenarios need in each family's own words: a protocol, and a token that answers false."""

from functools import cache
from pathlib import Path

from tests.contracts.stage import Stage
from valetkey.chains.evm.abi import Function
from valetkey.chains.starknet.calldata import as_message, encode, message
from valetkey.chains.starknet.classes import Artifact
from valetkey.chains.starknet.felts import invoke, selector, split
from valetkey.core.calls import Invoke
from valetkey.core.limits import Pin, Rule
from valetkey.devnet.scenes import deploy_token

PUPPET = Artifact(Path(__file__).parents[2] / "contracts/starknet/fixtures/artifacts/Puppet")


class EvmStage(Stage):
    """The protocol is the local chain's USDC vault."""

    _DEPOSIT = Function("deposit(uint256,address)")
    _WITHDRAW = Function("withdraw(uint256,address,address)")

    @property
    def protocol(self):
        return self.network.protocols["vault"]["vault"]

    def rules(self, only_units=None):
        pins = (Pin(4, only_units),) if only_units else ()
        deposit, withdraw = (int.from_bytes(each.selector) for each in (self._DEPOSIT, self._WITHDRAW))
        return Rule(self.protocol, deposit, pins), Rule(self.protocol, withdraw, position=self.protocol)

    def put_in(self, units):
        return self._DEPOSIT.call(self.protocol, units, self.address)

    def take_out(self, units):
        return self._WITHDRAW.call(self.protocol, units, self.address, self.address)

    def increase_allowance(self, units):
        return Function("increaseAllowance(address,uint256)").call(self.usdc, self.bob, units)

    def rule_for(self, call):
        return Rule(call.to, int(call.data[:10], 16))

    def false_token(self):
        token = deploy_token(self.devnet.contracts, "FALSE", kind="FalseToken")
        self.devnet.contracts.mint(token, self.address, 1000)
        return token


@cache
def puppet(devnet, fee=0, answers_false=False):
    return devnet.deploy(PUPPET, fee, int(answers_false))


class StarknetStage(Stage):
    """The protocol is a puppet, which makes any call that it is given."""

    @property
    def protocol(self):
        return puppet(self.devnet)

    def rules(self, only_units=None):
        # After the selector: the inner call's target, selector and length, then `from`, `to` and the amount.
        pins = (Pin(6 * 32, only_units),) if only_units else ()
        return (Rule(self.protocol, selector("act"), pins),)

    def act(self, call):
        return invoke(self.protocol, "act", *encode([as_message(call)])[1:])

    def put_in(self, units, token=None):
        parties = int(self.address, 16), int(self.protocol, 16)
        return self.act(invoke(token or self.usdc, "transfer_from", *parties, *split(units)))

    def take_out(self, units):
        return self.act(self.pay(units, self.address))

    def increase_allowance(self, units):
        return invoke(self.usdc, "increase_allowance", int(self.bob, 16), *split(units))

    def rule_for(self, call: Invoke):
        return Rule(call.to, as_message(call).selector)

    def odd_token(self, **habits):
        token = puppet(self.devnet, **habits)
        self.devnet.send([message(token, "mint", int(self.address, 16), 1000, 0)])
        return token

    def false_token(self):
        return self.odd_token(answers_false=True)

    def own(self, function, *arguments):
        return invoke(self.address, function, *arguments)
