"""--max-memory and --max-cpus with a delegated cgroup. Only the guest of tests/vm has one."""
import os
import signal
from pathlib import Path

import pytest

from harness.hogs import HEAP, LIMIT, python
from harness.processes import children_of, wait_until

DELEGATED = Path(os.environ.get("EPHEMERAL_TEST_CGROUP", ""))
pytestmark = [pytest.mark.bare, pytest.mark.skipif("EPHEMERAL_TEST_CGROUP" not in os.environ,
                                                   reason="needs the cgroups of tests/run --vm")]


def made():
    return list(DELEGATED.glob("**/ephemeral-*"))


def is_empty(cgroup):
    return "populated 0" in (cgroup / "cgroup.events").read_text()


def remove_tree(cgroup):
    (cgroup / "cgroup.kill").write_text("1")
    wait_until(lambda: is_empty(cgroup))
    for directory, _, _ in os.walk(cgroup, topdown=False):
        os.rmdir(directory)


@pytest.fixture
def scope(project):
    """A terminal's cgroup, in a slice that has all controllers."""
    scope = DELEGATED / "test.slice/terminal.scope"
    scope.mkdir(parents=True)
    (scope.parent / "cgroup.subtree_control").write_text("+memory +pids +cpuset")
    yield scope
    remove_tree(scope.parent)


def within(cgroup):
    return ["sh", "-ec", f'echo $$ >{cgroup}/cgroup.procs; exec "$@"', "sh"]


def start_in(project, cgroup, script, **options):
    words = project.run_words([], script, options)
    return project.background(*within(cgroup), project.program, *words).await_pause()


def mechanisms(project, wrapper):
    words = [*wrapper, project.program, "policy", "--max-memory=1G", "--max-cpus=1"]
    return [line.split(" by ")[1] for line in project.host(words).out.splitlines()[-2:]]


def test_the_cgroup_has_the_limit_shows_it_inside_and_goes_with_the_run(project):
    assert mechanisms(project, []) == ["a cgroup", "affinity"]
    with project.running("cat /sys/fs/cgroup/memory.max; pause", max_memory=LIMIT) as run:
        cgroup, = made()
        assert (cgroup / "memory.max").read_text() == run.out.decode() == f"{64 * 2**20}\n"
    assert made() == []
    project.run(HEAP, max_memory=LIMIT, discard=True, status=124)
    assert made() == []
    project.run(["missing"], max_memory=LIMIT, status=127)
    with project.running("pause"):
        assert made() == []


def test_node_finds_the_limit(project):
    found = project.run(["node", "-p", "process.constrainedMemory()"], max_memory="256M").out
    assert int(found) == 256 * 2**20


def test_it_goes_when_the_launchers_process_group_is_killed(project):
    run = project.start("sleep 600 & pause", max_memory=LIMIT)
    cgroup, = made()
    os.killpg(run.pid, signal.SIGKILL)
    run.wait(-signal.SIGKILL)
    wait_until(lambda: not cgroup.exists())


def test_the_next_run_removes_what_a_kill_of_every_process_left(project, scope):
    run = start_in(project, scope, "pause", max_memory=LIMIT)
    cgroup, = made()
    assert len(children_of(run.pid)) > 1
    (scope / "cgroup.kill").write_text("1")
    run.wait(-signal.SIGKILL)
    wait_until(lambda: is_empty(cgroup))
    start_in(project, scope, "pause", max_memory=LIMIT).finish()
    assert made() == []


def test_the_command_cannot_raise_the_limit(project):
    project.write({"raise": f"""
        mount -t cgroup2 none /tmp
        echo max >/tmp/memory.max
        echo 0 >/tmp/memory.oom.group
        mkdir /tmp/more || echo refused
        {HEAP}"""})
    result = project.run("unshare -UrmC sh -e raise", max_memory=LIMIT, status=124)
    assert result.out == "refused\n" and "--max-memory" in result.err
    assert made() == []


def test_the_call_that_starts_a_child_in_another_cgroup_is_missing(project):
    clone3 = python("libc.syscall(435, None, 0); print(os.strerror(ctypes.get_errno()))")
    assert project.run(clone3, max_memory=LIMIT).out == "Function not implemented\n"


def test_a_kill_by_someone_else_is_not_taken_for_the_limit(project):
    assert "--max-memory" not in project.run("kill -9 $$", max_memory=LIMIT, status=137).err


def test_a_cpuset_holds_the_command_to_its_processors(project, scope):
    assert mechanisms(project, within(scope)) == ["a cgroup", "a cgroup"]
    run = start_in(project, scope, "taskset 3 nproc; pause", max_cpus=1)
    cgroup, = made()
    assert (cgroup / "cpuset.cpus").read_text() in ("0\n", "1\n")
    assert run.finish().out == "1\n"


def test_a_run_does_not_get_out_of_its_callers_limits(project, scope):
    (scope / "pids.max").write_text("300")
    run = start_in(project, scope, "pause", max_memory=LIMIT)
    assert (made()[0] / "pids.max").read_text() == "300\n"
    run.finish()
    (scope / "memory.max").write_text("1G")
    assert mechanisms(project, within(scope)) == ["measuring", "affinity"]


def test_in_a_scope_that_is_not_delegated_memory_is_measured(project, scope):
    scope.parent.chmod(0o555)
    try:
        assert mechanisms(project, within(scope)) == ["measuring", "affinity"]
        project.host([*within(scope), project.program, "--max-memory", LIMIT, "sh", "-c", HEAP],
                     status=124)
    finally:
        scope.parent.chmod(0o755)


def test_if_the_cgroup_cannot_be_made_that_is_said_and_memory_is_measured(project, scope):
    (scope.parent / "cgroup.max.descendants").write_text("2")
    words = [*within(scope), project.program, "--max-memory", LIMIT, "sh", "-c", HEAP]
    assert "kept without a cgroup" in project.host(words, status=124).err
    assert made() == []


def test_a_container_with_a_writable_cgroup(project, scope):
    """Its first process has moved into a cgroup of its own, as systemd does."""
    (scope / "init").mkdir()
    container = [*within(scope), "unshare", "-UcmC", "--keep-caps", "sh", "-ec", """
        mount -t tmpfs none /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup
        echo $$ >/sys/fs/cgroup/init/cgroup.procs
        echo +memory >/sys/fs/cgroup/cgroup.subtree_control
        exec setpriv --ambient-caps=-all --inh-caps=-all "$@" """, "sh"]
    words = project.run_words([], f"pause; {HEAP}", {"max_memory": LIMIT})
    run = project.background(*container, project.program, *words).await_pause()
    assert [cgroup.parent for cgroup in made()] == [scope]
    assert "--max-memory" in run.finish(124).err


def test_under_systemds_user_manager(project, scope):
    runtime = project.scratch()
    project.env["XDG_RUNTIME_DIR"] = str(runtime)
    project.background(*within(scope), "/lib/systemd/systemd", "--user", "--unit=basic.target")
    wait_until((runtime / "systemd/private").exists)
    words = project.run_words([], f"pause; {HEAP}", {"max_memory": LIMIT})
    run = project.background("systemd-run", "--user", "--scope", project.program, *words)
    run.await_pause()
    project.host("systemctl --user daemon-reload")
    assert [cgroup.parent for cgroup in made()] == [scope / "app.slice"]
    assert "--max-memory" in run.finish(124).err
    assert made() == []
