// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {IValetAccount, Size} from "../IValetAccount.sol";

function requireAtMost(uint256 count, uint256 most, Size what) pure {
    require(count <= most, IValetAccount.TooMany(what, most));
}
