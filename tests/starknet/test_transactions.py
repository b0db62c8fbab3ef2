"""Keys, addresses, hashes and calldata, against independent implementations. No node is needed."""

import json
import subprocess
import sys

import pytest
from fast_stark_crypto.lib import generate_keypair_from_eth_signature
from hypothesis import given, settings
from hypothesis import strategies as st
from starknet_py.hash.address import compute_address
from starknet_py.hash.utils import private_to_stark_key, verify_message_signature
from starknet_py.net.client_models import ResourceBounds, ResourceBoundsMapping
from starknet_py.net.models import InvokeV3

from valetkey.chains.networks import shipped_networks
from valetkey.chains.starknet.calldata import as_message, calls_in, encode, labelled
from valetkey.chains.starknet.chain import StarknetChain
from valetkey.chains.starknet.classes import PLAIN_ACCOUNT, artifact, contract_address
from valetkey.chains.starknet.fees import Bounds, Gas
from valetkey.chains.starknet.felts import PRIME, invoke
from valetkey.chains.starknet.transactions import declaration, grind, invocation
from valetkey.core.addresses import starknet_address
from valetkey.core.calls import Approve, Invoke, Transfer, payment_id
from valetkey.core.errors import Code, ValetkeyError

NETWORK = shipped_networks()["starknet"]
SECRET = bytes.fromhex("86f3e7293141f20a8baff320e8ee4accb9d4a4bf2b4d295e8cee784db46e0519")
ACCOUNT = StarknetChain.address_of(NETWORK, SECRET)
seeded = settings(derandomize=True, max_examples=50, deadline=None, database=None)

addresses = st.integers(1, 2**251 - 1).map(starknet_address)
units = st.integers(0, 2**256 - 1)
ids = st.none() | st.text("ab", max_size=3).map(payment_id)
calls = st.one_of(
    st.builds(Transfer, token=addresses, to=addresses, units=units, payment_id=ids),
    st.builds(Approve, token=addresses, spender=addresses, units=units),
    st.builds(lambda to, felts: invoke(to, "swap", *felts), addresses, st.lists(st.integers(0, PRIME - 1), max_size=5)),
)


def test_grinding_gives_starkwares_key():
    assert grind(SECRET) == 0x5C8C8683596C732541A59E03007B2D30DBBBB873556FE65B5FB63C16688F941
    # One secret in thirty needs a second round.
    for secret in (bytes([number]) * 32 for number in range(1, 120)):
        assert grind(secret) == generate_keypair_from_eth_signature("0x" + secret.hex() * 2 + "1b")[0]


def test_the_address_is_that_of_a_plain_openzeppelin_account_on_every_network():
    public_key = private_to_stark_key(grind(SECRET))
    assert int(ACCOUNT, 16) == compute_address(
        class_hash=PLAIN_ACCOUNT, constructor_calldata=[public_key], salt=public_key
    )
    assert StarknetChain.address_of(shipped_networks()["local-starknet"], SECRET) == ACCOUNT


def test_the_local_usdc_is_where_its_class_puts_it():
    listed = shipped_networks()["local-starknet"].find_token("USDC").address
    assert listed == contract_address(artifact("TestUsdc").class_hash, 0, [])


def test_hash_and_signature_agree_with_starknet_py():
    messages = [as_message(Transfer(token=NETWORK.fee_token.address, to=ACCOUNT, units=2**130))]
    unsigned = invocation(NETWORK.chain_id, ACCOUNT, messages, Bounds(Gas(1, 2, 3), Gas(4, 5, 6), tip=7))
    key = StarknetChain(NETWORK, ACCOUNT).credential(SECRET, is_owner=True)
    signed = key.sign(json.loads(json.dumps(unsigned)), 9)
    bounds = ResourceBoundsMapping(
        l1_gas=ResourceBounds(1, 4), l2_gas=ResourceBounds(2, 5), l1_data_gas=ResourceBounds(3, 6)
    )
    theirs = InvokeV3(
        version=3,
        signature=[],
        nonce=9,
        resource_bounds=bounds,
        tip=7,
        calldata=encode(messages),
        sender_address=int(ACCOUNT, 16),
    ).calculate_hash(NETWORK.chain_id)
    assert int(signed.tx_hash, 16) == theirs
    signature = [int(felt, 16) for felt in json.loads(signed.raw)["signature"]]
    assert verify_message_signature(theirs, signature, int(key.actor.public_key, 16))


@seeded
@given(st.lists(calls, min_size=1, max_size=5), st.none() | st.integers(1, 2**40))
def test_calls_read_back_as_they_were_given(given_calls, deadline):
    assert calls_in(ACCOUNT, encode(labelled(ACCOUNT, given_calls, payment_id("run"), deadline))) == given_calls


def test_a_transfer_cannot_hide_in_a_plain_call():
    token = NETWORK.fee_token.address
    hidden = invoke(token, "transfer", int(ACCOUNT, 16), 5, 0)
    assert calls_in(ACCOUNT, encode([as_message(hidden)])) == [Transfer(token=token, to=ACCOUNT, units=5)]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (Invoke(to=ACCOUNT, data="0x" + "00" * 32, value=1), "carries no value"),
        (Invoke(to=ACCOUNT, data="0xa9059cbb"), "32 bytes each"),
        (Invoke(to=ACCOUNT, data="0x" + "00" * 32 + f"{PRIME + 5:064x}"), "outside the range"),
        (Transfer(token=ACCOUNT, to=ACCOUNT, units=2**256), "256 bits"),
    ],
)
def test_a_call_that_starknet_cannot_carry_is_refused(call, words):
    with pytest.raises(ValetkeyError, match=words):
        invocation(1, ACCOUNT, [as_message(call)], Bounds(Gas(1, 1, 1), Gas(1, 1, 1)))


def test_no_consent_covers_a_declaration():
    unsigned = declaration(NETWORK.chain_id, ACCOUNT, artifact("TestUsdc"), Bounds(Gas(1, 1, 1), Gas(1, 1, 1)))
    with pytest.raises(ValetkeyError) as raised:
        StarknetChain(NETWORK, ACCOUNT).contents(unsigned)
    assert raised.value.code is Code.OUTSIDE_CONSENT


@seeded
@given(st.integers(10**6, 10**12), st.integers(10**6, 10**12), st.integers(0, 10**12), st.integers(1, 5), st.booleans())
def test_a_new_price_outbids_within_the_limit_or_is_not_given(then, now, tip, room, is_key):
    old = Bounds.at(Gas(0, 3_000_000, 1000), Gas(then, then, then), is_key)
    old = Bounds(old.amounts, old.prices, tip)
    if new := old.repriced(Gas(now, now, now), [old], room * old.most_fee):
        assert new.most_fee <= room * old.most_fee
        assert new.prices.l2 >= max(now, old.prices.l2 * 1.1)
        assert new.tip > old.tip * 1.1
        assert (new.amounts, new.keeps_reserve) == (old.amounts, is_key)
    else:
        assert room == 1 or now > then


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_the_adapter_does_not_wait_for_starknet_py():
    result = run_python("import sys, valetkey.chains.starknet.chain; print('starknet_py' in sys.modules)")
    assert result.stdout.strip() == "False"


def test_a_missing_extra_is_named():
    result = run_python("import sys; sys.modules['fast_stark_crypto'] = None; import valetkey.chains.starknet.chain")
    assert "pip install '.[starknet]'" in result.stderr.splitlines()[-1]
