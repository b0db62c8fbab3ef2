// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

/// An ERC-20 that a test can make misbehave.
contract Token is ERC20("Token", "TOKEN") {
    enum Manner {
        Standard,
        ReturnsFalse,
        /// Returns nothing, and sets an allowance only from zero.
        Tether
    }

    uint256 public constant SUPPLY = 1e30;
    address private immutable holder;
    Manner private manner;
    uint256 private feeOnTop;
    address private hook;
    /// All that ever left the first holder.
    uint256 public lost;

    constructor(address holder_) {
        holder = holder_;
        _mint(holder, SUPPLY);
    }

    function setManner(Manner manner_) external {
        manner = manner_;
    }

    function setFeeOnTop(uint256 fee) external {
        feeOnTop = fee;
    }

    function setHook(address hook_) external {
        hook = hook_;
    }

    function mint(address to, uint256 amount) external {
        _mint(to, amount);
    }

    /// As an issuer can, or a pool with its own shares.
    function burn(address from, uint256 amount) external {
        _burn(from, amount);
    }

    /// Has the selector of WETH's.
    function withdraw(uint256 amount) external {
        _burn(msg.sender, amount);
        payable(msg.sender).transfer(amount);
    }

    function transfer(address to, uint256 amount) public override returns (bool) {
        if (manner == Manner.ReturnsFalse) return false;
        super.transfer(to, amount);
        if (feeOnTop != 0) _burn(msg.sender, feeOnTop);
        if (hook != address(0)) Puppet(payable(hook)).act();
        return answer();
    }

    function approve(address spender, uint256 amount) public override returns (bool) {
        if (manner == Manner.ReturnsFalse) return false;
        require(manner != Manner.Tether || amount == 0 || allowance(msg.sender, spender) == 0);
        super.approve(spender, amount);
        return answer();
    }

    function answer() private view returns (bool) {
        if (manner != Manner.Tether) return true;
        assembly {
            return(0, 0)
        }
    }

    function _update(address from, address to, uint256 amount) internal override {
        if (from == holder && to != holder) lost += amount;
        super._update(from, to, amount);
    }
}

/// A protocol that does whatever its caller asks.
contract Target {
    function pull(Token token, uint256 amount) external payable {
        token.transferFrom(msg.sender, address(this), amount);
    }

    function give(Token token, uint256 amount) external {
        token.mint(msg.sender, amount);
    }

    function seize(Token token, uint256 amount) external {
        token.burn(msg.sender, amount);
    }

    function redeem(Token shares, Token asset, uint256 amount, address receiver) external {
        shares.burn(msg.sender, amount);
        asset.mint(receiver, amount);
    }

    struct Route {
        bytes path;
        address receiver;
    }

    function swap(Route calldata) external payable {}

    function poke(Puppet puppet) external {
        puppet.act();
    }
}

/// Makes one prepared call when it is poked or paid, and keeps the answer.
contract Puppet {
    address private to;
    bytes private data;
    bytes public answer;

    function prepare(address to_, bytes calldata data_) external {
        (to, data, answer) = (to_, data_, "");
    }

    function act() public {
        address callee = to;
        if (callee == address(0)) return;
        to = address(0);
        (, answer) = callee.call(data);
    }

    receive() external payable {
        act();
    }
}

/// A token that gives whatever bytes a test chooses, as an answer or as a revert.
contract Scripted {
    enum Moment {
        BalanceBefore,
        Transfer,
        BalanceAfter
    }

    mapping(Moment => bytes) private answers;
    mapping(Moment => bool) private reverts;
    bool private sent;

    constructor() {
        answers[Moment.BalanceBefore] = abi.encode(10);
        answers[Moment.BalanceAfter] = abi.encode(9);
    }

    function script(Moment moment, bool reverts_, bytes calldata answer) external {
        (reverts[moment], answers[moment]) = (reverts_, answer);
    }

    fallback(bytes calldata) external returns (bytes memory answer) {
        Moment moment = sent ? Moment.BalanceAfter : Moment.BalanceBefore;
        if (msg.sig == ERC20.transfer.selector) (moment, sent) = (Moment.Transfer, true);
        answer = answers[moment];
        if (!reverts[moment]) return answer;
        assembly {
            revert(add(answer, 32), mload(answer))
        }
    }
}

/// Takes a fee whenever an allowance is cleared.
contract ClearingFeeToken is ERC20("Token", "TOKEN") {
    constructor(address holder) {
        _mint(holder, 1000);
    }

    function approve(address spender, uint256 amount) public override returns (bool) {
        if (amount == 0) _burn(msg.sender, 7);
        return super.approve(spender, amount);
    }
}

contract Refuser {
    fallback() external payable {
        revert("no");
    }
}
