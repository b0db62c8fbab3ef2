// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {IERC1271} from "@openzeppelin/contracts/interfaces/IERC1271.sol";
import {ERC1155} from "@openzeppelin/contracts/token/ERC1155/ERC1155.sol";
import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";
import {Fixture, OWNER_SECRET, vm} from "./Fixture.sol";

contract Nft is ERC721("NFT", "NFT") {
    constructor(address to) {
        _safeMint(to, 1);
    }
}

contract MultiToken is ERC1155("") {
    constructor(address to) {
        _mint(to, 1, 5, "");
        _mintBatch(to, new uint256[](2), new uint256[](2), "");
    }
}

/// What the account does as an address.
contract AccountTest is Fixture {
    bytes32 private constant HASH = keccak256("a permit");

    function test_receivesCoinsWithAnyDataOrTheLeastGas() public {
        (bool accepted,) = owner.call{value: 1}("for the rent");
        assert(accepted);
        (accepted,) = owner.call{value: 1, gas: 0}("");
        assert(accepted);
        vm.assertEq(owner.balance, 100 ether + 2);
    }

    function test_receivesNfts() public {
        assert(new Nft(owner).ownerOf(1) == owner);
        vm.assertEq(new MultiToken(owner).balanceOf(owner, 1), 5);
    }

    function test_onlyTheOwnerSignsForTheAccount() public {
        key = vm.addr(0x5e55);
        grant();
        assert(IERC1271(owner).isValidSignature(HASH, signature(OWNER_SECRET)) == IERC1271.isValidSignature.selector);
        assert(IERC1271(owner).isValidSignature(HASH, signature(0x5e55)) == 0xffffffff);
        assert(IERC1271(owner).isValidSignature(HASH, new bytes(65)) == 0xffffffff);
        assert(IERC1271(owner).isValidSignature(HASH, "") == 0xffffffff);
    }

    function test_fitsTheCodeSizeLimit() public view {
        vm.assertLe(implementation.code.length, 24_576);
    }

    function signature(uint256 secret) private pure returns (bytes memory) {
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(secret, HASH);
        return abi.encodePacked(r, s, v);
    }
}
