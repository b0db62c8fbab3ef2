"""Pairing with no terminal."""

from contextlib import closing

import pytest

from valetkey.engine.home import Home
from valetkey.wallet.pairing import Pairing

on_both_families = pytest.mark.parametrize("network", ["local", "local-starknet"])


def pair(folder, owner, phone, name="phone"):
    with closing(Home(folder)) as home:
        pairing = Pairing(home.vault)
        phone.post("/pairing", token=pairing.invite(phone.origin)[0].partition("#pair=")[2])
        phone.register(name)
        owner.add_passkey(pairing.current().candidate)
    assert phone.get("/pairing")["status"] == "paired"
    return phone
