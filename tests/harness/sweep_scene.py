"""One lived-in home with three sessions, which is built once and put back for each trial."""
import os
import re

from . import trees
from .places import SOURCE
from .project import Project
from .snapshot import Snapshot
from .trees import Link, Program

DATE = "2020-01-01T00:00:00Z"
DATES = f"export GIT_AUTHOR_DATE={DATE} GIT_COMMITTER_DATE={DATE}"
LINES = "".join(f"line {number}\n" for number in range(1, 21))
# After a restore, git's index must still know its files. No git may go on in the background.
GIT_SETTINGS = """
[core]
checkStat = minimal
trustCtime = false
fsync = none
[gc]
auto = 0
[maintenance]
auto = false
"""
HISTORY = """
    git branch side; echo stashed >>README; git stash -q; git gc -q
    echo dirty >>README; echo untracked >untracked; mkdir out; echo old >out/a.o"""
# The session "work". Its early/ is committed in part before the rest is written.
EARLY = "echo new >early/edited; rm early/deleted; echo new >early/added; echo new >~/notes/a"
WORK = f"""
    {DATES}
    echo new >>src/edited; git commit -qm Work src/edited; git tag v1
    echo stashed >>src/stays; git stash -q -- src/stays
    sed -i 's/^line 18$/session/' merged; mv src/moved src/renamed; echo more >>src/renamed
    rm -r remade deleted; mkdir remade; echo new >remade/new; touch src/stays
    echo new >linked; ln linked linked-too; ln -sfn src link; chmod 755 mode; echo new >>tagged
    echo new >out/a.o; echo 'echo new' >.git/hooks/pre-push; chmod +x .git/hooks/pre-push"""
HOST_EDIT = "sed -i 's/^line 2$/host/' merged"
KEY = "AKIA" + "Q" * 16
GIT_STATE = "git show-ref --head; git symbolic-ref HEAD; git ls-files -s; git stash list"


def steady(text):
    """Without what depends on the clock, or on inode numbers."""
    text = re.sub(r'"(digest|created|changed)": ?("\w+"|\d+)', r"\1", text)
    text = re.sub(r"\b\d+(\.\d+)? ?(ms|s|m|h|[kM]?B)\b|just now", "N", text)
    return re.sub(r"\bN( N\b)+", "N", re.sub(" +", " ", text))


class Scene(Project):
    """The sessions are "done" (committed), "work" (kept, after a partial commit) and "bystander"
    (kept). The host has edited `merged` since "work" did."""

    def __init__(self):
        super().__init__(lived_in=False)
        self.env.update(GIT_AUTHOR_DATE=DATE, GIT_COMMITTER_DATE=DATE)
        self.furnish()
        self.run("echo new >finished", name="done")
        self.commit("done")
        self.run(f"echo new >aside; echo {KEY} >>src/config", name="bystander")
        self.run(EARLY, name="work", cow="~/notes")
        self.commit("work", paths=["early"])
        self.resume(WORK, "work")
        self.host(HOST_EDIT)
        self.archive = self.root / "work.tar.zst"
        self.ephemeral("export", "work", "-o", self.archive)
        self.start_state = Snapshot(self.home)

        # The copy is as good as the original.
        seen = self.look(), self.review()
        self.start_state.restore()
        assert (self.look(), self.review()) == seen
        assert (self.flagged("merged", "work"), self.flagged("conflict", "work")) == (
            {"merged"}, set())

    def note_for_direct_run(self, words):
        pass

    def furnish(self):
        self.write_home({"notes/a": "old\n",
                         ".gitconfig": (self.home / ".gitconfig").read_text() + GIT_SETTINGS})
        self.write({name: f"old {name}\n" for name in (
            "README", "finished", "deleted", "mode", "tagged", "early/edited", "early/deleted",
            "src/edited", "src/stays", "src/config", "remade/old", "remade/sub/old", "contested",
            "doomed/old")})
        self.write({"merged": LINES, "live": LINES, "src/moved": LINES.upper(),
                    "link": Link("README"), ".gitignore": "/out\n"})
        os.setxattr(self.workspace / "tagged", "user.tag", b"old")
        # Git distrusts the times of a file that is no older than the index.
        self.host("find . -exec touch -h -d 2020-01-01 {} +")
        self.git_init()
        self.host(HISTORY)
        trees.copy(self.workspace, self.twin)

    def tree_without_sessions(self, host_edits):
        """The workspace as the host's own edits would have left it."""
        copy = self.scratch() / "shop"
        trees.copy(self.twin, copy)
        self.host(f"{HOST_EDIT}; {host_edits}", cwd=copy)
        return trees.read(copy, [".git"])

    def assert_no_sanitizer_report(self):
        """Takes the reports away, so that they are not laid to a later trial."""
        reports = {path: path.read_text() for path in self.root.glob("sanitizer.*")}
        for path in reports:
            path.unlink()
        assert not reports, "\n".join(reports.values())

    def add_secrets_hook(self):
        trees.write(self.config, {"hooks/pre-commit.d/refuse-secrets": Program(
            (SOURCE / "hooks/refuse-secrets").read_text())})

    def host_state(self):
        """Everything of the user's. Of git's own files, only what git makes of them."""
        skip = (".local", ".config", "src/shop/.git")
        git_dir = self.workspace / ".git"
        return {**trees.read(self.home, skip),
                "git": self.host(GIT_STATE).out,
                "git hooks": trees.read(git_dir / "hooks"),
                "litter": sorted(name for _, dirs, files in os.walk(git_dir)
                                 for name in dirs + files
                                 if re.search(r"ephemeral|\.lock$|^tmp_", name))}

    def look(self):
        """The host and the sessions, once the next command has recovered what it must."""
        sessions = self.sessions(all=True)
        return {"sessions": sessions, **self.host_state(),
                "bystander's layers": trees.read(self.state / "sessions/bystander/layers")}

    def review(self, name="work"):
        status = self.status(name)
        return {"notices": status["notices"],
                **{change["path"]: change for change in status["changes"]}}
