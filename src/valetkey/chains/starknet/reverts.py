"""The account's errors, as refusals. A node gives them inside the text of a stack trace."""

import re
from typing import Any

from valetkey.chains.starknet.felts import from_hex, short_string
from valetkey.core.addresses import starknet_address
from valetkey.core.limits import Limit, Refusal
from valetkey.core.text import printable, quoted

RESERVE_TOUCHED = Refusal("after its fee, a session key must leave 2 STRK in the account, which pay for a revoke")
_OURS = "valetkey: "
# With each limit, whether the address that it is about follows.
_LIMITS = {
    "unknown key": (Limit.KEY, False),
    "key not started": (Limit.NOT_STARTED, False),
    "key expired": (Limit.EXPIRED, False),
    "no cap": (Limit.NO_CAP, True),
    "cap exceeded": (Limit.CAP, True),
    "sends exceeded": (Limit.SEND_COUNT, False),
    "gas budget exceeded": (Limit.GAS, False),
    "recipient not allowed": (Limit.RECIPIENT, True),
    "denylisted": (Limit.DENYLIST, True),
    "call not allowed": (Limit.CALL, True),
    "arguments not allowed": (Limit.CALL, True),
    "spender not allowed": (Limit.CALL, True),
    "self call": (Limit.CALL, False),
    "owner only": (Limit.CALL, False),
    "deadline passed": (Limit.DEADLINE, False),
}
_WORDS = {
    "STRK reserve": RESERVE_TOUCHED.reason,
    "token returned false": "the token answered false",
    "balance unreadable": "the token at {address} does not give a balance",
    "already granted": "the key {address} is granted already",
    "bad address": "{address} cannot be a key or a token of this account",
    "bad validity": "the key would expire before it starts",
    "bad window": "a window must be from 1 minute to 366 days",
    "amount too large": "a limit is larger than the account can count",
    "rule refused": "a key may not be given that function of {address}",
    "too many": "the account takes at most {count} {text}",
}
_PANIC = re.compile(r"(?:Failure reason|panicked with):?\s*(?:Error in contract \([^)]*\):\s*)*\(?(.*)", re.DOTALL)
_FELT = re.compile(r"(?:^|, )(0x[0-9a-f]{1,63})\b")
_TEXT = re.compile(r"\('(.*?)'\)|\"(.*?)\"")
_MOST_TRACE = 20_000


def refusal_from(error: Any, account: str) -> Refusal:
    """Only the account's own error is taken for a limit. One that a callee raised is just its reason."""
    trace = text_of(error)[:_MOST_TRACE]
    panic = _PANIC.search(trace)
    # The account wraps each failure that it can catch. Any other leaves the callee's frame in the trace.
    if not panic or "\n1: " in trace[: panic.start()]:
        if missing := re.search(r"address (0x[0-9a-f]{1,64}) is not deployed", trace):
            return Refusal(f"there is no contract at {starknet_address(int(missing[1], 16))}")
        return Refusal(f"the node said {printable(trace.strip().rpartition(chr(10))[2])}")
    felts = from_hex(_FELT.findall(panic[1]))
    while len(felts) > 2 and (short_string(felts[0]), felts[1]) == (f"{_OURS}call failed", int(account, 16)):
        felts = felts[2:]
    head, first, second, *_ = [*felts, 0, 0, 0]
    name = short_string(head).removeprefix(_OURS)
    if not short_string(head).startswith(_OURS) or name == "call failed":
        return Refusal(_callee_reason(panic[1]))
    if name in _LIMITS:
        limit, has_subject = _LIMITS[name]
        return Refusal(name, limit, starknet_address(first) if has_subject else None)
    if name not in _WORDS:
        return Refusal(f"the account refused it with {quoted(name)}")
    return Refusal(_WORDS[name].format(address=starknet_address(first), text=short_string(first), count=second))


def text_of(error: Any) -> str:
    """The innermost message of an execution error, which nodes nest in objects."""
    while isinstance(error, dict):
        error = next((error[key] for key in ("execution_error", "revert_error", "error") if key in error), "")
    return str(error or "")


def _callee_reason(panic: str) -> str:
    texts = [short or long for short, long in _TEXT.findall(panic)]
    said = [text for text in texts if text not in (f"{_OURS}call failed", "ENTRYPOINT_FAILED")]
    if said[:1] == ["ENTRYPOINT_NOT_FOUND"]:
        return "the contract has no such function"
    if said[:1] == ["Out of gas"]:
        return "it ran out of gas"
    return f"a contract said {quoted(said[0])}" if said else "a contract refused it and gave no readable reason"
