"""What one side has at one moment: its files, what git says, and the tokens in both."""
import hashlib
import os
import re
import stat
from collections import namedtuple
from contextlib import suppress

# data is a file's text, a link's target, or what git says.
Version = namedtuple("Version", "type mode data")
TOKEN = r"\bt[0-9]+x[0-9]\b"
IGNORED_DIRS = ("build", "node_modules")
IGNORED_FILE = "local.cfg"

# Each line is a name and a value. A snapshot has them as the paths .git/NAME.
DESCRIBE_GIT = (
    "git for-each-ref --format='%(refname) %(objectname)%0a'"
    "'%(if)%(HEAD)%(then)HEAD %(refname)%(end)';"
    "git rev-list -g --ignore-missing --no-commit-header --format='stash/%H %H' refs/stash --;"
    "git ls-files --format='index %(objectmode) %(objectname) %(stage) %(path)'")
LIST_TOKENS = (
    "git rev-list --objects --no-object-names {roots} | git cat-file --batch |"
    f"grep -aoE '{TOKEN}'")


def covers(directory, path):
    return f"{path}/".startswith(f"{directory}/")


def related(path, others):
    """Those of the others that are the path, lie above it, or lie below it."""
    return {other for other in others if covers(path, other) or covers(other, path)}


def is_git(path):
    return covers(".git", path)


def is_checkout(path):
    return path in (".git/HEAD", ".git/index")


def ignored_dir(path):
    return next((name for name in IGNORED_DIRS if covers(name, path)), None)


def is_ignored(path):
    return path == IGNORED_FILE or bool(ignored_dir(path))


def tokens_in(*versions):
    return {token for version in versions if version for token in re.findall(TOKEN, version.data)}


def as_entry(version):
    """What a tree would say of a file: its mode and its id."""
    if not version:
        return None
    mode = "120000" if version.type == "symlink" else f"100{755 if version.mode & 0o100 else 644}"
    return mode, hashlib.sha1(f"blob {len(version.data)}\0{version.data}".encode()).hexdigest()


def read_tree(shell, commit):
    lines = map(str.split, shell(f"git ls-tree -r {commit}").splitlines())
    return {path: (mode, name) for mode, _, name, path in lines}


def differences(old, new):
    """Maps each path at which two dictionaries differ to both values."""
    return {path: (old.get(path), new.get(path)) for path in sorted(old.keys() | new.keys())
            if old.get(path) != new.get(path)}


def read_entry(path, info):
    mode = stat.S_IMODE(info.st_mode)
    if stat.S_ISDIR(info.st_mode):
        return Version("dir", mode, "")
    if stat.S_ISLNK(info.st_mode):
        return Version("symlink", mode, os.readlink(path))
    with open(path) as file:
        return Version("file", mode, file.read())


def walk(root, directory=""):
    for name in sorted(os.listdir(f"{root}/{directory}")):
        path = directory + name
        if path == ".git":
            continue
        # Inside a run, a name that the host has just removed may still be listed.
        with suppress(FileNotFoundError, NotADirectoryError):
            info = os.lstat(f"{root}/{path}")
            yield path, info, read_entry(f"{root}/{path}", info)
            if stat.S_ISDIR(info.st_mode):
                yield from walk(root, path + "/")


def read_git_files(root):
    """The bytes of all in the git directory but its objects."""
    found = {}
    for directory, below, names in os.walk(f"{root}/.git"):
        below[:] = set(below) - {"objects"}
        for name in names:
            with suppress(FileNotFoundError), open(f"{directory}/{name}", "rb") as file:
                found[directory, name] = file.read()
    return found


def read_git(shell):
    values = {}
    for line in shell(DESCRIBE_GIT).splitlines():
        name, _, value = line.partition(" ")
        assert not name.endswith(":"), f"git cannot read the repository: {line}"
        if name not in ("", "refs/stash"):
            values.setdefault(f".git/{name}", []).append(value)
    return {path: Version("git", 0, "\n".join(lines)) for path, lines in values.items()}


def list_tokens(shell, *roots):
    listed = shell(LIST_TOKENS.format(roots=" ".join(roots)))
    assert not re.sub(TOKEN, "", listed).strip(), f"git cannot read its objects:\n{listed}"
    return set(listed.split())


class Snapshot:
    """shell runs a script on the side whose files are at root, and gives its output.

    like is an earlier snapshot of the side. git is not asked again about what has not changed.
    """

    def __init__(self, root, shell, like=None):
        found = list(walk(root))
        self.git_files = read_git_files(root)
        is_same_git = like and self.git_files and like.git_files == self.git_files
        self.git = like.git if is_same_git else read_git(shell)
        self.tree = {path: version for path, _, version in found}
        self.stamps = {path: (info.st_ino, info.st_ctime_ns) for path, info, _ in found}
        self.files = {path: version for path, version in self.tree.items() if version.type != "dir"}
        self.contents = self.files | self.git
        self.everything = self.tree | self.git
        if like and like.git == self.git:
            self.history_tokens, self.staged_tokens = like.history_tokens, like.staged_tokens
            self.head, self.stashed_tokens = like.head, like.stashed_tokens
        else:
            self.head = read_tree(shell, "HEAD")
            stashes = [self.git[path].data for path in self.git if covers(".git/stash", path)]
            self.history_tokens = list_tokens(shell, "--all", *stashes)
            self.stashed_tokens = list_tokens(shell, *stashes) if stashes else set()
            self.staged_tokens = list_tokens(shell, "--indexed-objects") - self.history_tokens
        entries = self.git[".git/index"].data.splitlines() if ".git/index" in self.git else []
        self.index = {(path, (mode, name)) for mode, name, _, path in map(str.split, entries)}
        self.git_tokens = self.history_tokens | self.staged_tokens
        self.tokens = tokens_in(*self.files.values()) | self.git_tokens

    def touched_since(self, old):
        """The paths that differ, or that were written again with the same bytes."""
        restamped = differences(old.stamps, self.stamps).keys()
        untouched = self.stamps.keys() - restamped
        # A new directory may get the inode of the old one, but none of its entries.
        return differences(old.everything, self.everything).keys() | {
            path for path in restamped if not any(covers(path, other) for other in untouched)}
