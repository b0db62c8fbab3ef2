"""The account's errors, as refusals."""

from valetkey.chains.evm.abi import Function, artifact, to_address
from valetkey.core.errors import ValetkeyError
from valetkey.core.limits import Limit, Refusal
from valetkey.core.text import quoted

_ERROR = Function("Error(string)")
_PANIC = Function("Panic(uint256)")

# With each limit, the argument that holds the address that it is about.
_LIMITS = {
    "UnknownKey": (Limit.KEY, None),
    "KeyNotStarted": (Limit.NOT_STARTED, None),
    "KeyExpired": (Limit.EXPIRED, None),
    "NoCap": (Limit.NO_CAP, 0),
    "CapExceeded": (Limit.CAP, 0),
    "SendsExceeded": (Limit.SEND_COUNT, None),
    "RecipientNotAllowed": (Limit.RECIPIENT, 0),
    "Denylisted": (Limit.DENYLIST, 0),
    "CallNotAllowed": (Limit.CALL, 0),
    "ArgumentsNotAllowed": (Limit.CALL, 0),
    "SpenderNotAllowed": (Limit.CALL, 1),
    "SelfCall": (Limit.CALL, None),
    "OwnerOnly": (Limit.CALL, None),
    "DeadlinePassed": (Limit.DEADLINE, None),
}
_WORDS = {
    "TokenReturnedFalse": "the token answered false",
    "NoCode": "there is no contract at {0}",
    "BalanceUnreadable": "the token at {0} does not give a balance",
    "AlreadyGranted": "the key {0} is granted already",
    "BadAddress": "{0} cannot be a key or a token of this account",
    "BadValidity": "the key would expire before it starts",
    "BadWindow": "a window must be from 1 minute to 366 days",
    "AmountTooLarge": "a limit is larger than the account can count",
    "AmountTooPrecise": "a limit has more significant digits than the account can count: round it",
    "RuleRefused": "a key may not be given that function of {0}",
    "TooMany": "a list in the grant is longer than its maximum of {1}",
    "StoreFailed": "this chain lacks the standard CREATE2 deployer",
}
_WRAPPERS = ("TransferFailed", "ApproveFailed", "CallFailed")
_MAX_DEPTH = 4


def refusal_from(data: bytes) -> Refusal:
    """Only the account's own error is taken for a limit. One that a callee raised is just its reason."""
    try:
        error = artifact("ValetAccount").errors.get(data[:4])
        if error is None or error.name not in _LIMITS:
            return Refusal(_reason(data, _MAX_DEPTH))
        limit, position = _LIMITS[error.name]
        subject = None if position is None else to_address(error.arguments(data)[position])
        return Refusal(error.name, limit, subject)
    except ValetkeyError:
        return Refusal("a contract gave a reason that cannot be read")


def _reason(data: bytes, depth: int) -> str:
    if not data:
        return "a contract refused it and gave no reason"
    if data[:4] == _ERROR.selector:
        return f"a contract said {quoted(_ERROR.arguments(data)[0])}"
    if data[:4] == _PANIC.selector:
        return f"a contract panicked with code {_PANIC.arguments(data)[0]:#x}"
    if (error := artifact("ValetAccount").errors.get(data[:4])) is None:
        return f"a contract refused it with error 0x{data[:4].hex()}"
    arguments = error.arguments(data)
    if error.name in _WRAPPERS and depth:
        return _reason(arguments[-1], depth - 1)
    return _WORDS.get(error.name, f"the account refused it with {error.name}").format(*arguments)
