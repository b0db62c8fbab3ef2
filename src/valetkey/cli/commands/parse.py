"""`valetkey parse`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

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
    """Show the intent in a request. It asks no chain and no model, and sends nothing."""
    intent = understand(text, template_file)
    answer({"intent_spec": intent}, intent_view(intent))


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

        if not (home_folder() / "journal.sqlite").exists():
            raise
    from valetkey import Wallet

    with Wallet.open() as wallet:
        return wallet.understand(text, templates)
