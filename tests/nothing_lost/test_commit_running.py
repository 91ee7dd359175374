"""A commit, an export and an undo work while the command runs, and the command notices nothing."""
import json
import signal

import pytest

from harness.checkpoints import WRITERS
from harness.faults import traced_argv
from harness.processes import WAIT, processes_with, wait_until
from harness.repository import assert_sound

LINES = "".join(f"{number}\n" for number in range(1, 31))


def moments(project):
    return list(project.state.glob("sessions/*/moments/*"))


def test_the_next_review_shows_only_what_is_new(project):
    project.git_init({"a": LINES, "gone": "x\n"})
    with project.running("sed -i 1s/.*/first/ a; rm gone; echo n >new; pause; "
                         "sed -i 30s/.*/second/ a"):
        assert "still running" in project.commit().err
        assert project.files() == {"a": LINES.replace("1\n", "first\n", 1), "new": "n\n"}
        assert project.changes() == {}
        assert list(project.sessions().values()) == ["running"]
        assert not moments(project)
    assert project.changes() == {"a": "modified"}
    assert [line for line in project.diff().splitlines() if line[1:] in ("first", "second")] == [
        "+second"]
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


def test_a_run_that_ends_with_nothing_new_can_still_be_undone(project):
    with project.running("echo work >f; pause", name="s"):
        project.commit()
    assert project.sessions(all=True) == {"s": "committed"}
    project.undo()
    assert project.files() == {}
    assert project.changes() == {"f": "added"}


def test_with_no_changes_there_is_nothing_to_commit_or_undo(project):
    with project.running("pause"):
        assert "no changes so far" in project.commit().err
    assert project.sessions(all=True) == {}


@pytest.mark.parametrize("last_is_running", [False, True])
def test_the_users_edit_of_a_committed_file_is_merged_with_the_next(project, last_is_running):
    run = project.start("seq 30 >a; pause; sed -i 30s/.*/agent/ a; pause")
    project.commit()
    project.host("sed -i 1s/.*/user/ a")
    run.proceed()
    if not last_is_running:
        run.finish()
    assert not project.flagged("conflict")
    project.commit()
    assert project.read("a").split() == ["user", *LINES.split()[1:-1], "agent"]


# In the working directory, overlayfs does not notice that the host has made it too.
@pytest.mark.parametrize("make", ["mkdir d", "mkdir t; mv t d", "rm -r d; mkdir d"])
@pytest.mark.parametrize("last_is_running", [False, True])
def test_a_committed_directory_loses_what_is_deleted_and_keeps_what_the_user_adds(
        project, make, last_is_running):
    if "rm" in make:
        project.write({"d/old": "old\n", "d/same": "same\n"})
    run = project.start(f"{make}; cd d; mkdir sub; echo same | tee same a b sub/c >/dev/null; "
                        "pause; rm -r a same sub; pause")
    project.commit()
    project.write({"d/mine": "mine\n"})
    run.proceed()
    if not last_is_running:
        run.finish()
    assert project.changes() == dict.fromkeys(["d/a", "d/same", "d/sub", "d/sub/c"], "deleted")
    project.commit()
    assert project.files() == {"d/b": "same\n", "d/mine": "mine\n"}


def test_a_conflict_and_a_sensitive_change_are_refused_as_ever(project):
    project.git_init({"a": "old\n"})
    with project.running("echo agent >a; echo x >.envrc; noted; pause"):
        project.write({"a": "user\n"})
        assert "a" in project.commit(status=123).err
        assert ".envrc" in project.commit(on_conflict="session", status=123).err
        assert project.files() == {"a": "user\n"}
        project.commit(on_conflict="session", allow_sensitive=True)
        assert project.files() == {"a": "agent\n", ".envrc": "x\n"}
        project.undo()
        assert project.files() == {"a": "user\n"}
    assert project.flagged("conflict") == {"a"}


def test_a_save_after_the_commands_edit_is_not_overwritten(project):
    """The copy in the moment is younger than the save, although the command never saw that."""
    project.write({"a": "old\n"})
    with project.running("echo agent >a; pause"):
        project.host("echo user >a.new; mv a.new a")
        project.commit(status=123)
    assert project.read("a") == "user\n"


@pytest.mark.parametrize("script", ["echo 1 >a", "echo 1 >a; git add a; git commit -qm One"])
def test_the_digest_of_status_holds_until_the_command_writes_again(project, script):
    project.git_init()
    with project.running(f"{script}; pause; echo 2 >a; pause") as run:
        digest = project.status()["digest"]
        project.commit(expect=digest, dry_run=True)
        run.proceed()
        assert "expected digest" in project.commit(expect=digest, status=123).err
        project.commit(expect=project.status()["digest"])
        assert project.read("a") == "2\n"


def test_commits_are_shown_and_taken_one_round_after_another(project):
    project.git_init()
    rounds = [f"echo {word} >{word}; git add {word}; git commit -qm {word}; pause"
              for word in ("One", "Two", "Three")]
    rounds.append('test -z "$(git status --porcelain One Two)"')
    with project.running("; ".join(rounds)) as run:
        assert project.status()["state"] == "running"
        assert "One" in project.diff(commits=True)
        project.commit()
        assert project.git_log() == ["One", "First"]
        assert project.changes() == {}
        run.proceed()
        assert "One" not in project.diff(commits=True)
        project.commit()
        run.proceed()
    assert not project.flagged("conflict")
    project.commit()
    assert project.git_log() == ["Three", "Two", "One", "First"]
    assert project.git_status() == ""
    assert project.git("reflog", "--format=%gs").count("commit: One") == 1
    assert_sound(project)


@pytest.mark.parametrize("undoes_while_running", [False, True])
def test_an_undo_gives_the_commits_back_under_the_later_ones(project, undoes_while_running):
    project.git_init()
    run = project.start("echo 1 >a; git add a; git commit -qm One; pause; "
                        "echo 2 >b; git add b; git commit -qm Two; pause")
    project.commit()
    run.proceed()
    if not undoes_while_running:
        run.finish()
    project.undo()
    assert (project.git_log(), project.files(), project.git_status()) == (["First"], {}, "")
    run.finish()
    project.commit()
    assert (project.git_log(), project.git_status()) == (["Two", "One", "First"], "")
    assert_sound(project)


def test_the_session_follows_what_the_user_commits_on_top(project):
    project.git_init()
    with project.running(WAIT + "echo 1 >a; git add a; git commit -qm One; pause; "
                         "settled 'git log | grep -q Mine'; "
                         "echo 2 >b; git add b; git commit -qm Two"):
        project.commit()
        project.git_commit("Mine", {"mine": "m\n"})
    project.commit()
    assert project.git_log() == ["Two", "Mine", "One", "First"]


def test_a_commit_from_before_the_run_is_not_undone_under_it(project):
    project.run("echo 1 >a; echo 2 >b", name="s")
    project.commit(paths=["a"])
    run = project.background(project.program, "resume", "s", "--", "sh", "-c",
                             "echo '<paused>'; read -r _").await_pause()
    assert "end its command first" in project.undo(status=125).err
    run.finish()
    project.undo()
    assert project.files() == {}


def test_a_branch_takes_each_state_and_leaves_the_session_whole(project):
    project.git_init()
    with project.running("echo 1 >a; pause; git add a; git commit -qm One; "
                         "echo 2 >b; pause") as run:
        project.commit(branch="try")
        first = project.git("rev-parse", "try")
        assert "nothing new" in project.commit(branch="try", status=123).err
        run.proceed()
        project.commit(branch="try")
        assert project.git("show", "try:a", "try:b") == "1\n2"
        assert project.git("rev-parse", "try^") == first
        assert "One" in project.git("log", "--format=%s", "try").splitlines()
        project.undo()
        assert project.git("rev-parse", "try") == first
    project.commit()
    assert project.files() == {"a": "1\n", "b": "2\n"}
    assert project.git_log() == ["One", "First"]


def test_an_export_holds_the_files_and_commits_of_that_moment(project):
    project.git_init()
    archive = project.root / "work.tar"
    with project.running("echo 1 >a; git add a; git commit -qm One; pause; echo 2 >a", name="s"):
        project.verb("export", output=archive)
    project.discard("s")
    project.ephemeral("import", archive)
    project.commit()
    assert (project.files(), project.git_log()) == ({"a": "1\n"}, ["One", "First"])


def test_all_files_are_from_one_moment_while_they_are_written(project):
    project.write({"writers.py": WRITERS})
    project.background(project.program, "--", "sh", "-c",
                       "mkdir f; cd f; seq 300 | xargs touch; cd ..; exec python3 writers.py"
                       ).await_pause()
    seen = set()
    for _ in range(6):
        project.commit()
        first, second, mapped = (int(project.read(name)) for name in "amz")
        assert first >= second >= mapped >= first - 1
        seen.add(first)
    assert len(seen) > 1, "the command did not go on"


def test_a_shell_keeps_its_job_in_the_foreground(project):
    terminal = project.terminal("--", "bash", "--norc", "-i")
    terminal.send("echo x >f; sh -c 'echo rea\"\"dy; read word; echo got-$word'\r")
    terminal.expect("ready")
    for _ in range(15):
        project.commit(dry_run=True)
    terminal.send("it\r")
    terminal.expect("got-it")
    assert "Stopped" not in terminal.text()


def state_of(pid):
    with open(f"/proc/{pid}/stat") as file:
        return file.read().rpartition(")")[2].split()[0]


def test_what_was_stopped_before_stays_stopped(project):
    word = f"1000.{project.root.stat().st_ino}"
    with project.running(f"touch f; sleep {word} & pause; kill -9 $!"):
        (pid,) = wait_until(lambda: processes_with(word))
        project.host(["kill", "-STOP", str(pid)])
        wait_until(lambda: state_of(pid) == "T")
        project.commit()
        assert state_of(pid) == "T"


@pytest.mark.parametrize("call", ["renameat,renameat2", "fsync", "mkdirat", "linkat"])
def test_a_commit_that_is_killed_is_whole_or_absent_and_the_command_goes_on(project, call):
    project.git_init({"a": LINES})
    script = "sed -i 1s/.*/first/ a; echo b >b; git add a b; git commit -qm One; pause; echo c >c"
    with project.running(script):
        before, kills = (project.files(), project.git_log()), 0
        while True:
            fault = f"inject={call}:signal=KILL:when={kills + 1}"
            argv = traced_argv(project, [f"trace={call}", fault], "commit", children=False)
            if project.host(argv, status=(0, -signal.SIGKILL)).status == 0:
                break
            kills += 1
            project.sessions()
            if (project.files(), project.git_log()) != before:
                assert project.changes() == {}
                project.undo()
            assert (project.files(), project.git_log()) == before
        assert kills > 0
    assert project.changes() == {"c": "added"}
    project.commit()
    assert project.tree() == project.tree_after_direct_run()
    assert not moments(project)
    assert_sound(project)


def test_the_end_of_the_run_waits_for_a_commit_that_is_under_way(project):
    gate = project.root / "gate"
    project.host(["mkfifo", gate])
    project.write_home({".config/ephemeral/hooks/pre-commit.d/wait":
                        f"#!/bin/sh\necho '<paused>' >{gate}; read -r _ <{gate}\n"})
    (project.config / "hooks/pre-commit.d/wait").chmod(0o755)
    run = project.start("echo 1 >a; pause; echo 2 >b; echo '<paused>'")
    commit = project.background(project.program, "commit")
    assert gate.read_text()
    run.proceed()
    wait_until(lambda: not list(project.state.glob("sessions/*/entrance")))
    gate.write_text("\n")
    commit.finish()
    run.finish()
    assert project.files() == {"a": "1\n"}
    assert project.changes() == {"b": "added"}


def test_a_killed_run_keeps_what_came_after_its_commit(project):
    run = project.start("mkdir d; cd d; touch a b; pause; rm a; touch c; pause")
    project.commit()
    run.proceed().kill()
    assert project.changes() == {"d/a": "deleted", "d/c": "added"}


def test_a_frozen_session_is_committed_from_twice(project):
    project.git_init({"a": LINES})
    run = project.background(project.program, "--from", "HEAD", "--", "sh", "-ec",
                             "sed -i 1s/.*/first/ a; touch new; echo '<paused>'; read -r _; "
                             "sed -i 30s/.*/second/ a; rm new").await_pause()
    project.commit()
    run.finish()
    assert project.changes() == {"a": "modified", "new": "deleted"}
    project.commit()
    assert project.read("a").split() == ["first", *LINES.split()[1:-1], "second"]


def test_the_home_and_what_lies_beside_the_workspace_are_taken_too(project):
    project.write_home({".claude.json": json.dumps({"projects": {}, "primaryApiKey": "sk-ant-x"})})
    script = ("mkdir -p ../lib ~/.claude/skills; echo l >../lib/l; echo s >~/.claude/skills/s; "
              "pause; echo m >../lib/m")
    with project.running(script, profile="claude"):
        project.commit(allow_sensitive=True)
        assert (project.workspace / "../lib/l").read_text() == "l\n"
        assert (project.home / ".claude/skills/s").read_text() == "s\n"
    assert list(project.changes()) == [str(project.workspace.parent / "lib/m")]
    assert "sk-ant-x" in (project.home / ".claude.json").read_text()


def test_nothing_is_taken_from_a_run_that_is_to_be_discarded(project):
    with project.running("touch f; pause", discard=True, name="s"):
        assert "--discard" in project.commit("s", status=125).err
    assert project.files() == {}


def test_a_throwaway_sees_a_running_session_and_changes_nothing(project):
    with project.running("echo agent >a; pause; cat a"):
        assert project.resume("cat a; echo x >a; touch b", throwaway=True).out == "agent\n"
        assert project.changes() == {"a": "added"}
        assert not moments(project)


@pytest.mark.parametrize("no_watch", [False, True])
def test_the_command_goes_on_in_a_directory_whose_commit_is_undone(project, no_watch):
    script = "mkdir d e; touch d/a e/b; pause; cd d; ls . ../e >/dev/null; pause; ls; ls ../e"
    with project.running(script, no_watch=no_watch) as run:
        project.commit()
        run.proceed()
        project.undo()
    assert run.result.out == "a\nb\n"
    assert not list(project.state.glob("sessions/*/undone"))


def test_what_an_earlier_commit_did_to_the_host_is_no_conflict(project):
    project.write({"gone": "old\n", "moved": "old\n"})
    with project.running("rm gone; mkdir d; pause; touch other; pause; "
                         "echo new >gone; mv moved d/") as run:
        project.commit()
        run.proceed()
        project.commit()
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


def test_an_undo_after_the_run_gives_back_a_file_that_the_user_has_edited_since(project):
    project.write({"a": LINES})
    with project.running("sed -i 1s/.*/agent/ a; touch b; pause"):
        project.commit()
        project.host("sed -i 30s/.*/user/ a")
    project.undo()
    assert project.read("a") == LINES.replace("30", "user")
    project.commit()
    assert project.read("a").split() == ["agent", *LINES.split()[1:-1], "user"]


def test_an_ignored_file_of_settings_is_merged_in_the_next_round(project):
    project.git_init({".gitignore": "local.cfg\n", "local.cfg": LINES})
    with project.running("sed -i 1s/.*/one/ local.cfg; pause; sed -i 9s/.*/two/ local.cfg"):
        project.commit()
        project.host("sed -i 30s/.*/user/ local.cfg")
    project.commit()
    assert {"one", "two", "user"} <= set(project.read("local.cfg").split())


def test_a_committed_file_does_not_take_the_users_edits_to_a_branch(project):
    project.git_init({"a": LINES})
    project.host("echo user >>a")
    with project.running("sed -i 1s/.*/agent/ a; pause; touch b"):
        project.commit()
    assert "uncommitted edits" in project.commit(branch="try", status=123).err


def test_status_shows_no_half_of_a_directorys_rename(project):
    project.write({f"old/{number}": f"{number}\n" for number in range(2000)})

    def has_moved():
        paths = project.changes()
        assert not [path for path in paths if ".ephemeral-moving" in path]
        return "new/1999" in paths

    with project.running("mv old new & pause; wait"):
        wait_until(has_moved)


def test_a_refusal_counts_conflicts_as_the_review_does(project):
    with project.running("mkdir d; echo 1 >d/g; pause; echo 2 >d/g; echo 2 >d/h; pause") as run:
        project.commit()
        project.host("mv d moved")
        run.proceed()
        assert project.flagged("conflict") >= {"d/g", "d/h"}
        assert "2 conflicts" in project.commit(status=123).err
