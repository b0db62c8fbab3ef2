"""Copying a home into one encrypted file, and back."""

import asyncio
import json
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from secrets import token_bytes

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.runs import now
from valetkey.engine.storage import JOURNAL_FILE, URL_VARIABLE
from valetkey.keys.vault import Vault, new_keystore
from valetkey.wallet.access import Access
from valetkey.wallet.base import read_passphrase
from valetkey.wallet.schedules import Schedules


class Backup(Record):
    file: str
    warnings: tuple[str, ...] = ()


class Restored(Record):
    accounts: dict[str, str]
    """The address on each network."""
    replaced: str | None
    """The folder that now holds the journal and the vault that were here."""
    warnings: tuple[str, ...] = ()


class Backups(Access, Schedules):
    async def backup(self, file: Path | str) -> Backup:
        """Sealed under the owner's passphrase. A home with no owner key takes the passphrase that it is given."""
        from valetkey.keys import archive

        path, vault = Path(file).expanduser().absolute(), self.home.vault
        await self._may_change_home()
        if not self._account_networks():
            raise ValetkeyError(Code.NOT_SET_UP, "This home has no account, so there is nothing to back up.")
        if vault.has_owner:
            key, keystore = await self._unlock(), vault.keystore()
        else:
            passphrase = read_passphrase(self._passphrase)
            keystore = await asyncio.to_thread(new_keystore, key := token_bytes(32), passphrase)

        def write() -> None:
            with tempfile.TemporaryDirectory(dir=self.home.folder) as scratch:
                # The journal goes first, so that each key that it names is among the secrets.
                journal = None if _is_shared() else _snapshot(self.home.folder / JOURNAL_FILE, Path(scratch) / "copy")
                contents = archive.Contents(keystore, vault.has_owner, vault.secrets())
                with tempfile.NamedTemporaryFile(dir=path.parent) as partial:
                    archive.write(partial, key, contents, journal)
                    partial.flush()
                    os.fsync(partial.fileno())
                    path.hardlink_to(partial.name)

        try:
            await asyncio.to_thread(write)
        except OSError as error:
            raise ValetkeyError(Code.INVALID_INPUT, f"{path} cannot be written: {error.strerror}.") from None
        shared = "The journal is in PostgreSQL and is not in this file. Back it up with pg_dump."
        return Backup(file=str(path), warnings=(shared,) if _is_shared() else ())

    async def _disarm(self) -> list[str]:
        """A token or a schedule that was ended after the backup must not come back to life."""
        tokens = [(await self.revoke_access(access.name)).name for access in await self.list_access()]
        active = [schedule for schedule in await self.schedules() if schedule.status == "active"]
        paused = [(await self.pause_schedule(schedule.schedule_id)).schedule_id for schedule in active]
        return [
            *(f"The bearer token {name} is revoked. `valetkey access create` makes a new one." for name in tokens),
            *(f"The schedule {one} is paused. `valetkey schedule resume {one}` starts it again." for one in paused),
        ]


async def restore(file: Path | str, folder: Path, passphrase: str) -> Restored:
    """Into the home at `folder`, whose own journal and vault are set aside, and must be of the same wallet."""
    from valetkey.keys import archive

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        staged = Path(scratch)
        contents = await asyncio.to_thread(archive.read, Path(file).expanduser(), passphrase, staged / JOURNAL_FILE)
        if (staged / JOURNAL_FILE).exists() == _is_shared():
            kind = "its own journal" if _is_shared() else "no journal, since that was in PostgreSQL"
            hint = f"{'Unset' if _is_shared() else 'Set'} VALETKEY_DATABASE_URL to restore it."
            raise ValetkeyError(Code.INVALID_INPUT, f"This backup has {kind}.", hint)
        present = Vault(folder / "vault")
        if present.has_owner and not (contents.is_owners and _same_owner(present, contents.keystore)):
            raise ValetkeyError(
                Code.INVALID_INPUT, "This home holds another wallet.", "Restore into a new VALETKEY_HOME."
            )
        _require_unused(folder / JOURNAL_FILE)

        vault = Vault(staged / "vault")
        if contents.is_owners:
            vault.store_keystore(contents.keystore)
        for name, secret in contents.secrets.items():
            vault.seal(name, secret)
        async with Backups(home=staged, owner=True, passphrase=passphrase) as wallet:
            warnings = [] if _is_shared() else await wallet._disarm()
            accounts = {network.name: wallet._address(network) for network in wallet._account_networks()}
        return Restored(accounts=accounts, replaced=_swap_in(staged, folder), warnings=tuple(warnings))


def _is_shared() -> bool:
    return bool(os.environ.get(URL_VARIABLE))


def _snapshot(journal: Path, copy: Path) -> Path:
    with closing(sqlite3.connect(journal)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
    return copy


def _same_owner(present: Vault, restored: bytes) -> bool:
    """A keystore that is damaged is what a backup is for."""
    try:
        return bool(json.loads(present.keystore())["address"] == json.loads(restored)["address"])
    except ValetkeyError:
        return True


def _require_unused(journal: Path) -> None:
    """A process that kept the old journal open would go on paying from it."""
    if not journal.exists():
        return
    try:
        with closing(sqlite3.connect(journal, timeout=0)) as connection:
            connection.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise ValetkeyError(Code.BUSY, "Another process has this home open.", "Stop it first.") from None


def _swap_in(staged: Path, folder: Path) -> str | None:
    aside = folder / f"replaced-{now():%Y%m%dT%H%M%S.%f}"
    for old in (*folder.glob("journal.*"), *folder.glob("vault")):
        aside.mkdir(mode=0o700, exist_ok=True)
        old.rename(aside / old.name)
    for new in (*staged.glob("vault"), *staged.glob("journal.*")):
        new.rename(folder / new.name)
    return str(aside) if aside.exists() else None
