"""One user's world for one test: a home directory, a workspace in it, and ephemeral."""
import hashlib
import json
import os
import shutil
from contextlib import ExitStack, contextmanager

from . import scene, trees
from .places import BUILD, ELSEWHERE, SYSTEM_PATH, make_scratch, remove_scratch
from .processes import PAUSE, Background, execute
from .scene import GITCONFIG
from .terminal import Terminal, Tmux


def flags(options):
    """keep=True gives --keep, on_conflict="host" gives --on-conflict host; a list repeats."""
    words = []
    for name, values in options.items():
        for value in values if isinstance(values, list) else [values]:
            if value is not False:
                words += ["--" + name.replace("_", "-")] + ([] if value is True else [str(value)])
    return words


def command_words(command):
    """A string is a shell script that stops at its first failure; a list is an argv."""
    if isinstance(command, str):
        return ["sh", "-ec", (PAUSE if "pause" in command else "") + command]
    return list(command)


def block_counting():
    """For tests/sanitized/pick: the variable that names this test's file of reached blocks."""
    if "EPHEMERAL_TEST_BLOCKS" not in os.environ:
        return {}
    test = os.environ["PYTEST_CURRENT_TEST"].rpartition(" ")[0].removeprefix("tests/")
    name = hashlib.sha256(test.encode()).hexdigest()
    return {"EPHEMERAL_TEST_BLOCKS": f"{os.environ['EPHEMERAL_TEST_BLOCKS']}/{name}"}


class Project:
    """Each method that runs a program checks its exit status: 0, unless status= says otherwise.

    Keyword arguments of the verbs become flags. The variables of the host are in self.env, and
    commands start in self.cwd. The scene is that of scene.py; with lived_in=False the workspace
    is empty and the home holds only .gitconfig.
    """

    def __init__(self, lived_in=True):
        self.cleanups = ExitStack()
        self.root = self.scratch()
        self.program = BUILD / "ephemeral"
        self.home = self.root / "home"
        self.workspace = self.cwd = self.home / "src/shop"
        self.state = self.home / ".local/state/ephemeral"
        self.config = self.home / ".config/ephemeral"
        self.workspace.mkdir(parents=True)
        self.lived_in = lived_in
        self.dot_files = dict(scene.DOT_FILES) if lived_in else {}
        trees.write(self.home, {".gitconfig": GITCONFIG, **self.dot_files})
        log = f"log_path={self.root}/sanitizer"
        self.env = {"HOME": str(self.home), "PATH": f"{SYSTEM_PATH}:{BUILD}", "SHELL": "/bin/sh",
                    "LANG": "C.UTF-8", "TERM": "xterm-256color",
                    "ASAN_OPTIONS": log, "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
                    **block_counting()}
        self.twin = self.root / "twin/src/shop"
        self.unreplayed = []
        if lived_in:
            scene.copy_checkout(self.workspace, self.env)
        self.furniture = scene.furniture_in(self.workspace)

    def scratch(self, parent=None):
        """A further directory that goes away with the test."""
        path = make_scratch(parent)
        self.cleanups.callback(remove_scratch, path)
        return path

    def move_state_to_another_filesystem(self):
        self.state = self.scratch(ELSEWHERE)
        self.env["EPHEMERAL_STATE_DIR"] = str(self.state)
        assert self.state.stat().st_dev != self.workspace.stat().st_dev

    def move_workspace(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.workspace = self.cwd = shutil.move(self.workspace, path)

    def owning(self, thing):
        self.cleanups.callback(thing.close)
        return thing

    def close(self):
        reports = [path.read_text() for path in self.root.glob("sanitizer.*")]
        with self.cleanups:
            assert not reports, "\n".join(reports)
            assert {name: (self.home / name).read_text() for name in self.dot_files} == (
                self.dot_files), "the home's dot files were harmed"

    # The host

    def write(self, entries):
        trees.write(self.workspace, entries)

    def write_home(self, entries):
        trees.write(self.home, entries)
        for name in entries:
            self.dot_files.pop(name, None)

    def read(self, name):
        return os.fsdecode((self.workspace / name).read_bytes())

    def tree(self, skip=(".git",)):
        """Maps each path to its Node, but for the furniture that is untouched."""
        return self.tree_at(self.workspace, skip)

    def tree_at(self, copy, skip=(".git",)):
        """What tree() would give if the workspace were this copy of it."""
        furniture = {name: node for name, node in self.furniture.items()
                     if not any(f"{name}/".startswith(f"{top}/") for top in skip)}
        return scene.without(furniture, trees.read(copy, skip))

    def files(self):
        """Maps each regular file of tree() to its text, and missing furniture to None."""
        return trees.texts(self.tree())

    def host(self, command, **options):
        """Runs a script or an argv outside any sandbox."""
        return execute(command_words(command), **{"env": self.env, "cwd": self.cwd, **options})

    def pipeline(self, script, **options):
        """As host(), but a failure anywhere in a pipeline counts."""
        return self.host(["bash", "-eo", "pipefail", "-c", script], **options)

    def git(self, *words, **options):
        return self.host(["git", *words], **options).out.rstrip("\n")

    def git_init(self, entries=None, *init_flags):
        """Commits all that the test has written as "First", in a repository with these flags.

        Only in a bare scene is that the first commit.
        """
        if not self.lived_in:
            self.git("init", "-q", "--template=", *init_flags)
            self.write({".git/hooks": None, ".git/info": None})
        elif init_flags:
            self.host(["rm", "-rf", ".git", *scene.FURNITURE])
            scene.furnish(self.workspace, self.env, *init_flags)
        return self.git_commit("First", entries)

    def git_add(self):
        """Stages everything but the scene's unfinished work."""
        self.git("add", "-A", "--", ":/", *scene.NOT_UNFINISHED)

    def git_commit(self, subject, entries=None):
        """Commits what git_add() stages, and gives the commit's id."""
        self.write(entries or {})
        self.git_add()
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def git_status(self, *words):
        """git status --porcelain, less the lines for the scene's unfinished work."""
        lines = self.git("status", "--porcelain", *words).splitlines()
        return "\n".join(line for line in lines if line not in scene.STATUS)

    def git_log(self, *options):
        """The subjects of HEAD's commits, newest first, down to the scene's own history."""
        subjects = self.git(*options, "log", "--format=%s").splitlines()
        if scene.HISTORY[0] in subjects:
            assert subjects[-len(scene.HISTORY):] == scene.HISTORY
            del subjects[-len(scene.HISTORY):]
        return subjects

    def tree_after_direct_run(self, skip=(".git",)):
        """What the commands so far give without ephemeral, on a copy from before the first."""
        env = {**self.env, "HOME": str(self.root / "twin")}
        trees.write(env["HOME"], {".gitconfig": GITCONFIG})
        while self.unreplayed:
            words, where = self.unreplayed.pop(0)
            execute(words, env=env, cwd=self.twin / where, input="\n" * 100, status=None)
        return self.tree_at(self.twin, skip)

    def note_for_direct_run(self, words):
        if self.cwd.is_relative_to(self.workspace):
            if not self.twin.exists():
                trees.copy(self.workspace, self.twin)
            self.unreplayed.append((words, self.cwd.relative_to(self.workspace)))

    # ephemeral

    def ephemeral(self, *words, **options):
        return self.host([self.program, *words], **options)

    def run_words(self, verb, command, options):
        self.note_for_direct_run(command_words(command))
        return [*verb, *flags(options), "--", *command_words(command)]

    def run(self, command, status=0, input=b"", **options):
        return self.ephemeral(*self.run_words([], command, options), status=status, input=input)

    def resume(self, command, *session, status=0, **options):
        return self.ephemeral(*self.run_words(["resume", *session], command, options),
                              status=status)

    def background(self, *argv):
        return self.owning(Background(argv, env=self.env, cwd=self.cwd))

    def start(self, script, **options):
        """Runs a script up to its first `pause`."""
        return self.background(self.program, *self.run_words([], script, options)).await_pause()

    @contextmanager
    def running(self, script, status=0, **options):
        """The block runs while the script is at its `pause`; then the script finishes."""
        run = self.start(script, **options)
        yield run
        run.finish(status)

    def verb(self, verb, *session, paths=(), status=0, **options):
        return self.ephemeral(verb, *session, *flags(options), *(["--", *paths] if paths else []),
                              status=status)

    def commit(self, *session, **options):
        return self.verb("commit", *session, **options)

    def discard(self, *session, **options):
        return self.verb("discard", *session, **options)

    def undo(self, *session, **options):
        return self.verb("undo", *session, **options)

    def diff(self, *session, **options):
        return self.verb("diff", *session, **options).out

    def summary(self, *session, **options):
        return self.verb("status", *session, **options).out

    def status(self, *session, **options):
        """The object that status --json prints."""
        return json.loads(self.summary(*session, json=True, **options))

    def changes(self, *session, **options):
        """Maps each changed path to its kind."""
        return {change["path"]: change["kind"]
                for change in self.status(*session, **options)["changes"]}

    def flagged(self, flag, *session):
        """The changed paths that are "ignored", "sensitive" or in "conflict"."""
        return {change["path"] for change in self.status(*session)["changes"] if change[flag]}

    def conflict_reasons(self, *session):
        return {change["conflict_reason"] for change in self.status(*session)["changes"]
                if change["conflict"]}

    def sessions(self, **options):
        """Maps each listed session to its state."""
        listed = json.loads(self.verb("list", json=True, **options).out)
        return {session["session"]: session["state"] for session in listed}

    # Terminals

    def terminal(self, *words, **size):
        """ephemeral with these arguments, on a pty."""
        return self.owning(Terminal([self.program, *words], self.env, self.cwd, **size))

    def shell(self, **size):
        """An interactive bash on the host, for job control. Its prompt is "host$"."""
        shell = self.owning(Terminal(["bash", "--norc", "--noprofile", "--noediting"],
                                     {**self.env, "PS1": "host$ ", "HISTFILE": ""}, self.cwd,
                                     **size))
        shell.expect_last("host$")
        return shell

    def tmux(self, *words, **size):
        """ephemeral with these arguments, under tmux."""
        return self.owning(Tmux([self.program, *words], self.env, self.cwd,
                                self.scratch() / "tmux", **size))
