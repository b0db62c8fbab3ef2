// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {ERC4626} from "@openzeppelin/contracts/token/ERC20/extensions/ERC4626.sol";

/// @notice OpenZeppelin's vault, unchanged, for the local chain. Assets that are sent to it are its yield.
contract Vault is ERC4626 {
    constructor(IERC20 asset_) ERC20("Test Vault", "vUSDC") ERC4626(asset_) {}
}
