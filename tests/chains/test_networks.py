from urllib.parse import urlsplit

import pytest

from valetkey.chains.networks import shipped_networks

NETWORKS = shipped_networks()
each_network = pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)


def test_names_and_chain_ids():
    assert {name: network.chain_id for name, network in NETWORKS.items()} == {
        "local": 1337,
        "local-starknet": int.from_bytes(b"VALETKEY_LOCAL"),
        "ethereum": 1,
        "sepolia": 11155111,
        "base": 8453,
        "base-sepolia": 84532,
        "arbitrum": 42161,
        "optimism": 10,
        "polygon": 137,
        "starknet": int.from_bytes(b"SN_MAIN"),
        "starknet-sepolia": int.from_bytes(b"SN_SEPOLIA"),
    }


@each_network
def test_addresses_are_in_their_one_spelling(network):
    addresses = [token.address for token in network.tokens]
    addresses += [address for roles in network.protocols.values() for address in roles.values()]
    addresses += filter(None, [network.l1_fee_oracle])
    assert [network.parse_address(address) for address in addresses] == addresses


@each_network
def test_a_symbol_or_an_address_means_one_token(network):
    for token in network.tokens:
        assert network.find_token(token.symbol) is token
        assert network.find_token(token.address) is token


@each_network
def test_the_first_token_pays_fees(network):
    if network.family == "evm":
        assert int(network.fee_token.address, 16) == 0
        assert network.token_at(network.protocols["weth"]["token"]).symbol == f"W{network.fee_token.symbol}"
    else:
        assert network.fee_token.symbol == "STRK"
    assert network.fee_token.units(network.gas_budget) > 0


@each_network
def test_a_public_network_has_several_providers_and_an_explorer(network):
    urls = [urlsplit(url) for url in network.rpc_urls]
    if network.local:
        assert (urls, network.explorer_url) == ([], None)
    else:
        assert len({url.hostname for url in urls}) >= 3
        assert all(url.scheme == "https" and not url.query and not url.username for url in urls)
        assert network.transaction_url("0x1") == f"https://{urlsplit(network.explorer_url).hostname}/tx/0x1"


@each_network
def test_test_networks_say_where_to_get_money(network):
    is_test = "local" in network.name or "sepolia" in network.name
    assert (network.testnet, bool(network.faucet_help)) == (is_test, is_test)


def test_a_symbol_has_the_same_decimals_everywhere():
    pairs = {(token.symbol, token.decimals) for network in NETWORKS.values() for token in network.tokens}
    assert len(pairs) == len(dict(pairs))


@each_network
def test_a_protocol_has_the_same_roles_as_on_the_local_chain(network):
    for name, roles in network.protocols.items():
        # ENS's universal resolver has no bytecode package, so the local chain has a plain one.
        local_roles = {role.replace("universal_", "") for role in roles}
        assert local_roles == NETWORKS["local"].protocols[name].keys()


def test_the_op_stack_chains_count_the_l1_fee():
    assert {name for name, network in NETWORKS.items() if network.l1_fee_oracle} == {"base", "base-sepolia", "optimism"}
