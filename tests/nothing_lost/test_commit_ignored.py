"""Leaving the files that git ignores out of a commit or an archive, and dropping them."""
import json
import tarfile

import pytest

from harness.archives import exported, with_a_clone
from harness.terminal import PROMPT

RULES = "coverage/\n*.log\n.env\n.envrc\n__pycache__/\n.venv\n"
WORK = ("echo b >>app; mkdir coverage; echo 1 >coverage/a.html; echo 2 >coverage/b.html;"
        "echo 3 >x.log")
IGNORED = {"coverage": "added", "coverage/a.html": "added", "coverage/b.html": "added",
           "x.log": "added"}
IGNORED_QUESTION = "[l]eave them  [d]rop them  [t]ake them  [b]ack ?"


@pytest.fixture(autouse=True)
def repository(project):
    project.git_init({".gitignore": RULES, "app": "a\n", "lib": "l\n"})


def on_host(project):
    return set(project.tree()) - {".", ".gitignore", "app", "lib"}


def configure(project):
    project.write_home({".config/ephemeral/config": "no-ignored = true\n"})


def test_they_stay_in_the_session_and_can_follow_later(project):
    project.run(WORK, name="s")
    said = project.commit(no_ignored=True).err
    assert "committed 1 change;" in said
    assert "left 3 ignored changes in session s: coverage/, x.log" in said
    assert (project.read("app"), on_host(project)) == ("a\nb\n", set())
    assert project.changes() == IGNORED
    assert "git ignores all that is left" in project.commit(no_ignored=True).err
    assert "committed 3 changes;" in project.commit().err
    assert project.tree() == project.tree_after_direct_run()


@pytest.mark.parametrize("script", [WORK, "echo 3 >x.log"])
def test_dropping_ends_the_session_and_an_undo_has_them_again(project, script):
    project.run(script, name="s")
    changes = project.changes()
    assert "dropped" in project.commit(drop_ignored=True).err
    assert (on_host(project), project.sessions(all=True)) == (set(), {"s": "committed"})
    project.undo()
    assert (project.read("app"), project.changes()) == ("a\n", changes)


def test_dropping_spares_the_work_that_stays(project):
    project.run("mkdir -p new/__pycache__ other; echo m >new/m.py; echo c >new/__pycache__/m.pyc;"
                "echo {} >new/.mcp.json; echo o >other/o; echo l >other/o.log")
    project.commit(drop_ignored=True, skip_sensitive=True, paths=["new"])
    assert on_host(project) == {"new", "new/m.py"}
    assert set(project.changes()) == {"new/.mcp.json", "other", "other/o", "other/o.log"}
    project.undo()
    assert on_host(project) == set() and "new/m.py" in project.changes()


def test_a_rule_that_the_session_added_leaves_nothing_out_and_drops_nothing(project):
    project.run("echo notes >>.gitignore; echo work >notes; echo 3 >x.log; echo b >>app")
    project.commit(drop_ignored=True, paths=[".gitignore"])
    assert set(project.changes()) == {"notes", "x.log", "app"}
    project.undo()
    project.commit(drop_ignored=True)
    assert on_host(project) == {"notes"}


def test_what_git_tracks_is_taken_though_it_matches_a_pattern(project):
    project.write({"coverage/kept": "1\n"})
    project.host("git add -f coverage/kept; git commit -qm Kept")
    project.run("echo 2 >coverage/kept; echo 3 >coverage/junk; echo 4 >forced.log;"
                "git add -f forced.log; git commit -qm Forced")
    project.commit(no_ignored=True)
    assert on_host(project) == {"coverage", "coverage/kept", "forced.log"}
    assert (project.read("coverage/kept"), project.git_log()[0]) == ("2\n", "Forced")
    assert project.changes() == {"coverage/junk": "added"}


def test_a_tracked_file_that_moved_to_an_ignored_name_is_not_lost(project):
    project.run("mkdir coverage; mv lib coverage/lib; echo 1 >coverage/junk")
    project.commit(drop_ignored=True)
    assert on_host(project) == {"coverage", "coverage/lib"} and "lib" not in project.tree()


def test_an_ignored_file_that_moved_to_another_name_arrives_and_also_stays(project):
    project.write({"old.log": "text\n"})
    project.run("mv old.log notes")
    project.commit(drop_ignored=True)
    assert on_host(project) == {"old.log", "notes"}


@pytest.mark.parametrize("script, arrives",
                         [("rm -r pkg", set()), ("mv pkg new", {"new", "new/m"})])
def test_a_directory_that_went_keeps_the_hosts_ignored_files(project, script, arrives):
    project.git_commit("More", {"pkg/m": "m\n", "pkg/.env": "secret\n"})
    project.run(script)
    project.commit(drop_ignored=True)
    assert (on_host(project), project.sessions()) == ({"pkg", "pkg/.env", *arrives}, {})


def test_a_clone_that_the_session_worked_in_goes_whole(project):
    project.run("for name in edited plain; do git clone -q . .venv/$name; done;"
                "echo fix >.venv/edited/app; git -C .venv/edited commit -qam Fix")
    project.commit(drop_ignored=True, allow_sensitive=True)
    assert project.git("-C", ".venv/edited", "log", "-1", "--format=%s") == "Fix"
    assert project.git("-C", ".venv/edited", "status", "--porcelain") == ""
    assert not (project.workspace / ".venv/plain").exists()


def test_an_ignored_path_that_is_named_is_taken(project):
    configure(project)
    project.run(WORK)
    project.commit(paths=[".", "coverage/a.html"])
    assert on_host(project) == {"coverage", "coverage/a.html"}


def test_what_is_left_out_raises_no_question(project):
    project.run("echo b >>app; echo theirs >x.log; echo run >.envrc")
    project.write({"x.log": "mine\n"})
    project.commit(status=123)
    project.commit(no_ignored=True)
    assert (project.read("app"), project.read("x.log")) == ("a\nb\n", "mine\n")


def test_the_config_only_leaves_and_a_flag_wins(project):
    configure(project)
    project.run(WORK)
    project.commit()
    assert project.changes() == IGNORED
    project.commit(with_ignored=True)
    assert project.tree() == project.tree_after_direct_run()
    project.write_home({".config/ephemeral/config": "drop-ignored = true\n"})
    assert "drop-ignored" in project.run("true", status=125).err


@pytest.mark.parametrize("words, complaint", [
    (["commit", "--no-ignored", "--drop-ignored"], "contradict"),
    (["commit", "--with-ignored", "--no-ignored"], "contradict"),
    (["commit", "--with-ignored", "--branch", "b"], "no effect with --branch"),
    (["--keep", "--drop-ignored", "true"], "no effect with --keep"),
    (["--all", "true"], "no effect without --export")])
def test_options_that_make_no_sense_together_are_refused(project, words, complaint):
    assert complaint in project.ephemeral(*words, status=125).err


def test_a_run_ends_as_its_options_said_at_the_start(project):
    configure(project)
    with project.running(WORK + "; pause", commit=True, name="s"):
        project.write_home({".config/ephemeral/config": ""})
    assert (on_host(project), project.changes()) == (set(), IGNORED)
    project.resume("echo c >>app", commit=True, drop_ignored=True)
    assert (project.read("app"), on_host(project), project.sessions()) == ("a\nb\nc\n", set(), {})


def test_the_advice_of_a_refusal_repeats_the_choice(project):
    project.run(WORK + "; echo {} >.mcp.json", name="s")
    assert "--no-ignored" in project.commit(no_ignored=True, status=123).err


def test_a_dry_run_tells_and_drops_nothing(project):
    project.run(WORK)
    for option, action in ("no_ignored", "leave"), ("drop_ignored", "drop"):
        plan = project.commit(dry_run=True, **{option: True}).out.splitlines()
        assert [line.split() for line in plan] == [["modify", "app"],
                                                   *([action, name] for name in IGNORED)]
    assert project.changes() == {"app": "modified", **IGNORED}


def test_a_branch_takes_the_work_and_the_session_ends_with_the_drop(project):
    project.run(WORK, name="s")
    project.commit(branch="b", drop_ignored=True)
    assert (project.git("show", "b:app"), project.sessions()) == ("a\nb", {})
    project.undo()
    assert project.changes() == {"app": "modified", **IGNORED}


def test_hooks_hear_of_what_is_written_and_a_refusal_drops_nothing(project):
    heard = project.root / "heard"
    hook = project.config / "hooks/pre-commit.d/check"
    hook.parent.mkdir(parents=True)
    hook.write_text(f"#!/bin/sh\ncat >{heard}; exit 1\n")
    hook.chmod(0o755)
    project.run(WORK)
    project.commit(drop_ignored=True, status=123)
    assert [change["path"] for change in json.loads(heard.read_text())["changes"]] == ["app"]
    assert project.changes() == {"app": "modified", **IGNORED}


@pytest.mark.parametrize("key, arrives, sessions", [("d", set(), {}), ("t", set(IGNORED), {}),
                                                    ("l", set(), {"s": "kept"})])
def test_the_prompt_offers_the_choice(project, key, arrives, sessions):
    terminal = project.terminal("--name", "s", "sh", "-c", WORK)
    assert "Git ignores 3 of 4 changes: [c] takes them" in terminal.answer(PROMPT, "i")
    terminal.answer(IGNORED_QUESTION, key)
    if key == "l":
        terminal.expect("left 3 ignored changes")
        terminal.answer(PROMPT, "k")
    terminal.wait()
    assert (project.read("app"), on_host(project), project.sessions()) == (
        "a\nb\n", arrives, sessions)


def test_an_archive_leaves_them_out_and_both_ends_are_told(project):
    other = with_a_clone(project)
    project.run(WORK + "; python3 -m venv --without-pip .venv; mv lib .env", name="s")
    archive = project.root / "out.tar"
    said = project.ephemeral("export", "-o", archive).err
    with tarfile.open(archive) as tar:
        assert [name for name in tar.getnames() if name.startswith("files/")] == ["files/app"]
    for text in said, other.ephemeral("import", archive).err:
        assert "ignored changes" in text and ": .env, .venv/, coverage/, x.log\n" in text
    other.commit()
    assert other.files() == {".gitignore": RULES, "app": "a\nb\n"}
    assert "coverage/a.html" in project.changes()


def test_an_archive_of_a_removed_directory_spares_its_ignored_files(project):
    project.git_commit("More", {"pkg/m": "m\n", "pkg/.env": "secret\n"})
    other = with_a_clone(project)
    other.write({"pkg/.env": "theirs\n"})
    project.run("rm -r pkg")
    other.ephemeral("import", exported(project))
    assert other.changes() == {"pkg/m": "deleted"}


@pytest.mark.parametrize("beside_a_run", [False, True])
def test_all_puts_them_into_the_archive(project, beside_a_run):
    other, archive = with_a_clone(project), project.root / "out.tar"
    if beside_a_run:
        project.run(WORK, discard=True, export=archive, all=True)
    else:
        project.run(WORK)
        project.ephemeral("export", "--all", "-o", archive)
    assert "leaves out" not in other.ephemeral("import", archive).err
    assert other.changes() == {"app": "modified", **IGNORED}


def test_nothing_is_dropped_from_a_running_session(project):
    with project.running(WORK + "; pause; cat x.log", name="s") as run:
        said = project.commit(drop_ignored=True).err
        assert "is running, so nothing was dropped" in said and "left 3 ignored changes" in said
        assert (project.read("app"), on_host(project)) == ("a\nb\n", set())
    assert (run.result.out, project.changes()) == ("3\n", IGNORED)
