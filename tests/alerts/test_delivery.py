import asyncio
import json
import logging
import time
from contextlib import AsyncExitStack

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.alerts.support import TOKEN, Receiver, alerting, until
from valetkey.core.errors import ValetkeyError
from valetkey.core.times import moment
from valetkey.engine.alerts import channels, outbox
from valetkey.engine.alerts.records import Alert, Destination, Kind, Message
from valetkey.wallet import AsyncWallet
from valetkey.wallet.alerts import run_alerts


@pytest.fixture
async def wallet(make_sandbox, tmp_path):
    """A home with no account, which is enough to deliver from."""
    async with AsyncWallet.open(home=tmp_path / "bare") as opened:
        yield opened


def alert(kind=Kind.DENIAL, text="Text", **fields):
    return Alert(kind=kind, title="Title", text=text, **fields)


async def queue(wallet, *alerts):
    await wallet.home.database.write(lambda connection: outbox.add(connection, alerts))


async def test_a_webhook_is_signed_and_retried_as_the_same_message(wallet, receiver, quick, caplog):
    caplog.set_level(logging.DEBUG)
    secret = (await wallet.add_alert_target(receiver.url)).secret
    receiver.statuses = [500, 307, 200]
    await queue(wallet, alert(text='Café "</b>"'))
    async with alerting(wallet.home.folder):
        await until(lambda: receiver.posts)
        await queue(wallet, alert(Kind.LOW_GAS))
        await receiver.next("low_gas")

    assert [post.path for post in receiver.posts] == [f"/{TOKEN}"] * 4
    assert len({(post.headers["webhook-id"], post.body) for post in receiver.posts[:3]}) == 1
    assert receiver.posts[3].headers["webhook-id"] != receiver.posts[0].headers["webhook-id"]
    post = receiver.posts[2]
    assert Webhook(secret).verify(post.body, post.headers)["data"]["alerts"][0]["text"] == 'Café "</b>"'
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(post.body.replace(b"Title", b"Other"), post.headers)
    (target,) = await wallet.alert_targets()
    assert (target.waiting, target.problem) == (0, None)
    assert "redirects are not followed" in caplog.text
    assert TOKEN not in caplog.text


async def test_many_are_merged_with_a_theft_first_and_sent_by_one_of_several(wallet, receiver, quick):
    await wallet.add_alert_target(receiver.url)
    await queue(wallet, *(alert() for _ in range(500)), alert(Kind.UNKNOWN_SPEND))
    async with AsyncExitStack() as stack:
        for _ in range(3):
            await stack.enter_async_context(alerting(wallet.home.folder))
        await receiver.next("unknown_spend")
    (post,) = receiver.posts
    assert post.data["counts"] == {"unknown_spend": 1, "denial": 500}
    assert [each["kind"] for each in post.data["alerts"]] == ["unknown_spend"] + ["denial"] * 49
    assert "1 unknown spend, 500 denial" in post.data["text"]


async def test_the_pauses_between_messages(wallet, receiver, monkeypatch):
    await wallet.add_alert_target(receiver.url)
    clock, database = [time.time()], wallet.home.database
    monkeypatch.setattr(outbox, "time", type("Clock", (), {"time": lambda: clock[0]}))

    def pause():
        began = clock[0]
        while not database.read(outbox.due):
            clock[0] += 1
        return round(clock[0] - began)

    def take():
        return database.write_now(lambda connection: outbox.take(connection, 1))

    await queue(wallet, alert())
    taken = take()
    assert take() is None
    assert pause() == 60, "a process died while it was sending"
    pauses = []
    for _ in range(11):
        assert take() == taken
        database.write_now(lambda connection: outbox.failed(connection, 1, "Down."))
        pauses.append(pause())
    assert pauses == [2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600]

    for kind, seconds in ((Kind.DENIAL, 30), (Kind.UNKNOWN_SPEND, 0)):
        database.write_now(lambda connection, sent=take(): outbox.delivered(connection, 1, sent.id))  # noqa: B008
        await queue(wallet, alert(kind, created_at=moment(clock[0])))
        assert pause() == seconds

    await queue(wallet, alert())
    clock[0] += 8 * 86_400
    database.write_now(lambda connection: outbox.failed(connection, 1, "Down."))
    pause()
    assert take().counts == {Kind.UNKNOWN_SPEND: 1}


async def test_a_silent_target_holds_up_no_other_and_times_out(wallet, receiver, quick, monkeypatch):
    with Receiver() as silent:
        silent.statuses = [None]
        await wallet.add_alert_target(silent.url)
        await wallet.add_alert_target(receiver.url)
        monkeypatch.setattr(channels, "TIMEOUT_SECONDS", 0.5)
        assert "did not answer" in (await wallet.test_alert_targets(1))[0].problem

        monkeypatch.setattr(channels, "TIMEOUT_SECONDS", 600)
        await queue(wallet, alert())
        working = asyncio.create_task(run_alerts(wallet))
        await until(lambda: len(silent.posts) == 2)
        await queue(wallet, alert(Kind.LOW_GAS))
        await receiver.next("low_gas")
        working.cancel()
        await asyncio.wait([working])
    assert (await wallet.alert_targets())[0].waiting == 2


async def test_text_stays_text_through_apprise(receiver):
    text = "<b>x</b> [pay](http://a.example) @everyone"
    message = Message(id="msg_1", alerts=(alert(text=text),), counts={Kind.DENIAL: 1})
    bodies = {}
    for form in ("text", "html", "markdown"):
        assert await channels.send(Destination(url=f"json://{receiver.host}/?format={form}"), message) is None
        bodies[form] = json.loads(receiver.posts[-1].body)["message"]
    assert bodies["text"] == "<b>x</b> ［pay］(http://a.example) ＠everyone"
    assert "&lt;b&gt;" in bodies["html"]
    assert not any(markup in bodies["markdown"] for markup in ("<b>", "[pay](", "@"))


async def test_apprise_follows_no_redirect_and_logs_no_url(wallet, receiver, caplog):
    caplog.set_level(logging.INFO)
    made = await wallet.add_alert_target(f"ntfy://{receiver.host}/{TOKEN}?mode=private")
    assert (made.kind, made.shown, made.secret) == ("apprise", "ntfy (ntfy://…)", None)
    receiver.statuses = [307, 200]
    assert [bool((await wallet.test_alert_targets())[0].problem) for _ in range(2)] == [True, False]
    assert [json.loads(post.body)["title"] for post in receiver.posts] == ["Valetkey: This is a test"] * 2
    assert TOKEN not in caplog.text


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        (f" HTTPS://user:{TOKEN}@{TOKEN}.hooks.example.com/a?b={TOKEN}\n", "https://…example.com/…"),
        ("https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ", "Slack (https://…)"),
        ("tgram://123456789:abcdefg_hijklmnop/100", "Telegram (tgram://…)"),
        (f"mailtos://me:{TOKEN}@example.com", "E-Mail (mailtos://…)"),
    ],
)
async def test_urls_are_read_as_people_paste_them(url, shown):
    assert (await channels.read_url(url))[1] == shown


@pytest.mark.parametrize(
    "url", [TOKEN, f"nosuch://{TOKEN}", f"https://[{TOKEN}", f"tgram://{TOKEN}", f"https://a/\n{TOKEN}", "x://" * 2000]
)
async def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(ValetkeyError) as refusal:
        await channels.read_url(url)
    assert (refusal.value.code, TOKEN in str(refusal.value)) == ("INVALID_INPUT", False)
