import pytest

from tests.cli.binary import valetkey
from tests.schedules.requests import scheduled, send
from valetkey import Code, State, ValetkeyError


def error_of(wallet, request, **options):
    with pytest.raises(ValetkeyError) as caught:
        wallet.execute(request, **options)
    return caught.value


def test_it_is_previewed_confirmed_and_stored_with_no_transaction(sandbox):
    bot, request = sandbox.grant(), "send 5 USDC to alice every day at 9am"
    assert error_of(bot, request, confirm=lambda run: False).code is Code.CANCELLED
    plan = bot.plan(request)
    assert (sandbox.alice in plan.summary, "09:00" in plan.summary, bot.schedules()) == (True, True, [])
    assert "outlives the key" in plan.preview.warnings[0]

    run = bot.execute(plan)
    (schedule,) = bot.schedules()
    assert (run.state, run.tx_hash, run.output["schedule_id"]) == (State.DONE, None, schedule.schedule_id)
    assert (schedule.intent.recipient, bot.show(run.run_id).state) == (sandbox.alice, State.DONE)
    assert sandbox.balance("alice") == "0"


def test_asking_again_makes_no_second_schedule(sandbox):
    bot = sandbox.grant()
    first = bot.execute(scheduled(after=3600), idempotency_key="rent")
    again = sandbox.open("bot").execute(scheduled(after=3600), idempotency_key="rent")
    assert (again.run_id, again.repeat, again.output) == (first.run_id, True, first.output)
    for other in (scheduled(after=7200), scheduled(send("2"), after=3600), send()):
        assert error_of(bot, other, idempotency_key="rent").code is Code.IDEMPOTENCY_CONFLICT

    assert [bot.execute(scheduled(every="1d"), again=again).repeat for again in (False, False, True)] == [0, 1, 0]
    assert len(bot.schedules()) == 3
    assert "other schedules" in " ".join(bot.plan(scheduled(send("99"), every="1d")).preview.warnings)


def test_it_says_at_once_what_cannot_fit(sandbox):
    bot = sandbox.grant(to="alice", max_sends="30/24h")
    bot.execute("send 100 USDC to alice")
    for request, limit, adjust in [
        (scheduled(send("101"), after=60), "cap", '--cap "101 USDC/24h"'),
        (scheduled(send("5"), every="1h"), "cap", '--cap "150 USDC/24h"'),
        (scheduled(send("0.01"), cron="*/30 * * * *"), "send_count", '--max-sends "60/24h"'),
        (scheduled(send(to="bob"), every="1d"), "recipient", "--to"),
        (scheduled(send(asset="ETH", amount="0.01"), every="1d"), "no_cap", "--cap"),
        (scheduled(after=10 * 86_400 + 60), "expired", "--expires 12d"),
    ]:
        error = error_of(bot, request)
        assert (error.code, error.details["limit"]) == (Code.POLICY_DENIED, limit)
        assert list(error.details["ways_on"]) == ["change_limit"]
        assert adjust in error.hint
        assert bot.plan(request).preview.refusal["limit"] == limit
    assert bot.schedules() == []

    assert "If it ran now" in bot.execute(scheduled(send("100"), every="1d")).preview.warnings[-1]
    assert "only just fits" in " ".join(bot.plan(scheduled(send("4"), every="1h")).preview.warnings)


def test_what_may_not_be_scheduled(sandbox):
    bot = sandbox.grant()
    assert "never holds the owner key" in error_of(sandbox.owner, scheduled(after=60)).message
    narrow = sandbox.grant("narrow", abilities="erc20-transfer")
    assert error_of(narrow, scheduled(after=60)).details["ability"] == "schedule"
    for request, cause in [
        (scheduled(scheduled(after=60), after=60), "cannot be a step"),
        ({"action": "batch", "steps": [send(), scheduled(after=60)]}, "schedule"),
        (scheduled(send(to="nobody"), after=60), "nobody"),
        (scheduled(after=-3600), "has passed"),
        (scheduled(send(constraints={"deadline": 2**33}), every="1d"), "deadline"),
    ]:
        error = error_of(bot, request)
        assert (error.exit_code, cause in error.message) == (2, True), error
    assert (sandbox.owner.schedules(ended=True), sandbox.balance("alice")) == ([], "0")


def test_the_commands(sandbox):
    bot, other = sandbox.grant(), sandbox.grant("other")
    made = valetkey("run", "send 2 USDC to alice every Friday at 9am", "--key", "bot", "--yes", "--json").data
    schedule_id = made["output"]["schedule_id"]
    assert schedule_id in valetkey("schedule", "list").out
    assert other.schedules() == []
    with pytest.raises(ValetkeyError, match="There is no schedule"):
        other.cancel_schedule(schedule_id)

    for command, status in (("pause", "paused"), ("resume", "active"), ("cancel", "cancelled")):
        assert valetkey("schedule", command, schedule_id, "--json").data["status"] == status
    assert "was cancelled" in valetkey("schedule", "resume", schedule_id, "--json").error(2)["message"]
    assert (bot.schedules(), len(bot.schedules(ended=True))) == ([], 1)
