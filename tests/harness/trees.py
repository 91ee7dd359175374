"""Writes and reads whole directory trees. It shares no code with the program under test."""
import os
import pickle
import stat
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

from .places import AS_OWNER, SOURCE

# data is a file's bytes or a link's target. links holds every name of a file that has several.
Node = namedtuple("Node", "type mode data xattrs links")
MISSING = Node("missing", None, None, {}, ())
TYPES = {stat.S_IFREG: "file", stat.S_IFDIR: "dir", stat.S_IFLNK: "symlink", stat.S_IFIFO: "fifo",
         stat.S_IFSOCK: "socket", stat.S_IFCHR: "device", stat.S_IFBLK: "device"}


class Link(str):
    """For write(): a symlink to this target."""


class Program(str):
    """For write(): an executable file with this text."""


def write(root, entries):
    """entries maps a path to text, bytes, a Link, a Program, or None for a directory."""
    for name, content in entries.items():
        path = Path(root) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.mkdir(exist_ok=True)
        elif isinstance(content, Link):
            path.symlink_to(content)
        else:
            path.write_bytes(os.fsencode(content))
            if isinstance(content, Program):
                path.chmod(0o755)


def read_node(path, info):
    kind = TYPES[stat.S_IFMT(info.st_mode)]
    data, xattrs = None, {}
    if kind == "file":
        data = path.read_bytes()
    if kind == "symlink":
        data = os.readlink(path)
    if kind in ("file", "dir"):
        xattrs = {name: os.getxattr(path, name) for name in os.listxattr(path)
                  if not name.startswith("security.")}
    return Node(kind, oct(stat.S_IMODE(info.st_mode)), data, xattrs, ())


def walk(root, skip):
    nodes, names_of_inode, pending = {}, {}, ["."]
    while pending:
        name = pending.pop()
        info = os.lstat(root / name)
        nodes[name] = read_node(root / name, info)
        names_of_inode.setdefault(info.st_ino, []).append(name)
        if nodes[name].type == "dir":
            below = (os.path.normpath(f"{name}/{entry}") for entry in os.listdir(root / name))
            pending += (entry for entry in below if entry not in skip)
    for names in names_of_inode.values():
        for name in names if len(names) > 1 else ():
            nodes[name] = nodes[name]._replace(links=tuple(sorted(names)))
    return dict(sorted(nodes.items()))


def read(root, skip=()):
    """Maps each path below root, and ".", to its Node. It changes no mode to get at one."""
    try:
        return walk(Path(root), skip)
    except PermissionError:
        code = ("import pathlib, pickle, sys; from harness.trees import walk; "
                "pickle.dump(walk(pathlib.Path(sys.argv[1]), sys.argv[2:]), sys.stdout.buffer)")
        return pickle.loads(subprocess.check_output(
            [*AS_OWNER, sys.executable, "-B", "-c", code, root, *skip], cwd=SOURCE / "tests"))


def texts(tree):
    """The regular files of a tree, as text. What is MISSING is None."""
    return {name: None if node == MISSING else os.fsdecode(node.data)
            for name, node in tree.items() if node.type in ("file", "missing")}


def copy(source, target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([*AS_OWNER, "cp", "-a", "--", source, target], check=True)
