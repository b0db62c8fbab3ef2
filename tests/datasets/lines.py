"""Samples for tests, with only the fields that every dataset has."""

import json

from valetkey.datasets.samples import Sample

PAYEE = "0x" + "12" * 20
OTHER = "0x" + "34" * 20
REFUSED = {"success": False}


def line(query, expected=None, task="send", chain_id=1, user=None, system=None, id=None, **state):
    return {
        "id": id or query,
        "query": query,
        "metadata": {
            "chain_id": chain_id,
            "task_type": task,
            "level": "easy",
            "account_state": {"balances": {"ETH": "2", "USDC": "1000"}, **state},
        },
        "constraints": {"user": user or {}, "system": system or {}},
        "expected_output": expected,
    }


def sample(*arguments, **keywords):
    return Sample.parse(line(*arguments, **keywords))


def effects(**fields):
    return {"success": True, "effects": fields}


def pays(who, amount):
    return effects(balances={"account": {"USDC": f"-{amount}"}, who: {"USDC": amount}})


def write(path, *lines):
    texts = (each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in lines)
    path.write_text("".join(text + "\n" for text in texts), encoding="utf-8")
    return path
