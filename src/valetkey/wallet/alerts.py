"""Choosing where alerts go, and the work that sends them."""

import asyncio

from valetkey.engine.alerts import targets
from valetkey.engine.alerts.records import AlertTarget, NewAlertTarget
from valetkey.wallet.base import Base


class Alerts(Base):
    async def add_alert_target(self, url: str) -> NewAlertTarget:
        """An http(s) URL is a signed webhook, whose secret is given this once. Any other is for Apprise."""
        await self._may_change_home()
        return await targets.add(self.home, url)

    async def alert_targets(self) -> list[AlertTarget]:
        await self._may_change_home()
        return targets.find(self.home)

    async def remove_alert_target(self, number: int) -> AlertTarget:
        """What waits for it is dropped."""
        await self._may_change_home()
        return await targets.remove(self.home, number)

    async def test_alert_targets(self, number: int | None = None) -> list[AlertTarget]:
        """Sends a test message now, to one or to all. Each one's `problem` is None if it arrived."""
        await self._may_change_home()
        return await targets.try_out(self.home, number)


async def run_alerts(wallet: Base, stop: asyncio.Event | None = None, grace: float = 0) -> None:
    """Finds and delivers all the home's alerts until it is cancelled, or until `grace` seconds at most after `stop`."""
    from valetkey.engine.alerts.herald import Herald

    await Herald(wallet.home, wallet._engine).run(stop or asyncio.Event(), grace)
