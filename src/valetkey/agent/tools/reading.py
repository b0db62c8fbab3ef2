"""The tools that only look."""

from datetime import datetime

from pydantic import Field

from valetkey.agent.tools.base import NoArguments, read_only
from valetkey.agent.tools.failures import Failure, failure_of
from valetkey.agent.tools.runs import RunReport, report_of
from valetkey.core.intents import Name
from valetkey.core.record import Record
from valetkey.language import MAX_CHARACTERS
from valetkey.wallet import AsyncWallet
from valetkey.wallet.inquiries import Nonce
from valetkey.wallet.reports import Across, Gauge

MAX_RUNS = 50
MAX_WAIT_SECONDS = 60


class AcrossNetworks(Record):
    unreachable: dict[str, Failure] = Field(description="Networks that are missing from this answer.")


def _unreachable(answer: Across) -> dict[str, Failure]:
    return {network: failure_of(error) for network, error in answer.unreachable.items()}


class Holdings(Record):
    network: str
    account: str
    balances: tuple[str, ...]


class BalanceReport(AcrossNetworks):
    accounts: tuple[Holdings, ...]


@read_only
async def get_balances(wallet: AsyncWallet, given: NoArguments) -> BalanceReport:
    """The account's address and what it holds of each known token."""
    found = await wallet.balances()
    accounts = (
        Holdings(
            network=network,
            account=account,
            balances=tuple(f"{held.amount} {held.symbol}" for held in found.balances if held.network == network),
        )
        for network, account in found.accounts.items()
    )
    return BalanceReport(accounts=tuple(accounts), unreachable=_unreachable(found))


@read_only
async def get_nonce(wallet: AsyncWallet, given: NoArguments) -> Nonce:
    """The key's next nonce, and how many of its transactions are pending. The wallet chooses nonces itself."""
    return await wallet.nonce()


class FeeQuestion(Record):
    request: str | None = Field(default=None, max_length=MAX_CHARACTERS, description='Like "send 2 USDC to alice".')


class FeeEstimate(Record):
    max_fee: str
    covers: str


@read_only
async def estimate_fee(wallet: AsyncWallet, given: FeeQuestion) -> FeeEstimate:
    """The most that a request would cost in network fees now."""
    fee = await wallet.estimate_fee(given.request)
    covers = "the request, fee bumps included" if given.request else "an empty transaction; a payment costs more"
    return FeeEstimate(max_fee=str(fee), covers=covers)


class SessionKey(Record):
    name: str
    network: str
    status: str
    expires_at: datetime


class KeyReport(AcrossNetworks):
    keys: tuple[SessionKey, ...]


@read_only
async def list_session_keys(wallet: AsyncWallet, given: NoArguments) -> KeyReport:
    """The session key that you act with, on each network where it is granted. Other keys are the owner's to see."""
    found = await wallet.keys()
    keys = (SessionKey(name=k.name, network=k.network, status=k.status, expires_at=k.expires_at) for k in found.keys)
    return KeyReport(keys=tuple(keys), unreachable=_unreachable(found))


class KeyLimits(SessionKey):
    caps: tuple[Gauge, ...]
    sends: Gauge | None
    gas: Gauge
    rules: tuple[str, ...]
    warnings: tuple[str, ...]


class LimitReport(AcrossNetworks):
    limits: tuple[KeyLimits, ...] = Field(description="Empty once the key is revoked.")


@read_only
async def get_limits(wallet: AsyncWallet, given: NoArguments) -> LimitReport:
    """What the key may still spend, when more frees up, whom it may pay and when it expires."""
    found = await wallet.keys()
    shared = KeyLimits.model_fields.keys() - {"rules"}
    limits = (KeyLimits(rules=key.limits, **{name: getattr(key, name) for name in shared}) for key in found.keys)
    return LimitReport(limits=tuple(limits), unreachable=_unreachable(found))


class ActivityPage(Record):
    limit: int = Field(default=10, ge=1, le=MAX_RUNS)
    before: Name | None = Field(default=None, description="A run_id, to get older runs.")
    waiting: bool = Field(default=False, description="Only denials that wait for the owner.")


class ActivityReport(AcrossNetworks):
    runs: tuple[RunReport, ...]


@read_only
async def list_activity(wallet: AsyncWallet, given: ActivityPage) -> ActivityReport:
    """The key's payments and denials, newest first."""
    found = await wallet.activity(given.limit, given.before, given.waiting)
    return ActivityReport(runs=tuple(map(report_of, found.runs)), unreachable=_unreachable(found))


class RunQuestion(Record):
    run_id: Name
    wait_seconds: int = Field(default=0, ge=0, le=MAX_WAIT_SECONDS, description="For a pending transaction.")


@read_only
async def get_run(wallet: AsyncWallet, given: RunQuestion) -> RunReport:
    """How a run went: a pending payment, or a denial that the owner may since have approved or rejected."""
    return report_of(await wallet.show(given.run_id, given.wait_seconds))


READING = (get_balances, get_limits, list_session_keys, list_activity, get_run, get_nonce, estimate_fee)
