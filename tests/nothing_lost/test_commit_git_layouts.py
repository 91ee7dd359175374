"""Repositories of every shape: worktrees, submodules, nested ones, other formats."""
import pytest

from harness import trees
from harness.repository import assert_as_after_direct_run, assert_sound, commits, use_new_git


def commit_in_a_session(project):
    """The agent's commit arrives with the session's, and not before."""
    head = project.git("rev-parse", "HEAD")
    ours = project.run(commits("Agent")).out.strip()
    assert project.git("rev-parse", "HEAD") == head
    project.git("cat-file", "-e", ours, status=1)
    project.commit()
    assert (project.git("rev-parse", "HEAD"), project.git_status()) == (ours, "")
    assert_sound(project, ours)
    return head


def add_submodule(project):
    project.git_init({"a": "1"})
    project.host(f"git init -q ../library; cd ../library; {commits('Library')}")
    project.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../library", "lib")
    project.git_commit("Add the library")


def test_a_start_in_a_subdirectory(project):
    project.git_init({"sub/a": "1"})
    project.cwd = project.workspace / "sub"
    commit_in_a_session(project)


def test_a_start_in_a_linked_worktree(project):
    main = project.git_init({"a": "1"})
    project.git("worktree", "add", "-q", "../linked")
    project.cwd = project.workspace.parent / "linked"
    project.run(f"test ! -e {project.workspace}/a")
    head = commit_in_a_session(project)
    assert project.git("rev-parse", "main") == main
    project.undo()
    assert (project.git("rev-parse", "HEAD"), project.git_status()) == (head, "")


def test_a_start_in_a_submodule(project):
    add_submodule(project)
    project.cwd = project.workspace / "lib"
    commit_in_a_session(project)


def test_commits_in_a_submodule_and_in_the_project_around_it(project):
    add_submodule(project)
    project.run(f"(cd lib; {commits('Inner')}); git commit -qam Outer", commit=True)
    assert project.git_status() == ""
    assert project.git("log", "-1", "--format=%s") == "Outer"
    project.cwd = project.workspace / "lib"
    assert project.git("log", "-1", "--format=%s") == "Inner"
    assert_sound(project)


@pytest.mark.parametrize("target", ["private", "other/.git"])
@pytest.mark.bare
def test_a_git_file_that_points_at_an_unrelated_directory_grants_nothing(project, target):
    project.git("init", "-q", project.home / "other")
    project.write_home({f"{target}/secret": "secret"})
    project.write({".git": f"gitdir: {project.home / target}\n"})
    result = project.run(f"echo started; test ! -e ~/{target}/secret")
    assert result.out == "started\n"


@pytest.mark.bare
def test_a_repository_made_in_the_session_arrives(project):
    project.run(f"git init -q; {commits('Agent')}")
    project.commit(allow_sensitive=True)
    assert_as_after_direct_run(project)


@pytest.mark.bare
def test_the_first_commit_of_an_empty_repository(project):
    project.git("init", "-q")
    project.run(commits("Agent"), commit=True)
    assert_as_after_direct_run(project)


@pytest.mark.parametrize("where, removed", [(".", ".git"), ("nested", "nested")])
def test_a_commit_never_deletes_a_repository_and_says_so(project, where, removed):
    project.git_init()
    theirs = project.host(f"git init -q {where}; cd {where}; {commits('Host')}").out.strip()
    before = trees.read(project.workspace / where / ".git")
    project.run(f"rm -rf {removed}; touch new")
    assert "repository" in project.summary() + project.commit(allow_sensitive=True).err
    assert trees.read(project.workspace / where / ".git") == before
    project.cwd = project.workspace / where
    assert_sound(project, theirs)


@pytest.mark.parametrize("setup", ["git update-index --split-index",
                                   "git sparse-checkout set --sparse-index kept"])
def test_other_kinds_of_index(project, setup):
    project.git_init({"kept/a": "1", "left-out/b": "2"})
    project.host(setup)
    commit_in_a_session(project)


def test_a_sha256_repository(project):
    project.git_init({"a": "1"}, "--object-format=sha256")
    commit_in_a_session(project)


def test_a_reftable_repository(project):
    use_new_git(project)
    project.git_init({"a": "1"}, "--ref-format=reftable")
    commit_in_a_session(project)
    ours = project.run(f"git switch -qc topic; {commits('Topic')}").out.strip()
    theirs = project.host(commits("Host")).out.strip()
    project.commit()
    assert project.git("rev-parse", "topic", "main").split() == [ours, theirs]
    assert_sound(project)
