"""Making anvil do what public chains do now and then."""

from decimal import Decimal

from valetkey.chains.evm.abi import NATIVE
from valetkey.chains.evm.calldata import Message
from valetkey.chains.evm.transactions import EvmKey, unsigned_transaction
from valetkey.devnet.rpc import request
from valetkey.engine.home import Home

GWEI = 10**9
FINAL_DEPTH = 64


class Anvil:
    def __init__(self, sandbox):
        self._sandbox = sandbox
        self.url = sandbox.devnet.rpc_url

    def rpc(self, method, *params):
        return request(self.url, method, list(params))

    def stop_mining(self):
        self.rpc("evm_setAutomine", False)

    def resume_mining(self):
        self.rpc("evm_setAutomine", True)
        self.mine()

    def mine(self, blocks=1):
        self.rpc("anvil_mine", hex(blocks), "0x0")

    def finalize(self):
        self.mine(FINAL_DEPTH + 1)

    def height(self):
        return int(self.rpc("eth_blockNumber"), 16)

    def nonce(self, address):
        return int(self.rpc("eth_getTransactionCount", address, "latest"), 16)

    def usdc(self, holder):
        """In whole tokens."""
        call = {"to": self._sandbox.network.find_token("USDC").address, "data": f"0x70a08231{int(holder, 16):064x}"}
        return Decimal(int(self.rpc("eth_call", call, "latest"), 16)) / 10**6

    def pooled(self):
        return sum(int(count, 16) for count in self.rpc("txpool_status").values())

    def transactions(self, first_block):
        """Those mined since, each with its receipt's `status`."""
        return [
            {**transaction, "status": self.rpc("eth_getTransactionReceipt", transaction["hash"])["status"]}
            for number in range(first_block, self.height() + 1)
            for transaction in self.rpc("eth_getBlockByNumber", hex(number), True)["transactions"]
        ]

    def reorg(self, depth, keep=False):
        """Replaces the newest blocks with empty ones. With `keep`, their transactions go back into the pool."""
        undone = self.transactions(self.height() - depth + 1) if keep else []
        raws = [self.rpc("eth_getRawTransactionByHash", transaction["hash"]) for transaction in undone]
        self.rpc("anvil_reorg", depth, [])
        for raw in raws:
            self.rpc("eth_sendRawTransaction", raw)

    def key(self, name):
        home = Home(self._sandbox.home)
        try:
            return EvmKey(home.key_secret(home.settings().entry("local").keys[name].public_key), is_owner=False)
        finally:
            home.close()

    def use_nonce(self, key, price=50 * GWEI):
        """As another program with the same key would: an empty transaction at its next nonce."""
        sender = key.actor.public_key
        empty = unsigned_transaction(
            self._sandbox.network.chain_id, sender, Message(NATIVE, 0, b""), 21_000, price, price, 0
        )
        return self.rpc("eth_sendRawTransaction", "0x" + key.sign(empty, self.nonce(sender)).raw.hex())
