"""The narrow doors to the desktop open only at what the user does on the terminal."""
import base64
import shlex
import subprocess

import pytest

from harness.agents import AGENTS, enter_until, in_terminal
from harness.processes import wait_until
from harness.trees import Link, Program

PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIA"
                       "X8jx0gAAAABJRU5ErkJggg==")
LOGIN = "https://login.example/a?b=$(c)&d='e'"


@pytest.fixture
def opened(project):
    """What the user's browser, which only takes notes, has been given."""
    log = project.root / "opened"
    project.write_home({"browser": Program(f'#!/bin/sh\nprintf "%s\\n" "$*" >>{log}\n')})
    project.env["BROWSER"] = str(project.home / "browser")
    return lambda: log.read_text().splitlines() if log.exists() else []


def on_terminal(project, script, *options):
    return project.terminal("--discard", *options, "sh", "-c", script)


def test_an_address_opens_in_the_users_browser(project, opened):
    url = shlex.quote(LOGIN)
    run = on_terminal(project, f'xdg-open {url}; python3 -m webbrowser {url}/2; read x')
    wait_until(lambda: sorted(opened()) == [LOGIN, f"{LOGIN}/2"])
    run.send("\r")
    run.wait()


@pytest.mark.parametrize("url, options", [
    ("file:///etc/passwd", []), ("--new-window", []), ("http://localhost:5432/", []),
    ("http://10.0.0.1/", []), ("http://127.1/", []), ("http://wiki/", []),
    ("http://login.example@[::1]/", []), ("http://localhost\\.login.example/", []),
    (LOGIN, ["--net", "none"]), (LOGIN, ["--allow-host", "other.example"])])
def test_no_other_address_opens(project, opened, url, options):
    run = on_terminal(project, f"printf '%s\\n' {shlex.quote(url)} >/run/ephemeral/requests",
                      *options)
    run.expect("was not opened in your browser")
    run.wait()
    assert opened() == []


def test_the_commands_own_server_opens(project, opened):
    run = on_terminal(project, "python3 -m http.server -b 127.0.0.1 38417 2>/dev/null & "
                               'read x; xdg-open "$x"; read x')
    ports = wait_until(lambda: project.status().get("published"))
    url = f"http://localhost:{ports[0]['host_port']}/"
    run.send(f"{url}\r")
    wait_until(lambda: opened() == [url])
    run.send("\r")
    run.wait()


def test_only_two_open_for_each_enter(project, opened):
    run = on_terminal(project, "for n in 1 2 3; do xdg-open https://a.example/$n; done; "
                               "echo ready; read x; xdg-open https://a.example/4; read x")
    run.expect("ready")
    wait_until(lambda: len(opened()) == 2)
    run.send("\r")
    wait_until(lambda: len(opened()) == 3)
    run.send("\r")
    run.expect("a.example/3 was not opened")
    assert sorted(url[-1] for url in opened()) == ["1", "2", "4"]


def test_a_run_without_a_terminal_has_no_door(project, opened):
    project.run('test ! -e /run/ephemeral; test -z "${BROWSER-}"')


def test_a_browser_in_the_workspace_is_not_run(project, opened):
    project.write({"browser": Program((project.home / "browser").read_text())})
    project.env["BROWSER"] = str(project.workspace / "browser")
    on_terminal(project, "xdg-open https://a.example").expect("no browser could be started")
    assert opened() == []


def drop(project, text):
    """Gives the line that the command reads when the terminal pastes that text."""
    run = project.terminal("--keep", "sh", "-c", "echo ready; read -r line; echo \"$line\" >line; "
                           "cat /run/ephemeral/*/* >files 2>/dev/null; true")
    run.expect("ready")
    run.send(f"\x1b[200~{text}\x1b[201~\r")
    run.wait()
    project.commit()
    return project.read("line").removeprefix("\x1b[200~").removesuffix("\x1b[201~\n")


@pytest.mark.parametrize("spelling", [
    "{}/my shot.png", "'{}/my shot.png' ", "{}/my\\ shot.png", "file://{}/my%20shot.png"])
def test_a_dropped_file_can_be_read(project, spelling):
    project.write_home({"Pictures/my shot.png": "shot", "Pictures/other.png": "other"})
    line = drop(project, spelling.format(project.home / "Pictures"))
    assert (line.strip(), project.read("files")) == ("/run/ephemeral/1/my_shot.png", "shot")


@pytest.mark.parametrize("text", ["{}/.ssh/key", "{}/link", "see {}/notes", "{}/src/shop/CREDITS",
                                  "{}/src", "{}/notes {}/.ssh/key"])
def test_any_other_paste_stays_as_it_is(project, text):
    project.write_home({".ssh/key": "key", "link": Link(".ssh/key"), "notes": "notes"})
    text = text.replace("{}", str(project.home))
    assert (drop(project, text), project.read("files")) == (text, "")


def test_claude_sends_a_dropped_image_to_the_model(project):
    project.write_home({"Pictures/my shot.png": PNG})
    assert_claude_sends_image(project, f"\x1b[200~'{project.home}/Pictures/my shot.png' \x1b[201~")


def assert_claude_sends_image(project, keys):
    claude = AGENTS["claude"]
    claude.set_up(project)
    model = claude.model(project)
    tmux = in_terminal(project, model, *claude.command.split())
    tmux.expect(claude.ready)
    tmux.send(keys)
    tmux.expect("[Image #1]")
    enter_until(tmux, lambda: model.log.exists() and "image/png" in model.log.read_text())


@pytest.fixture
def copy(project):
    """Puts bytes of a type on the clipboard of an X server of the test's own."""
    server = project.background("Xvfb", "-displayfd", "1", "-nolisten", "local")
    project.env["DISPLAY"] = ":" + server.process.stdout.readline().decode().strip()

    def put(kind, data):
        xclip = ["xclip", "-selection", "clipboard", "-t", kind]
        subprocess.run(xclip, input=data, env=project.env, check=True, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL)
        wait_until(lambda: subprocess.run([*xclip, "-o"], env=project.env,
                                          capture_output=True).stdout == data)
    return put


@pytest.mark.full
def test_the_clipboard_gives_only_an_image_and_only_at_ctrl_v(project, copy):
    look = "xclip -selection clipboard -t image/png -o | wc -c; "
    copy("image/png", PNG)
    run = on_terminal(project, f"{look}echo one; read x; {look}echo two; read x; {look}echo three")
    run.expect("0\none")
    run.send("\x16x\r")
    run.expect(f"{len(PNG)}\ntwo")
    copy("text/plain", b"password")
    run.send("\x16x\r")
    run.expect("\n0\nthree")


@pytest.mark.full
def test_claude_sends_a_pasted_image_to_the_model(project, copy):
    copy("image/png", PNG)
    assert_claude_sends_image(project, "\x16")


@pytest.mark.full
def test_the_display_profile_reaches_the_server(project, copy):
    copy("text/plain", b"words")
    look = "xclip -selection clipboard -t text/plain -o"
    assert project.run(look, profile="display").out == "words"
    project.run(look, env="DISPLAY", status=1)
