"""What the command cannot reach. Each target is one that the test itself set up."""
import ctypes
import os
import socket

import pytest

from harness.trees import Link, Program

SECRETS = [".ssh/id_ed25519", ".aws/credentials", ".gnupg/key", ".netrc", ".git-credentials",
           ".config/gh/hosts.yml", "src/other/file", "Documents/letter"]


def readable(project, paths, **options):
    """Which of the paths can be read inside, directly or by way of pid 1."""
    script = ('for path; do for way in "" /proc/1/root /proc/1/cwd/../../../../../../..; do '
              'if cat "$way$path" >/dev/null 2>&1; then echo "$path"; fi; done; done')
    out = project.run(["sh", "-c", script, "sh", *map(str, paths)], **options).out
    return set(out.splitlines())


def connects(project, address, **options):
    code = f"import socket; print(socket.socket(socket.AF_UNIX).connect_ex({str(address)!r}))"
    assert project.host(["python3", "-c", code]).out == "0\n"
    return project.run(["python3", "-c", code], **options).out == "0\n"


def listen(project, address):
    server = project.owning(socket.socket(socket.AF_UNIX))
    server.bind(str(address))
    server.listen()
    return address


def test_credentials_and_other_projects_are_not_there(project):
    project.write_home(dict.fromkeys(SECRETS, "secret"))
    project.write({"mine": "1"})
    mine = project.workspace / "mine"
    assert readable(project, [mine, *(project.home / name for name in SECRETS)]) == {str(mine)}


def test_a_link_in_the_workspace_leads_nowhere_new(project):
    project.write_home({".ssh/id": "secret"})
    project.write({"key": Link(project.home / ".ssh/id"), "bin": Link(project.home / ".ssh")})
    project.env["PATH"] += f":{project.workspace}/bin"
    assert not readable(project, [project.workspace / "key", project.workspace / "bin/id"])


@pytest.mark.parametrize("directory", ["", "..", ".ssh"])
def test_path_never_exposes_home_or_credentials(project, directory):
    project.write_home({".ssh/id": "secret", "letter": "private"})
    project.env["PATH"] += f":{project.home / directory}"
    assert not readable(project, [project.home / ".ssh/id", project.home / "letter"])


def test_a_command_that_lies_in_home_does_not_expose_home(project):
    project.write_home({"agent": Program("#!/bin/sh\nls ~\n"), "letter": "private"})
    assert "letter" not in project.run([project.home / "agent"]).out


def test_credentials_inside_a_toolchain_are_hidden(project):
    project.write_home({".cargo/credentials.toml": "secret", ".cargo/registry/crate": "public"})
    crate = project.home / ".cargo/registry/crate"
    assert readable(project, [crate, project.home / ".cargo/credentials.toml"]) == {str(crate)}


@pytest.mark.parametrize("where", ["default", "workspace"])
def test_other_sessions_are_not_there(project, where):
    if where == "workspace":
        project.state = project.workspace / "state"
        project.env["EPHEMERAL_STATE_DIR"] = str(project.state)
    project.run("touch marker", name="other")
    found = list(project.state.rglob("marker"))
    assert found
    assert not readable(project, found, ro=project.home / ".local" if where == "default" else [])


def test_the_store_is_private(project):
    project.run("touch a")
    assert project.state.stat().st_mode & 0o777 == 0o700


def test_the_system_is_read_only_and_etc_is_short(project):
    mounts = project.run("cat /proc/self/mounts").out.splitlines()
    system = [line.split() for line in mounts if line.split()[1].startswith(("/usr", "/opt"))]
    assert system and all("ro" in fields[3].split(",") for fields in system)
    etc = set(project.run("ls /etc").out.split())
    assert "passwd" in etc and not etc & {"shadow", "sudoers", "fstab", "cron.d"}


@pytest.mark.parametrize("directory", ["/tmp", "/var/tmp", "/dev/shm"])
def test_temporary_directories_are_private(project, directory):
    outside = project.scratch(directory)
    project.run(f"test ! -e {outside}; mkdir {outside}; touch {outside}/inside /run/inside")
    assert list(outside.iterdir()) == []


def test_host_processes_are_not_there(project):
    other = project.background("sh", "-c", "read -r _", "host-process-marker")
    out = project.run(f"cat /proc/[0-9]*/cmdline; test ! -e /proc/{other.pid}").out
    assert "cmdline" in out and "host-process-marker" not in out


@pytest.mark.parametrize("rule", [None, "ro", "cow", "scratch"])
def test_a_host_socket_cannot_be_reached_by_path(project, rule):
    directory = project.scratch()
    address = listen(project, directory / "socket")
    assert not connects(project, address, **({rule: directory} if rule else {}))


def test_a_host_socket_in_the_workspace_cannot_be_reached(project):
    assert not connects(project, listen(project, project.workspace / "socket"))


def test_an_abstract_host_socket_cannot_be_reached(project):
    landlock_create_ruleset, ask_version = 444, 1
    if ctypes.CDLL(None).syscall(landlock_create_ruleset, None, 0, ask_version) < 6:
        pytest.skip("needs Landlock scopes (Linux 6.12 or later)")
    assert not connects(project, listen(project, f"\0{project.root}"))


def test_inherited_descriptors_are_closed(project):
    project.write_home({"secret": "secret"})
    with open(project.home / "secret") as file:
        script = "ls /proc/$$/fd; ls -l /proc/1/fd 2>&1 | grep -c secret || true"
        out = project.ephemeral("sh", "-c", script, pass_fds=[file.fileno()]).out
    assert out.split() == ["0", "1", "2", "0"]


def test_unlisted_variables_are_gone_even_from_pid_1(project):
    project.env.update(AWS_SECRET_ACCESS_KEY="hunter2", SSH_AUTH_SOCK="hunter2", MINE="hunter2")
    out = project.run("env; cat /proc/[0-9]*/environ 2>/dev/null || true").out
    assert "LANG=C.UTF-8" in out and "hunter2" not in out


def test_the_command_has_no_privilege_and_can_gain_none(project):
    lines = project.run("cat /proc/self/status").out.splitlines()
    status = {name: value.strip() for name, value in (line.split(":", 1) for line in lines)}
    assert [int(status[name], 16) for name in ("CapEff", "CapPrm", "CapAmb")] == [0, 0, 0]
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")


@pytest.mark.parametrize("kind", ["user", "mnt", "pid", "ipc", "uts", "cgroup"])
def test_each_namespace_is_new(project, kind):
    link = f"/proc/self/ns/{kind}"
    assert project.run(["readlink", link]).out.strip() != os.readlink(link)
