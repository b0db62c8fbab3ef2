from tests.actions.stage import AAVE, DAI, POOL, ROUTER, USDC, VAULT, held, refusal
from valetkey.devnet import scenes
from valetkey.devnet.protocols import shipped

BORROW = f"{AAVE}:borrow(address,uint256,uint256,uint16,address)"


def granting(wallet_method, *arguments, **terms):
    """The key's limits in words, and the warnings that the owner was shown."""
    shown = []
    key = wallet_method(*arguments, confirm=lambda run: not shown.extend(run.preview.warnings), **terms)
    return " ".join(key.limits), " ".join(shown)


def test_a_grant_names_its_protocols_and_the_edges_that_they_touch(sandbox):
    allow = ["Uniswap", "aave", "lido", VAULT, POOL]
    words, warnings = granting(sandbox.owner.grant, "bot", caps="1 ETH/24h", to="alice", allow=allow, calls=BORROW)
    for part in ("on Uniswap", "into Aave", "with Lido", f"vault {VAULT}", f"pool {POOL}", "wrap and unwrap ETH"):
        assert part in words
    assert words.count("It may call") == 1
    assert f"call borrow(address,uint256,uint256,uint16,address) of {AAVE}" in words
    for part in ("trade its cap away to anyone", "whole position in Aave", "needs a cap on WETH", "such as borrow"):
        assert part in warnings


def test_adjusting_replaces_clears_and_follows_the_caps(sandbox):
    owner, vault = sandbox.owner, sandbox.devnet.contracts.deploy("another vault", shipped("Vault"), USDC)
    owner.fund("100 DAI")
    bot = sandbox.grant(allow=["uniswap", "aave", vault], calls=BORROW)
    assert refusal(bot.execute, "swap 1 DAI to USDC").code == "POLICY_DENIED"
    words, _ = granting(owner.adjust, "bot", caps="10 DAI/24h")
    assert f"vault {vault}" in words
    bot.execute("swap 1 DAI to USDC and deposit 1 DAI into aave")

    words, _ = granting(owner.adjust, "bot", allow="aave")
    assert ("Aave" in words, "borrow" in words, "Uniswap" in words, "vault" in words) == (True, True, False, False)
    assert refusal(bot.execute, "swap 1 USDC to DAI").details["limit"] == "call"
    words, _ = granting(owner.adjust, "bot", calls="none")
    assert ("Aave" in words, "borrow" in words) == (True, False)
    assert "It may call no contract." in owner.adjust("bot", allow="none").limits


def test_an_adjustment_never_widens_a_plain_rule_into_a_protocol(sandbox):
    bot = sandbox.grant(calls=[f"{ROUTER}:refundETH()", f"{ROUTER}:unwrapWETH9(uint256,address)"])
    words, _ = granting(sandbox.owner.adjust, "bot", caps="200 USDC/24h")
    assert "Uniswap" not in words
    assert refusal(bot.execute, "swap 1 USDC to DAI").code == "POLICY_DENIED"
    assert held(sandbox, "USDC") == 1000


def test_rules_that_would_get_around_the_caps_are_refused(sandbox):
    unlisted = scenes.deploy_token(sandbox.devnet.contracts, "HIDDEN")
    for terms, words in [
        ({"calls": f"{DAI}:burn(uint256)"}, "is a token"),
        ({"calls": f"{unlisted}:burn(uint256)"}, "is a token"),
        ({"calls": f"{VAULT}:redeem"}, "is a token"),
        ({"calls": f"{sandbox.account}:revokeAll()"}, "account itself"),
        ({"calls": "alice:anything()"}, "no contract"),
        ({"calls": f"{ROUTER}:multicall(bytes[])"}, "may not be given"),
        ({"calls": f"{AAVE}:deposit"}, "Which function"),
        ({"calls": AAVE}, "a contract and a function"),
        ({"allow": "uniswapp"}, "Did you mean uniswap?"),
        ({"allow": "ens"}, "holds no deposits"),
        ({"allow": unlisted}, "no ERC-4626 vault"),
        ({"allow": ["aave", "none"]}, "cannot stand beside"),
    ]:
        assert words in str(refusal(sandbox.owner.grant, "bot", caps="1 USDC/24h", **terms)), terms
    assert sandbox.owner.keys().keys == ()


def test_a_plain_rule_and_an_allowance_on_an_unwatched_token_never_meet(sandbox):
    owner = sandbox.owner
    owner.execute("approve aave for 5 DAI")
    assert '--cap "0 DAI/24h"' in refusal(owner.grant, "bot", caps="1 USDC/24h", calls=BORROW).hint
    owner.grant("bot", caps=["1 USDC/24h", "0 DAI/24h"], calls=BORROW)
    assert "no cap on USDT" in refusal(owner.execute, "approve aave for 5 USDT").message
    owner.execute("approve aave for 6 DAI and approve uniswap for 5 USDT")


def test_a_denial_names_the_missing_cap_where_the_protocol_is_allowed(sandbox):
    bot = sandbox.grant(allow=["uniswap", "aave"])
    denial = refusal(bot.execute, "swap 0.1 ETH to USDC")
    assert (denial.details["limit"], denial.details["token"]) == ("no_cap", "ETH")
    sandbox.owner.adjust("bot", caps="1 ETH/24h")
    assert '--cap "0.1 WETH/24h"' in refusal(bot.execute, "deposit 0.1 ETH into aave").hint
    assert "--allow replaces" in refusal(bot.execute, "stake 0.1 ETH on lido").hint


def test_a_plain_rule_cannot_void_the_pins_of_an_allowed_protocol(sandbox):
    withdraw = "aave:withdraw(address,uint256,address)"
    assert "pay anyone" in refusal(sandbox.owner.grant, "bot", allow="aave", calls=withdraw).message
    _, warnings = granting(sandbox.owner.grant, "bot", caps="1 USDC/24h", allow="aave")
    assert "liquidation" in "".join(warnings)
    assert "pay anyone" in refusal(sandbox.owner.adjust, "bot", calls=withdraw).message
