"""What a session must hold, worked out from snapshots of both sides and never from ephemeral."""
from collections import namedtuple

from .snapshot import (as_entry, covers, differences, ignored_dir, is_git, is_ignored, related,
                       tokens_in)

# bases are the versions that the change may count as made from. The first is what the session saw.
Change = namedtuple("Change", "bases own")
# A commit that can be undone: the host around it, and what it took out of the session.
Record = namedtuple("Record", "session selection runs before after changes delivered was_running")


class Session:
    def __init__(self, name):
        self.name = name
        self.is_open = True     # running or kept
        self.inside = None      # while it runs
        self.direct = None      # a copy on which both sides' scripts run, while they commute
        self.runs = 0
        self.is_watched = True
        self.is_settled = True  # not from the start of a run until its orderly end
        self.start = None       # the host, at the start of the latest run
        self.view = None        # the latest snapshot from inside
        self.changes = {}       # path: Change, for files and for git
        self.touched = set()    # paths that it wrote in any way, directories too
        self.written = set()    # tokens that only it has
        self.removed = set()    # tokens that it saw, and that its scripts took away
        self.struck = set()     # tokens that the user took out of a file by hand
        self.host_had = {}      # path: version from before the host touched it
        self.raced = set()      # paths that the host touched during a run
        self.unshown = set()    # those of this run that may go on showing as they were
        self.heads = []         # the trees that the host's HEAD has had since the session began
        self.dirt = set()       # files that the host has had otherwise than its HEAD since then
        self.staged = set()     # each path and entry that the host's index has had since then
        self.frozen = None      # with --from, the tree of that commit
        self.invented = set()   # every token that its scripts wrote

    def begin_run(self, host, is_watched):
        """What the host did to paths that the session has not touched is now simply its base."""
        def still_matters(path):
            return any(map(is_git, self.touched)) if is_git(path) else related(path, self.touched)

        self.host_had = {path: old for path, old in self.host_had.items() if still_matters(path)}
        self.note_shared_changes(host)
        self.raced &= self.host_had.keys()
        self.unshown = set()
        self.note_checkout(host)
        self.runs += 1
        self.start, self.is_watched, self.is_settled = host, is_watched, False

    def note_shared_changes(self, host):
        """When a session or a moment is settled, what both sides did alike may be dropped."""
        for path, (bases, own) in self.changes.items():
            if own == host.contents.get(path) and not is_git(path):
                self.changes[path] = Change((*bases, own), own)

    def note_checkout(self, host):
        if host.head not in self.heads:
            self.heads.append(host.head)
        self.staged |= host.index
        self.dirt |= {path for path in host.files.keys() | host.head.keys()
                      if as_entry(host.files.get(path)) != host.head.get(path)}

    def note_host_step(self, before, after):
        self.note_checkout(after)
        for path in after.touched_since(before):
            self.host_had.setdefault(path, before.everything.get(path))
            if not self.is_settled:
                self.raced.add(path)
            if self.inside and (not self.is_watched or ignored_dir(path)):
                self.unshown.add(path)

    def note_view(self, view, host):
        """A change that may have been none is gone, once the host's later version shows."""
        self.forget(path for path, (bases, own) in self.changes.items()
                    if own in bases and not is_git(path) and view.files.get(path) != own)
        # Where it was kept from the host's version, the host has changed what it builds on.
        for path, (seen, _) in differences(view.everything, host.everything).items():
            if path not in self.changes:
                self.host_had.setdefault(path, seen)
        self.view = view

    def note_own_step(self, before, after, host):
        for path, (old, new) in differences(before.contents, after.contents).items():
            if path in self.changes:
                bases = self.changes.pop(path).bases
            elif path in self.raced and not is_git(path):
                # It may be too soon for ephemeral to know that the session saw the host's save.
                bases = (old, self.start.contents.get(path))
            else:
                bases = (old,)
            if not new and path not in host.contents:
                bases = (*bases, None)  # with nothing to hide, a deletion leaves no whiteout
            if new != bases[0] or len(set(bases)) > 1:
                self.changes[path] = Change(bases, new)
        self.touched |= after.touched_since(before)
        self.invented |= after.tokens - before.tokens
        self.removed |= before.tokens - after.tokens
        self.removed |= before.git_tokens & tokens_in(*before.files.values()) - tokens_in(
            *after.files.values()) & host.stashed_tokens
        self.written = (self.written | after.tokens - before.tokens - host.tokens) & after.tokens
        self.view = after

    def pending(self, host):
        """The paths at which a commit has something to do."""
        return {path for path, change in self.changes.items()
                if change.own not in (*change.bases, host.contents.get(path))}

    def renames(self):
        """Pairs of paths between which the session moved some text."""
        return [(old, new) for old, left in self.changes.items()
                for new, arrived in self.changes.items()
                if old != new and tokens_in(left.bases[0]) & tokens_in(arrived.own)]

    def may_show(self, path, host):
        """The versions that the session may see at a file's path."""
        if path in self.changes and self.changes[path].own not in self.changes[path].bases:
            return [self.changes[path].own]
        versions = [host.files.get(path)]
        if related(path, self.touched):
            versions.append(self.view.files.get(path))
        if related(path, self.touched - {path}):
            versions.append(None)
        return versions

    def shows_rightly(self, path, view, host):
        """A file that the session has left alone goes with its HEAD, unless the user edited it."""
        seen = view.files.get(path)
        is_own = related(path, self.touched)
        if self.frozen and not is_ignored(path):
            return (as_entry(seen) == self.frozen.get(path)
                    or (is_own and seen in self.may_show(path, host)))
        if path in self.changes and self.changes[path].own not in self.changes[path].bases:
            return seen == self.changes[path].own
        if not is_own and not related(path, self.dirt) and view.head in self.heads:
            return as_entry(seen) == view.head.get(path)
        is_held = any((as_entry(seen) == head.get(path) or (path, as_entry(seen)) in self.staged)
                      and related(path, differences(head, host.head))
                      for head in [*self.heads, view.head])
        return is_held or seen in self.may_show(path, host)

    def wrongly_shown(self, view, host):
        """Maps each path that is not as it should be inside to what is there, and what may be."""
        paths = view.files.keys() | host.files.keys() | self.changes.keys() | view.head.keys()
        return {path: (view.files.get(path), self.may_show(path, host)) for path in sorted(paths)
                if not is_git(path) and not self.shows_rightly(path, view, host)
                and (path in self.changes or not related(path, self.unshown))}

    def forget(self, paths):
        """Gives the changes at these paths, which are the session's no longer."""
        return {path: self.changes.pop(path) for path in sorted(paths) if path in self.changes}

    def take_back(self, record):
        """After an undo the session has those changes again, under any that it made since."""
        for path, change in record.changes.items():
            later = self.changes.get(path)
            self.changes[path] = Change(change.bases + later.bases, later.own) if later else change
        self.written |= record.delivered - self.removed
        self.is_open = True


def is_selected(path, selection):
    """An empty selection is the whole session."""
    return not selection or any(covers(named, path) for named in selection)
