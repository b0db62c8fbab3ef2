"""The vault of a home whose journal is shared.

What is sealed lies in the database, under a shared secret that the database never sees. The owner key stays in the
owner's folder.
"""

import os
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import Connection, delete, insert, select, update

from valetkey.core.errors import Code, ValetkeyError
from valetkey.engine.journal.database import Database
from valetkey.engine.journal.schema import sealed, sharing
from valetkey.keys.vault import Vault

SECRET_NAME = "shared-secret"
SECRET_VARIABLE = "VALETKEY_SECRET_FILE"
_HOW_TO_GET_IT = (
    f"`valetkey database secret FILE` writes it on the owner's machine. Name that file in {SECRET_VARIABLE}."
)


def journal_id(connection: Connection) -> str | None:
    """The hash of the shared secret. None until a home has begun to use the database."""
    found: str | None = connection.scalar(select(sharing.c.journal_id))
    return found


def id_for(secret: bytes) -> str:
    return sha256(secret).hexdigest()


class SharedVault(Vault):
    def __init__(self, folder: Path, database: Database) -> None:
        super().__init__(folder)
        self._database = database
        self._own = Vault(folder)

    @property
    def is_owned(self) -> bool:
        return self.has_owner or bool(self._database.read(lambda c: c.scalar(select(sharing.c.owned))))

    def store_owner(self, secret: bytes, passphrase: str) -> None:
        self.adopt()
        super().store_owner(secret, passphrase)
        self._database.write_now(lambda connection: connection.execute(update(sharing).values(owned=True)).close())

    def seal(self, name: str, secret: bytes) -> None:
        self.adopt()
        token = self._shared.encrypt(secret)
        self._database.write_now(lambda connection: put(connection, name, token))

    def unseal(self, name: str) -> bytes | None:
        token = self._database.read(lambda c: c.scalar(select(sealed.c.token).filter_by(name=name)))
        try:
            return None if token is None else self._shared.decrypt(token)
        except InvalidToken:
            message = f"The secret {name} in the journal {self._database.place} is damaged."
            raise ValetkeyError(Code.STORAGE_ERROR, message) from None

    def discard(self, name: str) -> None:
        self._database.write_now(lambda connection: connection.execute(delete(sealed).filter_by(name=name)).close())

    def secrets(self) -> dict[str, bytes]:
        """With the shared secret, without which a backup of the database could not be read."""
        return {**super().secrets(), SECRET_NAME: self.shared_secret()} if self._database.read(journal_id) else {}

    def names(self) -> list[str]:
        return self._database.read(lambda connection: list(connection.scalars(select(sealed.c.name))))

    def adopt(self) -> None:
        """Makes the shared secret, if no home has used the database yet."""
        if self._database.read(journal_id) is None:
            secret = self.own_secret()
            self._database.write_now(lambda connection: self.claim(connection, secret))

    def claim(self, connection: Connection, secret: bytes) -> None:
        if journal_id(connection) is None:
            connection.execute(insert(sharing).values(journal_id=id_for(secret), owned=self.has_owner))

    def own_secret(self) -> bytes:
        """The one that this home would share. It is on the disk before any database depends on it."""
        if (secret := self._own.unseal(SECRET_NAME)) is None:
            self._own.seal_once(SECRET_NAME, Fernet.generate_key())
            return self.own_secret()
        return secret

    def shared_secret(self) -> bytes:
        if name := os.environ.get(SECRET_VARIABLE):
            try:
                secret: bytes | None = Path(name).read_text(encoding="utf-8-sig").strip().encode()
            except (OSError, UnicodeDecodeError) as error:
                cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
                raise ValetkeyError(Code.STORAGE_ERROR, f"{SECRET_VARIABLE} cannot be read: {cause}.") from None
        else:
            secret = self._own.unseal(SECRET_NAME)
        if secret is None or id_for(secret) != self._database.read(journal_id):
            lacking = f"{SECRET_VARIABLE} does not hold" if name else "This machine lacks"
            message = f"{lacking} the shared secret of the journal {self._database.place}."
            raise ValetkeyError(Code.STORAGE_ERROR, message, _HOW_TO_GET_IT)
        return secret

    @cached_property
    def _shared(self) -> Fernet:
        return Fernet(self.shared_secret())


def put(connection: Connection, name: str, token: bytes) -> None:
    connection.execute(delete(sealed).filter_by(name=name))
    connection.execute(insert(sealed).values(name=name, token=token))
