"""Takes archives apart and puts them together again, with Python's tarfile."""
import hashlib
import io
import json
import tarfile

from . import scene, trees
from .project import Project

MANIFEST, CHECKSUM = "manifest.jsonl", "manifest.sha256"


def another_machine(project):
    """A second user's world, with an empty workspace at another path. It ends with the first."""
    other = project.owning(Project(lived_in=False))
    other.workspace.rmdir()
    other.workspace = other.cwd = other.home / "work/their copy"
    other.workspace.parent.mkdir()
    return other


def with_a_copy(project):
    other = another_machine(project)
    trees.copy(project.workspace, other.workspace)
    other.furniture = project.furniture
    return other


def with_a_clone(project, umask="022"):
    other = another_machine(project)
    other.host(["sh", "-c", f'umask {umask}; git clone -q --no-local --template= "$0" "$1"',
                project.workspace, other.workspace], cwd=other.home)
    touched = project.tree()
    other.furniture = {name: node for name, node in scene.furniture_in(other.workspace).items()
                       if name in project.furniture and name not in touched}
    return other


def exported(project, *session, name="out.tar"):
    path = project.root / name
    project.ephemeral("export", *session, "-o", path)
    return path


def content(data):
    return {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def member(name, data=b"", **fields):
    info = tarfile.TarInfo(name)
    info.size = len(data)
    for key, value in fields.items():
        setattr(info, key, value)
    return info, data


class Archive:
    """lines is the manifest, and members all between it and its checksum."""

    def __init__(self, path):
        with tarfile.open(path) as tar:
            members = [(info, tar.extractfile(info).read() if info.isreg() else b"")
                       for info in tar]
        assert (members[0][0].name, members[-1][0].name) == (MANIFEST, CHECKSUM)
        self.lines = [json.loads(line) for line in members[0][1].splitlines()]
        self.members = members[1:-1]
        self.checksum = None

    def line(self, value, key="path"):
        return next(line for line in self.lines if line.get(key) == value)

    def index(self, name):
        return [info.name for info, _ in self.members].index(name)

    def data(self, name):
        return self.members[self.index(name)][1]

    def replace(self, name, data=b"", **fields):
        self.members[self.index(name)] = member(name, data, **fields)

    def add(self, path, data=b"evil", **fields):
        """A new file, in the manifest too. It has to sort last."""
        last = max(i for i, line in enumerate(self.lines) if "path" in line)
        self.lines.insert(last + 1, {"path": path, "new": {"mode": "100644", **content(data)},
                                     **fields})
        self.members.append(member(f"files/{path}", data))

    def manifest(self):
        return "".join(json.dumps(line) + "\n" for line in self.lines).encode()

    def sign(self):
        """Fixes the checksum, so that a later change to the manifest disagrees with it."""
        self.checksum = f"{content(self.manifest())['sha256']}  {MANIFEST}\n".encode()

    def packed(self, *after):
        if not self.checksum:
            self.sign()
        return pack(member(MANIFEST, self.manifest()), *self.members,
                    member(CHECKSUM, self.checksum), *after)


def pack(*members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=tarfile.PAX_FORMAT) as tar:
        for info, data in members:
            tar.addfile(info, io.BytesIO(data))
    return out.getvalue()
