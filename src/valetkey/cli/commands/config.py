"""`valetkey config`."""

from typing import Annotated

from typer import Argument, Typer

from valetkey.cli.layout import FAINT, STRONG, View, done, line
from valetkey.cli.output import answer
from valetkey.cli.prompts import secret_or_stdin
from valetkey.cli.runner import open_wallet

app = Typer(description="Read and change settings.")
Name = Annotated[str, Argument(metavar="NAME")]
_UNSET = "(not set)"


@app.command("list")
async def list_settings() -> None:
    """List the settings and what they mean."""
    async with open_wallet() as wallet:
        settings, view = await wallet.config(), View()
        for setting in settings:
            view += line(setting.value or _UNSET, "", (f"{setting.name} = ", STRONG))
            view += line(setting.meaning, FAINT, indent=2)
        answer({"settings": settings}, view)


@app.command()
async def get(name: Name) -> None:
    """Show one setting. A secret stays hidden."""
    async with open_wallet() as wallet:
        setting = await wallet.get_config(name)
        answer(setting, line(setting.value or _UNSET))


@app.command("set")
async def set_setting(
    name: Name,
    value: Annotated[
        str,
        Argument(metavar="VALUE", description='"" restores the default, and - reads a secret unseen or from stdin.'),
    ],
) -> None:
    """Change one setting."""
    async with open_wallet(owner=True) as wallet:
        name = (await wallet.get_config(name)).name
        setting = await wallet.set_config(name, secret_or_stdin(name) if value == "-" else value)
        answer(setting, done(f"{setting.name} = {setting.value or _UNSET}"))
