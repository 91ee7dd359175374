"""Measures the rows that are named, or all, and prints them as a Markdown table."""
import os
import platform
import re
import subprocess
import sys
import time
from pathlib import Path

from harness import unprivileged
from harness.places import SYSTEM_PATH, make_scratch, remove_scratch

from . import checkpoints, daily, growth, installs, network, sandbox, scaling, verbs, worktrees
from .measure import HEADING, Row, Unmeasurable
from .scene import Scenes

# The rows that share the largest workspace come last, and the one that rewrites it last of all.
ROWS: dict[str, Row] = {
    "start": sandbox.start,
    "sudo-start": sandbox.start_with_sudo,
    "write": sandbox.first_write,
    "build": sandbox.build,
    "git-status": sandbox.git_status,
    "rename": sandbox.rename,
    "net-start": network.start,
    "download": network.download,
    "secret": network.secret,
    "npm": network.npm_ci,
    "install": installs.processor_time,
    "idle": sandbox.idle,
    "diff": verbs.diff,
    "status": verbs.status,
    "commits": verbs.commits,
    "review": daily.review,
    "hold": daily.hold,
    "commit": verbs.commit,
    "commit-new": verbs.commit_new,
    "discard": verbs.discard,
    "refs": worktrees.refs,
    "growth": growth.growth,
    "from": worktrees.frozen,
    "checkpoint": checkpoints.against_shadow,
    "many-checkpoints": checkpoints.many,
    "start-large": sandbox.start_large,
    "few": verbs.few_changes,
    "scale": scaling.scale,
}


def rerun_unprivileged(names: list[str]) -> int:
    account = unprivileged.pick_account()
    stage = make_scratch()
    try:
        unprivileged.fill(stage, account)
        env = {"PATH": SYSTEM_PATH, "TMPDIR": str(stage.parent),
               "PYTHONPATH": str(stage / "source/tests"),
               "EPHEMERAL_TEST_BUILD": str(stage / "build"),
               "EPHEMERAL_TEST_TOOLS": str(stage / "tools")}
        return subprocess.run([sys.executable, "-B", "-m", "bench", *names], cwd=stage, env=env,
                              user=account.pw_uid, group=account.pw_gid, extra_groups=[]).returncode
    finally:
        remove_scratch(stage)


def describe_machine(scratch: Path) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    filesystem = subprocess.check_output(["findmnt", "-no", "FSTYPE", "-T", scratch], text=True)
    git = subprocess.check_output(["git", "--version"], text=True).split()[2]
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
            f"Linux {platform.release().split('-')[0]}, {filesystem.split()[-1]}, git {git}; "
            f"load {os.getloadavg()[0]:.1f} at the start.")


def measure(names: list[str], scratch: Path) -> int:
    """A missed target is a result. Only a row that could not be measured is a failure."""
    scenes = Scenes(scratch)
    unmeasured = 0
    print(f"{describe_machine(scratch)}\n\n{HEADING}", flush=True)
    for name in names:
        try:
            for line in ROWS[name](scenes):
                print(line, flush=True)
        except Unmeasurable as reason:
            print(f"| {name} | not measured: {reason} | | | | | |", flush=True)
            unmeasured += 1
    return 1 if unmeasured else 0


def remove_in_parallel(scratch: Path) -> None:
    """There can be half a million files, and each may wait for the disk."""
    subprocess.run("find . -type f -print0 2>/dev/null | xargs -0 -P 16 -n 1000 rm -f",
                   shell=True, cwd=scratch)
    remove_scratch(scratch)


def main(names: list[str]) -> int:
    if set(names) - set(ROWS):
        sys.exit(f"usage: tests/bench/run [ROW...]\nthe rows: {' '.join(ROWS)}")
    if os.geteuid() == 0:
        return rerun_unprivileged(names)
    began = time.monotonic()
    scratch = make_scratch()
    try:
        return measure([name for name in ROWS if name in names or not names], scratch)
    finally:
        print(f"\nThat took {time.monotonic() - began:.0f} s. Removing {scratch}.", file=sys.stderr)
        remove_in_parallel(scratch)


sys.exit(main(sys.argv[1:]))
