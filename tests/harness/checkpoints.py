"""Short ways to take a checkpoint, list them, and look into a session."""
import json

from .project import command_words

# At any one moment, the numbers in a, m and z descend, and differ by one at most.
WRITERS = """import itertools, mmap, os, sys
def put(name, text):
    with open(name + ".new", "w") as file:
        file.write(text)
    os.rename(name + ".new", name)
put("z", "0" * 20)
shared = mmap.mmap(os.open("z", os.O_RDWR), 20)
for number in itertools.count(1):
    put("a", str(number))
    put("m", str(number))
    shared[:] = b"%020d" % number
    if number == 1:
        print("<paused>", flush=True)
"""


def checkpoint(project, *session):
    return int(project.verb("checkpoint", *session).out)


def log(project, *session):
    return json.loads(project.verb("log", *session, json=True).out)["checkpoints"]


def inside(project, script, *session):
    """What a script prints in a throwaway copy of the session."""
    return project.ephemeral("resume", *session, "-q", "--throwaway", "--",
                             *command_words(script)).out
