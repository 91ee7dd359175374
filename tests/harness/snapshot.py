"""Holds a directory tree in memory, and puts it back at the same path in a few milliseconds."""
import ctypes
import hashlib
import os
import re
import stat
import struct
from collections import namedtuple

Saved = namedtuple("Saved", "info data xattrs")
Identity = namedtuple("Identity", "inode mode data xattrs mtime")
# An entry of a table, after its mode: the inode, size, mtime, ctime and birth time.
ENTRY = struct.Struct("<5q")
CHECKSUM_SIZE = 32
LIBC = ctypes.CDLL(None)
AT_FDCWD, AT_SYMLINK_NOFOLLOW, STATX_BTIME = -100, 0x100, 0x800


def scan(root):
    """Maps root and each path below it to a Saved, parents first."""
    found, pending = {}, [str(root)]
    while pending:
        path = pending.pop()
        info, data, xattrs = os.lstat(path), None, ()
        if stat.S_ISLNK(info.st_mode):
            data = os.readlink(path)
        elif stat.S_ISREG(info.st_mode) and info.st_mode & stat.S_IRUSR:
            with open(path, "rb", buffering=0) as file:
                data = file.read()
        elif stat.S_ISDIR(info.st_mode):
            # overlayfs gives its work directory, and a mark in it, the mode 000.
            if not info.st_mode & stat.S_IRUSR:
                os.chmod(path, 0o700)
            pending += (f"{path}/{name}" for name in os.listdir(path))
        if info.st_mode & stat.S_IRUSR:
            xattrs = tuple((name, os.getxattr(path, name, follow_symlinks=False))
                           for name in os.listxattr(path, follow_symlinks=False)
                           if name.startswith("user."))
        found[path] = Saved(info, data, xattrs)
    return found


def identities(found):
    """Equal for two scans only if nothing was written, replaced or removed between them."""
    return {path: Identity(info.st_ino, info.st_mode, data, xattrs,
                           None if stat.S_ISDIR(info.st_mode) else info.st_mtime_ns)
            for path, (info, data, xattrs) in found.items()}


def create(path, saved):
    info, data, xattrs = saved
    if stat.S_ISDIR(info.st_mode):
        os.mkdir(path)
    elif stat.S_ISLNK(info.st_mode):
        os.symlink(data, path)
    elif stat.S_ISREG(info.st_mode):
        with open(path, "xb", buffering=0) as file:
            file.write(data or b"")
    else:
        os.mknod(path, info.st_mode, info.st_rdev)
    for name, value in xattrs:
        os.setxattr(path, name, value)


class Statx(ctypes.Structure):
    _fields_ = [("before", ctypes.c_char * 80), ("birth_seconds", ctypes.c_int64),
                ("birth_nanoseconds", ctypes.c_uint32), ("after", ctypes.c_char * 164)]


def birth_time(path):
    """0 where the filesystem has none."""
    status = Statx()
    assert LIBC.statx(AT_FDCWD, os.fsencode(path), AT_SYMLINK_NOFOLLOW, STATX_BTIME,
                      ctypes.byref(status)) == 0
    return status.birth_seconds * 10**9 + status.birth_nanoseconds


def with_checksum_like(old, new):
    """The new bytes of a file, with their last ones renewed if the old ended in a checksum."""
    if hashlib.sha256(old[:-CHECKSUM_SIZE]).digest() != old[-CHECKSUM_SIZE:]:
        return bytes(new)
    return bytes(new[:-CHECKSUM_SIZE]) + hashlib.sha256(new[:-CHECKSUM_SIZE]).digest()


class Snapshot:
    """A session knows the host's files by inode, ctime and birth time, which no copy has. So the
    entries in its tables (docs/formats.md) are rewritten to name the copies."""

    def __init__(self, root, saved=None, births=None):
        """Without saved and births, it is of what is at root now."""
        self.root = root
        self.saved = saved or scan(root)
        self.births = births or {path: birth_time(path) for path in self.saved}
        self.tables = [path for path, saved in self.saved.items()
                       if isinstance(saved.data, bytes)
                       and re.match(rb"ephemeral (?!pack)[\w-]+ \d+\n", saved.data)]
        self.entries = {table: list(self.find_entries(table)) for table in self.tables}
        self.restored = {}

    def find_entries(self, table):
        """Gives the offset of each entry that describes a saved file, and the file's path."""
        data = self.saved[table].data
        for path, saved in self.saved.items():
            inode = struct.pack("<q", saved.info.st_ino)
            for match in re.finditer(re.escape(inode) + b"(?=.{32})", data, re.DOTALL):
                if ENTRY.unpack_from(data, match.start())[4] == self.births[path]:
                    yield match.start(), path

    def rewrite(self, table):
        old = self.saved[table].data
        new = bytearray(old)
        for offset, path in self.entries[table]:
            _, size, mtime, ctime, _ = ENTRY.unpack_from(old, offset)
            copy = os.lstat(path)
            if ctime == self.saved[path].info.st_ctime_ns:
                ctime = copy.st_ctime_ns
            ENTRY.pack_into(new, offset, copy.st_ino, size, mtime, ctime, birth_time(path))
        with open(table, "r+b") as file:
            file.write(with_checksum_like(old, new))

    def is_untouched(self):
        """Whether the tree is still just as it was last restored."""
        return self.restored == identities(scan(self.root))

    def remove_what_changed(self):
        """Gives the paths that stay."""
        now = identities(scan(self.root))
        stays = set()
        for path, identity in now.items():
            has_parent = path == str(self.root) or os.path.dirname(path) in stays
            if has_parent and identity == self.restored.get(path):
                stays.add(path)
        for path in reversed(now):
            if path not in stays:
                (os.rmdir if stat.S_ISDIR(now[path].mode) else os.unlink)(path)
        return stays

    def restore(self):
        stays = self.remove_what_changed()
        first_names = {self.saved[path].info.st_ino: path for path in stays}
        missing = [path for path in self.saved if path not in stays]
        for path in missing:
            first = first_names.setdefault(self.saved[path].info.st_ino, path)
            if first == path:
                create(path, self.saved[path])
            else:
                os.link(first, path, follow_symlinks=False)
        for path in reversed(missing):
            info = self.saved[path].info
            if not stat.S_ISLNK(info.st_mode):
                os.chmod(path, stat.S_IMODE(info.st_mode))
            os.utime(path, ns=(info.st_atime_ns, info.st_mtime_ns), follow_symlinks=False)
        # A directory that stayed may have had entries come and go, and an archive has its mtime.
        for path in stays:
            info = self.saved[path].info
            if stat.S_ISDIR(info.st_mode) and os.lstat(path).st_mtime_ns != info.st_mtime_ns:
                os.utime(path, ns=(info.st_atime_ns, info.st_mtime_ns))
        for table in self.tables:
            self.rewrite(table)
        self.restored = identities(scan(self.root))
