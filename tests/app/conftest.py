import pytest

from tests.app import caddy
from tests.app.phone import chromium


# Playwright holds an event loop in this thread while it is open, so it must not outlive the module.
@pytest.fixture(scope="module")
def browser():
    with chromium(*caddy.BROWSER_FLAGS) as browser:
        yield browser
