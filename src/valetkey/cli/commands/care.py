"""`valetkey doctor`, `backup` and `restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from valetkey.cli import output, progress, prompts
from valetkey.cli.layout import BAD, CAREFUL, FAINT, GOOD, done, fields, line, warnings
from valetkey.cli.options import Networks, Yes
from valetkey.cli.output import answer
from valetkey.cli.runner import open_wallet
from valetkey.core.errors import Code, ValetkeyError

File = Annotated[Path, Argument(metavar="FILE")]
_MARKS = {"ok": ("✓ ", GOOD), "warning": ("! ", CAREFUL), "fault": ("✗ ", BAD)}


async def doctor(network: Networks = None) -> None:
    """Check the vault, the journal, the nodes, the account, the keys' gas and the clock."""
    async with open_wallet(network=network, waiting="Checking") as wallet:
        findings, view = await wallet.doctor(), []
        for finding in findings:
            view += line(f"{finding.subject}: {finding.message}", mark=_MARKS[finding.status])
            view += line(finding.fix, FAINT, indent=2) if finding.fix else []
        if faults := [finding.subject for finding in findings if finding.status == "fault"]:
            output.narrate(view)
            found = [finding.to_json() for finding in findings]
            raise ValetkeyError(Code.UNHEALTHY, f"There is a fault in: {', '.join(faults)}.", findings=found)
        answer({"findings": findings}, view)


async def backup(file: File) -> None:
    """Write the keys, the settings and the journal to a new file, sealed under the passphrase."""

    def passphrase() -> str:
        return prompts.passphrase() if wallet.home.vault.has_owner else prompts.new_passphrase()

    async with open_wallet(owner=True, waiting="Backing up", passphrase=passphrase) as wallet:
        made = await wallet.backup(file)
        answer(made, done(f"Backed up to {made.file}") + warnings(made.warnings))


async def restore(file: File, yes: Yes = False) -> None:
    """Bring a backup into this home. Payments made since are read from the chain, so that they are not made again."""
    from valetkey.engine.home import home_folder
    from valetkey.wallet.backups import restore
    from valetkey.wallet.base import read_passphrase

    folder = home_folder()
    if (folder / "vault").exists() and not yes:
        prompts.confirm(line(f"The journal and the vault in {folder} will be set aside."), "Restore?")
    passphrase = read_passphrase(prompts.passphrase)
    progress.begin("Restoring")
    restored = await restore(file, folder, passphrase)
    view = done("Restored") + fields([*restored.accounts.items(), ("Set aside", restored.replaced)])
    answer(restored, view + warnings(restored.warnings))
