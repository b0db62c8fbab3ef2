import eth_abi
from web3 import Web3

from tests.actions.stage import USDC, held, refusal
from tests.faults.proxy import Proxy
from valetkey.abilities import Ability, Params, Success
from valetkey.abilities.protocols.erc20 import Erc20
from valetkey.abilities.registry import ABILITIES
from valetkey.chains.networks import shipped_networks
from valetkey.devnet import scenes


def test_an_ens_name_is_paid_at_its_address_and_shown_with_it(sandbox):
    carol, bot = Web3.to_checksum_address("0x" + "ca" * 20), sandbox.grant()
    scenes.register_ens_name(sandbox.devnet.contracts, "pay.carol.eth", carol)
    scenes.register_ens_name(sandbox.devnet.contracts, "alice.eth", carol)
    assert bot.execute("send 2 USDC to Pay.Carol.eth").summary == f"Send 2 USDC to pay.carol.eth ({carol})"
    assert (bot.payee("alice").address, bot.payee("alice.eth").address) == (sandbox.alice, carol)
    assert held(sandbox, "USDC", carol) == 2
    for name, code in [
        ("nobody.eth", "AMBIGUOUS_INTENT"),
        ("carol.eth", "AMBIGUOUS_INTENT"),
        ("\N{CYRILLIC SMALL LETTER A}lice.eth", "INVALID_INTENT"),
        ("alice..eth", "INVALID_INTENT"),
    ]:
        assert refusal(bot.payee, name).code == code


def test_a_name_that_may_be_a_contacts_never_goes_to_the_node(sandbox):
    with Proxy(sandbox.devnet.rpc_url) as proxy:
        sandbox.owner.set_network("local", [proxy.url])
        assert refusal(sandbox.owner.payee, "carol").code == "AMBIGUOUS_INTENT"
        assert proxy.round_trips == 0


def test_the_universal_resolver_is_asked_where_a_network_has_one(sandbox, monkeypatch):
    """A stand-in, which answers only the exact call that web3.py's own ENS encoding gives."""
    from ens.utils import dns_encode_name, raw_name_to_hash

    resolver, carol = Web3.to_checksum_address("0x" + "e5" * 20), Web3.to_checksum_address("0x" + "ca" * 20)
    question = Web3.keccak(text="addr(bytes32)")[:4] + raw_name_to_hash("carol.eth")
    arguments = eth_abi.encode(["bytes", "bytes"], [bytes(dns_encode_name("carol.eth")), bytes(question)])
    digest = Web3.keccak(Web3.keccak(text="resolve(bytes,bytes)")[:4] + arguments).hex()
    answer = eth_abi.encode(["bytes", "address"], [eth_abi.encode(["address"], [carol]), resolver]).hex()
    # Unless keccak(calldata) is the digest, revert. Otherwise return the 128 bytes that follow the code.
    code = f"365f5f37365f207f{digest}14602f575f5ffd5b6080603a5f3960805ff3{answer}"
    sandbox.devnet.rpc("anvil_setCode", [resolver, "0x" + code])
    monkeypatch.setitem(shipped_networks()["local"].protocols["ens"], "universal_resolver", resolver)
    wallet = sandbox.open()
    assert wallet.payee("carol.eth").address == carol
    assert refusal(wallet.payee, "dave.eth").code == "AMBIGUOUS_INTENT"


def test_a_hook_has_the_erc20_abi_and_its_allowances_are_cleared_for_it(sandbox, monkeypatch):
    class Supply(Success):
        units: int

    class Lend(Ability[Params]):
        name = "lend"

        async def execute(self, params, chain):
            chain.approve(await chain.token("USDC"), sandbox.alice, 5)
            return Supply(units=(await chain.view(chain.erc20.total_supply, USDC))[0])

    monkeypatch.setitem(ABILITIES._loaded, "lend", Lend())
    supply = sandbox.owner.ability("lend").execute().output["units"]
    token = Web3(Web3.HTTPProvider(sandbox.devnet.rpc_url)).eth.contract(USDC, abi=Erc20().abi).functions
    assert token.totalSupply().call() == supply
    assert token.allowance(sandbox.account, sandbox.alice).call() == 0
