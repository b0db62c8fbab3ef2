"""`valetkey chat`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from valetkey.cli import output, progress, prompts
from valetkey.cli.layout import BLANK, COMMAND, FAINT, STRONG, View, bullets, done, line, warnings
from valetkey.cli.options import Key, Network
from valetkey.cli.runner import open_wallet
from valetkey.cli.views import preview_view, refusal_view, run_view
from valetkey.core.errors import Code, ValetkeyError

if TYPE_CHECKING:
    from valetkey.agent.chat import Chat
    from valetkey.agent.events import Card, Event
    from valetkey.wallet import AsyncWallet

_MODEL_MARK = "│ "
_GOODBYES = ("exit", "quit", "bye", "退出")


def chat(
    text: Annotated[str | None, Argument(metavar="[TEXT]", description="One message, in place of a session.")] = None,
    key: Key = None,
    network: Network = None,
    history: Annotated[bool, Option("--history", description="Show this key's chat, and stop.")] = False,
    clear: Annotated[bool, Option("--clear", description="Delete this key's chat, and stop.")] = False,
) -> None:
    """Ask and pay in plain words. Nothing is signed until you confirm its card at a terminal."""
    import asyncio

    if sum((text is not None, history, clear)) > 1:
        raise ValetkeyError(Code.INVALID_INPUT, "Give a message, --history or --clear, and only one of them.")
    name = asyncio.run(_key_name(key, network))
    if history or clear:
        return asyncio.run(_history(name, network, clear))
    exit_code = 0
    # The wallet is closed between messages, so that nothing of it waits behind a prompt.
    for message in _messages(name) if text is None else [text]:
        exit_code = asyncio.run(_turn(name, network, message))
    raise Exit(0 if text is None and prompts.has_terminal() else exit_code)


async def _key_name(key: str | None, network: str | None) -> str | None:
    async with open_wallet(key=key, network=network) as wallet:
        return await wallet.acting_key()


def _messages(key: str | None) -> Iterator[str]:
    if prompts.has_terminal():
        output.say(line(f'You are using the key {key}. Try "help", and end with "exit".', FAINT))
    while True:
        if prompts.has_terminal():
            print("\n> ", end="", file=sys.stderr, flush=True)
        typed = sys.stdin.buffer.readline().decode(errors="replace")
        if not typed or typed.strip().lower() in _GOODBYES:
            return
        if typed.strip():
            yield typed.strip()


async def _history(key: str | None, network: str | None, clear: bool) -> None:
    from valetkey.agent.chat import Chat

    async with open_wallet(key=key, network=network) as wallet:
        kept = Chat(wallet).history
        if clear:
            await kept.clear()
        entries = kept.entries()
        view = [part for entry in entries for part in _view(entry.event)]
        output.answer({"entries": entries}, view or (done("The chat is deleted.") if clear else line("No chat yet.")))


async def _turn(key: str | None, network: str | None, message: str) -> int:
    from valetkey.agent.chat import Chat

    async with open_wallet(key=key, network=network, waiting="Thinking") as wallet:
        talk = Chat(wallet)
        events = await _stream(talk, message)
        if events[-1].type == "card":
            events.append(await _decide(talk, events[-1]))
        return await _conclude(wallet, events)


async def _stream(talk: Chat, message: str) -> list[Event]:
    """A model's words are shown as they come, behind a mark, so that they cannot pass for the wallet's."""
    events: list[Event] = []
    is_speaking = False
    async with aclosing(talk.say(message)) as reply:
        async for event in reply:
            events.append(event)
            if output.wants_json():
                continue
            if event.type == "text" and event.by == "model":
                progress.end()
                _put(("" if is_speaking else _MODEL_MARK) + event.text.replace("\n", f"\n{_MODEL_MARK}"))
                is_speaking = True
                continue
            _put("\n" if is_speaking else "")
            is_speaking = False
            if event.type == "tool":
                progress.begin(f"Using {event.name}")
    _put("\n" if is_speaking else "")
    return events


def _put(text: str) -> None:
    with suppress(OSError):
        print(text, end="", flush=True)


async def _decide(talk: Chat, card: Card) -> Event:
    from valetkey.agent.events import Problem

    question = "Execute?" if card.action == "execute" else "Put it to the owner?"
    try:
        prompts.confirm(_view(card), question, preview=card.preview.to_json())
    except ValetkeyError as error:
        await talk.decline(card.card_id)
        if error.code is Code.CONFIRMATION_REQUIRED:
            error.hint = "Chat at a terminal, or use `valetkey run --yes`."
        return Problem(error=card.preview.refusal if card.preview.refusal and output.wants_json() else error.to_json())
    progress.begin("Waiting for the receipt")
    return await talk.confirm(card.card_id)


async def _conclude(wallet: AsyncWallet, events: list[Event]) -> int:
    """Answers for the last event, and gives the exit code."""
    last, error = events[-1], None
    view = [] if last.type == "text" and last.by == "model" else _view(last)
    if last.type == "error":
        error = ValetkeyError(**last.error)
    elif last.type == "outcome":
        run = (await wallet.show(last.run.run_id)).replace(repeat=last.run.repeat, notice=last.run.notice)
        view, error = run_view(run), run.as_error() if run.error or run.is_open else None
    if error:
        output.refuse(error)
        return error.exit_code
    output.answer({"events": events}, view)
    return 0


def _view(event: Event) -> View:
    match event.type:
        case "user":
            return BLANK + line(event.text, STRONG, ("> ", FAINT))
        case "text":
            mark = _MODEL_MARK if event.by == "model" else ""
            return [part for text in event.text.splitlines() for part in line(text, "", (mark, FAINT))]
        case "card":
            refusal = event.preview.refusal
            return preview_view(event.preview) + (BLANK + refusal_view(refusal) if refusal else [])
        case "proposal":
            proposal = event.proposal
            view = line(proposal.summary, STRONG) + bullets(proposal.limits) + warnings(proposal.warnings, indent=2)
            view += line("Nothing has changed. The owner confirms it with:", indent=2)
            return view + line(proposal.command, COMMAND, indent=4)
        case "outcome":
            return line(f"{event.run.run_id} is {event.run.status.replace('_', ' ')}: {event.run.summary}")
        case "error":
            return refusal_view(event.error)
    return []
