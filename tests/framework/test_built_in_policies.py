from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from valetkey import Code, State, ValetkeyError
from valetkey.abilities import Ability, Params, Success, register_ability
from valetkey.chains.methods import calls_method, methods_named
from valetkey.chains.networks import shipped_networks
from valetkey.core.calls import Approve, Invoke, Transfer
from valetkey.policies.texts import read_policies


class Rows(Params):
    amounts: list[str]


@register_ability
class Split(Ability[Rows]):
    name = "test-split"

    async def execute(self, params, chain):
        token = await chain.token("USDC")
        for amount in params.amounts:
            chain.transfer(token, await chain.payee("alice"), token.units(amount))
        return Success()


def denial(wallet, request):
    with pytest.raises(ValetkeyError) as caught:
        wallet.execute(request)
    assert caught.value.code is Code.POLICY_DENIED, caught.value
    return caught.value


def outcomes(wallets, request, times):
    def pay(number):
        try:
            return wallets[number % len(wallets)].execute(request, idempotency_key=f"n{number}").state
        except ValetkeyError as error:
            return error.code

    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(pay, range(times)))


def test_the_counter_is_shared_lives_on_chain_and_resets_without_refilling_the_cap(sandbox):
    bot = sandbox.grant(caps=["10 USDC/24h", "1 ETH/24h"], policies=["send-counter-limit:max-sends=2, window=1h"])
    bot.execute("send 4 USDC to alice")
    bot.execute("send 0.1 ETH to alice")
    assert denial(bot, "send 1 USDC to bob").details["limit"] == "send_count"
    with pytest.raises(ValetkeyError, match="The chain refused it"):
        bot.execute("send 2 USDC to bob", skip_preflight=True)

    key = sandbox.owner.reset("bot")
    assert (key.sends.left, {cap.token: cap.left for cap in key.caps}["USDC"]) == ("2", "6")
    key = sandbox.owner.adjust("bot", max_sends="5/2h")
    assert key.policies == {"send-counter-limit": {"max_sends": 5, "window": "2h"}}
    key = sandbox.owner.adjust("bot", policies="send-counter-limit:none")
    assert (key.sends, key.policies) == (None, {})


def test_the_counter_holds_under_concurrency(sandbox):
    wallets = [sandbox.grant(max_sends="3/1h"), sandbox.open("bot")]
    assert outcomes(wallets, "send 1 USDC to alice", 8).count(State.DONE) == 3
    assert sandbox.balance("alice") == "3"


@pytest.mark.parametrize("network", ["local", "local-starknet"])
def test_above_the_amount_the_owner_is_asked_and_pays_once(make_sandbox, network):
    sandbox = make_sandbox(network)
    bot = sandbox.grant(ask_above="50 usdc", abilities=["erc20-transfer", "test-split"])
    bot.execute("send 50 USDC to bob")
    sandbox.owner.adjust("bot", caps="500 USDC/24h")
    assert bot.ability("test-split").precheck(amounts=["30", "21"]).error["asked"] == "51"

    error = denial(bot, "send 50.000001 USDC to alice")
    assert (error.details["policy"], error.run.waiting, sandbox.balance("alice")) == ("ask-above", True, "0")
    sandbox.owner.approve(error.run.run_id)
    assert bot.execute("send 50.000001 USDC to alice").repeat
    assert sandbox.balance("alice") == "50.000001"
    assert sandbox.owner.adjust("bot", ask_above="none").policies == {}


def test_a_batch_and_a_payout_are_judged_whole(sandbox, tmp_path):
    bot, file = sandbox.grant(caps=["100 USDC/24h", "1 ETH/24h"]), tmp_path / "rows.csv"
    rows = [("alice", "6", "USDC"), ("bob", "6", "USDC"), ("alice", "0.1", "ETH"), ("bob", "0.1", "ETH")]
    file.write_text("to,amount,token\n" + "\n".join(map(",".join, rows)))
    batch = " and ".join(f"send {amount} {token} to {to}" for to, amount, token in rows)
    reserve = Decimal(sandbox.balance(sandbox.account, "ETH")) - Decimal("0.15")
    for policy in (
        "ask-above:amounts=10 USDC",
        f"min-native-reserve:amount={reserve}",
        "blocked-contracts:contracts=bob",
        "blocked-methods:methods=transfer",
        "send-counter-limit:max_sends=3,window=1h",
    ):
        name = policy.partition(":")[0]
        sandbox.owner.adjust("bot", policies=policy)
        for refusal in (bot.plan(batch).preview.refusal, bot.pay(file, dry_run=True).refusal):
            assert refusal.get("policy") == name or (name, refusal["limit"]) == ("send-counter-limit", "send_count")
        sandbox.owner.adjust("bot", policies=f"{name}:none")
    assert bot.pay(file).counts == {"paid": 4}


def test_the_reserve_holds_when_two_keys_spend_at_once(make_sandbox):
    sandbox = make_sandbox(block_time=0.3)
    for name in ("one", "two"):
        sandbox.owner.grant(name, caps="1000 ETH/24h")
    reserve = Decimal(sandbox.balance(sandbox.account, "ETH")) - Decimal("0.35")
    wallets = []
    for name in ("one", "two"):
        sandbox.owner.adjust(name, policies=[f"min-native-reserve:amount={reserve}"])
        wallets.append(sandbox.open(name))

    ended = outcomes(wallets, "send 0.1 ETH to alice", 8)
    assert (ended.count(State.DONE), ended.count(Code.POLICY_DENIED)) == (3, 5)
    assert Decimal(sandbox.balance(sandbox.account, "ETH")) >= reserve


def test_a_balance_under_the_reserve_stops_no_token(sandbox):
    bot = sandbox.grant(caps=["9 USDC/1h", "9 ETH/1h"], policies=["min-native-reserve:amount=1,000,000 ETH"])
    assert denial(bot, "send 0.1 ETH to alice").details["left"] == "0"
    bot.execute("send 1 USDC to alice")


def test_blocked_contracts_and_methods(sandbox):
    bot = sandbox.grant(caps=["9 USDC/1h", "1 ETH/1h"], policies=["blocked-contracts:contracts=bob,uniswap"])
    assert denial(bot, "send 1 USDC to bob").details["contract"] == sandbox.bob
    bot.execute("send 1 USDC to alice")
    sandbox.owner.adjust("bot", policies=["blocked-contracts:contracts=USDC"])
    assert denial(bot, "send 1 USDC to alice").details["policy"] == "blocked-contracts"
    sandbox.owner.adjust("bot", policies=["blocked-contracts:none", "blocked-methods:methods=Transfer"])
    assert denial(bot, "send 1 USDC to alice").details["method"] == "transfer(address,uint256)"
    bot.execute("send 0.1 ETH to alice")


@pytest.mark.parametrize(
    ("network", "text", "data"),
    [
        ("base", "transferFrom", "0x23b872dd00"),
        ("base", "transferFrom(address from, address to, uint amount)", "0x23b872dd00"),
        ("base", "0x23B872DD", "0x23b872dd00"),
        ("base", "multicall(bytes[] calldata data)", "0xac9650d8"),
        ("base", "deposit()", "0xd0e30db0"),
        ("base", "exactInput", "0xb858183f"),
        ("starknet", "transferFrom", "0x03704ffe8fba161be0e994951751a5033b1462b918ff785c0a636be718dfdb68"),
        ("starknet", "transfer_from", "0x0041b033f4a31df8067c24d1e9b550a2ce75fd4a29e1147af9752174f0e6cb20"),
    ],
)
def test_a_method_is_recognised_however_it_is_written(network, text, data):
    network = shipped_networks()[network]
    calls = [Invoke(to="0x1", data=data), Invoke(to="0x1", data="0x12345678"), Transfer(token="0x1", to="0x2", units=1)]
    found = [any(calls_method(network, call, method) for method in methods_named(network, text)) for call in calls]
    assert found == [True, False, False]
    assert calls_method(network, Approve(token="0x1", spender="0x2", units=1), methods_named(network, "approve")[0])


def test_policy_texts():
    texts = ["A:x=1,y-z=f(a,b),g(c)", "a:x=2", "b", "c:none"]
    assert read_policies(texts) == {"a": {"x": ["1", "2"], "y_z": "f(a,b),g(c)"}, "b": {}, "c": None}


def test_bad_terms_name_their_cause_and_grant_nothing(sandbox):
    for terms, cause in [
        ({"policies": ["ask-abve"]}, "Did you mean ask-above"),
        ({"policies": ["ask-abve:none"]}, "Did you mean ask-above"),
        ({"policies": ["ask-above"]}, "amounts: Field required"),
        ({"policies": ["ask-above:50"]}, "does not give"),
        ({"policies": ["blocked-methods:methods=frobnicate"]}, "Which function"),
        ({"policies": ["blocked-methods:methods=f(adress)"]}, "Which function"),
        ({"policies": ["blocked-contracts:contracts=nobody"]}, "nobody"),
        ({"policies": ["min-native-reserve:amount=5 USDC"]}, "native coin"),
        ({"policies": ["send-counter-limit:max_sends=1,window=1h"], "max_sends": "2/1h"}, "same limit"),
        ({"ask_above": "50"}, "not an amount of a token"),
        ({"ask_above": ["5 USDC", "6 usdc"]}, "only one amount"),
        ({"ask_above": "5 USDC", "public_key": sandbox.bob}, "another home"),
    ]:
        with pytest.raises(ValetkeyError, match=cause) as caught:
            sandbox.grant(**terms)
        assert caught.value.exit_code == 2
    assert sandbox.owner.keys().keys == ()
