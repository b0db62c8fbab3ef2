"""The Lido stand-ins may offer less than Lido does, but nothing different."""

import json
import subprocess

import pytest
from eth_utils.abi import collapse_if_tuple

from valetkey.devnet.packages import NpmPackage, fetch, node
from valetkey.devnet.protocols import shipped

LIDO_SDK = NpmPackage(
    "@lidofinance/lido-ethereum-sdk",
    "4.9.0",
    "sha512-eFws5OWEA7dIE6ge4sElmeHhW0XeNuiOz3JTLMl0jg3XJLSr6YasR06Dng1I16MlPvZbIun7+3IScvlnq2X2Ng==",
)


def published_abi(module):
    url = (fetch(LIDO_SDK) / "dist" / "esm" / f"{module}.js").as_uri()
    script = "import(process.argv[1]).then(m => console.log(JSON.stringify(Object.values(m).flat())))"
    return json.loads(subprocess.check_output([node(), "--eval", script, url]))


def shapes(abi):
    return {
        (
            entry["name"],
            entry["type"],
            entry.get("stateMutability") == "payable",
            tuple((collapse_if_tuple(each), each.get("indexed")) for each in entry["inputs"]),
            tuple(map(collapse_if_tuple, entry.get("outputs", []))),
        )
        for entry in abi
        if "name" in entry
    }


@pytest.mark.parametrize(
    ("contract", "modules", "extras"),
    [
        ("StETH", ["stake/abi/steth", "erc20/abi/erc20abi"], {"addRewards", "release"}),
        # The SDK does not index Transfer's token id. ERC-721 does, and so does the stand-in.
        ("WithdrawalQueue", ["withdraw/abi/withdrawalQueue"], {"Transfer"}),
    ],
)
def test_a_stand_in_keeps_to_the_published_abi(contract, modules, extras):
    published = shapes(entry for module in modules for entry in published_abi(module))
    assert {shape[0] for shape in shapes(shipped(contract).abi) - published} == extras
