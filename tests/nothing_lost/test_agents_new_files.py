"""What an agent makes beyond its profile, or without one, is not dropped in silence."""
import pytest

from harness.advice import paste
from harness.processes import wait_until
from harness.trees import Program

NEW = "mkdir -p ~/.claude/routines; echo mine >~/.claude/routines/a"


@pytest.mark.parametrize("has_dir", [True, False])
def test_an_unknown_new_file_needs_a_yes_and_can_be_undone(project, has_dir):
    if has_dir:
        project.write_home({".claude/settings.json": "{}"})
    project.run(f"{NEW}; mkdir ~/.claude/new-cache; touch ~/.claude/new-cache/a ~/.claude/a.log",
                profile="claude")
    project.resume("test -e ~/.claude/routines/a")
    assert "+mine" in project.diff() and "cache" not in project.summary()
    project.commit(status=123)
    project.commit(allow_sensitive=True)
    assert (project.home / ".claude/routines/a").read_text() == "mine\n"
    assert not (project.home / ".claude/new-cache").exists()
    project.undo()
    assert not (project.home / ".claude/routines").exists()


def test_one_that_the_host_has_too_is_named_and_blocks_nothing(project):
    project.write_home({".claude/routines/b": "hosts"})
    said = project.run(f"{NEW}; touch a", profile="claude", commit=True).err
    assert "~/.claude/routines" in said and project.sessions() == {}
    assert not (project.home / ".claude/routines/a").exists()


def test_it_stays_work_if_the_host_gains_one_later(project):
    project.write_home({".claude/settings.json": "{}"})
    project.run(NEW, profile="claude")
    project.write_home({".claude/routines/b": "hosts"})
    project.resume("true")
    assert "cp -a" in project.commit(allow_sensitive=True).err and project.sessions()


def test_a_first_prompt_history_and_login_are_no_work_while_it_runs(project):
    script = f"{NEW}; echo {{}} >~/.claude/history.jsonl; echo {{}} >~/.claude/.credentials.json"
    with project.running(f"{script}; pause", profile="claude"):
        wait_until((project.home / ".claude/.credentials.json").exists)
        names = {path.rpartition("/")[2] for path in project.changes()}
    assert names == {"routines", "a"}


def test_the_config_can_call_it_bookkeeping(project):
    project.write_home({".config/ephemeral/config": "bookkeeping = rout*\n"})
    assert project.run(NEW, profile="claude").err == "" and project.sessions() == {}


@pytest.fixture
def ferret(project):
    """An agent that no profile knows."""
    project.write_home({"bin/ferret": Program("""#!/bin/sh
        cat ~/.ferret/config.toml; mkdir -p ~/.ferret
        echo "{\\"key\\": \\"$1\\"}" >~/.ferret/auth.json
        """)})
    project.env["PATH"] += f":{project.home}/bin"


@pytest.mark.parametrize("options", [{}, {"commit": True}])
def test_a_login_without_a_profile_keeps_its_session(project, ferret, options):
    said = project.run(["ferret", "new"], **options).err
    assert "looks like a login" in said and project.sessions()
    paste(project, said, "install")
    assert "new" in (project.home / ".ferret/auth.json").read_text()


def test_the_trace_drafts_a_profile_that_works_as_pasted(project, ferret):
    project.write_home({".ferret/config.toml": "model = 1\n", ".ferret/auth.json": '{"key": "old"}',
                        ".ferret/sessions/other.json": "other"})
    said = project.run(["ferret", "lost"], trace=True, discard=True).err
    lines = said.partition("not shown\n")[2].splitlines()
    project.write_home({".config/ephemeral/config": "\n".join(lines)})
    assert project.run(["ferret", "new"], discard=True).out == "model = 1\n"
    assert "new" in (project.home / ".ferret/auth.json").read_text()
    project.run("test ! -e ~/.ferret/sessions", profile="ferret")
