"""Scripts that take memory. Each is bounded, so that a limit which fails does no harm."""
import shlex

from .processes import PATIENCE

LIMIT = "64M"
WAIT = f"sleep {PATIENCE * 2}"
PRELUDE = """import ctypes, mmap, os, time
libc = ctypes.CDLL(None, use_errno=True)
M = 2**20
def fill(memory):
    for at in range(0, len(memory), 4096):
        memory[at] = 1
    return memory
"""


def python(code):
    return f"python3 -Sc {shlex.quote(PRELUDE + code)}"


def holding(code):
    return python(f"{code}\ntime.sleep({PATIENCE * 2})")


HEAP = holding("kept = b'x' * 128 * M")
FORK_LOOP = f"""
    split() {{ [ $1 = 0 ] || {{ split $(($1 - 1)) & split $(($1 - 1)) & }}; {WAIT}; }}; split 8"""
