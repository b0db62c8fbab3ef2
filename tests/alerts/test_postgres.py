from collections import Counter
from contextlib import AsyncExitStack, ExitStack

import pytest

from tests.alerts.support import alerting
from tests.postgres.cluster import Cluster
from valetkey.core.runs import RunError


async def test_several_processes_on_postgresql_tell_each_thing_once(make_sandbox, receiver, quick, monkeypatch):
    with Cluster() as cluster, ExitStack() as stack:
        monkeypatch.setenv("VALETKEY_DATABASE_URL", cluster.create())
        sandbox = make_sandbox()
        bot = stack.enter_context(sandbox.grant())
        assert stack.enter_context(sandbox.owner)._inner.home.database.is_shared
        bot.execute("send 1 USDC to bob")
        sandbox.owner.add_alert_target(receiver.url)
        receiver.statuses = [503, 200]
        async with AsyncExitStack() as workers:
            for _ in range(3):
                await workers.enter_async_context(alerting(sandbox.home))
            bot.execute("send 1 USDC to bob")
            bot.execute("send 80 USDC to alice")
            with pytest.raises(RunError):
                bot.execute("send 80 USDC to alice")
            for kind in ("denial", "new_recipient", "cap_nearly_spent"):
                await receiver.next(kind)
        assert sandbox.owner.remove_alert_target(1).waiting == 0
    assert set(Counter(alert["kind"] for alert in receiver.alerts()).values()) == {1}
