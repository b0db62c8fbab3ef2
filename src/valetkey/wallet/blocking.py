"""The wallet for code that is not async. It runs an `AsyncWallet` on a thread that it owns."""

import asyncio
import atexit
import functools
import sys
import threading
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar

from valetkey.core.errors import Code, ValetkeyError
from valetkey.wallet import AsyncWallet
from valetkey.wallet.base import Passphrase
from valetkey.wallet.paying import AbilityHandle

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

P = ParamSpec("P")
T = TypeVar("T")


class _Mirror(Protocol):
    @property
    def _inner(self) -> Any: ...

    def _run(self, work: Coroutine[Any, Any, T]) -> T: ...


def _blocking(method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> Callable[Concatenate[_Mirror, P], T]:
    @functools.wraps(method)
    def call(mirror: _Mirror, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return mirror._run(method(mirror._inner, *args, **kwargs))

    return call


class Wallet:
    """`with Wallet.open(key="bot") as wallet:`. Threads may share one, and it works inside a running event loop."""

    def __init__(self, inner: AsyncWallet) -> None:
        self._inner = inner
        self._loop = new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="valetkey", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    @classmethod
    def open(
        cls,
        key: str | None = None,
        network: str | None = None,
        home: Path | str | None = None,
        owner: bool = False,
        passphrase: Passphrase = None,
        progress: Callable[[str], None] | None = None,
    ) -> Self:
        """Acts as the session key `key`, or the only active one. Only with `owner` is the passphrase ever used."""
        return cls(AsyncWallet(key, network, home, owner, passphrase, progress))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._loop.is_closed():
            return
        atexit.unregister(self.close)
        try:
            self._run(self._shut_down())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _shut_down(self) -> None:
        # Other threads that still wait would otherwise wait for ever.
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._inner.close()

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        if self._loop.is_closed() or threading.current_thread() is self._thread:
            work.close()
            raise ValetkeyError(Code.INVALID_INPUT, "The wallet is closed, or was called from its own callback.")
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    def ability(self, name: str) -> "BlockingAbility":
        return BlockingAbility(self, self._inner.ability(name))

    require_owner = _blocking(AsyncWallet.require_owner)
    knows_passkey = _blocking(AsyncWallet.knows_passkey)
    passkeys = _blocking(AsyncWallet.passkeys)
    add_passkey = _blocking(AsyncWallet.add_passkey)
    remove_passkey = _blocking(AsyncWallet.remove_passkey)
    free_passkey_name = _blocking(AsyncWallet.free_passkey_name)

    narrow = _blocking(AsyncWallet.narrow)
    understand = _blocking(AsyncWallet.understand)
    plan = _blocking(AsyncWallet.plan)
    execute = _blocking(AsyncWallet.execute)
    pay = _blocking(AsyncWallet.pay)
    export = _blocking(AsyncWallet.export)
    undelivered = _blocking(AsyncWallet.undelivered)

    activity = _blocking(AsyncWallet.activity)
    show = _blocking(AsyncWallet.show)
    approve = _blocking(AsyncWallet.approve)
    reject = _blocking(AsyncWallet.reject)
    cancel = _blocking(AsyncWallet.cancel)

    schedules = _blocking(AsyncWallet.schedules)
    pause_schedule = _blocking(AsyncWallet.pause_schedule)
    resume_schedule = _blocking(AsyncWallet.resume_schedule)
    cancel_schedule = _blocking(AsyncWallet.cancel_schedule)

    keys = _blocking(AsyncWallet.keys)
    grant = _blocking(AsyncWallet.grant)
    adjust = _blocking(AsyncWallet.adjust)
    pause = _blocking(AsyncWallet.pause)
    resume = _blocking(AsyncWallet.resume)
    reset = _blocking(AsyncWallet.reset)
    revoke = _blocking(AsyncWallet.revoke)
    revoke_all = _blocking(AsyncWallet.revoke_all)

    init = _blocking(AsyncWallet.init)
    join = _blocking(AsyncWallet.join)
    address = _blocking(AsyncWallet.address)
    balances = _blocking(AsyncWallet.balances)
    allowances = _blocking(AsyncWallet.allowances)
    balance = _blocking(AsyncWallet.balance)
    fund = _blocking(AsyncWallet.fund)
    payee = _blocking(AsyncWallet.payee)
    denylist = _blocking(AsyncWallet.denylist)
    set_denied = _blocking(AsyncWallet.set_denied)
    close_account = _blocking(AsyncWallet.close_account)

    acting_key = _blocking(AsyncWallet.acting_key)
    network_name = _blocking(AsyncWallet.network_name)
    vocabulary = _blocking(AsyncWallet.vocabulary)
    usable_abilities = _blocking(AsyncWallet.usable_abilities)
    nonce = _blocking(AsyncWallet.nonce)
    estimate_fee = _blocking(AsyncWallet.estimate_fee)
    draft_grant = _blocking(AsyncWallet.draft_grant)

    create_access = _blocking(AsyncWallet.create_access)
    list_access = _blocking(AsyncWallet.list_access)
    revoke_access = _blocking(AsyncWallet.revoke_access)
    write_shared_secret = _blocking(AsyncWallet.write_shared_secret)

    doctor = _blocking(AsyncWallet.doctor)
    backup = _blocking(AsyncWallet.backup)

    add_alert_target = _blocking(AsyncWallet.add_alert_target)
    alert_targets = _blocking(AsyncWallet.alert_targets)
    remove_alert_target = _blocking(AsyncWallet.remove_alert_target)
    test_alert_targets = _blocking(AsyncWallet.test_alert_targets)

    contacts = _blocking(AsyncWallet.contacts)
    add_contact = _blocking(AsyncWallet.add_contact)
    remove_contact = _blocking(AsyncWallet.remove_contact)
    tokens = _blocking(AsyncWallet.tokens)
    add_token = _blocking(AsyncWallet.add_token)
    networks = _blocking(AsyncWallet.networks)
    use_network = _blocking(AsyncWallet.use_network)
    set_network = _blocking(AsyncWallet.set_network)
    config = _blocking(AsyncWallet.config)
    get_config = _blocking(AsyncWallet.get_config)
    set_config = _blocking(AsyncWallet.set_config)


class BlockingAbility:
    def __init__(self, wallet: Wallet, inner: AbilityHandle) -> None:
        self._wallet, self._inner = wallet, inner

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        return self._wallet._run(work)

    precheck = _blocking(AbilityHandle.precheck)
    plan = _blocking(AbilityHandle.plan)
    execute = _blocking(AbilityHandle.execute)
