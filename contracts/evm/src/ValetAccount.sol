// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {IERC1271} from "@openzeppelin/contracts/interfaces/IERC1271.sol";
import {IERC1155Receiver} from "@openzeppelin/contracts/token/ERC1155/IERC1155Receiver.sol";
import {IERC721Receiver} from "@openzeppelin/contracts/token/ERC721/IERC721Receiver.sol";
import {ECDSA} from "@openzeppelin/contracts/utils/cryptography/ECDSA.sol";
import {IERC165} from "@openzeppelin/contracts/utils/introspection/IERC165.sol";
import {Grants} from "./Grants.sol";
import {Passkeys} from "./Passkeys.sol";

/// The code that an owner's address delegates to under EIP-7702. It has no proxy, no upgrade hook and no state of its
/// own. It is unaudited. docs/contract-evm.md states what it promises and what it assumes.
///
/// Storage starts at the slot that spells "valetkey\0", apart from that of any other code that the address may run.
contract ValetAccount layout at 0x76616c65746b657900 is Grants, Passkeys, IERC1271, IERC165 {
    /// As a plain address does, the account accepts any call that it does not know, and any coin with it.
    /// A token's receive hook gets the answer that it wants: its own selector.
    fallback(bytes calldata) external payable returns (bytes memory answer) {
        if (
            msg.sig == IERC721Receiver.onERC721Received.selector
                || msg.sig == IERC1155Receiver.onERC1155Received.selector
                || msg.sig == IERC1155Receiver.onERC1155BatchReceived.selector
        ) return abi.encode(msg.sig);
    }

    receive() external payable {}

    function reset() external {
        revokeAll();
        ++_passkeyEpoch;
        ++_passkeyCounter;
        if (_createdAt == 0) _createdAt = uint40(block.timestamp);
        emit Reset();
    }

    function createdAt() external view returns (uint40) {
        return _createdAt;
    }

    function supportsInterface(bytes4 id) external pure returns (bool) {
        return id == type(IERC165).interfaceId || id == type(IERC1155Receiver).interfaceId;
    }

    /// Only the owner's own key signs for the account: a permit from any other would be a way around every cap.
    function isValidSignature(bytes32 hash, bytes calldata signature) external view returns (bytes4) {
        (address signer,,) = ECDSA.tryRecoverCalldata(hash, signature);
        return signer == address(this) ? IERC1271.isValidSignature.selector : bytes4(0xffffffff);
    }
}
