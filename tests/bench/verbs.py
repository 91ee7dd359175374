"""The rows about what follows a run: status, diff, commit and discard."""
import json
import statistics
from pathlib import Path
from typing import Iterator

from . import floors
from .measure import compare, duration, line, medians, require
from .scene import CREATE, EDIT, EPHEMERAL, Scene, Scenes, python

MANY = 20_000
MAKE_COMMITS = """git ls-files 'src/*.c' | head -n 1000 | while read -r file; do
    echo 'int more;' >>"$file"; git -c gc.auto=0 commit -qm "Edit $file" "$file"; done"""


def edited_both_ways(scenes: Scenes, count: int) -> tuple[Scene, Scene]:
    """The same edits to a workspace of as many files: in a kept session, and made directly."""
    scene, direct = scenes.shared(count), scenes.new(count)
    direct.output(*python(EDIT, count))
    scene.keep(*python(EDIT, count))
    listed = json.loads(scene.output(EPHEMERAL, "status", "--json"))["changes"]
    require(len(listed) == direct.edited() == count, "the two do not have the same changes")
    return scene, direct


def status(scenes: Scenes) -> Iterator[str]:
    scene, direct = edited_both_ways(scenes, MANY)
    look = (floors.program(scenes), "look", direct.workspace, ".", str(MANY))
    ours, theirs, bare = medians(15, lambda: scene.seconds(EPHEMERAL, "status", "--json"),
                                 lambda: direct.seconds("git", "status", "--porcelain", "-uall"),
                                 lambda: scene.seconds(*look))
    yield compare("`status --json` of 20,000 edits", ours, "`git status --porcelain -uall`",
                  theirs, 1.5)
    yield floors.floor("`stat` and list the attributes on both sides", bare, "the same", theirs)
    scene.discard()
    scene.rest()


def commits(scenes: Scenes) -> Iterator[str]:
    scene, direct = scenes.new(1000), scenes.new(1000)
    scene.keep("sh", "-ec", MAKE_COMMITS)
    direct.output("sh", "-ec", MAKE_COMMITS)
    require("1,000 new commits" in scene.output(EPHEMERAL, "status"), "commits are missing")
    ours, theirs = medians(15, lambda: scene.seconds(EPHEMERAL, "status"),
                           lambda: direct.seconds("git", "log", "--stat", "-1000"))
    yield compare("`status` of 1,000 new commits", ours, "`git log --stat`", theirs, 2)
    scene.discard()


def diff(scenes: Scenes) -> Iterator[str]:
    scene, direct = edited_both_ways(scenes, 1000)
    require(scene.output(EPHEMERAL, "diff") == direct.output("git", "diff", "--full-index"),
            "the two patches differ")
    ours, theirs = medians(31, lambda: scene.seconds(EPHEMERAL, "diff"),
                           lambda: direct.seconds("git", "diff"))
    yield compare("`diff` of 1,000 edits", ours, "`git diff`", theirs, 1.5)
    scene.discard()


def by_bare_copy(scenes: Scenes, source: Scene, files: int) -> float:
    return scenes.new(files).seconds(floors.program(scenes), "copy", source.workspace, ".",
                                     str(MANY))


def commit(scenes: Scenes) -> Iterator[str]:
    """Each round has a workspace of its own, so that none works among the deletions of the last."""
    def by_commit() -> float:
        scene = scenes.new(MANY)
        scene.keep(*python(EDIT, MANY))
        seconds = scene.seconds(EPHEMERAL, "commit")
        require(scene.edited() == MANY, "the commit did not write every file")
        return seconds

    def by_rsync() -> float:
        scene = scenes.new(MANY)
        seconds = scene.seconds("sh", "-ec", 'rsync -a "$0" .; sync', source.workspace / "src")
        require(scene.edited() == MANY, "rsync did not write every file")
        scene.rest()
        return seconds

    source = scenes.new(MANY)
    source.output(*python(EDIT, MANY))
    ours, theirs, bare = medians(3, by_commit, by_rsync, lambda: by_bare_copy(scenes, source, MANY))
    yield compare("`commit` of 20,000 edits", ours, "`rsync -a`, then `sync`", theirs, 0.3)
    yield floors.floor("copy each file, sync, exchange each, sync", bare, "the same", theirs)


def commit_new(scenes: Scenes) -> Iterator[str]:
    """The same files as packages, which a commit moves, and as sources, which it copies."""
    undos: list[float] = []

    def count(top: Path) -> int:
        return sum(1 for _ in top.rglob("*.c"))

    def by_commit(directory: str) -> float:
        scene = scenes.new(1)
        scene.keep("sh", "-ec", 'mkdir "$0"; cd "$0"; exec "$@"', directory, *python(CREATE, MANY))
        scene.sync()
        seconds = scene.seconds(EPHEMERAL, "commit")
        require(count(scene.workspace / directory) == MANY, "the commit did not write every file")
        if directory == "node_modules":
            undos.append(scene.seconds(EPHEMERAL, "undo"))
            require((count(scene.workspace), count(scene.home)) == (1, MANY + 1),
                    "the undo did not give every file back")
        return seconds

    def by_cp() -> float:
        scene = scenes.new()
        seconds = scene.seconds("sh", "-ec", 'cp -a "$0" .; sync', source.workspace / "src")
        require(count(scene.workspace) == MANY, "cp did not write every file")
        return seconds

    source = scenes.shared(MANY)
    moved, copied, theirs, bare_copy, bare_watch = medians(
        5, lambda: by_commit("node_modules"), lambda: by_commit("lib"), by_cp,
        lambda: by_bare_copy(scenes, source, 0),
        lambda: source.seconds(floors.program(scenes), "watch", ".", ".", str(MANY)))
    against = "`cp -a`, then `sync`"
    yield compare("`commit` of 20,000 new files in `node_modules`", moved, against, theirs, 0.3)
    yield compare("its `undo`", statistics.median(undos), against, theirs, 0.3)
    yield floors.floor("`stat` each file, and ask if it has a writer", bare_watch, against, theirs)
    yield compare("`commit` of 20,000 new source files", copied, against, theirs, 0.3)
    yield floors.floor("copy each file, sync, rename each, sync", bare_copy, against, theirs)


def discard(scenes: Scenes) -> Iterator[str]:
    rounds = 3
    kept, direct = ([scenes.new() for _ in range(rounds)] for _ in range(2))
    for one, other in zip(kept, direct):
        other.output(*python(CREATE, MANY))
        one.keep(*python(CREATE, MANY))
    last = kept[-1]
    ours, theirs = medians(rounds, lambda: kept.pop().seconds(EPHEMERAL, "discard"),
                           lambda: direct.pop().seconds("rm", "-rf", "src"))
    require(not any(last.home.rglob("*.c")), "the discard left files")
    yield compare("`discard` of 20,000 files", ours, "`rm -rf`", theirs, 1)
    last.rest()


def few_changes(scenes: Scenes) -> Iterator[str]:
    large, small = scenes.shared(200_000), scenes.shared(100)

    def commit_and_undo(scene: Scene) -> float:
        scene.sync()
        seconds = scene.seconds(EPHEMERAL, "commit")
        scene.seconds(EPHEMERAL, "undo")
        return seconds

    def show(scene: Scene) -> float:
        return scene.seconds(EPHEMERAL, "status")

    for scene in (large, small):
        # Only where something is ignored does git's index have to be read.
        scene.keep(*python(EDIT + "open('built.o', 'w').close()", 9))
    for verb, timed in (("status", show), ("commit", commit_and_undo)):
        ours, theirs, index = medians(15, lambda: timed(large), lambda: timed(small),
                                      lambda: large.seconds("git", "ls-files", ".gitignore"))
        yield line(f"`{verb}` of 10 changes in 200,000 files", duration(ours), "in 100 files",
                   duration(theirs), ours / theirs,
                   target=f"at most 1.5x, plus {duration(index)} to read the index",
                   holds=ours <= 1.5 * theirs + index)
    for scene in (large, small):
        scene.discard()
