import pytest

from tests.alerts.support import Receiver
from valetkey.engine.alerts import herald, outbox


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def quick(monkeypatch):
    """For alerts that run in the test's own process."""
    for name in ("JOURNAL_SECONDS", "SCHEDULES_SECONDS", "LOCAL_CHAIN_SECONDS"):
        monkeypatch.setattr(herald, name, 0.1)
    monkeypatch.setattr(outbox, "QUIET_SECONDS", 0)
    monkeypatch.setattr(outbox, "FIRST_RETRY_SECONDS", 0.05)
