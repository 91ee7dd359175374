"""A scene that a released version left, as a file: its home, with the workspace and the store."""
import gzip
import json
from collections import namedtuple

from .snapshot import Saved, Snapshot, with_checksum_like

Info = namedtuple("Info", "st_mode st_ino st_rdev st_atime_ns st_mtime_ns st_ctime_ns")


def as_text(data):
    return data.decode("latin-1")


def save(root, file):
    snapshot = Snapshot(root)
    entries = [
        {"path": path, "info": [getattr(info, field) for field in Info._fields],
         "born": snapshot.births[path], "xattrs": {name: as_text(value) for name, value in xattrs},
         **({"bytes": as_text(data)} if isinstance(data, bytes) else {"target": data})}
        for path, (info, data, xattrs) in snapshot.saved.items()]
    file.write_bytes(gzip.compress(json.dumps(entries).encode(), mtime=0))


def unpack(file, root):
    """Puts the scene at root, which must not exist, and renames every mention of its old place."""
    entries = json.loads(gzip.decompress(file.read_bytes()))
    old_root = entries[0]["path"]
    saved, births = {}, {}
    for entry in entries:
        path = entry["path"].replace(old_root, str(root))
        data = entry.get("target")
        if "bytes" in entry:
            moved = entry["bytes"].replace(old_root, str(root))
            data = with_checksum_like(entry["bytes"].encode("latin-1"), moved.encode("latin-1"))
        xattrs = tuple((name, value.encode("latin-1")) for name, value in entry["xattrs"].items())
        saved[path], births[path] = Saved(Info(*entry["info"]), data, xattrs), entry["born"]
    snapshot = Snapshot(root, saved, births)
    root.mkdir()
    snapshot.restore()
