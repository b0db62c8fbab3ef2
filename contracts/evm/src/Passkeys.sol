// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {LowLevelCall} from "@openzeppelin/contracts/utils/LowLevelCall.sol";
import {P256} from "@openzeppelin/contracts/utils/cryptography/P256.sol";
import {WebAuthn} from "@openzeppelin/contracts/utils/cryptography/WebAuthn.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {EnumerableSet} from "@openzeppelin/contracts/utils/structs/EnumerableSet.sol";
import {AccountState} from "./AccountState.sol";
import {Assertion, Order, Passkey, Size} from "./IValetAccount.sol";
import {requireAtMost} from "./lib/Sizes.sol";

/// Passkeys hold the owner's authority. Anyone may relay what one has signed.
abstract contract Passkeys is AccountState {
    using EnumerableSet for EnumerableSet.Bytes32Set;

    uint256 private constant MAX_PASSKEYS = 16;
    bytes32 private constant ORDER_TAG = keccak256("valetkey.order.1");
    /// What `relay` cannot measure, besides calldata: the transaction's base cost and the repayment itself.
    uint256 private constant UNMEASURED_GAS = 32_000;
    uint256 private constant GAS_PER_CALLDATA_BYTE = 16;

    function addPasskey(Passkey calldata passkey) external onlyOwner {
        EnumerableSet.Bytes32Set storage paired = _paired[_passkeyEpoch];
        (string calldata name, bytes32 x, bytes32 y) = (passkey.name, passkey.x, passkey.y);
        require(P256.isValidPublicKey(x, y) && paired.add(x), BadPasskey(x));
        requireAtMost(paired.length(), MAX_PASSKEYS, Size.Passkeys);
        _passkeys[x].name.write(name);
        _passkeys[x].y = y;
        emit PasskeyAdded(x, name);
    }

    function removePasskey(bytes32 x) external onlyOwner {
        require(_paired[_passkeyEpoch].remove(x), UnknownPasskey(x));
        emit PasskeyRemoved(x);
    }

    function relay(Order calldata order, bytes32 x, Assertion calldata assertion) external {
        uint256 gasAtStart = gasleft();
        _lock();
        (bytes memory data, uint40 deadline, uint256 maxFee) = (order.data, order.deadline, order.maxFee);
        require(block.timestamp <= deadline, DeadlinePassed(deadline));
        require(_paired[_passkeyEpoch].contains(x), UnknownPasskey(x));
        uint256 counter = _passkeyCounter++;
        bytes memory signed =
            abi.encode(ORDER_TAG, block.chainid, address(this), counter, deadline, maxFee, keccak256(data));
        _verify(keccak256(signed), assertion, x);

        if (!LowLevelCall.callNoReturn(address(this), data)) LowLevelCall.bubbleRevert();

        uint256 gasUsed = gasAtStart - gasleft() + UNMEASURED_GAS + GAS_PER_CALLDATA_BYTE * msg.data.length;
        uint256 fee = Math.min(Math.min(gasUsed * tx.gasprice, maxFee), address(this).balance);
        // With no gas to pass on, the relayer can neither act nor make the order fail.
        (bool repaid,) = msg.sender.call{value: fee, gas: 0}("");
        emit Relayed(x, counter, msg.sender, repaid ? fee : 0);
        _unlock();
    }

    function passkeys() external view returns (Passkey[] memory list) {
        bytes32[] memory paired = _paired[_passkeyEpoch].values();
        list = new Passkey[](paired.length);
        for (uint256 i; i < paired.length; ++i) {
            (Passkey memory passkey, bytes32 x) = (list[i], paired[i]);
            (passkey.name, passkey.x, passkey.y) = (_passkeys[x].name.read(), x, _passkeys[x].y);
        }
    }

    function passkeyCounter() external view returns (uint256) {
        return _passkeyCounter;
    }

    /// Requires user verification. Authenticators give a high `s` half the time; the counter makes both forms safe.
    function _verify(bytes32 challenge, Assertion calldata given, bytes32 x) private view {
        uint256 s = uint256(given.s);
        WebAuthn.WebAuthnAuth memory auth = WebAuthn.WebAuthnAuth(
            given.r,
            bytes32(Math.min(s, Math.saturatingSub(P256.N, s))),
            given.challengeIndex,
            given.typeIndex,
            given.authenticatorData,
            given.clientDataJSON
        );
        require(WebAuthn.verify(abi.encode(challenge), auth, x, _passkeys[x].y, true), BadSignature());
    }
}
