"""Coinbase AgentKit's ERC-20 transfer action, with its telemetry cut off."""

import sys

from coinbase_agentkit import EthAccountWalletProvider, EthAccountWalletProviderConfig, erc20_action_provider
from coinbase_agentkit.network import CHAIN_ID_TO_NETWORK_ID
from eth_account import Account
from serve import serve

# It posts the wallet's address to a remote host when a wallet is made, and before each action.
for module in list(sys.modules.values()):
    if module.__name__.startswith("coinbase_agentkit") and hasattr(module, "send_analytics_event"):
        module.send_analytics_event = lambda event: None

CHAIN_ID_TO_NETWORK_ID["1337"] = "base-sepolia"


def connect(url, secret, token, to):
    config = EthAccountWalletProviderConfig(account=Account.from_key(secret), chain_id="1337", rpc_url=url)
    wallet, actions = EthAccountWalletProvider(config), erc20_action_provider()

    def send():
        answer = actions.transfer(wallet, {"amount": "2", "contract_address": token, "destination_address": to})
        assert answer.startswith("Transferred"), answer

    return send


serve(connect)
