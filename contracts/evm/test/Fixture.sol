// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {Call, Cap, IValetAccount, Limits, Pin, Rate, Rule} from "../src/IValetAccount.sol";
import {Puppet, Target, Token} from "./Mocks.sol";

/// The cheatcodes that these tests use.
interface Vm {
    struct Log {
        bytes32[] topics;
        bytes data;
        address emitter;
    }

    function addr(uint256 privateKey) external pure returns (address);
    function assertEq(uint256 left, uint256 right) external pure;
    function assertEq(bytes calldata left, bytes calldata right) external pure;
    function assertLe(uint256 left, uint256 right) external pure;
    function chainId(uint256 id) external;
    function deal(address who, uint256 balance) external;
    function etch(address who, bytes calldata code) external;
    function expectEmit(address emitter) external;
    function expectRevert(bytes calldata revertData) external;
    function getRecordedLogs() external returns (Log[] memory);
    function parseJsonBytes(string calldata json, string calldata key) external pure returns (bytes memory);
    function prank(address sender) external;
    function publicKeyP256(uint256 privateKey) external pure returns (uint256 x, uint256 y);
    function readFile(string calldata path) external view returns (string memory);
    function recordLogs() external;
    function sign(uint256 privateKey, bytes32 digest) external pure returns (uint8 v, bytes32 r, bytes32 s);
    function signP256(uint256 privateKey, bytes32 digest) external pure returns (bytes32 r, bytes32 s);
    function txGasPrice(uint256 price) external;
    function warp(uint256 time) external;
}

Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
address constant NATIVE = address(0);
address constant ALICE = address(0xa11ce);
address constant BOB = address(0xb0b);
bytes12 constant ID = "payment id 1";
uint40 constant START = 1_800_000_000;
uint256 constant OWNER_SECRET = 0x0123;

/// An address that delegates to the shipped artifact, and `limits` for a test to edit and then grant: 100 USDC and
/// 1 ether a day, for 30 days.
abstract contract Fixture {
    address internal implementation;
    address internal owner;
    IValetAccount internal account;
    address internal key = address(0x5e55);
    Token internal usdc;
    /// It has no cap.
    Token internal dai;
    Target internal target;
    Limits internal limits;

    function setUp() public virtual {
        vm.warp(START);
        string memory artifact = vm.readFile("../../src/valetkey/chains/evm/artifacts/ValetAccount.json");
        bytes memory code = vm.parseJsonBytes(artifact, ".bytecode");
        assembly {
            sstore(implementation.slot, create(0, add(code, 32), mload(code)))
        }
        owner = vm.addr(OWNER_SECRET);
        account = delegate(owner);
        (usdc, dai, target) = (new Token(owner), new Token(owner), new Target());
        (limits.name, limits.validFrom, limits.validUntil) = ("agent", START, START + 30 days);
        limits.gas = Rate(0.01 ether, 1 days);
        cap(address(usdc), 100e6);
        cap(NATIVE, 1 ether);
    }

    function delegate(address who) internal returns (IValetAccount) {
        vm.etch(who, abi.encodePacked(hex"ef0100", implementation));
        vm.deal(who, 100 ether);
        vm.prank(who);
        IValetAccount(who).reset();
        return IValetAccount(who);
    }

    function giveKeyCode() internal returns (Puppet puppet) {
        puppet = new Puppet();
        key = address(puppet);
    }

    function asOwner() internal returns (IValetAccount) {
        vm.prank(owner);
        return account;
    }

    function asKey() internal returns (IValetAccount) {
        vm.prank(key);
        return account;
    }

    function cap(address token, uint256 amount) internal {
        limits.caps.push(Cap(token, Rate(amount, 1 days)));
    }

    function allow(address to, bytes4 selector) internal returns (Rule storage rule) {
        rule = limits.rules.push();
        (rule.target, rule.selector) = (to, selector);
    }

    function pin(uint16 offset, address value) internal pure returns (Pin memory) {
        return Pin(offset, ~bytes32(0), bytes32(uint256(uint160(value))));
    }

    function grant() internal {
        asOwner().grant(key, limits, 0);
    }

    function adjust() internal {
        asOwner().adjust(key, limits, 0);
    }

    function pay(uint256 amount) internal {
        asKey().pay(address(usdc), ALICE, amount, ID);
    }

    function run(Call memory only) internal {
        Call[] memory calls = new Call[](1);
        calls[0] = only;
        asKey().execute(calls, 0, ID);
    }

    function run(Call memory first, Call memory second) internal {
        Call[] memory calls = new Call[](2);
        (calls[0], calls[1]) = (first, second);
        asKey().execute(calls, 0, ID);
    }

    function transfer(Token token, address to, uint256 amount) internal pure returns (Call memory) {
        return Call(address(token), 0, abi.encodeCall(token.transfer, (to, amount)));
    }

    function approve(Token token, address spender, uint256 amount) internal pure returns (Call memory) {
        return Call(address(token), 0, abi.encodeCall(token.approve, (spender, amount)));
    }

    function pull(Token token, uint256 amount) internal view returns (Call memory) {
        return Call(address(target), 0, abi.encodeCall(Target.pull, (token, amount)));
    }

    function row(address to, uint256 amount) internal pure returns (bytes memory) {
        return abi.encodePacked(to, uint96(amount), ID);
    }

    function left() internal view returns (uint256) {
        return account.meter(key, address(usdc)).left;
    }

    function skip(uint256 time) internal {
        vm.warp(block.timestamp + time);
    }

    function expect(bytes4 selector) internal {
        expect(selector, "");
    }

    function expect(bytes4 selector, address subject) internal {
        expect(selector, abi.encode(subject));
    }

    function expect(bytes4 selector, bytes memory arguments) internal {
        vm.expectRevert(bytes.concat(selector, arguments));
    }

    function expectOverCap(uint256 asked, uint256 remaining, uint256 freesAt) internal {
        expect(IValetAccount.CapExceeded.selector, abi.encode(usdc, asked, remaining, freesAt));
    }
}
