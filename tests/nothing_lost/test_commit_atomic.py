"""A commit or an undo happens whole or not at all, whatever befalls it."""
import random
import re
from contextlib import closing

import pytest

from harness import trees
from harness.faults import (NO_EXCHANGE, TRACE_MUTATING, mutating_calls, trace, traced,
                            traced_argv)
from harness.places import ELSEWHERE, in_namespace
from harness.processes import wait_until
from harness.project import Project
from harness.repository import assert_sound
from harness.trees import Link

DATE = "2020-01-01T00:00:00Z"
MIXED = f"""
    export GIT_AUTHOR_DATE={DATE} GIT_COMMITTER_DATE={DATE}
    seq 5000 >edited; echo new >d/added; rm deleted; chmod 755 mode; chmod 750 d
    rm -r tree to-file to-dir; echo new >to-file; mkdir -p to-dir new/deep; echo new >new/deep/a
    ln -sfn d link; git add -A; git commit -qm Mixed; git tag v1; echo new >~/notes/a"""
PACKAGES = "; mkdir -p new/node_modules/a; (cd new/node_modules/a; seq 100 | xargs touch)"
SETTINGS = ["one filesystem", "state elsewhere", "no exchange", "moved directory"]
FAULTS = ["signal=KILL", "error=ENOSPC", "error=EIO", "error=EACCES"]
SAMPLE = 6


class Scene(Project):
    """A mixed session, one step before the verb that is to be disturbed."""

    def __init__(self, verb, setting):
        super().__init__()
        self.action = verb
        self.standing_faults = [NO_EXCHANGE] if setting == "no exchange" else []
        if setting == "state elsewhere":
            self.move_state_to_another_filesystem()
        self.env.update(GIT_AUTHOR_DATE=DATE, GIT_COMMITTER_DATE=DATE)
        self.write_home({"notes/a": "old\n"})
        self.git_init({name: f"old {name}\n" for name in (
            "edited", "deleted", "mode", "d/stays", "tree/a", "tree/sub/b", "to-file/a", "to-dir")
        } | {"link": Link("edited")})
        self.uncommitted = self.snapshot()
        self.run(MIXED + PACKAGES * (setting == "moved directory"), cow="~/notes", name="s")
        if verb == "undo":
            self.act("commit", "s")

    def act(self, *words, faults=(), status=0):
        if not faults and not self.standing_faults:
            return self.ephemeral(*words, status=status)
        return traced(self, [TRACE_MUTATING, *self.standing_faults, *faults], *words,
                      children=False, status=status)

    def snapshot(self):
        return {"tree": self.tree(), "notes": trees.read(self.home / "notes"),
                "git": self.host("git show-ref --head; git ls-files --stage").out,
                "litter": [path.name for path in [*self.home.glob("*"), *self.home.glob("src/*"),
                                                  *self.workspace.glob(".git/**/*")]
                           if re.search(r"ephemeral|\.lock$", path.name)]}


def rehearse(verb, setting):
    """Gives the calls of an undisturbed run, and the host before and after it."""
    with closing(Scene(verb, setting)) as scene:
        before = scene.snapshot()
        scene.act(verb, "s", faults=[TRACE_MUTATING])
        after = scene.snapshot()
        if verb == "commit":
            trees.write(scene.root / "twin", {"notes": None})
            assert after["tree"] == scene.tree_after_direct_run()
        else:
            assert after == scene.uncommitted
        calls = mutating_calls(scene)
        assert [call for call in calls if call.name.startswith("rename") and "edited" in call.text]
        assert (setting == "moved directory") == any(
            re.match(r'rename.*"node_modules".*"node_modules"', call.text) for call in calls)
        return calls, before, after


def disturb(scene, call, fault, before, after):
    result = scene.act(scene.action, "s", faults=[f"inject={call.name}:{fault}:when={call.number}"],
                       status=(0, -9) if fault == "signal=KILL" else (0, 123, 125))
    hit = "killed by SIGKILL" in trace(scene) or re.search(
        rf"(?m)^{call.name}\(.*\(INJECTED\)$", trace(scene))
    assert result.status == 0 or hit
    for name in ("edited", "link", "d/stays"):
        assert scene.tree().get(name) in (before["tree"][name], after["tree"][name])

    scene.act("list")
    done = scene.snapshot() == after
    assert done or (scene.snapshot() == before and result.status != 0)
    committed = done == (scene.action == "commit")
    assert scene.sessions(all=True) == {"s": "committed" if committed else "kept"}
    assert_sound(scene)

    # Whichever side it came to rest on, the way to the other is open.
    scene.act("undo" if committed else "commit", "s")
    assert scene.snapshot() == (before if done else after)
    return bool(hit)


def sweep(verb, setting, faults, choose):
    calls, before, after = rehearse(verb, setting)
    hits = []
    for index, call in choose(list(enumerate(calls))):
        fault = faults[index % len(faults)]
        print(f"{fault} at {call}")
        with closing(Scene(verb, setting)) as scene:
            hits.append(disturb(scene, call, fault, before, after))
    # The number of calls varies a little between runs, so the very last may not come.
    assert hits.count(True) >= 0.8 * len(hits) > 0


def sample(calls):
    """Half of them renames, which are the calls that change what the user sees."""
    renames = [item for item in calls if item[1].name.startswith("rename")]
    return [item for group in (renames, calls)
            for item in random.Random(len(calls)).sample(group, SAMPLE // 2)]


def sweeps(test):
    test = pytest.mark.parametrize("faults", [FAULTS[:1], FAULTS[1:]], ids=["kill", "fail"])(test)
    test = pytest.mark.parametrize("setting", SETTINGS)(test)
    return pytest.mark.parametrize("verb", ["commit", "undo"])(test)


@sweeps
def test_a_fault_at_some_calls_leaves_all_old_or_all_new(verb, setting, faults):
    sweep(verb, setting, faults, sample)


@sweeps
@pytest.mark.full
@pytest.mark.parametrize("quarter", range(4))
def test_a_fault_at_any_call_leaves_all_old_or_all_new(verb, setting, faults, quarter):
    sweep(verb, setting, faults, lambda calls: calls[quarter::4])


@pytest.mark.parametrize("fault", FAULTS[:2])
@pytest.mark.parametrize("ref", ["heads/main", "tags/v1"])
def test_a_git_that_dies_between_two_refs_is_rolled_back(ref, fault):
    with closing(Scene("commit", "one filesystem")) as scene:
        before = scene.snapshot()
        renames = "?rename,?renameat,renameat2"
        argv = traced_argv(scene, [f"trace={renames}", f"inject={renames}:{fault}"], "commit")
        scene.host([argv[0], "-P", scene.workspace / f".git/refs/{ref}.lock", *argv[1:]],
                   status=125)
        assert scene.sessions() == {"s": "kept"}
        assert scene.snapshot() == before
        assert_sound(scene)
        scene.commit()
        assert scene.git("log", "-1", "--format=%s", "v1") == "Mixed"


def test_a_recovery_can_be_killed_too():
    calls, before, after = rehearse("commit", "one filesystem")
    swap = [call for call in calls if call.name.startswith("rename") and "to-file" in call.text][-1]
    with closing(Scene("commit", "one filesystem")) as scene:
        kill = f"inject={swap.name}:signal=KILL:when={swap.number}"
        scene.act("commit", faults=[kill], status=-9)
        assert scene.snapshot() not in (before, after)
        for _ in range(3):
            scene.act("list", faults=["inject=renameat,renameat2:signal=KILL:when=2"], status=None)
        scene.run("true")
        assert scene.snapshot() in (before, after)


def test_a_full_disk_truncates_nothing(project):
    small_disk = in_namespace("--mount", 'mount -t tmpfs -o size=1m none "$PWD"; cd "$PWD"')
    result = project.host([*small_disk, "sh", "-c", """
        echo old >a; echo old >b; ephemeral sh -c 'echo new >a; yes | head -c 2M >b'
        ephemeral commit; echo $?; ls -A; cat a b
        ephemeral commit -- a; cat a"""])
    assert result.out.split() == ["125", "a", "b", "old", "old", "new"]
    assert "No space left on device" in result.err


def test_a_disk_that_fills_among_many_files_leaves_them_all_old(project):
    small_disk = in_namespace("--mount", 'mount -t tmpfs -o size=2m none "$PWD"; cd "$PWD"')
    result = project.host([*small_disk, "sh", "-c", """
        for f in $(seq 20); do echo old >$f; done
        ephemeral sh -c 'for f in $(seq 1000); do echo new >$f; done'
        ephemeral commit; echo $?; ls -A | wc -l; sort -u *"""])
    assert result.out.split() == ["125", "20", "old"]
    assert "No space left on device" in result.err


def test_hard_links_far_apart_in_a_large_commit_stay_one_file(project):
    project.run("mkdir a b; for f in $(seq 300); do echo $f >a/$f; ln a/$f b/$f; echo $f >$f; done")
    project.commit()
    for number in range(1, 301):
        first, second, single = (project.workspace / place / str(number) for place in "ab.")
        assert first.samefile(second)
        assert (first.stat().st_nlink, single.stat().st_nlink) == (2, 1)
        assert first.read_text() == single.read_text() == f"{number}\n"


@pytest.mark.parametrize("count", [1, 200])
@pytest.mark.bare
def test_data_is_durable_before_it_replaces_anything(project, count):
    project.move_state_to_another_filesystem()
    project.write({f"file-{number}": "old" for number in range(count)})
    project.run("for f in *; do echo payload >$f; done")
    traced(project, [TRACE_MUTATING], "commit")
    unsynced, staged, swapped = set(), 0, 0
    for call in mutating_calls(project):
        path = re.search(r"<(.*?)>", call.text + "<>")[1]
        if call.name == "write" and "payload" in call.text and not path.startswith(ELSEWHERE):
            unsynced.add(path)
            staged += 1
        elif call.name in ("fsync", "fdatasync"):
            unsynced.discard(path)
        elif call.name == "syncfs" and not path.startswith(ELSEWHERE):
            unsynced.clear()
        elif call.name.startswith("rename") and f'{project.workspace}>, "file-' in call.text:
            assert not unsynced
            swapped += 1
    assert staged == count <= swapped


def test_a_write_error_that_only_the_sync_hears_of_stops_a_large_commit(project):
    project.run("seq 1200 | xargs touch", name="s")
    result = traced(project, ["trace=syncfs", "inject=syncfs:error=EIO:when=1"], "commit",
                    status=125)
    assert "Input/output error" in result.err
    assert trace(project).count("syncfs(") == 1
    assert (project.files(), project.sessions()) == ({}, {"s": "kept"})
    project.commit()
    assert len(project.files()) == 1200


def test_a_session_cannot_be_committed_twice(project):
    project.run("echo session >>a", name="s")
    commits = [project.background(project.program, "commit", "s") for _ in range(3)]
    assert sorted(commit.finish(None).status for commit in commits) == [0, 125, 125]
    project.commit("s", status=125)
    assert project.files() == {"a": "session\n"}


@pytest.mark.parametrize("verb", ["discard", "resume"])
def test_a_running_session_is_left_alone(project, verb):
    with project.running("touch a; pause; touch b", name="s"):
        assert "running" in project.verb(verb, "s", status=125).err
    assert (project.files(), project.changes()) == ({}, {"a": "added", "b": "added"})


def slow_commit(project, name):
    """Starts a commit that dawdles over each exchange, and waits until it has made the first."""
    argv = traced_argv(project, ["inject=renameat2:delay_exit=400000"], "commit", name,
                       children=False)
    commit = project.background(*argv)
    wait_until(lambda: any(project.read(file) == f"{name}\n" for file in "abcd"))
    return commit


def test_two_commits_into_one_workspace_take_turns(project):
    project.write(dict.fromkeys("abcd", "old\n"))
    project.run("echo one | tee a b c d", name="one")
    project.run("echo two | tee a b c d", name="two")
    first = slow_commit(project, "one")
    project.commit("two", on_conflict="session")
    first.finish()
    assert project.files() == dict.fromkeys("abcd", "two\n")


def test_an_edit_in_the_middle_of_a_commit_is_not_lost(project):
    project.write(dict.fromkeys("abcd", "old\n"))
    project.run("echo one | tee a b c d", name="one")
    commit = slow_commit(project, "one")
    project.host("echo host >>d")
    if commit.finish((0, 123)).status == 123:
        assert project.files() == {**dict.fromkeys("abc", "old\n"), "d": "old\nhost\n"}
    else:
        assert project.read("d") == "one\nhost\n"
