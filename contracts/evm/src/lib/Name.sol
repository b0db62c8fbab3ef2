// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {Size} from "../IValetAccount.sol";
import {requireAtMost} from "./Sizes.sol";

/// A string of at most 32 bytes. It takes far less code to store than a `string` does.
struct Name {
    bytes32 text;
    uint256 length;
}

using Names for Name global;

library Names {
    function write(Name storage self, string calldata name) internal {
        requireAtMost(bytes(name).length, 32, Size.NameBytes);
        (self.text, self.length) = (bytes32(bytes(name)), bytes(name).length);
    }

    function read(Name storage self) internal view returns (string memory name) {
        name = string(abi.encode(self.text));
        uint256 length = self.length;
        assembly ("memory-safe") {
            mstore(name, length)
        }
    }
}
