"""A wallet for AI agents, with spending limits that the chain enforces."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from valetkey.core.errors import Code, ValetkeyError
    from valetkey.core.intents import IntentSpec
    from valetkey.core.runs import Run, RunError, State
    from valetkey.wallet import AsyncWallet
    from valetkey.wallet.blocking import Wallet

__all__ = ["AsyncWallet", "Code", "IntentSpec", "Run", "RunError", "State", "ValetkeyError", "Wallet"]

# Imported on first use, so that `valetkey --help` does not wait for a database library.
_MODULES = {
    "AsyncWallet": "wallet",
    "Code": "core.errors",
    "IntentSpec": "core.intents",
    "Run": "core.runs",
    "RunError": "core.runs",
    "State": "core.runs",
    "ValetkeyError": "core.errors",
    "Wallet": "wallet.blocking",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
