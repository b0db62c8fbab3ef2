"""Settings are one document with a revision, so that a process learns of any change from one small read."""

from collections.abc import Callable

from sqlalchemy import Connection, select, update

from valetkey.core.settings import Settings
from valetkey.engine.journal.prepared import Prepared
from valetkey.engine.journal.schema import settings

_REVISION = Prepared(select(settings.c.revision))
_DOCUMENT = select(settings.c.revision, settings.c.document)


class SettingsStore:
    def __init__(self) -> None:
        self._cached: tuple[int, Settings] | None = None

    def load(self, connection: Connection) -> Settings:
        """The same object for as long as nothing has changed."""
        cached = self._cached
        if cached is None or cached[0] != _REVISION.rows(connection)[0][0]:
            revision, document = connection.execute(_DOCUMENT).one()
            cached = self._cached = revision, Settings.model_validate_json(document)
        return cached[1]

    def change(self, connection: Connection, change: Callable[[Settings], Settings]) -> None:
        document = change(self.load(connection)).model_dump_json(exclude_defaults=True)
        connection.execute(update(settings).values(revision=settings.c.revision + 1, document=document))
