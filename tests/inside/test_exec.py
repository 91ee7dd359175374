"""A running session from outside: exec, status and diff, and --live."""
import os
import re
import signal

import pytest

from harness.faults import trace, traced
from harness.processes import AWAIT_SIGNAL, processes_with, wait_until
from harness.project import command_words
from harness.trees import Program
from harness.terminal import RAW_PROGRAM, status_in


def join(project, command, *session, **options):
    return project.ephemeral("exec", *session, "--", *command_words(command), **options)


def join_until_pause(project, script):
    return project.background(project.program, "exec", "--", *command_words(script)).await_pause()


@pytest.fixture
def run(project):
    project.git_init({"raw.py": RAW_PROGRAM, "old/file": "1"})
    return project.start("echo first >first; echo 1 >/tmp/shared; pause", name="s")


def test_a_guest_works_in_the_session(project, run):
    project.cwd = project.workspace / "old"
    result = join(project, "cat ../first /tmp/shared - >second; cat second; echo $PWD >&2; exit 7",
                  input="typed\n", status=7)
    assert (result.out, result.err) == ("first\n1\ntyped\n", f"{project.cwd}\n")
    project.cwd = project.home
    assert join(project, ["pwd"], "s").out == f"{project.workspace}\n"
    run.finish()
    assert project.changes("s") == {"first": "added", "old/second": "added"}
    assert not (project.workspace / "old/second").exists()


CONFINEMENT = """
readlink /proc/self/ns/*; grep -E '^(Cap|NoNew|Seccomp|Sig(Blk|Ign)|[UG]id|Umask)' /proc/self/status
cat /proc/self/limits /proc/self/mounts; ls /proc/$$/fd; env | sort
python3 -Ic 'import ctypes; print(ctypes.CDLL(None).klogctl(10, None, 0))'
"""


def test_a_guest_is_confined_as_the_first_command_is(project):
    project.write_home({"secret": "hunter2"})
    project.env["KEY"] = "given at the start"
    run = project.start(CONFINEMENT + "pause", env="KEY", max_procs=50, net="none")
    project.env.update(KEY="other", MINE="hunter2")
    with open(project.home / "secret") as file:
        out = join(project, CONFINEMENT, pass_fds=[file.fileno()]).out
    assert out == run.out.decode() and "KEY=given at the start\n" in out
    assert not any(b"given at the start" in path.read_bytes()
                   for path in project.state.rglob("*") if path.is_file())


def test_the_process_that_serves_a_guest_shows_nothing(project):
    project.env["MINE"] = "hunter2"
    project.start("pause")
    result = join(project, "cat /proc/$PPID/environ || ls /proc/$PPID/fd/ || echo closed")
    assert result.out == "closed\n"


def test_a_guest_shares_the_abstract_sockets_inside_and_no_others(project):
    listen = ("import socket, sys; s = socket.socket(1); s.bind('\\0' + sys.argv[1]); s.listen(); "
              "print('<paused>', flush=True); input()")
    connect = "import socket, sys; print(socket.socket(1).connect_ex('\\0' + sys.argv[1]))"
    inside, outside = f"{project.root}/inside", f"{project.root}/outside"
    project.background("python3", "-Ic", listen, outside).await_pause()
    project.start(["python3", "-Ic", listen, inside])
    assert join(project, ["python3", "-Ic", connect, inside]).out == "0\n"
    # Which it is depends on the kernel's Landlock.
    first = project.run(["python3", "-Ic", connect, outside]).out
    assert join(project, ["python3", "-Ic", connect, outside]).out == first


def test_a_guest_has_the_rename_helper_and_is_traced(project):
    project.write({"old/file": "1"})
    project.write_home({"notes": "1"})
    with project.running("pause", trace=True) as run:
        join(project, ["python3", "-Ic", "import os; os.rename('old', 'new')"])
        join(project, "cat ~/notes", status=1)
    assert "ro = ~/notes" in run.result.err
    project.commit()
    assert project.files() == {"new/file": "1"}


def test_a_guest_counts_towards_the_limits(project):
    run = project.start("pause", max_disk="1M")
    join(project, "head -c 3M /dev/zero >big; exec sleep 60", status=137)
    assert "--max-disk" in run.wait(124).err


def test_a_guest_s_files_are_guarded(project, run):
    project.write_home({"input": "1\n2\n3\n"})
    result = project.host("{ read x; ephemeral exec -- sh -c 'read y; echo inside $y; "
                          "echo new >/proc/self/fd/0' || { test $? = 2; cat; }; } <~/input")
    assert result.out == "inside 2\n3\n" and "Read-only file system" in result.err
    assert "is a directory" in project.host("ephemeral exec -- true <~", status=125).err


def test_a_guest_keeps_the_umask_and_ignored_signals_of_its_caller(project, run):
    show = "grep -E '^(Umask|SigIgn)' /proc/self/status"
    direct, inside = (project.host(f"umask 027; trap '' HUP; {prefix}{show}").out
                      for prefix in ("", "ephemeral exec -- "))
    assert inside == direct


@pytest.mark.parametrize("command, status", [
    (["nowhere"], 127), (["./old"], 126), ("kill -SEGV $$", 139), (["test", "", "=", ""], 0)])
def test_the_exit_status_is_as_in_a_shell(project, run, command, status):
    join(project, command, status=status)
    run.finish()


def test_an_option_of_the_command_without_the_dashes_gets_the_remedy(project):
    said = project.ephemeral("exec", "s", "tail", "-1", "first", status=125).err
    assert "unknown option -1" in said and "write -- before the command" in said


def test_a_signal_reaches_only_its_guest(project, run):
    one, other = (join_until_pause(project, f"trap 'exit 9' TERM; {wait}")
                  for wait in (AWAIT_SIGNAL, "pause"))
    os.kill(one.pid, signal.SIGTERM)
    one.wait(9)
    other.finish()
    run.finish()


@pytest.mark.parametrize("end", ["the run ends", "the run is killed", "exec is killed"])
def test_a_guest_outlives_neither_the_run_nor_its_launcher(project, run, end):
    marker = f"{project.root}/marker"
    guest = join_until_pause(project, ["sh", "-c", "echo '<paused>'; sleep 600; :", marker])
    if end == "exec is killed":
        guest.kill()
    else:
        run.finish() if end == "the run ends" else run.process.kill()
        assert "was ended with the run" in guest.wait(137).err
    wait_until(lambda: not processes_with(marker))
    if end == "exec is killed":
        run.finish()
    else:
        assert "is not running" in join(project, "true", "s", status=125).err


def test_it_picks_the_running_session_and_enters_a_resumed_one(project):
    assert "no running session" in join(project, "true", status=125).err
    project.run("touch a", name="kept")
    assert "ephemeral resume kept" in join(project, "true", "kept", status=125).err
    project.start("pause", name="one")
    assert join(project, "echo $EPHEMERAL_SESSION").out == "one\n"
    assert "goes after --" in project.ephemeral("exec", "ls", status=125).err
    project.background(project.program, "resume", "kept", "--",
                       *command_words("pause")).await_pause()
    assert "name one" in join(project, "true", status=125).err
    assert join(project, "ls a", "k").out == "a\n"


def test_a_sandbox_cannot_enter_another_session(project, run):
    """The second sandbox has a store of its own, so a rule can show it the first one's."""
    inner = [project.program, "exec", "s", "--state-dir", project.state, "--", "touch", "entered"]
    assert "no session" in project.run(inner, status=125).err
    result = project.run(inner, state_dir=project.scratch(), rw=project.state, status=125)
    assert "cannot be entered from another sandbox" in result.err
    assert project.changes("s") == {"first": "added"}


def test_without_a_command_it_is_the_shell_on_a_terminal_of_its_own(project, run):
    project.env.update(SHELL="/bin/dash", TERM="vt100")
    terminal = project.terminal("exec", rows=21, columns=77)
    terminal.answer("$", "echo $0 $TERM $(stty size </dev/tty); exit 4\n")
    assert "/bin/dash vt100 21 77" in terminal.wait(4)


def test_a_guest_is_resized_suspended_and_continued(project, run):
    shell = project.shell()
    cooked = shell.modes()
    shell.send("ephemeral exec -- python3 raw.py\n")
    shell.expect("ready")
    shell.resize(40, 120)
    shell.answer("size 120x40", "\x03")
    shell.answer("key 03", "\x1a")
    shell.expect("Stopped")
    assert shell.modes() == cooked
    shell.answer("host$", "fg\n")
    shell.answer("back at 120x40", "!")
    assert status_in(shell) == 137 and shell.modes() == cooked
    run.finish()


def test_a_suspended_run_can_be_entered_from_its_own_terminal(project):
    shell = project.shell()
    shell.send("ephemeral --discard sh -c 'echo made >/tmp/f; echo ready; read x; echo got $x'\n")
    shell.answer("\nready", "\x1a")
    shell.expect("Stopped")
    shell.answer("host$", "ephemeral exec -- sh -c 'cat /tmp/f; read x'\n")
    shell.answer("\nmade", "\x03")
    assert status_in(shell) == 130
    shell.send("fg\n")
    shell.expect(re.compile(r"fg\n.*got \$x'"))
    shell.send("word\n")
    assert shell.expect("got word")


def test_status_and_diff_follow_a_running_session(project):
    project.git_init({"edited": "old\n", "removed": "1\n"})
    run = project.start("echo new >edited; pause; rm removed; echo 2 >added; pause")
    assert project.status()["state"] == "running"
    assert project.changes() == {"edited": "modified"} and "-old\n+new\n" in project.diff()
    run.proceed()
    assert project.changes() == {"edited": "modified", "removed": "deleted", "added": "added"}
    during = project.diff(), project.diff(tool="diff -r")
    assert "< old\n---\n> new\n" in during[1] and "running" in project.summary()
    run.finish()
    assert (project.diff(), project.diff(tool="diff -r")) == during


BUSY = """
echo new >steady; pause
exec 3<&0; (read -r _ <&3; touch /tmp/stop) &
while [ ! -e /tmp/stop ]; do
    mkdir -p tree/a/b; for n in 1 2 3 4 5 6 7 8; do seq 2000 >tree/a/b/$n; seq 9 >file$n; done
    mv tree moved; rm -rf shifty; mkdir shifty; touch shifty/inner; rm -r moved file? shifty
    ln -s steady shifty; rm shifty; mkfifo shifty; rm shifty; seq 3000 >shifty; : >shifty
    rm -rf old; mkdir old; seq 5 >old/file
done
"""


@pytest.mark.parametrize("rounds", [15, pytest.param(300, marks=pytest.mark.full)])
def test_status_and_diff_work_while_files_come_and_go(project, rounds):
    project.git_init({"steady": "old\n", "shifty": "1\n", "old/file": "1\n"})
    project.write_home({"tool": Program('#!/bin/sh\ncat "$2/steady"\n')})
    run = project.start(BUSY)
    run.process.stdin.write(b"\n")
    for _ in range(rounds):
        assert project.changes()["steady"] == "modified"
        assert "steady" in project.summary()
        assert "-old\n+new\n" in project.diff()
        assert project.diff(tool=project.home / "tool") == "new\n"
    run.finish()
    project.commit()
    assert project.files() == {"steady": "new\n", "shifty": "", "old/file": "1\n2\n3\n4\n5\n"}


def test_a_lookup_that_met_a_rename_is_made_again(project):
    """The kernel answers EXDEV if overlayfs moves a directory aside just then, to remove it."""
    project.run("mkdir -p a/b; echo new >a/b/file", keep=True)
    every_third = ["trace=openat2", "inject=openat2:error=EXDEV:when=3+3"]
    assert traced(project, every_third, "diff", children=False).out == project.diff()
    assert "INJECTED" in trace(project)


def test_live_writes_go_to_the_workspace_and_the_rest_stays_shut(project):
    project.write({"old/file": "1"})
    project.write_home({"secret": "1"})
    with project.running("echo 1 >first; mv old new; pause; grep -q 3 host", live=True):
        join(project, "echo 2 >second; test ! -e ~/secret; echo 4 >>~/.gitconfig")
        assert project.files() == {"first": "1\n", "second": "2\n", "new/file": "1"}
        project.write({"host": "3"})
    assert project.changes() == {str(project.home / ".gitconfig"): "modified"}
