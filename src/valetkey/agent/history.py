"""One key's chat, kept in the journal's database."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import Connection, delete, insert, select

from valetkey.agent.events import Card, Event, Outcome, Problem, Proposed, Text, UserMessage
from valetkey.agent.tools import failure_of
from valetkey.core.record import Record
from valetkey.core.runs import now
from valetkey.engine.journal.database import Database
from valetkey.engine.journal.schema import chat_entries
from valetkey.models.messages import Turn

MAX_ENTRIES = 200
MAX_CONTEXT_ENTRIES = 20
MAX_CONTEXT_CHARACTERS = 16_000
MAX_MESSAGES_IN_REQUEST = 3
REQUEST_LASTS = timedelta(minutes=10)
_LONG_HEX = re.compile(r"[0-9a-fA-F]{50,}")


class Entry(Record):
    at: datetime = Field(default_factory=now)
    event: Event


class History:
    def __init__(self, database: Database, key: str) -> None:
        self._database = database
        self._key = key
        self._own = chat_entries.c.key == key

    def entries(self, limit: int = MAX_ENTRIES) -> list[Entry]:
        """The latest, oldest first."""
        query = select(chat_entries.c.document).where(self._own).order_by(chat_entries.c.id.desc()).limit(limit)
        documents = self._database.read(lambda connection: connection.execute(query).scalars().all())
        return [Entry.model_validate_json(document) for document in reversed(documents)]

    async def add(self, event: Event) -> None:
        document = Entry(event=event).model_dump_json()
        if isinstance(event, UserMessage | Problem):
            # Digits cannot tell a Starknet address from a private key. A card's addresses were checked on chain.
            document = _shortened(document)
        kept = select(chat_entries.c.id).where(self._own).order_by(chat_entries.c.id.desc()).limit(MAX_ENTRIES)

        def write(connection: Connection) -> None:
            connection.execute(insert(chat_entries), {"key": self._key, "document": document})
            connection.execute(delete(chat_entries).where(self._own, chat_entries.c.id.not_in(kept)))

        await self._database.write(write)

    async def clear(self) -> None:
        await self._database.write(lambda connection: connection.execute(delete(chat_entries).where(self._own)).close())


def open_request(entries: Sequence[Entry]) -> list[str]:
    """The user's recent messages that have not led to a card or a proposal, oldest first."""
    texts: list[str] = []
    for entry in reversed(entries):
        if isinstance(entry.event, Card | Proposed | Outcome) or now() - entry.at > REQUEST_LASTS:
            break
        if isinstance(entry.event, UserMessage):
            texts.insert(0, entry.event.text)
    return texts[-MAX_MESSAGES_IN_REQUEST:]


def context_of(entries: Sequence[Entry]) -> list[Turn]:
    """As much of the end as a model is shown."""
    turns: list[Turn] = []
    size = 0
    for entry in reversed(entries):
        turn = Turn("user" if isinstance(entry.event, UserMessage) else "assistant", _shortened(_words(entry.event)))
        if (size := size + len(turn.text)) > MAX_CONTEXT_CHARACTERS:
            break
        turns.append(turn)
    while turns and turns[-1].speaker != "user":
        turns.pop()
    return turns[::-1]


def _words(event: Event) -> str:
    match event:
        case UserMessage() | Text():
            return event.text
        case Card():
            return f"[The wallet showed a card, which only the user can confirm: {event.preview.summary}]"
        case Proposed():
            return f"[The wallet showed a proposal for the owner: {event.proposal.summary}]"
        case Outcome():
            return f"[{event.run.run_id} is {event.run.status}: {event.run.summary}]"
        case Problem():
            return f"[The wallet answered: {failure_of(event.error).message}]"
    return f"[{event.name} was used]"


def _shortened(text: str) -> str:
    return _LONG_HEX.sub(lambda digits: f"{digits[0][:4]}…{digits[0][-4:]}", text)
