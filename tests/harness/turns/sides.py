"""The places where a script runs: a plain directory, and the inside of a run."""
import os

from ..processes import processes_with, wait_until
from .snapshot import Snapshot

# Runs each line of its input, up to an empty one.
SHELL = """while echo '<paused>' && read -r line && [ -n "$line" ]; do
    (eval "$line") </dev/null 2>&1
done; exit 0"""


class Side:
    """A shell that stays, and its files. now is the latest snapshot."""

    def __init__(self, process, root):
        self.process, self.root = process, root
        self.now = None

    def shell(self, script):
        self.process.process.stdin.write(os.fsencode(script) + b"\n")
        self.process.await_pause()
        out, self.process.out = self.process.out, b""
        return os.fsdecode(out)

    def look(self):
        self.now = Snapshot(self.root, self.shell, like=self.now)
        return self.now


class Directory(Side):
    """The host, or a copy of it for a direct run."""

    def __init__(self, project, root):
        process = project.background("env", "-C", root, "sh", "-c", SHELL)
        super().__init__(process.await_pause(), root)


class Inside(Side):
    """A run that is at its first pause. Its files are read through its shell's root directory."""

    @staticmethod
    def command(project, name):
        return ["sh", "-c", SHELL, f"{project.root}:{name}"]

    @staticmethod
    def is_reached_by(process):
        """Waits for the first pause, and gives False if the run ends without one."""
        process.out = process.process.stdout.readline()
        return bool(process.out and process.await_pause())

    def __init__(self, project, name, process):
        self.mark = self.command(project, name)[-1]
        pid, = (pid for pid in processes_with(self.mark) if is_shell(pid))
        super().__init__(process, f"/proc/{pid}/root{project.workspace}")

    def kill(self):
        self.process.process.kill()
        self.process.finish(-9)
        wait_until(lambda: not processes_with(self.mark))


def is_shell(pid):
    """ephemeral and strace have the command among their arguments too."""
    try:
        with open(f"/proc/{pid}/comm") as file:
            return file.read() == "sh\n"
    except OSError:
        return False
