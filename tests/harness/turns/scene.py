"""Takes one random step after another, prints it as a command, and has the oracle judge it."""
import collections
import random
import shlex

from .. import trees
from ..faults import traced_argv
from ..processes import has_noted_all, wait_until
from ..project import flags
from ..repository import assert_sound
from . import oracle
from .model import Record, Session, is_selected
from .scripts import KINDS, Scripts
from .sides import Directory, Inside
from .snapshot import covers, differences, ignored_dir, is_git, read_tree, related, tokens_in
from .waiting import MAY_REFUSE, SKIPPED, Step, waits

KILLED = -9
REFUSED = 123
# The calls at which ephemeral is killed, each with the highest number of it that is drawn.
KILL_POINTS = [("?renameat,renameat2", 6), ("renameat2", 3), ("?renameat,renameat2", 2),
               ("fsync", 8), ("unlinkat", 6), ("mkdirat", 4)]
# Whichever of these comes first after a kill must put things in order.
FIRST_AFTER_KILL = [["list"], ["gc"], ["--discard", "true"]]


def draw(generator, weights):
    return generator.choices(list(weights), list(weights.values()))[0]


class Scene:
    def __init__(self, project, seed):
        self.project = project
        self.random = random.Random(seed)
        self.scripts = Scripts(self.random)
        self.sessions, self.records = [], []
        self.counts = collections.Counter()
        self.weights = {
            self.session_step: 32, self.host_step: self.random.choice([10, 25, 35]),
            self.both_edit: 6, self.end_run: 8, self.kill_run: 2, self.doomed_run: 2,
            self.commit_all: 8, self.commit_some: 7, self.undo: 8, self.commit_to_branch: 3,
            self.commit_running: 7, self.discard_some: 3, self.discard_all: 1}
        if self.random.random() < 0.25:
            print("# the state directory is on another filesystem")
            project.move_state_to_another_filesystem()
        script = self.scripts.lived_in()
        print(script)
        project.host(script)
        self.host = Directory(project, project.workspace)
        self.host.look()

    def play(self, count):
        """A step gives False if it could not be taken, and is then not counted."""
        while self.counts["steps"] < count:
            if draw(self.random, self.weights)() is not False:
                self.counts["steps"] += 1
        for session in self.running():
            self.leave(session)
        for session in self.open():
            self.enter(session)
            self.commit(session, [], self.random.choice(["host", "session"]))
        assert_sound(self.project)

    def open(self):
        return [session for session in self.sessions if session.is_open]

    def running(self):
        return [session for session in self.sessions if session.inside]

    def pick(self, sessions):
        return self.random.choice(sessions) if sessions else None

    def is_skipped(self, step):
        reason = waits(SKIPPED, self, step)
        if reason:
            self.counts[f"skipped: {reason}"] += 1
        return bool(reason)

    def assert_may_refuse(self, step, message):
        reason = waits(MAY_REFUSE, self, step)
        assert reason, message
        self.counts[f"refused: {reason}"] += 1

    def assert_host_unchanged(self):
        before = self.host.now
        assert not differences(before.everything, self.host.look().everything)

    def tell_sessions(self, before, but=None):
        for session in self.sessions:
            if session is not but:
                session.note_host_step(before, self.host.now)
        if before.git != self.host.now.git:
            wait_until(lambda: all(has_noted_all(session.inside.process.pid)
                                   for session in self.running()))

    # Scripts

    def run_script(self, side, script):
        before = side.now
        for line in side.shell(script).splitlines():
            print(f"#   {line}")
        return before, side.look()

    def run_directly(self, session, script, before, after):
        """The direct run goes on while each script does there what it did on its own side."""
        if not session.direct:
            return
        old = session.direct.now
        session.direct.shell(script)
        new = session.direct.look()
        if old.everything == before.everything and not session.raced:
            assert not differences(new.everything, after.everything), "unlike the direct run"
        if differences(old.everything, new.everything) != differences(before.everything,
                                                                      after.everything):
            self.end_direct_run(session)

    def end_direct_run(self, session):
        if session.direct:
            session.direct.process.close()
        session.direct = None

    def host_step(self):
        kind = draw(self.random, KINDS)
        if self.is_skipped(Step(kind)):
            return False
        return self.on_host(kind, self.scripts.draw(kind, self.host.now))

    def on_host(self, kind, script):
        print(f"host: {script}")
        self.counts[f"host {kind}"] += 1
        before, after = self.run_script(self.host, script)
        self.tell_sessions(before)
        for session in self.sessions:
            if kind in ("edit", "delete"):
                for old, new in differences(before.files, after.files).values():
                    session.struck |= tokens_in(old) - tokens_in(new)
            if session.is_open:
                self.run_directly(session, script, before, after)
            else:
                self.end_direct_run(session)

    def session_step(self, session=None):
        session = session or self.next_session()
        kind = draw(self.random, KINDS)
        if self.is_skipped(Step(kind, session)):
            return False
        self.enter(session)
        return self.in_session(session, kind, self.scripts.draw(kind, session.view))

    def in_session(self, session, kind, script):
        print(f"{session.name}: {script}")
        self.counts[f"session {kind}"] += 1
        before, after = self.run_script(session.inside, script)
        session.note_own_step(before, after, self.host.now)
        self.run_directly(session, script, before, after)
        self.assert_host_unchanged()

    def both_edit(self):
        """By chance alone, edits that merge would be rare."""
        session = self.next_session()
        if self.is_skipped(Step("edit", session)):
            return False
        self.enter(session)
        path = self.scripts.old_path(session.view, "file")
        self.in_session(session, "edit", self.scripts.edit_of(path))
        if self.random.random() < 0.7:
            self.leave(session)
        self.on_host("edit", self.scripts.edit_of(path))

    # Runs

    def next_session(self):
        """Now and then there are two, and the commits of each are host edits to the other."""
        if not self.open() or (len(self.open()) == 1 and self.random.random() < 0.04):
            self.sessions.append(Session(f"s{len(self.sessions):03}"))
        return self.pick(self.open())

    def argv(self, words, is_doomed):
        if not is_doomed:
            print(shlex.join(["ephemeral", *words]))
            return [self.project.program, *words]
        calls, most = self.random.choice(KILL_POINTS)
        fault = f"inject={calls}:signal=KILL:when={self.random.randint(1, most)}"
        print(shlex.join(["strace", "-e", fault, "ephemeral", *words]))
        return traced_argv(self.project, [f"trace={calls}", fault], *words, children=False)

    def start_run(self, session, is_doomed=False):
        """Gives the process, which may not have reached its shell yet."""
        words = ["resume", session.name] if session.runs else ["--name", session.name]
        if not session.runs and self.random.random() < 0.3:
            ref = self.random.choice(["main", "topic"])
            session.frozen = read_tree(self.host.shell, ref)
            self.counts["run --from"] += 1
            words += ["--from", ref]
        elif not session.runs:
            copy = self.project.root / f"direct-{session.name}"
            trees.copy(self.project.workspace, copy)
            session.direct = Directory(self.project, copy)
            session.direct.look()
            session.is_watched = self.random.random() < 0.75
        words += flags({"no_watch": not session.is_watched})
        session.view = session.view or self.host.now
        session.begin_run(self.host.now, session.is_watched)
        return self.project.background(*self.argv([*words, "--keep", "--"], is_doomed),
                                       *Inside.command(self.project, session.name))

    def enter(self, session):
        """Has the session running, and checks what it sees."""
        if not session.inside:
            session.inside = Inside(self.project, session.name,
                                    self.start_run(session).await_pause())

        def wrongly_shown():
            return session.wrongly_shown(session.inside.look(), self.host.now)

        if session.inside.now and session.is_watched:
            # A directory that the host removed lists as empty until the overlay is refreshed.
            if session.view.tree.keys() - session.view.files.keys() - self.host.now.tree.keys():
                wait_until(lambda: has_noted_all(session.inside.process.pid))
            wait_until(lambda: not wrongly_shown(), wrongly_shown)
        else:
            wrong = wrongly_shown()
            assert not wrong, f"{session.name} sees other files than it should: {wrong}"
        session.note_view(session.inside.now, self.host.now)
        lost = session.written - session.view.tokens
        assert not lost, f"{session.name} lost {sorted(lost)}"

    def note_state(self, session):
        """A session may only be gone if it has nothing left to give."""
        def state():
            return self.project.sessions(all=True).get(session.name, "gone")

        now = wait_until(lambda: (found := state()) != "running" and found)
        session.is_open = now not in ("committed", "gone")
        if not session.is_open:
            print(f"# {session.name} is {now}")
            assert not session.pending(self.host.now)
            assert not session.written - self.host.now.tokens

    def leave(self, session, status=0):
        if session.inside:
            print(f"{session.name}: exit")
            session.is_settled = session.inside.process.finish(status).status == 0
            self.counts["killed run"] += not session.is_settled
            session.inside = None
            self.assert_host_unchanged()
            self.note_state(session)

    def end_run(self):
        session = self.pick(self.running())
        return self.leave(session) if session else False

    def kill_run(self):
        session = self.pick(self.running())
        if not session:
            return False
        print(f"# the run of {session.name} is killed")
        self.counts["killed run"] += 1
        session.inside.kill()
        session.inside = None
        self.assert_host_unchanged()

    def doomed_run(self):
        """One script, in a run that is killed at some call before or after it."""
        session = self.next_session()
        if session.inside:
            return False
        process = self.start_run(session, is_doomed=True)
        if Inside.is_reached_by(process):
            session.inside = Inside(self.project, session.name, process)
            self.session_step(session)
            self.leave(session, (0, KILLED))
        else:
            process.finish(KILLED)
            self.counts["killed run"] += 1
            self.assert_host_unchanged()
            self.note_state(session)

    # Verbs

    def transact(self, words, may_be_killed):
        """Runs a commit or an undo, and gives its result. If killed, it was all or nothing."""
        is_doomed = self.random.random() < 0.35 and may_be_killed
        result = self.project.host(self.argv(words, is_doomed),
                                   status=(0, REFUSED, KILLED) if is_doomed else (0, REFUSED))
        print("".join(f"#   {line}\n" for line in result.err.splitlines()), end="")
        if result.status == KILLED:
            self.counts[f"killed {words[0]}"] += 1
            self.project.host(self.argv(self.random.choice(FIRST_AFTER_KILL), False))
            # What came and went on the host leaves no trace in a snapshot to wait for.
            wait_until(lambda: all(has_noted_all(session.inside.process.pid)
                                   for session in self.running() if session.is_watched))
        if result.status == REFUSED:
            self.counts[f"refused {words[0]}"] += 1
            self.assert_host_unchanged()
        assert_sound(self.project)
        return result

    def kept_session(self):
        session = self.pick([session for session in self.open() if session.runs])
        if session:
            self.leave(session)
        if session and session.is_open and not session.is_settled:
            self.note_state(session)
        return session if session and session.is_open else None

    def listed(self, session):
        """The paths that its status names. A session that was committed whole has none."""
        if session.name not in self.project.sessions():
            return set()
        return {change[key] for change in self.project.status(session.name)["changes"]
                for key in ("path", "from") if key in change}

    def draw_selection(self, session):
        """Changed paths, or directories above them. git's state only goes as a whole."""
        listed = self.project.status(session.name)["changes"]
        paths = sorted({".git" if is_git(change[key]) else change[key]
                        for change in listed for key in ("path", "from") if key in change})
        drawn = self.random.sample(paths, min(len(paths), self.random.randint(1, 2)))
        return sorted({path.split("/")[0] if self.random.random() < 0.3 else path
                       for path in drawn})

    def commit_all(self):
        session = self.kept_session()
        return self.commit(session, [], self.draw_choice()) if session else False

    def commit_some(self):
        session = self.kept_session()
        selection = session and self.draw_selection(session)
        if not selection or self.is_skipped(Step("commit", session, selection)):
            return False
        return self.commit(session, selection, self.draw_choice())

    def commit_running(self):
        session = self.pick(self.running())
        if not session or self.is_skipped(Step("look", session)):
            return False
        self.enter(session)
        selection = self.draw_selection(session) if self.random.random() < 0.3 else []
        if not self.listed(session) or self.is_skipped(Step("commit", session, selection)):
            return False
        self.counts["commit of a running session"] += 1
        return self.commit(session, selection, self.draw_choice(), ends_run=False)

    def draw_choice(self):
        return self.random.choice([None, None, "host", "session"])

    def justified_conflicts(self, session):
        conflicts = {change[key]: change["conflict_reason"]
                     for change in self.project.status(session.name)["changes"]
                     for key in ("path", "from") if change["conflict"] and key in change}
        for path, reason in conflicts.items():
            print(f"# conflict: {path}, {reason}")
            self.counts[f"conflict {reason}"] += 1
            if ignored_dir(path) or not oracle.is_contested(session, self.host.now, path, reason):
                self.assert_may_refuse(Step("conflict", session, [path]),
                                       f"{path} is no conflict ({reason})")
        return conflicts

    def commit(self, session, selection, choice, ends_run=True):
        if ends_run:
            self.leave(session)
        if not session.is_open:
            return False
        before = self.host.now
        conflicts = self.justified_conflicts(session)
        commit = oracle.Commit(session, before, selection, choice, conflicts)
        words = ["commit", session.name, *flags({"on_conflict": choice or False}),
                 "--on-rejected", "both",
                 *(["--", *selection] if selection else [])]
        # Only by the host can a killed commit be told from a finished one.
        result = self.transact(words, may_be_killed=commit.must_write())
        if result.status == REFUSED:
            assert not choice and any(is_selected(path, selection) or commit.goes_along(path)
                                      for path in conflicts), result.err
            return
        after = self.host.look()
        if result.status == KILLED and after.everything == before.everything:
            self.tell_sessions(before, but=session)
            return
        if "nothing was left to commit" in result.err:
            assert after.everything == before.everything
            commit.check(after)
            return
        self.counts["partial commit" if selection else "commit"] += 1
        yielded = commit.yielded()
        taken = commit.check(after)
        if choice == "host":
            taken -= conflicts.keys() & self.listed(session)  # a session that goes on keeps them
        if not ends_run:
            session.note_shared_changes(before)
        changes = session.forget(taken)
        if commit.given_up:
            changes |= session.forget(commit.given_up - self.listed(session))
        delivered = session.written & (after.tokens | yielded)
        session.written -= delivered
        self.records.append(Record(session, selection, session.runs, before, after, changes,
                                   delivered, not ends_run))
        self.after_transaction(session, before)
        if conflicts:
            self.end_direct_run(session)
        if session.direct and not session.is_open:
            self.counts["commit compared with the direct run"] += 1
            assert not differences(session.direct.now.everything, after.everything)

    def commit_to_branch(self):
        """The session then gets its work back by an undo, or is dropped."""
        session = self.kept_session()
        if not session:
            return False
        self.enter(session)
        self.leave(session)
        before, name = self.host.now, f"b{self.counts['steps']}"
        result = self.transact(["commit", session.name, "--branch", name, "--on-rejected", "both"],
                               may_be_killed=True)
        after = self.host.look()
        if result.status == REFUSED:
            assert oracle.may_refuse_branch(session, result.err), result.err
        if result.status != 0 and after.everything == before.everything:
            return
        self.counts["commit --branch"] += 1
        oracle.check_branch(session, name, read_tree(self.host.shell, name), before, after)
        if self.random.random() < 0.7:
            self.transact(["undo", session.name], may_be_killed=False)
            assert self.host.look().everything == before.everything
            return
        self.tell_sessions(before, but=session)
        for other in self.sessions:
            self.end_direct_run(other)
        if session.name in self.project.sessions():
            self.project.host(self.argv(["discard", session.name], False))
        self.forget_session(session)

    def after_transaction(self, session, before):
        self.tell_sessions(before, but=session)
        for other in self.sessions:
            if other is not session:
                self.end_direct_run(other)
        if session.inside:
            wait_until(lambda: has_noted_all(session.inside.process.pid))
        else:
            self.note_state(session)

    def undo(self):
        if not self.records:
            return False
        record = self.records[-1]
        session, before = record.session, self.host.now
        step = Step("undo", session, record=record)
        if self.is_skipped(step) or (not session.is_open and len(self.open()) > 1):
            return False
        if record.runs != session.runs or not record.was_running or self.random.random() < 0.4:
            self.leave(session)
        self.counts["undo in a running session"] += bool(session.inside)
        result = self.transact(["undo", session.name], oracle.undo_must_write(record, before))
        if result.status == REFUSED:
            if not oracle.undo_is_contested(record, before):
                self.assert_may_refuse(step, result.err)
            return
        after = self.host.look()
        if result.status == KILLED and after.everything == before.everything:
            self.tell_sessions(before, but=session)
            return
        self.counts["undo"] += 1
        oracle.check_undo(record, before, after)
        # A session that ran on has followed the host's later changes to what it gave. One that went
        # on after its commit is about to, in an ignored directory that the undo left alone.
        followed = oracle.changed_since(record, before)
        if record.runs == session.runs:
            went_on = record.selection or record.was_running
            tops = {ignored_dir(path) for path in followed if went_on}
            followed = {path for path in record.changes if ignored_dir(path) in tops - {None}}
        for path in followed & record.changes.keys() - self.listed(session):
            record.delivered.difference_update(tokens_in(record.changes.pop(path).own))
        session.take_back(self.records.pop())
        if before.everything != record.after.everything:
            self.end_direct_run(session)
        self.after_transaction(session, before)

    def discard_some(self):
        session = self.kept_session()
        selection = session and self.draw_selection(session)
        if not selection:
            return False
        # Nothing can come back below what is now a file.
        selection = [min(related(path, session.view.files) | {path}, key=len) for path in selection]
        selection += sorted({above for old, new in session.renames() if is_selected(new, selection)
                             for above in session.view.files if covers(above, old)
                             and above != old})
        if self.is_skipped(Step("discard", session, selection)):
            return False
        self.counts["partial discard"] += 1
        self.project.host(self.argv(["discard", session.name, "--", *selection], False))
        self.assert_host_unchanged()
        named = [path for path in session.changes if is_selected(path, selection)]
        dropped = session.forget([*named, *self.restored_old_names(session, named)])
        session.written -= tokens_in(*(change.own for change in dropped.values()))
        session.removed -= tokens_in(*(change.bases[0] for change in dropped.values()))
        # What was committed from these paths earlier is no longer the session's to get back.
        for record in self.records:
            for path in dropped.keys() & record.changes.keys() if record.session is session else ():
                record.delivered.difference_update(tokens_in(record.changes.pop(path).own))
        if ".git" in selection:
            only_in_git = session.view.git_tokens - tokens_in(*session.view.files.values())
            session.written -= only_in_git
            session.removed |= only_in_git
            session.touched -= set(filter(is_git, session.touched))
        self.end_direct_run(session)
        self.note_state(session)

    def restored_old_names(self, session, discarded):
        """A file that was only renamed must come back. One that was edited too, may."""
        listed = self.listed(session)
        pairs = [(old, new) for old, new in session.renames()
                 if new in discarded and not session.changes[old].own]
        for old, new in pairs:
            versions = {*session.changes[old].bases, self.host.now.contents.get(old)}
            is_plain = new not in self.host.now.contents and not is_git(old) and not is_git(new)
            if is_plain and versions == {session.changes[new].own} and not ignored_dir(new):
                assert old not in listed, f"{old} is still deleted, and {new} is gone"
        return [old for old, _ in pairs if old not in listed and old in self.host.now.contents]

    def discard_all(self):
        session = self.kept_session()
        if not session:
            return False
        self.counts["discard"] += 1
        self.project.host(self.argv(["discard", session.name], False))
        self.assert_host_unchanged()
        self.forget_session(session)

    def forget_session(self, session):
        self.records = [record for record in self.records if record.session is not session]
        self.end_direct_run(session)
        session.is_open = False
