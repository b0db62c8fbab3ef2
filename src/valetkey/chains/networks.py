"""The networks that ship with Valetkey."""

import tomllib
from functools import cache
from pathlib import Path

from valetkey.core.networks import Network


@cache
def shipped_networks() -> dict[str, Network]:
    """By name. Every caller gets the same dictionary, so copy it before you change it."""
    with (Path(__file__).parent / "data" / "networks.toml").open("rb") as file:
        return {name: Network(name=name, **fields) for name, fields in tomllib.load(file).items()}
