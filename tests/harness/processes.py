"""Runs programs to their end or in the background, and waits for conditions."""
import os
import platform
import re
import select
import signal
import struct
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

# Seconds after which a wait counts as a hang. No test depends on anything being faster.
PATIENCE = 60
PAUSED = b"<paused>\n"
AWAITS_NOTES = b"<awaits notes>\n"
# "noted" returns once ephemeral has taken note of all that either side has written so far.
PAUSE = "pause() { echo '<paused>'; read -r _; }; noted() { echo '<awaits notes>'; read -r _; }; "
# A pause that only a signal ends. dash sleeps through one that comes just before it reads.
AWAIT_SIGNAL = "echo '<paused>'; while :; do :; done"
# "soon" waits for a condition inside, and "settled" also until ephemeral has taken note of it.
WAIT = """
soon() { for _ in $(seq 1500); do eval "$1" 2>/dev/null && return; sleep 0.02; done; exit 9; }
settled() { soon "$1"; noted; }
"""
# poll on x86-64; ppoll where the generic numbers are used, as on arm64.
POLL_NUMBER = "7" if platform.machine() == "x86_64" else "73"
EPOLL_NUMBER = "232" if POLL_NUMBER == "7" else "22"  # epoll_wait, or epoll_pwait
LONG_TIMER_MS = 250

CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE,
           signal.SIGSYS, signal.SIGTRAP)
REFUSALS = (123, 125)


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


def children_of(pid):
    return [child for file in Path(f"/proc/{pid}/task").glob("*/children")
            for child in file.read_text().split()]


def is_at_rest(pid, for_ms=LONG_TIMER_MS):
    """Whether it sleeps in poll with nothing due soon. A long timer is that of a watcher which has
    given up on a path for now, such as a file that is open inside."""
    number, *arguments = Path(f"/proc/{pid}/syscall").read_text().split()
    if number not in (POLL_NUMBER, EPOLL_NUMBER):
        return False
    timeout = int(arguments[3 if number == EPOLL_NUMBER else 2], 16)
    if number in ("7", EPOLL_NUMBER):
        return timeout % 2**32 > for_ms  # -1 for none
    if timeout == 0:
        return True
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        seconds, nanoseconds = struct.unpack("qq", os.pread(memory.fileno(), 16, timeout))
    return seconds * 1000 + nanoseconds // 10**6 > for_ms


def has_noted_all(launcher, for_ms=LONG_TIMER_MS):
    """An event is queued before its write returns, so helpers that sleep have handled it. They are
    the recorder, the watcher and any others: every child but init, which cannot be looked into."""
    try:
        helpers = [pid for pid in children_of(launcher) if os.access(f"/proc/{pid}/fd", os.R_OK)]
        return len(helpers) >= 2 and all(
            is_at_rest(pid, for_ms) and not children_of(pid) for pid in helpers)
    except (ProcessLookupError, FileNotFoundError):
        return False


def check_for_sanitizer_report(text):
    """Inside the sandbox the sanitizers' log is out of reach, and they say so instead."""
    for mark in ("Sanitizer", "runtime error:", "ERROR: Can't open file", "ERROR: Can't create"):
        assert mark not in text, text


def check_for_crash_notice(text, named=()):
    """A script may drop a status, but dash and bash both say when a child of theirs crashes."""
    for crash in CRASHES:
        if -crash not in named and 128 + crash not in named:
            notice = rf"(^|\d ){re.escape(signal.strsignal(crash))}\b"
            assert not re.search(notice, text, re.MULTILINE), f"a program crashed:\n{text[-4000:]}"


def is_crash(status):
    """As the parent sees it, or as a shell or the sandbox's first process passes it on."""
    return -status in CRASHES or status - 128 in CRASHES


def check_status(status, wanted, text):
    """wanted is a number, a collection of numbers, or None for any end but death by a signal."""
    named = () if wanted is None else (wanted,) if isinstance(wanted, int) else wanted
    if wanted is None:
        assert status >= 0 and not is_crash(status), f"died of a signal ({status})\n{text}"
    else:
        assert status in named, f"status {status}, not {wanted}\n{text}"
    check_for_crash_notice(text, named)


def check_unawaited_end(status, text):
    """For a program that ended before its test did, and whose status the test never asked for."""
    assert not is_crash(status) and status not in REFUSALS, f"status {status}, unnoticed\n{text}"


@dataclass
class Result:
    status: int
    out: str  # os.fsencode gives the exact bytes
    err: str

    def expect(self, status):
        check_for_sanitizer_report(self.err)
        check_status(self.status, status, f"{self.out[-2000:]}\n{self.err[-4000:]}")
        return self


def execute(argv, *, status=0, input=b"", timeout=PATIENCE, **options):
    """Runs argv without a terminal, and checks its exit status."""
    done = subprocess.run(argv, input=os.fsencode(input), capture_output=True, timeout=timeout,
                          start_new_session=True, **options)
    was_told_to_kill = any("signal=KILL" in str(word) for word in argv)  # strace's injection
    if status is None and was_told_to_kill and done.returncode == -signal.SIGKILL:
        status = -signal.SIGKILL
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
        self.awaits_notes = bool(re.search(r"\b(noted;|settled ')(?! })", str(argv[-1])))

    def run_to_pause(self):
        """Gives False if the output ends first."""
        while PAUSED not in self.out:
            if AWAITS_NOTES in self.out:
                self.out = self.out.replace(AWAITS_NOTES, b"", 1)
                wait_until(lambda: has_noted_all(self.pid))
                self.process.stdin.write(b"\n")
                continue
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "it never paused"
            if not (chunk := self.process.stdout.read(65536)):
                return False
            self.out += chunk
        self.out = self.out.replace(PAUSED, b"", 1)
        return True

    def await_pause(self):
        assert self.run_to_pause(), f"it ended without pausing: {self.finish(status=None)}"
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
        while self.awaits_notes and self.process.poll() is None:
            self.process.stdin.write(b"\n")
            self.awaits_notes = self.run_to_pause()
        if not self.result:
            out, err = self.process.communicate(b"\n" * 100, timeout=PATIENCE)
            self.result = Result(self.process.returncode, os.fsdecode(self.out + out),
                                 os.fsdecode(err))
        return self.result.expect(status)

    def kill(self):
        """Kills a program that is still running."""
        self.process.kill()
        return self.wait(-signal.SIGKILL)

    def close(self):
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr):
            pipe.close()
        if not self.result:
            check_unawaited_end(self.process.returncode, self.process.args)
