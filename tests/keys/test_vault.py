import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail

from valetkey import ValetkeyError
from valetkey.keys.phrase import owner_secret
from valetkey.keys.vault import Vault

PHRASE = "legal winner thank year wave sausage worth useful legal winner thank yellow"


class MemoryKeyring(KeyringBackend):
    priority = 0.0

    def __init__(self):
        self.entries = {}

    def set_password(self, service, username, password):
        self.entries[service, username] = password

    def get_password(self, service, username):
        return self.entries.get((service, username))


@pytest.fixture
def use_keyring(monkeypatch):
    return lambda backend: monkeypatch.setattr(keyring.core, "_keyring_backend", backend) or backend


def test_with_a_keyring_the_folder_alone_opens_nothing(tmp_path, use_keyring):
    backend = use_keyring(MemoryKeyring())
    Vault(tmp_path).seal("key", b"s3cret")
    (secret,) = backend.entries.values()
    assert Vault(tmp_path).unseal("key") == b"s3cret"
    assert not any(secret.encode() in path.read_bytes() for path in tmp_path.iterdir())
    backend.entries.clear()
    with pytest.raises(ValetkeyError, match="keyring"):
        Vault(tmp_path).unseal("key")


def test_without_one_the_secret_is_in_a_file_for_its_user_alone(tmp_path, use_keyring):
    use_keyring(fail.Keyring())
    Vault(tmp_path).seal("key", b"s3cret")
    assert Vault(tmp_path).unseal("key") == b"s3cret"
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
    (tmp_path / "key.sealed").write_bytes(b"junk")
    with pytest.raises(ValetkeyError, match="damaged"):
        Vault(tmp_path).unseal("key")


def test_a_phrase_is_read_as_people_copy_it():
    numbered = "\n".join(f"{place}. {word.title()}," for place, word in enumerate(PHRASE.split(), 1))
    assert owner_secret(numbered) == owner_secret(PHRASE)


@pytest.mark.parametrize(
    ("phrase", "cause"),
    [
        (PHRASE[6:], "has 11"),
        (PHRASE.replace("sausage", "sausige"), "Word 6"),
        (PHRASE.replace("yellow", "year"), "order"),
    ],
)
def test_a_bad_phrase_is_explained_and_not_echoed(phrase, cause):
    with pytest.raises(ValetkeyError, match=cause) as refusal:
        owner_secret(phrase)
    assert "saus" not in str(refusal.value)
