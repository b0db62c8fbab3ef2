from datetime import UTC, datetime, timedelta


def send(amount="1", to="alice", **fields):
    return {"action": "send", "asset": "USDC", "amount": amount, "to": to, **fields}


def scheduled(*steps, after=None, **when):
    """`after` is in seconds."""
    start = {} if after is None else {"at": datetime.now(UTC) + timedelta(seconds=after)}
    return {"action": "schedule", "steps": steps or [send()], "when": {**start, **when}}
