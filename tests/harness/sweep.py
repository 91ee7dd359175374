"""Lists the calls that ephemeral makes, and makes one of them fail, through preload.c."""
import collections
import errno
import os
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .places import BUILD, PROGRAMS

LOG_SIZE = 1 << 28  # a hole, for the most part
LOG_HEADER = struct.Struct("LL")
ALLOCATIONS = ("malloc", "calloc", "realloc")
# The sanitizers bring an allocator of their own, which no preloaded library can get in front of.
IS_SANITIZED = b"__asan_init" in (BUILD / "ephemeral").read_bytes()
KINDS = ("read", "git") if IS_SANITIZED else ("read", "git", "allocation")

# cause is a pattern for the words by which a message names the fault.
Fault = collections.namedtuple("Fault", "name cause code git", defaults=(0, ""))
Place = collections.namedtuple("Place", "function line")

OUT_OF_MEMORY = "(?i)out of memory|not enough memory|can(not|'t) allocate"
KILLED = r"status 137|signal 9|SIGKILL|[Kk]illed"
EIO, EMFILE, EACCES = (Fault(errno.errorcode[code], os.strerror(code), code)
                       for code in (errno.EIO, errno.EMFILE, errno.EACCES))
ENOMEM = Fault("ENOMEM", OUT_OF_MEMORY, errno.ENOMEM)
GIT_FAULTS = (
    Fault("SIGKILL", KILLED, git="/bin/sh -c 'kill -9 $$' sh"),
    Fault("SIGKILL after its work", KILLED, git="""/bin/sh -c '"$@"; kill -9 $$' sh"""),
    Fault("EIO", EIO.cause, git=f"/bin/sh -c 'echo fatal: read: {EIO.cause} >&2; exit 128' sh"))


class Places(dict):
    """Maps a frame in one of the two programs to its Places: several where code was inlined."""

    def learn(self, frames):
        for program in PROGRAMS:
            new = [frame for frame in frames - self.keys() if frame.startswith(program + "+")]
            lines = iter(subprocess.run(
                ["addr2line", "-aif", "-e", BUILD / program], check=True, capture_output=True,
                text=True, input="".join(frame.split("+")[1] + "\n" for frame in new)
            ).stdout.splitlines() if new else ())
            for line in lines:
                if line.startswith("0x"):
                    places = self[f"{program}+{int(line, 16):x}"] = []
                else:
                    places.append(Place(line, next(lines).split()[0].rpartition("/src/")[2]))


PLACES = Places()


@dataclass(frozen=True)
class Call:
    name: str
    stack: str
    caller: str
    frames: tuple
    path: str
    passes: int  # how many calls with this stack came before it

    @property
    def kind(self):
        return "allocation" if self.name in ALLOCATIONS else "git" if self.name == "git" else "read"

    @property
    def places(self):
        """Innermost first, and without the wrappers of the sanitizers and of the allocator."""
        return [place for frame in self.frames for place in PLACES.get(frame, ())
                if not place.function.startswith("_")
                and not re.search("sanitizer|allocator", place.line)]

    @property
    def is_in_background(self):
        """Whether one of the best-effort processes beside a run makes it."""
        return any(place.function in ("helper_fork", "recorder_work", "watcher_work")
                   for place in self.places)

    @property
    def site(self):
        """The call as the source has it: its lines up to the first outside src/base, and those
        of two callers, which may each drop the result."""
        lines = [place.line for place in self.places]
        if self.kind == "git":
            return (self.path, *lines[:12])
        if self.kind == "allocation" and lines and lines[0].startswith("base/"):
            return (self.kind, lines[0])
        depth = next((at for at, line in enumerate(lines) if not line.startswith("base/")), 0)
        return (self.name, *lines[:depth + 3])

    def faults(self, state_dir):
        """The ways in which such a call fails in real life."""
        if self.kind != "read":
            return GIT_FAULTS if self.kind == "git" else (ENOMEM,)
        if "open" not in self.name:
            return (EIO, ENOMEM)
        return (EIO, ENOMEM, EMFILE, *([EACCES] if self.path.startswith(f"{state_dir}/") else []))

    def __str__(self):
        library = [frame for frame in self.frames[:1] if frame not in PLACES]
        stack = [f"{place.function} {place.line}" for place in self.places[:10]]
        return f"{self.name}({self.path})\n    " + " < ".join(library + stack)


class Preload:
    def __init__(self, directory):
        self.library, self.log = directory / "preload.so", directory / "calls"
        subprocess.run(["cc", "-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", "-o", self.library,
                        Path(__file__).with_name("preload.c"), "-ldl"], check=True)

    def variables(self, call=None, fault=None):
        """Begins a new log, and gives the variables under which the call fails. Without a call,
        none fails and all are logged."""
        self.log.unlink(missing_ok=True)
        with open(self.log, "wb") as log:
            log.truncate(LOG_SIZE)
        variables = {"LD_PRELOAD": str(self.library), "FAULT_LOG": str(self.log)}
        if call:
            variables.update(FAULT=f"{call.stack} {call.caller} {call.passes} {fault.code}",
                             FAULT_GIT=fault.git)
        return variables

    def logged(self):
        with open(self.log, "rb") as log:
            size = LOG_HEADER.unpack(log.read(LOG_HEADER.size))[0]
            assert size < LOG_SIZE - LOG_HEADER.size
            lines = os.fsdecode(log.read(size)).splitlines()
        calls, passes, stacks = [], collections.Counter(), {}
        for line in lines:
            name, stack, caller, frames, path = line.split("\t", 4)
            if frames not in stacks:
                stacks[frames] = tuple(frames.split())
            calls.append(Call(name, stack, caller, stacks[frames], path, passes[stack]))
            passes[stack] += 1
        PLACES.learn({frame for frames in stacks.values() for frame in frames})
        return calls


def by_site(calls):
    """Maps each site to its calls."""
    sites, known = collections.defaultdict(list), {}
    for call in calls:
        if call.stack not in known or call.kind == "git":
            known[call.stack] = call.site
        sites[known[call.stack]].append(call)
    return sites
