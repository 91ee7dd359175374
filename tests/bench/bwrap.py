"""The bubblewrap script that people write for an agent: /usr, some of /etc, and five overlays."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.places import SYSTEM_PATH, TOOLS

from .measure import Unmeasurable
from .scene import TOOLCHAINS, Scene, Word

NAMESPACES = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts",
              "--unshare-cgroup", "--die-with-parent"]
ETC = ("alternatives", "ca-certificates", "gitconfig", "group", "hosts", "ld.so.cache",
       "ld.so.conf", "ld.so.conf.d", "localtime", "nsswitch.conf", "os-release", "passwd",
       "profile", "resolv.conf", "ssl")


def find_program() -> str:
    for path in (shutil.which("bwrap", path=SYSTEM_PATH), str(TOOLS / "bwrap/bin/bwrap")):
        if path and os.path.exists(path) and b"--overlay" in subprocess.check_output(
                [path, "--help"]):
            return path
    raise Unmeasurable("it needs bubblewrap 0.11 or later, or micromamba to install that")


class Bwrap:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.overlays = [scene.workspace, *(scene.home / name for name in TOOLCHAINS)]
        self.words: list[Word] = [find_program(), *NAMESPACES, "--dev", "/dev", "--proc", "/proc",
                                  "--tmpfs", "/tmp", "--tmpfs", scene.home]
        for path in ("/usr", *(f"/etc/{name}" for name in ETC), scene.home / ".gitconfig"):
            self.words += ["--ro-bind-try", path, path]
        for path in map(Path, ("/bin", "/sbin", "/lib", "/lib64")):
            if path.is_symlink():
                self.words += ["--symlink", os.readlink(path), path]
            else:
                self.words += ["--ro-bind-try", path, path]

    def command(self, *argv: Word) -> list[Word]:
        """With new upper directories. Making and removing those is not counted against bwrap."""
        words = list(self.words)
        uppers = self.scene.home.with_name(f"{self.scene.home.name}-uppers")
        uppers.mkdir(exist_ok=True)
        for point in self.overlays:
            upper, work = (tempfile.mkdtemp(dir=uppers) for _ in range(2))
            words += ["--overlay-src", point, "--overlay", upper, work, point]
        return [*words, "--chdir", self.scene.workspace, "--", *argv]
