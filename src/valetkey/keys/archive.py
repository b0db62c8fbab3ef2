"""The backup file: a zip with a standard keystore, and the vault and the journal sealed under the key in it."""

import base64
import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from valetkey.core.errors import Code, ValetkeyError
from valetkey.keys.vault import open_keystore

FORMAT = 1
_PART_BYTES = 4 * 2**20
_MOST_MEMBER_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Contents:
    keystore: bytes
    is_owners: bool
    """Otherwise the keystore holds a key that was made for this file alone."""
    secrets: Mapping[str, bytes]


def write(file: IO[bytes], key: bytes, contents: Contents, journal: Path | None) -> None:
    cipher, digest, parts = _cipher(key), hashlib.sha256(), 0
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("keystore.json", contents.keystore)
        if journal:
            with journal.open("rb") as source:
                for parts, part in enumerate(iter(partial(source.read, _PART_BYTES), b""), 1):
                    digest.update(part)
                    archive.writestr(f"journal/{parts}", cipher.encrypt(zlib.compress(part, 1)))
        manifest = {
            "format": FORMAT,
            "is_owners": contents.is_owners,
            "secrets": {name: secret.hex() for name, secret in contents.secrets.items()},
            "journal_parts": parts,
            "journal_sha256": digest.hexdigest(),
        }
        archive.writestr("manifest", cipher.encrypt(json.dumps(manifest).encode()))


def read(path: Path, passphrase: str, journal: Path) -> Contents:
    """Writes the journal, if the file has one, to `journal`."""
    with _as_backup(path), zipfile.ZipFile(path) as archive:

        def member(name: str) -> bytes:
            with archive.open(name) as file:
                return file.read(_MOST_MEMBER_BYTES)

        keystore = member("keystore.json")
        cipher, digest = _cipher(open_keystore(keystore, passphrase)), hashlib.sha256()
        manifest = json.loads(cipher.decrypt(member("manifest")))
        if manifest["format"] > FORMAT:
            raise ValetkeyError(Code.STORAGE_ERROR, f"{path} was written by a newer Valetkey.", "Upgrade this one.")
        for number in range(1, manifest["journal_parts"] + 1):
            digest.update(part := zlib.decompress(cipher.decrypt(member(f"journal/{number}"))))
            journal.touch(mode=0o600)
            with journal.open("ab") as target:
                target.write(part)
        if digest.hexdigest() != manifest["journal_sha256"]:
            raise InvalidToken
        secrets = {name: bytes.fromhex(secret) for name, secret in manifest["secrets"].items()}
        return Contents(keystore, manifest["is_owners"], secrets)


def _cipher(key: bytes) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(HKDF(SHA256(), 32, None, b"valetkey.backup.1").derive(key)))


@contextmanager
def _as_backup(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValetkeyError(Code.INVALID_INPUT, f"{path} cannot be restored: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, zlib.error, InvalidToken, KeyError, ValueError, TypeError, EOFError):
        raise ValetkeyError(Code.INVALID_INPUT, f"{path} is not a Valetkey backup, or is damaged.") from None
