import asyncio

import valetkey
from tests.wallet.support import refused
from valetkey import AsyncWallet, State, Wallet


def public(kind):
    return {name for name in dir(kind) if not name.startswith("_")}


def test_the_export_list():
    assert valetkey.__all__ == [
        "AsyncWallet",
        "Code",
        "IntentSpec",
        "Run",
        "RunError",
        "State",
        "ValetkeyError",
        "Wallet",
    ]
    assert all(getattr(valetkey, name) for name in valetkey.__all__)


def test_both_wallets_have_the_same_methods():
    assert public(Wallet) == public(AsyncWallet)


async def test_the_blocking_wallet_works_inside_a_running_loop(sandbox):
    sandbox.grant()
    with Wallet.open(key="bot") as wallet:
        assert wallet.execute("send 2 USDC to alice", idempotency_key="order-17").state is State.DONE
    with refused("INVALID_INPUT", "closed"):
        wallet.balances()


async def test_the_async_wallet_sends_concurrently_in_order(sandbox):
    sandbox.grant()
    async with AsyncWallet.open(key="bot") as wallet:
        runs = await asyncio.gather(*(wallet.execute(f"send {amount} USDC to alice") for amount in range(1, 11)))
    nonces = [int(sandbox.devnet.rpc("eth_getTransactionByHash", [run.tx_hash])["nonce"], 16) for run in runs]
    assert nonces == list(range(10))
    assert sandbox.balance("alice") == "55"


def test_activity_pages_and_a_key_sees_only_its_own_runs(sandbox):
    bot, other = sandbox.grant(), sandbox.grant("other")
    sent = [bot.execute(f"send {amount} USDC to alice").run_id for amount in (1, 2, 3)]
    first = bot.activity(limit=2).runs
    second = bot.activity(limit=2, before=first[-1].run_id).runs
    assert [run.run_id for run in (*first, *second)] == sent[::-1]
    with refused("NOT_FOUND"):
        other.show(sent[0])
