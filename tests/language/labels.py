"""The sentence files, and the one-line notation of their labels.

A line is `sentence ⇒ label`. The label `refuse` means that any intent would be a misreading.
"""

from datetime import UTC, datetime
from pathlib import Path

from valetkey.core.errors import ValetkeyError
from valetkey.language import parse

NOW = datetime(2027, 1, 4, 10, tzinfo=UTC)  # a Monday
ADDRESS = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"
STARKNET_ADDRESS = "0x04a3b2c1d0e9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c3d2e1f0a9b8c7d6e5f4a3"
FILES = sorted((Path(__file__).parent / "sentences").glob("*.txt"))


def cases(file):
    text = file.read_text("utf-8").replace("<evm>", ADDRESS).replace("<stark>", STARKNET_ADDRESS)
    lines = [line.replace("\\n", "\n") for line in text.splitlines() if line and not line.startswith("#")]
    return [tuple(line.split(" ⇒ ")) for line in lines]


def reading(text, *arguments):
    try:
        return label(parse(text, *arguments, now=NOW))
    except ValetkeyError:
        return "refuse"


def label(intent):
    limits = intent.constraints
    whole = [
        intent.chain and f"#{intent.chain}",
        limits.deadline and f"deadline={limits.deadline - int(NOW.timestamp())}",
        limits.max_gas and f"gas={limits.max_gas}",
    ]
    steps = " ; ".join(map(_step, intent.steps or [intent]))
    return " ".join(filter(None, [intent.when and _when(intent.when), steps, *whole]))


def _step(step):
    sum_in, sum_out = (None, step.amount) if step.exact_out else (step.amount, None)
    parts = [
        step.action_type, sum_in, step.asset_in, sum_out, step.asset_out, step.recipient,
        *(f"{symbol}={share:g}" for symbol, share in step.targets.items()),
        step.target_protocol and f"@{step.target_protocol}",
        step.constraints.slippage is not None and f"slip={step.constraints.slippage:g}",
        step.reference and f"ref={step.reference}",
        step.memo and f"memo={step.memo}",
    ]  # fmt: skip
    return " ".join(filter(None, parts))


def _when(when):
    zone = when.timezone != "UTC" and when.timezone
    parts = [when.cron, when.every and f"every {when.every}", when.at and f"{when.at:%m-%d %H:%M}", zone]
    return f"[{' '.join(filter(None, parts))}]"
