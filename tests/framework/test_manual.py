import re
import subprocess
import sys
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "plugins.md"


def test_the_manuals_plugins_pass_its_test_in_a_project_of_their_own(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "test_tip.py").write_text("\n".join(block for block in blocks if "def " in block))
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["valetkey.testing"]')
    ended = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in ended.stdout, ended.stdout
