import os

import pytest

from tests.postgres.cluster import Cluster


@pytest.fixture(scope="session")
def cluster():
    with Cluster() as started:
        yield started


@pytest.fixture
def url(cluster):
    return cluster.create()


@pytest.fixture(autouse=True)
def _isolated(monkeypatch):
    for name in [name for name in os.environ if name.startswith("VALETKEY_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
