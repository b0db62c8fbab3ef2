"""web3.py's quickest usual form: `build_transaction`, and a separate signature."""

from serve import serve
from web3 import Web3

INPUTS = [{"name": "to", "type": "address"}, {"name": "amount", "type": "uint256"}]
ABI = [{"type": "function", "name": "transfer", "inputs": INPUTS, "outputs": [], "stateMutability": "nonpayable"}]


def connect(url, secret, token, to):
    web3 = Web3(Web3.HTTPProvider(url))
    account, contract = web3.eth.account.from_key(secret), web3.eth.contract(token, abi=ABI)

    def send():
        fields = {"from": account.address, "nonce": web3.eth.get_transaction_count(account.address, "pending")}
        signed = account.sign_transaction(contract.functions.transfer(to, 2_000_000).build_transaction(fields))
        sent = web3.eth.send_raw_transaction(signed.raw_transaction)
        # Its default pause of 0.1 s would count against it whenever the first poll is early.
        assert web3.eth.wait_for_transaction_receipt(sent, timeout=10, poll_latency=0.002).status == 1

    return send


serve(connect)
