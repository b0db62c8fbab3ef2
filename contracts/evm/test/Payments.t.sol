// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {Call, IValetAccount as I, Rate} from "../src/IValetAccount.sol";
import {ALICE, BOB, Fixture, ID, NATIVE, START, Vm, vm} from "./Fixture.sol";
import {Refuser, Scripted, Token} from "./Mocks.sol";

/// Every way to make one transfer must meet the same limits, so each way runs all of these.
abstract contract TransferTests is Fixture {
    function send(address sender, address token, address to, uint256 amount) internal virtual;

    function send(address to, uint256 amount) internal {
        send(key, address(usdc), to, amount);
    }

    function test_paysUpToTheCapAndNoMore() public {
        grant();
        send(ALICE, 60e6);
        expectOverCap(40e6 + 1, 40e6, START + 1 days);
        send(ALICE, 40e6 + 1);
        send(ALICE, 40e6);
        vm.assertEq(usdc.balanceOf(ALICE), 100e6);
        vm.assertEq(left(), 0);
    }

    function test_capsTheNativeCoin() public {
        grant();
        for (uint256 i; i < 10; ++i) {
            send(key, NATIVE, ALICE, 0.1 ether);
        }
        expect(I.CapExceeded.selector, abi.encode(NATIVE, 1, 0, START + 1 days));
        send(key, NATIVE, ALICE, 1);
        vm.assertEq(ALICE.balance, 1 ether);
    }

    function test_freesASpendExactlyOneWindowLater() public {
        grant();
        send(ALICE, 100e6);
        skip(1 days - 1);
        expectOverCap(1, 0, START + 1 days);
        send(ALICE, 1);
        skip(1);
        send(ALICE, 100e6);
    }

    function test_aSendOfNothingHoldsNothingLonger() public {
        grant();
        send(ALICE, 100e6);
        skip(1 hours);
        send(ALICE, 0);
        vm.assertEq(account.meter(key, address(usdc)).holds[0].freesAt, START + 1 days);
    }

    function test_refusesAStranger() public {
        grant();
        expect(I.UnknownKey.selector, BOB);
        send(BOB, address(usdc), ALICE, 1);
    }

    function test_worksOnlyFromItsStartUntilItsExpiry() public {
        (limits.validFrom, limits.validUntil) = (START + 10, START + 20);
        grant();
        skip(9);
        expect(I.KeyNotStarted.selector, abi.encode(START + 10));
        send(ALICE, 1);
        skip(1);
        send(ALICE, 1);
        skip(9);
        send(ALICE, 1);
        skip(1);
        expect(I.KeyExpired.selector, abi.encode(START + 20));
        send(ALICE, 1);
    }

    function test_refusesARevokedKey() public {
        grant();
        asOwner().revoke(key);
        expect(I.UnknownKey.selector, key);
        send(ALICE, 1);
    }

    function test_refusesAKeyAfterRevokeAll() public {
        grant();
        asOwner().revokeAll();
        expect(I.UnknownKey.selector, key);
        send(ALICE, 1);
    }

    function test_refusesATokenWithNoCap() public {
        grant();
        expect(I.NoCap.selector, address(dai));
        send(key, address(dai), ALICE, 1);
    }

    function test_refusesATokenWhoseCapWasRemoved() public {
        cap(address(dai), 1e18);
        grant();
        limits.caps.pop();
        adjust();
        expect(I.NoCap.selector, address(dai));
        send(key, address(dai), ALICE, 1);
    }

    function test_refusesATokenWithACapOfZero() public {
        limits.caps[0].rate.amount = 0;
        grant();
        expectOverCap(1, 0, 0);
        send(ALICE, 1);
    }

    function test_paysOnlyTheCurrentRecipients() public {
        limits.recipients = [ALICE];
        grant();
        send(ALICE, 1);
        expect(I.RecipientNotAllowed.selector, BOB);
        send(BOB, 1);
        expect(I.RecipientNotAllowed.selector, BOB);
        send(key, NATIVE, BOB, 1);

        limits.recipients = [BOB];
        adjust();
        send(BOB, 1);
        expect(I.RecipientNotAllowed.selector, ALICE);
        send(ALICE, 1);
    }

    function test_refusesADenylistedRecipientThoughItIsListed() public {
        limits.recipients = [ALICE];
        grant();
        asOwner().setDenied(ALICE, true);
        expect(I.Denylisted.selector, ALICE);
        send(ALICE, 1);
        expect(I.Denylisted.selector, ALICE);
        send(key, NATIVE, ALICE, 1);
        asOwner().setDenied(ALICE, false);
        send(ALICE, 1);
    }

    function test_refusesADenylistedToken() public {
        grant();
        asOwner().setDenied(address(usdc), true);
        expect(I.Denylisted.selector, address(usdc));
        send(ALICE, 1);
    }

    function test_countsSendsOfAllTokensUntilTheOwnerResets() public {
        (limits.sends, limits.recipients) = (Rate(2, 1 hours), [ALICE]);
        grant();
        send(ALICE, 5e6);
        send(key, NATIVE, ALICE, 1);
        expect(I.SendsExceeded.selector, abi.encode(1, 0, START + 1 hours));
        send(ALICE, 1);
        asOwner().resetSends(key);
        send(ALICE, 5e6);
        vm.assertEq(left(), 90e6);
    }

    function test_aTransferToOneselfIsValidAndCounted() public {
        limits.sends = Rate(5, 1 hours);
        grant();
        send(owner, 5e6);
        send(key, NATIVE, owner, 0.25 ether);
        vm.assertEq(left(), 95e6);
        vm.assertEq(account.meter(key, NATIVE).left, 0.75 ether);
        vm.assertEq(account.standing(key).sends.left, 3);
    }

    function test_chargesATransferToOneselfWithNoSendCount() public {
        grant();
        send(owner, 5e6);
        vm.assertEq(left(), 95e6);
    }

    function test_chargesAFeeOnTop() public {
        grant();
        usdc.setFeeOnTop(1e6);
        vm.expectEmit(owner);
        emit I.Charged(key, ID, address(usdc), 1e6);
        send(ALICE, 10e6);
        vm.assertEq(left(), 89e6);
        expectOverCap(1e6, 0, START + 1 days);
        send(ALICE, 89e6);
    }

    function test_refusesATokenThatReturnsFalse() public {
        grant();
        usdc.setManner(Token.Manner.ReturnsFalse);
        expect(I.TokenReturnedFalse.selector, address(usdc));
        send(ALICE, 1);
        expect(I.TokenReturnedFalse.selector, address(usdc));
        send(owner, address(usdc), ALICE, 1);
    }

    function test_acceptsATokenThatReturnsNothing() public {
        grant();
        usdc.setManner(Token.Manner.Tether);
        send(ALICE, 7);
        vm.assertEq(usdc.balanceOf(ALICE), 7);
    }

    function test_refusesATokenWithNoCode() public {
        cap(BOB, 100);
        grant();
        expect(I.NoCode.selector, BOB);
        send(key, BOB, ALICE, 1);
        expect(I.NoCode.selector, BOB);
        send(owner, BOB, ALICE, 1);
    }

    function test_refusesATokenThatGivesNoBalance() public {
        address token = address(new Refuser());
        cap(token, 100);
        grant();
        expect(I.BalanceUnreadable.selector, token);
        send(key, token, ALICE, 1);
    }

    function test_refusesABalanceThatIsCutShortOrComesAsARevert() public {
        refuseScript(Scripted.Moment.BalanceBefore, false, new bytes(31));
        refuseScript(Scripted.Moment.BalanceBefore, true, abi.encode(10));
        refuseScript(Scripted.Moment.BalanceAfter, false, new bytes(31));
        refuseScript(Scripted.Moment.BalanceAfter, true, abi.encode(9));
    }

    function test_refusesATransferThatRevertsWithNothingOrWithTrue() public {
        refuseScript(Scripted.Moment.Transfer, true, "");
        refuseScript(Scripted.Moment.Transfer, true, abi.encode(true));
    }

    function refuseScript(Scripted.Moment moment, bool reverts, bytes memory answer) private {
        Scripted token = new Scripted();
        token.script(moment, reverts, answer);
        asOwner().revokeAll();
        cap(address(token), 100);
        grant();
        if (moment == Scripted.Moment.Transfer) expect(I.TransferFailed.selector, abi.encode(token, ALICE, answer));
        else expect(I.BalanceUnreadable.selector, address(token));
        send(key, address(token), ALICE, 1);
        limits.caps.pop();
    }

    function test_theNativeCoinIsNoTokenEvenWithCodeAtItsAddress() public {
        vm.etch(NATIVE, address(new Scripted()).code);
        Scripted(NATIVE).script(Scripted.Moment.BalanceBefore, false, abi.encode(10));
        grant();
        send(key, NATIVE, ALICE, 1);
        vm.assertEq(ALICE.balance, 1);
    }

    function test_passesOnWhyATransferFailed() public {
        grant();
        usdc.burn(owner, usdc.SUPPLY());
        bytes memory reason = abi.encodeWithSignature("ERC20InsufficientBalance(address,uint256,uint256)", owner, 0, 1);
        expect(I.TransferFailed.selector, abi.encode(usdc, ALICE, reason));
        send(ALICE, 1);

        address refuser = address(new Refuser());
        expect(I.TransferFailed.selector, abi.encode(NATIVE, refuser, abi.encodeWithSignature("Error(string)", "no")));
        send(key, NATIVE, refuser, 1);
    }

    function test_theOwnerHasNoLimits() public {
        asOwner().setDenied(ALICE, true);
        send(owner, address(dai), ALICE, 1e27);
        send(owner, NATIVE, ALICE, 100 ether);
        vm.assertEq(dai.balanceOf(ALICE), 1e27);
        vm.assertEq(ALICE.balance, 100 ether);
    }

    function test_logsTheSendForKeyAndOwnerAlike() public {
        grant();
        address[2] memory senders = [key, owner];
        for (uint256 i; i < 2; ++i) {
            vm.recordLogs();
            send(senders[i], address(usdc), ALICE, 2e6);
            Vm.Log memory log = vm.getRecordedLogs()[1];
            assert(log.emitter == owner);
            checkLog(log, senders[i]);
        }
    }

    function checkLog(Vm.Log memory log, address sender) internal view virtual {
        vm.assertEq(log.topics.length, 0);
        vm.assertEq(log.data, abi.encodePacked(sender, usdc, ALICE, uint192(2e6), ID));
    }
}

contract PayTest is TransferTests {
    function send(address sender, address token, address to, uint256 amount) internal override {
        vm.prank(sender);
        account.pay(token, to, amount, ID);
    }

    function test_refusesAmountsThatCouldOverflow() public {
        grant();
        pay(5);
        for (uint256 shift; shift < 230; ++shift) {
            expectOverCap(type(uint256).max >> shift, 100e6 - 5, START + 1 days);
            pay(type(uint256).max >> shift);
        }
    }
}

/// A key with code never takes the short way through `pay`.
contract PayByKeyWithCodeTest is PayTest {
    function setUp() public override {
        super.setUp();
        giveKeyCode();
    }
}

contract TransferInBatchTest is TransferTests {
    function send(address sender, address token, address to, uint256 amount) internal override {
        Call[] memory calls = new Call[](1);
        calls[0] = token == NATIVE ? Call(to, amount, "") : transfer(Token(token), to, amount);
        vm.prank(sender);
        account.execute(calls, 0, ID);
    }
}

contract PayManyTest is TransferTests {
    function send(address sender, address token, address to, uint256 amount) internal override {
        vm.prank(sender);
        account.payMany(token, row(to, amount));
    }

    function checkLog(Vm.Log memory log, address sender) internal view override {
        vm.assertEq(abi.encodePacked(log.topics), abi.encode(I.PaidMany.selector, sender, usdc));
        vm.assertEq(log.data, abi.encode(row(ALICE, 2e6)));
    }

    function test_chargesTheTotalAndCountsEachRow() public {
        limits.sends = Rate(3, 1 hours);
        grant();
        expectOverCap(110e6, 100e6, 0);
        asKey().payMany(address(usdc), bytes.concat(row(ALICE, 60e6), row(BOB, 50e6)));
        bytes memory rows = bytes.concat(row(ALICE, 10e6), row(BOB, 20e6));
        asKey().payMany(address(usdc), rows);
        vm.assertEq(usdc.balanceOf(BOB), 20e6);
        vm.assertEq(left(), 70e6);
        expect(I.SendsExceeded.selector, abi.encode(2, 1, START + 1 hours));
        asKey().payMany(address(usdc), rows);
    }

    function test_checksEveryRowsRecipient() public {
        limits.recipients = [ALICE];
        grant();
        expect(I.RecipientNotAllowed.selector, BOB);
        asKey().payMany(address(usdc), bytes.concat(row(ALICE, 1), row(BOB, 1)));
    }

    function test_refusesRowsThatAreMissingOrCutShort() public {
        grant();
        expect(I.BadRows.selector);
        asKey().payMany(address(usdc), "");
        expect(I.BadRows.selector);
        asKey().payMany(address(usdc), bytes.concat(row(ALICE, 1), hex"00"));
    }
}
