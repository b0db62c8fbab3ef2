"""What the account has in protocols, and who may take from it."""

import asyncio

from valetkey.abilities.allowances import Allowance, standing_allowances
from valetkey.abilities.protocols.venue import Position
from valetkey.abilities.protocols.venues import positions_in, shipped_venues, venues_in_use
from valetkey.abilities.registry import ABILITIES
from valetkey.core.amounts import ALL
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network
from valetkey.core.runs import Run
from valetkey.engine.drafts import Job
from valetkey.wallet.keys import Keyholding
from valetkey.wallet.reports import Allowances

_PASSING = (Code.NETWORK_ERROR, Code.TIMEOUT, Code.BUSY, Code.STORAGE_ERROR)


class Positions(Keyholding):
    async def allowances(self) -> Allowances:
        """Those that stand now. The first call on a network reads its logs from when the account was set up."""

        async def on(network: Network) -> list[Allowance]:
            return await standing_allowances(self._reader(self._engine(network).link))

        found, unreachable = await self._across(on)
        return Allowances(allowances=tuple(each for some in found.values() for each in some), unreachable=unreachable)

    async def _positions(self, network: Network, is_for_show: bool = False) -> list[Position]:
        """In the shipped protocols, and in any vault or pool that this home has used or that a key may use."""
        if not network.protocols:
            return []
        reader = self._reader(self._engine(network).link, is_for_show)
        # The shipped ones are asked along with the keys, and the reader keeps their answers.
        keys, _ = await asyncio.gather(reader.granted_keys(), positions_in(reader, shipped_venues(network)))
        allowed = {rule.target for key in keys for rule in key.limits.rules}
        return await positions_in(reader, await venues_in_use(reader, allowed))

    async def _unwind(self, network: Network) -> tuple[list[Run], list[Position], list[str]]:
        """Ends all allowances and positions that can be ended. Gives the runs, all positions, and the failures."""
        engine, owner = await self._as_owner(network)
        runs, failures = [], []

        async def attempt(name: str, **given: str) -> None:
            ability = ABILITIES.get(name)
            job = Job(owner, ability, ability.params.parse(given), again=True)
            try:
                runs.append(await self._execute(engine, job, self.home.settings(), None, None))
            except ValetkeyError as error:
                if error.code in _PASSING:
                    raise
                failures.append(error.message)

        # This also reads the logs, and so finds the vaults that other homes have used.
        for allowance in await standing_allowances(self._reader(engine.link)):
            self._progress(f"Revoking an allowance of {allowance.spender}")
            await attempt("revoke", token=allowance.amount.token.address, spender=allowance.spender.address)
        positions = await self._positions(network)
        for position in sorted(positions, key=lambda position: position.kind == "stake"):
            self._progress(f"Closing {position}")
            if position.kind in ("rewards", "withdrawal_ready"):
                await attempt("claim", protocol=position.protocol)
            elif position.kind != "withdrawal_pending" and position.protocol != "lido":
                # stETH is moved like any token, since unstaking it would take days.
                name = "withdraw" if position.kind == "deposit" else "unstake"
                await attempt(name, protocol=position.protocol, token=position.amount.token.address, amount=ALL)
        return runs, positions, failures
