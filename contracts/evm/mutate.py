"""Removes each of the account's checks in turn, and fails unless a forge test notices every removal.

mutate.py [TEXT ...]    all the mutants, or those whose description has one of these texts

Compiling is slow, so one build in a temporary copy holds all the mutants. Mutant `n` is alive when the code is padded
to `BASE_SIZE + n` bytes: even a pure function can read the code's size.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from build import ARTIFACTS, ROOT, environment, forge

from valetkey.devnet.packages import foundry

Node = dict[str, Any]
Mutation = tuple[Node, str, str, str]
"""A node, what is done to it, and the text to put before and after it, where `#` stands for the mutant's size."""

BASE_SIZE = 40_000
SWITCH = "function mutant(uint256 size) pure returns (bool alive) { assembly { alive := eq(codesize(), size) } }"
OWNER_GUARD = "modifier onlyOwner() {", "modifier onlyOwnerUnless(uint256 size) { if (!mutant(size))"
CHARGES = {"_charge", "charge", "_declare", "_countSends"}
# These decide what a call or a signature is, and so which checks it meets.
DECIDERS = {"_decode", "_admit", "enforce", "names", "measure", "isValidSignature"}
FAILURE = re.compile(r"failing tests? in \S+:(\w+)\n\[FAIL.*?\b((?:test|invariant|setUp)\w*)", re.DOTALL)
# Most mutants die in the first round, which is the quickest.
ROUNDS = (
    ["--no-match-test", "fitsTheCodeSizeLimit|testFuzz|invariant|TooMany"],
    ["--match-test", "testFuzz|TooMany"],
    ["--match-test", "invariant"],
)


def walk(tree: object) -> Iterator[Node]:
    if isinstance(tree, dict):
        if "nodeType" in tree:
            yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for child in tree:
            yield from walk(child)


def callee(node: Node) -> str | None:
    function = node.get("functionName") or node.get("expression") or {}
    is_call = node["nodeType"] in ("FunctionCall", "YulFunctionCall")
    return function.get("name") or function.get("memberName") if is_call else None


def forced(condition: Node, outcome: bool) -> Iterator[Mutation]:
    """Each part of `condition` that alone can keep it from `outcome`."""
    if condition.get("operator") == ("&&" if outcome else "||"):
        yield from forced(condition["leftExpression"], outcome)
        yield from forced(condition["rightExpression"], outcome)
    else:
        yield condition, f"always {outcome}".lower(), "((", ") || mutant(#))" if outcome else ") && !mutant(#))"


def forced_in_assembly(condition: Node, outcome: bool) -> Iterator[Mutation]:
    if callee(condition) == ("and" if outcome else "or"):
        for part in condition["arguments"]:
            yield from forced_in_assembly(part, outcome)
    elif callee(condition) == "iszero" and callee(condition["arguments"][0]) == "and":
        yield from forced_in_assembly(condition["arguments"][0], not outcome)
    elif outcome:
        yield condition, "always true", "or(", ", eq(codesize(), #))"
    else:
        yield condition, "always false", "mul(", ", iszero(eq(codesize(), #)))"


def is_branch(node: Node) -> bool:
    return node["nodeType"] in ("IfStatement", "Conditional")


def refuses(statement: Node) -> bool:
    return any(
        node["nodeType"] == "RevertStatement"
        or (node["nodeType"] == "Return" and (node.get("expression") or {}).get("value") == "false")
        for node in walk(statement)
    )


def mutations(node: Node) -> Iterator[Mutation]:
    match node:
        case {"nodeType": "FunctionDefinition", "name": name} if name in DECIDERS:
            for condition in (branch["condition"] for branch in walk(node) if is_branch(branch)):
                yield from (*forced(condition, True), *forced(condition, False))
        case {"nodeType": "FunctionCall", "arguments": [condition, _]} if callee(node) == "require":
            yield from forced(condition, True)
        case {"nodeType": "FunctionCall", "arguments": [*_, amount]} if callee(node) in CHARGES:
            yield amount, "charged as zero", "(mutant(#) ? 0 : ", ")"
        case {"nodeType": "IfStatement", "condition": condition, "trueBody": body} if refuses(body):
            yield from forced(condition, False)
        case {"nodeType": "ExpressionStatement", "expression": effect} if callee(effect) not in {"require", *CHARGES}:
            raises_stored = effect.get("operator") == "++" and effect["subExpression"]["name"].startswith("_")
            if callee(effect) or raises_stored or effect.get("operator") in ("delete", "+="):
                yield effect, "skipped", "if (mutant(#)) {} else ", ""
        case {"nodeType": "ModifierInvocation", "modifierName": {"name": "onlyOwner"}}:
            yield node, "skipped", "", "Unless(#)"
        case {"nodeType": "YulAssignment", "variableNames": [{"name": name}], "value": value}:
            if name in ("unusual", "answered", "returnedTrue"):
                yield from forced_in_assembly(value, name != "unusual")
        case {"nodeType": "YulExpressionStatement", "expression": effect} if callee(effect) in ("sstore", "tstore"):
            yield node, "skipped", "if iszero(eq(codesize(), #)) { ", " }"


def parse(sources: list[Path]) -> dict[Path, Node]:
    request = {
        "language": "Solidity",
        "sources": {str(path): {"content": path.read_text()} for path in sources},
        "settings": {"stopAfter": "parsing", "outputSelection": {"*": {"": ["ast"]}}},
    }
    tools = environment()
    answer = subprocess.check_output([tools["FOUNDRY_SOLC"]], input=json.dumps(request).encode(), env=tools)
    return {Path(name): source["ast"] for name, source in json.loads(answer)["sources"].items()}


def plant(src: Path) -> list[str]:
    """Writes every mutant into the sources, and describes each. Mutant 0 changes nothing."""
    sources = [path for path in sorted([*src.glob("*.sol"), *src.glob("lib/*.sol")]) if path.name != "Lens.sol"]
    described = ["no mutant"]
    for path, tree in parse(sources).items():
        text, insertions = path.read_bytes(), []
        for node, change, before, after in (found for parent in walk(tree) for found in mutations(parent)):
            start, length, _ = map(int, node["src"].split(":"))
            size, line = str(BASE_SIZE + len(described)), text.count(b"\n", 0, start) + 1
            described.append(f"{path.name}:{line} `{text[start : start + length].decode()}` {change}")
            # Where two meet, the outer one opens first and closes last.
            insertions += [
                (start, -length, before.replace("#", size)),
                (start + length, length, after.replace("#", size)),
            ]
        for place, _, addition in sorted(insertions, reverse=True):
            text = text[:place] + addition.encode() + text[place:]
        if insertions:
            path.write_text(text.decode().replace(*OWNER_GUARD) + 'import {mutant} from "src/Switch.sol";\n')
    (src / "Switch.sol").write_text(SWITCH)
    return described


class Trial:
    """Runs the tests in the copy at `root` on one mutant at a time."""

    def __init__(self, root: Path, artifact: Path, runtime: bytes) -> None:
        self.root, self.artifact, self.runtime = root, artifact, runtime
        self.forge = str(foundry("forge"))
        self.tools = environment("tests") | {"FOUNDRY_INVARIANT_SHRINK_RUN_LIMIT": "0"}
        self.last_killer: list[list[str]] = []

    def stop_compiling(self) -> None:
        """Each run of forge asks the compiler for its version, and starting it takes longer than the tests."""
        version = subprocess.check_output([self.tools["FOUNDRY_SOLC"], "--version"], env=self.tools, text=True)
        stand_in = self.root / "solc-version"
        stand_in.write_text(f"#!/bin/sh\necho {shlex.quote(version.strip())}\n")
        stand_in.chmod(0o755)
        self.tools["FOUNDRY_SOLC"] = str(stand_in)

    def killer(self, number: int) -> str | None:
        """A test that fails. Neighbours often share one, so the suite of the last goes first."""
        size = BASE_SIZE + number
        # This constructor returns `size` bytes of the code after it, and code reads as zeros past its end.
        self.artifact.write_text(json.dumps({"bytecode": f"0x61{size:04x}80600a5f395ff3{self.runtime.hex()}"}))
        for selection in (*self.last_killer, *ROUNDS):
            command = [self.forge, "test", "--fail-fast", *selection]
            done = subprocess.run(command, cwd=self.root, env=self.tools, capture_output=True, text=True)
            if failure := FAILURE.search(done.stdout):
                self.last_killer = [[*ROUNDS[0], "--match-contract", f"^{failure[1]}$"]]
                return f"{failure[1]}.{failure[2]}"
            if done.returncode != 0:
                sys.exit(done.stdout + done.stderr)
        return None


def main(scratch: Path, wanted: list[str]) -> None:
    repository = ROOT.parents[1]
    root = shutil.copytree(ROOT, scratch / ROOT.relative_to(repository))
    artifact = scratch / ARTIFACTS.relative_to(repository) / "ValetAccount.json"
    artifact.parent.mkdir(parents=True)
    described = plant(root / "src")
    forge("build", "src/ValetAccount.sol", "--quiet", "--no-cache", "--out", str(scratch / "out"), root=root)
    built = json.loads((scratch / "out" / "ValetAccount.sol" / artifact.name).read_text())
    runtime = bytes.fromhex(built["deployedBytecode"]["object"].removeprefix("0x"))
    trial = Trial(root, artifact, runtime)
    if len(runtime) > BASE_SIZE or trial.killer(0):
        sys.exit("The tests fail with no mutant alive.")
    trial.stop_compiling()

    chosen = [n for n in range(1, len(described)) if not wanted or any(text in described[n] for text in wanted)]
    survivors = 0
    for number in chosen:
        killer = trial.killer(number)
        survivors += killer is None
        print(f"{described[number]}: {killer or 'SURVIVED'}", flush=True)
    print(f"{len(chosen) - survivors} of {len(chosen)} mutants were killed.")
    sys.exit(survivors != 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:])
