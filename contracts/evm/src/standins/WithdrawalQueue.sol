// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {EnumerableSet} from "@openzeppelin/contracts/utils/structs/EnumerableSet.sol";
import {StETH} from "./StETH.sol";

/// @notice A stand-in for Lido's withdrawal queue on the local chain, written to its published ABI. It is not Lido's code.
/// @dev Lido's oracle finalizes requests after some days. Here a request is final one day after it is made.
/// A request emits ERC-721's events, as Lido's does, but cannot be transferred.
contract WithdrawalQueue {
    using EnumerableSet for EnumerableSet.UintSet;

    struct WithdrawalRequestStatus {
        uint256 amountOfStETH;
        uint256 amountOfShares;
        address owner;
        uint256 timestamp;
        bool isFinalized;
        bool isClaimed;
    }

    uint256 public constant MIN_STETH_WITHDRAWAL_AMOUNT = 100;
    uint256 public constant MAX_STETH_WITHDRAWAL_AMOUNT = 1000 ether;
    uint256 private constant WAIT = 1 days;
    /// @dev Lido looks a request's share price up by a hint into its checkpoints. Here there is one.
    uint256 private constant CHECKPOINT = 1;

    StETH public immutable STETH;

    uint256 public getLastRequestId;
    mapping(uint256 id => WithdrawalRequestStatus) private _requests;
    mapping(address owner => EnumerableSet.UintSet) private _unclaimed;

    event WithdrawalRequested(
        uint256 indexed requestId,
        address indexed requestor,
        address indexed owner,
        uint256 amountOfStETH,
        uint256 amountOfShares
    );
    event WithdrawalClaimed(
        uint256 indexed requestId, address indexed owner, address indexed receiver, uint256 amountOfETH
    );
    event Transfer(address indexed from, address indexed to, uint256 indexed tokenId);

    error RequestAmountTooSmall(uint256 amount);
    error RequestAmountTooLarge(uint256 amount);
    error InvalidRequestId(uint256 id);
    error RequestNotFoundOrNotFinalized(uint256 id);
    error RequestAlreadyClaimed(uint256 id);
    error NotOwner(address sender, address owner);
    error InvalidHint(uint256 hint);
    error ArraysLengthMismatch(uint256 first, uint256 second);
    error ZeroRecipient();
    error CantSendValueRecipientMayHaveReverted();

    constructor(StETH steth) {
        STETH = steth;
    }

    receive() external payable {
        require(msg.sender == address(STETH));
    }

    /// @param owner Who may claim. Zero means the caller.
    function requestWithdrawals(uint256[] calldata amounts, address owner) external returns (uint256[] memory ids) {
        if (owner == address(0)) owner = msg.sender;
        ids = new uint256[](amounts.length);
        for (uint256 i; i < amounts.length; ++i) {
            ids[i] = _request(amounts[i], owner);
        }
    }

    function claimWithdrawal(uint256 id) external {
        _claim(id, CHECKPOINT, msg.sender);
    }

    function claimWithdrawals(uint256[] calldata ids, uint256[] calldata hints) external {
        claimWithdrawalsTo(ids, hints, msg.sender);
    }

    function claimWithdrawalsTo(uint256[] calldata ids, uint256[] calldata hints, address recipient) public {
        if (recipient == address(0)) revert ZeroRecipient();
        if (ids.length != hints.length) revert ArraysLengthMismatch(ids.length, hints.length);
        for (uint256 i; i < ids.length; ++i) {
            _claim(ids[i], hints[i], recipient);
        }
    }

    /// @notice The owner's unclaimed requests, in no order.
    function getWithdrawalRequests(address owner) external view returns (uint256[] memory) {
        return _unclaimed[owner].values();
    }

    function getWithdrawalStatus(uint256[] calldata ids) external view returns (WithdrawalRequestStatus[] memory all) {
        all = new WithdrawalRequestStatus[](ids.length);
        for (uint256 i; i < ids.length; ++i) {
            all[i] = _status(ids[i]);
        }
    }

    function getClaimableEther(uint256[] calldata ids, uint256[] calldata hints)
        external
        view
        returns (uint256[] memory amounts)
    {
        amounts = new uint256[](ids.length);
        for (uint256 i; i < ids.length; ++i) {
            WithdrawalRequestStatus memory request = _status(ids[i]);
            if (!request.isFinalized || request.isClaimed) continue;
            if (hints[i] != CHECKPOINT) revert InvalidHint(hints[i]);
            amounts[i] = request.amountOfStETH;
        }
    }

    function findCheckpointHints(uint256[] calldata ids, uint256, uint256)
        external
        view
        returns (uint256[] memory hints)
    {
        hints = new uint256[](ids.length);
        for (uint256 i; i < ids.length; ++i) {
            hints[i] = _status(ids[i]).isFinalized ? CHECKPOINT : 0;
        }
    }

    function getLastCheckpointIndex() external pure returns (uint256) {
        return CHECKPOINT;
    }

    function _request(uint256 amount, address owner) private returns (uint256 id) {
        if (amount < MIN_STETH_WITHDRAWAL_AMOUNT) revert RequestAmountTooSmall(amount);
        if (amount > MAX_STETH_WITHDRAWAL_AMOUNT) revert RequestAmountTooLarge(amount);
        require(STETH.transferFrom(msg.sender, address(this), amount));
        uint256 shares = STETH.getSharesByPooledEth(amount);
        id = ++getLastRequestId;
        _requests[id] = WithdrawalRequestStatus(amount, shares, owner, block.timestamp, false, false);
        _unclaimed[owner].add(id);
        emit WithdrawalRequested(id, msg.sender, owner, amount, shares);
        emit Transfer(address(0), owner, id);
    }

    function _claim(uint256 id, uint256 hint, address recipient) private {
        WithdrawalRequestStatus memory request = _status(id);
        if (!request.isFinalized) revert RequestNotFoundOrNotFinalized(id);
        if (request.isClaimed) revert RequestAlreadyClaimed(id);
        if (request.owner != msg.sender) revert NotOwner(msg.sender, request.owner);
        if (hint != CHECKPOINT) revert InvalidHint(hint);
        _requests[id].isClaimed = true;
        _unclaimed[msg.sender].remove(id);
        STETH.release(request.amountOfShares, request.amountOfStETH);
        (bool sent,) = recipient.call{value: request.amountOfStETH}("");
        if (!sent) revert CantSendValueRecipientMayHaveReverted();
        emit WithdrawalClaimed(id, msg.sender, recipient, request.amountOfStETH);
        emit Transfer(msg.sender, address(0), id);
    }

    function _status(uint256 id) private view returns (WithdrawalRequestStatus memory request) {
        if (id == 0 || id > getLastRequestId) revert InvalidRequestId(id);
        request = _requests[id];
        request.isFinalized = block.timestamp >= request.timestamp + WAIT;
    }
}
