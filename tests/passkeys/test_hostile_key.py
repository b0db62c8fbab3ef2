"""A passkey's revoke, against a thief who has a session key and talks to the node directly."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from tests.faults.proxy import SENDS, Fault
from tests.passkeys.setting import on_both_families
from tests.server.serving import data, error, until
from valetkey.chains import chain_class
from valetkey.chains.protocol import Request
from valetkey.chains.starknet.fees import RESERVE
from valetkey.core.calls import Transfer, payment_id
from valetkey.engine.home import Home


class Thief:
    def __init__(self, sandbox, key):
        self.sandbox, self.tries = sandbox, 0
        self.coin, self.usdc = sandbox.network.fee_token.address, sandbox.network.find_token("USDC").address
        with closing(Home(sandbox.home)) as home:
            self.secret = home.key_secret(key["public_key"])

    def does(self, work):
        async def connected():
            network = self.sandbox.network.replace(rpc_urls=(self.sandbox.devnet.rpc_url,))
            chain = chain_class(network)(network, self.sandbox.account)
            try:
                return await work(chain, chain.credential(self.secret, is_owner=False))
            finally:
                await chain.close()

        return asyncio.run(connected())

    def take(self, token, units, sweep=False, **prices):
        """Sends it whatever the simulation says, and tells whether it was paid."""

        async def send(chain, key):
            calls = [Transfer(token=token, to=self.sandbox.bob, units=units)]
            request = Request(key.actor, calls, payment_id("theft"), [(token, chain.address)], sweep=sweep)
            seen = await chain.simulate(request)
            answer = await chain.broadcast_and_wait(key.sign(seen.unsigned | prices, seen.nonces.pending))
            return bool(answer.receipt and answer.receipt.succeeded)

        self.tries += 1
        return self.does(send)

    def balance(self, holder):
        return self.does(lambda chain, _: chain.balances([(self.coin, holder)]))[0]

    @contextmanager
    def sending(self):
        stop = threading.Event()

        def send():
            while not stop.wait(0.05):
                self.take(self.usdc, 1)

        thread, before = threading.Thread(target=send), self.tries
        thread.start()
        try:
            until(lambda: self.tries > before + 1 or not thread.is_alive())
            yield
        finally:
            stop.set()
            thread.join()


def grant_everything(sandbox, phone, **terms):
    caps = ["100 USDC/24h", f"1000000 {sandbox.network.fee_token.symbol}/24h"]
    return phone.act("grant", name="bot", terms={"caps": caps, **terms})["key"]


@on_both_families
def test_revoking_works_with_the_account_drained_and_the_gas_burnt(paired):
    sandbox, phone = paired
    key = grant_everything(sandbox, phone)
    thief = Thief(sandbox, key)
    assert thief.take(thief.coin, thief.balance(sandbox.account), sweep=True)
    if sandbox.network.family == "evm":
        # An order that can wait must not spend the gas that a revoke needs.
        assert error(phone.prepare("set_denied", who="bob", denied=True), 422)["code"] == "INSUFFICIENT_BALANCE"
        price = str(thief.balance(key["public_key"]) // 100_000)
        assert thief.take(thief.usdc, 1, gas=100_000, max_price=price, tip=price)
        assert thief.balance(sandbox.account) == 0
    else:
        while thief.take(thief.usdc, 1):
            pass
        assert thief.balance(sandbox.account) < RESERVE * 1.01

    with thief.sending():
        assert phone.act("revoke_all")["revocations"]["revoked"][0]["keys"] == ["bot"]
    assert (len(phone.signed), phone.get("/keys")["keys"], thief.take(thief.usdc, 1)) == (1, [], False)


@pytest.mark.parametrize("network", ["local-starknet"])
def test_a_revoke_that_loses_the_nonce_is_sent_again_with_the_same_assertion(proxy, paired):
    sandbox, phone = paired
    thief, thefts = Thief(sandbox, grant_everything(sandbox, phone)), []
    asked = data(phone.prepare("revoke_all"))
    proxy.inject(on=SENDS, times=3, before=lambda: thefts.append(thief.take(thief.usdc, 1)))
    done = data(phone.answer(asked))
    assert (done["status"], done["revocations"]["revoked"][0]["keys"]) == ("done", ["bot"])
    assert (thefts, thief.take(thief.usdc, 1)) == ([True] * 3, False)


@on_both_families
def test_an_approval_pays_once_when_the_node_drops_its_reply(proxy, paired):
    sandbox, phone = paired
    phone.act("grant", name="bot", terms={"caps": ["1 USDC/24h"]})
    run_id = phone.send("send 7 USDC to alice")["run_id"]
    first, second = (data(phone.prepare("approve", run_id=run_id)) for _ in range(2))
    proxy.inject(Fault.DROP_REPLY, on=SENDS)
    assert data(phone.answer(first))["run"]["state"] == "DONE"
    assert data(phone.answer(second))["run"]["repeat"]
    assert proxy.injected[Fault.DROP_REPLY] == 1
    assert sandbox.balance("alice") == "7"


def test_a_revoke_outbids_an_order_that_is_stuck(paired):
    sandbox, phone = paired
    grant_everything(sandbox, phone)
    node = sandbox.devnet
    stuck, revoking = data(phone.prepare("set_denied", who="bob", denied=True)), data(phone.prepare("revoke_all"))

    def waiting():
        return [sent["input"] for sender in node.rpc("txpool_content")["pending"].values() for sent in sender.values()]

    node.rpc("evm_setAutomine", [False])
    with ThreadPoolExecutor() as pool:
        try:
            first = pool.submit(phone.answer, stuck)
            earlier = until(waiting)
            second = pool.submit(phone.answer, revoking)
            until(lambda: waiting() != earlier or second.done())
        finally:
            node.rpc("evm_setAutomine", [True])
            node.rpc("evm_mine")
    assert data(second.result())["revocations"]["revoked"][0]["keys"] == ["bot"]
    assert (first.result().json()["ok"], phone.get("/denylist")) == (False, [])


@on_both_families
def test_an_order_that_the_node_refuses_does_not_block_a_revoke(proxy, paired):
    sandbox, phone = paired
    grant_everything(sandbox, phone)
    proxy.reject(lambda _: True)
    assert error(phone.answer(data(phone.prepare("set_denied", who="bob", denied=True))), 504)["code"] == "TIMEOUT"
    proxy.heal()
    assert phone.act("revoke_all")["revocations"]["revoked"][0]["keys"] == ["bot"]
