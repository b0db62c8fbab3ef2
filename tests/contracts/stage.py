"""A fresh account on a real local node, driven through the Chain protocol alone. One node serves all tests."""

import asyncio
import atexit
import secrets
import shutil
import tempfile
from contextlib import asynccontextmanager
from copy import copy
from functools import cache
from pathlib import Path

from valetkey.chains import chain_class
from valetkey.chains.networks import shipped_networks
from valetkey.chains.protocol import Request, Verdict
from valetkey.chains.starknet.classes import artifact
from valetkey.core.calls import Transfer, payment_id
from valetkey.core.limits import Limits, Rate
from valetkey.devnet import open_devnet

HOUR, DAY = 3600, 86_400
USDC = 10**6


@cache
def shared_devnet(name):
    folder = tempfile.mkdtemp(prefix="valetkey-test-")
    devnet = open_devnet(shipped_networks()[name], Path(folder))
    atexit.register(shutil.rmtree, folder)
    atexit.register(devnet.stop)
    devnet.start()
    if devnet.network.family == "starknet":
        meter_in_sierra_gas(devnet)
    return devnet


def meter_in_sierra_gas(devnet):
    """As public networks do. The node takes this field, which it does not hash, for the Sierra version."""
    contract = copy(artifact("ValetAccount"))
    sierra = contract.sierra() | {"contract_class_version": "1.7.0"}
    contract.sierra = lambda: sierra
    devnet.deploy(contract)


class Stage:
    def __init__(self, devnet, url=None):
        self.devnet = devnet
        self.network = devnet.network.replace(rpc_urls=(url or devnet.rpc_url,))
        self.secret = secrets.token_bytes(32)
        self.address = self.address_of(self.secret)
        self.chain = chain_class(self.network)(self.network, self.address)
        self.account = self.chain.account
        self.owner = self.chain.credential(self.secret, is_owner=True)
        self.coin, self.usdc = self.network.fee_token.address, self.network.find_token("USDC").address
        self.alice, self.bob = (self.address_of(secrets.token_bytes(32)) for _ in range(2))

    def address_of(self, secret):
        return chain_class(self.network).address_of(self.network, secret)

    def fund(self, token, units, to=None):
        self.devnet.fund(to or self.address, self.network.token_at(token), units)

    def new_key(self):
        return self.chain.credential(secrets.token_bytes(32), is_owner=False)

    async def now(self):
        return (await self.chain.head()).timestamp

    async def limits(self, **changes):
        now = await self.now()
        usual = {
            "name": "bot",
            "valid_from": now - 1,
            "valid_until": now + 30 * DAY,
            "gas": Rate(10 * 10**18, DAY),
            "caps": {self.usdc: Rate(100 * USDC, DAY)},
        }
        return Limits(**usual | changes)

    async def grant(self, key=None, **changes):
        key = key or self.new_key()
        await self.succeeds(self.owner, self.account.grant(key.actor.public_key, await self.limits(**changes)))
        return key

    async def adjust(self, key, **changes):
        await self.succeeds(self.owner, self.account.adjust(key.actor.public_key, await self.limits(**changes)))

    def pay(self, units, to=None, token=None, payment_id=None):
        return Transfer(token=token or self.usdc, to=to or self.alice, units=units, payment_id=payment_id)

    async def balance(self, token=None, holder=None):
        return (await self.chain.balances([(token or self.usdc, holder or self.address)]))[0]

    async def standing(self, key):
        return next(each.standing for each in await self.account.keys() if each.public_key == key.actor.public_key)

    async def left(self, key, token=None):
        return (await self.standing(key)).caps[token or self.usdc].left

    async def spends(self):
        found, start, end = [], await self.account.first_block(), (await self.chain.head()).number
        while start <= end:
            page, covered = await self.account.spends(start, end)
            found, start = found + page, covered + 1
        return found

    async def simulate(self, signer, *calls, id=None, **options):
        options.setdefault("watch", [(self.usdc, self.address)])
        return await self.chain.simulate(Request(signer.actor, calls, id or payment_id(secrets.token_hex()), **options))

    async def send(self, signer, unsigned):
        """The node's answer, with the receipt if it took the transaction."""
        nonces = await self.chain.nonces(self.chain.sender(signer.actor))
        signed = signer.sign(unsigned, nonces.mined)
        answer = await self.chain.broadcast_and_wait(signed)
        if answer.verdict is not Verdict.ACCEPTED:
            return answer, None
        while not (receipt := answer.receipt or await self.chain.receipt(signed.tx_hash)):
            await asyncio.sleep(0.01)
        return answer, receipt

    async def succeeds(self, signer, *calls, **options):
        simulation = await self.simulate(signer, *calls, **options)
        assert simulation.refusal is None, simulation.refusal
        answer, receipt = await self.send(signer, simulation.unsigned)
        assert receipt, answer
        assert receipt.succeeded, await self.chain.explain(receipt, simulation.unsigned)
        assert receipt.fee <= simulation.fee
        return receipt

    async def refused(self, signer, *calls, **options):
        """The refusal that the simulation gives, once the chain itself has refused the transaction too."""
        before = await self.balance()
        simulation = await self.simulate(signer, *calls, **options)
        assert simulation.refusal is not None
        answer, receipt = await self.send(signer, simulation.unsigned)
        if receipt:
            assert not receipt.succeeded
            mined, foreseen = await self.chain.explain(receipt, simulation.unsigned), simulation.refusal
            assert (mined.limit or mined.reason, mined.subject) == (foreseen.limit or foreseen.reason, foreseen.subject)
        else:
            assert answer.verdict is Verdict.REJECTED, answer
        assert await self.balance() == before
        return simulation.refusal


@asynccontextmanager
async def staged(name, kind=Stage):
    stage = kind(shared_devnet(name))
    try:
        stage.fund(stage.coin, 100 * 10**18)
        stage.fund(stage.usdc, 10_000 * USDC)
        await stage.account.set_up(stage.owner, lambda _: None)
        yield stage
    finally:
        await stage.chain.close()
