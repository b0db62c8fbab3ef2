// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {IValetAccount as I, Meter, Rate} from "../src/IValetAccount.sol";
import {ALICE, Fixture, ID, START, vm} from "./Fixture.sol";

/// Rolling windows, and what they remember when the limits change.
contract WindowsTest is Fixture {
    uint256[] private times;
    uint256[] private amounts;

    function test_roundAmountsAddUpExactly() public {
        cap(address(dai), 1000e18);
        grant();
        for (uint256 i; i < 50; ++i) {
            pay(2e6);
            asKey().pay(address(dai), ALICE, 20e18, ID);
            skip(25 minutes);
        }
        vm.assertEq(left(), 0);
        vm.assertEq(account.meter(key, address(dai)).left, 0);
    }

    function test_dustIsRoundedUpToAUnit() public {
        cap(address(dai), 1000e18);
        grant();
        asKey().pay(address(dai), ALICE, 1, ID);
        vm.assertEq(account.meter(key, address(dai)).left, 1000e18 - 1e13);
    }

    function test_oneFullPaymentADayFitsADailyCap() public {
        grant();
        skip(12_345);
        for (uint256 day; day < 29; ++day) {
            pay(100e6);
            skip(1 days);
        }
        vm.assertEq(usdc.balanceOf(ALICE), 2900e6);
    }

    function test_noBoundaryLetsTheCapLeaveTwice() public {
        grant();
        uint256 midnight = (START / 1 days + 1) * 1 days;
        vm.warp(midnight - 1);
        pay(100e6);
        vm.warp(midnight + 1);
        expectOverCap(1, 0, midnight - 1 + 1 days);
        pay(1);
    }

    function test_theMeterListsHoldsSoonestFirst() public {
        grant();
        pay(10e6);
        skip(13 hours);
        pay(20e6);
        Meter memory state = account.meter(key, address(usdc));
        vm.assertEq(
            abi.encode(state.holds[0], state.holds[1]), abi.encode(10e6, START + 1 days, 20e6, START + 37 hours)
        );
        vm.assertEq(state.holds[2].amount, 0);
    }

    /// Against a plain list of spends: each is held for at least a window, and for at most a window and a quarter.
    function testFuzz_agreesWithAListOfSpends(uint256 seed) public {
        uint256 window = 60 + seed % (seed & 1 << 255 == 0 ? 100 : 366 days - 59);
        (limits.caps[0].rate.window, limits.validUntil) = (uint32(window), type(uint40).max);
        grant();
        for (uint256 i; i < 30; ++i) {
            seed = uint256(keccak256(abi.encode(seed)));
            skip(seed % (seed >> 8 & 7 == 0 ? 2 * window : window / 3));
            if (seed >> 16 & 7 == 0) adjust();
            uint256 room = left();
            vm.assertLe(spentWithin(window), 100e6 - room);
            vm.assertLe(100e6 - room, spentWithin(window + (window + 3) / 4));
            assert(tryToPay((seed >> 128) % 50e6) == ((seed >> 128) % 50e6 <= room));
        }
    }

    /// Whatever the owner changes, a spend that its own window and the present one both cover is still held.
    function testFuzz_adjustingForgetsNothing(uint256 seed) public {
        grant();
        for (uint256 i; i < 20; ++i) {
            seed = uint256(keccak256(abi.encode(seed)));
            skip(seed % 5 hours);
            limits.caps[0].rate = Rate(100e6 * 10 ** (seed >> 8 & 3), uint32(60 + (seed >> 16) % 2 days));
            adjust();
            limits.caps[0].rate = Rate(1000e6, 1 days);
            adjust();
            vm.assertLe(left() + spentWithin(1 days), 1000e6);
            tryToPay((seed >> 128) % 90e6);
        }
    }

    function test_raisingACapKeepsWhatWasSpent() public {
        grant();
        pay(60e6);
        limits.caps[0].rate.amount = 5000e6;
        adjust();
        vm.assertEq(left(), 4940e6);
    }

    function test_loweringACapBelowWhatWasSpentLeavesNothing() public {
        grant();
        pay(60e6);
        limits.caps[0].rate.amount = 10e6;
        adjust();
        expectOverCap(1, 0, START + 1 days);
        pay(1);
        skip(1 days);
        vm.assertEq(left(), 10e6);
    }

    function test_removingAndRestoringLimitsKeepsWhatWasSpent() public {
        limits.sends = Rate(3, 1 days);
        asOwner().grant(key, limits, 0.004 ether);
        pay(60e6);
        delete limits.caps;
        (limits.sends.window, limits.gas.window) = (0, 0);
        adjust();
        cap(address(usdc), 100e6);
        (limits.sends.window, limits.gas.window) = (1 days, 1 days);
        adjust();
        vm.assertEq(left(), 40e6);
        vm.assertEq(account.standing(key).sends.left, 2);
        vm.assertEq(account.standing(key).gas.left, 0.006 ether);
    }

    function test_aSpendCountsOnceHoweverOftenTheWindowChanges() public {
        grant();
        pay(30e6);
        skip(2 hours);
        for (uint256 i; i < 6; ++i) {
            limits.caps[0].rate.window = i % 3 == 2 ? 1 days : 1 hours;
            adjust();
            vm.assertEq(left(), i % 3 == 2 ? 70e6 : 100e6);
        }
    }

    function test_loweringACapByManyDigitsKeepsAllThatWasSpent() public {
        limits.caps[0].rate.amount = 1e12;
        grant();
        pay(2 ** 27 * 1000);
        limits.caps[0].rate.amount = 100e6;
        adjust();
        vm.assertLe(2 ** 27 * 1000, account.meter(key, address(usdc)).holds[0].amount);
        vm.assertEq(left(), 0);
    }

    function tryToPay(uint256 amount) private returns (bool paid) {
        vm.prank(key);
        (paid,) = owner.call(abi.encodeCall(I.pay, (address(usdc), ALICE, amount, ID)));
        times.push(block.timestamp);
        amounts.push(paid ? amount : 0);
    }

    function spentWithin(uint256 span) private view returns (uint256 total) {
        for (uint256 i; i < times.length; ++i) {
            if (times[i] + span > block.timestamp) total += amounts[i];
        }
    }
}
