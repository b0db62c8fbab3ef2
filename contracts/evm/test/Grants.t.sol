// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {IValetAccount as I, KeyView, Passkey, Pin, Rate, Rule, Size} from "../src/IValetAccount.sol";
import {ALICE, BOB, Fixture, ID, NATIVE, START, vm} from "./Fixture.sol";
import {Refuser, Target, Token} from "./Mocks.sol";

/// Granting, revoking, the gas float, and the grants that the account refuses.
contract GrantsTest is Fixture {
    function test_onlyTheOwnerManagesTheAccount() public {
        grant();
        bytes[9] memory attempts = [
            abi.encodeCall(I.grant, (BOB, limits, 0)),
            abi.encodeCall(I.adjust, (key, limits, 0)),
            abi.encodeCall(I.resetSends, (key)),
            abi.encodeCall(I.revoke, (key)),
            abi.encodeCall(I.revokeAll, ()),
            abi.encodeCall(I.setDenied, (BOB, false)),
            abi.encodeCall(I.reset, ()),
            abi.encodeCall(I.addPasskey, (Passkey("phone", 0, 0))),
            abi.encodeCall(I.removePasskey, (0))
        ];
        for (uint256 i; i < 2 * attempts.length; ++i) {
            vm.prank(key);
            (, bytes memory answer) = (i % 2 == 0 ? owner : implementation).call(attempts[i / 2]);
            vm.assertEq(answer, abi.encodePacked(I.OwnerOnly.selector));
        }
    }

    function test_listsKeysAsTheyWereGranted() public {
        (limits.name, limits.sends, limits.recipients) = ("a name that is thirty-two bytes.", Rate(5, 60), [ALICE, BOB]);
        for (uint32 i; i < 60; ++i) {
            Rule storage rule = allow(address(target), bytes4(i));
            if (i % 2 == 0) rule.pins.push(pin(uint16(i), owner));
            if (i % 3 == 0) rule.pins.push(Pin(300, hex"ff0f", hex"1203"));
            if (i % 5 == 0) rule.position = address(dai);
        }
        grant();
        pay(30e6);
        KeyView[] memory keys = account.keys();
        vm.assertEq(keys.length, 1);
        vm.assertEq(abi.encode(keys[0].key, keys[0].limits), abi.encode(key, limits));
        vm.assertEq(keys[0].caps[0].left, 70e6);
        vm.assertEq(keys[0].sends.left, 4);
    }

    function test_adjustingReplacesTheListOfCaps() public {
        grant();
        limits.caps.pop();
        adjust();
        vm.assertEq(abi.encode(account.keys()[0].limits), abi.encode(limits));
    }

    function test_keysShareNothing() public {
        limits.recipients = [ALICE];
        grant();
        pay(100e6);
        (key, limits.recipients) = (address(0x5e56), [BOB]);
        grant();
        vm.assertEq(left(), 100e6);
        expect(I.RecipientNotAllowed.selector, ALICE);
        pay(1);
        asOwner().revoke(key);
        vm.assertEq(account.keys().length, 1);
    }

    function testFuzz_aKeyGrantedAnewInheritsNothing(bool byRevokingAll) public {
        (limits.sends, limits.recipients) = (Rate(1, 1 days), [ALICE]);
        cap(address(dai), 1e18);
        allow(address(target), Target.pull.selector);
        asOwner().grant(key, limits, 0.01 ether);
        pay(100e6);
        if (byRevokingAll) asOwner().revokeAll();
        else asOwner().revoke(key);
        assert(account.keys().length == 0 && !account.standing(key).granted && left() == 0);

        limits.caps.pop();
        delete limits.rules;
        limits.recipients = [BOB];
        grant();
        vm.assertEq(left(), 100e6);
        vm.assertEq(account.standing(key).sends.left, 1);
        vm.assertEq(account.standing(key).gas.left, 0.01 ether);
        expect(I.RecipientNotAllowed.selector, ALICE);
        pay(1);
        expect(I.NoCap.selector, address(dai));
        asKey().pay(address(dai), BOB, 1, ID);
        expect(I.CallNotAllowed.selector, abi.encode(target, Target.pull.selector));
        run(pull(usdc, 0));
    }

    function test_revokingAllCostsTheSameForManyKeys() public {
        grant();
        asOwner().revokeAll();
        uint256[2] memory costs;
        for (uint256 round; round < 2; ++round) {
            for (uint160 i; i <= 10 * round; ++i) {
                asOwner().grant(address(0x1000 + i), limits, 0);
            }
            uint256 before = gasleft();
            asOwner().revokeAll();
            costs[round] = before - gasleft();
        }
        vm.assertLe(costs[1], costs[0]);
    }

    function test_theDenylistSurvivesRevokeAll() public {
        asOwner().setDenied(ALICE, true);
        asOwner().revokeAll();
        grant();
        expect(I.Denylisted.selector, ALICE);
        pay(1);
    }

    function test_adjustingRenewsAnExpiredKey() public {
        grant();
        skip(31 days);
        limits.validUntil += 30 days;
        adjust();
        pay(1);
        vm.assertEq(usdc.balanceOf(ALICE), 1);
    }

    function test_resetVoidsKeysAndKeepsTheFirstDate() public {
        grant();
        skip(1);
        asOwner().reset();
        vm.assertEq(account.createdAt(), START);
        expect(I.UnknownKey.selector, key);
        pay(1);
    }

    function test_theFloatComesOutOfTheGasBudget() public {
        asOwner().grant(key, limits, 0.004 ether);
        vm.assertEq(key.balance, 0.004 ether);
        asKey().refill(0.005 ether);
        vm.assertEq(account.standing(key).gas.left, 0.005 ether);
        vm.deal(key, 0);
        asKey().refill(100 ether);
        asKey().refill(100 ether);
        vm.assertEq(owner.balance, 100 ether - 0.01 ether);
        vm.assertEq(account.meter(key, NATIVE).left, 1 ether);
        skip(1 days);
        vm.deal(owner, 3);
        asKey().refill(100 ether);
        vm.assertEq(owner.balance, 0);
    }

    function test_aKeyWithNoGasBudgetGetsNoFloat() public {
        limits.gas.window = 0;
        asOwner().grant(key, limits, 1 ether);
        asKey().refill(1 ether);
        vm.assertEq(key.balance, 0);
    }

    function test_adjustingRemovesASendCountAndAGasBudget() public {
        limits.sends = Rate(1, 1 days);
        grant();
        (limits.sends.window, limits.gas.window) = (0, 0);
        adjust();
        run(transfer(usdc, ALICE, 1), transfer(usdc, ALICE, 1));
        asKey().refill(1 ether);
        vm.assertEq(key.balance, 0);
    }

    function test_onlyAValidKeyRefills() public {
        expect(I.UnknownKey.selector, key);
        asKey().refill(1);
        grant();
        skip(30 days);
        expect(I.KeyExpired.selector, abi.encode(START + 30 days));
        asKey().refill(1);
    }

    function test_aKeyCannotBlockItsOwnAdjustmentOrRevocation() public {
        key = address(new Refuser());
        grant();
        limits.caps[0].rate.amount = 1e6;
        asOwner().adjust(key, limits, 0.001 ether);
        vm.assertEq(left(), 1e6);
        asOwner().revoke(key);
        vm.assertEq(account.keys().length, 0);
    }

    function test_refusesToChangeAKeyThatIsNotGranted() public {
        expect(I.UnknownKey.selector, key);
        adjust();
        expect(I.UnknownKey.selector, key);
        asOwner().revoke(key);
        expect(I.UnknownKey.selector, key);
        asOwner().resetSends(key);
    }

    function test_refusesBadKeys() public {
        grant();
        refuse(I.AlreadyGranted.selector, abi.encode(key));
        key = owner;
        refuse(I.BadAddress.selector, abi.encode(owner));
        key = address(0);
        refuse(I.BadAddress.selector, abi.encode(0));
    }

    function test_refusesAKeyThatNeverWorks() public {
        limits.validUntil = START;
        refuse(I.BadValidity.selector, abi.encode(START, START));
    }

    function test_refusesBadRates() public {
        limits.caps[0].rate = Rate(1, 59);
        refuse(I.BadWindow.selector, abi.encode(59));
        limits.caps[0].rate = Rate(1, 366 days + 1);
        refuse(I.BadWindow.selector, abi.encode(366 days + 1));
        limits.caps[0].rate = Rate(1e35, 60);
        refuse(I.AmountTooLarge.selector, abi.encode(1e35, 1e34));
        limits.caps[0].rate = Rate(123_456_789, 60);
        refuse(I.AmountTooPrecise.selector, abi.encode(123_456_789, 10));
    }

    function test_takesTheLargestRate() public {
        limits.caps[0].rate = Rate(1e34, 366 days);
        usdc.mint(owner, 1e34);
        grant();
        pay(1e34);
        expectOverCap(1, 0, START + 366 days);
        pay(1);
    }

    function test_refusesBadCaps() public {
        cap(address(usdc), 1);
        refuse(I.DuplicateCap.selector, abi.encode(usdc));
        limits.caps[2].token = owner;
        refuse(I.BadAddress.selector, abi.encode(owner));
    }

    function test_refusesRulesThatMoveTokensOrNestCalls() public {
        string[17] memory signatures = [
            "transfer(address,uint256)",
            "approve(address,uint256)",
            "transferFrom(address,address,uint256)",
            "increaseAllowance(address,uint256)",
            "setApprovalForAll(address,bool)",
            "approve(address,address,uint160,uint48)",
            "multicall(bytes[])",
            "multicall(uint256,bytes[])",
            "multicall(bytes32,bytes[])",
            "execute(bytes,bytes[])",
            "execute(bytes,bytes[],uint256)",
            "execute(bytes32,bytes)",
            "execute(address,uint256,bytes)",
            "aggregate((address,bytes)[])",
            "aggregate3((address,bool,bytes)[])",
            "aggregate3Value((address,bool,uint256,bytes)[])",
            "multiSend(bytes)"
        ];
        for (uint256 i; i < signatures.length; ++i) {
            refuseRule(address(target), bytes4(keccak256(bytes(signatures[i]))));
        }
    }

    function test_refusesRulesOnTheAccountAndUnknownOnesOnWatchedTokens() public {
        refuseRule(owner, I.revokeAll.selector);
        refuseRule(address(usdc), Token.burn.selector);
        allow(address(target), Target.redeem.selector).position = address(dai);
        refuseRule(address(dai), Token.burn.selector);
    }

    function test_refusesAPinThatNoCallCouldMeet() public {
        allow(address(target), Target.pull.selector).pins.push(Pin(4, hex"0f", hex"10"));
        refuse(I.BadPin.selector, abi.encode(target, Target.pull.selector));
    }

    function test_refusesTooLongANameAndTooManySends() public {
        limits.sends = Rate(1e9, 60);
        refuse(I.TooMany.selector, abi.encode(Size.Sends, 1e8));
        limits.name = "a name that is thirty-three bytes";
        refuse(I.TooMany.selector, abi.encode(Size.NameBytes, 32));
    }

    function test_refusesTooManyCapsOrRecipients() public {
        for (uint160 i; i < 31; ++i) {
            cap(address(0x1000 + i), 1);
        }
        refuse(I.TooMany.selector, abi.encode(Size.Caps, 32));
        limits.recipients = new address[](257);
        refuse(I.TooMany.selector, abi.encode(Size.Recipients, 256));
    }

    function test_refusesTooManyRulesOrPins() public {
        for (uint256 i; i < 128 * 5; ++i) {
            if (i % 5 == 0) allow(address(target), 0);
            limits.rules[i / 5].pins.push(pin(4, owner));
        }
        refuse(I.TooMany.selector, abi.encode(Size.RuleBytes, 24_575));
        for (uint256 i; i < 12; ++i) {
            limits.rules[0].pins.push(pin(4, owner));
        }
        refuse(I.TooMany.selector, abi.encode(Size.Pins, 16));
        allow(address(target), 0);
        refuse(I.TooMany.selector, abi.encode(Size.Rules, 128));
    }

    function test_refusesTooManyKeys() public {
        delete limits.caps;
        for (uint160 i; i < 256; ++i) {
            asOwner().grant(address(0x1000 + i), limits, 0);
        }
        refuse(I.TooMany.selector, abi.encode(Size.Keys, 256));
    }

    function test_saysWhenTheChainCannotStoreRules() public {
        vm.etch(0x4e59b44847b379578588920cA78FbF26c0B4956C, "");
        limits.recipients = [ALICE];
        refuse(I.StoreFailed.selector, "");
    }

    function refuseRule(address to, bytes4 selector) private {
        allow(to, selector);
        refuse(I.RuleRefused.selector, abi.encode(to, selector));
        limits.rules.pop();
    }

    function refuse(bytes4 selector, bytes memory arguments) private {
        expect(selector, arguments);
        grant();
    }
}
