"""The rows about running a command: its start, its work, and what ephemeral uses beside it."""
import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Iterator

from harness import lived_in, trees
from harness.places import SOURCE

from .bare_start import BareStart
from .bwrap import Bwrap
from .measure import compare, duration, floor_line, line, medians, require
from .scene import EDIT, EPHEMERAL, FILES, Scene, Scenes, Word, python

STARTS = 101
TRUE = (EPHEMERAL, "--discard", "true")
IDLE_SECONDS = 5

RENAME = FILES + """
began = time.perf_counter()
for name in files:
    os.rename(name, name + "c")
print(time.perf_counter() - began)
"""
GIT_STATUS = FILES + """
def status():
    began = time.perf_counter()
    subprocess.run(["git", "status", "--porcelain"], check=True)
    return time.perf_counter() - began
print(sorted(status() for _ in range(11))[5])
"""
MAKEFILE = """
all: $(patsubst %.c,%.o,$(wildcard src/base/*.c src/base/*/*.c src/session/*.c))
CFLAGS = -O2 -D_GNU_SOURCE -Isrc
"""


def start_in(scene: Scene, options: list[str], what: str, at_most: float) -> Iterator[str]:
    bwrap, bare = Bwrap(scene), BareStart(scene, *options)

    def timed(*argv: Word) -> float:
        scene.sync()  # bwrap's overlays sync their filesystem when they are unmounted
        return scene.seconds(*argv)

    ours, unflagged, theirs, floor = medians(
        STARTS, lambda: timed(EPHEMERAL, "--net", "host", *options, "true"),
        lambda: timed(EPHEMERAL, *options, "true"), lambda: timed(*bwrap.command("true")),
        lambda: timed(*bare.command()))
    require(not os.listdir(scene.home / ".local/state/ephemeral/sessions"),
            "a run that changed nothing was kept")
    yield compare(f"`{' '.join(options)} true`{what}", ours, "a bwrap script", theirs, at_most)
    yield line("the same without `--net host`", duration(unflagged), "that script",
               duration(theirs), unflagged / theirs, target="at most 3 ms more",
               holds=unflagged - ours <= 0.003)
    yield floor_line(f"its {len(bare.mounts)} mounts alone", floor, "that script", theirs)


def start(scenes: Scenes) -> Iterator[str]:
    scene = scenes.new(10_000)
    trees.write(scene.home, lived_in.HOME)
    scene.env["PATH"] = f"{scene.home}/bin:{scene.home}/.local/bin:{scene.env['PATH']}"
    yield from start_in(scene, ["--profile", "claude"],
                        " with its empty review, in 10,000 files and a lived-in home", 2)
    yield from start_in(scenes.shared(0), ["--discard"], "", 1)


def start_with_sudo(scenes: Scenes) -> Iterator[str]:
    scene = scenes.new()
    with_sudo = (EPHEMERAL, "--discard", "--sudo", "true")
    scene.seconds(*with_sudo)  # makes the cache
    ours, plain = medians(21, lambda: scene.seconds(*with_sudo), lambda: scene.seconds(*TRUE))
    yield line("the start with `--sudo`, after the first", duration(ours), "without it",
               duration(plain), target="0.3 s more", holds=ours - plain <= 0.3)


def start_large(scenes: Scenes) -> Iterator[str]:
    empty, large, crowded = scenes.new(), scenes.shared(200_000), scenes.new()
    for _ in range(200):
        crowded.keep("touch", "file")
    in_empty, in_large, in_crowded = medians(
        STARTS, lambda: empty.seconds(*TRUE), lambda: large.seconds(*TRUE),
        lambda: crowded.seconds(*TRUE))
    yield compare("the start in 200,000 files", in_large, "an empty workspace", in_empty, 1.2)
    yield compare("the start with 200 kept sessions", in_crowded, "an empty store", in_empty, 1.2)


def against_bwrap(scene: Scene, what: str, argv: list[Word], rounds: int, at_most: float) -> str:
    """The program times its own work. The session is kept, so all that watches a run is there."""
    bwrap = Bwrap(scene)

    def in_bwrap() -> float:
        seconds = float(scene.output(*bwrap.command(*argv)))
        scene.sync()
        return seconds

    ours, theirs = medians(rounds, lambda: float(scene.keep(*argv)), in_bwrap)
    scene.discard()
    scene.rest()
    return compare(what, ours, "bwrap's overlay", theirs, at_most)


def first_write(scenes: Scenes) -> Iterator[str]:
    yield against_bwrap(scenes.shared(20_000), "first write to 1,000 files", python(EDIT, 1000),
                        7, 0.5)


def git_status(scenes: Scenes) -> Iterator[str]:
    yield against_bwrap(scenes.shared(20_000), "warm `git status` in 20,000 files",
                        python(GIT_STATUS, 0), 7, 1.05)


def rename(scenes: Scenes) -> Iterator[str]:
    yield against_bwrap(scenes.shared(20_000), "10,000 file renames", python(RENAME, 10_000), 3, 1)


def build(scenes: Scenes) -> Iterator[str]:
    scene = scenes.new()
    shutil.copytree(SOURCE / "src", scene.workspace / "src")
    (scene.workspace / "Makefile").write_text(MAKEFILE)
    make = ("make", "-sB", f"-j{len(os.sched_getaffinity(0))}")
    scene.seconds(*make)
    ours, theirs = medians(9, lambda: scene.seconds(EPHEMERAL, "--discard", *make),
                           lambda: scene.seconds(*make))
    yield compare("a C build, with `--discard`", ours, "outside", theirs, 1.05)


def total(pattern: str, *files: Path) -> int:
    return sum(int(number) for file in files for number in re.findall(pattern, file.read_text()))


def own_processes(launcher: int) -> list[Path]:
    """The launcher and all below it, but for the command."""
    everyone = subprocess.check_output(["ps", "-eo", "pid=,ppid=,comm="], text=True)
    table = [row.split(maxsplit=2) for row in everyone.splitlines()]
    found = [str(launcher)]
    for parent in found:
        found += [pid for pid, ppid, name in table if ppid == parent and name != "cat"]
    return [Path("/proc", pid) for pid in found]


def memory_of(process: Path) -> int:
    """Its share of the pages that it uses; all of them where it lets nobody look."""
    try:
        return total(r"\nPss: +(\d+)", process / "smaps_rollup") * 1024
    except PermissionError:
        return total(r"VmRSS:\s+(\d+)", process / "status") * 1024


def idle(scenes: Scenes) -> Iterator[str]:
    scene = scenes.shared(20_000)
    (scene.home / ".claude").mkdir()
    (scene.home / ".claude/.credentials.json").write_text("{}")
    keyboard, terminal = os.openpty()
    agent = ["setsid", "--ctty", EPHEMERAL, "--quiet", "--keep", "--profile", "claude", "sh", "-c",
             "for f in src/m00/d00/*; do echo >>$f; done; exec cat"]
    with subprocess.Popen(agent, cwd=scene.workspace, env=scene.env, stdin=terminal,
                          stdout=terminal, stderr=terminal) as run:
        try:
            time.sleep(3)
            require(run.poll() is None, "the command ended early")
            processes = own_processes(run.pid)
            threads = [file for process in processes for file in process.glob("task/*/status")]
            before = total(r"ctxt_switches:\s+(\d+)", *threads)
            time.sleep(IDLE_SECONDS)
            switches = total(r"ctxt_switches:\s+(\d+)", *threads) - before
            memory = sum(map(memory_of, processes))
        finally:
            os.write(keyboard, b"\x04")
    os.close(keyboard)
    os.close(terminal)
    scene.discard()
    yield line(f"memory of its {len(processes)} processes during a run", f"{memory / 1e6:.1f} MB",
               target="under 10 MB", holds=memory < 10e6)
    yield line(f"times that they ran in {IDLE_SECONDS} idle seconds", str(switches),
               target="none", holds=switches == 0)
