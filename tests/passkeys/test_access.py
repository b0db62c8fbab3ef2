"""Who gets into the app, and what a session alone cannot change."""

import json

import httpx2

from tests.cli.binary import in_process
from tests.passkeys.phone import PRESENT, Phone
from tests.passkeys.setting import pair
from tests.server.serving import data, error, events, serving
from valetkey.server.app import create_app
from valetkey.testing import PASSPHRASE

CAROL = "0x00000000000000000000000000000000000CA401"
OPEN_TO_STRANGERS = {"state", "pairing", "session", "session/order", "onboarding/resume"}


def test_only_a_passkey_opens_the_app_and_only_from_its_own_page(sandbox):
    sandbox.grant()
    bearer = f"Bearer {sandbox.owner.create_access('agent', 'bot').token}"
    with serving(sandbox.home, "--public-url", "https://wallet.example") as server:
        phone, agent = Phone().visit(server.url), Phone().visit(server.url)
        assert (phone.origin, phone.stage) == ("https://wallet.example", "no_passkey")
        assert "#pair=" not in server.log.read_text()
        assert error(agent.request("POST", "/onboarding/resume", {"passphrase": PASSPHRASE}), 404)
        assert error(agent.request("POST", "/pairing", {"token": "guess"}), 401)
        pair(sandbox.home, sandbox.owner, phone)

        body = {"/pairing/passkey": {"credential": {}}, "/pairing/options": {}}
        body |= {"/onboarding/phrase": {"network": "local", "passphrase": PASSPHRASE}, "/fund": {"amount": "1 USDC"}}
        for path, methods in create_app().openapi()["paths"].items():
            if path.startswith("/app/api/") and (path := path.removeprefix("/app/api"))[1:] not in OPEN_TO_STRANGERS:
                for method in methods:
                    assert error(agent.request(method, path, body.get(path), authorization=bearer), 401), path

        action = {"action": {"type": "revoke_all"}}
        for headers in ({"origin": None}, {"origin": "https://other.example"}, {"sec-fetch-site": "same-site"}):
            assert error(phone.request("POST", "/actions", action, **headers), 403)["message"] == "wrong_origin"
        assert error(phone.request("GET", "/keys", origin="https://other.example"), 403)
        assert "default-src 'none'" in phone.request("GET", "/keys", origin=None).headers["content-security-policy"]

        stolen = dict(phone.cookies)
        assert data(phone.request("DELETE", "/session"))["stage"] == "signed_out"
        phone.cookies = stolen
        assert error(phone.request("GET", "/keys"), 401)

        def signing_in(sign):
            asked = phone.post("/session/order")
            return {"order_id": asked["order_id"], "credential": sign(asked["order"])}

        assert error(phone.request("POST", "/session", signing_in(agent.sign)), 403)
        assert error(phone.request("POST", "/session", signing_in(lambda order: phone.sign(order, PRESENT))), 403)
        signed_in = phone.request("POST", "/session", answer := signing_in(phone.sign))
        assert data(signed_in)["passkey"] == "phone"
        cookie = signed_in.headers["set-cookie"].lower()
        assert all(part in cookie for part in ("__host-", "httponly", "samesite=strict", "secure"))
        assert error(agent.request("POST", "/session", answer), 401)


def test_a_setting_takes_an_assertion_for_that_very_change(paired):
    sandbox, phone = paired
    harmless = data(phone.prepare("remove_contact", name="bob"))
    asked = data(phone.prepare("add_contact", name="carol", address=CAROL))
    signed = json.loads(bytes.fromhex(asked["order"]["body"][2:]))
    assert signed == {"type": "add_contact", "name": "carol", "address": CAROL}
    assert error(phone.answer(asked, phone.sign(harmless["order"])), 403)
    assert list(phone.get("/contacts")) == ["alice", "bob"]
    assert data(phone.answer(asked))["status"] == "done"
    assert list(phone.get("/contacts")) == ["alice", "bob", "carol"]

    phone.act("grant", name="bot", terms={"caps": ["5 USDC/24h"]})
    assert phone.post("/keys/bot/pause") == ["local"]
    model = {"model": "openai:small", "model_url": "http://127.0.0.1:9/v1", "model_api_key": "sk-not-a-real-key"}
    changes = {
        "resume_key": {"name": "bot"},
        "use_network": {"network": "local"},
        "set_config": {"values": model},
        "set_rpc_urls": {"network": "local", "urls": [sandbox.devnet.rpc_url]},
    }
    for kind, fields in changes.items():
        phone.act(kind, **fields)
        assert [order["format"] for order in phone.signed] == ["server"], kind
    assert data(phone.prepare("add_token", address=CAROL))["status"] == "sign"
    settings = phone.get("/settings")
    assert "openai:small" in str(settings)
    assert "sk-not" not in str(settings)
    assert error(phone.prepare("set_config", values={"model_api_key": "new", "model_url": "htp:/"}), 400)
    assert error(phone.prepare("grant", name="x", terms={"app": "app.toml"}), 422)


def test_a_home_with_a_passkey_and_no_key_file_is_not_anyones_to_change(paired):
    sandbox, phone = paired
    phone.act("grant", name="bot", terms={"caps": ["5 USDC/24h"]})
    commands = [
        ("contact", "add", "carol", CAROL),
        ("config", "set", "model", "openai:other"),
        ("network", "set", "local", "--rpc-url", "http://127.0.0.1:9"),
        ("access", "create", "agent", "--key", "bot"),
        ("key", "resume", "bot"),
        ("passkey", "add", "--yes"),
        ("init",),
    ]
    for command in commands:
        assert in_process(*command, "--json").error(3)["code"] == "OWNER_REQUIRED", command
    assert in_process("join", sandbox.account, "--key", "mine", "--network", "local", "--json").error(2)

    assert phone.act("remove_passkey", name="phone")["passkeys"]["passkeys"] == []
    assert phone.stage == "no_passkey"
    assert in_process(*commands[0], "--json").error(3)["code"] == "OWNER_REQUIRED"


def test_the_screens_can_be_read_and_activity_is_live(paired):
    sandbox, phone = paired
    phone.act("grant", name="bot", terms={"caps": ["5 USDC/24h"]})
    cookie = {"cookie": "=".join(*phone.cookies.items())}
    with httpx2.stream("GET", f"{phone.url}/app/api/events", headers=cookie, timeout=60, trust_env=False) as stream:
        paid = sandbox.open("bot").execute("send 2 USDC to alice")
        seen = (json.loads(event["data"]) for event in events(stream) if event.get("event") == "run")
        assert next(run for run in seen if run["run_id"] == paid.run_id)["audit_log"]
    assert {"symbol": "USDC", "amount": "998"}.items() <= next(
        balance for balance in phone.get("/balances?network=local")["balances"] if balance["symbol"] == "USDC"
    ).items()
    assert next(each for each in phone.get("/networks") if each["default"])["account"] == sandbox.account
    assert paid.run_id in {entry["run_id"] for entry in phone.request("GET", "/export").json()}

    denied = phone.send("send 9 USDC to alice")["run_id"]
    assert phone.post(f"/runs/{denied}/reject")["error"]["code"] == "CANCELLED"
    phone.send("send 1 USDC to alice every Friday at 9am")
    (schedule,) = phone.get("/schedules")
    assert phone.post(f"/schedules/{schedule['schedule_id']}/pause")["status"] == "paused"
    assert phone.get("/chat/bot")[0]["event"]["text"] == "send 9 USDC to alice"


def test_a_signed_in_device_pairs_another_and_removes_it(paired):
    _, phone = paired
    tablet, token = Phone().visit(phone.url), phone.post("/passkeys/invitation")["link"].partition("#pair=")[2]
    assert tablet.post("/pairing", token=token)["stage"] == "pairing"
    assert error(Phone().visit(phone.url).request("POST", "/pairing", {"token": token}), 401)
    options = tablet.post("/pairing/options", name="phone")["options"]
    assert error(tablet.request("POST", "/pairing/passkey", {"credential": tablet.create(options, PRESENT)}), 403)
    assert tablet.register()["code"].replace(" ", "") == tablet.code
    assert error(tablet.request("GET", "/keys"), 401)
    assert error(phone.prepare("add_passkey", code="0000 0000"), 404)

    assert phone.get("/passkeys")["candidate"]["name"] == "phone-2"
    phone.act("add_passkey", code=tablet.code)
    assert (len(phone.signed), tablet.get("/pairing")["status"]) == (1, "paired")
    tablet.act("remove_passkey", name="phone")
    assert error(phone.request("GET", "/keys"), 401)
    assert error(phone.sign_in(), 403)
    assert [passkey["name"] for passkey in tablet.get("/passkeys")["passkeys"]] == ["phone-2"]
