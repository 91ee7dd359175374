"""make stays right across a commit and an undo."""
import pytest

from harness.processes import wait_until


def let_the_clock_tick(project):
    """File times move in steps of some milliseconds, and make takes equal ones as up to date."""
    def now():
        project.write_home({"clock": "tick"})
        return (project.home / "clock").stat().st_mtime_ns
    start = now()
    wait_until(lambda: now() > start)


def make(project):
    project.host("make")
    let_the_clock_tick(project)
    return project.read("out")


@pytest.fixture(autouse=True)
def sources(project):
    project.git_init({"Makefile": "out: source\n\tcp source out\n", "source": "old\n",
                      ".gitignore": "out\n"})


def test_make_rebuilds_what_the_host_built_while_the_session_was_open(project):
    project.run("echo new >source")
    assert make(project) == "old\n"
    project.commit()
    assert make(project) == "new\n"


def test_make_rebuilds_after_an_undo(project):
    project.run("echo new >source", commit=True)
    assert make(project) == "new\n"
    project.undo()
    assert make(project) == "old\n"


def test_ignored_build_output_keeps_its_own_time(project):
    project.run("echo new >source; make; touch -d @1000000000 out source", commit=True)
    assert (project.workspace / "out").stat().st_mtime == 1_000_000_000
    assert (project.workspace / "source").stat().st_mtime > 1_000_000_000


def test_files_that_the_session_did_not_change_keep_their_time(project):
    project.host("touch -d @1000000000 source")
    project.run("touch source other", commit=True)
    assert (project.workspace / "source").stat().st_mtime == 1_000_000_000
