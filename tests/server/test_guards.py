import json
from contextlib import suppress

import httpx2
import pytest

from tests.cli.binary import in_process
from tests.server.serving import data, error, serving, until
from valetkey import AsyncWallet, ValetkeyError
from valetkey.server.config import Config
from valetkey.server.envelope import Refusal
from valetkey.server.rates import RateLimit
from valetkey.testing import PASSPHRASE
from valetkey.wallet.guest import GuestWallet

SEND = {"text": "send 2 USDC to alice"}


@pytest.fixture(scope="module")
def client(site):
    return site.agent()


@pytest.mark.parametrize("route", ["/api/plan", "/api/execute"])
@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("", 400, "missing_text"),
        ("{}", 400, "missing_text"),
        ('{"text": " ", "templateFile": "a.json"}', 400, "missing_text"),
        ('{"text": "a"', 400, "invalid_json"),
        ('{"text": "a", "text": "b"}', 400, "invalid_json"),
        ('{"text": "\\ud800"}', 400, "invalid_json"),
        pytest.param("[" * 100_000, 400, "invalid_json", id="deep"),
        pytest.param(json.dumps({"text": "a" * 1_000_000}), 413, "payload_too_large", id="large"),
        ("[]", 422, "schema_validation_error"),
        ('{"text": 5}', 422, "schema_validation_error"),
        ('{"text": "send 2 USDC to alice", "rpc_url": "http://localhost"}', 422, "schema_validation_error"),
        ('{"intent": {"action": "fly"}}', 422, "schema_validation_error"),
        ('{"intent": {"action": "send", "asset": "USDC", "to": "alice"}}', 422, "schema_validation_error"),
        (
            '{"intent": {"action": "send", "asset": "USDC", "to": "bob", "amount": "-1"}}',
            422,
            "schema_validation_error",
        ),
    ],
)
def test_a_bad_body_gets_its_word(client, route, body, status, message):
    refusal = error(client.post(route, content=body), status)
    assert refusal["message"] == message
    assert refusal["hint"]


def test_a_body_with_no_length_is_limited_too(client):
    assert error(client.post("/api/plan", content=iter([b" " * 65536] * 20)), 413)["message"] == "payload_too_large"


def test_headers_are_limited(client):
    with suppress(httpx2.TransportError):  # It may hang up before all of them are sent.
        assert client.get("/api/health", headers={"X-Padding": "a" * 1_000_000}).status_code in (400, 431)
    data(client.get("/api/health", headers={"X-Padding": "a" * 30_000}))


def test_a_sentence_that_is_not_understood_is_422(client):
    assert error(client.post("/api/plan", json={"text": "make me rich"}), 422)["unrecognised"]
    assert error(client.post("/api/plan", json={"text": "send USDC to alice"}), 422)["code"] == "AMBIGUOUS_INTENT"


def test_an_unknown_path_or_method_is_404_and_options_is_204(site, client):
    for caller in (client, site.server.client()):
        for method, path in (("GET", "/nothing"), ("GET", "/api/plan"), ("PUT", "/api/health"), ("GET", "/docs/x")):
            assert error(caller.request(method, path), 404)["message"] == "not_found"
        assert {caller.options(path).status_code for path in ("/api/plan", "/nothing")} == {204}


def test_every_route_but_health_needs_a_token(site):
    """The phone app's routes have a sign-in of their own."""
    with site.server.client() as nobody:
        paths = nobody.get("/openapi.json").json()["paths"]
        assert data(nobody.get("/api/health")) == data(nobody.get("/health")) == {"status": "ok"}
        for path in [path for path in paths if path != "/api/health" and not path.startswith("/app/")]:
            for method, operation in paths[path].items():
                refused = nobody.request(method, path, content="not even JSON")
                assert error(refused, 401)["code"] == "UNAUTHORIZED"
                assert (refused.headers["www-authenticate"], operation["security"]) == ("Bearer", [{"token": []}])


def test_the_host_header_is_checked(site, client):
    assert site.server.url.startswith("http://127.0.0.1:")
    for host in ("localhost:4000", "LOCALHOST", "[::1]:80", "wallet.example"):
        data(client.get("/api/runs", headers={"Host": host}))
    for host in ("other.example", "localhost.other.example", "192.0.2.1"):
        assert error(client.get("/api/health", headers={"Host": host}), 400)["message"] == "invalid_host"
    opened = Config.read("0.0.0.0", 1, None, ["Wallet.lan"], [], 1)
    assert list(map(opened.answers_to, ["192.0.2.1:1", "wallet.lan:1", "other.lan"])) == [True, True, False]


def test_cors_is_only_for_listed_origins(client):
    for method in ("OPTIONS", "GET"):
        listed = client.request(method, "/api/runs", headers={"Origin": "https://shop.example"})
        assert listed.headers["access-control-allow-origin"] == "https://shop.example"
        other = client.request(method, "/api/runs", headers={"Origin": "https://other.example"})
        assert not [name for name in other.headers if name.startswith("access-control")]
    with pytest.raises(ValetkeyError, match="wildcard"):
        Config.read("127.0.0.1", 1, None, [], ["*"], 1)


def test_the_reference_loads_nothing_from_outside(site):
    with site.server.client() as nobody:
        page = nobody.get("/docs")
        assert "//" not in page.text
        assert page.headers["content-security-policy"].startswith("default-src 'self';")
        for asset in ("swagger-ui.css", "swagger-ui-bundle.js", "start.js"):
            assert f"/docs/{asset}" in page.text
            assert nobody.get(f"/docs/{asset}").status_code == 200


def test_tokens_are_the_owners_to_make_and_revoke(site, client, tmp_path):
    (tmp_path / "passphrase").write_text(PASSPHRASE)

    def access(*arguments, passphrase=tmp_path / "passphrase"):
        return in_process(
            "access", *arguments, "--json", VALETKEY_HOME=site.sandbox.home, VALETKEY_PASSPHRASE_FILE=passphrase
        )

    for arguments in (("create", "shop", "--key", client.key), ("list",), ("revoke", client.key)):
        assert access(*arguments, passphrase=None).error(3)["code"] == "OWNER_REQUIRED"
    assert access("create", "shop", "--key", "nobody").error(2)["code"] == "NOT_FOUND"
    token = access("create", "Shop", "--key", client.key).data["token"]
    assert "already" in access("create", "shop", "--key", client.key).error(2)["message"]
    assert "shop" in [each["name"] for each in access("list").data["tokens"]]
    assert not [path for path in site.sandbox.home.glob("journal*") if token.encode() in path.read_bytes()]
    with site.server.client(token) as shop, shop.stream("GET", "/api/events") as stream:
        data(shop.get("/api/runs"))
        assert access("revoke", "shop").data["valid"] is False
        error(shop.get("/api/runs"), 401)
        assert b"event:" not in stream.read()
    data(client.get("/api/runs"))


def test_a_key_granted_anew_inherits_no_token(site, agent):
    site.sandbox.owner.revoke(agent.key)
    assert error(agent.post("/api/execute", json=SEND), 403)["code"] == "POLICY_DENIED"
    site.sandbox.owner.grant(agent.key, caps=["100 USDC/24h"])
    assert "granted anew" in error(agent.post("/api/execute", json=SEND), 401)["hint"]


async def test_a_guest_never_has_the_owners_authority(site, client):
    async with AsyncWallet.open(home=site.sandbox.home, owner=True, passphrase=PASSPHRASE) as owner:
        with pytest.raises(ValetkeyError, match="no guests"):
            GuestWallet(owner, client.key)
    async with AsyncWallet.open(home=site.sandbox.home, passphrase=PASSPHRASE) as host:
        guest = GuestWallet(host, client.key)
        for forbidden in (guest.create_access("more", client.key), guest.revoke_all(), guest.resume(client.key)):
            with pytest.raises(ValetkeyError, match="Only the owner"):
                await forbidden
        send = guest.ability("erc20-transfer")
        with pytest.raises(ValetkeyError, match="rpc_url"):
            await send.execute(to="bob", amount="1", token_address="USDC", rpc_url=site.sandbox.devnet.rpc_url)


def test_a_rate_limit_refills_and_is_each_callers_own(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("valetkey.server.rates.monotonic", lambda: clock[0])
    limit = RateLimit(0.5, 2, "Slow down.")
    for caller in ("a", "a", "b"):
        limit.take(caller)
    with pytest.raises(Refusal) as refused:
        limit.take("a")
    assert refused.value.headers == {"Retry-After": "2"}
    clock[0] = 2
    limit.take("a")


def test_a_port_that_is_taken_is_named(site):
    port = site.server.url.rpartition(":")[2]
    refusal = in_process("serve", "--json", VALETKEY_HOME=site.sandbox.home, PORT=port).error(2)
    assert f"127.0.0.1:{port}" in refusal["message"]


def test_it_starts_on_an_empty_home_limits_rates_and_outlives_its_node(make_sandbox, tmp_path):
    with serving(tmp_path / "home-0", "--rate-limit", "4") as server:
        data(server.client().get("/api/health"))
        sandbox = make_sandbox()
        sandbox.grant()
        client, eager = (server.client(sandbox.owner.create_access(name, "bot").token) for name in ("one", "two"))
        data(client.post("/api/execute", json=SEND))
        for caller in (eager, server.client("vk_wrong")):
            limited = next(r for r in (caller.get("/api/runs/none") for _ in range(2000)) if r.status_code == 429)
            assert (error(limited, 429)["code"], limited.headers["retry-after"]) == ("RATE_LIMITED", "1")

        sandbox.devnet.stop()
        for response in (
            client.post("/api/execute", json=SEND),
            client.get("/api/balances"),
            client.get("/api/export"),
        ):
            assert error(response, 503)["code"] == "NETWORK_ERROR"
        assert len(data(client.get("/api/runs"))["runs"]) == 1
        assert data(client.get("/api/export?partial=true"))["unreachable"].keys() == {"local"}
        sandbox.devnet.start()
        until(lambda: client.post("/api/execute", json=SEND).status_code == 200)
        assert sandbox.balance("alice") == "4"
