"""The Python API. Every other interface is a shell over it."""

from valetkey.wallet.accounts import Accounts
from valetkey.wallet.activity import Activity
from valetkey.wallet.directory import Directory
from valetkey.wallet.inquiries import Inquiries


class AsyncWallet(Accounts, Activity, Directory, Inquiries):
    """`async with AsyncWallet.open(key="bot") as wallet:`. Use it from one event loop."""
