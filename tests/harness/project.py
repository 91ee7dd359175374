"""One user's world for one test: a home directory, a workspace in it, and ephemeral."""
import json
import os
from contextlib import ExitStack, contextmanager

from . import trees
from .places import BUILD, ELSEWHERE, SYSTEM_PATH, make_scratch, remove_scratch
from .processes import PAUSE, Background, execute
from .terminal import Terminal, Tmux

GITCONFIG = """\
[user]
\tname = Tess Tester
\temail = tess@example.org
[init]
\tdefaultBranch = main
"""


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


class Project:
    """Each method that runs a program checks its exit status: 0, unless status= says otherwise.

    Keyword arguments of the verbs become flags. The variables of the host are in self.env, and
    commands start in self.cwd.
    """

    def __init__(self, lived_in=True):
        self.lived_in = lived_in
        self.cleanups = ExitStack()
        self.root = self.scratch()
        self.program = BUILD / "ephemeral"
        self.home = self.root / "home"
        self.workspace = self.cwd = self.home / "src/shop"
        self.state = self.home / ".local/state/ephemeral"
        self.config = self.home / ".config/ephemeral"
        self.workspace.mkdir(parents=True)
        self.write_home({".gitconfig": GITCONFIG})
        log = f"log_path={self.root}/sanitizer"
        self.env = {"HOME": str(self.home), "PATH": f"{SYSTEM_PATH}:{BUILD}", "SHELL": "/bin/sh",
                    "LANG": "C.UTF-8", "TERM": "xterm-256color",
                    "ASAN_OPTIONS": log, "UBSAN_OPTIONS": f"{log}:print_stacktrace=1"}
        self.twin = self.root / "twin/src/shop"
        self.unreplayed = []

    def scratch(self, parent=None):
        """A further directory that goes away with the test."""
        path = make_scratch(parent)
        self.cleanups.callback(remove_scratch, path)
        return path

    def move_state_to_another_filesystem(self):
        self.state = self.scratch(ELSEWHERE)
        self.env["EPHEMERAL_STATE_DIR"] = str(self.state)
        assert self.state.stat().st_dev != self.workspace.stat().st_dev

    def owning(self, thing):
        self.cleanups.callback(thing.close)
        return thing

    def close(self):
        reports = [path.read_text() for path in self.root.glob("sanitizer.*")]
        self.cleanups.close()
        assert not reports, "\n".join(reports)

    # The host

    def write(self, entries):
        trees.write(self.workspace, entries)

    def write_home(self, entries):
        trees.write(self.home, entries)

    def read(self, name):
        return os.fsdecode((self.workspace / name).read_bytes())

    def tree(self, skip=(".git",)):
        return trees.read(self.workspace, skip)

    def files(self):
        """Maps each regular file outside .git to its text."""
        return trees.texts(self.tree())

    def host(self, command, **options):
        """Runs a script or an argv outside any sandbox."""
        return execute(command_words(command), **{"env": self.env, "cwd": self.cwd, **options})

    def git(self, *words, **options):
        return self.host(["git", *words], **options).out.rstrip("\n")

    def git_init(self, entries=None, *init_flags):
        """Makes the workspace a repository, with one commit of all that it holds."""
        self.write(entries or {})
        self.git("init", "-q", "--template=", *init_flags)
        self.write({".git/hooks": None, ".git/info": None})
        return self.git_commit("First")

    def git_commit(self, subject, entries=None):
        """Commits everything on the host, and gives the commit's id."""
        self.write(entries or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def tree_after_direct_run(self, skip=(".git",)):
        """What the commands so far give without ephemeral, on a copy from before the first."""
        env = {**self.env, "HOME": str(self.root / "twin")}
        trees.write(env["HOME"], {".gitconfig": GITCONFIG})
        while self.unreplayed:
            words, where = self.unreplayed.pop(0)
            execute(words, env=env, cwd=self.twin / where, input="\n" * 100, status=None)
        return trees.read(self.twin, skip)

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
                                     {**self.env, "PS1": "host$ "}, self.cwd, **size))
        shell.expect_last("host$")
        return shell

    def tmux(self, *words, **size):
        """ephemeral with these arguments, under tmux."""
        return self.owning(Tmux([self.program, *words], self.env, self.cwd,
                                self.scratch() / "tmux", **size))
