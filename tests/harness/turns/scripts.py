"""Draws the shell scripts that either side runs. Each line that they write is a unique token."""
import os

from .snapshot import IGNORED_DIRS, IGNORED_FILE, covers, is_ignored

# So few names exist that the two sides often meet. "lib" is a file at times.
DIRS = ("src", "src/lib", "docs", "lib")
NAMES = ("a", "b", "c", "lib")
BRANCHES = ("main", "topic", "fix")
LINES = 8
# How often each kind is drawn.
KINDS = {"edit": 14, "create": 4, "rename": 4, "delete": 3, "chmod": 1, "build": 4,
         "git add": 1, "git commit": 4, "git switch": 3, "git stash": 2, "git stash pop": 2,
         "git gc": 1, "git rebase": 2}


class Scripts:
    def __init__(self, random):
        self.random = random
        self.serial = 0
        self.drawn = []

    def token(self):
        self.serial += 1
        return f"t{self.serial}x0"

    def write(self, path, lines=LINES):
        stem = self.token()[:-1]
        tokens = " ".join(f"{stem}{line}" for line in range(lines))
        return f"mkdir -p {os.path.dirname(path) or '.'} && printf '%s\\n' {tokens} >{path}"

    def dated(self, script):
        """The same script makes the same commit, wherever it runs."""
        date = f"'{1700000000 + self.serial} +0000'"
        return f"GIT_AUTHOR_DATE={date} GIT_COMMITTER_DATE={date} {script}"

    def lived_in(self):
        """History, a second branch, ignored output, an untracked file and a dirty one."""
        ignored = " ".join([*IGNORED_DIRS, IGNORED_FILE])
        return "\n".join([
            "git init -q --template=", f"printf '%s\\n' {ignored} >.gitignore",
            *map(self.write, ["a", "b", "src/a", "src/b", "src/lib/a", "docs/a"]),
            self.git_commit(None), "git switch -qc topic",
            *map(self.write, ["b", "lib/a"]), self.git_commit(None), "git switch -q main",
            *map(self.write, ["build/a", "node_modules/dep/a", IGNORED_FILE, "src/c"]),
            f"echo {self.token()} >>src/a"])

    def draw(self, kind, side):
        """side is a snapshot of where the script will run. The script may fail there."""
        return getattr(self, kind.replace(" ", "_"))(side)

    def new_path(self):
        return os.path.join(self.random.choice(["", *DIRS]), self.random.choice(NAMES))

    def old_path(self, side, *types):
        paths = [path for path, version in side.tree.items()
                 if version.type in types and path != ".gitignore"
                 and (path == IGNORED_FILE or not is_ignored(path))]
        # Often it is one of the last few, which the other side may have drawn.
        recent = [path for path in self.drawn[-3:] if path in paths]
        if recent and self.random.random() < 0.5:
            paths = recent
        self.drawn.append(self.random.choice(paths or ["nothing"]))
        return self.drawn[-1]

    def edit(self, side):
        return self.edit_of(self.old_path(side, "file"))

    def edit_of(self, path):
        token, line = self.token(), self.random.randint(1, LINES)
        return self.random.choice([
            f"echo {token} >>{path}",
            f"sed -i '{line}i {token}' {path}",
            f"sed -i '{line}c {token}' {path}",
            f"text=$(sed '{line}c {token}' {path}) && echo \"$text\" >{path}"])

    def create(self, side):
        path = self.new_path()
        if self.random.random() < 0.15:
            return f"rm -rf {path} && ln -s {self.token()} {path}"
        return f"rm -rf {path} && {self.write(path)}"

    def rename(self, side):
        old = self.old_path(side, self.random.choice(["file", "file", "dir"]))
        is_dir = old in side.tree and side.tree[old].type == "dir"
        new = self.random.choice([path for path in DIRS if not covers(old, path)]
                                 if is_dir else [self.new_path()])
        return f"mkdir -p {os.path.dirname(new) or '.'} && mv -T {old} {new}"

    def delete(self, side):
        return f"rm -r {self.old_path(side, 'file', 'symlink', 'dir')}"

    def chmod(self, side):
        return f"chmod {self.random.choice(['755', '644'])} {self.old_path(side, 'file')}"

    def build(self, side):
        top = self.random.choice(IGNORED_DIRS)
        outputs = self.random.sample(["a", "b", "dep/a", "dep/b"], 2)
        clean = [f"rm -rf {top}"] if self.random.random() < 0.3 else []
        return " && ".join(clean + [self.write(f"{top}/{name}", 1) for name in outputs])

    def git_add(self, side):
        return f"git add {self.old_path(side, 'file')}"

    def git_commit(self, side):
        subject = self.token().upper()
        add = "git add -u" if side and self.random.random() < 0.5 else "git add -A"
        return f"{add} && " + self.dated(f"git commit -qm {subject}")

    def git_switch(self, side):
        branch = self.random.choice(BRANCHES)
        return f"git switch -q{'' if f'.git/refs/heads/{branch}' in side.git else 'c'} {branch}"

    def git_stash(self, side):
        subject = self.token().upper()
        return self.dated(f"git stash push -q{self.random.choice(['', 'u'])} -m {subject}")

    def git_stash_pop(self, side):
        return "git stash pop -q"

    def git_rebase(self, side):
        rebase = f"git rebase -q --autostash {self.random.choice(BRANCHES)}"
        return self.dated(f"{rebase} || git rebase --abort")

    def git_gc(self, side):
        return self.random.choice(["git gc -q", "git gc -q --prune=now"])
