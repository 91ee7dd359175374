"""What commit 84664ab stored opens whole. It made the sample by SCRIPT; never make that again."""
import pytest

from harness import samples
from harness.places import SOURCE

SCRIPT = """
    git init -q; mkdir dir util; seq 9 >merged; seq 20 >util/long
    for name in whole gone rest edited dir/old cut-off; do echo old >$name; done
    git add .; git commit -qm First

    ephemeral --name whole --commit sh -ec '
        echo new >whole; rm gone; echo new >added; git add -A; git commit -qm Second'

    ephemeral --name partial --keep sh -ec 'sed -i s/9/session/ merged; echo new >rest'
    sed -i s/1/host/ merged
    ephemeral commit partial -- merged

    ephemeral --name kept --keep sh -ec '
        git switch -qc topic; echo new >edited; git commit -qm Third edited
        rm -r dir; mkdir dir; echo new >dir/new; mv util lib'

    ephemeral --name killed sh -c 'echo new >cut-off; touch written; sleep 9' &
    until ls ~/.local/state/ephemeral/sessions/killed/layers/*/written; do sleep 0.1; done
    kill -KILL $!
"""
NINE = "".join(f"{n}\n" for n in range(1, 10))


@pytest.fixture
def released(bare_project):
    """The rules of a record are stored in order, so the home goes where it was made: in /tmp."""
    project = bare_project
    project.home = project.scratch("/tmp") / "home"
    samples.unpack(SOURCE / "tests/fixtures/version-1-home.json.gz", project.home)
    project.workspace = project.cwd = project.home / "shop"
    project.env["HOME"] = str(project.home)
    return project


def test_every_session_is_listed(released):
    assert released.sessions(all=True) == {
        "whole": "committed", "partial": "kept", "kept": "kept", "killed": "kept"}


def test_a_kept_session_is_read_resumed_and_committed(released):
    assert released.changes("kept")["dir/old"] == "deleted"
    assert released.flagged("conflict", "kept") == set()
    assert released.resume("ls dir; touch later", "kept", keep=True).out == "new\n"
    released.commit("kept")
    assert released.git("log", "--format=%s", "topic") == "Third\nSecond\nFirst"
    assert released.git("branch", "--show-current") == "topic"
    assert {name for name in released.files() if "/" in name} == {"dir/new", "lib/long"}
    assert (released.read("edited"), released.read("later")) == ("new\n", "")
    released.git("fsck", "--strict")


def test_a_whole_commit_is_undone_and_made_again(released):
    released.undo("whole")
    assert released.git("log", "--format=%s") == "First"
    assert released.git_status() == " M merged"
    released.commit("whole")
    assert released.git("log", "--format=%s") == "Second\nFirst"
    assert released.git_status() == " M merged"


def test_a_partial_commit_that_merged_is_undone_and_made_again(released):
    released.undo("partial")
    mine = NINE.replace("1", "host")
    assert released.read("merged") == mine
    released.commit("partial")
    assert released.read("merged") == mine.replace("9", "session")
    assert released.read("rest") == "new\n"


def test_a_killed_run_is_settled(released):
    """Every unpacked file is newer than that run's start, so its edit may be in conflict."""
    assert released.changes("killed") == {"cut-off": "modified", "written": "added"}
    released.commit("killed", on_conflict="session")
    assert (released.read("cut-off"), released.read("written")) == ("new\n", "")
