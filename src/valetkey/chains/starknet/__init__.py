"""Starknet: version 3 transactions from the Cairo account."""

from importlib.util import find_spec

from valetkey.core.errors import Code, ValetkeyError

if not all(map(find_spec, ("poseidon_py", "fast_stark_crypto"))):
    raise ValetkeyError(
        Code.NOT_SUPPORTED,
        "Starknet networks need Valetkey's `starknet` extra, which is not installed.",
        "Run `pip install '.[starknet]'` in Valetkey's folder.",
    )
