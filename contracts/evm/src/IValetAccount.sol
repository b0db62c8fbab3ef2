// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// Throughout, the token `address(0)` is the native coin, and times are Unix seconds.

struct Call {
    address to;
    uint256 value;
    bytes data;
}

/// At most `amount` in any span of `window` seconds.
struct Rate {
    uint256 amount;
    uint32 window;
}

/// A cap of zero makes a token watched: no call may lower its balance.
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
    uint40 validUntil;
    Cap[] caps;
    /// A window of zero means that sends are not counted.
    Rate sends;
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

interface IValetAccount {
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

    /// Also tops the key's balance up towards `float`, as `refill` does. Refused for a key that is granted already.
    function grant(address key, Limits calldata limits, uint256 float) external;
    /// Replaces the limits, remembers what was spent, and tops up as `grant` does.
    function adjust(address key, Limits calldata limits, uint256 float) external;
    function resetSends(address key) external;
    function revoke(address key) external;
    function revokeAll() external;
    function setDenied(address who, bool denied) external;
    /// Voids all keys and passkeys. Goes with every fresh delegation, and with closing.
    function reset() external;

    // Views.

    function keys() external view returns (KeyView[] memory);
    function standing(address key) external view returns (Standing memory);
    function meter(address key, address token) external view returns (Meter memory);
    function denylist() external view returns (address[] memory);
    /// When `reset` first ran: no event of this account is older. Zero before that.
    function createdAt() external view returns (uint40);
}
