"""Policies are the owner's Python rules for one key, on top of the limits that the chain enforces."""

from valetkey.policies.base import Allow, Config, Deny, Policy, Proposal, Store
from valetkey.policies.registry import register_policy

__all__ = ["Allow", "Config", "Deny", "Policy", "Proposal", "Store", "register_policy"]
