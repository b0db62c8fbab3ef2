"""Blocking JSON-RPC to a node on this machine. It ignores proxy settings and is quick to import."""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from valetkey.core.errors import Code, ValetkeyError


def request(url: str, method: str, params: list[Any] | dict[str, Any] | None = None, timeout: float = 120) -> Any:
    address = urlsplit(url)
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params or []})
    try:
        with closing(HTTPConnection(address.netloc, timeout=timeout)) as connection:
            connection.request("POST", address.path or "/", body, {"Content-Type": "application/json"})
            reply = json.load(connection.getresponse())
    except (OSError, HTTPException, ValueError) as error:
        raise ValetkeyError(
            Code.NETWORK_ERROR,
            f"The local chain at {url} did not answer {method}: {error}.",
            "See `valetkey devnet status`.",
        ) from error
    if "error" in reply:
        refusal = reply["error"]
        code = Code.REVERT if "revert" in refusal["message"].lower() else Code.TOOL_ERROR
        raise ValetkeyError(code, f"The local chain refused {method}: {refusal['message']}.", reply=refusal)
    return reply["result"]
