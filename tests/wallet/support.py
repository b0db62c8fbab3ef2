from contextlib import contextmanager

import pytest

from valetkey import ValetkeyError

STRANGER = "0x" + "5a" * 20


@contextmanager
def refused(code, match=None):
    with pytest.raises(ValetkeyError, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value


def nonce(sandbox, address):
    return int(sandbox.devnet.rpc("eth_getTransactionCount", [address, "pending"]), 16)


def only_key(wallet):
    (key,) = wallet.keys().keys
    return key
