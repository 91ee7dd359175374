"""The floor of a start: bare_start.c, with the mounts that are found inside ephemeral's sandbox."""
import os
import tempfile
from pathlib import Path

from .scene import EPHEMERAL, Scene, Word


class BareStart:
    def __init__(self, scene: Scene, *options: str) -> None:
        self.scratch = scene.home.with_name(f"{scene.home.name}-bare")
        self.program = self.scratch / "bare_start"
        (self.scratch / "empty").mkdir(parents=True)
        scene.output("cc", "-O2", "-D_GNU_SOURCE", "-o", self.program,
                     Path(__file__).with_suffix(".c"))
        table = scene.output(EPHEMERAL, "--net", "host", *options, "cat", "/proc/mounts")
        self.mounts = [
            (point, kind, flags.startswith("rw"))
            for _, point, kind, flags, *_ in map(str.split, table.splitlines())
            if point != "/" and not point.startswith("/sys/") and os.path.exists(point)]

    def _words_for(self, point: str, kind: str, is_writable: bool) -> list[Word]:
        if kind == "overlay" and is_writable:
            upper, work = (tempfile.mkdtemp(dir=self.scratch) for _ in range(2))
            return [kind, kind, point,
                    f"userxattr,volatile,lowerdir={point},upperdir={upper},workdir={work}"]
        if kind == "overlay":
            return [kind, kind, point, f"userxattr,lowerdir={self.scratch}/empty:{point}"]
        if kind in ("proc", "devpts"):
            return [kind, kind, point, ""]
        if os.path.isdir(point) and (is_writable or kind == "tmpfs"):
            return ["tmpfs", "tmpfs", point, ""]
        return ["bind", point, point, ""]

    def command(self) -> list[Word]:
        """With new upper directories, whose making and removing is not counted."""
        words: list[Word] = [self.program]
        for link in filter(Path.is_symlink, Path("/").iterdir()):
            words += ["link", os.readlink(link), link, ""]
        return words + [word for mount in self.mounts for word in self._words_for(*mount)]
