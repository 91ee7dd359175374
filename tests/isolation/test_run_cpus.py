"""--max-cpus."""
import os
import re

import pytest

from harness.hogs import python

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two processors")

WIDEN = python("os.sched_setaffinity(0, range(os.cpu_count())); os.execvp('nproc', ['nproc'])")
WHICH = "grep Cpus_allowed_list /proc/self/status"


def test_programs_see_that_many(project):
    result = project.run("nproc; node -p 'os.availableParallelism()'", max_cpus=1)
    assert result.out == "1\n1\n"


@pytest.mark.parametrize("nesting", ["", "unshare -UrpfmC --mount-proc"])
def test_the_command_cannot_take_more(project, nesting):
    assert project.run(f"{nesting} {WIDEN}", max_cpus=1).out == "1\n"


def test_a_guest_has_the_same_ones(project):
    with project.running(f"{WHICH} >/tmp/first; pause", max_cpus=1):
        guest = project.ephemeral("exec", "--", "sh", "-ec", f"{WHICH} | cmp /tmp/first; {WIDEN}")
        assert guest.out == "1\n"


def test_two_runs_take_different_ones(project):
    runs = [project.start(f"{WHICH}; pause", max_cpus=1, discard=True) for _ in range(2)]
    assert len({run.finish().out for run in runs}) == 2


def test_more_runs_than_processors_share_them(project):
    only = str(min(os.sched_getaffinity(0)))
    words = ["taskset", "-c", only, project.program, "--discard", "--max-cpus=2"]
    runs = [project.background(*words, *project.run_words([], f"{WHICH}; pause", {})).await_pause()
            for _ in range(2)]
    assert [run.finish().out.split()[1] for run in runs] == [only, only]


def test_a_limit_above_what_there_is_gives_all(project):
    assert project.run("nproc", max_cpus=10**6).out == project.host("nproc").out


def test_a_sandbox_within_that_cannot_lower_the_limit_says_so(project):
    if "--max-cpus by affinity" not in project.verb("doctor").out:
        pytest.skip("needs a machine without a delegated cpuset")
    inner = [project.program, "--no-rename-helper", "--discard", "--max-cpus=1", "nproc"]
    result = project.run(inner, max_cpus=2, ro=project.program.parent, status=125)
    assert "--max-cpus cannot be lowered" in result.err


def test_without_the_limits_nothing_is_added(project):
    script = "cat /proc/self/oom_score_adj; nproc; taskset 1 nproc"
    assert project.run(script).out == project.host(script).out


def test_doctor_and_policy_name_the_same_mechanisms(project):
    memory, processors = re.search(
        "--max-memory (by a cgroup|by measuring), --max-cpus (by a cgroup|by affinity)\n",
        project.verb("doctor").out).groups()
    assert project.verb("policy", max_memory="1G", max_cpus=1).out.endswith(
        f"memory is limited {memory}\nprocessors are limited {processors}\n")
    assert "limited" not in project.verb("policy").out
