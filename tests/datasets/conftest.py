import pytest


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("RPC_URL", "MODEL", "MODEL_API_KEY", "DATABASE_URL", "PASSPHRASE_FILE"):
        monkeypatch.delenv(f"VALETKEY_{name}", raising=False)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    monkeypatch.setenv("VALETKEY_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
