"""The life of a key that may only use `erc20-transfer`: grant, precheck, send, be refused by the counter, reset.

The home needs an account on that chain, with some of the token and of the native coin. For USDC on Base:

    valetkey init --network base
    python examples/erc20_transfer.py --chain-id 8453 --rpc-url URL \\
        --token-address 0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913 --token-decimals 6
"""

import argparse
from getpass import getpass

from valetkey import Code, ValetkeyError, Wallet

KEY = "erc20-example"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--chain-id", type=int, required=True)
    parser.add_argument("--rpc-url", help="The node that the agent asks, if not the home's own.")
    parser.add_argument("--token-address", required=True)
    parser.add_argument("--token-decimals", type=int, help="Checked against the token.")
    given = parser.parse_args()

    with Wallet.open() as wallet:
        network = next((each.name for each in wallet.networks() if each.chain_id == given.chain_id), None)
    if network is None:
        parser.error(f"Add chain id {given.chain_id} with `valetkey network set` first.")

    with Wallet.open(network=network, owner=True, passphrase=lambda: getpass("Owner's passphrase: ")) as owner:
        key = owner.grant(
            KEY,
            caps=[f"0.00001 {given.token_address}/24h"],
            abilities=["erc20-transfer"],
            policies={"send-counter-limit": {"max_sends": 2, "window": "1h"}},
            expires="1h",
        )
        print("Granted.", *key.limits)
        try:
            use_the_key(owner, network, given)
        finally:
            owner.revoke(KEY)


def use_the_key(owner: Wallet, network: str, given: argparse.Namespace) -> None:
    request = {
        "to": owner.address(),
        "amount": "0.000001",
        "token_address": given.token_address,
        "token_decimals": given.token_decimals,
        "chain_id": given.chain_id,
    }
    with Wallet.open(key=KEY, network=network) as agent:
        transfer = agent.ability("erc20-transfer")
        check = transfer.precheck(request, rpc_url=given.rpc_url)
        if check.error:
            raise SystemExit(f"The precheck failed: {check.error['message']}")
        print("The precheck passed.")

        for _ in range(2):
            run = transfer.execute(request, rpc_url=given.rpc_url)
            print(f"Done: {run.summary}, in {run.tx_hash}")
        try:
            transfer.execute(request, rpc_url=given.rpc_url)
        except ValetkeyError as error:
            if error.code is not Code.POLICY_DENIED:
                raise
            print(f"Refused by {error.details['limit']}: {error.message}")

        owner.reset(KEY)
        print("The owner has reset the counter.")
        run = transfer.execute(request, rpc_url=given.rpc_url)
        print(f"Done: {run.summary}, in {run.tx_hash}")


if __name__ == "__main__":
    main()
