"""Use from scripts: the end options and exit statuses."""
import json

import pytest

from harness import trees


@pytest.mark.parametrize("status", [0, 1, 42])
def test_discard_gives_the_commands_status_and_leaves_nothing(project, status):
    result = project.run(f"echo out; touch marker; exit {status}", discard=True, status=status)
    assert result.out == "out\n"
    assert (project.files(), project.sessions(all=True)) == ({}, {})
    assert not [name for name in trees.read(project.home) if name.endswith("marker")]


def test_commit_applies_the_work_of_a_command_that_succeeded(project):
    assert project.run("touch a", commit=True).out == ""
    assert (project.files(), project.sessions()) == ({"a": ""}, {})


def test_commit_keeps_the_work_of_a_command_that_failed(project):
    project.run("touch a; exit 3", commit=True, status=3)
    assert (project.files(), project.changes()) == ({}, {"a": "added"})


def test_a_refused_commit_keeps_the_session(project):
    with project.running("echo session >a; touch b; pause", commit=True, name="s", status=123):
        project.write({"a": "host"})
    assert (project.files(), project.sessions()) == ({"a": "host"}, {"s": "kept"})


def test_keep_keeps_even_a_session_without_changes(project):
    project.run("true", keep=True, name="s")
    assert (project.sessions(), project.changes()) == ({"s": "kept"}, {})


def test_an_end_option_asks_nothing_on_a_terminal(project):
    assert "[c]ommit" not in project.terminal("--commit", "touch", "a").wait()
    assert project.files() == {"a": ""}


@pytest.mark.parametrize("script, status", [
    ("true", 0), ("touch tracked", 0), ("touch out.o", 0), ("echo x >tracked", 123),
    ("touch new", 123), ("git branch topic", 123), ("touch .git/hooks/pre-push", 123),
    ("exit 5", 5),
])
def test_fail_on_change_counts_files_refs_and_sensitive_changes(project, script, status):
    project.git_init({"tracked": "1", ".gitignore": "*.o\n"})
    project.run(script, fail_on_change=True, discard=True, status=status)
    assert project.sessions() == {}


@pytest.mark.parametrize("end", ["discard", "keep", "commit"])
def test_the_report_lists_the_changes_however_the_session_ends(project, end):
    path = project.root / "report.json"
    project.run("touch a", report=path, name="s", **{end: True})
    report = json.loads(path.read_text())
    assert (report["format"], report["session"], report["exit_status"]) == (1, "s", 0)
    assert [(change["path"], change["kind"]) for change in report["changes"]] == [("a", "added")]


def test_the_report_is_written_without_changes_too(project):
    path = project.root / "report.json"
    project.run("exit 9", report=path, status=9)
    report = json.loads(path.read_text())
    assert (report["exit_status"], report["changes"]) == (9, [])


def test_the_report_does_not_follow_a_link_that_the_command_made(project):
    project.write_home({"victim": "untouched"})
    project.run("ln -s ~/victim report.json", report="report.json", commit=True, status=123)
    assert (project.home / "victim").read_text() == "untouched"


def test_quiet_leaves_only_the_commands_output(project):
    result = project.run("echo err >&2; touch a", quiet=True, commit=True)
    assert (result.err, project.files()) == ("err\n", {"a": ""})


def test_a_command_within_its_timeout_is_left_alone(project):
    assert project.run("echo done; exit 4", timeout="10m", status=4).out == "done\n"


def test_a_missing_command_gives_127_and_one_that_cannot_run_126(project):
    project.write({"data": "no program"})
    assert "no-such-program" in project.run(["no-such-program"], status=127).err
    assert "./data" in project.run(["./data"], status=126).err
    assert project.sessions() == {}


@pytest.mark.parametrize("script, path", [
    ("echo x >.git/hooks/pre-push", ".git/hooks/pre-push"),
    ("git config core.pager x", ".git/config"),
    ("mkdir .claude; echo {} >.claude/settings.json", ".claude/settings.json"),
])
def test_a_change_that_runs_later_needs_its_own_yes(project, script, path):
    project.git_init()
    before = project.tree(skip=())
    assert path in project.run(f"touch a; {script}", commit=True, status=123).err
    assert project.tree(skip=()) == before
    project.commit(allow_sensitive=True)
    assert project.tree(skip=())[path] == project.tree_after_direct_run(skip=())[path]
