"""The two things that outlive a discard: a refreshed login, and transcripts."""
import json
import re
import shlex

import pytest

from harness import trees
from harness.processes import wait_until

LOGIN = ".claude/.credentials.json"


def login(generation, **fields):
    return json.dumps({"claudeAiOauth": {
        "accessToken": f"access-{generation}", "refreshToken": f"refresh-{generation}",
        "expiresAt": 4_000_000_000_000 + generation * 3_600_000, **fields}})


def save(text, path=f"~/{LOGIN}"):
    """By rename, as claude does it."""
    return f"printf %s {shlex.quote(text)} >{path}.new; mv {path}.new {path}"


@pytest.fixture
def credentials(project):
    project.write_home({LOGIN: login(1)})
    (project.home / LOGIN).chmod(0o600)
    return project.home / LOGIN


@pytest.fixture
def transcripts(project):
    directory = project.home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(project.cwd))
    trees.write(directory, {"old.jsonl": "one\n"})
    return directory


def test_a_refreshed_login_survives_a_discard(project, credentials):
    assert project.run(f"cat ~/{LOGIN}; {save(login(2))}", profile="claude",
                       discard=True).out == login(1)
    assert credentials.read_text() == login(2)
    assert credentials.stat().st_mode & 0o777 == 0o600


def test_a_first_login_is_saved(project):
    project.run(f"mkdir -p ~/.claude; {save(login(1))}", profile="claude", discard=True)
    assert (project.home / LOGIN).read_text() == login(1)


def test_a_login_is_never_shown(project, credentials):
    result = project.run(f"{save(login(2))}; touch a", profile="claude")
    assert project.changes() == {"a": "added"}
    assert "access-2" not in result.err + project.diff(all=True)


def test_a_login_refreshed_inside_reaches_the_host_during_the_run(project, credentials):
    with project.running(f"{save(login(2))}; pause", profile="claude"):
        assert wait_until(lambda: credentials.read_text() == login(2))


def test_a_login_refreshed_on_the_host_reaches_the_running_command(project, credentials):
    script = f"test -s ~/{LOGIN}; pause; until grep -o access-2 ~/{LOGIN}; do sleep .1; done"
    with project.running(script, profile="claude") as run:
        project.host(save(login(2)))
    assert run.result.out == "access-2\n"


def test_a_resume_starts_from_the_hosts_login(project, credentials):
    project.run(save(login(2)), profile="claude", keep=True)
    project.host(save(login(3)))
    assert project.resume(f"cat ~/{LOGIN}").out == login(3)


def test_a_login_never_replaces_a_newer_one(project, credentials):
    with project.running(f"pause; {save(login(2))}", profile="claude"):
        project.host(save(login(3)))
    assert credentials.read_text() == login(3)


@pytest.mark.parametrize("script", [
    pytest.param(save(login(2, accessToken="")), id="empty access token"),
    pytest.param(save(login(2, refreshToken="")), id="empty refresh token"),
    pytest.param(save(login(2)[:-5]), id="cut short"),
    pytest.param(save('{"something": "else"}'), id="another shape"),
    pytest.param(save(""), id="empty"),
    pytest.param(f"(printf %s '{login(2)}'; head -c 9000000 /dev/zero | tr '\\0' ' ') >~/big;"
                 f"mv ~/big ~/{LOGIN}", id="huge"),
    pytest.param(f"rm ~/{LOGIN}", id="deleted"),
    pytest.param(f"rm ~/{LOGIN}; mkfifo ~/{LOGIN}", id="fifo"),
    pytest.param(f"rm ~/{LOGIN}; mkdir ~/{LOGIN}", id="directory"),
    pytest.param(f"ln -sf ~/elsewhere ~/{LOGIN}", id="symlink"),
])
def test_an_invalid_login_is_not_taken_even_by_a_commit(project, credentials, script):
    project.write_home({"elsewhere": login(2)})
    project.run(f"{script}; touch a", profile="claude", commit=True)
    assert not credentials.is_symlink() and credentials.read_text() == login(1)


def test_the_login_option_names_another_file(project):
    project.write_home({".agent/auth.json": login(1)})
    project.run(save(login(2), "~/.agent/auth.json"), login="~/.agent/auth.json", discard=True)
    assert (project.home / ".agent/auth.json").read_text() == login(2)


def test_new_and_appended_transcripts_survive_a_discard(project, transcripts):
    project.run(f"cd {transcripts}; echo two >>old.jsonl; echo new >new.jsonl", profile="claude",
                discard=True)
    assert trees.texts(trees.read(transcripts)) == {"old.jsonl": "one\ntwo\n", "new.jsonl": "new\n"}


def test_transcripts_are_no_change_to_review(project, transcripts):
    result = project.run(f"echo two >>{transcripts}/old.jsonl", profile="claude")
    assert (result.err, project.sessions()) == ("", {})


@pytest.mark.parametrize("script", [
    "echo rewritten history >old.jsonl", ": >old.jsonl", "rm old.jsonl", "echo x >script.sh",
    "ln -s ~/.gitconfig link.jsonl", "mkfifo pipe.jsonl", "mkdir memory; echo x >memory/MEMORY.md",
])
def test_nothing_else_in_the_transcript_directory_survives_a_discard(project, transcripts, script):
    before = trees.read(transcripts)
    project.run(f"cd {transcripts}; {script}", profile="claude", discard=True)
    assert trees.read(transcripts) == before


def test_a_transcript_that_the_host_also_extended_keeps_the_hosts_lines(project, transcripts):
    with project.running(f"echo inside >>{transcripts}/old.jsonl; pause", profile="claude",
                         discard=True):
        project.host(f"echo host >>{transcripts}/old.jsonl")
    assert (transcripts / "old.jsonl").read_text().startswith("one\nhost\n")


def test_other_projects_transcripts_are_neither_seen_nor_touched(project, transcripts):
    other = transcripts.parent / "-other-project/talk.jsonl"
    project.write_home({other: "private\n"})
    project.run(f"test ! -e {other}; mkdir {other.parent}; echo planted >{other.parent}/new.jsonl",
                profile="claude", discard=True)
    assert trees.texts(trees.read(other.parent)) == {"talk.jsonl": "private\n"}


def test_the_history_option_names_other_files(project):
    project.write_home({".agent/logs/a.log": "one\n"})
    project.run("cd ~/.agent/logs; echo two >>a.log; touch b.txt", history="~/.agent/logs/*.log",
                discard=True)
    assert trees.texts(trees.read(project.home / ".agent/logs")) == {"a.log": "one\ntwo\n"}


def test_claudes_settings_are_reviewed_and_its_counters_are_dropped(project):
    project.write_home({".claude/settings.json": "{}", ".claude.json": "{}"})
    project.run("echo '[]' | tee ~/.claude/settings.json ~/.claude.json", profile="claude")
    assert project.changes() == {f"{project.home}/.claude/settings.json": "modified"}
    project.commit(allow_sensitive=True)
    assert (project.home / ".claude/settings.json").read_text() == "[]\n"
    assert (project.home / ".claude.json").read_text() == "{}"
