import os

import pytest

from valetkey import ValetkeyError

pytest_plugins = ["valetkey.testing"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A program that cannot be installed here skips the tests that need it. In CI, no test may skip."""
    report = yield
    error = call.excinfo and call.excinfo.value
    if os.environ.get("CI"):
        if report.skipped:
            report.outcome, report.longrepr = "failed", f"A skipped test fails in CI: {report.longrepr}"
    elif isinstance(error, ValetkeyError) and "missing_program" in error.details:
        report.outcome, report.longrepr = "skipped", (str(item.path), item.location[1] or 0, str(error))
    return report
