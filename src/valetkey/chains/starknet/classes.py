"""Contract classes, and the addresses that follow from them."""

import json
from collections.abc import Sequence
from functools import cache, reduce
from pathlib import Path
from typing import Any

from fast_stark_crypto.lib import pedersen_hash

from valetkey.core.addresses import starknet_address

PLAIN_ACCOUNT = 0x05B4B537EAA2399E3AA99C4E2E0208EBD6C71BC1467938CD52C798C601E43564
"""OpenZeppelin's upgradeable account 1.0.0, which the public networks and the local node all have.

Every address starts as one, since only a deployed account can declare our class. So this must never change: it would
give each recovery phrase another address.
"""
_ADDRESS_BOUND = 2**251 - 256


class Artifact:
    def __init__(self, stem: Path) -> None:
        facts = json.loads(stem.with_suffix(".json").read_bytes())
        self.class_hash = int(facts["class_hash"], 16)
        self.compiled_class_hash = int(facts["compiled_class_hash"], 16)
        self.code_bytes: int = facts["code_bytes"]
        self._stem = stem

    def sierra(self) -> dict[str, Any]:
        contract_class: dict[str, Any] = json.loads(self._stem.with_suffix(".sierra.json").read_bytes())
        return contract_class


@cache
def artifact(name: str) -> Artifact:
    return Artifact(Path(__file__).parent / "artifacts" / name)


def contract_address(class_hash: int, salt: int, arguments: Sequence[int]) -> str:
    """Where a contract is deployed, whoever deploys it."""
    prefix = int.from_bytes(b"STARKNET_CONTRACT_ADDRESS")
    return starknet_address(_chained([prefix, 0, salt, class_hash, _chained(arguments)]) % _ADDRESS_BOUND)


def account_address(public_key: int) -> str:
    return contract_address(PLAIN_ACCOUNT, public_key, [public_key])


def _chained(felts: Sequence[int]) -> int:
    return reduce(pedersen_hash, [*felts, len(felts)], 0)
