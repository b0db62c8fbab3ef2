// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {Call, IValetAccount as I, Pin, Rate, Rule} from "../src/IValetAccount.sol";
import {ALICE, BOB, Fixture, ID, NATIVE, START, vm} from "./Fixture.sol";
import {ClearingFeeToken, Puppet, Refuser, Target, Token} from "./Mocks.sol";

contract Refunder {
    function refund() external payable {
        payable(msg.sender).transfer(msg.value);
    }
}

/// Call rules, and the ways around a cap that a batch opens.
contract BatchesTest is Fixture {
    Token private shares;

    function setUp() public override {
        super.setUp();
        shares = new Token(owner);
        allow(address(target), Target.pull.selector);
    }

    function test_chargesAnApprovalWholeAndLeavesNoAllowance() public {
        grant();
        vm.expectEmit(owner);
        emit I.Charged(key, ID, address(usdc), 30e6);
        vm.expectEmit(owner);
        emit I.Executed(key, ID);
        run(approve(usdc, address(target), 30e6), pull(usdc, 20e6));
        vm.assertEq(usdc.balanceOf(address(target)), 20e6);
        vm.assertEq(usdc.allowance(owner, address(target)), 0);
        vm.assertEq(left(), 70e6);
    }

    function test_approvesATokenThatWantsZeroFirst() public {
        grant();
        standingAllowance(usdc, 5);
        usdc.setManner(Token.Manner.Tether);
        run(approve(usdc, address(target), 30e6), pull(usdc, 20e6));
        vm.assertEq(usdc.allowance(owner, address(target)), 0);
    }

    function test_chargesWhatClearingAnAllowanceTakes() public {
        address token = address(new ClearingFeeToken(owner));
        cap(token, 100);
        grant();
        run(approve(Token(token), address(target), 1));
        vm.assertEq(account.meter(key, token).left, 93);
    }

    function test_oneTokensTrueIsNotTakenForTheNextOnesAnswer() public {
        key = owner;
        expect(I.NoCode.selector, BOB);
        run(transfer(usdc, ALICE, 1), transfer(Token(BOB), ALICE, 1));
    }

    function test_refusesAnApprovalOverTheCap() public {
        grant();
        expectOverCap(type(uint256).max, 100e6, 0);
        run(approve(usdc, address(target), type(uint256).max), approve(usdc, address(target), 2));
    }

    function test_refusesAnApprovalToAnyoneButARulesContract() public {
        grant();
        expect(I.SpenderNotAllowed.selector, abi.encode(usdc, BOB));
        run(approve(usdc, BOB, 1));
    }

    function test_refusesAnApprovalOfATokenWithNoCap() public {
        grant();
        expect(I.NoCap.selector, address(dai));
        run(approve(dai, address(target), 1));
    }

    function test_refusesAnApprovalThatReturnsFalse() public {
        grant();
        usdc.setManner(Token.Manner.ReturnsFalse);
        expect(I.TokenReturnedFalse.selector, address(usdc));
        run(approve(usdc, address(target), 1));
    }

    function test_refusesCallsThatNoRuleNames() public {
        grant();
        refuse(address(target), abi.encodeCall(Target.give, (usdc, 1)));
        refuse(address(new Target()), abi.encodeCall(Target.pull, (usdc, 1)));
        refuse(address(target), abi.encodeWithSignature("multicall(bytes[])", new bytes[](0)));
    }

    function test_refusesEveryOtherWayToMoveAToken() public {
        grant();
        refuse(address(usdc), abi.encodeCall(usdc.transferFrom, (owner, BOB, 1)));
        refuse(address(usdc), abi.encodeWithSignature("increaseAllowance(address,uint256)", target, 1));
        refuse(address(usdc), abi.encodeWithSignature("permit(address,address,uint256,uint256,uint8,bytes32,bytes32)"));
        refuse(address(usdc), abi.encodeWithSignature("transferAndCall(address,uint256)", BOB, 1));
    }

    function test_refusesATransferThatIsNotExactlyEncoded() public {
        grant();
        refuse(address(usdc), bytes.concat(transfer(usdc, BOB, 1).data, hex"00"));
        refuse(address(usdc), abi.encodePacked(usdc.transfer.selector, uint256(uint160(BOB)), uint248(1)));
        refuse(address(usdc), abi.encodeWithSelector(usdc.transfer.selector, 1 << 160 | uint256(uint160(BOB)), 1));
        refuse(NATIVE, transfer(usdc, BOB, 1).data);
        expect(I.CallNotAllowed.selector, abi.encode(usdc, usdc.transfer.selector));
        run(Call(address(usdc), 1, transfer(usdc, BOB, 1).data));
    }

    function test_aShortCallMeetsNoRuleForItsPaddedSelector() public {
        allow(address(target), 0x12000000);
        grant();
        refuse(address(target), hex"12");
    }

    function test_refusesCallsToTheAccount() public {
        grant();
        expect(I.SelfCall.selector);
        run(Call(owner, 0, abi.encodeCall(I.revokeAll, ())));
        expect(I.SelfCall.selector);
        run(approve(Token(owner), address(target), 0));
        expect(I.NoCap.selector, owner);
        run(transfer(Token(owner), BOB, 0));
    }

    function test_refusesEveryReentry() public {
        Puppet puppet = giveKeyCode();
        allow(address(target), Target.poke.selector);
        grant();
        usdc.setHook(key);
        bytes[4] memory attempts = [
            abi.encodeCall(I.pay, (address(usdc), BOB, 1, ID)),
            abi.encodeCall(I.payMany, (address(usdc), row(BOB, 1))),
            abi.encodeCall(I.execute, (new Call[](0), 0, ID)),
            abi.encodeCall(I.refill, (1))
        ];
        for (uint256 i; i < 4 * attempts.length; ++i) {
            puppet.prepare(owner, attempts[i / 4]);
            if (i % 4 == 0) pay(1);
            if (i % 4 == 1) asKey().payMany(NATIVE, row(key, 1));
            if (i % 4 == 2) run(Call(address(target), 0, abi.encodeCall(Target.poke, (puppet))));
            if (i % 4 == 3) asKey().refill(key.balance + 1);
            vm.assertEq(puppet.answer(), abi.encodePacked(I.Reentered.selector));
        }
    }

    function test_refusesADenylistedContractOrSpender() public {
        grant();
        asOwner().setDenied(address(target), true);
        expect(I.Denylisted.selector, address(target));
        run(pull(usdc, 0));
        expect(I.Denylisted.selector, address(target));
        run(approve(usdc, address(target), 1));
    }

    function test_chargesTheValueOfACall() public {
        grant();
        Call memory call = pull(usdc, 0);
        call.value = 0.75 ether;
        run(call);
        expect(I.CapExceeded.selector, abi.encode(NATIVE, 0.75 ether, 0.25 ether, START + 1 days));
        run(call);
        limits.caps.pop();
        adjust();
        expect(I.NoCap.selector, NATIVE);
        run(call);
        run(pull(usdc, 0));
    }

    function test_chargesTheValueOfACallThoughItComesBack() public {
        allow(address(new Refunder()), Refunder.refund.selector);
        grant();
        run(Call(limits.rules[1].target, 0.75 ether, abi.encodeCall(Refunder.refund, ())));
        vm.assertEq(account.meter(key, NATIVE).left, 0.25 ether);
    }

    function test_chargesAPullOnTheOwnersEarlierAllowance() public {
        grant();
        standingAllowance(usdc, 1000e6);
        run(pull(usdc, 70e6));
        expectOverCap(31e6, 30e6, START + 1 days);
        run(pull(usdc, 31e6));
    }

    function test_aCapOfZeroGuardsATokenWithAnEarlierAllowance() public {
        cap(address(dai), 0);
        grant();
        standingAllowance(dai, 1000);
        expect(I.CapExceeded.selector, abi.encode(dai, 1, 0, 0));
        run(pull(dai, 1));
    }

    function test_aWithdrawalHidesNoSpendAndRefillsNoCap() public {
        allow(address(target), Target.give.selector);
        grant();
        standingAllowance(usdc, 1000e6);
        Call memory give = Call(address(target), 0, abi.encodeCall(Target.give, (usdc, 500e6)));
        expectOverCap(500e6, 100e6, 0);
        run(give, pull(usdc, 500e6));
        run(pull(usdc, 40e6), give);
        vm.assertEq(left(), 60e6);
    }

    function test_aPositionTurnsBackIntoTheAccountsFundsOnly() public {
        allowRedeeming();
        grant();
        run(redeem(500e6, owner));
        vm.assertEq(usdc.balanceOf(owner), usdc.SUPPLY() + 500e6);
        vm.assertEq(left(), 100e6);
        expect(I.ArgumentsNotAllowed.selector, abi.encode(target, Target.redeem.selector));
        run(redeem(1, BOB));
    }

    function test_aPositionLeavesByNoOtherCall() public {
        allowRedeeming();
        grant();
        expect(I.NoCap.selector, address(shares));
        run(transfer(shares, BOB, 1));
        expect(I.NoCap.selector, address(shares));
        run(approve(shares, address(target), 1), pull(shares, 1));
    }

    function test_aPositionMayBeApprovedToItsOwnRuleOnly() public {
        Target other = new Target();
        allowRedeeming();
        allow(address(other), Target.pull.selector);
        grant();
        run(approve(shares, address(target), 1e20), redeem(5, owner));
        vm.assertEq(shares.allowance(owner, address(target)), 0);
        expect(I.NoCap.selector, address(shares));
        run(approve(shares, address(other), 1));
    }

    function test_unwrapsWithTheGasThatWethPassesOn() public {
        vm.deal(address(shares), 5 ether);
        allow(address(shares), Token.withdraw.selector).position = address(shares);
        grant();
        run(Call(address(shares), 0, abi.encodeCall(Token.withdraw, (5 ether))));
        vm.assertEq(owner.balance, 105 ether);
    }

    function test_pinsFollowOffsetsInDynamicCalldata() public {
        Rule storage rule = allow(address(target), Target.swap.selector);
        rule.pins.push(pin(4, address(32)));
        rule.pins.push(pin(68, owner));
        grant();
        run(swap("", owner));
        // The pinned word is in its place, but the offset sends the target to another receiver.
        bytes memory decoy = abi.encodeWithSelector(Target.swap.selector, 96, 0, owner, 64, BOB, 0);
        expect(I.ArgumentsNotAllowed.selector, abi.encode(target, Target.swap.selector));
        run(Call(address(target), 0, decoy));
    }

    function test_anyOneRuleWithMaskedPinsWillDo() public {
        bytes32 mask = bytes20(type(uint160).max);
        allow(address(target), Target.swap.selector).pins.push(Pin(132, mask, bytes20(ALICE)));
        allow(address(target), Target.swap.selector).pins.push(Pin(132, mask, bytes20(BOB)));
        grant();
        run(swap(abi.encodePacked(ALICE, uint24(500)), owner), swap(abi.encodePacked(BOB, uint24(100)), owner));
        expect(I.ArgumentsNotAllowed.selector, abi.encode(target, Target.swap.selector));
        run(swap(abi.encodePacked(key, uint24(500)), owner));
    }

    function test_aPinPastTheEndOfTheCallIsNotMet() public {
        allow(address(target), Target.give.selector).pins.push(pin(37, address(0)));
        grant();
        expect(I.ArgumentsNotAllowed.selector, abi.encode(target, Target.give.selector));
        run(Call(address(target), 0, abi.encodeCall(Target.give, (usdc, 0))));
    }

    function test_countsEachTransferAndABatchWithNoneAsOne() public {
        limits.sends = Rate(3, 1 hours);
        grant();
        run(transfer(usdc, ALICE, 1), Call(BOB, 1, ""));
        run(pull(usdc, 0), pull(usdc, 0));
        expect(I.SendsExceeded.selector, abi.encode(1, 0, START + 1 hours));
        run(pull(usdc, 0));
    }

    function test_aDeadlineBindsKeyAndOwner() public {
        grant();
        asKey().execute(new Call[](0), START, ID);
        expect(I.DeadlinePassed.selector, abi.encode(START - 1));
        asKey().execute(new Call[](0), START - 1, ID);
        expect(I.DeadlinePassed.selector, abi.encode(START - 1));
        asOwner().execute(new Call[](0), START - 1, ID);
    }

    function test_refusesATargetWithNoCode() public {
        allow(BOB, 0x12345678);
        grant();
        expect(I.NoCode.selector, BOB);
        run(Call(BOB, 0, hex"12345678"));
    }

    function test_saysWhichCallFailedAndWhy() public {
        address refuser = address(new Refuser());
        allow(refuser, 0x12345678);
        grant();
        expect(I.CallFailed.selector, abi.encode(1, refuser, abi.encodeWithSignature("Error(string)", "no")));
        run(transfer(usdc, ALICE, 1), Call(refuser, 0, hex"12345678"));
    }

    function test_theOwnerMayCallAnythingAndLeaveAnAllowance() public {
        key = owner;
        run(approve(dai, BOB, 7), Call(owner, 0, abi.encodeCall(I.setDenied, (ALICE, true))));
        vm.assertEq(dai.allowance(owner, BOB), 7);
        vm.assertEq(account.denylist().length, 1);
    }

    function refuse(address to, bytes memory data) private {
        expect(I.CallNotAllowed.selector, abi.encode(to, bytes4(data)));
        run(Call(to, 0, data));
    }

    function standingAllowance(Token token, uint256 amount) private {
        vm.prank(owner);
        token.approve(address(target), amount);
    }

    function allowRedeeming() private {
        Rule storage rule = allow(address(target), Target.redeem.selector);
        rule.position = address(shares);
        rule.pins.push(pin(100, owner));
    }

    function redeem(uint256 amount, address receiver) private view returns (Call memory) {
        return Call(address(target), 0, abi.encodeCall(Target.redeem, (shares, usdc, amount, receiver)));
    }

    function swap(bytes memory path, address receiver) private view returns (Call memory) {
        return Call(address(target), 0, abi.encodeCall(Target.swap, (Target.Route(path, receiver))));
    }
}
