// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// @notice A stand-in for Lido's stETH on the local chain, written to its published ABI. It is not Lido's code.
/// @dev Holders own shares of the ether here. Every conversion rounds down, so a transfer or a stake can deliver a wei
/// or two less than its event says. There are no validators, fees, pauses, staking limits or permits.
contract StETH {
    string public constant name = "Liquid staked Ether (stand-in)";
    string public constant symbol = "stETH";
    uint8 public constant decimals = 18;

    address private immutable QUEUE;

    uint256 public getTotalShares;
    uint256 public getTotalPooledEther;
    mapping(address holder => uint256) public sharesOf;
    mapping(address holder => mapping(address spender => uint256)) public allowance;

    event Transfer(address indexed from, address indexed to, uint256 value);
    event TransferShares(address indexed from, address indexed to, uint256 sharesValue);
    event Approval(address indexed owner, address indexed spender, uint256 value);
    event Submitted(address indexed sender, uint256 amount, address referral);

    constructor(address queue) {
        QUEUE = queue;
    }

    receive() external payable {
        submit(address(0));
    }

    function submit(address referral) public payable returns (uint256 shares) {
        require(msg.value != 0, "ZERO_DEPOSIT");
        shares = getSharesByPooledEth(msg.value);
        sharesOf[msg.sender] += shares;
        getTotalShares += shares;
        getTotalPooledEther += msg.value;
        emit Submitted(msg.sender, msg.value, referral);
        emit Transfer(address(0), msg.sender, getPooledEthByShares(shares));
        emit TransferShares(address(0), msg.sender, shares);
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        emit Approval(msg.sender, spender, amount);
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        _move(msg.sender, to, amount, getSharesByPooledEth(amount));
        return true;
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        uint256 allowed = allowance[from][msg.sender];
        require(allowed >= amount, "ALLOWANCE_EXCEEDED");
        if (allowed != type(uint256).max) {
            allowance[from][msg.sender] = allowed - amount;
            emit Approval(from, msg.sender, allowed - amount);
        }
        _move(from, to, amount, getSharesByPooledEth(amount));
        return true;
    }

    function transferShares(address to, uint256 shares) external returns (uint256 amount) {
        amount = getPooledEthByShares(shares);
        _move(msg.sender, to, amount, shares);
    }

    /// @notice Not in Lido's ABI. Raises every balance, as its oracle's daily report does.
    function addRewards() external payable {
        getTotalPooledEther += msg.value;
    }

    /// @notice Not in Lido's ABI. Burns shares of the queue's and hands it the ether for them.
    function release(uint256 shares, uint256 amount) external {
        require(msg.sender == QUEUE, "ONLY_QUEUE");
        sharesOf[QUEUE] -= shares;
        getTotalShares -= shares;
        getTotalPooledEther -= amount;
        (bool sent,) = QUEUE.call{value: amount}("");
        require(sent, "QUEUE_REFUSED");
    }

    function totalSupply() external view returns (uint256) {
        return getTotalPooledEther;
    }

    function balanceOf(address holder) external view returns (uint256) {
        return getPooledEthByShares(sharesOf[holder]);
    }

    function getSharesByPooledEth(uint256 amount) public view returns (uint256) {
        return getTotalShares == 0 ? amount : amount * getTotalShares / getTotalPooledEther;
    }

    function getPooledEthByShares(uint256 shares) public view returns (uint256) {
        return getTotalShares == 0 ? shares : shares * getTotalPooledEther / getTotalShares;
    }

    function isStakingPaused() external pure returns (bool) {
        return false;
    }

    function getCurrentStakeLimit() external pure returns (uint256) {
        return type(uint256).max;
    }

    function _move(address from, address to, uint256 amount, uint256 shares) private {
        require(to != address(0), "TRANSFER_TO_ZERO_ADDR");
        require(to != address(this), "TRANSFER_TO_STETH_CONTRACT");
        require(sharesOf[from] >= shares, "BALANCE_EXCEEDED");
        sharesOf[from] -= shares;
        sharesOf[to] += shares;
        emit Transfer(from, to, amount);
        emit TransferShares(from, to, shares);
    }
}
