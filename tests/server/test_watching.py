import csv
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from prometheus_client.parser import text_string_to_metric_families

from tests.server.serving import data, error, events, until


def send(client, amount):
    return client.post("/api/execute", json={"text": f"send {amount} USDC to alice"})


def test_runs_come_in_pages_and_only_the_keys_own(site, agent):
    sent = [data(send(agent, amount))["run_id"] for amount in (1, 2, 3)]
    first = data(agent.get("/api/runs?limit=2"))
    second = data(agent.get("/api/runs", params={"limit": 2, "before": first["next"], "refresh": True}))
    assert ([run["run_id"] for run in first["runs"] + second["runs"]], second["next"]) == (sent[::-1], None)
    assert data(agent.get(f"/api/runs/{sent[0]}"))["state"] == "DONE"

    other = site.agent()
    assert data(other.get("/api/runs"))["runs"] == data(other.get("/api/export"))["movements"] == []
    for path in (f"/api/runs/{sent[0]}", f"/api/approvals/{sent[0]}", f"/api/runs?before={sent[0]}"):
        error(other.get(path), 404)
    error(other.post(f"/api/runs/{sent[0]}/cancel"), 404)


def test_balances_and_the_keys_own_limits(site, agent):
    data(send(agent, 30))
    held = {each["symbol"]: each["amount"] for each in data(agent.get("/api/balances"))["balances"]}
    assert held["USDC"] == site.sandbox.owner.balance("USDC").amount
    (key,) = data(agent.get("/api/keys"))["keys"]
    assert (key["name"], key["caps"][0]["left"]) == (agent.key, "70")
    data(agent.post("/api/keys/pause"))
    assert error(send(agent, 1), 403)["limit"] == "paused"


def test_a_denial_waits_for_the_owner_and_the_agent_sees_how_it_went(site, agent):
    paid, rejected = (error(send(agent, amount), 403)["run_id"] for amount in (101, 102))
    assert [run["run_id"] for run in data(agent.get("/api/approvals"))["runs"]] == [rejected, paid]
    assert data(site.agent().get("/api/approvals"))["runs"] == []
    assert data(agent.get(f"/api/approvals/{paid}"))["status"] == "waiting_for_owner"
    families = text_string_to_metric_families(agent.get("/metrics").text)
    samples = {(sample.name, *sorted(sample.labels.values())): sample.value for f in families for sample in f.samples}
    assert samples["valetkey_runs", agent.key, "waiting"] == 2
    assert samples["valetkey_http_requests_total", "403", "execute"] >= 2

    site.sandbox.owner.approve(paid)
    site.sandbox.owner.reject(rejected)
    assert [data(agent.get(f"/api/approvals/{run}"))["status"] for run in (paid, rejected)] == ["done", "rejected"]
    assert data(send(agent, 101))["run_id"] == paid


def test_events_show_what_other_processes_do_and_can_be_resumed(site, agent):
    other, wallet = site.agent(), site.sandbox.open(agent.key)

    def runs(stream):
        return ((event["id"], json.loads(event["data"])) for event in stream if "data" in event)

    with agent.stream("GET", "/api/events") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        stream = events(response)
        next(stream)
        data(send(other, 1))
        sent = wallet.execute("send 1 USDC to alice").run_id
        for _, run in runs(stream):
            assert run["run_id"] == sent
            if run["state"] == "DONE":
                break
        denied = error(send(agent, 101), 403)["run_id"]
        last_id = next(at for at, run in runs(stream) if run["run_id"] == denied)
    site.sandbox.owner.reject(denied)
    with agent.stream("GET", "/api/events", headers={"Last-Event-ID": last_id}) as response:
        assert next(run for _, run in runs(events(response)) if run["run_id"] == denied)["waiting"] is False


def test_an_open_run_can_be_cancelled(site, agent, stalled):
    body = {"text": f"send 2 USDC to {(to := site.payee())}"}
    run = data(agent.post("/api/execute", json=body, headers={"Prefer": "respond-async"}), 202)

    def is_pooled():
        return site.sandbox.devnet.rpc("eth_getTransactionByHash", [run["tx_hash"]])

    until(is_pooled)
    with ThreadPoolExecutor() as pool:
        cancelling = pool.submit(agent.post, f"/api/runs/{run['run_id']}/cancel")
        until(lambda: not is_pooled())
        stalled()
        assert data(cancelling.result())["error"]["code"] == "CANCELLED"
    assert site.sandbox.balance(to) == "0"


def test_schedules_are_the_keys_own_and_the_server_sends_them(site, agent):
    made = data(agent.post("/api/execute", json={"text": "send 1 USDC to bob every Friday at 9am"}))
    path, other = f"/api/schedules/{made['output']['schedule_id']}", site.agent()
    assert data(other.get("/api/schedules"))["schedules"] == []
    error(other.post(f"{path}/cancel"), 404)
    statuses = [data(agent.post(f"{path}/{verb}"))["status"] for verb in ("pause", "resume", "cancel")]
    assert statuses == ["paused", "active", "cancelled"]

    step = {"action": "send", "asset": "USDC", "amount": "3", "to": (to := site.payee())}
    soon = (datetime.now(UTC) + timedelta(seconds=3)).isoformat()
    data(agent.post("/api/execute", json={"intent": {"action": "schedule", "steps": [step], "when": {"at": soon}}}))
    until(lambda: not data(agent.get("/api/schedules"))["schedules"])
    assert site.sandbox.balance(to) == "3"


def test_chat_shows_a_card_and_only_confirming_it_pays(site, agent):
    text, other = f"send 2 USDC to {(to := site.payee())}", site.agent()
    (declined,) = data(agent.post("/api/chat", json={"text": text}))["events"]
    data(agent.post(f"/api/chat/cards/{declined['card_id']}/decline"))
    error(agent.post(f"/api/chat/cards/{declined['card_id']}/confirm"), 409)
    with agent.stream("POST", "/api/chat", json={"text": text}, headers={"Accept": "text/event-stream"}) as response:
        (event,) = events(response)
    assert (event["event"], site.sandbox.balance(to)) == ("card", "0")

    confirm = f"/api/chat/cards/{json.loads(event['data'])['card_id']}/confirm"
    error(other.post(confirm), 409)
    assert data(agent.post(confirm))["state"] == "DONE"
    error(agent.post(confirm), 409)
    assert site.sandbox.balance(to) == "2"
    assert data(agent.get("/api/chat"))["entries"][-1]["event"]["type"] == "outcome"
    assert data(other.get("/api/chat"))["entries"] == []
    data(agent.delete("/api/chat"))
    assert data(agent.get("/api/chat"))["entries"] == []
    assert error(agent.post("/api/chat", json={}), 400)["message"] == "missing_text"


def test_export_as_json_and_csv(agent):
    run = data(send(agent, 4))
    (movement,) = data(agent.get("/api/export"))["movements"]
    (row,) = csv.DictReader(agent.get("/api/export?format=csv").text.splitlines())
    assert movement["tx_hash"] == row["tx_hash"] == run["tx_hash"]
    assert len(data(agent.get("/api/export?logs=true"))["entries"]) == len(run["audit_log"])
    assert data(agent.get("/api/export?from=2999-01-01"))["movements"] == []
    assert "not a date" in error(agent.get("/api/export?until=soon"), 400)["message"]
