"""A bubblewrap command that shows what ephemeral's sandbox shows, read from inside that sandbox."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.places import SYSTEM_PATH, TOOLS

from .measure import Unmeasurable
from .scene import EPHEMERAL, Scene, Word

NAMESPACES = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts",
              "--unshare-cgroup", "--die-with-parent"]


def find_program() -> str:
    for path in (shutil.which("bwrap", path=SYSTEM_PATH), str(TOOLS / "bwrap/bin/bwrap")):
        if path and os.path.exists(path) and b"--overlay" in subprocess.check_output(
                [path, "--help"]):
            return path
    raise Unmeasurable("it needs bubblewrap 0.11 or later, or micromamba to install that")


class Bwrap:
    def __init__(self, scene: Scene, *options: str) -> None:
        self.scene = scene
        self.words: list[Word] = [find_program(), *NAMESPACES, "--dev", "/dev", "--proc", "/proc"]
        self.overlays: list[str] = []
        self.binds = 0
        inside = [EPHEMERAL, "--discard", *options, "--"]
        for mount in scene.output(*inside, "cat", "/proc/mounts").splitlines():
            _, point, kind, options, *_ = mount.split()
            self._add_mount(point, kind, options.startswith("rw"))
        # What ephemeral copies or generates, a script would bind.
        for path in scene.output(*inside, "find", "/etc", "-xdev", "-type", "f").splitlines():
            if path not in self.words and os.path.exists(path):
                self._bind(path)
        self._bind(str(scene.home / ".gitconfig"))
        for link in filter(Path.is_symlink, Path("/").iterdir()):
            self.words += ["--symlink", os.readlink(link), link]

    def _bind(self, path: str) -> None:
        self.words += ["--ro-bind", path, path]
        self.binds += 1

    def _add_mount(self, point: str, kind: str, writable: bool) -> None:
        if point == "/" or point.startswith(("/dev", "/proc", "/sys/")):
            return
        if writable and kind == "overlay":
            self.overlays.append(point)
        elif writable:
            self.words += ["--tmpfs", point]
        elif os.path.exists(point) and point != "/etc":
            self._bind(point)

    def __str__(self) -> str:
        return f"bwrap, {self.binds} binds and {len(self.overlays)} overlays"

    def command(self, *argv: Word) -> list[Word]:
        """With new upper directories. Making and removing those is not counted against bwrap."""
        words = list(self.words)
        for point in self.overlays:
            upper, work = (tempfile.mkdtemp(dir=self.scene.home) for _ in range(2))
            words += ["--overlay-src", point, "--overlay", upper, work, point]
        return [*words, "--chdir", self.scene.workspace, "--", *argv]
