"""Throw-away home directories, each with a workspace and a store, and commands timed in them."""
import os
import subprocess
import tempfile
import time
from pathlib import Path

from harness.places import BUILD, SYSTEM_PATH

from .measure import Unmeasurable

EPHEMERAL = str(BUILD / "ephemeral")
PYTHON = "/usr/bin/python3"
# With the workspace, five writable overlays.
TOOLCHAINS = (".cache/pip", ".cargo", ".npm", ".nvm")

# Programs for `python -c`, inside a sandbox or outside. FILES lists the first argv[1] files.
FILES = """
import os, subprocess, sys, time
files = [f"src/m{i // 10000:02}/d{i // 100 % 100:02}/file{i % 100:02}.c"
         for i in range(int(sys.argv[1]))]
"""
CREATE = FILES + r"""
texts = ["".join(f"int value_{kind}_{line} = {kind * line};\n" for line in range(40))
         for kind in range(997)]
for i, name in enumerate(files):
    if i % 100 == 0:
        os.makedirs(os.path.dirname(name))
    with open(name, "w") as file:
        file.write(texts[i % len(texts)])
"""
EDIT = FILES + r"""
began = time.perf_counter()
for name in files:
    fd = os.open(name, os.O_WRONLY | os.O_APPEND)
    os.write(fd, b"int edited;\n")
    os.close(fd)
print(time.perf_counter() - began)
"""

Word = str | Path


def python(program: str, count: int) -> list[Word]:
    return [PYTHON, "-I", "-S", "-c", program, str(count)]


class Scene:
    def __init__(self, home: Path, files: int = 0) -> None:
        self.home = home
        self.workspace = home / "shop"
        self.env = {"HOME": str(home), "PATH": SYSTEM_PATH, "LANG": "C.UTF-8"}
        for directory in ("shop", *TOOLCHAINS):
            (home / directory).mkdir(parents=True)
        (home / ".gitconfig").write_text(
            "[user]\nname = bench\nemail = bench@example.org\n[gc]\nauto = 0\n"
            "[maintenance]\nauto = false\n")
        if files:
            self.output(*python(CREATE, files))
            (self.workspace / ".gitignore").write_text("*.o\n/build/\nnode_modules/\n")
            time.sleep(1)  # git rereads files that are as new as its index
            self.output("sh", "-ec", "git init -q; git add .; git commit -qm files")
        self.sync()

    def _run(self, argv: tuple[Word, ...], stdout: int) -> tuple[str, float]:
        with tempfile.TemporaryFile("w+", errors="replace") as errors:
            began = time.perf_counter()
            done = subprocess.run(argv, cwd=self.workspace, env=self.env, text=True,
                                  stdin=subprocess.DEVNULL, stdout=stdout, stderr=errors)
            seconds = time.perf_counter() - began
            if done.returncode != 0:
                errors.seek(0)
                raise Unmeasurable(f"{Path(argv[0]).name} ended with status {done.returncode}: "
                                   + errors.readline().strip())
        return done.stdout, seconds

    def output(self, *argv: Word) -> str:
        return self._run(argv, subprocess.PIPE)[0]

    def seconds(self, *argv: Word) -> float:
        """From start to exit."""
        return self._run(argv, subprocess.DEVNULL)[1]

    def seconds_and_peak(self, *argv: Word) -> tuple[float, int]:
        """The peak is the largest resident size of the process or of one of its children."""
        report = self.home / "peak"
        seconds = self.seconds("/usr/bin/time", "-f", "%M", "-o", report, *argv)
        return seconds, int(report.read_text()) * 1024

    def keep(self, *argv: Word) -> str:
        return self.output(EPHEMERAL, "--quiet", "--keep", "--", *argv)

    def discard(self) -> None:
        self.output(EPHEMERAL, "discard", "--all")

    def edited(self) -> int:
        """How many files differ from HEAD on the host, by git's account."""
        return self.output("git", "status", "--porcelain", "-uall").count("\n")

    def sync(self) -> None:
        """So that no command pays for the writes of the one before."""
        self.output("sync", "-f", ".")

    def warm(self) -> None:
        """Reads the files and their versions in the store, which the kernel may have let go."""
        self.output("sh", "-c", "find ~/shop/src ~/.local/state -type f -print0 | "
                    "xargs -0 -P 8 -n 2000 cat >/dev/null")

    def rest(self) -> None:
        """After many deletions. For 5 s, ext4 without a journal is slow to make new files."""
        self.sync()
        time.sleep(6)


class Scenes:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._shared: dict[int, Scene] = {}

    def new(self, files: int = 0) -> Scene:
        return Scene(self.scratch / f"h{len(os.listdir(self.scratch))}", files)

    def shared(self, files: int) -> Scene:
        """A row leaves this one with no pending session, and with its files as they were."""
        if files not in self._shared:
            self._shared[files] = self.new(files)
        return self._shared[files]
