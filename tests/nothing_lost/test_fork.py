"""A fork is a session of its own."""
import pytest

from harness.checkpoints import checkpoint, inside, log
from harness.repository import assert_sound


def test_it_has_the_checkpoints_files_and_commits_and_the_ignored_files_of_now(project):
    project.run("echo 1 | tee a manual/html/page; git add a; git commit -qm One", name="s")
    project.resume("echo 2 | tee a manual/html/page; git commit -qm Two a")
    assert project.verb("fork", "s@1", name="f").out == "f\n"
    assert inside(project, "cat a manual/html/page; git log -1 --format=%s", "f") == "1\n2\nOne\n"
    assert log(project, "f") == []


def test_neither_sees_what_the_other_writes_and_it_outlives_its_source(project):
    project.run("echo 1 | tee a manual/html/page; git add a; git commit -qm One", name="s")
    fork = project.verb("fork").out.strip()
    project.resume("echo s | tee -a a manual/html/page", "s")
    project.resume("echo f | tee -a a manual/html/page", fork)
    assert inside(project, "cat a manual/html/page", "s") == "1\ns\n1\ns\n"
    project.discard("s", forget=True)
    project.commit(fork)
    assert (project.read("a"), project.read("manual/html/page")) == ("1\nf\n", "1\nf\n")
    assert project.git_log() == ["One"]
    assert_sound(project)


@pytest.mark.parametrize("state", ["s", "s@1"])
def test_a_running_session_is_forked_and_goes_on(project, state):
    with project.running("echo 1 | tee a manual/html/page; pause; echo 2 >>a", name="s"):
        checkpoint(project)
        project.verb("fork", state, name="f")
        assert inside(project, "cat a manual/html/page", "f") == "1\n1\n"
    assert (inside(project, "cat a", "s"), inside(project, "cat a", "f")) == ("1\n2\n", "1\n")


@pytest.mark.parametrize("state", ["s", "s@1"])
def test_a_fork_of_a_running_session_is_not_called_interrupted(project, state):
    with project.running("touch a; pause", name="s"):
        checkpoint(project)
        project.verb("fork", state, name="f")
    assert "sh was running when this fork was made" in project.summary("f")
    resumed = project.run_words(["resume", "f"], "pause", {})
    project.background(project.program, *resumed).await_pause().kill()
    assert "sh was interrupted" in project.summary("f")
    project.verb("fork", "f", name="g")
    assert "sh was interrupted" in project.summary("g")


def test_once_one_is_committed_the_other_conflicts_only_where_it_differs(project):
    project.run("echo same | tee a b", name="s")
    project.verb("fork", name="f")
    project.resume("echo other >b", "f")
    project.commit("s")
    assert project.flagged("conflict", "f") == {"b"}


def test_a_name_that_is_taken_is_refused(project):
    project.run("touch a", name="s")
    project.run("touch b", name="t")
    assert "already" in project.verb("fork", "s", name="t", status=125).err
    assert project.changes("t") == {"b": "added"}
