"""A read, an allocation or a git that fails is never taken for an answer.

With one call made to fail, ephemeral either does exactly what it does undisturbed, or stops and
names the cause. Then nothing is lost: a second try, a commit and every undo give what they should.
"""
import hashlib
import itertools
import os
import random
import re
import select
import shutil
import signal
import subprocess
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import pytest

from harness.faults import TRACE_MUTATING, mutating_calls, traced
from harness.processes import PATIENCE, PAUSED, Background, wait_until
from harness.project import command_words
from harness.repository import assert_sound
from harness.sweep_scene import DATES, Scene, steady
from harness.snapshot import Snapshot
from harness.sweep import KINDS, Preload, by_site

SEED = os.environ.get("EPHEMERAL_TEST_SEED", "0")
PARTS = 4
COMMIT = "commit work --allow-sensitive"
SCRIPT = f"""
    {DATES}
    echo more >>src/config; git commit -qm More src/config; echo new >out/b.o; echo more >>~/notes/a
    sed -i 's/^line 18$/session/' live; echo session >contested; rm -r doomed; touch .gitignore
    pause"""
# While SCRIPT is at its pause: one edit to merge, two that conflict, and one that shows inside.
MEANWHILE = """sed -i 's/^line 2$/host/' live; echo host >contested; echo host >doomed/added
    echo host >>untracked"""
WRONG_CAUSES = r"is damaged|there is no session|no such session"


def commit_work(scene):
    scene.ephemeral(*COMMIT.split())


def add_output(scene):
    """Enough for a commit to move it."""
    scene.resume("mkdir out/many; cd out/many; seq 100 | xargs touch; ln 1 linked", "work")


def commit_output(scene):
    add_output(scene)
    commit_work(scene)


def commit_and_disturb_output(scene):
    commit_output(scene)
    scene.host("chmod 700 out/many")


def kill_commit(is_the_call, first=None):
    def prepare(scene):
        if first:
            first(scene)
        start = Snapshot(scene.home)
        traced(scene, [TRACE_MUTATING], *COMMIT.split(), children=False)
        calls = mutating_calls(scene)
        call = next(call for before, call in zip(calls, calls[1:]) if is_the_call(before, call))
        start.restore()
        traced(scene, [f"inject={call.name}:signal=KILL:when={call.number}"], *COMMIT.split(),
               children=False, status=-9)
        assert os.listdir(scene.state / "pending") == ["work"]
    return prepare


def renames(call, name):
    return call.name.startswith("rename") and f'"{name}"' in call.text


@dataclass
class Case:
    words: str
    shows: str  # a pattern for what it prints when undisturbed
    session: str = "work"
    status: int = 0
    prepare: Callable = None
    script: str = None
    beside: str = None  # a script that "work" is running meanwhile, up to its pause
    forgets: bool = False  # whether it is asked to remove an undo record
    crucial: str = None  # a file at which every call is tried, not only one for each site
    may_omit: str = None  # a pattern for what it may leave out, if it names the cause


# A site that several cases reach is swept in the first of them, so the quick ones come first.
CASES = {
    "list": Case("list --all", "bystander", may_omit=r" main| \d+ files( [-+]\d+)*"),
    "gc": Case("gc", "^$"),
    "status-json": Case("status work --json", '"renamed"'),
    "status": Case("status work", "merged with"),
    "diff": Case("diff work", r"\+session", crucial="merged"),
    "export": Case("export work -o ../../../exports/work.tar.zst", "work.tar.zst"),
    "commit-key": Case("commit bystander", "looks like an AWS", session="bystander", status=123,
                       prepare=Scene.add_secrets_hook, crucial="config"),
    "gc-expired": Case("gc --undo-age 0s", "removed done", forgets=True),
    "discard": Case("discard work", "discarded"),
    "discard-forget": Case("discard done --forget", "done", forgets=True),
    "discard-part": Case("discard work -- src remade", ""),
    "commit": Case(COMMIT, "committed"),
    "commit-part": Case("commit work -- src merged remade", "committed"),
    "commit-branch": Case("commit work --branch taken", "is on branch"),
    "commit-running": Case(COMMIT, "is still running", beside="echo new >fresh; pause"),
    "checkpoint": Case("checkpoint work", "^2$"),
    "log": Case("log work", "@1"),
    "diff-checkpoint": Case("diff work@1 work", r"\+session"),
    "fork": Case("fork work@1 --name new", "is a fork", session="new"),
    "rewind": Case("rewind work@1", "is back at"),
    "rewind-part": Case("rewind work@1 -- src remade", "are back at"),
    "undo": Case("undo work", "is undone", prepare=commit_work),
    "undo-part": Case("undo work", "is undone"),
    "roll-back": Case("list", "rolled back",
                      prepare=kill_commit(lambda _, call: renames(call, "tagged"))),
    "finish": Case("list", "was finished",
                   prepare=kill_commit(lambda before, _: renames(before, "applied"))),
    "commit-move": Case(COMMIT, "committed", prepare=add_output),
    "undo-move": Case("undo work", "is undone", prepare=commit_output),
    "undo-copy-back": Case("undo work", "is undone", prepare=commit_and_disturb_output),
    "roll-back-move": Case("list", "rolled back", prepare=kill_commit(
        lambda _, call: renames(call, "tagged"), add_output)),
    "run": Case("run --name new --cow ~/notes", "merged with", session="new", script=SCRIPT),
    "run-from": Case("run --name new --from side touch fresh", "is kept", session="new"),
    "resume": Case("resume work", "merged with", script=SCRIPT),
    "import": Case("import ../../../work.tar.zst --name new", "is kept", session="new"),
}


def assert_same(what, seen, expected):
    different = [f"{key}: {seen.get(key)!r:.400}, not {expected.get(key)!r:.400}"
                 for key in sorted({*seen, *expected}) if seen.get(key) != expected.get(key)]
    if different:
        raise AssertionError(f"{what} differs:\n" + "\n".join(different[:6]))


def conflicts(review):
    return {path for path, change in review.items() if path != "notices" and change["conflict"]}


def reaches_pause(run):
    if not select.select([run.process.stdout], [], [], PATIENCE)[0]:
        raise subprocess.TimeoutExpired(run.process.args, PATIENCE)
    run.out = run.process.stdout.readline()
    return run.out == PAUSED


def kill_with_descendants(pid):
    """A sandbox that hangs while it is set up does not notice the end of its parent."""
    with suppress(OSError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            kill_with_descendants(int(child))
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


class Rehearsal:
    """A case, with the calls that it makes and all that follows from it when nothing fails."""

    def __init__(self, scene, preload, case):
        self.scene, self.preload, self.case = scene, preload, case
        self.start = scene.start_state
        if case.prepare:
            self.start.restore()
            case.prepare(scene)
            self.start = Snapshot(scene.home)
        self.start.restore()
        self.host_before = scene.host_state()
        self.result = self.perform(preload.variables()).expect(case.status)
        assert re.search(case.shows, self.result.out + self.result.err)
        self.sites = by_site(preload.logged())
        self.only_reads = self.start.is_untouched()
        self.look, self.review = self.observe()
        self.committed = self.commit(self.review)
        self.undone = self.undo_all()
        if not case.forgets:
            assert scene.tree() == scene.tree_without_sessions(MEANWHILE if case.script else "")
            assert (scene.home / "notes/a").read_text() == "old\n"

    def await_recorder(self, patience):
        """What the host edits before the recorder has looked is a conflict, and of another kind."""
        session = self.scene.state / "sessions" / self.case.session
        deadline = time.monotonic() + patience

        def has_logged(log, name):
            path = session / log
            return path.exists() and f"/{name}\0".encode() in path.read_bytes()

        wait_until(lambda: time.monotonic() > deadline or (
            has_logged("seen", "live") and has_logged("seen", "contested")
            and has_logged("listings", "doomed")))

    def perform(self, variables, spares_recorder=True):
        if not self.case.beside:
            return self.perform_alone(variables, spares_recorder)
        scene = self.scene
        argv = [scene.program, "resume", "work", "--keep", "--", *command_words(self.case.beside)]
        with closing(Background(argv, env=scene.env, cwd=scene.cwd)) as run:
            run.await_pause()
            result = self.perform_alone(variables, spares_recorder)
            run.finish()
        return result

    def perform_alone(self, variables, spares_recorder):
        scene, exports = self.scene, self.scene.root / "exports"
        shutil.rmtree(exports, ignore_errors=True)
        exports.mkdir()
        argv = [scene.program, *self.case.words.split()]
        if self.case.script:
            argv += ["--", *command_words(self.case.script)]
        with closing(Background(argv, env={**scene.env, **variables}, cwd=scene.cwd)) as run:
            try:
                if self.case.script and reaches_pause(run):
                    self.await_recorder(PATIENCE if spares_recorder else 0.2)
                    scene.host(MEANWHILE)
                result = run.finish(status=None)
            except subprocess.TimeoutExpired:
                kill_with_descendants(run.pid)
                raise
        for path in exports.iterdir():
            result.out += f"wrote {path.name} {hashlib.sha256(path.read_bytes()).hexdigest()}\n"
        result.out, result.err = steady(result.out), steady(result.err)
        return result

    def observe(self):
        look = self.scene.look()
        is_kept = look["sessions"].get(self.case.session) == "kept"
        return look, self.scene.review(self.case.session) if is_kept else {}

    def commit(self, review):
        if len(review) < 2:
            return {}
        result = self.scene.commit(self.case.session, allow_sensitive=True, on_conflict="host",
                                   on_rejected="both", status=self.case.status)
        return {"said": result.err, **self.scene.host_state()}

    def undo_all(self):
        count = 0
        while (last := self.scene.undo(status=(0, 125))).status == 0:
            count += 1
        assert_sound(self.scene)
        return {"undos": count, "said": last.err, **self.scene.host_state()}

    def check_success(self, result, fault):
        """A warning that names the fault may be added."""
        said, printed, usual = result.err.splitlines(), result.out, self.result.out
        if re.search(fault.cause, result.err):
            said = [line for line in said if line in self.result.err.splitlines()]
            if self.case.may_omit:
                printed, usual = (re.sub(self.case.may_omit, "", out) for out in (printed, usual))
        for what, seen, expected in (("stdout", printed.splitlines(), usual),
                                     ("stderr", said, self.result.err)):
            expected = expected.splitlines()
            assert_same(what, dict.fromkeys(seen, "there"), dict.fromkeys(expected, "there"))
            assert seen == expected, f"{what} is in another order"

    def check_false_conflicts(self, review):
        """Without what the watcher or the recorder saw, a commit has to be more careful."""
        assert conflicts(review) >= conflicts(self.review), "a true conflict is missed"
        assert review.keys() >= self.review.keys(), "a change is missing"
        rest = review.keys() - conflicts(review)
        assert_same("the session", {path: review[path] for path in rest},
                    {path: self.review.get(path) for path in rest})
        self.scene.commit(self.case.session, allow_sensitive=True, status=123)
        assert_same("the host after a refused commit", self.scene.look(), self.look)

    def drop_empty_session(self, state):
        """Without memory it ends on the spot, as if killed, and may leave the session it began."""
        look, review = state
        if self.case.session in look["sessions"]:
            assert not self.scene.changes(self.case.session), review
            self.scene.discard(self.case.session, forget=True)

    def recover(self, result):
        """Does what a user does after a failure, and gives the state that follows."""
        state = self.observe()
        has_run = PAUSED.decode() in result.out
        host = {key: state[0].get(key) for key in self.scene.host_state()}
        is_old = host == self.host_before
        if not is_old:
            assert_same("the host, neither old nor new,", host,
                        {key: self.look.get(key) for key in host})
            assert not re.search("nothing was (committed|undone)", result.err), "but it was"
        if has_run or state == (self.look, self.review):
            return state
        if self.case.session == "new" and "ephemeral: out of memory" in result.err:
            self.drop_empty_session(state)
        again = self.perform({}).expect(self.case.status)
        assert again.out == self.result.out, "the second try prints something else"
        return self.observe()

    def check(self, result, call, fault):
        has_failed = result.status in (123, 125) and result != self.result
        if has_failed:
            assert re.search(fault.cause, result.err), "the message does not name the cause"
            assert not re.search(WRONG_CAUSES, result.err), "the message names another cause"
            assert "wrote " not in result.out or result.out == self.result.out, (
                "a wrong file is left")
        else:
            assert result.status == self.case.status, "the status is wrong"
        if self.start.is_untouched() and (has_failed or self.only_reads):
            return None if has_failed else self.check_success(result, fault)

        look, review = self.recover(result) if has_failed else self.observe()
        assert_same("the host or the list", look, self.look)
        if call.is_in_background and review != self.review:
            self.check_false_conflicts(review)
            return assert_same("the host after every undo", {**self.undo_all(), "undos": 0},
                               {**self.undone, "undos": 0})
        assert_same("the session", review, self.review)
        assert_same("the host after a commit", self.commit(review), self.committed)
        assert_same("the host after every undo", self.undo_all(), self.undone)
        return None if has_failed else self.check_success(result, fault)

    def disturb(self, call, fault):
        """Gives whether the call came, and what went wrong, if anything."""
        self.start.restore()
        result = None
        try:
            result = self.perform(self.preload.variables(call, fault), not call.is_in_background)
            for crash in self.preload.logged():
                assert crash.name != "crash", str(crash)
            self.scene.assert_no_sanitizer_report()
            self.check(result, call, fault)
        except (AssertionError, subprocess.TimeoutExpired) as error:
            said = result and f"status {result.status}: {result.err[-300:]}"
            reason = str(error).split("\nassert ")[0]
            hit = next(iter(self.preload.logged()), f"(it never came) {call}")
            return True, f"{fault.name} at {hit}\n  {reason[:1500]}\n  {said}"
        return bool(self.preload.logged()), None


class Rehearsals(dict):
    def __init__(self, scene):
        self.scene, self.preload = scene, Preload(scene.root)

    def __missing__(self, name):
        self[name] = Rehearsal(self.scene, self.preload, CASES[name])
        return self[name]


@pytest.fixture(scope="session")
def rehearsals():
    with closing(Scene()) as scene:
        yield Rehearsals(scene)


def sweep(rehearsal, calls, chance):
    outcomes = [rehearsal.disturb(call, chance.choice(call.faults(rehearsal.scene.state)))
                for call in calls]
    wrong = [complaint for _, complaint in outcomes if complaint]
    if wrong:
        pytest.fail(f"{len(wrong)} of {len(calls)} faults\n\n" + "\n\n".join(wrong), pytrace=False)
    # What the processes beside a run get to see depends on timing, so a few calls may not come.
    assert not calls or sum(came for came, _ in outcomes) >= max(1, len(calls) // 2)


def one_for_each_site(rehearsal, chance, covered=()):
    return [chance.choice(calls) for site, calls in sorted(rehearsal.sites.items())
            if site not in covered and calls[0].kind in KINDS]


@pytest.mark.parametrize("name", CASES)
def test_a_fault_at_some_calls_changes_nothing_or_is_named(rehearsals, name):
    chance = random.Random(SEED + name)
    calls = one_for_each_site(rehearsals[name], chance)
    chance.shuffle(calls)
    assert {"read", *KINDS[2:]} <= {call.kind for call in calls}
    sweep(rehearsals[name], list({call.kind: call for call in calls}.values()), chance)


@pytest.mark.full
@pytest.mark.parametrize("part", range(PARTS))
@pytest.mark.parametrize("name", CASES)
def test_a_fault_at_any_call_changes_nothing_or_is_named(rehearsals, name, part):
    case, rehearsal = CASES[name], rehearsals[name]
    chance = random.Random(SEED + name)
    earlier = itertools.takewhile(name.__ne__, CASES)
    calls = one_for_each_site(rehearsal, chance,
                              {site for other in earlier for site in rehearsals[other].sites})
    calls += [call for site in rehearsal.sites.values() for call in site
              if os.path.basename(call.path) == case.crucial]
    # Each worker has a rehearsal of its own, whose calls differ a little from the others'.
    sweep(rehearsal, [call for call in calls
                      if random.Random(str(call.site)).randrange(PARTS) == part], chance)
