import os

import psycopg
import pytest

from tests.postgres.cluster import Cluster


@pytest.fixture(scope="session")
def cluster():
    with Cluster() as started:
        yield started


@pytest.fixture(scope="session")
def _awkward_database(cluster):
    """Danish puts "aa" after "z", and each of the two defaults would break a promise if the journal kept to it."""
    url = cluster.create("TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'da'")
    for setting in ("default_transaction_isolation = 'repeatable read'", "synchronous_commit = off"):
        cluster.execute(f"ALTER DATABASE {url.rpartition('/')[2]} SET {setting}")
    return url


@pytest.fixture
def url(_awkward_database):
    """Of an empty database. Emptying one is much quicker than making one."""
    with psycopg.connect(_awkward_database, autocommit=True) as connection:
        connection.execute("DROP SCHEMA IF EXISTS valetkey, valetkey_dbos CASCADE")
    return _awkward_database


@pytest.fixture(autouse=True)
def _isolated(monkeypatch):
    for name in [name for name in os.environ if name.startswith("VALETKEY_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
