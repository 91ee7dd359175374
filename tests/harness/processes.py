"""Runs programs to their end or in the background, and waits for conditions."""
import os
import select
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

# Seconds after which a wait counts as a hang. No test depends on anything being faster.
PATIENCE = 60
PAUSED = b"<paused>\n"
PAUSE = "pause() { echo '<paused>'; read -r _; }; "


def wait_until(condition, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain\n{describe()}"
        time.sleep(0.02)
    return value


def processes_with(word):
    """The ids of the live processes that have word among their arguments."""
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        try:
            if os.fsencode(word) in (path / "cmdline").read_bytes().split(b"\0"):
                found.append(int(path.name))
        except OSError:
            continue
    return found


def check_for_sanitizer_report(text):
    """Inside the sandbox the sanitizers' log is out of reach, and they say so instead."""
    for mark in ("Sanitizer", "runtime error:", "ERROR: Can't open file", "ERROR: Can't create"):
        assert mark not in text, text


@dataclass
class Result:
    status: int
    out: str  # os.fsencode gives the exact bytes
    err: str

    def expect(self, status):
        """status is a number, a collection of numbers, or None for any."""
        check_for_sanitizer_report(self.err)
        if status is not None:
            wanted = (status,) if isinstance(status, int) else status
            assert self.status in wanted, (
                f"status {self.status}, not {status}\n{self.out[-2000:]}\n{self.err[-4000:]}")
        return self


def execute(argv, *, status=0, input=b"", timeout=PATIENCE, **options):
    """Runs argv without a terminal, and checks its exit status."""
    done = subprocess.run(argv, input=os.fsencode(input), capture_output=True, timeout=timeout,
                          start_new_session=True, **options)
    return Result(done.returncode, os.fsdecode(done.stdout),
                  os.fsdecode(done.stderr)).expect(status)


class Background:
    """A running program, which its script can halt with the shell function `pause`."""

    def __init__(self, argv, **options):
        self.process = subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True, bufsize=0, **options)
        self.pid = self.process.pid
        self.out = b""
        self.result = None

    def await_pause(self):
        while PAUSED not in self.out:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "it never paused"
            chunk = self.process.stdout.read(65536)
            assert chunk, f"it ended without pausing: {self.finish(status=None)}"
            self.out += chunk
        self.out = self.out.replace(PAUSED, b"", 1)
        return self

    def proceed(self):
        """Lets the script run on to its next pause."""
        self.process.stdin.write(b"\n")
        return self.await_pause()

    def wait(self, status=0):
        """Waits for an end that comes without leaving the pause."""
        self.process.wait(PATIENCE)
        return self.finish(status)

    def finish(self, status=0):
        """Lets the script run to its end."""
        if not self.result:
            out, err = self.process.communicate(b"\n" * 100, timeout=PATIENCE)
            self.result = Result(self.process.returncode, os.fsdecode(self.out + out),
                                 os.fsdecode(err))
        return self.result.expect(status)

    def close(self):
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr):
            pipe.close()
