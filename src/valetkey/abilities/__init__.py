"""Abilities turn a request into calls. The built-in ones use the same interface as plug-ins."""

from valetkey.abilities.base import Ability, Failure, Params, Success
from valetkey.abilities.builder import Builder
from valetkey.abilities.reader import Reader
from valetkey.abilities.registry import register_ability
from valetkey.core.intents import AmountText, Name

__all__ = ["Ability", "AmountText", "Builder", "Failure", "Name", "Params", "Reader", "Success", "register_ability"]
