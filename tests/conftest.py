"""The fixtures and the rules of a test run. docs/testing.md describes them."""
import os
import random
import signal

import pytest

pytest.register_assert_rewrite("harness")

from harness import unprivileged  # noqa: E402
from harness.places import SOURCE  # noqa: E402
from harness.project import Project  # noqa: E402

# Under CI, a skip for any other reason is a failure.
ALLOWED_SKIPS = (
    "needs to be started as root",
    "needs a git that reads reftable (2.45 or later)",
    "needs actionlint and check-jsonschema",
    "needs jj",
    "needs the cgroups of tests/run --vm",
    "needs two processors",
    "needs a machine without a delegated cpuset",
    "needs mise, direnv and micromamba, which tests/run installs with micromamba",
    "needs a newer node, which tests/run installs with micromamba",
    "needs Landlock scopes (Linux 6.12 or later)",
)


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slow tests")
    parser.addoption("--covering", action="store_true", help="only those of sanitized/list")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    if os.geteuid() == 0 and unprivileged.PASS not in os.environ:
        return unprivileged.rerun(config.invocation_params.args)
    os.umask(0o022)
    # Under nohup, or in a script's background job, every program under test would ignore these.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    return None


def is_selected(config, item):
    if item.get_closest_marker("full") and not config.getoption("--full"):
        return False
    which = os.environ.get(unprivileged.PASS)
    return which is None or (which == "root") == bool(item.get_closest_marker("root"))


def keep_covering(items):
    listed = set((SOURCE / "tests/sanitized/list").read_text().splitlines()[1:])
    if stale := listed - {item.nodeid for item in items}:
        raise pytest.UsageError(f"tests/sanitized/list names tests that are gone: {sorted(stale)}")
    items[:] = [item for item in items if item.nodeid in listed]


def pytest_collection_modifyitems(config, items):
    if config.getoption("--covering"):
        keep_covering(items)
    config.hook.pytest_deselected(items=[item for item in items if not is_selected(config, item)])
    items[:] = [item for item in items if is_selected(config, item)]
    # xdist deals tests out in long runs, which would give all the slow ones to one worker.
    if "PYTEST_XDIST_WORKER" in os.environ:
        random.Random(0).shuffle(items)


def pytest_runtest_setup(item):
    if item.get_closest_marker("root") and os.geteuid() != 0:
        pytest.skip("needs to be started as root")


def fail_unlisted_skip(report):
    if report.skipped and os.environ.get("CI"):
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected failure"
        if reason.removeprefix("Skipped: ") not in ALLOWED_SKIPS:
            report.outcome = "failed"
            report.longrepr = f"{reason}: not among the ALLOWED_SKIPS of conftest.py"
            vars(report).pop("wasxfail", None)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    fail_unlisted_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_unlisted_skip((yield).get_result())


def pytest_runtest_logreport(report):
    """Under CI a failure shows at once, since a job that is cut off prints no summary."""
    if report.failed and os.environ.get("CI") and "PYTEST_XDIST_WORKER" not in os.environ:
        print(f"\nFailed: {report.nodeid}\n{report.longreprtext}", flush=True)


@pytest.fixture
def project(request):
    """The lived-in checkout and home of harness/scene.py, unless the test is marked "bare"."""
    project = Project(lived_in=not request.node.get_closest_marker("bare"))
    yield project
    project.close()


@pytest.fixture
def bare_project():
    """An empty workspace with no repository, in a home that holds only .gitconfig."""
    project = Project(lived_in=False)
    yield project
    project.close()
