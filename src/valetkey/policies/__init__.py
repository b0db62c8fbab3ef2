"""Policies are the owner's Python rules for one key, on top of the limits that the chain enforces."""

from valetkey.policies.base import Allow, Config, Deny, Inputs, Policy, Proposal, Store
from valetkey.policies.registry import register_policy
from valetkey.policies.texts import Texts

__all__ = ["Allow", "Config", "Deny", "Inputs", "Policy", "Proposal", "Store", "Texts", "register_policy"]
