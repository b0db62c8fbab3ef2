"""The Python API. Every other interface is a shell over it."""

from valetkey.wallet.accounts import Accounts
from valetkey.wallet.activity import Activity
from valetkey.wallet.directory import Directory


class AsyncWallet(Accounts, Activity, Directory):
    """`async with AsyncWallet.open(key="bot") as wallet:`. Use it from one event loop."""
