"""A home with the key `bot`, whose every request to anvil goes through a proxy."""

import asyncio
import sqlite3
import time
from contextlib import closing

import pytest
import rlp

from tests.faults.anvil import Anvil
from tests.faults.proxy import SENDS
from valetkey import AsyncWallet, Code, RunError, ValetkeyError
from valetkey.testing import PASSPHRASE

BLOCK_SECONDS = 0.1
PAY = "send 2 USDC to alice"


class Rig:
    def __init__(self, sandbox, proxy):
        self.sandbox, self.proxy, self.anvil = sandbox, proxy, Anvil(sandbox)
        self.home, self.alice, self.bob = sandbox.home, sandbox.alice, sandbox.bob
        self.key = self.anvil.key("bot")
        self.first_block = self.anvil.height() + 1

    def open(self):
        """As a new process would."""
        return self.sandbox.open("bot")

    def open_async(self):
        return AsyncWallet("bot", home=self.home)

    def owner(self):
        return self.sandbox.open(owner=True, passphrase=PASSPHRASE)

    def set_network(self, **fields):
        with self.owner() as owner:
            owner.set_network("local", **fields)

    def paid(self):
        return self.anvil.usdc(self.alice)

    def mined(self):
        """The key's transactions since the test began."""
        sender = self.key.actor.public_key.lower()
        return [mined for mined in self.anvil.transactions(self.first_block) if mined["from"] == sender]

    def empty_the_account(self):
        """As the owner would from another wallet."""
        account, usdc = self.sandbox.account, self.sandbox.network.find_token("USDC").address
        transfer = f"0xa9059cbb{int(self.bob, 16):064x}{int(self.anvil.usdc(account) * 10**6):064x}"
        self.anvil.rpc("anvil_impersonateAccount", account)
        self.anvil.rpc("eth_sendTransaction", {"from": account, "to": usdc, "data": transfer})
        until(lambda: not self.anvil.usdc(account))

    def take_next_nonce(self):
        """Another program gets in just before the key's next broadcast."""
        self.proxy.inject(on=SENDS, before=lambda: self.anvil.use_nonce(self.key) and until(self.mined))

    def back_up(self):
        """Gives a function that puts the journal back as it is now. No wallet may be open then."""
        backup = sqlite3.connect(":memory:")
        with closing(sqlite3.connect(self.home / "journal.sqlite")) as journal:
            journal.backup(backup)

        def restore():
            with closing(backup), closing(sqlite3.connect(self.home / "journal.sqlite")) as journal:
                backup.backup(journal)

        return restore


def failure(code, action, *arguments, **options):
    with pytest.raises(ValetkeyError) as caught:
        action(*arguments, **options)
    assert caught.value.code is code, caught.value
    return caught.value


def left_open(wallet, request=PAY, **options):
    error = failure(Code.TIMEOUT, wallet.execute, request, wait=0.05, **options)
    assert isinstance(error, RunError)
    return error.run


def until(condition, meanwhile=lambda: None):
    give_up_at = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < give_up_at, "it never happened"
        meanwhile()
        time.sleep(0.02)
    return result


def signings(run):
    """Why each of its transactions was signed."""
    starts = (entry for entry in run.audit_log if entry.event == "step_start" and entry.step_id.startswith("sign_tx"))
    return [entry.detail["input"]["purpose"] for entry in starts]


def decoded(params):
    """The nonce and the calldata in the parameters of a broadcast."""
    fields = rlp.decode(bytes.fromhex(params[0][4:]))
    return int.from_bytes(fields[1]), fields[7]


async def burst(rig, requests, mining=False):
    """Asks for all at once. Gives each one's run or error."""

    async def mine():
        while mining:
            await asyncio.sleep(BLOCK_SECONDS)
            await asyncio.to_thread(rig.anvil.mine)

    if mining:
        rig.anvil.stop_mining()
    miner = asyncio.create_task(mine())
    try:
        async with rig.open_async() as wallet:
            sends = (wallet.execute(text, idempotency_key=f"burst-{n}", wait=30) for n, text in enumerate(requests))
            return await asyncio.gather(*sends, return_exceptions=True)
    finally:
        mining = False
        await miner
