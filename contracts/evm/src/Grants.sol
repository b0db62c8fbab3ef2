// SPDX-License-Identifier: MIT
pragma solidity ^0.8.29;

import {EnumerableSet} from "@openzeppelin/contracts/utils/structs/EnumerableSet.sol";
import {Batches} from "./Batches.sol";
import {Cap, KeyView, Limits, Meter, Rate, Rule, Size, Standing} from "./IValetAccount.sol";
import {Payments} from "./Payments.sol";
import {Blob} from "./lib/Blob.sol";
import {Gauge, Gauges} from "./lib/Gauge.sol";
import {PackedRule, Packing} from "./lib/PackedRule.sol";
import {Rules} from "./lib/Rules.sol";
import {requireAtMost} from "./lib/Sizes.sol";
import {TermFields, Terms} from "./lib/Terms.sol";
import {Tally, Watch} from "./lib/Watch.sol";

/// How the owner grants, changes and revokes session keys, and how anyone reads them.
abstract contract Grants is Payments, Batches {
    using EnumerableSet for EnumerableSet.AddressSet;

    uint256 private constant MAX_KEYS = 256;
    uint256 private constant MAX_CAPS = 32;
    uint256 private constant MAX_RECIPIENTS = 256;

    function grant(address key, Limits calldata limits, uint256 float) external onlyOwner {
        require(key != address(0) && key != address(this), BadAddress(key));
        require(_granted[_epoch].add(key), AlreadyGranted(key));
        requireAtMost(_granted[_epoch].length(), MAX_KEYS, Size.Keys);
        Key storage record = _key(key);
        record.firstVersion = record.version = ++_lastVersion;
        record.recipients = address(0);
        emit Granted(key, limits.name);
        _setLimits(key, limits, float);
    }

    function adjust(address key, Limits calldata limits, uint256 float) external onlyOwner {
        _switchOff(key);
        emit Adjusted(key, limits.name);
        _setLimits(key, limits, float);
    }

    function resetSends(address key) external onlyOwner {
        _grantedKey(key).sends.forget();
        emit SendsReset(key);
    }

    function revoke(address key) external onlyOwner {
        _switchOff(key);
        _granted[_epoch].remove(key);
        emit Revoked(key);
    }

    function revokeAll() public onlyOwner {
        ++_epoch;
        emit RevokedAll();
    }

    function setDenied(address who, bool denied) external onlyOwner {
        if (denied) _denylist.add(who);
        else _denylist.remove(who);
        _hasDenylist = _denylist.length() != 0;
        emit DenylistChanged(who, denied);
    }

    function keys() external view returns (KeyView[] memory views) {
        address[] memory granted = _granted[_epoch].values();
        views = new KeyView[](granted.length);
        for (uint256 i; i < granted.length; ++i) {
            _describe(views[i], granted[i]);
        }
    }

    function standing(address key) external view returns (Standing memory state) {
        Key storage record = _key(key);
        if (record.validUntil == 0) return state;
        bool listed = record.recipients != address(0);
        return Standing(true, record.validFrom, record.validUntil, listed, record.sends.read(), record.gas.read());
    }

    function meter(address key, address token) external view returns (Meter memory) {
        return _cap(key, token).read();
    }

    function denylist() external view returns (address[] memory) {
        return _denylist.values();
    }

    function _grantedKey(address key) private view returns (Key storage record) {
        record = _key(key);
        require(record.validUntil != 0, UnknownKey(key));
    }

    /// `pay` reads a cap and nothing else of the key, so each cap is switched off too.
    function _switchOff(address key) private {
        Key storage record = _grantedKey(key);
        record.validUntil = 0;
        record.sends.switchOff();
        record.gas.switchOff();
        for (uint256 i; i < record.tokens.length; ++i) {
            _cap(key, record.tokens[i]).switchOff();
        }
        delete record.tokens;
    }

    /// Expects a key that is new or switched off.
    function _setLimits(address key, Limits calldata limits, uint256 float) private {
        (uint40 from, uint40 until) = (limits.validFrom, limits.validUntil);
        require(from < until, BadValidity(from, until));
        Key storage record = _key(key);
        record.name.write(limits.name);
        (record.validFrom, record.validUntil) = (from, until);
        _setRecipients(record, limits.recipients);

        bool counted = limits.sends.window != 0;
        Terms terms = TermFields.ofKey(from, until, record.version, record.recipients != address(0), counted);
        requireAtMost(limits.sends.amount, Gauges.MAX_UNITS, Size.Sends);
        if (counted) record.sends.set(terms, limits.sends, record.firstVersion);
        if (limits.gas.window != 0) record.gas.set(terms, limits.gas, record.firstVersion);
        _setCaps(key, terms, limits.caps);
        _setRules(record, limits.rules);
        // A key with code could refuse the float, and so block its own adjustment. It can still call `refill`.
        if (key.code.length == 0) _topUp(key, record.gas, float);
    }

    /// A changed list gets a new version, which voids the old entries at no cost.
    function _setRecipients(Key storage record, address[] calldata recipients) private {
        requireAtMost(recipients.length, MAX_RECIPIENTS, Size.Recipients);
        address blob = Blob.write(abi.encodePacked(recipients));
        if (blob == record.recipients) return;
        uint32 version = ++_lastVersion;
        (record.recipients, record.version) = (blob, version);
        for (uint256 i; i < recipients.length; ++i) {
            _recipients[_recipientId(version, recipients[i])] = true;
        }
    }

    function _setCaps(address key, Terms terms, Cap[] calldata caps) private {
        requireAtMost(caps.length, MAX_CAPS, Size.Caps);
        Key storage record = _key(key);
        for (uint256 i; i < caps.length; ++i) {
            address token = caps[i].token;
            require(token != address(this), BadAddress(token));
            Gauge storage cap = _cap(key, token);
            require(cap.terms.validUntil() == 0, DuplicateCap(token));
            cap.set(terms, caps[i].rate, record.firstVersion);
            record.tokens.push(token);
        }
    }

    /// Checks the rules as they were stored, which is how a batch will read them.
    function _setRules(Key storage record, Rule[] calldata rules) private {
        record.rules = Packing.write(rules);
        PackedRule first = Packing.open(record.rules);
        Tally[] memory watched = Watch.open(record.tokens, first);
        for (PackedRule rule = first; rule.exists(); rule = rule.next()) {
            Rules.check(rule, Watch.has(watched, rule.target()));
        }
    }

    function _describe(KeyView memory found, address key) private view {
        Key storage record = _key(key);
        Limits memory limits = found.limits;
        found.key = key;
        (limits.name, limits.validFrom, limits.validUntil) = (record.name.read(), record.validFrom, record.validUntil);
        found.sends = _readInto(limits.sends, record.sends);
        found.gas = _readInto(limits.gas, record.gas);
        limits.rules = Packing.open(record.rules).unpack();
        limits.recipients = Blob.readAddresses(record.recipients);
        uint256 count = record.tokens.length;
        (limits.caps, found.caps) = (new Cap[](count), new Meter[](count));
        for (uint256 i; i < count; ++i) {
            Cap memory cap = limits.caps[i];
            cap.token = record.tokens[i];
            found.caps[i] = _readInto(cap.rate, _cap(key, cap.token));
        }
    }

    function _readInto(Rate memory rate, Gauge storage gauge) private view returns (Meter memory state) {
        state = gauge.read();
        (rate.amount, rate.window) = (state.limit, state.window);
    }
}
