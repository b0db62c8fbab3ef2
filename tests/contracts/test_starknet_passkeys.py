"""Passkeys act as the owner. The authenticator here is a P-256 key that words its assertions as WebAuthn says."""

import base64
import hashlib
import json
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256
from poseidon_py.poseidon_hash import poseidon_hash_many

from tests.contracts.stage import HOUR, staged
from tests.contracts.stages import StarknetStage
from valetkey.chains.protocol import Signed, Verdict
from valetkey.chains.starknet.calldata import labelled
from valetkey.chains.starknet.classes import PLAIN_ACCOUNT
from valetkey.chains.starknet.fees import RESERVE, Bounds, Gas
from valetkey.chains.starknet.felts import from_bytes, from_hex, split
from valetkey.chains.starknet.transactions import for_node, invocation, transaction_hash
from valetkey.core.calls import payment_id

P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
BOUNDS = Bounds.at(Gas(0, 80_000_000, 2000), Gas(10**9, 10**9, 10**9))
PRESENT, VERIFIED = 1, 4


@pytest.fixture
async def stage():
    async with staged("local-starknet", StarknetStage) as ready:
        yield ready


def byte_array(data):
    whole = len(data) // 31 * 31
    words = [int.from_bytes(data[start : start + 31]) for start in range(0, whole, 31)]
    return [len(words), *words, int.from_bytes(data[whole:]), len(data) - whole]


class Order:
    """One assertion, which can be sent at any nonce."""

    def __init__(self, stage, unsigned, signature):
        self.stage, self.actor, self.unsigned, self.signature = stage, stage.owner.actor, unsigned, signature

    def sign(self, unsigned, nonce):
        raw = json.dumps(for_node(unsigned, nonce, self.signature)).encode()
        return Signed(f"0x{transaction_hash(unsigned, nonce):064x}", raw)

    async def run(self, **changes):
        """What came of it, in a word or in the account's."""
        answer, receipt = await self.stage.send(self, self.unsigned | changes)
        if receipt is None:
            assert answer.verdict is Verdict.REJECTED
            return f"rejected: {answer.reason}"
        return "done" if receipt.succeeded else (await self.stage.chain.explain(receipt, self.unsigned)).reason


class Passkey:
    def __init__(self, stage):
        self.stage = stage
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.point = self.key.public_key().public_numbers()

    async def add(self):
        call = self.stage.own("add_passkey", int.from_bytes(b"phone"), *split(self.point.x), *split(self.point.y))
        await self.stage.succeeds(self.stage.owner, call)
        return self

    async def order(self, *calls, lasts=600, flags=PRESENT | VERIFIED, kind="webauthn.get", high_s=False, size=37):
        stage = self.stage
        messages = labelled(stage.address, calls, payment_id("order"), lasts and await stage.now() + lasts)
        unsigned = invocation(stage.network.chain_id, stage.address, messages, BOUNDS)
        counter = int.from_bytes(await stage.chain.read(stage.own("passkey_counter")))
        max_fee, tag = 2 * BOUNDS.most_fee, int.from_bytes(b"valetkey.order.1")
        head = [tag, stage.network.chain_id, int(stage.address, 16), counter, max_fee, *BOUNDS.amounts]
        challenge = poseidon_hash_many([*head, *from_hex(unsigned["calldata"])]).to_bytes(32)
        rest = b',"origin":"http://localhost:4000","crossOrigin":false}'
        encoded = base64.urlsafe_b64encode(challenge).rstrip(b"=")
        client_data = b'{"type":"%s","challenge":"%s"%s' % (kind.encode(), encoded, rest)
        authenticator_data = (hashlib.sha256(b"localhost").digest() + bytes([flags, 0, 0, 0, 1]))[:size]
        signed = self.key.sign(authenticator_data + hashlib.sha256(client_data).digest(), ec.ECDSA(SHA256()))
        r, s = decode_dss_signature(signed)
        s = (max if high_s else min)(s, P256_ORDER - s)
        numbers = [*split(self.point.x), *split(r), *split(s), max_fee]
        return Order(stage, unsigned, [*numbers, *byte_array(authenticator_data), *byte_array(rest)])


async def test_a_passkey_acts_as_the_owner_once_for_each_assertion(stage):
    passkey = await Passkey(stage).add()
    listed = from_bytes(await stage.chain.read(stage.own("passkeys")))
    assert listed == [1, int.from_bytes(b"phone"), *split(passkey.point.x), *split(passkey.point.y)]
    for high_s in (False, True):
        order = await passkey.order(stage.pay(5), high_s=high_s)
        assert await order.run() == "done"
        assert "bad signature" in await order.run()
    assert await stage.balance(holder=stage.alice) == 10
    assert [spend.public_key for spend in await stage.spends()] == [None, None]


async def test_a_revoke_outlasts_a_race_for_the_nonce_and_the_reserve_pays_for_it(stage):
    passkey, key = await Passkey(stage).add(), await stage.grant()
    order = await passkey.order(stage.account.revoke_all())
    await stage.succeeds(key, stage.pay(1))
    await stage.succeeds(stage.owner, stage.pay(await stage.balance(stage.coin) - RESERVE, token=stage.coin))
    assert await order.run(**replace(BOUNDS, tip=10**9).fields()) == "done"
    assert await stage.account.keys() == []


async def test_an_assertion_covers_the_calls_the_gas_and_the_fee(stage):
    passkey = await Passkey(stage).add()
    order, other = await passkey.order(stage.pay(5)), await passkey.order(stage.pay(6))
    starved = replace(BOUNDS, amounts=BOUNDS.amounts._replace(data=200))
    assert "bad signature" in await order.run(calldata=other.unsigned["calldata"])
    assert "bad signature" in await order.run(**starved.fields())
    assert "fee too high" in await order.run(**replace(BOUNDS, tip=10**10).fields())
    assert await order.run() == "done"


async def test_an_assertion_needs_a_verified_user_and_a_deadline(stage):
    passkey = await Passkey(stage).add()
    for options, words in [
        ({"flags": PRESENT}, "bad signature"),
        ({"flags": VERIFIED}, "bad signature"),
        ({"kind": "webauthn.create"}, "bad signature"),
        ({"lasts": 0}, "bad label"),
    ]:
        assert words in await (await passkey.order(stage.pay(5), **options)).run()
    late = await passkey.order(stage.pay(5))
    stage.devnet.advance_time(2 * HOUR)
    assert await late.run() == "rejected: deadline passed"


async def test_an_order_that_reverts_is_spent_and_no_passkey_changes_the_class(stage):
    order = await (await Passkey(stage).add()).order(stage.own("upgrade", PLAIN_ACCOUNT))
    assert await order.run() == "owner only"
    assert "bad signature" in await order.run()


async def test_only_a_passkey_that_is_added_now_counts(stage):
    stranger, removed, voided = Passkey(stage), await Passkey(stage).add(), await Passkey(stage).add()
    await stage.succeeds(stage.owner, stage.own("remove_passkey", *split(removed.point.x)))
    for passkey in (stranger, removed):
        assert "unknown passkey" in await (await passkey.order(stage.pay(5))).run()
    await stage.account.tear_down(stage.owner)
    await stage.account.set_up(stage.owner, lambda _: None)
    assert "unknown passkey" in await (await voided.order(stage.pay(5))).run()


async def test_a_passkey_is_a_new_point_on_the_curve(stage):
    point = (await Passkey(stage).add()).point
    for x, y in [(0, 0), (1, 1), (point.x, point.y)]:
        refusal = await stage.refused(stage.owner, stage.own("add_passkey", 1, *split(x), *split(y)))
        assert "bad passkey" in refusal.reason


async def test_an_assertion_must_be_well_formed(stage):
    passkey = await Passkey(stage).add()
    assert "bad signature" in await (await passkey.order(stage.pay(5), size=36)).run()
    padded = await passkey.order(stage.pay(5))
    padded.signature.append(0)
    assert "bad signature" in await padded.run()


async def test_an_account_has_at_most_16_passkeys(stage):
    points = [Passkey(stage).point for _ in range(17)]
    *calls, last = [stage.own("add_passkey", 1, *split(point.x), *split(point.y)) for point in points]
    await stage.succeeds(stage.owner, *calls)
    assert "at most 16 passkeys" in (await stage.refused(stage.owner, last)).reason
