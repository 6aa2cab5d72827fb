"""A pytest plugin. When `CI` is set, a skip fails the run unless it is listed here.

Otherwise a tool that failed to install would turn its tests off, and CI would still pass.
"""

import os

import pytest

NO_ROOT = "The tests may run as an ordinary user."
NO_CONDA = "Debian 12 has an older version, and a conda client is optional."

# The exact message of each skip that may happen on a new Debian 12 machine, and why it may.
ALLOWED = {
    "needs root": NO_ROOT,
    "needs root, to act as another user": NO_ROOT,
    "needs root, to become another user": NO_ROOT,
    "podman cannot run without root inside the tests' own namespace": NO_ROOT,
    "needs Node 22, which scripts/test gets if it finds a conda client": NO_CONDA,
    "needs RIPGREP_14, which scripts/test sets": NO_CONDA,
    "needs Go 1.21": "Debian 12 has Go 1.19.",
    "needs Docker's client": "scripts/test does not install it, since it comes with a daemon.",
    "no build is slower than it need be": "The processor may lack AVX2.",
    "there is no such sandbox": "The Landlock backend cannot be tried without Landlock.",
    "installs the release build": "scripts/test --asan and --tsan test another build.",
}


def fail_unless_allowed(report):
    if not os.environ.get("CI") or not report.skipped or hasattr(report, "wasxfail"):
        return
    _, _, message = report.longrepr
    message = message.removeprefix("Skipped: ")
    if message not in ALLOWED:
        report.outcome = "failed"
        report.longrepr = (
            f"This skip is not allowed in CI: {message}\n"
            "Provide what the test needs, or list the skip in tests/support/allowed_skips.py."
        )


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    fail_unless_allowed((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    fail_unless_allowed((yield).get_result())
