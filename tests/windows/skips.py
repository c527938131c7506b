"""A pytest plugin that skips a test once it needs a package that is not installed under Wine."""

import re

import pytest

# torch is too large for this run, and the others are tested with it.
LEFT_OUT = "torch|stable_baselines3|sb3_contrib|tensorboard|minari|matplotlib|pandas|scipy|ray"
MISSING = re.compile(
    rf"No module named '({LEFT_OUT})\b|\b({LEFT_OUT}) is not installed|install the train extra"
)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and call.excinfo and (found := MISSING.search(str(call.excinfo.value))):
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, found[0])
    return report
