"""A pytest plugin for machines that should have every library and tool: a skip fails the run."""

import re

import pytest

# What no installation can supply.
EXCUSES = re.compile(r"this CPU|free-threaded")


def pytest_sessionfinish(session: pytest.Session) -> None:
    reporter = session.config.pluginmanager.getplugin("terminalreporter")
    for report in reporter.stats.get("skipped", []):
        reason = report.longrepr[2]
        if not EXCUSES.search(reason):
            reporter.write_line(f"\nFAILED {report.nodeid} must not skip here. {reason}", red=True)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
