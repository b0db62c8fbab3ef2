"""The helpers that `execute` gets. They record calls, which the wallet takes through its one sending path."""

from collections.abc import Awaitable
from typing import Any

from valetkey.abilities.base import Ability, Failure, Params, Success
from valetkey.abilities.reader import Reader, hook_log
from valetkey.abilities.registry import ability_for, is_built_in
from valetkey.abilities.sketch import Sketch
from valetkey.core.calls import Approve, Invoke, Transfer, reference_id
from valetkey.core.consent import Risk
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import IntentSpec
from valetkey.core.previews import Payee, Payment
from valetkey.core.text import printable
from valetkey.core.tokens import Token

_RISKS = list(Risk)


class Builder(Reader):
    def transfer(
        self,
        token: Token,
        to: Payee,
        units: int,
        reference: str | None = None,
        memo: str | None = None,
        payment_id: str | None = None,
    ) -> None:
        """With a `reference` or a `payment_id`, it is paid once, whichever run it is in."""
        sketch = self._sketch
        if reference and not payment_id:
            payment_id = reference_id(self.network.chain_id, [to.address], reference)
        sketch.calls.append(Transfer(token=token.address, to=to.address, units=units, payment_id=payment_id))
        sketch.payments.append(
            Payment(amount=token.amount(units), to=to, reference=reference, memo=memo, payment_id=payment_id)
        )
        self._spend(token, units)

    def send_native(self, to: Payee, units: int) -> None:
        self.transfer(self.native, to, units)

    def call(self, call: Invoke, risk: Risk | None = None) -> None:
        """The risk is medium for a contract of a known protocol, and high for any other."""
        is_known = any(call.to in contracts.values() for contracts in self.network.protocols.values())
        self._raise_risk(risk or (Risk.MEDIUM if is_known else Risk.HIGH))
        self._sketch.calls.append(call)
        if call.value:
            self._spend(self.native, call.value)

    def approve(self, token: Token, spender: str, units: int, standing: bool = False) -> None:
        """For this ability's later calls, after which it is cleared. Only the owner can leave one `standing`."""
        self._sketch.lent.pop((token.address, spender), None)
        if units and not standing:
            self._sketch.lent[token.address, spender] = None
        self._sketch.calls.append(Approve(token=token.address, spender=spender, units=units))
        self._spend(token, 0 if standing else units)
        if standing and units:
            self._raise_risk(Risk.HIGH)
            self.require_owner("An allowance that outlives its transaction needs the owner. A swap needs none.")

    def expect(self, token: Token, least_units: int) -> None:
        """What the calls are sure to bring. A simulation that shows less is refused."""
        self.watch(token)
        self._sketch.expected[token.address] += least_units
        self._sketch.received = token.amount(least_units)

    def redeem(self, token: Token, units: int, spender: str | None = None) -> None:
        """A position that the calls turn back into the account's own funds, free of any cap. `spender` may take it."""
        if spender:
            self.approve(token, spender, units)
            self._sketch.spent[token.address] -= units
        self.watch(token)
        self._sketch.redeemed[token.address] += units

    def watch(self, token: Token) -> None:
        """Has the preview show how the account's balance of it changes."""
        self._sketch.tokens[token.address] = token

    def describe(self, line: str) -> None:
        """One step of the preview's summary, such as "Send 2 USDC to alice"."""
        self._sketch.lines.append(printable(line, 500))

    def note(self, line: str) -> None:
        self._sketch.notes.append(printable(line, 20_000))

    def warn(self, line: str) -> None:
        self._sketch.warnings.append(printable(line, 500))

    def require_owner(self, reason: str) -> None:
        self._sketch.owner_only = reason

    def constrain(self, deadline: int | None = None, max_gas: int | None = None, max_fee: int | None = None) -> None:
        """The tightest of each holds for the whole transaction. `max_fee` is in units of the native coin."""
        for name, value in (("deadline", deadline), ("max_gas", max_gas), ("max_fee", max_fee)):
            if value is not None:
                setattr(self._sketch, name, min(value, getattr(self._sketch, name) or value))

    def sweep(self) -> None:
        """Says that the one transfer moves all of the native coin, so that fees may come out of it."""
        self._sketch.sweep = True

    async def perform(self, intent: IntentSpec) -> Success:
        """Adds another intent's calls to this transaction."""
        if intent.chain and intent.chain.lower() not in (self.network.name, self.network.family):
            raise ValetkeyError(Code.INVALID_INTENT, f"One transaction cannot also act on {printable(intent.chain)}.")
        ability, params = ability_for(intent, self.network)
        self.constrain(intent.constraints.deadline, intent.constraints.max_gas)
        received = self._sketch.received
        answer = await perform(self._sketch, ability, params)
        if self._sketch.received is received:
            self._sketch.received = None
        return answer

    def _spend(self, token: Token, units: int) -> None:
        self.watch(token)
        self._sketch.spent[token.address] += units

    def _raise_risk(self, risk: Risk) -> None:
        self._sketch.risk = max(self._sketch.risk, risk, key=_RISKS.index)


async def perform(sketch: Sketch, ability: Ability[Any], params: Params) -> Success:
    """Runs both hooks. Whatever goes wrong in them is raised as a `ValetkeyError`."""
    require_delegated(sketch, ability)
    sketch.used.append((ability, params))
    reader, builder = Reader(sketch, f"{ability.name}/precheck"), Builder(sketch, f"{ability.name}/execute")
    outer, sketch.lent = sketch.lent, {}
    checked = await _answer(
        ability.precheck(params, reader), reader, ability.precheck_success, ability.precheck_failure
    )
    answer = await _answer(ability.execute(params, builder), builder, ability.execute_success, ability.execute_failure)
    # The account clears a key's allowances by itself.
    if sketch.actor.is_owner:
        sketch.calls += [Approve(token=token, spender=spender, units=0) for token, spender in sketch.lent]
    sketch.lent, sketch.prechecked = outer, checked.to_json()
    return answer


def require_delegated(sketch: Sketch, ability: Ability[Any]) -> None:
    if sketch.delegation is None:
        return
    named = sketch.delegation.abilities
    if not (is_built_in(ability) if named is None else ability.name in named):
        message = f"The key {sketch.run.key} was not granted the ability {ability.name}."
        raise ValetkeyError(Code.POLICY_DENIED, message, limit="ability", ability=ability.name)


async def _answer(
    hook: Awaitable[Success | Failure], chain: Reader, success: type[Success], failure: type[Failure]
) -> Success:
    label = chain._label
    try:
        answer = await hook
    except ValetkeyError as error:
        chain.log(error.message, ok=False)
        raise
    except Exception as error:
        hook_log.debug("[%s] raised", label, exc_info=True)
        raise ValetkeyError(
            Code.ABILITY_FAILED, f"{label} raised {type(error).__name__}: {printable(str(error))}", hook=label
        ) from error
    if isinstance(answer, failure):
        chain.log(answer.message, ok=False)
        raise ValetkeyError(**{**answer.to_json(), "hook": label})
    if not isinstance(answer, success):
        declared = f"{success.__name__} or {failure.__name__}"
        raise ValetkeyError(
            Code.ABILITY_FAILED, f"{label} answered {type(answer).__name__}, not {declared}.", hook=label
        )
    return answer
