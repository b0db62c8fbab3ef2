"""`valetkey policy`."""

from typer import Typer

from valetkey.cli.layout import BAD, BLANK, STRONG, fields, line
from valetkey.cli.output import answer

app = Typer(description="List the rules that the owner can put on a key with `key grant --policy`.")


@app.command("list")
def list_policies() -> None:
    """List the built-in and the installed policies, with their parameters."""
    from valetkey.policies.registry import POLICIES

    found, view = POLICIES.manifests(), []
    for each in found:
        view += line(each["name"], STRONG)
        view += line(each["error"], BAD, indent=2) if "error" in each else line(each["description"], indent=2)
        parameters = each.get("config", {}).get("properties", {})
        view += fields(
            [(name, shape.get("description") or shape.get("type", "any")) for name, shape in parameters.items()], 4
        )
        view += BLANK
    answer({"policies": found}, view + line("Give one like `valetkey key adjust bot --policy NAME:PARAM=VALUE`."))
