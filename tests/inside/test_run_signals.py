"""Signals reach the command, and no process outlives the run."""
import os
import signal

import pytest

from harness.processes import AWAIT_SIGNAL, processes_with, wait_until


def daemon(marker):
    """Starts a process that leaves its session and ignores what it can, and waits for it."""
    return (f"mkfifo /tmp/up; setsid sh -c 'trap \"\" TERM HUP INT; echo >/tmp/up;"
            f" while sleep 1; do :; done' {marker} >/dev/null 2>&1 & cat /tmp/up >/dev/null")


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "QUIT", "USR1", "USR2"])
def test_a_signal_reaches_the_commands_handler(project, name):
    run = project.start(f"trap 'echo handled >a; exit 42' {name}; {AWAIT_SIGNAL}", name="s")
    os.kill(run.pid, signal.Signals["SIG" + name])
    run.wait(42)
    assert project.changes("s") == {"a": "added"}


def test_a_signal_that_ends_the_command_shows_in_the_status(project):
    run = project.start("pause")
    os.kill(run.pid, signal.SIGTERM)
    run.wait(143)
    project.run("kill -SEGV $$", status=139, discard=True)


def test_the_command_starts_with_the_signal_state_that_it_would_have_had(project):
    script = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    assert project.run(script).out == project.host(script).out


def test_a_closed_pipe_ends_the_command(project):
    result = project.host(["bash", "-c", "ephemeral yes | head -1; echo ${PIPESTATUS[0]}"])
    assert result.out == "y\n141\n"


def test_orphans_are_reaped(project):
    script = "pid=$(sh -c 'sleep 0 & echo $!'); while [ -e /proc/$pid ]; do sleep 0.02; done"
    assert project.run(script).err == ""


def test_no_process_outlives_the_command(project):
    with project.running(f"{daemon(project.root)}; pause"):
        assert processes_with(project.root)
    assert not processes_with(project.root)


def test_killing_ephemeral_ends_everything_and_leaves_the_session(project):
    project.write({"d/old": "old"})
    run = project.start(f"rm -r d; mkdir d; echo work >d/new; {daemon(project.root)}; pause",
                        name="s")
    assert processes_with(project.root)
    os.kill(run.pid, signal.SIGKILL)
    wait_until(lambda: not processes_with(project.root))
    run.wait(-signal.SIGKILL)
    assert project.sessions() == {"s": "kept"}
    assert project.changes() == {"d/old": "deleted", "d/new": "added"}
    project.commit()
    assert project.files() == {"d/new": "work\n"}


def test_a_timeout_ends_even_a_command_that_ignores_signals(project):
    run = project.start(f"trap '' TERM; touch a; {daemon(project.root)}; pause", timeout="3s",
                        commit=True)
    run.wait(124)
    assert not processes_with(project.root)
    assert (project.files(), project.changes()) == ({}, {"a": "added"})
