"""A full disk, a kill, a lock or a failed output leaves a way on, and says what is wrong."""
import fcntl
import os
import select

import pytest

from harness.faults import traced
from harness.places import in_namespace
from harness.processes import PATIENCE
from harness.trees import Program


def on_small_disk(project, script):
    (project.home / "small").mkdir()
    project.env["EPHEMERAL_STATE_DIR"] = str(project.home / "small/state")
    small = in_namespace("--mount", "mount -t tmpfs -o size=20m,mode=700 none ~/small")
    return project.host([*small, "sh", "-ec", script])


def fill(path):
    return f"""
        status=0
        ephemeral --name s sh -c 'echo work >f; git add f; git commit -qm Work
            mkdir -p $(dirname {path}); cat /dev/zero >{path}' || status=$?"""


@pytest.mark.parametrize("path", ["big.log", "~/.tool/big", "../big"])
def test_a_full_state_directory_can_be_relieved(project, path):
    result = on_small_disk(project, fill(path) + f"""
        test $status = 125
        ephemeral list; ephemeral status s; ephemeral diff s -- f
        ephemeral commit s || test $? = 125
        ephemeral discard s -- {path}
        ephemeral commit s""")
    assert "No space left on device" in result.err and "+work" in result.out
    assert (project.files(), project.git_log()) == ({"f": "work\n"}, ["Work"])


@pytest.mark.parametrize("path", ["~/.cache/tool/big", "~/.npm/big", "/tmp/big"])
def test_caches_that_filled_it_make_room_by_themselves(project, path):
    on_small_disk(project, fill(path) + "\ntest $status = 1; ephemeral commit s")
    assert (project.files(), project.git_log()) == ({"f": "work\n"}, ["Work"])


def test_a_whole_session_can_be_discarded_from_a_full_state_directory(project):
    result = on_small_disk(project, fill("big.log") + """
        ephemeral discard s; ephemeral list --all; ephemeral --commit touch next""")
    assert (result.out, project.files()) == ("", {"next": ""})


def test_a_checkpoint_that_finds_no_room_takes_none_and_a_rewind_says_how_to_make_some(project):
    result = on_small_disk(project, """
        ephemeral --name s sh -c 'echo good >f'
        ephemeral resume -- sh -c 'echo bad >f; head -c 12M /dev/urandom >big.log'
        ephemeral checkpoint || test $? = 125
        ephemeral rewind || test $? = 125
        test $(du -sm ~/small | cut -f1) -lt 15
        ephemeral discard s -- big.log; ephemeral rewind; ephemeral commit""")
    assert "no checkpoint was made" in result.err and "discard its large files" in result.err
    assert project.files() == {"f": "good\n"}


def test_a_killed_run_with_a_login_in_the_workspace_commits(project):
    project.write({"token.json": '{"t":"x"}'})
    project.start("echo work >f; pause", login="token.json").kill()
    project.commit()
    assert project.read("f") == "work\n"


def test_a_hook_can_run_on_a_session_with_a_login_in_the_workspace(project):
    project.write({"token.json": '{"t":"x"}'})
    project.write_home({".config/ephemeral/hooks/pre-commit.d/check": Program(
        '#!/bin/sh\nexec "$EPHEMERAL" resume "$EPHEMERAL_SESSION" --throwaway -- test -e f\n')})
    project.run("echo work >f", login="token.json", commit=True)
    assert project.read("f") == "work\n"


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_run_that_was_killed_as_it_started_can_be_resumed(project, number):
    project.write({"f": "old\n"})
    traced(project, [f"inject=renameat,renameat2:signal=KILL:when={number + 1}"],
           "--name", "s", "true", children=False, status=-9)
    project.host("ephemeral list; touch other")
    project.resume("echo new >f", commit=True)
    assert project.read("f") == "new\n"


@pytest.mark.parametrize("verb", ["commit", "undo"])
def test_a_wait_for_the_workspace_says_so(project, verb):
    project.run("touch f", commit=verb == "undo")
    lock = os.open(project.workspace, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    waiting = project.background(project.program, verb)
    assert select.select([waiting.process.stderr], [], [], PATIENCE)[0]
    assert f"waiting for the lock on {project.workspace}" in os.fsdecode(
        waiting.process.stderr.readline())
    os.close(lock)
    waiting.finish()


def test_a_throwaway_sees_the_sessions_home_and_leaves_it_as_it_is(project):
    project.write_home({".bashrc": "host\n", ".zshrc": "host\n", ".zlogin": "host\n"})
    project.run("echo session | tee ~/.bashrc ~/.tool ../notes; rm ~/.zshrc")
    look = "cat ~/.bashrc ~/.tool ../notes ~/.zlogin; test ! -e ~/.zshrc"
    for _ in range(2):
        shown = project.resume(look + "; echo x >~/.bashrc; rm ~/.tool ../notes", throwaway=True)
        assert shown.out.split() == ["session", "session", "session", "host"]


@pytest.mark.parametrize("redirection, cause", [
    (">/dev/full", "No space left on device"), (">&-", "Bad file descriptor")])
def test_a_failed_write_to_the_output_is_a_failure(project, redirection, cause):
    project.run("seq 20000 >f", name="s")
    for words in ("commit s --dry-run", "policy", "doctor", "--version", "help diff", "diff --help",
                  "list", "list --json", "status", "status --json", "diff", "diff --exit-code",
                  "diff --stat", "gc --kept 0s --dry-run"):
        assert cause in project.host(f"ephemeral {words} {redirection}", status=125).err


def numbered(project):
    project.git_init({f"f{number}": "old\n" for number in range(30)})
    return "sed -i s/old/new/ f[0-9]*; git commit -qm Second f[0-9]*"


@pytest.mark.parametrize("name, number", [("INT", 2), ("QUIT", 3), ("TERM", 15), ("HUP", 1)])
def test_an_interrupted_undo_is_whole(project, name, number):
    project.run(numbered(project), commit=True)
    traced(project, [f"inject=renameat2:signal={name}:when=15"], "undo", children=False,
           status=-number)
    assert set(project.files().values()) == {"old\n"}
    assert not (project.workspace / ".git/index.lock").exists()


@pytest.mark.parametrize("words, status", [
    ("policy", 0), ("doctor", 0), ("exec", 125), ("trust", 125), ("export", 125),
    ("import missing.tar", 125), ("--report /missing/x true", 125), ("status --help", 0),
    ("help", 0), ("--version", 0), ("list --typo", 125)])
def test_a_killed_commit_is_recovered_whatever_is_run_first(project, words, status):
    project.run(numbered(project))
    traced(project, ["inject=renameat2:signal=KILL:when=15"], "commit", children=False, status=-9)
    assert set(project.files().values()) == {"old\n", "new\n"}
    assert "rolled back" in project.ephemeral(*words.split(), status=status).err
    assert set(project.files().values()) == {"old\n"}


def test_a_killed_commit_is_recovered_despite_a_broken_config_and_a_git_clean(project):
    project.move_state_to_another_filesystem()
    project.git_init({f"f{number}": "old\n" for number in range(30)})
    project.run("sed -i s/old/new/ f[0-9]*")
    traced(project, ["inject=renameat2:signal=KILL:when=15"], "commit", children=False, status=-9)
    project.git("clean", "-qfd", "--", ".ephemeral-*")
    project.write_home({".config/ephemeral/config": "r0 = x\n"})
    project.verb("list", status=125)
    assert set(project.files().values()) == {"old\n"}


def test_a_failed_listing_costs_no_undo_record(project):
    project.write({"a": "mine\n", "b": "mine\n"})
    project.run("echo agent | tee a b", name="s")
    project.commit(paths=["a"])
    failing = ["strace", "-qq", "-o", "/dev/null", "-P", project.state / "sessions/s/commits",
               "-E", "ASAN_OPTIONS=detect_leaks=0", "-e", "inject=getdents64:error=EIO:when=1"]
    assert "Input/output" in project.host([*failing, project.program, "commit"], status=125).err
    project.undo()
    assert project.files() == {"a": "mine\n", "b": "mine\n"}


def test_a_run_that_died_before_its_record_does_not_block_its_name(project):
    project.run("touch a", name="first")
    project.host(["mkdir", str(project.state / "sessions/second")])
    project.run("touch b", name="second")
    assert project.changes("second") == {"b": "added"}
