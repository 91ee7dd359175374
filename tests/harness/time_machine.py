"""Runs, checkpoints, rewinds and forks at random, each mirrored on plain copies of the workspace.

The session's scripts edit a/, b/ and c/, the ignored out/, and git. Both sides edit shared/.
"""
import itertools
import json
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from . import trees
from .edits import Edits
from .faults import traced
from .processes import Background, processes_with, wait_until
from .project import command_words
from .sweep_scene import DATES

SHARED = [f"shared/{number}" for number in range(4)]
LOOK = r"""
    find . -name .git -prune -o -type d -printf '%p %m\n' -o -printf '%p %y %m %n %l\n' | sort
    find . -name .git -prune -o -type f -print | sort | xargs grep -aH '' | tr -d '\0'
    find . -name .git -prune -o ! -type l -print | sort | xargs getfattr -d
    git show-ref --head; git symbolic-ref HEAD; git ls-files -s; git fsck --no-dangling"""
# Whether git notices a second write through a mapping depends on the clock.
ADD = "git add -A . ':!shared' ':!mapped'"
GIT_STEPS = [ADD, ADD + "; git commit -qm {text} || :", "git checkout -qb {text}", "git tag {text}",
             "git reset -q"]
# It writes through one descriptor and one mapping, before and after each pause.
WRITER = """
import mmap, os, sys
appended = os.open("appended", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
file = os.open("mapped", os.O_RDWR | os.O_CREAT, 0o644)
os.ftruncate(file, 64)
memory = mmap.mmap(file, 64)
os.close(file)
for text, script in zip(sys.argv[1::2], sys.argv[2::2]):
    os.write(appended, text.encode() + b"\\n")
    memory[:] = text.encode().ljust(63) + b"\\n"
    assert os.system("set -e\\n" + script) == 0
    print("<paused>", flush=True)
    os.read(0, 1)
memory[:4] = b"last"
"""
KILLS = {"mkdirat": 30, "renameat": 12, "renameat2": 12, "unlinkat": 40, "write": 40, "fsync": 6,
         "linkat": 6, "utimensat": 40}


@dataclass
class Copy:
    """What a session should show, and which shared files it has edited, before the host did."""
    path: Path
    edited: set = field(default_factory=set)
    conflicts: set = field(default_factory=set)


@dataclass
class Model:
    name: str
    now: Copy
    checkpoints: list  # the first is @0


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def replace(root, source, name):
    remove(root / name)
    if os.path.lexists(source / name):
        for parent in reversed(Path(name).parents):
            if not (root / parent).exists():
                (root / parent).mkdir()
                shutil.copystat(source / parent, root / parent)
        trees.copy(source / name, root / name)


class TimeMachine:
    def __init__(self, project, seed):
        self.project, self.edits = project, Edits(seed)
        self.random, self.serial = self.edits.random, itertools.count()
        self.copies = []
        # A rewind of some paths would part the names of a file.
        self.has_links = seed % 3 == 0
        # A fork and its source would commit equal files, which the copies do not tell apart.
        self.commits = seed % 2 == 1
        project.host(self.edits.tree())
        project.git_init({".gitignore": "/out\n", "out/old": "old\n",
                          **dict.fromkeys(SHARED, "old\n")})
        project.git("config", "gc.auto", "0")
        project.git("config", "maintenance.auto", "false")
        if seed % 4 == 1:
            project.move_state_to_another_filesystem()
        self.host = Copy(project.workspace)
        self.models = [Model("s", self.copy(self.host), [self.copy(self.host)])]
        project.ephemeral("--keep", "--name", "s", "touch", "always")
        (self.models[0].now.path / "always").touch()

    def text(self):
        return f"text{next(self.serial)}"

    def copy(self, source):
        copy = Copy(self.project.root / "copies" / self.text(), set(source.edited),
                    set(source.conflicts))
        trees.copy(source.path, copy.path)
        self.copies.append(copy)
        return copy

    def expected(self, copy):
        return self.project.host(LOOK, cwd=copy.path).out

    def seen(self, name):
        return self.project.ephemeral("resume", name, "-q", "--throwaway", "--", "sh", "-ec",
                                      LOOK).out

    def count_checkpoints(self, model):
        log = json.loads(self.project.verb("log", model.name, json=True).out)
        numbers = [checkpoint["number"] for checkpoint in log["checkpoints"]]
        assert numbers == list(range(1, len(numbers) + 1))
        return len(numbers)

    def perform(self, *words, status=0):
        """One time in four it is killed at some call. Gives its exit status."""
        if self.random.random() < 0.75:
            print("ephemeral", *words)
            return self.project.ephemeral(*words, status=status).status
        name = self.random.choice(sorted(KILLS))
        kill = f"inject=?{name}:signal=KILL:when={self.random.randint(1, KILLS[name])}"
        print("ephemeral", *words, "#", kill)
        return traced(self.project, [kill], *words, children=False,
                      status=(-9, *([status] if status == 0 else status))).status

    def script(self):
        """Gives a script, and the shared files that it edits."""
        lines = [DATES, self.edits.edits(self.text(), 6), f"echo new >out/{self.text()}",
                 f": {self.project.root}"]
        shared = self.random.sample(SHARED, self.random.randint(0, 2))
        lines += [f"echo {self.text()} >{name}" for name in shared]
        lines += [step.format(text=self.text())
                  for step in self.random.sample(GIT_STEPS, self.random.randint(0, 2))]
        if self.has_links:
            lines.append(self.edits.hard_links())
        print("\n".join(lines))
        return "\n".join(lines), set(shared)

    # The steps

    def run(self, model):
        script, shared = self.script()
        model.checkpoints.append(self.copy(model.now))
        self.project.ephemeral("resume", model.name, "--keep", "--", *command_words(script))
        self.project.host(script, cwd=model.now.path)
        model.now.edited |= shared

    def run_with_checkpoints(self, model):
        project = self.project
        rounds = [self.script() for _ in range(2)]
        writer = ["python3", "-c", WRITER,
                  *(word for script, _ in rounds for word in (self.text(), script))]
        model.checkpoints.append(self.copy(model.now))
        run = project.background(project.program, "resume", model.name, "--keep", "--", *writer)
        direct = project.owning(Background(writer, env=project.env, cwd=model.now.path))
        for number, (_, shared) in enumerate(rounds):
            for side in (run, direct):
                side.proceed() if number else side.await_pause()
            model.now.edited |= shared
            self.checkpoint(model)
            if self.commits and self.random.random() < 0.4:
                self.commit_file(model)
        is_killed = self.random.random() < 0.3
        print("# the run is killed" if is_killed else "# the run ends")
        if is_killed:
            for side in (run, direct):
                side.process.kill()
            wait_until(lambda: not processes_with(writer[-1]))
        for side in (run, direct):
            side.finish(-9 if is_killed else 0)

    def checkpoint(self, model):
        status = self.perform("checkpoint", model.name)
        if status == 0 or self.count_checkpoints(model) == len(model.checkpoints):
            model.checkpoints.append(self.copy(model.now))

    def go_back(self, model, number, wanted, *words, status=0):
        status = self.perform("rewind", f"{model.name}@{number}", *words, status=status)
        if self.count_checkpoints(model) == len(model.checkpoints):
            model.checkpoints.append(self.copy(model.now))
        if status == -9 and self.expected(wanted) == self.expected(model.now):
            self.perform_surely("rewind", f"{model.name}@{number}", *words, model=model)
            status = 0
        if status == 0 or status == -9 and self.seen(model.name) == self.expected(wanted):
            model.now = wanted
        elif status == 125:
            assert self.expected(wanted) == self.expected(model.now), "it refused for no reason"

    def perform_surely(self, *words, model):
        """Where a kill leaves no sign of whether the step was taken."""
        if self.project.ephemeral(*words, status=(0, 125)).status == 0:
            model.checkpoints.append(self.copy(model.now))

    def state_at(self, model, number):
        copy = self.copy(model.checkpoints[number])
        replace(copy.path, model.now.path, "out")
        return copy

    def rewind(self, model):
        number = self.random.randrange(len(model.checkpoints))
        self.go_back(model, number, self.state_at(model, number))

    def rewind_path(self, model):
        number = self.random.randrange(len(model.checkpoints))
        then, name = model.checkpoints[number], self.random.choice([self.edits.path(), "shared"])
        above = [copy.path / parent for copy in (then, model.now, self.host)
                 for parent in Path(name).parents]
        if self.has_links or any(path.is_symlink() or path.is_file() for path in above):
            return
        wanted = self.copy(model.now)
        replace(wanted.path, then.path, name)
        if name == "shared":
            wanted.edited, wanted.conflicts = set(then.edited), set(then.conflicts)
        self.go_back(model, number, wanted, "--", name, status=(0, 125))

    def fork(self, model):
        name, number = self.text(), self.random.randrange(len(model.checkpoints) + 1)
        is_present = number == len(model.checkpoints)
        wanted = self.copy(model.now) if is_present else self.state_at(model, number)
        status = self.perform("fork", model.name if is_present else f"{model.name}@{number}",
                              "--name", name)
        if status == 0 or name in self.project.sessions():
            fork = Model(name, wanted, [self.copy(model.checkpoints[0])])
            self.models.append(fork)
            assert self.seen(name) == self.expected(wanted)

    def edit_on_host(self, _):
        name, text = self.random.choice(SHARED), self.text() + "\n"
        print(f"host: {name}")
        for copy in (self.host, *self.copies):
            if name in copy.edited:
                copy.conflicts.add(name)
            else:
                (copy.path / name).write_text(text)

    def commit_file(self, model):
        """From then on the file is the host's, in every earlier state too."""
        if not (names := sorted(model.now.edited - model.now.conflicts)):
            return
        name = self.random.choice(names)
        print("ephemeral commit --", name)
        self.project.commit(model.name, paths=[name])
        text = (model.now.path / name).read_text()
        assert self.project.read(name) == text
        for copy in self.copies:
            copy.edited.discard(name)
            copy.conflicts.discard(name)
            (copy.path / name).write_text(text)

    def check(self, model):
        assert self.seen(model.name) == self.expected(model.now)
        assert self.count_checkpoints(model) == len(model.checkpoints) - 1
        assert self.project.flagged("conflict", model.name) == model.now.conflicts

    def commit(self, model):
        project, wanted = self.project, model.now
        for name in wanted.conflicts:
            replace(wanted.path, project.workspace, name)
        project.commit(model.name, on_conflict="host")
        assert self.expected(self.host) == self.expected(wanted)

    def play(self, count):
        steps = [self.run, self.run_with_checkpoints, self.checkpoint, self.rewind, self.rewind,
                 self.rewind_path, self.rewind_path, self.edit_on_host,
                 self.commit_file if self.commits else self.fork]
        for step in [self.run, *self.random.choices(steps, k=count)]:
            model = self.random.choice([self.models[0], *self.models])
            print(f"# {step.__name__} {model.name}")
            before = self.expected(self.host)
            step(model)
            if step in (self.checkpoint, self.rewind, self.rewind_path, self.fork):
                assert self.expected(self.host) == before
            self.check(model)
        for model in self.models:
            self.check(model)
        self.commit(self.random.choice(self.models))
