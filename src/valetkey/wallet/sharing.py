"""Sharing a home's journal and session keys with other machines."""

import asyncio
from pathlib import Path

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.engine.home import home_folder
from valetkey.engine.shared_vault import SharedVault
from valetkey.engine.storage import Storage
from valetkey.keys.vault import Vault, write_durably
from valetkey.wallet.base import Base, Passphrase, read_passphrase


class Moved(Record):
    database: str
    runs: int


class Sharing(Base):
    async def write_shared_secret(self, file: Path | str) -> str:
        """To a new file that only this user can read. With the database, it opens the session keys and RPC URLs."""
        path, vault = Path(file).expanduser().absolute(), self.home.vault
        if not isinstance(vault, SharedVault):
            hint = "Set VALETKEY_DATABASE_URL, and run `valetkey database move`."
            raise ValetkeyError(Code.NOT_SET_UP, "This home's journal is not shared.", hint)
        await self._may_change_home()
        if not self._account_networks():
            raise ValetkeyError(Code.NOT_SET_UP, "This home has no account.", "Run `valetkey init` first.")
        try:
            is_written = write_durably(path, vault.shared_secret() + b"\n", replace=False)
        except OSError as error:
            raise ValetkeyError(Code.INVALID_INPUT, f"{path} cannot be written: {error.strerror}.") from None
        if not is_written:
            raise ValetkeyError(Code.INVALID_INPUT, f"{path} exists already.", "Name a new file.")
        return str(path)


async def move_journal(home: Path | str | None = None, passphrase: Passphrase = None) -> Moved:
    """From the home's SQLite file to the empty database in VALETKEY_DATABASE_URL. No wallet opens until it is done."""
    folder = home_folder(home)
    if (vault := Vault(folder / "vault")).has_owner:
        await asyncio.to_thread(vault.unlock_owner, read_passphrase(passphrase))
    database, runs = await asyncio.to_thread(Storage(folder).move)
    return Moved(database=database, runs=runs)
