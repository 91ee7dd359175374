"""On a terminal the command behaves as without ephemeral, and the prompt follows it."""
import re
import termios

import pytest

from harness.terminal import CONFLICT_QUESTION, PROMPT, RAW_PROGRAM, SENSITIVE_QUESTION, status_in


@pytest.fixture(params=["", "ephemeral "], ids=["directly", "under ephemeral"])
def prefix(request, project):
    """Running each story without ephemeral too shows that it asks for nothing special."""
    project.write({"raw.py": RAW_PROGRAM})
    return request.param


def test_the_command_has_a_terminal_of_the_same_size(project):
    terminal = project.terminal("sh", "-ec", "test -t 0 -a -t 1 -a -t 2; stty size </dev/tty",
                                rows=21, columns=77)
    assert terminal.wait().strip() == "21 77"


def test_a_resize_reaches_the_command(project, prefix):
    shell = project.shell()
    shell.send(f"{prefix}python3 raw.py\n")
    shell.expect("ready")
    shell.resize(40, 120)
    assert shell.expect("size 120x40")


def test_ctrl_c_interrupts_the_command(project, prefix):
    shell = project.shell()
    shell.send(f"{prefix}sh -c 'echo ready; read x'\n")
    shell.answer("\nready", "\x03")
    assert status_in(shell) == 130


def test_ctrl_c_is_only_a_key_to_a_raw_program(project, prefix):
    shell = project.shell()
    shell.send(f"{prefix}python3 raw.py\n")
    shell.answer("ready", "\x03")
    shell.answer("key 03", "q")
    assert status_in(shell) == 0


def test_ctrl_z_stops_the_command_and_fg_continues_it(project, prefix):
    shell = project.shell()
    shell.send(f"{prefix}sh -c 'echo ready; read x; echo got $x; exit 7'\n")
    shell.answer("\nready", "\x1a")
    shell.expect("Stopped")
    shell.answer("host$", "fg\n")
    shell.expect(re.compile(r"fg\n.*exit 7'"))
    shell.send("word\n")
    shell.expect("got word")
    assert status_in(shell) == 7


def test_a_raw_program_suspends_itself_and_returns_to_a_new_size(project, prefix):
    shell = project.shell()
    cooked = shell.modes()
    shell.send(f"{prefix}python3 raw.py\n")
    shell.answer("ready", "\x1a")
    shell.expect("Stopped")
    shell.expect_last("host$")
    assert shell.modes() == cooked
    shell.resize(35, 90)
    shell.send("fg\n")
    shell.expect("back at 90x35")
    shell.send("a")
    shell.answer("key 61", "q")
    assert status_in(shell) == 0


def test_redirected_output_stays_apart_from_the_terminal(project, prefix):
    shell = project.shell()
    shell.send(f"{prefix}sh -c 'echo out; echo err >&2' >../out\n")
    shell.expect("\nerr\nhost$")
    assert (project.workspace.parent / "out").read_bytes() == b"out\n"


@pytest.mark.parametrize("key, status", [("q", 0), ("!", 137)], ids=["exit", "killed"])
def test_terminal_modes_are_restored_however_the_command_ends(project, key, status):
    project.write({"raw.py": RAW_PROGRAM})
    shell = project.shell()
    cooked = shell.modes()
    # Under sh -c, because an interactive shell repairs the modes by itself.
    shell.send("sh -c 'ephemeral python3 raw.py; echo ended $?; read x'\n")
    shell.answer("ready", key)
    shell.expect(f"ended {status}")
    assert shell.modes() == cooked


def test_a_killed_full_screen_program_leaves_a_usable_screen(project):
    script = r"touch a; printf '\033[?1049h\033[?25l\033[?1000h'; kill -9 $$"
    tmux = project.tmux("sh", "-c", script)
    tmux.expect_last(PROMPT)
    assert tmux.tmux("display", "-p", "#{alternate_on}#{cursor_flag}#{mouse_any_flag}") == "010\n"


def test_keys_typed_ahead_never_answer_the_prompt(project):
    gate = project.scratch()
    terminal = project.terminal(
        "--name", "s", "--rw", gate, "sh", "-c",
        f"touch a; echo ready; until [ -e {gate}/open ]; do sleep 0.02; done")
    terminal.answer("ready", "cccx\n")
    terminal.expect("cccx")
    (gate / "open").touch()
    terminal.answer(PROMPT, "k")
    terminal.wait()
    assert (project.sessions(), project.files()) == ({"s": "kept"}, {})


def test_the_command_cannot_type_into_the_terminal(project):
    code = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b'c')"
    assert "PermissionError" in project.terminal("python3", "-c", code).wait(1)


@pytest.mark.parametrize("key, files, sessions", [
    ("c", {"a": "new\n"}, {}), ("k", {}, {"s": "kept"}), ("x", {}, {}), ("\x03", {}, {"s": "kept"}),
], ids=["commit", "keep", "discard", "ctrl-c keeps"])
def test_one_key_answers_the_prompt(project, key, files, sessions):
    terminal = project.terminal("--name", "s", "sh", "-c", "echo new >a")
    assert re.search(r"A +a\b", terminal.answer(PROMPT, key))
    terminal.wait()
    assert (project.files(), project.sessions()) == (files, sessions)


def test_the_prompt_shows_the_diff_and_asks_again(project):
    project.env["PAGER"] = "cat"
    terminal = project.terminal("sh", "-c", "echo $((6 * 7)) >a; exit 3")
    terminal.answer(PROMPT, "d")
    terminal.expect("+42")
    terminal.answer(PROMPT, "c")
    terminal.wait(3)
    assert project.files() == {"a": "42\n"}


def test_the_prompt_leaves_the_terminal_cooked(project):
    terminal = project.terminal("sh", "-c", "stty raw -echo; touch a")
    terminal.answer(PROMPT, "k")
    terminal.wait()
    wanted = termios.ICANON | termios.ECHO | termios.ISIG
    assert terminal.modes()[3] & wanted == wanted


def test_a_hang_up_at_the_prompt_keeps_the_session(project):
    terminal = project.terminal("--name", "s", "touch", "a")
    terminal.expect_last(PROMPT)
    terminal.close()
    assert project.changes("s") == {"a": "added"}


@pytest.mark.parametrize("key, hook", [("y", True), ("n", False)])
def test_a_sensitive_change_gets_a_question_of_its_own(project, key, hook):
    project.git_init()
    terminal = project.terminal("touch", "a", ".git/hooks/pre-push")
    terminal.answer(PROMPT, "c")
    assert "pre-push" in terminal.answer(SENSITIVE_QUESTION, key)
    if not hook:
        terminal.expect("committed")
        terminal.answer(PROMPT, "k")
    terminal.wait()
    assert project.files() == {"a": ""}
    assert (project.workspace / ".git/hooks/pre-push").exists() == hook


@pytest.mark.parametrize("key, text", [("h", "host\n"), ("s", "session\n")])
def test_a_conflict_gets_a_question_of_its_own(project, key, text):
    project.write({"a": "old\n"})
    terminal = project.terminal("sh", "-c", "echo session >a; touch b; echo ready; read x")
    terminal.expect("ready")
    project.write({"a": "host\n"})
    terminal.send("\n")
    terminal.answer(PROMPT, "c")
    terminal.answer(CONFLICT_QUESTION.replace("[b]", "both, with [m]arkers  [b]"), key)
    terminal.wait()
    assert project.files() == {"a": text, "b": ""}


def test_the_prompt_does_not_commit_what_it_did_not_show(project):
    project.write({"d/a": ""})
    terminal = project.terminal("--name", "s", "sh", "-c", "echo session >a; rm d/a")
    terminal.expect_last(PROMPT)
    project.host("echo host >d/a")
    shown = terminal.raw.count(b"[x]")
    terminal.send("c")
    terminal.wait_for(lambda _: terminal.raw.count(b"[x]") > shown)
    assert project.files() == {"d/a": "host\n"}
