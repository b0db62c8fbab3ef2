// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {Base64} from "@openzeppelin/contracts/utils/Base64.sol";
import {P256} from "@openzeppelin/contracts/utils/cryptography/P256.sol";
import {Assertion, Call, IValetAccount as I, Order, Passkey, Size} from "../src/IValetAccount.sol";
import {ALICE, BOB, Fixture, ID, NATIVE, START, vm} from "./Fixture.sol";
import {Puppet, Refuser} from "./Mocks.sol";

contract PasskeysTest is Fixture {
    uint256 private constant SECRET = 0xface;
    bytes1 private constant PRESENT = 0x01;
    bytes1 private constant VERIFIED = 0x05;
    address private relayer = address(0x4e1a);
    Passkey private phone;
    Order private order;

    function setUp() public override {
        super.setUp();
        phone = passkey(SECRET);
        asOwner().addPasskey(phone);
        order = Order(abi.encodeCall(I.pay, (address(dai), ALICE, 7, ID)), START + 60, 0);
    }

    function test_actsAsTheOwner() public {
        Call[] memory calls = new Call[](2);
        calls[0] = Call(owner, 0, abi.encodeCall(I.grant, (key, limits, 0)));
        calls[1] = transfer(dai, ALICE, 7);
        order.data = abi.encodeCall(I.execute, (calls, 0, ID));
        relay(signed());
        vm.assertEq(dai.balanceOf(ALICE), 7);
        vm.assertEq(left(), 100e6);
    }

    function test_takesEitherFormOfASignatureButOnlyOnce() public {
        Assertion memory assertion = signed();
        assertion.s = bytes32(P256.N - uint256(assertion.s));
        relay(assertion);
        refuse(assertion);
        assertion.s = bytes32(P256.N - uint256(assertion.s));
        refuse(assertion);
        vm.assertEq(dai.balanceOf(ALICE), 7);
    }

    function test_refusesAnOrderAfterItsDeadline() public {
        Assertion memory assertion = signed();
        skip(61);
        expect(I.DeadlinePassed.selector, abi.encode(START + 60));
        relay(assertion);
    }

    function test_refusesAnOrderForAnotherChain() public {
        Assertion memory assertion = signed();
        vm.chainId(8453);
        refuse(assertion);
    }

    function test_refusesAnOrderForAnotherAccount() public {
        Assertion memory assertion = signed();
        (owner, account) = (BOB, delegate(BOB));
        asOwner().addPasskey(phone);
        refuse(assertion);
    }

    function test_refusesAnOrderFromBeforeAReset() public {
        Assertion memory assertion = signed();
        asOwner().reset();
        expect(I.UnknownPasskey.selector, abi.encode(phone.x));
        relay(assertion);
        asOwner().addPasskey(phone);
        refuse(assertion);
    }

    function test_refusesAnOrderThatWasChanged() public {
        Assertion memory assertion = signed();
        Order memory original = order;
        order.maxFee = 1;
        refuse(assertion);
        order = original;
        order.deadline += 1;
        refuse(assertion);
        order = original;
        order.data = abi.encodeCall(I.revokeAll, ());
        refuse(assertion);
    }

    function test_refusesAnotherSignerAnUnverifiedUserAndARegistration() public {
        refuse(sign(SECRET + 1, VERIFIED, "webauthn.get"));
        refuse(sign(SECRET, PRESENT, "webauthn.get"));
        refuse(sign(SECRET, VERIFIED, "webauthn.create"));
    }

    function test_refusesARemovedPasskey() public {
        asOwner().removePasskey(phone.x);
        Assertion memory assertion = signed();
        expect(I.UnknownPasskey.selector, abi.encode(phone.x));
        relay(assertion);
        expect(I.UnknownPasskey.selector, abi.encode(phone.x));
        asOwner().removePasskey(phone.x);
    }

    function test_survivesRevokeAll() public {
        asOwner().revokeAll();
        vm.assertEq(abi.encode(account.passkeys()[0]), abi.encode(phone));
    }

    function test_refusesBadPasskeysAndTooMany() public {
        expect(I.BadPasskey.selector, abi.encode(phone.x));
        asOwner().addPasskey(phone);
        expect(I.BadPasskey.selector, abi.encode(1));
        asOwner().addPasskey(Passkey("off the curve", bytes32(uint256(1)), bytes32(uint256(1))));
        for (uint256 i = 1; i <= 16; ++i) {
            Passkey memory another = passkey(i);
            if (i == 16) expect(I.TooMany.selector, abi.encode(Size.Passkeys, 16));
            asOwner().addPasskey(another);
        }
    }

    function test_passesOnWhyAnOrderFailed() public {
        order.data = abi.encodeCall(I.revoke, (key));
        Assertion memory assertion = signed();
        expect(I.UnknownKey.selector, key);
        relay(assertion);
    }

    function test_repaysNoMoreThanWasSigned() public {
        vm.txGasPrice(1 gwei);
        order.maxFee = 1000;
        relay(signed());
        vm.assertEq(relayer.balance, 1000);
    }

    function test_revokesThoughTheAccountCannotRepay() public {
        vm.deal(owner, 0);
        revokeAllByRelay();
    }

    function test_revokesThoughTheRelayerRefusesItsFee() public {
        relayer = address(new Refuser());
        revokeAllByRelay();
        vm.assertEq(owner.balance, 100 ether);
    }

    function test_noKeyActsInsideAnOrder() public {
        Puppet puppet = giveKeyCode();
        grant();
        puppet.prepare(owner, abi.encodeCall(I.pay, (address(usdc), BOB, 1, ID)));
        order.data = abi.encodeCall(I.pay, (NATIVE, key, 1, ID));
        relay(signed());
        vm.assertEq(puppet.answer(), abi.encodePacked(I.Reentered.selector));
    }

    function revokeAllByRelay() private {
        grant();
        vm.txGasPrice(1 gwei);
        (order.data, order.maxFee) = (abi.encodeCall(I.revokeAll, ()), 1 ether);
        relay(signed());
        vm.assertEq(account.keys().length, 0);
    }

    function passkey(uint256 secret) private pure returns (Passkey memory) {
        (uint256 x, uint256 y) = vm.publicKeyP256(secret);
        return Passkey("phone", bytes32(x), bytes32(y));
    }

    function signed() private view returns (Assertion memory) {
        return sign(SECRET, VERIFIED, "webauthn.get");
    }

    function sign(uint256 secret, bytes1 flags, string memory kind) private view returns (Assertion memory made) {
        made.clientDataJSON = string.concat('{"type":"', kind, '","challenge":"', challenge(), '"}');
        (made.typeIndex, made.challengeIndex) = (1, 11 + bytes(kind).length);
        made.authenticatorData = abi.encodePacked(sha256("localhost"), flags, uint32(0));
        bytes32 digest = sha256(abi.encodePacked(made.authenticatorData, sha256(bytes(made.clientDataJSON))));
        (made.r, made.s) = vm.signP256(secret, digest);
    }

    function challenge() private view returns (string memory) {
        bytes memory scope = abi.encode(keccak256("valetkey.order.1"), block.chainid, owner, account.passkeyCounter());
        bytes memory terms = abi.encode(order.deadline, order.maxFee, keccak256(order.data));
        return Base64.encodeURL(abi.encode(keccak256(bytes.concat(scope, terms))));
    }

    function relay(Assertion memory assertion) private {
        vm.prank(relayer);
        account.relay(order, phone.x, assertion);
    }

    function refuse(Assertion memory assertion) private {
        expect(I.BadSignature.selector);
        relay(assertion);
    }
}
