"""The rows about work beside an agent: opening a review, and a commit of a running session."""
import os
import pty
import select
import subprocess
import termios
import time
from typing import Iterator

from .measure import compare, medians, require
from .scene import CREATE, EDIT, EPHEMERAL, FILES, Scene, Scenes, python

MANY = 20_000
# At each line of input it edits ten files, and says for how long it was stopped after that.
AGENT = FILES + r"""
import signal
continued = []
signal.signal(signal.SIGCONT, lambda *_: continued.append(True))
for line in sys.stdin:
    for name in files:
        with open(name, "a") as file:
            file.write("int edited;\n")
    continued.clear()
    print(flush=True)
    before = last = time.perf_counter()
    while not continued:
        time.sleep(0.0002)
        before, last = last, time.perf_counter()
    print(time.perf_counter() - before, flush=True)
"""


def until_first_screen(scene: Scene) -> float:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 160))
    began = time.perf_counter()
    with subprocess.Popen([EPHEMERAL, "review"], cwd=scene.workspace, stdin=theirs, stdout=theirs,
                          stderr=theirs, env={**scene.env, "TERM": "xterm-256color"}) as review:
        os.close(theirs)
        screen = b""
        try:
            while b"keep" not in screen:
                require(select.select([ours], [], [], 60)[0], "the review shows no keys")
                screen += os.read(ours, 65536)
        except OSError:
            require(False, "the review did not open")
        seconds = time.perf_counter() - began
        review.terminate()
        os.close(ours)
    return seconds


def review(scenes: Scenes) -> Iterator[str]:
    scene = scenes.shared(MANY)
    scene.keep(*python(EDIT, MANY))
    ours, theirs = medians(15, lambda: until_first_screen(scene),
                           lambda: scene.seconds(EPHEMERAL, "status"))
    yield compare("`review` of 20,000 edits, to its first screen", ours, "`status`", theirs, 1.2)
    scene.discard()
    scene.rest()


def hold_in(scene: Scene, what: str, first: str) -> str:
    argv = [EPHEMERAL, "--quiet", "--keep", "--", "sh", "-ec", f'{first}; exec "$@"', "sh",
            *python(AGENT, 10)]
    with subprocess.Popen(argv, cwd=scene.workspace, env=scene.env, text=True, bufsize=1,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        orders, answers = agent.stdin, agent.stdout
        assert orders and answers
        statuses: list[float] = []

        def held() -> float:
            print(file=orders)
            require(answers.readline(), "the command has ended")
            statuses.append(scene.seconds(EPHEMERAL, "status"))
            scene.seconds(EPHEMERAL, "commit", "--no-ignored")
            return float(answers.readline())

        (ours,) = medians(9, held)
    require(scene.edited() == 10, "the commits did not write the ten files")
    scene.discard()
    return compare(what, ours, "its `status`", sorted(statuses)[len(statuses) // 2], 2)


def hold(scenes: Scenes) -> Iterator[str]:
    yield hold_in(scenes.new(1000), "a running command's stop, for a `commit` of 10 edits", ":")
    scene = scenes.new(1000)
    (scene.workspace / "create.py").write_text(CREATE)
    scene.output("sh", "-ec", "git add .; git commit -qm create")
    yield hold_in(scene, "the same beside 20,000 new files that git ignores",
                  f"mkdir build; (cd build; python3 ../create.py {MANY})")
