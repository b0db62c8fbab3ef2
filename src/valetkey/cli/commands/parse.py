"""`valetkey parse`."""

import os
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from valetkey.cli.layout import warnings
from valetkey.cli.options import TemplateFile
from valetkey.cli.output import answer
from valetkey.cli.views import intent_view
from valetkey.core.errors import Code, ValetkeyError

if TYPE_CHECKING:
    from valetkey.core.intents import IntentSpec


def parse(
    text: Annotated[str, Argument(metavar="TEXT", description='Like "send 2 USDC to alice".')],
    template_file: TemplateFile = None,
) -> None:
    """Show the intent in a request. It sends nothing, and asks a model only if one is set and the parser is lost."""
    from valetkey.models import READ_BY_MODEL, ModelReading

    intent = understand(text, template_file)
    by_model = isinstance(intent, ModelReading)
    answer(
        {"intent_spec": intent, "read_by_model": by_model}, intent_view(intent) + warnings([READ_BY_MODEL] * by_model)
    )


def understand(text: str, template_file: str | None) -> "IntentSpec":
    """Opens the home, if there is one, only when the built-in names are not enough."""
    from valetkey import language

    templates = () if template_file is None else language.load_templates(template_file)
    try:
        return language.parse(text, templates=templates)
    except ValetkeyError as error:
        if error.code is not Code.AMBIGUOUS_INTENT:
            raise
        from valetkey.engine.home import home_folder

        if not (home_folder().exists() or os.environ.get("VALETKEY_MODEL")):
            raise
    from valetkey import Wallet

    with Wallet.open() as wallet:
        return wallet.understand(text, templates)
