"""What real git says of the host's repository."""
import pytest

from .places import TOOLS

# Commit ids are left out: they depend on the time.
DESCRIBE = """
    git status --porcelain --branch
    git for-each-ref --format='%(refname) %(subject) %(tree)' refs/heads refs/tags
    git log --topo-order --format='%s %T' HEAD
    git stash list --format=%T
    git ls-files --stage"""


def assert_sound(project, *commits):
    """git fsck is clean, and each of the commits is reachable from a ref or a stash entry."""
    result = project.host("git fsck --strict --no-dangling --no-progress")
    assert result.out + result.err == ""
    reachable = project.host("git rev-list --all; git stash list --format=%H").out.split()
    assert set(commits) <= set(reachable)


def assert_as_after_direct_run(project):
    assert project.tree() == project.tree_after_direct_run()
    twin = project.twin / project.cwd.relative_to(project.workspace)
    assert project.host(DESCRIBE).out == project.host(DESCRIBE, cwd=twin).out
    assert_sound(project)


def commits(subject, name=None):
    """A script that commits a file, and prints the commit's id."""
    name = name or subject.lower()
    return f"echo {subject} >>{name}; git add {name}; git commit -qm {subject}; git rev-parse HEAD"


def use_new_git(project):
    """Puts a git that reads reftable on the project's PATH, or skips the test."""
    if (TOOLS / "git/bin/git").exists():
        project.env["PATH"] = f"{TOOLS}/git/bin:{project.env['PATH']}"
    if "--ref-format" not in project.host("git init -h 2>&1", status=None).out.replace("[no-]", ""):
        pytest.skip("needs a git that reads reftable (2.45 or later)")


def user_state(project):
    """All that a commit to a branch must leave as it is."""
    return (project.tree(), project.host("git rev-parse HEAD --symbolic-full-name HEAD;"
                                         "git ls-files --stage -v").out)
