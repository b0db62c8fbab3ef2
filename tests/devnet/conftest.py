import pytest

from valetkey.chains.networks import shipped_networks
from valetkey.devnet import open_devnet


@pytest.fixture
def stopped_anvil(tmp_path):
    devnet = open_devnet(shipped_networks()["local"], tmp_path / "a chain")
    yield devnet
    devnet.stop()


@pytest.fixture
def anvil(stopped_anvil):
    stopped_anvil.start()
    return stopped_anvil
