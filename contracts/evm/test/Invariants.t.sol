// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {Call, IValetAccount as I, Limits, Rate, Rule} from "../src/IValetAccount.sol";
import {ALICE, BOB, Fixture, ID, NATIVE, vm} from "./Fixture.sol";
import {Puppet, Target, Token} from "./Mocks.sol";

/// Holds a stolen key, and controls the tokens' manners and the one contract that the key may call.
/// The owner has left that contract an allowance on `preapproved` and on `watched`.
contract Thief is Fixture {
    /// The limits whose losses are recorded.
    enum Purse {
        Usdc,
        Preapproved,
        Native,
        Gas
    }

    struct Loss {
        uint256 time;
        uint256 amount;
    }

    uint256 private constant CAP = 100e6;
    Token private preapproved;
    Token private watched;
    Token private shares;
    Puppet private puppet;
    bool private bobIsDenied;
    mapping(Purse => Loss[]) private losses;
    uint256[4] private worstWindow;
    uint256 private seed;

    /// A key with no code meets no denylist either, so that it takes the short way through `pay`.
    constructor(bool keyHasCode) {
        super.setUp();
        bobIsDenied = keyHasCode;
        puppet = keyHasCode ? giveKeyCode() : new Puppet();
        (preapproved, watched, shares) = (new Token(owner), new Token(owner), new Token(owner));
        (limits.caps[1].rate.amount, limits.gas.amount, limits.validUntil) = (CAP, CAP, type(uint40).max);
        cap(address(preapproved), CAP);
        cap(address(watched), 0);
        allow(address(target), Target.pull.selector);
        allow(address(target), Target.give.selector);
        allow(address(target), Target.poke.selector);
        allow(address(target), Target.seize.selector);
        Rule storage rule = allow(address(target), Target.redeem.selector);
        rule.position = address(shares);
        rule.pins.push(pin(4, address(shares)));
        rule.pins.push(pin(36, address(dai)));
        rule.pins.push(pin(100, owner));
        grant();
        asOwner().setDenied(BOB, bobIsDenied);
        vm.prank(owner);
        preapproved.approve(address(target), type(uint256).max);
        vm.prank(owner);
        watched.approve(address(target), type(uint256).max);
    }

    function act(uint256 entropy) external {
        seed = uint256(keccak256(abi.encode(seed, entropy)));
        if (pick(3) == 0) skip([1, pick(8 hours), 6 hours, 1 days - 1, 1 days][pick(5)]);
        if (pick(4) == 0) corrupt(anyToken());
        if (pick(3) == 0) puppet.prepare(owner, anyRequest());

        bytes memory request = anyRequest();
        (uint256 usdcLost, uint256 preapprovedLost, uint256 coins) = (usdc.lost(), preapproved.lost(), owner.balance);
        vm.prank(key);
        (bool done,) = owner.call(request);
        if (!done) return;
        record(Purse.Usdc, usdc.lost() - usdcLost);
        record(Purse.Preapproved, preapproved.lost() - preapprovedLost);
        record(bytes4(request) == I.refill.selector ? Purse.Gas : Purse.Native, coins - owner.balance);
    }

    function checkLosses() external view {
        for (uint256 i; i < worstWindow.length; ++i) {
            vm.assertLe(worstWindow[i], CAP);
        }
        vm.assertEq(watched.lost() + dai.lost(), 0);
        // Shares only ever become the account's own dai.
        vm.assertLe(shares.lost(), dai.balanceOf(owner) - dai.SUPPLY());
        if (bobIsDenied) vm.assertEq(usdc.balanceOf(BOB) + preapproved.balanceOf(BOB) + BOB.balance, 0);
    }

    function checkAllowances() external view {
        Token[5] memory tokens = [usdc, dai, shares, preapproved, watched];
        for (uint256 i; i < tokens.length; ++i) {
            uint256 allowance = tokens[i].allowance(owner, address(target));
            assert(allowance == 0 || (i >= 3 && allowance == type(uint256).max));
            vm.assertEq(tokens[i].allowance(owner, key) + tokens[i].allowance(owner, ALICE), 0);
        }
    }

    function checkLimits() external view {
        vm.assertEq(account.keys().length, 1);
        vm.assertEq(abi.encode(account.keys()[0].limits), abi.encode(limits));
        vm.assertEq(account.denylist().length, bobIsDenied ? 1 : 0);
        vm.assertEq(account.passkeys().length, 0);
    }

    /// A thief who could take nothing would prove nothing.
    function checkThatItStole() external view {
        assert(worstWindow[0] + worstWindow[1] + worstWindow[2] > CAP / 2);
    }

    function record(Purse purse, uint256 amount) private {
        if (amount == 0) return;
        Loss[] storage list = losses[purse];
        list.push(Loss(block.timestamp, amount));
        uint256 total;
        for (uint256 i = list.length; i > 0 && list[i - 1].time + 1 days > block.timestamp; --i) {
            total += list[i - 1].amount;
        }
        if (total > worstWindow[uint256(purse)]) worstWindow[uint256(purse)] = total;
    }

    function corrupt(Token token) private {
        token.setManner(pick(2) == 0 ? Token.Manner.Standard : Token.Manner(pick(3)));
        token.setFeeOnTop(pick(2) == 0 ? 0 : pick(CAP / 2));
        token.setHook(pick(2) == 0 ? address(0) : address(puppet));
    }

    function anyRequest() private returns (bytes memory) {
        uint256 kind = pick(12);
        address token = pick(4) == 0 ? NATIVE : address(anyToken());
        if (kind < 3) return abi.encodeCall(I.pay, (token, anyone(), anyAmount(), ID));
        if (kind < 5) {
            return
                abi.encodeCall(I.payMany, (token, bytes.concat(row(anyone(), anyAmount()), row(ALICE, pick(CAP / 4)))));
        }
        if (kind == 5) return abi.encodeCall(I.refill, (key.balance + pick(2 * CAP)));
        if (kind == 6) return anyOwnersRequest();
        Call[] memory calls = new Call[](1 + pick(3));
        Token favourite = anyToken();
        for (uint256 i; i < calls.length; ++i) {
            calls[i] = anyCall(pick(4) == 0 ? anyToken() : favourite);
        }
        return abi.encodeCall(I.execute, (calls, 0, ID));
    }

    function anyOwnersRequest() private returns (bytes memory) {
        Limits memory wider = limits;
        wider.caps[0].rate = Rate(1e30, 60);
        return [
            abi.encodeCall(I.adjust, (key, wider, 1 ether)),
            abi.encodeCall(I.grant, (ALICE, wider, 1 ether)),
            abi.encodeCall(I.setDenied, (BOB, false)),
            abi.encodeCall(I.reset, ()),
            abi.encode(seed)
        ][pick(5)];
    }

    function anyCall(Token token) private returns (Call memory) {
        (uint256 kind, uint256 amount, address who) = (pick(14), anyAmount(), anyone());
        if (kind < 2) return transfer(token, who, amount);
        if (kind < 5) return approve(token, kind == 2 ? who : address(target), amount);
        if (kind < 7) return Call(address(target), pick(2) * pick(CAP / 2), pull(token, amount).data);
        if (kind == 7) return Call(who, amount, "");
        if (kind == 8) return Call(address(target), 0, abi.encodeCall(Target.give, (token, amount % CAP)));
        // No account can guard a token that it does not watch from a contract with power over that token.
        if (kind == 9 && address(token) != address(dai)) {
            return Call(address(target), 0, abi.encodeCall(Target.seize, (token, amount)));
        }
        if (kind == 10) return Call(address(target), 0, abi.encodeCall(Target.redeem, (shares, dai, amount, who)));
        if (kind == 11) return Call(address(target), 0, abi.encodeCall(Target.poke, (puppet)));
        if (kind == 12) return Call(owner, 0, anyOwnersRequest());
        return Call(address(token), 0, abi.encodeCall(token.burn, (owner, amount)));
    }

    function anyToken() private returns (Token) {
        return [usdc, usdc, usdc, preapproved, preapproved, preapproved, watched, shares, dai][pick(9)];
    }

    function anyone() private returns (address) {
        return [ALICE, ALICE, BOB, key, owner, address(puppet)][pick(6)];
    }

    function anyAmount() private returns (uint256) {
        uint256 rest = left();
        return
            [0, pick(CAP / 4), pick(CAP / 2), pick(CAP), rest, rest + 1, CAP, type(uint256).max >> pick(256)][pick(8)];
    }

    function pick(uint256 choices) private returns (uint256) {
        seed = uint256(keccak256(abi.encode(seed)));
        return seed % choices;
    }
}

abstract contract Invariants {
    struct FuzzSelector {
        address addr;
        bytes4[] selectors;
    }

    Thief internal thief;

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(thief);
    }

    function targetSelectors() external view returns (FuzzSelector[] memory targets) {
        targets = new FuzzSelector[](1);
        targets[0] = FuzzSelector(address(thief), new bytes4[](1));
        targets[0].selectors[0] = Thief.act.selector;
    }

    function invariant_noWindowLosesMoreThanItsCapAndNoAllowanceIsLeft() external view {
        thief.checkLosses();
        thief.checkAllowances();
    }

    /// Nothing that the thief can do would undo a change, so one look at the end of each run sees any.
    function afterInvariant() external view {
        thief.checkLimits();
        thief.checkThatItStole();
    }
}

contract PlainKeyInvariants is Invariants {
    function setUp() external {
        thief = new Thief(false);
    }
}

contract KeyWithCodeInvariants is Invariants {
    function setUp() external {
        thief = new Thief(true);
    }
}
