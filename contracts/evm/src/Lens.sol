// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Call} from "./IValetAccount.sol";

/// Never deployed. The wallet puts this code at a transaction's sender for the length of one `eth_call`, and so learns
/// in one request, from one block, what the transaction would do to the balances that it names.
contract Lens {
    address private constant ARB_SYS = address(0x64);

    /// Where the sender is the account itself, the code that this contract stands in for.
    address private transient implementation;

    fallback(bytes calldata input) external payable returns (bytes memory) {
        if (implementation == address(0)) return "";
        (bool ok, bytes memory output) = implementation.delegatecall(input);
        if (ok) return output;
        assembly ("memory-safe") {
            revert(add(output, 32), mload(output))
        }
    }

    /// `holdings` alternates tokens and holders. `views` are 68-byte calls to `account`, made first.
    /// `report` is plain words: block, time, whether the call succeeded, the sender's balance, each balance
    /// before, each balance after, then each view's length in words and its words.
    function probe(
        address account,
        address standsFor,
        Call calldata call,
        uint256[] calldata holdings,
        bytes calldata views
    ) external returns (bytes memory report, bytes memory revertData) {
        implementation = standsFor;
        bytes memory seen;
        for (uint256 at; at < views.length; at += 68) {
            (bool answered, bytes memory output) = account.staticcall(views[at:at + 68]);
            if (!answered) output = "";
            seen = abi.encodePacked(seen, output.length / 32, output);
        }
        uint256 funds = address(this).balance;
        uint256[] memory before = balances(holdings);
        (bool ok, bytes memory result) = call.to.call{value: call.value}(call.data);
        bytes memory heading = abi.encode(_blockNumber(), block.timestamp, ok, funds);
        return (abi.encodePacked(heading, before, balances(holdings), seen), ok ? bytes("") : result);
    }

    /// A token that does not answer reads as the largest number, never as zero.
    function balances(uint256[] calldata holdings) public view returns (uint256[] memory found) {
        found = new uint256[](holdings.length / 2);
        for (uint256 i; i < found.length; ++i) {
            (address token, address holder) = (address(uint160(holdings[2 * i])), address(uint160(holdings[2 * i + 1])));
            if (token == address(0)) {
                found[i] = holder.balance;
                continue;
            }
            (bool ok, bytes memory output) =
                token.staticcall{gas: 500_000}(abi.encodeWithSignature("balanceOf(address)", holder));
            found[i] = ok && output.length >= 32 ? abi.decode(output, (uint256)) : type(uint256).max;
        }
    }

    /// On Arbitrum, `block.number` is Ethereum's.
    function _blockNumber() private view returns (uint256) {
        if (ARB_SYS.code.length == 0) return block.number;
        (bool ok, bytes memory output) = ARB_SYS.staticcall{gas: 50_000}(abi.encodeWithSignature("arbBlockNumber()"));
        return ok && output.length == 32 ? abi.decode(output, (uint256)) : block.number;
    }
}
