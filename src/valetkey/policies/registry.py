"""The policies by name."""

from typing import Any, TypeVar

from valetkey.core.plugins import Registry
from valetkey.policies.base import Policy

P = TypeVar("P", bound=type[Policy[Any]])

POLICIES: Registry[Policy[Any]] = Registry("policy", "valetkey.policies", {})


def register_policy(kind: P) -> P:
    """A class decorator, for a policy that lives in a script rather than in an installed package."""
    POLICIES.add(kind.name, kind())
    return kind
