"""Bad archives. Each is a sound one with one fault, and gets its own words and status 123."""
import gzip
import os
import tarfile
from types import SimpleNamespace

import pytest

from harness import trees
from harness.archives import (CHECKSUM, MANIFEST, Archive, content, exported, member, pack,
                              with_a_clone)
from harness.project import Project
from harness.repository import commits

MALFORMED, DAMAGED = "its manifest is malformed", "it is cut short or damaged"
FOREIGN = f"it is no archive of ephemeral's: it does not start with {MANIFEST}"
CORPUS = {}


@pytest.fixture(scope="session")
def world():
    project = Project()
    project.git_init({"edited": "old\n", "gone": "1"})
    home = with_a_clone(project)
    (home.root / "outside").mkdir()
    (home.root / "outside/victim").write_text("safe")
    project.run(f"echo new >edited; rm gone; mkdir d; echo f >d/f; ln d/f hard; "
                f"ln -s {home.root}/outside way; {commits('Fix', 'edited')}")
    home.ephemeral("import", exported(project))
    home.discard()
    yield SimpleNamespace(home=home, project=project, sound=project.root / "out.tar")
    project.close()


def bad(name, message, spoil):
    """spoil changes the Archive, or gives the bytes to use instead."""
    CORPUS[name] = message, spoil


def extra(name, **fields):
    return lambda a: a.members.insert(0, member(name, **fields))


def setting(path, side=None, key="path", **fields):
    return lambda a: (a.line(path, key)[side] if side else a.line(path, key)).update(fields)


def replacing(name, data=b"", **fields):
    return lambda a: a.replace(name, data, **fields)


def git_load(kind, data):
    def spoil(a):
        a.line(".", "git")[kind] = content(data)
        a.replace(f"git/0.{kind}", data)
    return spoil


def in_git(*paths):
    def spoil(a):
        directory = {"mode": "40755"}
        a.lines[1:1] = [{"path": path, "base": directory, "new": directory} for path in paths[:-1]]
        a.lines.insert(len(paths), {"path": paths[-1], "new": {"mode": "100644", **content(b"")}})
        a.members[:0] = [*(member(f"files/{path}", type=tarfile.DIRTYPE, mode=0o755)
                           for path in paths[:-1]), member(f"files/{paths[-1]}")]
    return spoil


def huge_manifest(_):
    return member(MANIFEST, size=1 << 30)[0].tobuf() + bytes(1 << 16)


def unsigned_deletion(a):
    a.sign()
    a.lines.remove(a.line("gone"))


bad("absolute member", "/tmp/evil is an absolute path", extra("/tmp/evil"))
bad("absolute path", "/tmp/evil is an absolute path", lambda a: a.add("/tmp/evil"))
bad("dots in a member", 'files/../evil has ".." in its path', extra("files/../evil"))
bad("dots in a path", '../evil has ".." in its path', lambda a: a.add("../evil"))
bad("escaped dots", 'z/../evil has ".." in its path', lambda a: a.add("z%2F%2e%2E/evil"))
bad("one dot", '"z/./x" is not a plain path', lambda a: a.add("z/./x"))
bad("two slashes", '"z//x" is not a plain path', lambda a: a.add("z//x"))
bad("empty path", '"" is not a plain path', lambda a: a.add(""))
bad("NUL in a path", MALFORMED, lambda a: a.add("z%00x"))
bad("half an escape", MALFORMED, lambda a: a.add("z%4"))
bad("long name", "z" * 100 + "... has too long a path", lambda a: a.add("z" * 256))
bad("deep path", "z/" * 50 + "... has too long a path", lambda a: a.add("z/" * 500 + "z"))
bad("control bytes", r"/\x1b[2J is an absolute path", lambda a: a.add("/%1B[2J"))
bad("the workspace", "it would replace the workspace itself",
    lambda a: a.lines.insert(1, {"path": ".", "base": {"mode": "40755"}}))

bad("path through a symlink", "way/victim lies behind the symlink way",
    lambda a: a.add("way/victim"))
bad("deletion through a symlink", "way/victim lies behind the symlink way",
    lambda a: a.lines.insert(a.lines.index(a.line("way")) + 1,
                             {"path": "way/victim", "base": {"mode": "100644"}}))
bad("member through a symlink", "way/victim lies behind the symlink way",
    lambda a: a.members.insert(a.index("files/way") + 1, member("files/way/victim", b"evil")))
bad("file over a symlink", "its manifest lists way twice, or out of order", lambda a: a.add("way"))
bad("no parent", "z/x is in no directory of the archive's", lambda a: a.add("z/x"))

for target in ("../../outside/victim", "/etc/passwd", "way/victim", "way", "gone", "hard"):
    bad(f"hard link to {target}",
        f"hard is a hard link to {target}, which is no file of the archive's",
        setting("hard", link=target))
bad("member linked outward",
    "files/hard is a hard link to /etc/passwd, which its manifest does not say",
    replacing("files/hard", type=tarfile.LNKTYPE, linkname="/etc/passwd"))
bad("file that is a link",
    "files/edited is a hard link to files/d/f, which its manifest does not say",
    replacing("files/edited", type=tarfile.LNKTYPE, linkname="files/d/f"))

bad("whiteout", "files/gone is a device", extra("files/gone", type=tarfile.CHRTYPE))
bad("disk", "files/sda is a device", extra("files/sda", type=tarfile.BLKTYPE, devmajor=8))
bad("FIFO", "files/p is no file, directory or symlink", extra("files/p", type=tarfile.FIFOTYPE))
bad("listed device", "edited is a device", setting("edited", "new", mode="20666"))
bad("listed FIFO", "edited is no file, directory or symlink",
    setting("edited", "new", mode="10666"))

for attr in ("user.overlay.opaque", "trusted.overlay.redirect"):
    bad(f"listed {attr}", f"d has the overlay attribute {attr}",
        setting("d", "new", attrs=[[attr, "y"]]))
    bad(attr, f"files/d/ has the overlay attribute {attr}",
        replacing("files/d", type=tarfile.DIRTYPE, mode=0o755,
                  pax_headers={f"SCHILY.xattr.{attr}": "y"}))
for attr in ("security.capability", "system.posix_acl_access"):
    bad(attr, f"edited has the attribute {attr}, which no change may have",
        setting("edited", "new", attrs=[[attr, "x"]]))

for what, name, spoil in [
    ("content", "files/d/f", replacing("files/d/f", b"g\n")),
    ("size", "files/d/f", replacing("files/d/f", b"longer\n")),
    ("mode", "files/d/f", replacing("files/d/f", b"f\n", mode=0o4755)),
    ("type", "files/d/f", replacing("files/d/f", type=tarfile.SYMTYPE, linkname="/etc/passwd")),
    ("target", "files/way", replacing("files/way", type=tarfile.SYMTYPE, linkname="/", mode=0o777)),
    ("content", "base/edited", replacing("base/edited", b"odd\n")),
    ("size", "git/0.pack", replacing("git/0.pack", b"PACK")),
    ("content", CHECKSUM, unsigned_deletion),
]:
    bad(f"{what} of {name}", f"the {what} of {name} is not what its manifest says", spoil)
bad("unlisted member", "it holds files/a where its manifest has files/d", extra("files/a"))
bad("missing member", "it holds files/hard where its manifest has files/edited",
    lambda a: a.members.remove(a.members[a.index("files/edited")]))
bad("member after the last", "it holds files/z where its manifest has nothing more",
    lambda a: a.packed(member("files/z")))
bad("second archive", "something follows its end", lambda a: a.packed() + pack(member("files/z")))
bad("no checksum", f"it lacks {CHECKSUM}",
    lambda a: pack(member(MANIFEST, a.manifest()), *a.members))

bad("no JSON", MALFORMED, lambda a: pack(member(MANIFEST, b"{\n")))
bad("empty manifest", MALFORMED, lambda a: pack(member(MANIFEST)))
bad("unknown key", MALFORMED, setting("edited", sensitive=False))
bad("negative size", MALFORMED, setting("edited", "new", size=-5))

bad("huge manifest", "its manifest is larger than 256 MiB", huge_manifest)
bad("understated size", "the size of files/edited is not what its manifest says",
    lambda a: a.replace("files/edited", bytes(8 << 20)) or gzip.compress(a.packed(), 1))
bad("endless padding", "it expands to more than its manifest says",
    lambda a: gzip.compress(a.packed() + bytes(8 << 20), 1))
bad("nested compression", "it is compressed more than once",
    lambda a: gzip.compress(gzip.compress(a.packed())))

for ref in ("refs/../hooks/pre-push", "refs/heads/a%0Adelete refs/heads/main", "HEAD"):
    bad(ref, MALFORMED, setting("refs/heads/main", key="ref", ref=ref))
bad("command for an id", MALFORMED, setting(".", "after", key="git", tip="$(touch x)"))
bad("repository outside", '../x has ".." in its path', setting(".", key="git", git="../x"))
bad("stash flood", "it moves more than 20000 refs",
    lambda a: a.lines.extend([{"ref": "refs/stash", "new": "1" * 40}] * 20001))
bad("no pack", "its commits cannot be taken: git: fatal: pack signature mismatch",
    git_load("pack", b"not a pack at all"))


def refusal(world, data, *words, status=123):
    """Gives the first line that it says, once it is seen to have left nothing behind."""
    home, path = world.home, world.project.root / "bad.tar"
    path.write_bytes(data)
    before = trees.read(home.root)
    result = home.ephemeral("import", path, *words, status=status)
    assert trees.read(home.root) == before
    assert (result.out, os.listdir(home.state / "sessions")) == ("", [])
    return result.err.splitlines()[0].removeprefix(f"ephemeral: cannot import {path}: ")


@pytest.mark.parametrize("name", CORPUS)
def test_a_bad_archive_is_refused_and_leaves_nothing(world, name):
    message, spoil = CORPUS[name]
    archive = Archive(world.sound)
    data = spoil(archive)
    assert refusal(world, archive.packed() if data is None else data) == message


@pytest.mark.parametrize("data, message", [
    (b"", "it is empty"), (b"<html>Not Found</html>\n" * 50, "it is not a tar file"),
    (pack(member("README", b"hello")), FOREIGN),
    (pack(member("./", type=tarfile.DIRTYPE)), FOREIGN),
    (pack(member(MANIFEST, b'{"format":3}\n')), "it has format 3, from a newer ephemeral"),
], ids=["empty", "text", "another tar file", "a packed directory", "newer format"])
def test_another_kind_of_file_is_bad_input(world, data, message):
    assert refusal(world, data, status=125) == message


@pytest.mark.parametrize("paths", [[".git/HEAD"], [".git/objects", ".git/objects/x"],
                                   [".git/config"], [".git/shallow"]], ids=lambda paths: paths[-1])
def test_parts_of_the_repository_are_not_taken_as_plain_files(world, paths):
    archive, path = Archive(world.sound), world.project.root / "parts.tar"
    in_git(".git", *paths)(archive)
    path.write_bytes(archive.packed())
    said = world.home.ephemeral("import", path).err
    changes = world.home.changes()
    world.home.discard()
    assert f"config of a repository here: {paths[-1]}\n" in said
    assert paths[-1] not in changes and "edited" in changes


def test_without_its_fault_such_an_archive_is_imported(world):
    path = world.project.root / "repacked.tar"
    path.write_bytes(Archive(world.sound).packed())
    world.home.ephemeral("import", path)
    changes = world.home.changes()
    world.home.discard()
    assert {"edited", "gone", "d/f", "hard", "way", ".git/refs/heads/main"} <= changes.keys()


@pytest.mark.parametrize("suffix", ["tar", "tar.gz", "tar.zst", "tar.xz", "tar.bz2"])
def test_an_archive_that_is_cut_short_is_refused(world, suffix):
    data = exported(world.project, name=f"whole.{suffix}").read_bytes()
    cuts = [600, 4096, len(data) - 1024, len(data) - 512] if suffix == "tar" else [20]
    for size in [*cuts, len(data) // 2, len(data) - 1]:
        assert refusal(world, data[:size]) == DAMAGED, size


@pytest.mark.parametrize("sizes, words, limit", [
    ([5 << 30], [], 4 << 30), ([2 << 20], ["--max-size", "1M"], 1 << 20),
    ([(1 << 63) - 1] * 2, [], 4 << 30)])
def test_expansion_past_the_limit_is_refused_by_the_manifest_alone(world, sizes, words, limit):
    archive = Archive(world.sound)
    for number, size in enumerate(sizes):
        archive.add(f"z{number}")
        archive.line(f"z{number}")["new"]["size"] = size
    said = refusal(world, pack(member(MANIFEST, archive.manifest())), *words)
    assert said.startswith("it unpacks to at least ") and said.endswith(f"the limit is {limit}")
    assert int(said.split()[5]) >= sum(sizes)
