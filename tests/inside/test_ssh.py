"""Real ssh and sftp through the stanza of ssh-config, into running and kept sessions."""
import json
import os
import shutil
import signal
from contextlib import suppress

import pytest

from harness import model_server
from harness.model import Model
from harness.places import TOOLS, in_namespace
from harness.processes import PAUSE, processes_with, wait_until
from harness.terminal import PROMPT, Terminal

HOST = "ephemeral-s"
SERVER = """import os, socket
server = socket.create_server(("127.0.0.1", 8000))
if os.fork() == 0:
    server.accept()[0].sendall(b"from inside")
"""


class Ssh:
    def __init__(self, project):
        self.project, self.config = project, project.root / "ssh_config"
        self.argv = ["ssh", "-F", self.config, HOST]

    def configure(self, after=""):
        self.config.write_text(self.project.ephemeral("ssh-config", "s").out + after)
        return self

    def run(self, script, *options, **more):
        """From a directory that is no project, as an editor does."""
        return self.project.host(["ssh", *options, *self.argv[1:], script], cwd="/", **more)

    def sftp(self, commands):
        return self.project.host(["sftp", "-F", self.config, "-b", "-", HOST], input=commands)

    def attach(self, script="pause"):
        script = f"{PAUSE}cd {self.project.workspace}; {script}"
        return self.project.background(*self.argv, script).await_pause()

    def await_rest(self):
        wait_until(lambda: self.project.sessions().get("s") != "running"
                   and not processes_with(str(self.project.state)))


@pytest.fixture
def ssh(project):
    project.env["PATH"] += f":{TOOLS}/sshd/usr/sbin"
    if not shutil.which("sshd", path=project.env["PATH"]):
        pytest.skip("needs sshd, which tests/run unpacks")
    project.git_init({"a": "a\n"})
    return Ssh(project)


@pytest.fixture
def kept(project, ssh):
    project.run("echo agent >>a; exit 3", name="s", status=3)
    return ssh.configure()


def test_the_running_command_reads_what_ssh_and_sftp_wrote(project, ssh):
    (project.root / "upload").write_text("by sftp\n")
    with project.running("pause; cat a b", name="s", net="none") as run:
        result = ssh.configure().run(f"cd {project.workspace}; echo by ssh >a; uname -n")
        assert (result.out, result.err) == ("ephemeral\n", "")
        ssh.sftp(f"put {project.root}/upload {project.workspace}/b\n")
    assert run.result.out == "by ssh\nby sftp\n"
    assert (project.read("a"), project.changes()) == ("a\n", {"a": "modified", "b": "added"})


def test_the_real_agent_reads_what_ssh_and_sftp_wrote(project, ssh):
    project.env.update(ANTHROPIC_BASE_URL=model_server.URL, ANTHROPIC_API_KEY="sk-ant-made-up")
    model = Model(project, "claude", [
        ["Bash", {"command": "until test -e b; do sleep 0.1; done"}],
        *(["Read", {"file_path": f"{project.workspace}/{name}"}] for name in "ab")])
    agent = project.background(*model.around("ephemeral", "--name", "s", "claude", "-p", "Read",
                                             "--dangerously-skip-permissions"))
    agent.process.stdin.close()
    agent.process.stdin = open(os.devnull, "wb")
    wait_until(lambda: project.sessions() == {"s": "running"})
    (project.root / "upload").write_text("medlar\n")
    ssh.configure().run(f"echo quince >{project.workspace}/a")
    ssh.sftp(f"cd {project.workspace}\nput {project.root}/upload c\nrename c b\n")
    agent.wait()
    assert "quince" in model.heard() and "medlar" in model.heard()


def test_the_conversation_goes_on_after_a_visit_and_ends_it(project, ssh):
    project.env.update(ANTHROPIC_BASE_URL=model_server.URL, ANTHROPIC_API_KEY="sk-ant-made-up")
    model = Model(project, "claude", [])
    model.run("ephemeral", "--name", "s", "--keep", "claude", "-p", "Remember quince")
    editor = ssh.configure().attach()
    model.run("ephemeral", "resume", "--keep", "--prompt", "Which word?")
    editor.wait(255)
    assert "quince" in model.heard() and "Which word?" in model.heard()


def test_it_has_the_sessions_variables_and_none_of_the_editors(project, ssh):
    odd = "two\nlines '\"$x\\ %h"
    with project.running("pause", name="s", env=f"ODD={odd}"):
        project.env["EDITORS_TOKEN"] = "secret"
        dump = "python3 -c 'import json, os; print(json.dumps(dict(os.environ)))'"
        there = json.loads(ssh.configure("SendEnv *\n").run(dump).out)
        here = json.loads(project.ephemeral("exec", "--", "sh", "-c", dump).out)
    assert here["ODD"] == odd and "EDITORS_TOKEN" not in there
    assert {name: there[name] for name in here if name not in ("PWD", "TERM")} == {
        name: value for name, value in here.items() if name not in ("PWD", "TERM")}
    assert there["PWD"] == str(project.home)


def test_a_terminal_opens_in_the_workspace(project, kept):
    terminal = project.owning(Terminal(kept.argv, project.env, "/", rows=31, columns=99))
    terminal.expect_last("$")
    terminal.send("echo $PWD $(stty size) $TERM $(tail -n 1 a); exit 7\n")
    assert f"{project.workspace} 31 99 xterm-256color agent" in terminal.wait(7)
    kept.await_rest()


def test_a_local_forward_reaches_a_server_inside_without_a_network(project, ssh):
    project.write({"server.py": SERVER})
    end = project.root / "forwarded"
    with project.running("python3 server.py; pause", name="s", net="none"):
        ssh.configure().argv[1:1] = ["-L", f"{end}:localhost:8000"]
        editor = ssh.attach()
        client = "import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]);" \
                 "print(s.recv(99))"
        assert "from inside" in project.host(["python3", "-c", client, end]).out
        editor.finish()


def test_no_agent_is_forwarded_and_no_way_back_is_opened(project, kept):
    kept.configure("Host *\n  ForwardAgent yes\n  ForwardX11 yes\n")
    settings = project.host(["ssh", "-G", *kept.argv[1:]]).out.splitlines()
    assert {"forwardagent no", "forwardx11 no", "stricthostkeychecking true"} <= set(settings)
    back = f"/tmp/back:{project.root}/unused"
    result = kept.run("true", "-o", "ExitOnForwardFailure=yes", "-R", back, status=255)
    assert "forwarding failed" in result.err
    kept.run(f"test ! -e {project.state}/ssh/client")
    kept.await_rest()


def test_another_host_key_is_refused(project, kept):
    client = (project.state / "ssh/client.pub").read_text()
    (project.state / "ssh/known_hosts").write_text(f"ephemeral {client}")
    assert "Host key verification failed" in kept.run("true", status=255).err
    kept.await_rest()


def test_a_kept_session_is_as_it_was_but_for_the_edits(project, kept):
    assert kept.run(f"cd {project.workspace}; cat a; echo editor >b").out == "a\nagent\n"
    kept.await_rest()
    assert project.changes() == {"a": "modified", "b": "added"}
    assert "sh exited 3 after" in project.summary()
    project.ephemeral("resume", status=3)
    project.commit()
    assert project.read("a") == "a\nagent\nagent\n"


@pytest.mark.parametrize("ending", ["keep", "commit"])
def test_the_ending_of_the_last_run_is_not_carried_out_again(project, ssh, ending):
    project.run("true" if ending == "keep" else "touch b; false", name="s", status=(0, 1),
                **{ending: True})
    ssh.configure().run("true")
    ssh.await_rest()
    assert project.sessions() == {"s": "kept"} and "b" not in project.files()


def test_connections_come_at_once_and_go_in_any_order(project, kept):
    script = f"{PAUSE}touch /dev/shm/editor-$$; pause; ls /dev/shm | wc -l"
    editors = [project.background(*kept.argv, script) for _ in range(5)]
    for editor in editors:
        editor.await_pause()
    assert [editor.finish().out for editor in editors] == ["5\n"] * 5
    for number in range(5):
        kept.run(f"echo {number} >>{project.workspace}/b")
    kept.await_rest()
    project.commit()
    assert project.read("b") == "0\n1\n2\n3\n4\n"


def test_a_commit_leaves_the_editor_attached(project, kept):
    editor = kept.attach("echo first >>a; pause; echo second >>a")
    project.commit()
    assert project.read("a") == "a\nagent\nfirst\n"
    editor.finish()
    kept.await_rest()
    project.commit()
    assert project.read("a") == "a\nagent\nfirst\nsecond\n"


def test_a_resume_takes_the_session_over_and_the_editor_can_join_it(project, kept):
    editor = kept.attach("echo editor >b; pause")
    run = project.background("ephemeral", "resume", "--", "sh", "-c", PAUSE + "pause; cat b")
    run.await_pause()
    editor.wait(255)
    kept.run(f"echo again >>{project.workspace}/b")
    result = run.finish()
    assert result.out == "editor\nagain\n"
    assert "ssh connections to session s were closed" in result.err


def test_an_undo_and_a_discard_do_not_wait_for_the_editor(project, kept):
    project.resume("touch b")
    project.commit(paths=["a"])
    editor = kept.attach()
    project.undo()
    editor.wait(255)
    assert project.read("a") == "a\n"
    editor = kept.attach()
    project.discard()
    editor.wait(255)
    assert "no session" in kept.run("true", status=255).err


def test_the_prompt_works_after_the_editor_has_connected_again(project, ssh):
    terminal = project.terminal("--name", "s", "touch", "b")
    terminal.expect_last(PROMPT)
    editor = ssh.configure().attach()
    terminal.send("c")
    terminal.wait()
    editor.wait(255)
    assert "b" in project.files()
    assert "was committed already" in ssh.run("true", status=255).err


def test_a_killed_visit_loses_nothing(project, kept):
    editor = kept.attach("echo editor >b; pause")
    for pid in processes_with(str(project.state)):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    editor.wait(255)
    assert kept.run(f"cat {project.workspace}/b").out == "editor\n"
    kept.await_rest()
    assert "sh exited 3 after" in project.summary()


def test_what_an_editor_installs_lasts_and_is_in_no_review(project, kept):
    places = (".vscode-server/cli .vscode-server-insiders .cursor-server .zed_server .config/zed "
              ".local/share/zed/languages .cache/JetBrains/RemoteDev .config/JetBrains/IDEA "
              ".local/share/JetBrains .java/.userPrefs")
    before = project.summary()
    kept.run(f"for dir in {places}; do mkdir -p $dir; echo x >$dir/file; done")
    kept.await_rest()
    assert project.summary() == before
    kept.run("test -e .vscode-server/cli/file")
    kept.await_rest()


def test_odd_characters_in_paths_stay_text(project, ssh):
    project.state = project.root / "a b'c\"d\\ %h $(touch injected) #é;"
    project.env["EPHEMERAL_STATE_DIR"] = str(project.state)
    project.move_workspace(project.home / "src/it's $(touch injected) %d")
    project.run("echo b >b", name="s")
    result = ssh.configure().run("cat src/*/b")
    assert (result.out, result.err) == ("b\n", "")
    ssh.await_rest()
    assert not list(project.root.rglob("injected"))


@pytest.mark.parametrize("name", ["${HOME}", "a\n  ForwardAgent yes"])
def test_a_path_that_ssh_would_misread_is_refused(project, ssh, name):
    project.env["EPHEMERAL_STATE_DIR"] = str(project.root / name)
    project.run("touch b", name="s")
    result = project.ephemeral("ssh-config", status=125)
    assert result.out == "" and "ssh's config cannot hold" in result.err


def test_a_visit_that_cannot_start_says_why(project, kept):
    hook = project.config / "hooks/pre-run.d/refuse"
    hook.parent.mkdir(parents=True)
    hook.write_text("#!/bin/sh\necho not today >&2; exit 1\n")
    hook.chmod(0o755)
    assert "not today" in kept.run("true", status=255).err
    assert "sh exited 3 after" in project.summary()


def test_a_missing_server_is_named_with_its_package(project):
    project.run("touch b")
    hidden = "for f in /usr/*bin/sshd; do test ! -e $f || mount --bind /dev/null $f; done"
    result = project.host([*in_namespace("--mount", hidden), "ephemeral", "ssh-config"], status=125)
    assert result.out == "" and "openssh-server" in result.err


@pytest.mark.root
def test_root_is_told_that_it_cannot(project):
    project.run("touch b")
    assert "as another user" in project.ephemeral("ssh-config", status=125).err


def test_status_just_after_a_visit_shows_the_commits(project, ssh):
    project.run("git commit -q --allow-empty -m Mine", name="s")
    ssh.configure()
    for _ in range(3):
        ssh.run("true")
        assert "Mine" in project.summary()
