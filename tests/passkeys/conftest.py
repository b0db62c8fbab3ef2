import pytest

from tests.passkeys.phone import Phone
from tests.passkeys.setting import pair
from tests.server.serving import serving


@pytest.fixture
def paired(make_sandbox, request):
    """A served sandbox and a phone that is signed in. The owner's key file is gone from the home."""
    sandbox = make_sandbox(getattr(request, "param", "local"))
    with serving(sandbox.home) as server:
        phone = pair(sandbox.home, sandbox.owner, Phone().visit(server.url))
        (sandbox.home / "vault" / "owner.json").unlink()
        yield sandbox, phone
