"""The rows that set checkpoints against a shadow repository, and against their own number."""
import itertools
from functools import partial
from typing import Iterator

from .measure import compare, medians, require
from .scene import CREATE, EDIT, EPHEMERAL, Scene, Scenes, python

ROUNDS = 15
MANY = 500
FILL_IGNORED = ["sh", "-ec", 'mkdir node_modules; cd node_modules; exec "$@"', "sh",
                *python(CREATE, 10_000)]
# Git as other tools use it for checkpoints: with a directory of its own beside the user's.
SHADOW = "export GIT_DIR=~/shadow GIT_WORK_TREE=.; "
SNAPSHOT = SHADOW + "git add -A; git write-tree"


def edit_in(scene: Scene, session: str) -> None:
    scene.output(EPHEMERAL, "resume", session, "--quiet", "--keep", "--no-checkpoints", "--",
                 *python(EDIT, 10))
    scene.sync()


def take(scene: Scene, session: str = "s") -> float:
    edit_in(scene, session)
    return scene.seconds(EPHEMERAL, "checkpoint", session)


def with_session(scenes: Scenes, files: int) -> Scene:
    scene = scenes.new(files)
    scene.output(EPHEMERAL, "--quiet", "--keep", "--name", "s", "--", *FILL_IGNORED)
    return scene


def against_shadow(scenes: Scenes) -> Iterator[str]:
    scene, large = with_session(scenes, 10_000), with_session(scenes, 100_000)
    direct = scenes.new(10_000)
    direct.output(*FILL_IGNORED)
    direct.output("sh", "-ec", "git init -q --bare ~/shadow; sleep 1; " + SNAPSHOT)

    def snapshot() -> float:
        direct.output(*python(EDIT, 10))
        direct.sync()
        return direct.seconds("sh", "-ec", SNAPSHOT)

    ours, theirs, in_large = medians(ROUNDS, lambda: take(scene), snapshot, lambda: take(large))
    yield compare("a checkpoint of 10 edits in 10,000 files", ours,
                  "`git add -A; git write-tree`", theirs, 0.5)
    yield compare("the same in 100,000 files", in_large, "in 10,000", ours, 1.1)

    older = direct.output("sh", "-ec", SNAPSHOT).strip()
    snapshot()
    trees = itertools.cycle([older, direct.output("sh", "-ec", SNAPSHOT).strip()])
    states = itertools.cycle([f"s@{ROUNDS - 1}", f"s@{ROUNDS}"])

    def rewind() -> float:
        scene.sync()
        return scene.seconds(EPHEMERAL, "rewind", next(states))

    def checkout() -> float:
        direct.sync()
        return direct.seconds("sh", "-ec", SHADOW + 'git read-tree --reset -u "$0"', next(trees))

    ours, theirs = medians(ROUNDS, rewind, checkout)
    require(scene.output(EPHEMERAL, "diff", f"s@{ROUNDS}", "s").count("\n-int edited;") == 10,
            "the rewind did not take the edits back")
    yield compare("a rewind of those edits", ours, "that repository's checkout", theirs, 1)


def with_checkpoints(scenes: Scenes, count: int) -> Scene:
    """Each is taken of the running session, after 10 edits."""
    scene = scenes.new(10_000)
    script = """mkfifo ~/go ~/done; trap 'echo >~/go' EXIT
        "$0" --quiet --keep --name s sh -c 'while read -r word && [ "$word" ]; do "$@"; done' \\
            sh "$@" <~/go >~/done &
        exec 3>~/go 4<~/done
        for _ in $(seq %d); do echo edit >&3; read -r _ <&4; "$0" checkpoint s; done
        trap - EXIT; echo >&3; wait $!""" % count
    require(len(scene.output("sh", "-ec", script, EPHEMERAL, *python(EDIT, 10)).split()) == count,
            "a checkpoint is missing")
    return scene


def many(scenes: Scenes) -> Iterator[str]:
    crowded, plain = with_checkpoints(scenes, MANY), with_checkpoints(scenes, 1)
    # The files are equally long on both sides.
    plain.output(EPHEMERAL, "resume", "s", "--quiet", "--keep", "--no-checkpoints", "--", "sh",
                 "-c", f'for _ in $(seq {MANY - 1}); do "$@"; done', "sh", *python(EDIT, 10))

    def status(scene: Scene) -> float:
        return scene.seconds(EPHEMERAL, "status", "s")

    def commit(scene: Scene) -> float:
        scene.sync()
        seconds = scene.seconds(EPHEMERAL, "commit", "s")
        scene.output(EPHEMERAL, "undo", "s")
        return seconds

    for what, step in (("`status`", status), ("the next checkpoint", take), ("`commit`", commit)):
        ours, theirs = medians(ROUNDS, partial(step, crowded), partial(step, plain))
        yield compare(f"{what} after {MANY} checkpoints", ours, "after one", theirs, 1.2)
