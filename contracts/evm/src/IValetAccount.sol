// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// Throughout, the token `address(0)` is the native coin, and times are Unix seconds.

struct Call {
    address to;
    uint256 value;
    bytes data;
}

/// At most `amount` in any span of `window` seconds. `amount` has at most 8 significant digits, and `window` is
/// from 1 minute to 366 days.
struct Rate {
    uint256 amount;
    uint32 window;
}

/// A cap of zero makes a token watched: no call may lower its balance. It needs a window like any other.
struct Cap {
    address token;
    Rate rate;
}

/// The 32 bytes of calldata at `offset` (counted from the selector's first byte), masked, must equal `value`.
struct Pin {
    uint16 offset;
    bytes32 mask;
    bytes32 value;
}

/// A call is allowed if any one rule for its target and selector has all its pins met.
struct Rule {
    address target;
    bytes4 selector;
    /// The one token that this rule turns back into the account's own funds, free of any cap. Zero for none.
    address position;
    Pin[] pins;
}

struct Limits {
    string name;
    uint40 validFrom;
    /// The first second at which the key no longer works.
    uint40 validUntil;
    Cap[] caps;
    /// A window of zero means that sends are not counted.
    Rate sends;
    /// A window of zero means no gas budget: the key gets no float.
    Rate gas;
    /// Empty means anyone.
    address[] recipients;
    Rule[] rules;
}

struct Hold {
    uint256 amount;
    uint40 freesAt;
}

/// A rolling limit as it stands now. All zero where there is no such limit. Unused holds are zero.
struct Meter {
    uint256 limit;
    uint32 window;
    /// Each charge is rounded up to a multiple of this.
    uint256 unit;
    uint256 left;
    /// Soonest first, then the unused ones.
    Hold[5] holds;
}

struct Standing {
    bool granted;
    uint40 validFrom;
    uint40 validUntil;
    bool hasRecipients;
    Meter sends;
    Meter gas;
}

struct KeyView {
    address key;
    Limits limits;
    /// In the order of `limits.caps`.
    Meter[] caps;
    Meter sends;
    Meter gas;
}

/// A P-256 public key. The account knows a passkey by its `x`.
struct Passkey {
    string name;
    bytes32 x;
    bytes32 y;
}

/// What a passkey signs: a call to the account as its owner, by `deadline`, repaying its relayer at most `maxFee`.
struct Order {
    /// The calldata of any of the account's functions. For a batch, that of `execute`.
    bytes data;
    uint40 deadline;
    uint256 maxFee;
}

/// A WebAuthn assertion. The indexes are where `"challenge":"` and `"type":"` start in `clientDataJSON`.
/// `s` may be in either half of the curve's order.
struct Assertion {
    bytes32 r;
    bytes32 s;
    uint256 challengeIndex;
    uint256 typeIndex;
    bytes authenticatorData;
    string clientDataJSON;
}

/// What a grant or a passkey has too much of.
enum Size {
    NameBytes,
    Caps,
    Recipients,
    Rules,
    Pins,
    RuleBytes,
    Sends,
    Keys,
    Passkeys
}

interface IValetAccount {
    // In every event, `key` is the account's own address when the owner or a passkey acted.

    /// One transfer, by `pay` or within `execute`: the only log with no topics. Its 96 bytes are key (20), token (20),
    /// recipient (20), amount (24, all ones if it is larger) and payment id (12).
    event Paid(bytes32[3] packed) anonymous;
    /// `rows` as `payMany` got them.
    event PaidMany(address indexed key, address indexed token, bytes rows);
    /// What a key's cap was charged beyond its transfers: protocol calls, or a token's fee on top of the amount.
    event Charged(address indexed key, bytes12 indexed id, address token, uint256 amount);
    /// Ends every batch.
    event Executed(address indexed key, bytes12 indexed id);
    event Refilled(address indexed key, uint256 amount);
    event Granted(address indexed key, string name);
    event Adjusted(address indexed key, string name);
    event SendsReset(address indexed key);
    event Revoked(address indexed key);
    event RevokedAll();
    event DenylistChanged(address indexed who, bool denied);
    event Reset();
    event PasskeyAdded(bytes32 indexed x, string name);
    event PasskeyRemoved(bytes32 indexed x);
    event Relayed(bytes32 indexed x, uint256 counter, address relayer, uint256 repaid);

    // Denials: a limit refused a session key.

    /// Never granted, or revoked.
    error UnknownKey(address key);
    error KeyNotStarted(uint40 validFrom);
    error KeyExpired(uint40 validUntil);
    error NoCap(address token);
    /// `freesAt` is when the oldest hold ends, or zero if nothing is held.
    error CapExceeded(address token, uint256 asked, uint256 left, uint40 freesAt);
    error SendsExceeded(uint256 asked, uint256 left, uint40 freesAt);
    error RecipientNotAllowed(address to);
    error Denylisted(address who);
    /// No rule names this target and selector, or the call is a malformed `transfer` or `approve`.
    error CallNotAllowed(address target, bytes4 selector);
    /// Rules name this target and selector, and the call meets the pins of none.
    error ArgumentsNotAllowed(address target, bytes4 selector);
    error SpenderNotAllowed(address token, address spender);
    error SelfCall();
    error Reentered();
    error OwnerOnly();

    // Failures. `reason` is the callee's own revert data.

    error DeadlinePassed(uint40 deadline);
    /// `rows` is empty, or is not a whole number of rows.
    error BadRows();
    error NoCode(address target);
    error TokenReturnedFalse(address token);
    error BalanceUnreadable(address token);
    error TransferFailed(address token, address to, bytes reason);
    error ApproveFailed(address token, address spender, bytes reason);
    error CallFailed(uint256 index, address target, bytes reason);

    // Grants and passkeys that the account refuses.

    error AlreadyGranted(address key);
    /// The zero address or the account itself as a key, or the account itself as a token.
    error BadAddress(address who);
    error BadValidity(uint40 validFrom, uint40 validUntil);
    error BadWindow(uint32 window);
    error AmountTooLarge(uint256 amount, uint256 most);
    /// The amount could never be spent in full. A multiple of `unit` could.
    error AmountTooPrecise(uint256 amount, uint256 unit);
    error DuplicateCap(address token);
    error RuleRefused(address target, bytes4 selector);
    /// A pin's value has bits outside its mask, so that no call could meet it.
    error BadPin(address target, bytes4 selector);
    error TooMany(Size what, uint256 most);
    /// The chain lacks the standard CREATE2 deployer, or the call ran out of gas there.
    error StoreFailed();
    /// Not a point on the curve, or added already.
    error BadPasskey(bytes32 x);
    error UnknownPasskey(bytes32 x);
    error BadSignature();

    // The owner and session keys. The owner is the account itself, and is bound by no limit.

    function pay(address token, address to, uint256 amount, bytes12 id) external;
    /// `rows` packs 44 bytes a row: recipient (20), amount (12), payment id (12).
    function payMany(address token, bytes calldata rows) external;
    /// A `deadline` of zero means none.
    function execute(Call[] calldata calls, uint40 deadline, bytes12 id) external;

    // Session keys.

    /// Tops the caller's balance up towards `float`, as far as its gas budget and the account's balance go.
    function refill(uint256 float) external;

    // The owner.

    /// Also tops the key's balance up towards `float` as `refill` does, unless the key has code.
    /// Refused for a key that is granted already.
    function grant(address key, Limits calldata limits, uint256 float) external;
    /// Replaces the limits, remembers what was spent, and tops up as `grant` does.
    function adjust(address key, Limits calldata limits, uint256 float) external;
    function resetSends(address key) external;
    function revoke(address key) external;
    function revokeAll() external;
    function setDenied(address who, bool denied) external;
    /// Voids all keys and passkeys. Goes with every fresh delegation, and with closing.
    function reset() external;

    function addPasskey(Passkey calldata passkey) external;
    function removePasskey(bytes32 x) external;

    // Anyone.

    /// Runs an order that passkey `x` signed, as the owner. Then repays the caller's gas, as far as `order.maxFee`
    /// and the account's balance go. The WebAuthn challenge is the 32 bytes of
    /// `keccak256(abi.encode(keccak256("valetkey.order.1"), chain id, account, passkeyCounter(), deadline, maxFee,
    /// keccak256(data)))`.
    function relay(Order calldata order, bytes32 x, Assertion calldata assertion) external;

    // Views.

    function keys() external view returns (KeyView[] memory);
    function standing(address key) external view returns (Standing memory);
    function meter(address key, address token) external view returns (Meter memory);
    function denylist() external view returns (address[] memory);
    function passkeys() external view returns (Passkey[] memory);
    /// Rises with each relayed order and each `reset`, and never falls.
    function passkeyCounter() external view returns (uint256);
    /// When `reset` first ran: no event of this account is older. Zero before that.
    function createdAt() external view returns (uint40);
}
