"""What the user rejected does not arrive in the history unasked."""
import re

import pytest

from harness.advice import paste
from harness.repository import assert_sound

# The sizes differ, since git tells versions of one size apart by whole seconds.
WORK = "echo good >a; echo so bad >b; echo bad >new; git add a b new; git commit -qm Agent"


@pytest.fixture(autouse=True)
def session(project):
    project.git_init({"a": "old\n", "b": "old\n"})
    project.run(WORK, name="s")
    project.discard(paths=["b", "new"])


def holds_bad(project):
    return project.git("log", "--all", "--format=%s", "-Sbad") != ""


@pytest.mark.parametrize("options", [{}, {"branch": "work"}], ids=["plain", "branch"])
@pytest.mark.parametrize("choice", ["files", "both"])
def test_a_script_must_choose(project, options, choice):
    assert "hold a change to b" in project.summary()
    err = project.commit(status=123, **options).err
    assert not holds_bad(project)
    paste(project, err, f"--on-rejected {choice}")
    assert holds_bad(project) == (choice == "both")
    if options:
        assert project.git("diff", "--name-only", "main", "work") == "a"
    else:
        assert project.files() == {"a": "good\n", "b": "old\n"}
    assert_sound(project)


def test_a_resume_does_not_forget_it(project):
    project.resume("git commit -qm 'Take it back' b", keep=True)
    project.commit(status=123)
    assert not holds_bad(project)


def test_it_is_settled_once_the_agent_has_rewritten_its_commits(project):
    project.resume("git reset -q HEAD~; git commit -qm Clean a", keep=True)
    project.commit()
    assert project.git_log() == ["Clean", "First"]
    assert not holds_bad(project)


def test_a_file_of_the_users_that_only_a_commit_adds_is_named(project):
    project.discard("s")
    project.write({".gitignore": ".env\n", ".env": "KEY=1\n"})
    project.run("git add -f .env; git commit -qm Agent")
    assert re.search(r"\.env .* added by force", project.summary())
