from decimal import Decimal

from tests.faults.proxy import Proxy
from tests.wallet.support import only_key, refused


def test_the_owner_reads_the_limits_before_anything_is_signed(sandbox):
    shown = []
    with refused("CANCELLED"):
        sandbox.owner.grant("bot", caps=["100 USDC/24h"], to=["alice"], confirm=lambda run: shown.append(run))
    words = " ".join(shown[0].preview.notes)
    for part in ("100 USDC in any 24h", sandbox.alice, "1 ETH in any 24h for gas", "float of 0.25 ETH", "until"):
        assert part in words
    assert sandbox.owner.keys().keys == ()
    assert not list((sandbox.home / "vault").glob("key-*"))


def test_bad_terms_name_their_cause(sandbox):
    for terms, cause in [
        ({}, "needs a cap"),
        ({"caps": ["100 USDC"]}, "not a limit"),
        ({"caps": ["100 USDC/fortnight"]}, "length of time"),
        ({"caps": ["1 USDC/24h", "2 usdc/1h"]}, "only one cap"),
        ({"caps": ["1 USDC/24h"], "gas": "1 USDC/24h"}, "paid in ETH"),
        ({"caps": ["1 USDC/24h"], "expires": "2001-01-01"}, "too soon"),
        ({"caps": ["1 USDC/24h"], "max_sends": "ten"}, "count per time"),
    ]:
        with refused("INVALID_INPUT", cause):
            sandbox.owner.grant("bot", **terms)
    sandbox.grant()
    with refused("INVALID_INPUT", "already"):
        sandbox.grant()


def test_adjusting_changes_what_is_named_and_forgets_nothing(sandbox):
    bot = sandbox.grant(to=["alice"], max_sends="5/1h")
    bot.execute("send 60 USDC to alice")
    key = sandbox.owner.adjust("bot", caps=["200 USDC/24h", "0.5 ETH per day"])
    assert [(cap.token, cap.left) for cap in key.caps] == [("USDC", "140"), ("ETH", "0.5")]
    assert ([payee.name for payee in key.recipients], key.sends.left) == (["alice"], "4")

    key = sandbox.owner.adjust("bot", to=["anyone"], max_sends="none", caps=["0 USDC/24h"])
    assert (key.recipients, key.sends, [cap.token for cap in key.caps]) == ((), None, ["ETH"])
    bot.execute("send 0.5 ETH to bob")
    with refused("POLICY_DENIED", "may not spend USDC"):
        bot.execute("send 1 USDC to bob")


def test_a_key_warns_of_its_expiry_and_can_be_renewed(sandbox):
    bot = sandbox.grant(expires="2h")
    assert "expires" in only_key(bot).warnings[0]
    assert "expires" in bot.execute("send 1 USDC to alice").preview.warnings[0]
    sandbox.devnet.advance_time(3 * 3600)
    assert only_key(bot).status == "expired"
    with refused("POLICY_DENIED", "--expires"):
        bot.execute("send 2 USDC to alice")
    assert sandbox.owner.adjust("bot", expires="7d").status == "active"
    assert not bot.execute("send 2 USDC to alice").preview.warnings


def test_a_reset_clears_the_count_and_not_the_cap(sandbox):
    bot = sandbox.grant(max_sends="1/1h")
    bot.execute("send 1 USDC to alice")
    with refused("POLICY_DENIED", "1 send per 1h"):
        bot.execute("send 2 USDC to alice")
    key = sandbox.owner.reset("bot")
    assert (key.sends.left, key.caps[0].left) == ("1", "99")


def test_anyone_may_pause_and_only_the_owner_resume(sandbox):
    bot = sandbox.grant()
    sandbox.open().pause("bot")
    with refused("POLICY_DENIED", "paused"):
        bot.execute("send 1 USDC to alice")
    with refused("OWNER_REQUIRED"):
        bot.resume("bot")
    sandbox.owner.resume("bot")
    bot.execute("send 1 USDC to alice")
    assert sandbox.balance("alice") == "1"


def test_revoking_returns_the_gas_and_a_new_grant_starts_afresh(sandbox):
    bot = sandbox.grant()
    bot.execute("send 100 USDC to alice")
    old = only_key(bot).public_key
    revocation = sandbox.owner.revoke("bot")
    assert Decimal(revocation.gas_returned.amount) > Decimal("0.24")
    assert sandbox.balance(old, "ETH") == "0"
    with refused("POLICY_DENIED", "revoked"):
        bot.execute("send 1 USDC to alice")

    sandbox.grant()
    assert only_key(bot).public_key != old
    bot.execute("send 100 USDC to bob")


def test_the_only_active_key_is_used_and_never_a_guess(sandbox):
    with refused("NOT_FOUND", "no session key"):
        sandbox.open().execute("send 1 USDC to alice")
    sandbox.grant("short", expires="1h")
    sandbox.grant("long")
    with refused("AMBIGUOUS_INTENT", "Which key"):
        sandbox.open().execute("send 1 USDC to alice")
    sandbox.devnet.advance_time(7200)
    assert sandbox.open().execute("send 1 USDC to alice").key == "long"
    assert sandbox.owner.revoke_all().revoked[0].keys == ("short", "long")
    assert sandbox.owner.keys().keys == ()


def test_the_denylist_binds_keys_and_not_the_owner(sandbox):
    bot = sandbox.grant()
    sandbox.owner.set_denied("bob")
    assert bot.denylist() == [sandbox.bob]
    with refused("POLICY_DENIED", "denylist"):
        bot.execute("send 1 USDC to bob")
    sandbox.owner.execute("send 2 USDC to bob")
    sandbox.owner.set_denied("bob", False)
    bot.execute("send 3 USDC to bob")
    assert sandbox.balance("bob") == "5"


def test_a_key_holds_none_of_the_owners_authority_though_the_passphrase_file_is_named(sandbox):
    bot = sandbox.grant()
    for attempt in (
        lambda: bot.grant("other", caps=["1 USDC/24h"]),
        lambda: bot.adjust("bot", caps=["999 USDC/24h"]),
        lambda: bot.reset("bot"),
        lambda: bot.revoke_all(),
        lambda: bot.set_denied("bob", False),
        lambda: bot.add_contact("eve", sandbox.bob),
        lambda: bot.remove_contact("bob"),
        lambda: bot.add_token("0x" + "12" * 20),
        lambda: bot.set_network("local", ["http://127.0.0.1:1"]),
        lambda: bot.use_network("base"),
        lambda: bot.set_config("wait", "1s"),
        lambda: bot.close_account("bob"),
        lambda: bot.init(),
    ):
        with refused("OWNER_REQUIRED"):
            attempt()
    with refused("WRONG_PASSPHRASE"):
        sandbox.open(owner=True, passphrase="not the passphrase").revoke_all()


def test_a_revoke_needs_only_the_base_fee_when_a_thief_has_driven_the_price_up(sandbox):
    sandbox.grant()
    sandbox.devnet.rpc("anvil_setBalance", [sandbox.account, hex(10**14)])
    with Proxy(sandbox.devnet.rpc_url) as proxy:
        prices = ("eth_gasPrice", "eth_maxPriorityFeePerGas")
        proxy.answer = lambda call: {"result": hex(10**15)} if call["method"] in prices else None
        sandbox.owner.set_network("local", [proxy.url])
        assert sandbox.owner.revoke("bot").tx_hash
        assert sandbox.owner.keys().keys == ()


def test_an_adjustment_that_fails_leaves_the_policies_as_they_were(sandbox):
    bot = sandbox.grant(ask_above="5 USDC")

    def drain(run):
        sandbox.devnet.rpc("anvil_setBalance", [sandbox.account, "0x0"])
        return True

    with refused("INSUFFICIENT_BALANCE"):
        sandbox.owner.adjust("bot", ask_above="none", confirm=drain)
    assert "ask-above" in only_key(bot).policies
