"""The rows that set a session against a git worktree."""
import itertools
import re
from typing import Iterator

from .measure import compare, line, medians, require
from .scene import EPHEMERAL, Scene, Scenes

ROUNDS = {10_000: 5, 100_000: 3}
EDIT = "echo 'int more;' >>src/m00/d00/file00.c"
BY_WORKTREE = f"""git worktree add -q -b $0 ../$0; cd ../$0; {EDIT}; git commit -qam edit
    cd ../shop; git merge -q $0; git worktree remove ../$0"""
SCANNED = "GIT_TRACE2_PERF=/tmp/trace git status -s; cat /tmp/trace"
MOVE_REFS = """git commit -q --allow-empty -m next
    git for-each-ref --format='update %(refname) HEAD' refs/heads/old | git update-ref --stdin"""
names = (f"tree{number}" for number in itertools.count())


def timed(scene: Scene, *argv: str) -> float:
    scene.sync()
    return scene.seconds(*argv)


def starts(scene: Scene, files: int) -> Iterator[str]:
    def seen() -> float:
        return timed(scene, EPHEMERAL, "--from", "seen", "--discard", "true")

    def new() -> float:
        scene.output("sh", "-ec", f"{EDIT}; git commit -qam next")
        return timed(scene, EPHEMERAL, "--from", "HEAD", "--discard", "true")

    def worktree() -> float:
        return timed(scene, "git", "worktree", "add", "-q", "--detach", f"../{next(names)}")

    scene.output("git", "branch", "seen")
    # A kept session holds its checkout in the cache.
    scene.output(EPHEMERAL, "--quiet", "--from", "seen", "--keep", "true")
    of_seen, of_new, theirs = medians(ROUNDS[files], seen, new, worktree)
    against = "`git worktree add`"
    yield compare(f"`--from` a commit seen before, {files:,} files", of_seen, against, theirs, 0.3)
    yield compare(f"`--from` a new commit, {files:,} files", of_new, against, theirs, 1.2)


def first_status(scene: Scene, files: int) -> str:
    counts = [int(count) for options in ([], ["--from", "seen"]) for count in re.findall(
        r"refresh/sum_scan:(\d+)", scene.output(EPHEMERAL, *options, "--discard", "sh", "-c",
                                                SCANNED))]
    require(len(counts) == 2, "git does not say how many files it read")
    return line(f"files that the first `git status` rereads, of {files:,}", str(sum(counts)),
                target="none", holds=not any(counts))


def one_edit(scene: Scene, files: int) -> Iterator[str]:
    def frozen_session() -> float:
        scene.output(EPHEMERAL, "--from", "HEAD", "true")
        seconds = timed(scene, EPHEMERAL, "--quiet", "--from", "HEAD", "--commit", "sh", "-c", EDIT)
        scene.output("git", "commit", "-qam", "edit")
        return seconds

    def committing_session() -> float:
        return timed(scene, EPHEMERAL, "--quiet", "--commit", "sh", "-ec",
                     f"{EDIT}; git commit -qam edit")

    def count() -> int:
        return int(scene.output("git", "rev-list", "--count", "HEAD"))

    before = count()
    plain, with_git, theirs = medians(ROUNDS[files], frozen_session, committing_session,
                                      lambda: timed(scene, "sh", "-ec", BY_WORKTREE, next(names)))
    require(count() == before + 3 * ROUNDS[files] and not scene.edited(), "an edit was not merged")
    yield compare(f"one edit from `--from` to merged, {files:,} files", plain, "by a worktree",
                  theirs, 0.25)
    yield compare(f"one edit and a `git commit` inside, {files:,} files", with_git,
                  "by a worktree", theirs, 0.25)


def frozen(scenes: Scenes) -> Iterator[str]:
    for files in ROUNDS:
        scene = scenes.new(files)
        scene.output("git", "gc", "-q")
        scene.rest()
        yield from starts(scene, files)
        scene.output("sh", "-c", "sleep 1; git status")
        yield first_status(scene, files)
        yield from one_edit(scene, files)


def refs(scenes: Scenes) -> Iterator[str]:
    def seconds(count: int) -> float:
        scene = scenes.new(100)
        scene.output("sh", "-ec", f"seq -f 'create refs/heads/old/%.0f HEAD' {count} |"
                                  "git update-ref --stdin; git pack-refs --all")
        taken = timed(scene, EPHEMERAL, "--quiet", "--commit", "sh", "-ec", MOVE_REFS)
        require(scene.output("git", "branch", "--points-at", "HEAD~") == "", "a ref has not moved")
        return taken

    large, small = medians(3, lambda: seconds(10_000), lambda: seconds(1_000))
    yield compare("a session that moves 10,000 branches, committed", large, "1,000", small, 13)
