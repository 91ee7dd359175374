"""Where the sources, the programs under test and the scratch directories are."""
import os
import subprocess
import tempfile
from pathlib import Path

from .processes import wait_until

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("EPHEMERAL_TEST_BUILD", SOURCE / ".build/default")).resolve()
# Programs that tests/run fetches: the real agent, pnpm and a newer git.
TOOLS = Path(os.environ.get("EPHEMERAL_TEST_TOOLS", SOURCE / ".build/tools")).resolve()
# A directory on another filesystem than the scratch directories, which can hold sessions.
ELSEWHERE = os.environ.get("EPHEMERAL_TEST_ELSEWHERE", "/dev/shm")
PROGRAMS = ("ephemeral", "ephemeral-tls", "ephemeral-verbs")
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"

# Runs a program with rights over the user's own files, whatever their modes.
AS_OWNER = () if os.geteuid() == 0 else ("unshare", "--user", "--map-root-user")


def in_namespace(kind, setup):
    """The start of an argv: runs a script with capabilities in a namespace of the test's own, and
    then the rest of the argv without them."""
    return ["unshare", "--map-current-user", "--keep-caps", kind, "sh", "-ec",
            f'{setup}; exec setpriv --inh-caps=-all --ambient-caps=-all "$@"', "sh"]


def make_scratch(parent=None):
    """A new directory, with a path that is short enough for Unix sockets."""
    return Path(tempfile.mkdtemp(prefix="eph-", dir=parent)).resolve()


def remove_scratch(path):
    """A run that was just killed may still be writing there."""
    wait_until(lambda: subprocess.run([*AS_OWNER, "rm", "-rf", "--", path]).returncode == 0)
