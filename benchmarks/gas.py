"""The gas of a send under a cap of 100 USDC a day, and what each key can take as its window turns. All on one chain."""

from collections.abc import Callable
from functools import partial
from secrets import token_bytes, token_hex
from statistics import median_low

from benchmarks.accounts import CAP, DAY, USDC_UNIT, Spender, ithaca, last_midnight, metamask, now, signer, zodiac
from benchmarks.rig import report, wallet_rig
from valetkey.chains.evm.abi import TRANSFER, artifact
from valetkey.core.errors import Code, ValetkeyError
from valetkey.devnet.contracts import Contracts
from valetkey.devnet.protocols import USDC
from valetkey.testing import PASSPHRASE, Sandbox
from valetkey.wallet.blocking import Wallet

PEERS = {"Ithaca account": ithaca, "Safe with Zodiac Roles": zodiac, "MetaMask delegation": metamask}
REPEATS = 5
FUNDS = 100 * CAP
# Seconds from a midnight, when the peers' windows turn. A day later, a rolling window frees what was taken then.
MOMENTS = (-1, 0, DAY - 2, DAY - 1, DAY)


def send(chain: Contracts, spender: Spender, to: str, units: int = 2 * USDC_UNIT) -> int:
    """The gas used. With a fixed gas limit, a send that the account refuses is mined too, and reverts."""
    fields = {"to": spender.entry, "data": "0x" + spender.payment(to, units).hex(), "gas": hex(1_000_000)}
    chain.transact(fields, spender.key)
    return int(chain.rpc("eth_getBlockByNumber", "latest", False)["gasUsed"], 16)


def send_from_wallet(chain: Contracts, wallet: Wallet) -> int:
    run = wallet.execute("send 2 USDC to alice", idempotency_key=token_hex())
    return int(chain.rpc("eth_getTransactionReceipt", run.tx_hash)["gasUsed"], 16)


def held(chain: Contracts, holder: str) -> int:
    return chain.read(USDC, "balanceOf(address)", holder)


def repeat_gas(chain: Contracts, to: str, send_once: Callable[[], int]) -> int:
    """The first send, which may fill new storage, is left out."""
    send_once()
    before = held(chain, to)
    costs = [send_once() for _ in range(REPEATS)]
    assert held(chain, to) - before == REPEATS * 2 * USDC_UNIT, "A send did not arrive."
    return median_low(costs)


def take_all(chain: Contracts, spender: Spender, to: str) -> int:
    """Sends until even 1 USDC is refused, halving the amount at each refusal. Gives the whole USDC that arrived."""
    before, amount = held(chain, to), 128
    while amount:
        try:
            send(chain, spender, to, amount * USDC_UNIT)
        except ValetkeyError as error:
            if error.code != Code.REVERT:
                raise
            amount //= 2
    return (held(chain, to) - before) // USDC_UNIT


def most_in_two_seconds(chain: Contracts, spenders: dict[str, Spender], to: str) -> dict[str, int]:
    # Far enough ahead that every cap is whole again.
    midnight = last_midnight(chain) + 3 * DAY
    chain.rpc("anvil_setBlockTimestampInterval", 0)
    taken: dict[int, dict[str, int]] = {}
    for moment in MOMENTS:
        chain.rpc("evm_setNextBlockTimestamp", midnight + moment)
        taken[moment] = {name: take_all(chain, spender, to) for name, spender in spenders.items()}
        assert now(chain) == midnight + moment, "The chain's clock did not stand still."
    pairs = [(taken[moment], taken[moment + 1]) for moment in MOMENTS if moment + 1 in taken]
    return {name: max(first[name] + second[name] for first, second in pairs) for name in spenders}


def bare_key(sandbox: Sandbox, key: str) -> Spender:
    """Calls the account as a thief would, so that only the contract can refuse."""
    pay = artifact("ValetAccount")["pay"]
    return Spender(
        sandbox.account, key, sandbox.account, lambda to, units: pay.encode(USDC, to, units, token_bytes(12))
    )


def main() -> None:
    with wallet_rig() as (sandbox, _):
        chain, alice = sandbox.devnet.contracts, sandbox.alice
        owner = sandbox.open(owner=True, passphrase=PASSPHRASE)
        key = owner.grant("capped", caps=["100 USDC/24h"]).public_key
        holder = signer("plain").address
        plain = Spender(holder, holder, USDC, TRANSFER.encode)
        peers = {name: peer.set_up(chain) for name, peer in PEERS.items()}
        for spender in (plain, *peers.values()):
            chain.mint(USDC, spender.account, FUNDS)

        floor = repeat_gas(chain, alice, partial(send, chain, plain, alice))
        gas = {"Valetkey": repeat_gas(chain, alice, partial(send_from_wallet, chain, sandbox.open("capped")))}
        gas |= {name: repeat_gas(chain, alice, partial(send, chain, peer, alice)) for name, peer in peers.items()}
        most = most_in_two_seconds(chain, {"Valetkey": bare_key(sandbox, key), **peers}, alice)

    print("| Account | Gas of a send | Overhead | Most USDC out in two seconds |\n|---|--:|--:|--:|")
    print(f"| A plain transfer | {floor:,} | | |")
    for name, used in gas.items():
        print(f"| {name} | {used:,} | {used - floor:,} | {most[name]} |")
    print()
    best = min(PEERS, key=gas.get)
    ours, theirs = gas["Valetkey"] - floor, gas[best] - floor
    figures = f"Valetkey {ours:,}, {best} {theirs:,}: {ours / theirs:.2f}x"
    report("Gas over a plain transfer", figures, "half the best peer's at most", 2 * ours <= theirs)
    is_capped = most["Valetkey"] * USDC_UNIT <= CAP
    report("Taken across a window boundary", f"{most['Valetkey']} USDC", "the cap at most", is_capped)
