"""Whether a whole payout fits the balances and the key's limits. Each simulation sees only its own transaction."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from valetkey.abilities.sketch import Sketch
from valetkey.core.calls import Transfer
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import GrantedKey, Limit, Refusal
from valetkey.core.previews import CapLeft
from valetkey.core.runs import Run
from valetkey.core.times import format_duration
from valetkey.core.tokens import Amount, Token, shortfall
from valetkey.engine import oversight
from valetkey.engine.denials import refused
from valetkey.engine.link import Identity, Link
from valetkey.engine.objections import flag_look_alikes, no_gas
from valetkey.engine.payouts.chunks import Chunk
from valetkey.engine.payouts.rows import Row
from valetkey.payouts import Problem, bad_rows


def totals(rows: Sequence[Row]) -> Counter[str]:
    """Units by token address."""
    units: Counter[str] = Counter()
    for row in rows:
        units[row.token.address] += row.units
    return units


@dataclass(frozen=True)
class Room:
    link: Link
    rows: Sequence[Row]
    run: Run
    """Stands for the payout in the wording of a denial."""
    tokens: dict[str, Token]
    balances: dict[str, int]
    key: GrantedKey | None
    """None for the owner, and for a key that is not granted, which the simulation refuses."""
    denylist: Sequence[str]

    @classmethod
    async def read(cls, link: Link, identity: Identity, rows: Sequence[Row]) -> Self:
        chain, actor = link.chain, identity.signer.actor
        tokens = {token.address: token for token in (chain.network.fee_token, *(row.token for row in rows))}
        balances = chain.balances([(token, chain.address) for token in tokens])
        if actor.is_owner:
            held, key, denylist = await balances, None, list[str]()
        else:
            held, keys, denylist = await asyncio.gather(balances, chain.account.keys(), chain.account.denylist())
            key = next((one for one in keys if one.public_key == actor.public_key), None)
        run = Run(network=link.name, key=identity.name, ability="payout")
        return cls(link, rows, run, tokens, dict(zip(tokens, held, strict=True)), key, denylist)

    def check_rows(self) -> None:
        if self.key:
            self._check_recipients(self.key)
            self._check_caps(self.key, [totals(self.rows)])
            if self.key.standing.sends and len(self.rows) > self.key.standing.sends.left:
                sends = [Transfer(token=row.token.address, to=row.to.address, units=row.units) for row in self.rows]
                raise refused(self.run, Refusal("", Limit.SEND_COUNT), sends, self.key.standing, {}, self.tokens)
        for token, units in totals(self.rows).items():
            if units > self.balances[token]:
                raise shortfall(self.tokens[token], units, self.balances[token], "The payout")

    async def check_chunks(self, chunks: Sequence[Chunk]) -> list[str]:
        """Gives the warnings that only the whole file shows."""
        if len(chunks) == 1:
            return []
        if self.key:
            self._check_caps(self.key, [totals(chunk.rows) for chunk in chunks])
        self._check_fees(chunks)
        payments = [payment for chunk in chunks for payment in chunk.draft.sketch.payments]
        whole = replace(chunks[0].draft.sketch, payments=payments, warnings=[])
        flag_look_alikes(self.link, whole)
        if whole.owner_only and not whole.actor.is_owner:
            raise ValetkeyError(Code.POLICY_DENIED, whole.owner_only, limit="owner")
        await self._ask_policies(chunks, whole)
        return whole.warnings

    def balances_after(self) -> tuple[Amount, ...]:
        leaving = totals([row for row in self.rows if row.to.address != self.link.chain.address])
        return tuple(self.tokens[token].amount(self.balances[token] - units) for token, units in leaving.items())

    def caps_after(self, chunks: Sequence[Chunk]) -> tuple[CapLeft, ...]:
        parts = [totals(chunk.rows) for chunk in chunks]
        return tuple(
            CapLeft(
                left=self.tokens[token].amount(max(meter.left - sum(meter.charge(part[token]) for part in parts), 0)),
                cap=self.tokens[token].amount(meter.limit),
                window=format_duration(meter.window),
            )
            for token, meter in (self.key.standing.caps.items() if self.key else ())
            if any(token in part for part in parts)
        )

    def _check_recipients(self, key: GrantedKey) -> None:
        denied, listed = set(self.denylist), set(key.limits.recipients)
        barred = [row for row in self.rows if row.to.address in denied]
        unlisted = [row for row in self.rows if listed and row.to.address not in listed]
        problems = [Problem(row.line, "The recipient is on the account's denylist.") for row in barred]
        problems += [
            Problem(row.line, f"The recipient is not on the list of the key {self.run.key}.") for row in unlisted
        ]
        if problems:
            raise bad_rows(problems, Code.POLICY_DENIED, limit=(Limit.DENYLIST if barred else Limit.RECIPIENT).value)

    def _check_caps(self, key: GrantedKey, parts: Sequence[Counter[str]]) -> None:
        """The account rounds each transaction's charge up."""
        for token, units in sum(parts, Counter()).items():
            meter = key.standing.caps.get(token)
            needed = sum(meter.charge(part[token]) for part in parts) if meter else units
            if meter is None or needed > meter.left:
                raise refused(self.run, Refusal("", Limit.CAP, token), (), key.standing, {token: needed}, self.tokens)

    async def _ask_policies(self, chunks: Sequence[Chunk], whole: Sketch) -> None:
        """As if it were one transaction, or cutting it up would get it past a threshold."""
        calls = [call for chunk in chunks for call in chunk.draft.sketch.calls]
        spends, checks = totals(self.rows), []
        for check in chunks[0].draft.checks:
            leaves = tuple(self.tokens[token].amount(units) for token, units in spends.items())
            preview = check.proposal.preview.replace(
                payments=tuple(whole.payments), leaves=leaves, balances_after=self.balances_after()
            )
            proposal = replace(check.proposal, calls=calls, preview=preview, spends=spends, balances=self.balances)
            checks.append(replace(check, proposal=proposal))
        await oversight.precheck(self.link.database, whole, checks)

    def _check_fees(self, chunks: Sequence[Chunk]) -> None:
        chain, draft = self.link.chain, chunks[0].draft
        simulations = [chunk.draft.simulation for chunk in chunks if chunk.draft.simulation]
        native, fees = chain.network.fee_token.address, sum(simulation.fee for simulation in simulations)
        spare, funds = self.balances[native] - totals(self.rows)[native], simulations[0].fee_funds
        if self.key and chain.sender(draft.sketch.actor) != chain.address:
            # It pays from a float, which it refills from the account within its gas budget.
            funds += min(self.key.standing.gas.left, spare)
        else:
            funds = min(funds, spare)
        if fees > funds:
            raise no_gas(draft, replace(simulations[0], fee=fees, fee_funds=funds))
