import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from examples.tip_jar import OwnPost, Tip, TipParams, Tipped
from tests.cli.binary import environment, valetkey
from valetkey import Code, RunError, State, ValetkeyError
from valetkey.abilities import Ability, Params, Success, register_ability
from valetkey.chains.evm.abi import Function
from valetkey.policies import Allow, Config, Policy, register_policy


class Where(Params):
    at: str


@register_ability
class Brittle(Ability[Where]):
    name = "test-brittle"

    async def precheck(self, params, chain):
        if params.at == "signing":
            chain.transfer(chain.native, await chain.payee("alice"), 1)
        return 1 / 0 if params.at == "precheck" else Success()

    async def execute(self, params, chain):
        chain.transfer(await chain.token("USDC"), await chain.payee("alice"), 10**6)
        return {}["key"] if params.at == "execute" else None


@register_ability
class Allowing(Ability[Where]):
    name = "test-allowing"

    async def execute(self, params, chain):
        usdc, pool = await chain.token("USDC"), chain.network.protocols["aave"]["pool"]
        chain.approve(usdc, pool, int(params.at))
        chain.call(Function("supply(address,uint256,address,uint16)").call(pool, usdc.address, 1, chain.account, 0))
        chain.approve(usdc, pool, 0)
        return Success()


class Hook(Config):
    at: str


@register_policy
class Faulty(Policy[Hook]):
    name = "test-faulty"

    async def precheck(self, config, proposal, store, chain):
        return {"precheck": lambda: 1 / 0, "answer": lambda: True}.get(config.at, Allow)()

    def evaluate(self, config, proposal, store):
        if config.at == "evaluate":
            store.set("only", "in commit")
        return Allow()

    def commit(self, config, inputs, store):
        raise OSError("the disk is full")

    async def on_grant(self, config, limits, chain):
        return 1 / 0 if config.at == "grant" else (config, limits)


def tipper(sandbox, most, **terms):
    return sandbox.grant(abilities=["tip"], policies=[f"tips-per-post:most={most}"], **terms)


def tip(wallet, **options):
    return wallet.ability("tip").execute(author="alice", post="p", amount="1", **options)


def test_an_ability_declares_its_models_by_its_annotations():
    assert (Tip.params, Tip.precheck_failure, Tip.execute_success) == (TipParams, OwnPost, Tipped)


def test_what_goes_wrong_in_an_ability_is_a_structured_failure(sandbox):
    bot = sandbox.grant(abilities=["test-brittle", "tip"])
    for at, hook, cause in [
        ("precheck", "precheck", "ZeroDivisionError"),
        ("signing", "precheck", "AttributeError"),
        ("execute", "execute", "KeyError"),
        ("answer", "execute", "NoneType"),
    ]:
        with pytest.raises(RunError, match=cause) as caught:
            bot.ability("test-brittle").execute(at=at)
        assert (caught.value.code, caught.value.details["hook"]) == (Code.ABILITY_FAILED, f"test-brittle/{hook}")
    assert bot.ability("tip").precheck(author=sandbox.account, post="p").error["message"] == OwnPost().message
    assert sandbox.balance("alice") == "0"


def test_what_goes_wrong_in_a_policy_is_a_denial_until_the_funds_have_moved(sandbox):
    bot = sandbox.grant()
    with pytest.raises(ValetkeyError, match="ZeroDivisionError while it was granted"):
        sandbox.owner.adjust("bot", policies="test-faulty:at=grant")
    for at in ("precheck", "answer", "evaluate"):
        sandbox.owner.adjust("bot", policies=f"test-faulty:at={at}")
        with pytest.raises(RunError) as caught:
            bot.execute("send 1 USDC to alice")
        assert (caught.value.code, caught.value.details["policy"]) == (Code.POLICY_DENIED, "test-faulty")
    # Another process does not have the policy at all.
    assert valetkey("run", "send 1 USDC to alice", "--yes", "--json").error(3)["policy"] == "test-faulty"
    assert sandbox.balance("alice") == "0"

    sandbox.owner.adjust("bot", policies="test-faulty:at=commit")
    run = bot.execute("send 1 USDC to alice")
    assert (run.state, "policy_commit_failed" in [entry.event for entry in run.audit_log]) == (State.DONE, True)


def test_a_key_uses_only_what_it_was_granted_and_cannot_change_that(sandbox):
    bot = tipper(sandbox, 1)
    assert (
        bot.ability("erc20-transfer").precheck(to="bob", amount="1", token_address="USDC").error["limit"] == "ability"
    )
    assert sandbox.grant("plain").ability("tip").precheck(author="bob", post="p").error["limit"] == "ability"
    before = sandbox.owner.keys()
    for change in (
        lambda: bot.adjust("bot", policies="tips-per-post:none"),
        lambda: bot.grant("other", caps="1000 USDC/1h"),
        lambda: bot.reset("bot"),
    ):
        with pytest.raises(ValetkeyError) as caught:
            change()
        assert caught.value.code is Code.OWNER_REQUIRED
    assert sandbox.owner.keys() == before


def test_a_policy_denies_an_ability_that_gives_it_no_inputs(sandbox):
    shown = []
    bot = sandbox.grant(policies="tips-per-post:most=1", confirm=lambda run: not shown.extend(run.preview.warnings))
    assert "cannot judge native-send, erc20-transfer" in " ".join(shown)
    with pytest.raises(RunError, match="cannot judge"):
        bot.execute("send 1 USDC to alice")


def test_a_plan_does_not_outlive_the_policies_that_it_was_made_under(sandbox):
    bot = sandbox.grant()
    plan = bot.plan("send 60 USDC to alice")
    sandbox.owner.adjust("bot", ask_above="5 USDC")
    with pytest.raises(ValetkeyError) as caught:
        bot.execute(plan)
    assert (caught.value.code, sandbox.balance("alice")) == (Code.STALE_PLAN, "0")


def test_a_precheck_says_how_much_is_missing(sandbox):
    bot = sandbox.grant(caps="5000 USDC/24h")
    check = bot.ability("erc20-transfer").precheck(to="alice", amount="1200.5", token_address="USDC")
    assert (check.ok, check.error["code"], check.error["missing"]) == (False, "INSUFFICIENT_BALANCE", "200.5")
    assert (
        "18"
        in bot.ability("erc20-transfer")
        .precheck(to="bob", amount="1", token_address="USDC", token_decimals=18)
        .error["message"]
    )

    everything = sandbox.balance(sandbox.account, "ETH")
    error = sandbox.owner.ability("native-send").precheck(to="alice", amount=everything).error
    assert (error["code"], error["token"], float(error["missing"]) > 0) == ("INSUFFICIENT_BALANCE", "ETH", True)


def test_an_unlimited_approval_is_denied_even_within_a_huge_cap(sandbox):
    huge = 2**96 - 1
    bot = sandbox.grant(
        caps=f"{10**24} USDC/24h", allow="aave", abilities="test-allowing", policies="no-unlimited-approval"
    )
    assert bot.ability("test-allowing").precheck(at=str(huge)).error["policy"] == "no-unlimited-approval"
    assert bot.ability("test-allowing").precheck(at="5").ok
    sandbox.owner.adjust("bot", policies="blocked-methods:methods=supply")
    assert bot.ability("test-allowing").precheck(at="5").error["policy"] == "blocked-methods"


def test_reservations_hold_under_concurrency_and_a_reset_clears_the_store(make_sandbox):
    sandbox = make_sandbox(block_time=0.3)
    wallets = [tipper(sandbox, 3), sandbox.open("bot")]
    with ThreadPoolExecutor(10) as pool:
        tries = [pool.submit(tip, wallets[number % 2], idempotency_key=f"n{number}") for number in range(10)]
    assert sorted(each.exception().code for each in tries if each.exception()) == [Code.POLICY_DENIED] * 7
    assert sandbox.balance("alice") == "3"
    sandbox.owner.reset("bot")
    assert tip(wallets[0]).state is State.DONE


def test_a_failure_releases_its_reservation(sandbox):
    bot = tipper(sandbox, 1)
    sandbox.devnet.rpc("evm_setAutomine", [False])
    with pytest.raises(RunError) as caught:
        tip(bot, wait=0.2)
    assert not bot.ability("tip").precheck(author="bob", post="p").ok
    bot.cancel(caught.value.run.run_id, wait=0.2)
    sandbox.devnet.rpc("evm_mine")
    assert bot.show(caught.value.run.run_id, wait=20).error["code"] == "CANCELLED"
    assert bot.ability("tip").precheck(author="bob", post="p").ok


def test_a_reservation_survives_a_crash_and_is_settled_though_a_process_without_the_policy_saw_the_receipt(sandbox):
    tipper(sandbox, 2).close()
    sandbox.owner.close()
    sandbox.devnet.rpc("evm_setAutomine", [False])
    script = "import examples.tip_jar, valetkey; valetkey.Wallet.open().ability('tip').execute(author='bob', post='p')"
    with subprocess.Popen(
        [sys.executable, "-c", script], env=environment(PYTHONPATH=os.pathsep.join(sys.path))
    ) as agent:
        while sandbox.devnet.rpc("txpool_status")["pending"] == "0x0":
            assert agent.poll() is None
            time.sleep(0.05)
        agent.send_signal(signal.SIGKILL)
    sandbox.devnet.rpc("evm_mine")
    sandbox.devnet.rpc("evm_setAutomine", [True])
    finished = valetkey("activity", "--json").data["runs"][0]
    assert finished["state"] == "DONE"
    assert "policy_commit_failed" in [entry["event"] for entry in finished["audit_log"]]

    bot = sandbox.open("bot")
    tip(bot)
    with pytest.raises(RunError, match="all its tips"):
        tip(bot)
    stored = bot._inner.home.database.read(lambda db: db.exec_driver_sql("SELECT name, value FROM policy_state").all())
    assert stored == [("value/p", "2")]
