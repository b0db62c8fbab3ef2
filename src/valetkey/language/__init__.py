"""Text to intent, offline. Every word is accounted for, or the sentence is not accepted."""

from valetkey.language.parser import MAX_CHARACTERS, parse
from valetkey.language.secrets import refuse_secrets
from valetkey.language.templates import Template, load_templates
from valetkey.language.vocabulary import Vocabulary

__all__ = ["MAX_CHARACTERS", "Template", "Vocabulary", "load_templates", "parse", "refuse_secrets"]
