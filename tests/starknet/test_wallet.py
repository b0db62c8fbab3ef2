"""The whole wallet on Starknet. The node poses as a public test network: nothing is funded or mined for the wallet."""

import asyncio
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest

from tests.contracts.stage import USDC
from valetkey import AsyncWallet
from valetkey.chains.networks import shipped_networks
from valetkey.chains.starknet.chain import StarknetChain
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.runs import State

NAME = "local-starknet"


@pytest.fixture
async def homes(stage, proxy, tmp_path, monkeypatch):
    """Opens a wallet in the home of that name."""
    monkeypatch.setitem(shipped_networks(), NAME, shipped_networks()[NAME].replace(local=False))
    monkeypatch.setenv("VALETKEY_RPC_URL", proxy.url)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    monkeypatch.delenv("VALETKEY_DATABASE_URL", raising=False)
    async with AsyncExitStack() as stack:

        async def open_in(home, key=None):
            options = {"owner": key is None, "passphrase": "correct horse battery", "network": NAME}
            return await stack.enter_async_context(AsyncWallet.open(key, home=tmp_path / home, **options))

        yield open_in


@pytest.fixture
async def world(stage, homes):
    """An account that was funded with just what `init` asked for, and its key for 100 USDC a day."""
    owner, phrases = await homes("first"), []
    waiting = await owner.init(show_phrase=phrases.append, wait=0)
    assert not waiting.ready
    stage.fund(stage.coin, waiting.missing.units, waiting.address)
    stage.fund(stage.usdc, 5000 * USDC, waiting.address)
    assert (await owner.init()).ready
    await owner.add_contact("alice", stage.alice)
    await owner.add_contact("bob", stage.bob)
    await owner.grant("bot", caps=["100 USDC/24h"], to=["alice", "bob"], expires="7d")
    return SimpleNamespace(owner=owner, bot=await homes("first", "bot"), address=waiting.address, phrase=phrases[0])


def swallow_what_keys_send(call):
    is_keys = call["method"] == "starknet_addInvokeTransaction" and len(call["params"][0]["signature"]) == 3
    return {"result": {"transaction_hash": "0x0"}} if is_keys else None


async def failure(work):
    with pytest.raises(ValetkeyError) as raised:
        await work
    return raised.value


async def test_a_key_pays_until_its_cap_and_the_owner_raises_it(stage, world):
    plan = await world.bot.plan("send 2.01 USDC to alice", idempotency_key="order-17")
    run = await world.bot.execute(plan)
    assert (run.state, [str(move.amount) for move in run.moved]) == (State.DONE, ["2.01 USDC"])
    assert (await world.bot.execute("send 2.01 USDC to alice", idempotency_key="order-17")).repeat

    foreseen = await failure(world.bot.execute("send 2000 USDC to alice"))
    mined = await failure(world.bot.execute("send 2000 USDC to alice", skip_preflight=True))
    for error in (foreseen, mined):
        assert error.code is Code.POLICY_DENIED
        assert "may spend 100 USDC per 24h and has 97.99 USDC left" in error.message
    assert foreseen.run.tx_hash is None
    receipt = stage.devnet.rpc("starknet_getTransactionReceipt", [mined.run.tx_hash])
    assert "valetkey: cap exceeded" in receipt["revert_reason"]

    assert (await world.owner.adjust("bot", caps=["3000 USDC/24h"])).caps[0].left == "2997.99"
    await world.bot.execute("send 2000 USDC to alice")
    assert await stage.balance(holder=stage.alice) == 2_002_010_000


async def test_a_batch_is_one_transaction(stage, world):
    steps = [{"action": "send", "asset": "USDC", "amount": "1", "to": who} for who in ("alice", "bob")]
    run = await world.bot.execute({"action_type": "batch", "steps": steps})
    assert [move.counterparty for move in run.moved] == [stage.alice, stage.bob]


async def test_a_payout_fills_transactions_and_pays_each_row_once(stage, world, tmp_path):
    rows = [f"{who},0.1,USDC,INV-{number}" for number in range(170) for who in ("alice", "bob")]
    (tmp_path / "pay.csv").write_text("\n".join(["to,amount,token,reference", *rows]))
    assert (await world.bot.pay(tmp_path / "pay.csv")).transactions == 2
    assert (await world.bot.pay(tmp_path / "pay.csv")).transactions == 0
    assert [await stage.balance(holder=who) for who in (stage.alice, stage.bob)] == [17 * USDC] * 2


async def test_the_owner_and_a_key_share_the_nonce(stage, world):
    payers = [world.bot, world.owner] * 4
    await asyncio.gather(*(who.execute("send 1 USDC to bob", idempotency_key=f"k{n}") for n, who in enumerate(payers)))
    assert await stage.balance(holder=stage.bob) == 8 * USDC


async def test_the_phrase_restores_the_account_its_keys_and_what_was_paid(stage, world, homes):
    await world.bot.execute("send 2 USDC to alice", reference="INV-1")
    restored = await homes("second")
    assert (await restored.init(phrase=world.phrase)).address == world.address
    (key,) = (await restored.keys()).keys
    assert (key.name, key.held_here, key.caps[0].left) == ("bot", False, "98")
    await restored.add_contact("alice", stage.alice)
    assert (await restored.execute("send 2 USDC to alice", reference="INV-1")).repeat
    await restored.revoke("bot")
    assert (await failure(world.bot.execute("send 1 USDC to alice"))).code is Code.POLICY_DENIED
    assert await stage.balance(holder=stage.alice) == 2 * USDC


async def test_a_revoke_takes_the_nonce_of_a_payment_that_is_stuck(stage, proxy, world):
    proxy.answer = swallow_what_keys_send
    stuck = await failure(world.bot.execute("send 5 USDC to alice", wait=0.2))
    assert stuck.code is Code.TIMEOUT
    nonce = (await stage.chain.nonces(world.address)).mined
    (revoked,) = (await world.owner.revoke_all()).revoked
    sent = stage.devnet.rpc("starknet_getTransactionByHash", {"transaction_hash": revoked.tx_hash})
    assert (int(sent["nonce"], 16), int(sent["tip"], 16) > 0) == (nonce, True)
    proxy.heal()
    assert (await world.bot.show(stuck.run.run_id, wait=30)).state is State.FAILED
    assert await stage.balance(holder=stage.alice) == 0


async def test_a_transaction_that_validation_refuses_does_not_block_the_owner(stage, proxy, world, homes):
    proxy.answer = swallow_what_keys_send
    stuck = await failure(world.bot.execute("send 5 USDC to alice", wait=0.2))
    # Past the key's last hour, so that neither the payment nor the key's cancellation of it can be mined.
    stage.devnet.advance_time(8 * 86_400)
    proxy.heal()
    await world.owner.execute("send 1 USDC to bob", wait=60)
    assert (await world.bot.show(stuck.run.run_id, wait=30)).state is State.FAILED
    assert (await stage.balance(holder=stage.alice), await stage.balance(holder=stage.bob)) == (0, USDC)


async def test_recipients_and_fees_are_refused_with_their_causes(stage, world):
    nobody = stage.address_of(b"\x01" * 32)
    for recipient, words in [
        (nobody, "no account is deployed"),
        ("0x" + "ab" * 20, "EVM address"),
        (stage.usdc, "contract"),
    ]:
        assert words in (await failure(world.owner.execute(f"send 1 USDC to {recipient}"))).message
    for spelling in (stage.address, hex(int(stage.address, 16))):
        run = await world.owner.execute(f"send 1 USDC to {spelling}", again=True)
        assert run.moved[0].counterparty == stage.address

    await world.owner.adjust("bot", gas="0.001 STRK/24h")
    assert (
        "For gas, the key bot may spend 0.001 STRK" in (await failure(world.bot.execute("send 1 USDC to bob"))).message
    )
    await world.owner.adjust("bot", gas="10 STRK/24h")
    spare = stage.network.fee_token.amount(await stage.balance(stage.coin, world.address) - 10**18)
    await world.owner.execute(f"send {spare} to bob")
    assert "must leave 2 STRK" in (await failure(world.bot.execute("send 1 USDC to bob"))).message


async def test_closing_moves_everything_out(stage, world):
    closed = await world.owner.close_account("alice")
    assert [amount.token.symbol for amount in closed.moved] == ["USDC", "STRK"]
    assert await stage.balance(holder=stage.alice) == 5000 * USDC
    assert await stage.balance(stage.coin, world.address) < 10**16
    assert (await world.owner.keys()).keys == ()
    assert (await failure(world.bot.execute("send 1 USDC to bob"))).exit_code != 0
    await world.owner.close_account("alice")


async def test_the_owner_can_allow_one_function_by_name(stage, world):
    await world.owner.adjust("bot", calls=[f"{stage.address}:get_public_key"])
    chain = StarknetChain(stage.network, world.address)
    (key,) = await chain.account.keys()
    await chain.close()
    assert key.limits.rules == (stage.rule_for(stage.own("get_public_key")),)
    assert "token" in (await failure(world.owner.adjust("bot", calls=[f"{stage.protocol}:act"]))).message
    assert (await failure(world.owner.adjust("bot", allow=["uniswap"]))).exit_code == 2
