"""The state that a new local EVM chain starts from: deployed once, then read from the user cache."""

import hashlib
import json
from pathlib import Path

from valetkey.core.errors import Code, ValetkeyError
from valetkey.devnet import process, sources
from valetkey.devnet.keeper import dump_state
from valetkey.devnet.packages import FOUNDRY_VERSION, cached, foundry

# In the past, because Aave refuses a clock that is behind its last update.
_BUILD_TIME = 1_700_000_000
_RECIPE = ("genesis.py", "protocols.py", "contracts.py", "sources.py")


def genesis() -> Path:
    """A state file for `anvil --load-state`, with contracts and no blocks. It suits any chain id."""
    inputs = [Path(__file__).with_name(name) for name in _RECIPE]
    inputs += [sources.SHIPPED / f"{name}.json" for name in sources.SHIPPED_CONTRACTS]
    digest = hashlib.sha256(FOUNDRY_VERSION.encode() + b"".join(path.read_bytes() for path in inputs))
    return cached(f"genesis/{digest.hexdigest()[:16]}.json", _build)


def _build(scratch: Path) -> Path:
    from valetkey.devnet.contracts import Contracts
    from valetkey.devnet.protocols import deploy_all

    anvil, port = foundry("anvil"), process.free_port()
    options = f"--host {process.LOOPBACK} --port {port} --accounts 11 --timestamp {_BUILD_TIME}"
    log = scratch / "node.log"
    node = process.spawn([str(anvil), *options.split(), "--no-cors", "--prune-history", "--quiet"], log)
    try:
        if not process.comes_up(node, port):
            raise ValetkeyError(Code.TOOL_ERROR, f"anvil did not start: {process.last_words(log)}")
        url = f"http://{process.LOOPBACK}:{port}"
        deploy_all(Contracts(url))
        accounts = json.loads(dump_state(url))["accounts"]
    finally:
        node.kill()
        node.wait()
    # The node's own system contracts have nonce 0, and each new node makes them afresh.
    contracts = {address: each for address, each in accounts.items() if each["code"] != "0x" and each["nonce"]}
    state = scratch / "state.json"
    state.write_text(json.dumps({"block": None, "best_block_number": None, "accounts": contracts}))
    return state
