"""The owner pays what was denied, and nothing else."""

import pytest

from tests.wallet.support import STRANGER, refused
from valetkey import AsyncWallet
from valetkey.wallet.guest import GuestWallet


def denied(bot, request):
    with refused("POLICY_DENIED") as denial:
        bot.execute(request)
    return denial.value.run.run_id


@pytest.mark.parametrize("terms", [{}, {"abilities": ["native-send"]}], ids=["previewed", "never simulated"])
def test_not_after_its_contact_has_got_another_address(sandbox, terms):
    run_id = denied(sandbox.grant(**terms), "send 200 USDC to alice")
    sandbox.owner.remove_contact("alice")
    sandbox.owner.add_contact("alice", STRANGER)
    with refused("STALE_PLAN", "another address"):
        sandbox.owner.approve(run_id)
    assert (sandbox.balance(STRANGER), sandbox.owner.show(run_id).waiting) == ("0", True)


@pytest.mark.parametrize("request_text", ["send 20% of my USDC to alice", "send 1 USDC to bob and all USDC to alice"])
def test_not_a_share_of_a_balance_that_has_grown(sandbox, request_text):
    run_id = denied(sandbox.grant(), request_text)
    sandbox.owner.fund("9000 USDC")
    with refused("STALE_PLAN", "was denied for (200|1000) USDC"):
        sandbox.owner.approve(run_id)
    assert sandbox.balance("alice") == "0"


def test_a_share_that_is_no_larger_is_paid(sandbox):
    bot = sandbox.grant()
    for request in ("send 20% of my USDC to alice", "send all my ETH to alice"):
        sandbox.owner.approve(denied(bot, request))
    assert (sandbox.balance("alice"), sandbox.balance(sandbox.account, "ETH")) == ("200", "0")


def test_a_retry_by_a_plan_leaves_nothing_to_approve_and_the_plan_finds_its_run(sandbox):
    bot = sandbox.grant()
    run_id = denied(bot, "send 200 USDC to alice")
    sandbox.owner.adjust("bot", caps=["1000 USDC/24h"])
    planned = bot.plan("send 200 USDC to alice")
    assert [bot.execute(planned).run_id for _ in range(2)] == [run_id, run_id]
    assert (sandbox.owner.approve(run_id).repeat, sandbox.balance("alice")) == (True, "200")


async def test_so_does_a_retry_by_a_plan_that_is_kept_for_a_guest(sandbox):
    run_id = denied(sandbox.grant(), "send 200 USDC to alice")
    sandbox.owner.adjust("bot", caps=["1000 USDC/24h"])
    async with AsyncWallet(home=sandbox.home) as host:
        guest = GuestWallet(host, "bot")
        await guest.keep_plan(planned := await guest.plan("send 200 USDC to alice"))
        await guest.execute_plan(planned.plan.plan_id)
    assert (sandbox.owner.approve(run_id).repeat, sandbox.balance("alice")) == (True, "200")


def test_an_approval_that_comes_before_the_denial_is_noted_as_answered_is_not_paid_again(sandbox, monkeypatch):
    monkeypatch.setattr("valetkey.engine.answers._DELAY_SECONDS", 3600)
    bot = sandbox.grant()
    with refused("POLICY_DENIED") as denial:
        bot.execute("send 200 USDC to alice")
    sandbox.owner.approve(denial.value.run.run_id)
    assert bot.execute("send 200 USDC to alice").repeat
    assert sandbox.balance("alice") == "200"
