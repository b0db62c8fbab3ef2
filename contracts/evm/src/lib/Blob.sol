// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {LowLevelCall} from "@openzeppelin/contracts/utils/LowLevelCall.sol";
import {IValetAccount} from "../IValetAccount.sol";

/// Keeps bytes as the code of a contract, which costs under a third of storage and far less to read.
/// The address follows from the bytes, so the same bytes are paid for once on a chain, and can never change.
library Blob {
    uint256 internal constant MAX_BYTES = 24_575;

    /// The standard CREATE2 deployer. A CREATE by the account would use up the owner's next nonce.
    address private constant DEPLOYER = 0x4e59b44847b379578588920cA78FbF26c0B4956C;
    /// Returns all the code after these 11 bytes: a STOP, so that the blob never runs, and then the data.
    bytes11 private constant CONSTRUCTOR = hex"600b380380600b5f395ff3";

    /// No bytes are at the zero address.
    function write(bytes memory data) internal returns (address blob) {
        if (data.length == 0) return address(0);
        bytes memory code = bytes.concat(CONSTRUCTOR, hex"00", data);
        blob = address(uint160(uint256(keccak256(abi.encodePacked(hex"ff", DEPLOYER, uint256(0), keccak256(code))))));
        if (blob.code.length == 0) {
            LowLevelCall.callNoReturn(DEPLOYER, bytes.concat(bytes32(0), code));
            require(blob.code.length != 0, IValetAccount.StoreFailed());
        }
    }

    /// A word of zeros follows the data in memory.
    function read(address blob) internal view returns (bytes memory data) {
        uint256 size = blob == address(0) ? 0 : blob.code.length - 1;
        data = new bytes(size + 32);
        assembly ("memory-safe") {
            mstore(data, size)
            if size { extcodecopy(blob, add(data, 32), 1, size) }
        }
    }

    /// For a blob of addresses, one a word.
    function readAddresses(address blob) internal view returns (address[] memory list) {
        bytes memory data = read(blob);
        assembly ("memory-safe") {
            list := data
            mstore(list, shr(5, mload(data)))
        }
    }
}
