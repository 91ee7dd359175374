"""A session's work can be had after its project was renamed, or its worktree removed."""
import pytest

from harness.repository import assert_sound, commits


@pytest.fixture(autouse=True)
def repository(project):
    project.git_init({"a": "a\n", "b": "b\n", ".gitignore": "out\n"})


@pytest.mark.parametrize("old, new, now", [
    ("src/shop", "src/store", "src/store"), ("src", "code", "code/shop"),
    ("src/shop", "shop", "shop")])
def test_a_session_follows_its_project(project, old, new, now):
    project.run(f"{commits('Agent')}; echo more >>a", name="s")
    project.host(f"cd; mv {old} {new}")
    project.workspace = project.cwd = project.home / now
    assert project.resume("pwd; git status -s a", keep=True).out == f"{project.workspace}\n M a\n"
    project.commit()
    assert (project.read("a"), project.git_log()) == ("a\nmore\n", ["Agent", "First"])
    project.undo()
    assert (project.read("a"), project.git_log()) == ("a\n", ["First"])


def test_it_follows_during_a_run_too(project):
    with project.running("echo more >>a; pause; echo more >>b", name="s"):
        project.move_workspace(project.home / "src/store")
    project.commit()
    assert (project.read("a"), project.read("b")) == ("a\nmore\n", "b\nmore\n")


def test_a_new_project_under_the_old_name_gets_nothing(project):
    project.run("echo more >>a", name="s")
    project.host("cd ..; mv shop store; git clone -q store shop")
    project.commit("s")
    assert (project.read("a"), project.read("../store/a")) == ("a\n", "a\nmore\n")


@pytest.mark.parametrize("frozen", [{}, {"from": "HEAD"}], ids=["shared", "frozen"])
def test_the_work_of_a_removed_worktree_becomes_a_branch(project, frozen):
    project.git("worktree", "add", "-q", "../tree")
    project.cwd = project.workspace.parent / "tree"
    project.run(f"{commits('Agent')}; echo more >>a; touch new out", name="s", **frozen)
    project.cwd = project.workspace
    project.git("worktree", "remove", "../tree")
    assert "--branch" in project.commit("s", status=123).err
    project.commit("s", branch="rescued")
    assert project.git("diff", "--name-only", "main", "rescued").split() == ["a", "agent", "new"]
    assert project.git("log", "-1", "--format=%s", "rescued~") == "Agent"
    assert_sound(project)
