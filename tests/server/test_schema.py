"""schemathesis, seeded, against the test's own server."""

import subprocess
import sys
from pathlib import Path

from tests.cli.binary import environment

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_request_gets_a_500_or_an_answer_outside_the_document(site, agent, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.server.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {agent.token}", "--checks", CHECKS]
    command += ["--seed", "1", "--max-examples", "6", "--phases", "examples,fuzzing", "--no-shrink", "--no-color"]
    # The stream of events never ends, and a paused key would make every payment a denial.
    command += ["--exclude-path", "/api/events", "--exclude-path", "/api/keys/pause"]
    ended = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert site.sandbox.balance("alice") != "0"
