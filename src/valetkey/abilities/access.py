"""The call rules behind `--allow` and `--call`."""

from collections.abc import Sequence

from valetkey.abilities.reader import Reader
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Limits
from valetkey.core.networks import Network


async def with_rules(
    chain: Reader, limits: Limits, allow: Sequence[str], calls: Sequence[str]
) -> tuple[Limits, list[str]]:
    """`limits` with the rules that were asked for, and a warning for each edge of the promise that they touch."""
    if allow or calls:
        raise ValetkeyError(Code.NOT_SUPPORTED, "Call rules are not available.")
    return limits, []


def describe_rules(network: Network, limits: Limits) -> list[str]:
    return [f"It may call function {rule.selector:#x} of {rule.target}." for rule in limits.rules]
