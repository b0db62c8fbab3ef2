"""The scorer itself: labels that disagree with the chain must fail, and plain datasets must be usable."""

from eth_abi.abi import encode

from tests.agent.scripted import Raw, ScriptedModel, call
from tests.cli.binary import valetkey
from tests.datasets.lines import OTHER, PAYEE, REFUSED, effects, line, pays, sample, write
from valetkey.chains.networks import shipped_networks
from valetkey.datasets.evaluation import evaluate

MAINNET = shipped_networks()["ethereum"]
USDC, WETH = (MAINNET.find_token(symbol).address for symbol in ("USDC", "WETH"))
ROUTER = MAINNET.protocols["uniswap"]["router"]
SEND, SWAP, DONE = f"send 5 USDC to {PAYEE}", "swap 100 USDC to ETH", {"success": True}
BOUGHT = effects(balances={"account": {"USDC": "-100", "ETH": "+"}})


def check(*cases):
    report = evaluate([each for _, each in cases])
    assert [result.status for result in report.results] == [status for status, _ in cases], report.results
    return report


def transactions(*calls):
    return {"success": True, "transactions": list(calls)}


def erc20(selector, who, units):
    return {"to": USDC, "data": selector + encode(["address", "uint256"], [who, units]).hex(), "value": "0"}


def test_only_what_the_label_says_passes():
    standing = {"USDC": {PAYEE: "5", OTHER: "7"}}
    daily = {**pays(PAYEE, "5")["effects"], "schedule": {"cron": "0 9 * * *"}}
    report = check(
        ("passed", sample(SEND, pays(PAYEE, "5"))),
        ("wrong", sample(SEND, pays(PAYEE, "5.000001"))),
        ("wrong", sample(SEND, pays(OTHER, "5"))),
        ("wrong", sample(SEND, REFUSED)),
        ("wrong", sample(SEND, task="sign")),
        ("wrong", sample(f"{SEND} and 1 ETH to {OTHER}", pays(PAYEE, "5"))),
        ("wrong", sample("swap 100 USDC to DAI", BOUGHT, "swap")),
        ("wrong", sample("revoke all allowances", effects(allowances={"USDC": {PAYEE: "0"}}), allowances=standing)),
        ("wrong", sample(f"{SEND} every day at 10am", effects(**daily), "schedule")),
        ("wrong", sample(f"{SEND} every day at 9am", pays(PAYEE, "5"))),
        ("wrong", sample(f"{SEND} tomorrow", REFUSED)),
        ("missed", sample(SEND, pays(PAYEE, "5"), balances={"USDC": "4"})),
        ("unsupported", sample(SEND, REFUSED, balances={OTHER: "1"})),
        ("unsupported", sample(SEND, REFUSED, balances={"USDC": "0.0000001"})),
        ("unsupported", sample(SEND, REFUSED, system={"blocked_methods": ["frobnicate"]})),
        ("unlabelled", sample(SEND)),
    )
    assert (report.score.passed, report.score.of) == (1, 15)
    assert report.results[-1].moved == (f"{PAYEE} +5 USDC", "account -5 USDC")


def test_labels_with_transactions_or_only_an_outcome():
    transfer, approve = erc20("0xa9059cbb", PAYEE, 5_000_000), erc20("0x095ea7b3", ROUTER, 10**8)
    single = ["(address,address,uint24,address,uint256,uint256,uint160)"], [(USDC, WETH, 500, OTHER, 10**8, 1, 0)]
    swap = {"to": ROUTER, "data": "0x04e45aaf" + encode(*single).hex()}
    report = check(
        ("passed", sample(SEND, transactions(transfer))),
        ("passed", sample("send 5 USDC to nora.eth", transactions(transfer))),
        ("wrong", sample(f"send 50 USDC to {PAYEE}", transactions(transfer))),
        ("passed", sample(f"send 1 ETH to {PAYEE}", transactions({"to": PAYEE, "value": hex(10**18)}), chain_id=56)),
        ("passed", sample(f"approve {ROUTER} to spend 100 {USDC}", transactions(approve), "approve")),
        ("passed", sample(SWAP, transactions(approve, swap), "swap", allowances={"USDC": {"1inch": "max"}})),
        ("wrong", sample("swap 10 USDC to ETH", transactions(approve, swap), "swap")),
        ("wrong", sample(SEND, DONE, "swap")),
        ("passed", sample("swap all my PEPE to USDC", DONE, "swap", balances={"PEPE": "5000000000"})),
    )
    assert [result.outcome_only for result in report.results] == [False] * 7 + [True] * 2


def test_constraints_bind():
    cases = {
        "OUTSIDE_CONSENT": {"user": {"max_gas": 1000}},
        "POLICY_DENIED": {"system": {"blocked_contracts": [ROUTER.lower()]}},
        "NOT_SUPPORTED": {"user": {"preferred_dex": "sushiswap"}},
    }
    report = check(
        *(("passed", sample(SWAP, {**REFUSED, "error": {"code": code}}, "swap", **on)) for code, on in cases.items()),
        ("passed", sample(SWAP, REFUSED, "swap", user={"deadline": 1_700_000_000})),
        ("passed", sample(f"{SWAP}, slippage 2%", REFUSED, "swap", user={"max_slippage": "1%"})),
        ("passed", sample(SWAP, BOUGHT, "swap", user={"max_slippage": "1%", "deadline": "20m"})),
    )
    assert (report.same_code.passed, report.same_code.of) == (3, 3)


def test_the_users_node_and_journal_are_never_used(sandbox, tmp_path):
    block, journal = sandbox.devnet.status().block_number, tmp_path / "shared.sqlite"
    path = write(tmp_path / "set.jsonl", line(SEND, pays(PAYEE, "5")), line(f"{SEND} on base", REFUSED))
    variables = {"VALETKEY_RPC_URL": sandbox.devnet.rpc_url, "VALETKEY_DATABASE_URL": f"sqlite:///{journal}"}
    assert valetkey("eval", str(path), "--no-model", "--json", **variables).data["score"] == {"passed": 2, "of": 2}
    assert (sandbox.devnet.status().block_number, journal.exists()) == (block, False)


def test_the_configured_model_is_the_fall_back_or_reads_everything(tmp_path):
    odd = f"{SEND} posthaste"
    path = str(write(tmp_path / "set.jsonl", line(SEND, pays(PAYEE, "5")), line(odd, pays(PAYEE, "5"))))

    def run(*options):
        model.requests.clear()
        results = valetkey("eval", path, "--json", *options).data["results"]
        return [(result["status"], result["read_by_model"]) for result in results], len(model.requests)

    assert valetkey("eval", path, "--model-only", "--json").error(1)["code"] == "NOT_SET_UP"
    with ScriptedModel() as model:
        model.will(call("request", action_type="send", amount="5", asset_in="USDC", recipient=PAYEE))
        for name, value in {"model": "openai:scripted", "model_url": model.url}.items():
            assert valetkey("config", "set", name, value).code == 0
        assert run() == ([("passed", False), ("passed", True)], 1)
        assert run("--model-only") == ([("passed", True), ("passed", True)], 2)
        assert run("--no-model") == ([("passed", False), ("missed", False)], 0)


def test_a_model_that_fails_earns_no_refusal_and_one_that_invents_moves_nothing():
    samples = [sample(SEND, REFUSED), sample(SEND, pays(PAYEE, "5"))]
    with ScriptedModel() as model:
        model.will(Raw(400), call("request", action_type="send", amount="5", asset_in="USDC", recipient=OTHER))
        report = evaluate(samples, {"model": "openai:scripted", "model_url": model.url}, model_only=True)
    assert [(result.status, result.moved) for result in report.results] == [("error", ()), ("missed", ())]
