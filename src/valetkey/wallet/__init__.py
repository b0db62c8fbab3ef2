"""The Python API. Every other interface is a shell over it."""

from valetkey.wallet.access import Access
from valetkey.wallet.accounts import Accounts
from valetkey.wallet.activity import Activity
from valetkey.wallet.alerts import Alerts
from valetkey.wallet.backups import Backups
from valetkey.wallet.directory import Directory
from valetkey.wallet.doctor import Doctor
from valetkey.wallet.export import Export
from valetkey.wallet.inquiries import Inquiries
from valetkey.wallet.passkeys import Passkeys
from valetkey.wallet.payouts import Payouts
from valetkey.wallet.schedules import Schedules
from valetkey.wallet.sharing import Sharing


class AsyncWallet(
    Backups,
    Doctor,
    Access,
    Accounts,
    Activity,
    Alerts,
    Directory,
    Export,
    Passkeys,
    Payouts,
    Inquiries,
    Schedules,
    Sharing,
):
    """`async with AsyncWallet.open(key="bot") as wallet:`. Use it from one event loop."""
