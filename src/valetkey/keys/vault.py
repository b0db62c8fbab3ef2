"""Secrets at rest.

The owner key is a standard keystore under the owner's passphrase. Session keys, RPC URLs and API keys are each sealed
under the home's secret, which is in the OS keyring or, where the machine has none, in a file for its user alone.
"""

import json
import os
import tempfile
from functools import cached_property
from pathlib import Path
from secrets import token_hex

from cryptography.fernet import Fernet, InvalidToken

from valetkey.core.errors import Code, ValetkeyError

MIN_PASSPHRASE_LENGTH = 8
_KEYRING_SERVICE = "valetkey"


class Vault:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._keystore = folder / "owner.json"

    @property
    def has_owner(self) -> bool:
        return self._keystore.exists()

    @property
    def is_owned(self) -> bool:
        """Whether the owner key is here, or on another machine that shares this home's journal."""
        return self.has_owner

    def store_owner(self, secret: bytes, passphrase: str) -> None:
        self.store_keystore(new_keystore(secret, passphrase))

    def store_keystore(self, keystore: bytes) -> None:
        if not write_durably(self._keystore, keystore, replace=False):
            raise ValetkeyError(Code.INVALID_INPUT, "This home has an owner key already.")

    def keystore(self) -> bytes:
        if not self.has_owner:
            raise ValetkeyError(
                Code.OWNER_REQUIRED, "This home has no owner key.", "Run the command where the wallet was created."
            )
        try:
            json.loads(content := self._keystore.read_bytes())["address"]
        except (ValueError, KeyError, TypeError):
            raise self._damaged(self._keystore) from None
        return content

    def unlock_owner(self, passphrase: str) -> bytes:
        return open_keystore(self.keystore(), passphrase)

    def secrets(self) -> dict[str, bytes]:
        """All that is sealed, by name."""
        return {name: secret for name in self.names() if (secret := self.unseal(name)) is not None}

    def seal(self, name: str, secret: bytes) -> None:
        write_durably(self._sealed(name), self._cipher.encrypt(secret), replace=True)

    def seal_once(self, name: str, secret: bytes) -> None:
        """Leaves one that is there already."""
        write_durably(self._sealed(name), self._cipher.encrypt(secret), replace=False)

    def unseal(self, name: str) -> bytes | None:
        path = self._sealed(name)
        try:
            sealed = path.read_bytes()
            return self._cipher.decrypt(sealed)
        except FileNotFoundError:
            return None
        except InvalidToken:
            raise self._damaged(path) from None

    def discard(self, name: str) -> None:
        self._sealed(name).unlink(missing_ok=True)

    def names(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("*.sealed"))

    def _sealed(self, name: str) -> Path:
        return self._folder / f"{name}.sealed"

    @cached_property
    def _cipher(self) -> Fernet:
        pointer = self._folder / "secret.json"
        if not pointer.exists():
            write_durably(pointer, json.dumps(_new_home_secret()).encode(), replace=False)
        try:
            where = json.loads(pointer.read_bytes())
            return Fernet(where["secret"] if "secret" in where else _from_keyring(where["keyring"]))
        except (ValueError, KeyError, TypeError):
            raise self._damaged(pointer) from None

    def _damaged(self, path: Path) -> ValetkeyError:
        return ValetkeyError(
            Code.STORAGE_ERROR,
            f"{path} is damaged, or belongs to another home.",
            "The recovery phrase restores the account in a new home: `valetkey init --restore`.",
        )


def new_keystore(secret: bytes, passphrase: str) -> bytes:
    from eth_account import Account

    check_new_passphrase(passphrase)
    return json.dumps(Account.encrypt(secret, passphrase)).encode()


def open_keystore(keystore: bytes, passphrase: str) -> bytes:
    from eth_account import Account

    fields = json.loads(keystore)
    try:
        return bytes(Account.decrypt(fields, passphrase))
    except ValueError:
        raise ValetkeyError(Code.WRONG_PASSPHRASE, "The passphrase is wrong.") from None


def write_durably(path: Path, content: bytes, replace: bool) -> bool:
    """Whole or not at all, and on the disk before it returns. False if the file is there and must stay."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        (os.replace if replace else os.link)(name, path)
    except FileExistsError:
        return False
    finally:
        Path(name).unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
    return True


def check_new_passphrase(passphrase: str) -> None:
    if len(passphrase) < MIN_PASSPHRASE_LENGTH:
        raise ValetkeyError(Code.INVALID_INPUT, f"A passphrase needs at least {MIN_PASSPHRASE_LENGTH} characters.")


def _new_home_secret() -> dict[str, str]:
    import keyring.errors

    secret, entry = Fernet.generate_key().decode(), token_hex(8)
    try:
        keyring.set_password(_KEYRING_SERVICE, entry, secret)
        # The null backend takes a password and forgets it.
        if keyring.get_password(_KEYRING_SERVICE, entry) == secret:
            return {"keyring": entry}
    except keyring.errors.KeyringError:
        pass
    return {"secret": secret}


def _from_keyring(entry: str) -> str:
    import keyring.errors

    try:
        secret = keyring.get_password(_KEYRING_SERVICE, entry)
    except keyring.errors.KeyringError:
        secret = None
    if secret is None:
        raise ValetkeyError(
            Code.STORAGE_ERROR,
            "This home's secret is in the OS keyring, which is locked or lacks it.",
            "Unlock the keyring. On another machine, make a home of its own with `valetkey join`.",
        )
    return secret
