// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {EnumerableSet} from "@openzeppelin/contracts/utils/structs/EnumerableSet.sol";
import {IValetAccount} from "./IValetAccount.sol";
import {Gauge} from "./lib/Gauge.sol";
import {Name} from "./lib/Name.sol";

/// All that the account stores, and the guards that its parts share.
abstract contract AccountState is IValetAccount {
    struct Key {
        /// A blob of packed rules.
        address rules;
        uint40 validFrom;
        /// Zero unless the key is granted.
        uint40 validUntil;
        /// A blob of addresses, one a word.
        address recipients;
        uint32 firstVersion;
        uint32 version;
        Name name;
        /// Those that have a cap.
        address[] tokens;
        Gauge sends;
        Gauge gas;
    }

    struct StoredPasskey {
        bytes32 y;
        Name name;
    }

    /// In transient storage: "valetkey".
    uint256 private constant LOCK_SLOT = 0x76616c65746b6579;

    // These six share one slot, which every payment reads. `Payments` relies on the order of the first two.
    /// Keys are stored under it, so that raising it revokes them all.
    uint40 internal _epoch;
    bool internal _hasDenylist;
    /// Rises with each grant and each change of a recipient list.
    uint32 internal _lastVersion;
    uint40 internal _passkeyEpoch;
    uint64 internal _passkeyCounter;
    uint40 internal _createdAt;

    mapping(uint256 epoch => EnumerableSet.AddressSet) internal _granted;
    mapping(uint256 epoch => mapping(address => Key)) private _keys;
    mapping(uint256 versionAndAddress => bool) internal _recipients;
    EnumerableSet.AddressSet internal _denylist;
    mapping(uint256 passkeyEpoch => EnumerableSet.Bytes32Set) internal _paired;
    mapping(bytes32 x => StoredPasskey) internal _passkeys;

    modifier onlyOwner() {
        _requireOwner();
        _;
    }

    function _requireOwner() private view {
        require(msg.sender == address(this), OwnerOnly());
    }

    /// Held while a session key or a relayer has control. The owner never takes it, so a passkey's batch can call
    /// the account.
    function _lock() internal {
        bool locked;
        assembly ("memory-safe") {
            locked := tload(LOCK_SLOT)
            tstore(LOCK_SLOT, 1)
        }
        require(!locked, Reentered());
    }

    function _unlock() internal {
        assembly ("memory-safe") {
            tstore(LOCK_SLOT, 0)
        }
    }

    function _key(address key) internal view returns (Key storage) {
        return _keys[_epoch][key];
    }

    /// A mapping from epoch, key and token, in one hash where Solidity would take three.
    function _cap(address key, address token) internal view returns (Gauge storage cap) {
        uint256 seat = uint256(_epoch) << 216 | uint160(key);
        uint256 tokenWord = uint160(token);
        assembly ("memory-safe") {
            mstore(0, tokenWord)
            mstore(32, seat)
            cap.slot := keccak256(0, 64)
        }
    }

    function _recipientId(uint256 version, address to) internal pure returns (uint256) {
        return version << 160 | uint160(to);
    }

    /// The caller's key, if it is valid now.
    function _activeKey() internal view returns (Key storage key) {
        key = _key(msg.sender);
        require(key.validUntil != 0, UnknownKey(msg.sender));
        require(block.timestamp >= key.validFrom, KeyNotStarted(key.validFrom));
        require(block.timestamp < key.validUntil, KeyExpired(key.validUntil));
    }
}
