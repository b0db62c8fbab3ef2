"""The user's model, and the checks on what it says. pydantic-ai is imported only when it is asked."""

from valetkey.models.choice import ModelChoice
from valetkey.models.fallback import READ_BY_MODEL, ModelReading, read_with_model
from valetkey.models.mentions import Mentions

__all__ = ["READ_BY_MODEL", "Mentions", "ModelChoice", "ModelReading", "read_with_model"]
