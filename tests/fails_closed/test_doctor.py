"""ephemeral doctor, and the remedies that it shares with a run that fails."""
import os
import re
import shutil
import signal

import pytest

from harness import machines, trees
from harness.places import BUILD, SOURCE, TOOLS, in_namespace

PROFILE = SOURCE / "contrib/apparmor/ephemeral"
OLD_KERNEL = ["setarch", "--uname-2.6"]


def doctor(project, **options):
    """Maps each capability to its verdict and all that was printed about it."""
    out = project.verb("doctor", **options).out
    return {name.strip(): (verdict.strip(), text) for verdict, name, text
            in re.findall(r"(?m)^(\w.{3})  (.{16})  (.*\n(?: .*\n)*)", out)}


def failing(project, call, error):
    return machines.with_strace(project, f"-etrace={call}", f"-einject={call}:error={error}")


# What the machine is like, the line of doctor that fails, and the remedy.
MACHINES = {
    "user namespaces off": (
        lambda project: machines.with_limit("user", 0),
        "user namespaces", "sudo sysctl user.max_user_namespaces=10000"),
    "mount namespaces off": (
        lambda project: machines.with_limit("mnt", 0),
        "user namespaces", "sudo sysctl user.max_mnt_namespaces=10000"),
    "used up": (
        lambda project: [*machines.with_limit("user", 1), "unshare", "--map-current-user"],
        "user namespaces", "used up: lsns shows"),
    "Debian's switch": (
        lambda project: [*machines.with_kernel_setting("unprivileged_userns_clone", 0),
                         *failing(project, "mount", "EPERM")],
        "user namespaces", "sudo sysctl kernel.unprivileged_userns_clone=1"),
    "AppArmor": (
        lambda project: [*machines.with_kernel_setting("apparmor_restrict_unprivileged_userns", 1),
                         *failing(project, "mount", "EACCES")],
        "user namespaces", "sudo apparmor_parser -r /etc/apparmor.d/ephemeral"),
    "seccomp": (
        machines.with_container_filter, "user namespaces", "a seccomp filter forbids it"),
    "seccomp on Ubuntu": (
        lambda project: [*machines.with_kernel_setting("apparmor_restrict_unprivileged_userns", 1),
                         *machines.with_container_filter(project)],
        "user namespaces", "--security-opt seccomp=unconfined"),
    "masked /proc": (
        lambda project: machines.with_masked_proc(),
        "/proc", "--security-opt systempaths=unconfined"),
    "no openat2": (
        lambda project: [*OLD_KERNEL, *failing(project, "openat2", "ENOSYS")],
        "state directory", "needs Linux 5.15 or later, and this is 2.6."),
    "no mount_setattr": (
        lambda project: [*OLD_KERNEL, *failing(project, "mount_setattr", "ENOSYS")],
        "run", "needs Linux 5.15 or later, and this is 2.6."),
}


def test_on_a_fit_machine_every_step_works(project):
    found = doctor(project)
    for name in ("kernel", "user namespaces", "/proc", "state directory", "run", "delete",
                 "directory rename", "commit", "network"):
        assert found[name][0] == "ok", found
    assert str(project.state) in found["state directory"][1]


def test_without_the_rename_helper_it_warns_and_goes_on(project):
    """The outer sandbox has the only seccomp listener."""
    out = project.run([BUILD / "ephemeral", "doctor"], discard=True).out
    assert "warn  directory rename" in out and "seccomp listener" in out
    assert "ok    commit" in out


@pytest.mark.parametrize("used_before", [False, True])
def test_it_leaves_nothing_behind_and_runs_no_hook(project, used_before):
    if used_before:
        project.run("touch a", name="doctor")
    for event in ("pre-run", "post-run", "pre-commit", "post-commit", "post-discard"):
        hook = project.config / f"hooks/{event}.d/mark"
        hook.parent.mkdir(parents=True)
        hook.write_text(f"#!/bin/sh\ntouch {project.home}/ran\n")
        hook.chmod(0o755)
    project.env["XDG_CONFIG_HOME"] = str(project.config.parent)
    before = sorted(project.home.rglob("*"))
    doctor(project)
    assert sorted(project.home.rglob("*")) == before


def test_an_interrupted_doctor_leaves_nothing_behind(project):
    before = trees.read(project.home, ())
    machines.move_into(project, machines.with_strace(
        project, "-etrace=memfd_create", "-einject=memfd_create:signal=SIGTERM:when=1"))
    project.verb("doctor", status=-signal.SIGTERM)
    assert trees.read(project.home, ()) == before


def test_it_works_in_the_state_directory(project):
    project.state.mkdir(parents=True)
    machines.move_into(project, machines.with_strace(project, "-etrace=mkdir"))
    doctor(project)
    assert f'mkdir("{project.state}/.ephemeral-doctor-' in (project.root / "trace").read_text()


def test_its_step_does_nothing_in_a_project(project):
    project.write({"emptied/file": "1"})
    project.host([BUILD / "ephemeral-verbs", "trial", "delete"], status=125)
    assert project.files() == {"emptied/file": "1"}


@pytest.mark.parametrize("machine", MACHINES)
def test_doctor_and_a_run_give_the_same_remedy(project, machine):
    argv, capability, remedy = MACHINES[machine]
    machines.move_into(project, argv(project))
    found = doctor(project, status=125)
    assert [name for name in found if found[name][0] == "FAIL"] == [capability]
    assert remedy in found[capability][1] and found["commit"][0] == "skip"
    assert not list(project.home.rglob(".ephemeral-doctor-*"))
    failed = project.run("echo started", status=125)
    assert failed.out == "" and remedy in failed.err


@pytest.mark.parametrize("machine", ["user namespaces off", "used up", "seccomp"])
def test_a_verb_that_reads_a_session_gives_the_remedy_too(project, machine):
    argv, _, remedy = MACHINES[machine]
    project.run("touch a")
    machines.move_into(project, argv(project))
    assert remedy in project.commit(status=125).err
    assert remedy in project.resume("true", status=125).err
    project.program = BUILD / "ephemeral"
    assert project.changes() == {"a": "added"}


def test_an_unfit_state_directory_fails(project):
    state = project.scratch()
    machines.move_into(project, in_namespace("--mount", f"mount -t ramfs state {state}"))
    verdict, text = doctor(project, state_dir=state, status=125)["state directory"]
    assert verdict == "FAIL" and "is on ramfs" in text and "--state-dir DIR" in text


def test_a_state_directory_that_cannot_be_made_fails(project):
    verdict, text = doctor(project, state_dir="/usr/state", status=125)["state directory"]
    assert verdict == "FAIL" and "cannot write in /usr" in text and "--state-dir DIR" in text


def test_a_store_that_cannot_be_written_fails(project):
    project.run("true")
    (project.state / "sessions").chmod(0o500)
    assert "--state-dir DIR" in doctor(project, status=125)["state directory"][1]
    assert "--state-dir DIR" in project.run("true", status=125).err


@pytest.mark.root
def test_root_is_told_of_a_state_directory_in_anothers_closed_home(project):
    closed = project.scratch()
    os.chown(closed, 4243, 4243)
    assert "--state-dir" in doctor(project, state_dir=closed / "state", status=125)["run"][1]
    assert "--state-dir" in project.run("true", state_dir=closed / "state", status=125).err
    assert doctor(project)["commit"][0] == "ok"


def test_an_old_kernel_that_works_is_a_warning(project):
    machines.move_into(project, OLD_KERNEL)
    found = doctor(project, quiet=True)
    assert found["kernel"][0] == "warn" and "5.15" in found["kernel"][1]
    assert "commit" not in found


@pytest.mark.parametrize("machine, cause", [
    (lambda project: machines.with_limit("net", 0), "cannot create a network namespace"),
    (lambda project: failing(project, "setsockopt", "EPERM"), "cannot open a raw socket")])
def test_without_a_network_of_its_own_nothing_runs_and_net_host_is_named(project, machine, cause):
    machines.move_into(project, machine(project))
    result = project.run("echo ran", status=125)
    assert cause in result.err and "--net host" in result.err and not result.out
    assert project.run("echo ran", net="host").out == "ran\n" and not project.sessions()
    assert "FAIL" in project.verb("doctor", status=125).out


def test_no_landlock_scoping_is_a_warning(project):
    machines.move_into(project, failing(project, "landlock_create_ruleset", "EOPNOTSUPP"))
    found = doctor(project)
    verdict, text = found["Landlock scoping"]
    assert verdict == "warn" and "not under --net host" in text and "6.12" in text
    assert found["commit"][0] == "ok"


def test_apparmor_accepts_the_profile_and_it_names_both_programs(project):
    unpacked = TOOLS / "apparmor"
    parser = shutil.which("apparmor_parser", path=f"{unpacked}/sbin:{unpacked}/usr/sbin:/sbin")
    if not parser:
        pytest.skip("needs apparmor_parser")
    base = unpacked / "etc/apparmor.d" if parser.startswith(str(unpacked)) else "/etc/apparmor.d"
    text = PROFILE.read_text()
    assert "\n  userns,\n" in text
    if re.search(r"version [23]\.", project.host([parser, "--version"]).out):
        # These two lines are all that AppArmor 4 added.
        text = text.replace("abi/4.0", "abi/3.0").replace("\n  userns,\n", "\n")
    check = [parser, "--config-file=/dev/null", "--skip-kernel-load", "--skip-cache",
             f"--base={base}"]
    assert project.host([*check, "--names"], input=text).out == "ephemeral\n"
    project.host(check, input=text)
    project.host(check, input=text.replace("flags=", "flag="), status=1)
    paths = project.host([*check, "--dump=expanded-variables"], input=text).out
    assert "bin/ephemeral" in paths and "ephemeral/ephemeral-verbs" in paths
