"""Inside, it is the user's machine: the same paths, identity and tools."""
import os
import pwd
import socket
import sys

import pytest

from harness.places import in_namespace
from harness.trees import Link, Program


def test_nothing_real_changes_while_the_command_runs_or_after(project):
    project.write({"edited": "old\n", "deleted": "old\n"})
    before = project.tree()
    with project.running("echo new >edited; rm deleted; echo new >added; pause; cat edited") as run:
        assert project.tree() == before
    assert run.result.out == "new\n"
    assert project.tree() == before


def test_the_workspace_is_an_overlay_at_its_own_path(project):
    out = project.run("pwd -P; stat -f -c %T .; echo $HOME").out
    assert out.splitlines() == [str(project.workspace), "overlayfs", str(project.home)]


def test_from_a_subdirectory_the_workspace_is_the_top_level(project):
    project.git_init({"top": "1", "sub/inner": "2"})
    project.cwd = project.workspace / "sub"
    assert project.run("pwd; echo 3 >../top").out == f"{project.cwd}\n"
    assert project.status()["workspace"] == str(project.workspace)
    assert project.changes() == {"top": "modified"}


@pytest.mark.bare
def test_the_workspace_option_widens_it_without_git(project):
    project.write({"sub": None})
    project.cwd = project.workspace / "sub"
    project.run("touch ../top", workspace=project.workspace, name="wide")
    assert project.changes("wide") == {"top": "added"}


def test_a_workspace_may_have_any_name(project):
    project.move_workspace(project.home / 'a:b,c\\d "e"\nf\udcff')
    project.write({"file": "old"})
    project.run("printf new >file", commit=True)
    assert project.files() == {"file": "new"}


def test_the_user_keeps_their_ids_and_name(project):
    out = project.run("id -u; id -g; id -un").out
    assert out.split() == [str(os.getuid()), str(os.getgid()), pwd.getpwuid(os.getuid()).pw_name]


def test_the_host_name_and_the_session_name_tell_where_one_is(project):
    script = "uname -n; echo $EPHEMERAL_SESSION"
    assert project.run(script, name="otter").out == "ephemeral\notter\n"
    assert project.run("uname -n", hostname="box").out == "box\n"


def test_arguments_reach_the_command_untouched(project):
    words = ["--keep", "", "a b", "*", "--", "$HOME", "\udcff\n", "--help"]
    out = project.ephemeral("printf", "%s|", *words).out
    assert out == "".join(word + "|" for word in words)


@pytest.mark.parametrize("before", ["run", "--"])
def test_a_program_may_share_its_name_with_a_verb(project, before):
    project.write({"a": "1\n", "b": "2\n"})
    assert "< 1" in project.ephemeral(before, "diff", "a", "b", status=1).out


def test_without_a_command_it_starts_the_users_shell(project):
    project.env["SHELL"] = "/bin/bash"
    assert project.ephemeral(input="echo ${BASH_VERSION:+bash} $(uname -n)").out == (
        "bash ephemeral\n")


def test_pipes_pass_bytes_untouched_and_standard_error_stays_apart(project):
    data = bytes(range(256)) * 4096
    result = project.run("cat; printf 'a\\r\\nb' >&2", input=data)
    assert os.fsencode(result.out) == data
    assert result.err == "a\r\nb"


def test_the_umask_is_the_users(project):
    assert project.ephemeral("sh", "-c", "umask", umask=0o027).out == "0027\n"


def test_an_interpreter_from_nvm_starts_a_command_from_an_npm_prefix(project):
    node = ".nvm/versions/node/v22.1.0"
    project.write_home({
        f"{node}/bin/fake-node":
            Program('#!/bin/sh\ncat "${0%/*}/../lib/runtime"\nexec sh "$(readlink -f "$1")"\n'),
        f"{node}/lib/runtime": "runtime\n",
        ".npm-global/bin/agent": Link("../lib/node_modules/agent/cli.js"),
        ".npm-global/lib/node_modules/agent/cli.js":
            Program('#!/usr/bin/env fake-node\ncat "${0%/*}/node_modules/dependency"\n'),
        ".npm-global/lib/node_modules/agent/node_modules/dependency": "dependency\n",
    })
    project.env["PATH"] += f":{project.home}/{node}/bin:{project.home}/.npm-global/bin"
    assert project.ephemeral("agent").out == "runtime\ndependency\n"


def test_a_command_linked_to_a_versioned_directory_starts(project):
    version = project.home / ".local/share/agent/versions/1.2.3"
    project.write_home({version: Program("#!/bin/sh\necho started\n"),
                        ".local/bin/agent": Link(version), ".local/share/other/data": "private"})
    project.env["PATH"] += f":{project.home}/.local/bin"
    assert project.ephemeral("agent").out == "started\n"
    project.run("test ! -e ~/.local/share/other")


def test_cc_builds_a_program_that_runs(project):
    project.write({"a.c": '#include <stdio.h>\nint main(void) { puts("built"); }\n'})
    assert project.run("cc a.c && ./a.out", discard=True).out == "built\n"


def test_awk_and_python_work(project):
    assert project.run("awk 'BEGIN { print 6 * 7 }'; python3 -c 'print(6 * 8)'").out == "42\n48\n"


def test_git_commits_as_the_user_and_unsigned(project):
    project.git_init()
    project.git("config", "--global", "commit.gpgsign", "true")
    project.git("config", "--global", "user.signingkey", "0123456789ABCDEF")
    out = project.run("git commit -q --allow-empty -m x; git log -1 --format='%an %ae %G?'").out
    assert out == "Tess Tester tess@example.org N\n"


def test_an_active_venv_is_used_and_stays_writable(project):
    project.host([sys.executable, "-m", "venv", "--without-pip", ".venv"])
    venv = project.workspace / ".venv"
    project.env.update(VIRTUAL_ENV=str(venv), PATH=f"{venv}/bin:{project.env['PATH']}")
    result = project.run("python -c 'import sys; print(sys.prefix)'; echo $VIRTUAL_ENV;"
                         "touch .venv/bin/tool")
    assert result.out == f"{venv}\n{venv}\n"
    assert project.changes() == {".venv/bin/tool": "added"}


def test_names_resolve_and_on_the_hosts_network_the_name_servers_are_the_hosts(project):
    for net in "public", "host":
        project.run("getent hosts localhost; getent ahostsv4 ephemeral", net=net)
    script = "grep -s ^nameserver /etc/resolv.conf || true"
    assert project.run(script, net="host").out == project.host(script).out


def test_ca_certificates_are_there(project):
    count = ["python3", "-c", "import ssl; print(len(ssl.create_default_context().get_ca_certs()))"]
    assert int(project.run(count).out) == int(project.host(count).out) > 0


def test_shared_memory_ptys_and_devices_work(project):
    code = ("import multiprocessing, os; multiprocessing.Lock(); master, slave = os.openpty(); "
            "os.write(slave, open('/dev/zero', 'rb').read(2)); print(os.read(master, 2))")
    assert project.run(["python3", "-c", code]).out == "b'\\x00\\x00'\n"


def test_a_sandbox_of_the_agents_own_starts_inside(project):
    project.run("bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --bind $PWD $PWD "
                "touch nested")
    assert project.changes() == {"nested": "added"}


def test_the_hosts_loopback_is_reached_only_on_the_hosts_network(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = ["python3", "-c",
                   f"import socket; socket.create_connection({server.getsockname()})"]
        project.run(connect, net="host")
        for options in {}, {"net": "none"}:
            assert "ConnectionRefusedError" in project.run(connect, status=1, **options).err
    assert project.run("ip -brief link show up", net="none").out.split()[::4] == ["lo"]


def test_a_discard_leaves_no_name_and_soon_no_inode(project):
    """A tmpfs of the test's own counts its inodes exactly. The kernel frees some of them late."""
    project.env["EPHEMERAL_STATE_DIR"] = str(project.scratch())
    script = """
        cd $EPHEMERAL_STATE_DIR; mkdir -m 700 sessions; before=$(stat -fc %d .)
        (cd ~/src/shop; ephemeral --discard sh -c 'mkdir -m 0 shut; seq 300 | xargs touch')
        ls -A sessions
        until [ $(stat -fc %d .) = $before ]; do sleep 0.05; done"""
    inside = in_namespace("--mount", "mount -t tmpfs -o mode=700 none $EPHEMERAL_STATE_DIR")
    assert project.host([*inside, "sh", "-ec", script]).out == ""
