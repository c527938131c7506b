"""A pytest plugin for what differs under Wine."""

import ctypes
import re

import pytest

# torch is too large for this run, and the others are tested with it.
LEFT_OUT = "torch|stable_baselines3|sb3_contrib|tensorboard|minari|matplotlib|pandas|scipy|ray"
MISSING = re.compile(
    rf"No module named '({LEFT_OUT})\b|\b({LEFT_OUT}) is not installed|install the train extra"
)


def pytest_configure():
    """Start Wine's desktop, which inherits the pipes of whoever first opens a window.

    If that were a test's child, the test would wait for the end of its output for ever.
    """
    ctypes.windll.user32.GetDesktopWindow()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Skip a test once it needs a package that is not installed."""
    report = yield
    if report.failed and call.excinfo and (found := MISSING.search(str(call.excinfo.value))):
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, found[0])
    return report
