"""Judges what a commit or an undo did to the host, and whether it had a right to refuse."""
import subprocess
import tempfile
from pathlib import Path

from .model import is_selected
from .snapshot import (Version, as_entry, covers, differences, ignored_dir, is_checkout, is_git,
                       is_ignored, related, tokens_in)

CONFLICT = "a conflict"


def merge_texts(base, host, own):
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in {"host": host, "base": base, "own": own}.items():
            Path(scratch, name).write_text(text)
        done = subprocess.run(["git", "merge-file", "-p", "host", "base", "own"], cwd=scratch,
                              env={"HOME": scratch}, capture_output=True, text=True)
    assert 0 <= done.returncode < 128, done.stderr
    return CONFLICT if done.returncode else done.stdout


def merge(base, host, own):
    """The version that has both sides' changes, or CONFLICT."""
    if host in (base, own):
        return own
    if own == base:
        return host
    if not all(version and version.type == "file" for version in (base, host, own)):
        return CONFLICT
    text = merge_texts(base.data, host.data, own.data)
    mode = own.mode if host.mode == base.mode else host.mode
    return CONFLICT if text is CONFLICT else Version("file", mode, text)


def merges(change, host):
    return [merge(base, host, change.own) for base in change.bases]


def git_state(paths):
    """Stash entries never conflict: those of both sides are kept."""
    return {path for path in paths if is_git(path) and not covers(".git/stash", path)}


def changed_on_host(session, host):
    """The paths at which the host no longer has what the session started from."""
    return ({path for path, old in session.host_had.items() if host.everything.get(path) != old} |
            {path for path, change in session.changes.items()
             if set(change.bases) != {host.contents.get(path)}})


def is_contested(session, host, path, reason):
    """Whether both sides changed things that have to do with a path that ephemeral disputes."""
    theirs = changed_on_host(session, host)
    if is_git(path):
        return bool(git_state(session.touched) and git_state(theirs | session.raced))
    if not related(path, session.touched):
        return False
    if reason == "reverts" and git_state(theirs):
        return True
    if reason == "unsure":
        return bool(related(path.rpartition("/")[0] or path, session.raced))
    if related(path, session.raced):
        return True
    change, version = session.changes.get(path), host.contents.get(path)
    has_common_base = change and session.host_had.get(path, version) in change.bases
    if reason == "edited" and has_common_base and CONFLICT not in merges(change, version):
        return False
    return bool(related(path, theirs))


class Commit:
    """conflicts map the paths that ephemeral disputes, all found to be contested, to reasons."""

    def __init__(self, session, host, selection, choice, conflicts):
        self.session, self.host, self.selection, self.choice = session, host, selection, choice
        self.conflicts = conflicts
        self.given_up = set()  # deletions that may have yielded along with their new name
        self.git_moved = git_state(changed_on_host(session, host) | session.raced)

    def is_disputed(self, path):
        if is_git(path):
            return any(map(is_git, self.conflicts))
        return bool(related(path, self.conflicts))

    def goes_along(self, path):
        """Whether a path that was not named may be needed by one that was."""
        partners = {other for pair in self.session.renames() if path in pair for other in pair}
        return bool(related(path, self.selection)) or any(
            is_selected(other, self.selection) for other in partners)

    def new_names(self, path):
        return [new for old, new in self.session.renames() if old == path]

    def would_overwrite_unasked(self, path):
        return not is_selected(path, self.selection) and bool(related(path, self.host.files))

    def may_be_left(self, path):
        """Whether a change may stay in the session."""
        top = ignored_dir(path)
        if any(self.is_disputed(new) or self.would_overwrite_unasked(new)
               for new in self.new_names(path)):
            return True  # without its new name, the file would be lost
        return not is_selected(path, self.selection) or bool(
            top and related(top, changed_on_host(self.session, self.host) | self.session.raced))

    def results(self, path):
        """The versions that the host may have at a path, once the commit has dealt with it."""
        old, change = self.host.contents.get(path), self.session.changes.get(path)
        own = change.own if change else None
        if covers(".git/refs/ephemeral", path) and self.is_disputed(path):
            return [old, *self.session.view.git.values()]
        if path in self.conflicts and change and not is_git(path):
            # A change that takes a save back is still merged with the host's later edits.
            merged = merges(change, old) if self.conflicts[path] == "reverts" else []
            return {"host": [old], "session": [own, *merged]}.get(self.choice, [])
        if self.is_disputed(path):
            seen = self.session.view.contents.get(path)
            return [old, own, seen] if change or self.choice == "session" else [old]
        if not change:
            return [old]
        if is_checkout(path) and self.git_moved:
            return [old, own]
        # A popped stash lives on in the files, so it stays unless they all arrive.
        if covers(".git/stash", path) and (self.conflicts or self.selection) and not own:
            return [old, own]
        return merges(change, old)

    def must_write(self):
        return any(self.host.contents.get(path) not in self.results(path)
                   for path in self.session.changes if is_selected(path, self.selection))

    def check(self, after):
        """Gives the paths that the commit dealt with."""
        taken = set()
        for path in sorted({*after.contents, *self.host.contents, *self.session.changes}):
            old, new = self.host.contents.get(path), after.contents.get(path)
            is_named = is_selected(path, self.selection)
            if new == old and not is_named:
                continue
            assert is_named or self.goes_along(path), f"{path} was not named"
            results = self.results(path)
            if new in results:
                taken.add(path)
            else:
                assert new == old and self.may_be_left(path), f"{path} is {new}, not in {results}"
                if self.choice == "host" and any(map(self.is_disputed, self.new_names(path))):
                    self.given_up.add(path)
        self.check_tokens(after)
        return taken

    def check_tokens(self, after):
        session = self.session
        may_go = session.removed | session.struck
        if self.choice == "session":
            may_go |= tokens_in(*(version for path, version in self.host.files.items()
                                  if self.is_disputed(path)))
        if self.selection:
            # A file that the session stashed may be named, while the stash stays in the session.
            may_go |= session.view.git_tokens
        if self.choice == "session" and self.is_disputed(".git"):
            may_go |= self.host.staged_tokens
        lost = self.host.tokens - after.tokens - may_go - self.yielded()
        assert not lost, f"the host lost {sorted(lost)}"

    def yielded(self):
        """The session's tokens that the choice of a side gives up."""
        given_up = self.session.view.staged_tokens if self.is_disputed(".git") else set()
        if self.choice != "host":
            return given_up
        return given_up | tokens_in(*(change.own for path, change in self.session.changes.items()
                                      if self.is_disputed(path)))


def check_branch(session, name, tree, before, after):
    """The branch has the session's files and commits, and nothing that the user left unfinished."""
    assert differences(before.everything, after.everything).keys() == {f".git/refs/heads/{name}"}
    for path in session.pending(before):
        if not is_git(path) and not is_ignored(path):
            assert tree.get(path) == as_entry(session.changes[path].own), f"{path} is not on it"
    for path, (old, new) in differences(session.view.head, tree).items():
        is_put_back = any(new == head.get(path) for head in [*session.heads, session.frozen or {}])
        assert is_put_back or new == as_entry(session.view.files.get(path)), f"{path} was {old}"
    leaked = (after.history_tokens - before.history_tokens - session.invented) & tokens_in(
        *before.files.values())
    # An untracked file that was moved over another is not known for the user's.
    leaked -= tokens_in(*(before.files.get(old) for old, new in session.renames()
                          if old not in before.head and new in (session.frozen or before.files)))
    assert not leaked, f"the user's own {sorted(leaked)} are on the branch"


def may_refuse_branch(session, message):
    if "uncommitted edits" in message:
        named = {line.strip() for line in message.splitlines()}
        return bool(named & session.dirt)
    return "nothing new" in message


def changed_since(record, host):
    """The paths that the host changed after a commit, and that have to do with what it wrote."""
    written = differences(record.before.everything, record.after.everything).keys()
    later = differences(record.after.everything, host.everything).keys()
    files = {path for path in later if not is_git(path) and related(path, written)}
    return files | (set(filter(is_git, later)) if any(map(is_git, written)) else set())


def undone(record, host, path):
    """A file that the commit edited, and the host has deleted since, comes back as it was."""
    was_written = record.before.contents.get(path) != record.after.contents.get(path)
    if was_written and path in record.after.files and path not in host.contents:
        return record.before.contents.get(path)
    return merge(*(side.contents.get(path) for side in (record.after, host, record.before)))


def undo_is_contested(record, host):
    """Whether taking a commit back would cost something that the host did since."""
    return any(is_git(path) or (path in host.files and not ignored_dir(path)
                                and (undone(record, host, path) is CONFLICT
                                     or related(path, record.before.files.keys() - {path})))
               for path in changed_since(record, host))


def undo_must_write(record, host):
    return any(host.contents.get(path) == new
               for path, (_, new) in differences(record.before.contents,
                                                 record.after.contents).items())


def check_undo(record, host, after):
    for path in sorted({*after.contents, *host.contents, *record.before.contents}):
        old, new = host.contents.get(path), after.contents.get(path)
        was_rebuilt = is_ignored(path) and related(ignored_dir(path) or path,
                                                   changed_since(record, host))
        # A file of which only the mode was set has no old version to bring back.
        texts = {getattr(side.files.get(path), "data", None)
                 for side in (record.before, record.after)}
        stays_deleted = not old and not new and len(texts) == 1 and None not in texts
        if not (was_rebuilt and new == old) and not stays_deleted:
            assert new == undone(record, host, path), f"{path} is {new} after the undo"
    if host.everything == record.after.everything:
        assert not differences(record.before.everything, after.everything)
    # What the commit brought goes back to the session: its lines, and all that its history holds.
    lost = (host.tokens - after.tokens - (record.after.tokens - record.before.tokens)
            - (record.after.git_tokens - record.before.git_tokens))
    assert not lost, f"the host lost {sorted(lost)}"
