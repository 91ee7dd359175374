"""What a command makes beside the workspace is work too."""
import uuid
from pathlib import Path

import pytest

from harness.advice import paste
from harness.places import ELSEWHERE, remove_scratch


@pytest.fixture
def in_tmp(project):
    """A path in the real /tmp that nothing has yet."""
    path = Path("/tmp") / f"eph-{uuid.uuid4().hex}"
    project.cleanups.callback(remove_scratch, path)
    return path


@pytest.mark.parametrize("path", ["../newlib/src/x", "../notes.txt", "../../report.md"])
def test_it_is_shown_committed_and_undone(project, path):
    there = (project.workspace / path).resolve()
    said = project.run(f"mkdir -p $(dirname {path}); echo hours >{path}").err
    assert "Outside the workspace" in said and there.name in said
    assert "+hours" in project.diff()
    assert not there.exists()
    project.commit()
    assert there.read_text() == "hours\n"
    project.undo()
    assert not there.exists()
    assert project.resume(f"cat {path}").out == "hours\n"


@pytest.mark.parametrize("when", ["before", "after"])
def test_where_its_place_is_taken_it_stays_and_can_be_copied_out(project, when):
    theirs = {"src/newlib/same": "1\n", "src/newlib/x": "the user's\n"}
    project.write_home(theirs if when == "before" else {})
    project.run("touch f; mkdir ../newlib; cd ../newlib; echo 1 >same; echo 2 >x; echo 3 >y",
                name="s")
    project.write_home(theirs)
    assert "the user's" not in project.diff()
    said = project.commit(on_conflict="session").err
    assert (project.sessions(), set(project.files())) == ({"s": "kept"}, {"f"})
    assert project.host("cd ../newlib; cat *").out == "1\nthe user's\n"
    paste(project, said, "cp ")
    assert project.host("cd ../newlib.s; cat *").out == "1\n2\n3\n"


def test_it_arrives_once_its_place_is_free(project):
    project.write_home({"src/newlib/old": ""})
    project.run("mkdir ../newlib; echo hours >../newlib/x")
    project.commit()
    project.host("mv ../newlib ../oldlib")
    project.commit()
    assert project.host("cd ../newlib; ls; cat x").out == "x\nhours\n"


def test_work_goes_on_after_a_part_was_committed(project):
    project.run("mkdir ../newlib; echo 1 >../newlib/x; touch f")
    project.commit(paths=["../newlib"])
    project.resume("echo 2 >>../newlib/x")
    project.commit()
    assert project.read("../newlib/x") == "1\n2\n"


@pytest.mark.parametrize("place", ["{tmp}", "{tmp}/deep/er", "~/.worktrees/side", "../side"])
def test_a_worktree_arrives_with_its_uncommitted_files(project, in_tmp, place):
    place = place.format(tmp=in_tmp)
    project.run(f"git worktree add -q -b elsewhere {place}; echo hours >{place}/draft")
    assert project.resume(f"cat {place}/draft").out == "hours\n"
    project.commit()
    assert project.host(f"cd {place}; git status --porcelain --branch").out == (
        "## elsewhere\n?? draft\n")


def test_a_worktree_that_stays_behind_is_not_registered(project):
    project.write({"../taken/mine": ""})
    project.run("git worktree add -q -b elsewhere ../taken", commit=True)
    assert "taken" not in project.git("worktree", "list")
    project.host("rm -r ../taken")
    project.commit()
    assert project.git("-C", "../taken", "status", "--porcelain", "--branch") == "## elsewhere"


@pytest.mark.parametrize("init", ["git init -q {}", "git init -q {}/a/b", "hg init {}"])
def test_a_repository_in_tmp_outlasts_a_kill(project, in_tmp, init):
    project.start(f"{init.format(in_tmp)}; echo hours >{in_tmp}/x; pause").kill()
    assert str(in_tmp) in project.summary().partition("Outside the workspace")[2]
    assert "internals" not in project.summary()
    project.commit()
    assert (in_tmp / "x").read_text() == "hours\n"


@pytest.mark.parametrize("parent", ["/tmp", ELSEWHERE])
def test_beside_a_workspace_outside_the_home(project, parent):
    project.move_workspace(project.scratch(parent) / "shop")
    project.run("mkdir ../newlib; echo hours >../newlib/x", commit=True)
    assert project.read("../newlib/x") == "hours\n"


def test_caches_and_temporary_files_are_not_mentioned(project):
    result = project.run("""
        for dir in ~/.cache/tool ~/.npm/x ~/go/pkg/sumdb ../node_modules /tmp/build /var/tmp/x; do
            mkdir -p $dir; touch $dir/file
        done
        git init -q "$(mktemp -d)"; mkdir ../empty""")
    assert (result.err, project.sessions()) == ("", {})


def test_temporary_files_survive_a_resume_and_go_with_the_commit(project):
    project.run("mkdir /var/tmp/build; touch /tmp/left /var/tmp/build/left f")
    project.resume("test -e /tmp/left; test -e /var/tmp/build/left")
    assert project.changes() == {"f": "added"}
    project.commit()
    assert not list(project.state.glob("**/left"))


def test_what_would_run_later_needs_its_yes(project):
    project.run("mkdir ~/bin; touch ~/bin/ls", commit=True, status=123)
    assert not (project.home / "bin").exists()


@pytest.mark.parametrize("below", ["", "/docs"])
def test_the_name_by_which_the_workspace_was_entered_exists_inside(project, below):
    project.write({"docs": None})
    link = project.home / "current"
    link.symlink_to("src/shop")
    project.host(f"cd {link}{below}; ephemeral --commit sh -c 'echo work >{link}/docs/plan'")
    assert project.files() == {"docs/plan": "work\n"}
