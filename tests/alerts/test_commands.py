import subprocess
import sys
from contextlib import ExitStack

import pytest
from standardwebhooks import Webhook

from tests.alerts.support import TOKEN
from tests.cli.binary import valetkey
from tests.mcp.clients import by_hand, environment, paying
from tests.schedules.requests import scheduled
from tests.server.serving import serving
from valetkey.core.errors import ValetkeyError


def test_the_owner_manages_targets_whose_urls_stay_sealed(sandbox, receiver):
    made = valetkey("notify", "add", "--json", stdin=f"{receiver.url}\n").data
    assert valetkey("notify", "test").code == 0
    (post,) = receiver.posts
    assert Webhook(made["secret"]).verify(post.body, post.headers)["data"]["counts"] == {"test": 1}
    receiver.statuses = [404]
    failed = valetkey("notify", "test", "1", "--json")
    assert "answered 404" in failed.error(1)["message"]
    listed = valetkey("notify", "list")
    assert "answered 404" in listed.out

    stored = b"".join(path.read_bytes() for path in sandbox.home.rglob("*") if path.is_file())
    for secret in (TOKEN, made["secret"]):
        assert secret not in listed.out + failed.out
        assert secret.encode() not in stored

    bot = sandbox.grant()
    for change in (lambda: bot.add_alert_target("http://localhost/"), lambda: bot.remove_alert_target(1)):
        with pytest.raises(ValetkeyError, match="Only the owner"):
            change()
    with pytest.raises(ValetkeyError, match="target 1 already"):
        sandbox.owner.add_alert_target(receiver.url)
    assert valetkey("notify", "remove", "1").code == 0
    assert not sandbox.owner.alert_targets()
    assert not list(sandbox.home.rglob("alerts-*"))
    with pytest.raises(ValetkeyError, match="no alert target 1"):
        sandbox.owner.remove_alert_target(1)


async def test_a_worker_and_a_server_tell_of_a_failed_schedule_once(sandbox, receiver):
    bot = sandbox.grant()
    sandbox.owner.add_alert_target(receiver.url)
    made = bot.execute(scheduled(after=4, every="1h"))
    sandbox.owner.execute("send all USDC to bob")
    with ExitStack() as stack:
        command = [sys.executable, "-m", "valetkey", "worker"]
        worker = stack.enter_context(subprocess.Popen(command, env=environment(sandbox.home)))
        stack.callback(worker.terminate)
        stack.enter_context(serving(sandbox.home))
        alert = await receiver.next("schedule_failed")
    assert alert["details"]["schedule_id"] == made.output["schedule_id"]
    assert "USDC" in alert["text"]
    assert receiver.alerts() == [alert]


async def test_the_mcp_server_sends_them_and_pays_whatever_the_target_does(sandbox, receiver):
    sandbox.grant()
    sandbox.owner.add_alert_target(receiver.url)
    with by_hand(sandbox.home) as server:
        assert server.ask(paying(1, "500"))["isError"]
        await receiver.next("denial")
        receiver.statuses = [None]
        assert server.ask(paying(2, "1"))["structuredContent"]["status"] == "done"
    assert sandbox.owner.alert_targets()[0].waiting == 1
