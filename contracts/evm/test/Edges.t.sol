// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {Call, IValetAccount as I, Rate} from "../src/IValetAccount.sol";
import {ALICE, BOB, Fixture, ID, vm} from "./Fixture.sol";
import {Puppet, Token} from "./Mocks.sol";

/// A key that has no code while it acts, because it acts in its constructor.
contract Newborn {
    constructor(I account, address token, uint256 amount) {
        account.pay(token, BOB, amount, ID);
    }
}

contract Midwife {
    function deliver(I account, address token, uint256 amount) external {
        new Newborn{salt: 0}(account, token, amount);
    }

    function foretell(I account, address token, uint256 amount) external view returns (address) {
        bytes32 code = keccak256(bytes.concat(type(Newborn).creationCode, abi.encode(account, token, amount)));
        return address(uint160(uint256(keccak256(abi.encodePacked(hex"ff", this, uint256(0), code)))));
    }
}

/// A router that hands control to its caller's contract between taking a token and returning.
contract Router {
    function swap(Token token, uint256 amount, Puppet pool) external {
        token.transferFrom(msg.sender, BOB, amount);
        pool.act();
    }
}

/// Where the short way through `pay` could differ from the plain one, and the edges that the manual admits to.
contract EdgesTest is Fixture {
    /// Two keys with the same limits, one with code, get the same answers and are left with the same meter.
    function testFuzz_bothWaysThroughPayAgree(uint256 seed) public {
        address[2] memory keys = [key, address(new Puppet())];
        uint256 amount = 12_345 * 10 ** (seed % 20);
        limits.caps[0].rate = Rate(amount, uint32(60 + (seed >> 8) % 2 days));
        if (seed >> 40 & 1 == 0) limits.recipients = [ALICE];
        asOwner().grant(keys[0], limits, 0);
        asOwner().grant(keys[1], limits, 0);
        for (uint256 i; i < 12; ++i) {
            seed = uint256(keccak256(abi.encode(seed)));
            skip(seed % (limits.caps[0].rate.window / 2));
            usdc.setFeeOnTop(seed >> 32 & 3 == 0 ? (seed >> 40) % (amount / 4) : 0);
            address to = seed >> 34 & 7 == 0 ? BOB : ALICE;
            bytes memory request = abi.encodeCall(I.pay, (address(usdc), to, (seed >> 128) % (amount / 2), ID));
            vm.assertEq(outcome(keys[0], request), outcome(keys[1], request));
        }
    }

    function test_theShortWayIsTheCheaperOne() public {
        address[2] memory keys = [key, address(new Puppet())];
        uint256[2] memory costs;
        for (uint256 i; i < 4; ++i) {
            key = keys[i % 2];
            if (i < 2) grant();
            uint256 before = gasleft();
            pay(1);
            costs[i % 2] = before - gasleft();
        }
        vm.assertLe(costs[0] + 1000, costs[1]);
    }

    function test_payRefusesDirtyBitsInAnyArgument() public {
        limits.recipients = [ALICE];
        grant();
        uint256[3] memory paddingAt = [uint256(4), 36, 131];
        for (uint256 i; i < paddingAt.length; ++i) {
            bytes memory request = abi.encodeCall(I.pay, (address(usdc), ALICE, 1, ID));
            request[paddingAt[i]] = 0x01;
            vm.prank(key);
            (bool paid,) = owner.call(request);
            assert(!paid);
        }
    }

    function test_aKeyThatDelegatesAfterItsGrantCannotReenter() public {
        grant();
        vm.etch(key, abi.encodePacked(hex"ef0100", new Puppet()));
        Puppet puppet = Puppet(payable(key));
        usdc.setHook(key);
        puppet.prepare(owner, abi.encodeCall(I.pay, (address(usdc), BOB, 1, ID)));
        pay(1);
        vm.assertEq(puppet.answer(), abi.encodePacked(I.Reentered.selector));
    }

    /// The short way ignores the lock, and this is the only way to reach it while another key holds that.
    function test_aKeyThatPaysFromItsConstructorInsideAnothersBatchIsCharged() public {
        Midwife midwife = new Midwife();
        address newborn = midwife.foretell(account, address(usdc), 70e6);
        asOwner().grant(newborn, limits, 0);
        allow(address(midwife), Midwife.deliver.selector);
        grant();
        run(Call(address(midwife), 0, abi.encodeCall(Midwife.deliver, (account, address(usdc), 70e6))));
        vm.assertEq(account.meter(newborn, address(usdc)).left, 30e6);
        vm.assertEq(left(), 30e6);
    }

    function test_anotherKeyThatPaysInsideTheShortWayIsChargedToo() public {
        Puppet other = new Puppet();
        asOwner().grant(address(other), limits, 0);
        grant();
        usdc.setHook(address(other));
        other.prepare(owner, abi.encodeCall(I.pay, (address(usdc), BOB, 20e6, ID)));
        pay(10e6);
        vm.assertEq(account.meter(address(other), address(usdc)).left, 80e6);
        vm.assertEq(left(), 70e6);
    }

    function test_aPullOnTheOwnersAllowanceIsChargedNetOfWhatArrivesInThatCall() public {
        (Router router, Puppet pool) = (new Router(), new Puppet());
        allow(address(router), Router.swap.selector);
        grant();
        vm.prank(owner);
        usdc.approve(address(router), type(uint256).max);
        pool.prepare(address(usdc), abi.encodeCall(Token.mint, (owner, 400e6)));
        run(Call(address(router), 0, abi.encodeCall(Router.swap, (usdc, 500e6, pool))));
        vm.assertEq(usdc.balanceOf(owner), usdc.SUPPLY() - 100e6);
        vm.assertEq(left(), 0);
    }

    function test_aLongerWindowDoesNotRecallWhatAShorterOneFreed() public {
        grant();
        pay(60e6);
        limits.caps[0].rate.window = 1 hours;
        adjust();
        skip(2 hours);
        pay(1e6);
        limits.caps[0].rate.window = 1 days;
        adjust();
        vm.assertEq(left(), 99e6);
    }

    function outcome(address sender, bytes memory request) private returns (bytes memory) {
        uint256 lost = usdc.lost();
        vm.prank(sender);
        (bool paid, bytes memory answer) = owner.call(request);
        return abi.encode(paid, answer, usdc.lost() - lost, account.meter(sender, address(usdc)));
    }
}
