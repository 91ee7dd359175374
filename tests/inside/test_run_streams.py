"""The command's standard descriptors: files, and a terminal that other programs use too."""
import re
import signal

import pytest

from harness.processes import wait_until


@pytest.fixture(params=["", "ephemeral "], ids=["directly", "under ephemeral"])
def prefix(request):
    return request.param


def test_a_file_on_standard_input_cannot_be_written(project):
    project.write_home({"input": "old\n"})
    result = project.host("ephemeral sh -c 'cat; echo new >/proc/self/fd/0' <~/input", status=2)
    assert result.out == "old\n" and "Read-only file system" in result.err
    assert (project.home / "input").read_text() == "old\n"


def test_a_file_on_standard_input_is_read_from_and_left_at_its_offset(project, prefix):
    project.write_home({"input": "1\n2\n3\n"})
    script = f"{{ read x; {prefix}sh -c 'read y; echo inside $y'; cat; }} <~/input"
    assert project.host(script).out == "inside 2\n3\n"


def test_a_directory_on_standard_input_is_refused(project):
    assert "standard input is a directory" in project.host("ephemeral true <~", status=125).err


def test_all_output_arrives_unchanged(project):
    terminal = project.terminal("seq", "20000")
    terminal.wait()
    assert terminal.raw == b"".join(b"%d\r\n" % n for n in range(1, 20001))


def test_the_keys_go_to_the_other_end_of_a_pipeline(project, prefix):
    shell = project.shell()
    writer = "sh -c 'echo up; exec yes 2>/dev/null'"
    shell.send(f"{prefix}{writer} | (read x; echo $x; head -n1 /dev/tty | rev)\n")
    shell.answer("\nup", "abc\n")
    assert shell.expect("cba\nhost$")


@pytest.mark.parametrize("command", [
    "sh -c 'echo ready >&2; head -n1' | rev",
    "sh -c 'echo ready; head -n1 /dev/tty | rev' </dev/null",
    "python3 -c 'import os, select; os.write(2, b\"ready\"); select.select([0], [], []); "
    "print(input())' | rev",
], ids=["into a pipe", "from /dev/tty", "after polling"])
def test_a_command_that_wants_the_keys_gets_them(project, prefix, command):
    shell = project.shell()
    shell.send(f"{prefix}{command}\n")
    shell.answer("\nready", "abc\n")
    # The echo of the keys comes through the relay, and rev may be quicker than that.
    assert shell.expect(re.compile(r"cba\n[abc\n]*host\$"))


def test_a_background_job_stops_when_it_reads_and_goes_on_in_the_foreground(project, prefix):
    shell = project.shell()
    shell.send(f"set -b; {prefix}sh -c 'read x; echo got $x' &\n")
    shell.expect("Stopped")
    shell.send("fg\n")
    shell.expect(re.compile(r"fg\n.*got \$x'"))
    shell.send("word\n")
    assert shell.expect("got word")


def test_a_stopped_job_finishes_in_the_background(project, prefix):
    shell = project.shell()
    cooked = shell.modes()
    code = 'import time; print("up"); time.sleep(1); print(42)'
    shell.send(f"set -b; {prefix}python3 -c '{code}'\n")
    shell.answer("\nup", "\x1a")
    shell.expect("Stopped")
    shell.answer("host$", "bg\n")
    assert "42\n" in shell.expect("Done")
    assert shell.modes() == cooked


def test_a_shell_inside_has_job_control_of_its_own(project):
    terminal = project.terminal("--env", "PS1=inside>", "bash", "--norc")
    terminal.answer("inside>", "sh -c 'echo ready; read x'\n")
    terminal.answer("\nready", "\x1a")
    terminal.expect("Stopped")
    terminal.answer("inside>", "fg\n")
    terminal.answer("\nsh -c 'echo ready; read x'", "x\n")
    terminal.answer("inside>", "exit 4\n")
    terminal.wait(4)


def test_a_hang_up_ends_the_command_and_keeps_the_session(project):
    terminal = project.terminal("--name", "s", "sh", "-c", "touch a; echo ready; exec sleep 60")
    terminal.expect("ready")
    terminal.child.ptyproc.fileobj.close()
    wait_until(lambda: not terminal.is_alive())
    assert terminal.exit_status() == 128 + signal.SIGHUP
    assert project.changes("s") == {"a": "added"}
