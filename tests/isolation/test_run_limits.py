"""--max-procs and --max-disk. Each runaway here has an end of its own, in case a limit fails."""
import pytest

from harness.processes import PATIENCE

WAIT = f"sleep {PATIENCE * 2}"
MANY = f"for n in $(seq 30); do {WAIT} & done"
THREADS = ("python3 -c 'import threading, time; "
           "[threading.Thread(target=time.sleep, args=(120,)).start() for _ in range(30)]'")


def fill(path, megabytes=8):
    return f"head -c {megabytes}M /dev/zero >{path}"


def assert_work_is_kept(project):
    assert list(project.sessions().values()) == ["kept"]
    assert "work" not in project.files()
    project.commit(paths=["work"])
    assert project.read("work") == "done\n"


@pytest.mark.parametrize("runaway", [
    f"{MANY}; wait", MANY, THREADS, f"trap '' TERM; {MANY}; wait",
    f"split() {{ [ $1 = 0 ] || {{ split $(($1 - 1)) & split $(($1 - 1)) & }}; {WAIT}; }}; split 6",
    f"unshare -Upf sh -c '{MANY}; wait'",
], ids=["waits", "exits", "threads", "ignores SIGTERM", "doubles", "nested"])
def test_too_many_processes_end_the_run_and_the_work_is_kept(project, runaway):
    result = project.run(f"echo done >work; {runaway}", max_procs=10, commit=True, status=124)
    assert "--max-procs" in result.err
    assert_work_is_kept(project)


def test_the_kernel_caps_processes_between_two_looks(project):
    limits = project.run("grep 'Max processes' /proc/self/limits", max_procs=10).out
    assert limits.split()[2:4] == ["52", "52"]


def test_processes_count_only_while_they_live_and_only_inside(project):
    for _ in range(40):
        project.background("cat")
    project.run("for n in $(seq 100); do /bin/true; done; sleep 0.3; echo done >work",
                max_procs=2, commit=True)
    assert project.read("work") == "done\n"


@pytest.mark.parametrize("runaway", [
    fill("big"), f"{fill('big')}; {WAIT}", fill("~/big"), fill("/tmp/big"), fill("/dev/shm/big"),
    f"{fill('a', 2)}; {fill('/tmp/b', 2)}; {fill('/var/tmp/c', 2)}",
    "mkdir d; for n in $(seq 1500); do echo >d/$n; done",
    f"mkdir d; {fill('d/big')}; chmod 0 d",
    f"exec 3>big; rm big; {fill('&3')}; {WAIT}",
    "chmod +x large",
], ids=["exits", "waits", "home", "tmp", "shm", "spread", "small files", "closed directory",
        "deleted but open", "copy-up"])
def test_too_much_written_ends_the_run_and_the_work_is_kept(project, runaway):
    project.host(fill("large"))
    result = project.run(f"echo done >work; {runaway}", max_disk="5M", commit=True, status=124)
    assert "--max-disk" in result.err
    assert_work_is_kept(project)


def test_memory_cannot_be_filled_far_beyond_the_limit(project):
    result = project.run("df --output=size -BM /run /dev/shm", max_disk="5M")
    assert result.out.split()[1:] == ["6M"] * 2


def test_what_takes_no_space_does_not_count(project):
    project.host(fill("large"))
    project.run(f"""
        exec 3<large; rm large; truncate -s 1G sparse; {fill('one', 3)}; ln one two; ln one three
        sleep 0.3; rm sparse""", max_disk="5M", commit=True)
    assert sorted(project.files()) == ["one", "three", "two"]


def test_a_resume_counts_from_what_the_session_holds(project):
    project.run(f"echo done >work; {fill('big')}", max_disk="5M", status=124)
    project.resume(fill("more"), max_disk="5M", status=124)
    project.resume("sleep 0.3; rm big more", max_disk="5M", commit=True)
    assert project.files() == {"work": "done\n"}


@pytest.mark.parametrize("runaway", [MANY, fill("big")], ids=["processes", "disk"])
def test_discard_still_discards(project, runaway):
    project.run(f"touch work; {runaway}", max_procs=10, max_disk="5M", discard=True, status=124)
    assert (project.sessions(all=True), project.files()) == ({}, {})


def test_the_config_sets_limits_and_zero_lifts_them(project):
    project.write_home({".config/ephemeral/config": "max-procs = 10\nmax-disk = 5M\n"})
    project.run(MANY, status=124)
    project.run(fill("/tmp/big"), status=124)
    project.run(f"{MANY}; {fill('/tmp/big')}", max_procs=0, max_disk=0)


@pytest.mark.parametrize("option, value", [
    ("--max-procs", "many"), ("--max-procs", "-1"), ("--max-procs", "2K"), ("--max-procs", "1.5"),
    ("--max-procs", "9" * 30), ("--max-disk", "lots")])
def test_a_bad_value_is_named(project, option, value):
    result = project.ephemeral(f"{option}={value}", "true", status=125)
    assert option in result.err and value in result.err


@pytest.mark.root
def test_root_is_held_to_the_limits_too(project):
    assert "--max-procs" in project.run(f"{MANY}; wait", max_procs=10, status=124).err
    assert "--max-disk" in project.run(fill("big"), max_disk="5M", status=124).err


def test_a_run_that_a_limit_ended_is_kept_though_its_work_is_only_in_tmp(project):
    project.run("echo half >/tmp/work; for _ in $(seq 20); do sleep 100 & done; wait", max_procs=10,
                status=124)
    assert project.status()["limit"] == "process"
    assert project.resume("cat /tmp/work").out == "half\n"
