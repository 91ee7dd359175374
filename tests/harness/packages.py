"""Debian packages that a test builds, a repository of them, and a host that has some installed."""
import hashlib
import subprocess

from . import trees
from .places import in_namespace

MAINTAINER = "Maintainer: Nobody <nobody@example.invalid>\nDescription: made for a test\n"


def control(name, version, **fields):
    lines = {"Package": name, "Version": version, "Architecture": "all", **fields}
    return "".join(f"{key}: {value}\n" for key, value in lines.items()) + MAINTAINER


class Repository:
    """A directory that the sandbox has to be shown, with ro=repository.path."""

    def __init__(self, project):
        self.project = project
        self.path = project.scratch()
        self.index = ""
        # Makes it apt's only source.
        self.use = ("sudo rm -rf /etc/apt/sources.list.d; "
                    f"echo 'deb [trusted=yes] file:{self.path} ./' | "
                    "sudo tee /etc/apt/sources.list >&2; sudo apt-get update >&2; ")

    def add(self, name, version, files, **fields):
        """files maps a path to its text or bytes. Gives the package's file."""
        root = self.project.scratch()
        trees.write(root, {"DEBIAN/control": control(name, version, **fields)})
        for path, content in files.items():
            file = root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        subprocess.run(["chmod", "-R", "755", root], check=True)
        deb = self.path / f"{name}_{version}.deb"
        subprocess.run(["dpkg-deb", "--root-owner-group", "-Znone", "--build", root, deb],
                       check=True, capture_output=True)
        data = deb.read_bytes()
        self.index += control(name, version, Filename=f"./{deb.name}", Size=len(data),
                              SHA256=hashlib.sha256(data).hexdigest(), **fields) + "\n"
        (self.path / "Packages").write_text(self.index)
        return deb


class HostPackages:
    """A database of dpkg's that only the test's ephemeral sees, in place of the machine's."""

    def __init__(self, project):
        self.path = project.scratch()
        self.stanzas = {}
        trees.write(self.path, {"info/format": "1\n", "updates": None, "triggers": None})
        self.enter = in_namespace("--mount", f"mount --bind {self.path} /var/lib/dpkg")

    def install(self, name, version, files=(), **fields):
        self.stanzas[name] = control(name, version, Status="install ok installed", **fields)
        trees.write(self.path, {f"info/{name}.list": "".join(f"{path}\n" for path in files)})
        self.save()

    def remove(self, name):
        del self.stanzas[name]
        (self.path / f"info/{name}.list").unlink()
        self.save()

    def save(self):
        (self.path / "status").write_text("".join(f"{text}\n" for text in self.stanzas.values()))
