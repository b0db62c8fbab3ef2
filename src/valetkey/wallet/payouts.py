"""Paying a CSV file."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from valetkey.core.errors import Code, ValetkeyError
from valetkey.engine.payouts.course import Course
from valetkey.engine.payouts.report import Payout
from valetkey.engine.payouts.rows import check_rows
from valetkey.language import refuse_secrets
from valetkey.payouts import read_sheet
from valetkey.wallet.base import Base
from valetkey.wallet.paying import ask, unconfirmed

MAX_NAME = 100


class Payouts(Base):
    async def pay(
        self,
        file: Path | str,
        *,
        batch: str | None = None,
        token: str | None = None,
        dry_run: bool = False,
        confirm: Callable[[Payout], bool | Awaitable[bool]] | None = None,
        on_progress: Callable[[int, int], None] | None = None,
        wait: float | None = None,
    ) -> Payout:
        """Pays the rows that are not yet paid, or none if they do not all fit. `token` is for rows that name none.

        A dry run records nothing, and gives a refusal in `refusal`. `on_progress` hears the rows paid and to pay.
        """
        settings = self.home.settings()
        name, network = _checked_name(batch), self._network(None, settings)
        sheet = read_sheet(Path(file), network, token)
        engine, identity = await self._as_caller(network, settings)
        name, rows = await check_rows(self._reader(engine.link), sheet, name)
        course = Course(engine, identity, settings, sheet, name, batch is not None, rows)
        refusal = await course.prepare(self._wait(wait, settings))
        if dry_run:
            return course.report(refusal)
        if refusal:
            raise refusal
        if confirm and course.due and not await ask(confirm, course.report()):
            raise unconfirmed()
        await course.pay(self._wait(wait, settings), on_progress or (lambda *_: None))
        return course.report()


def _checked_name(batch: str | None) -> str | None:
    if batch is None:
        return None
    if not (0 < len(batch.strip()) <= MAX_NAME and batch.isprintable()):
        raise ValetkeyError(Code.INVALID_INPUT, f"A payout's name is 1 to {MAX_NAME} printable characters.")
    refuse_secrets(batch)
    return batch.strip()
