"""The session's git work reaches the host whole, and the host's is never lost."""
import pytest

from harness import scene
from harness.advice import advised
from harness.repository import DESCRIBE, assert_as_after_direct_run, assert_sound, commits

WORK = {
    "commits": f"{commits('One')}; {commits('Two', 'a')}",
    "stages": "echo staged >>a; git add a; echo unstaged >>a; git rm -q b",
    "branches": f"git switch -qc topic/x; {commits('One')}; git tag -a v1 -m Release",
    "switches": "git switch -q side",
    "detaches": f"git switch -q --detach; {commits('One')}",
    "deletes a branch": "git branch -qD side",
    "renames the branch": "git branch -m trunk",
    "stashes": "for n in 1 2 3 4 5; do echo $n >>a; git stash -q; done",
    "has no files": "git branch empty $(git commit-tree -m Empty $(git mktree </dev/null))",
    "amends": "echo more >>a; git commit -qa --amend -m Amended",
    "resets": "git reset -q --hard HEAD~",
    "rebases": f"{commits('One')}; git rebase -q --autostash side",
    "merges": "git merge -q --no-edit side",
    "stops in a merge": f"{commits('One', 'side')}; ! git merge -q side",
    "collects garbage": f"{commits('One')}; git gc -q --prune=now",
    "only packs refs": "git pack-refs --all; touch new",
}


@pytest.fixture(autouse=True)
def repository(project):
    project.git_init({"a": "a\n", "b": "b\n"})
    project.host(f"git switch -qc side; {commits('Side')}; git switch -q main")
    project.git_commit("Second", {"c": "c\n"})


def in_session(project, script, **options):
    return project.run(script, name="s", **options).out.strip()


def on_host(project, script):
    return project.host(script).out.strip()


@pytest.fixture(params=["during the run", "while kept"])
def race(request, project):
    """Runs a script in a session and then one on the host. Gives what each printed."""
    def race(session_script, host_script):
        with project.running(f"{session_script}; pause", name="s") as run:
            if request.param == "during the run":
                printed = on_host(project, host_script)
        if request.param == "while kept":
            printed = on_host(project, host_script)
        return run.result.out.strip(), printed
    return race


@pytest.mark.parametrize("script", WORK.values(), ids=WORK)
@pytest.mark.parametrize("packed", [False, True], ids=["loose", "packed"])
def test_the_host_gets_the_agents_history_and_undo_takes_it_back(project, script, packed):
    if packed:
        project.git("gc", "-q")
    before = on_host(project, DESCRIBE), project.tree()
    in_session(project, script)
    assert (on_host(project, DESCRIBE), project.tree()) == before
    for _ in range(2):
        project.commit()
        assert_as_after_direct_run(project)
        project.undo()
        assert (on_host(project, DESCRIBE), project.tree()) == before
        assert_sound(project)


def test_a_rebase_that_stopped_can_be_continued_on_the_host(project):
    in_session(project, f"{commits('One', 'side')}; git rebase -q --autostash side", status=1)
    project.commit(allow_sensitive=True)
    project.host("echo both >side; git add side; GIT_EDITOR=true git rebase --continue")
    assert project.git_log() == ["One", "Second", "Side", "First"]
    assert not project.tree().keys() & project.furniture.keys()


def test_a_moved_ref_is_a_change_and_its_objects_are_one_pack(project):
    in_session(project, commits("One"))
    changes = project.changes()
    assert changes[".git/refs/heads/main"] == "modified"
    objects = {path for path in changes if path.startswith(".git/objects")}
    before = set(project.tree(skip=()))
    project.commit()
    assert len([path for path in objects if path.endswith(".pack")]) == 1
    assert {path for path in set(project.tree(skip=())) - before if "/objects/" in path} == objects


def test_a_commit_deletes_no_object(project):
    side = project.git("rev-parse", "side")
    in_session(project, "git branch -qD side; git reflog expire --expire=now --all;"
                        "git gc -q --prune=now; rm -rf .git/objects/[0-9a-f]? .git/objects/pack/*")
    project.commit()
    assert project.git("show", f"{side}:side") == "Side"


def test_a_commit_never_replaces_an_object(project):
    blob = project.git("rev-parse", "HEAD:a")
    in_session(project, f"touch new; cd .git/objects; mkdir -p {blob[:2]}; cd {blob[:2]};"
                        f"rm -f {blob[2:]}; echo junk >{blob[2:]}")
    project.commit(on_conflict="session")
    assert project.git("show", "HEAD:a") == "a"
    assert_sound(project)


def test_a_ref_to_history_that_is_not_there_is_refused(project):
    in_session(project, f"{commits('One')}; "
                        "rm -f .git/objects/$(git rev-parse HEAD:one | sed 's,..,&/,')")
    project.commit(status=123)
    assert project.git("log", "-1", "--format=%s") == "Second"
    assert_sound(project)


def test_git_status_in_the_session_does_not_conflict_with_a_host_commit(project, race):
    project.host("touch -d '1 hour ago' a")
    _, theirs = race("git status >/dev/null; touch new",
                     f"{commits('Host')}; echo staged >>b; git add b")
    index = project.read(".git/index")
    project.commit()
    assert project.read(".git/index") == index
    assert project.git_status().split("\n") == ["M  b", "?? new"]
    assert_sound(project, theirs)


def test_both_commit_on_different_branches(project, race):
    ours, theirs = race(f"git switch -qc topic; {commits('Agent')}", commits("Host"))
    project.commit()
    assert project.git("rev-parse", "topic", "main").split() == [ours, theirs]
    assert project.git("symbolic-ref", "HEAD") == "refs/heads/main"
    assert project.git("diff", "--cached") == ""
    assert_sound(project, ours, theirs)


def test_what_the_session_staged_conflicts_with_a_host_commit(project, race):
    race("echo staged >>a; git add a", commits("Host"))
    project.commit(status=123)
    project.commit(on_conflict="host")
    assert project.git_status() == " M a"


def test_what_the_host_staged_is_not_dropped_by_the_sessions_commit(project, race):
    race(commits("Agent"), "echo staged >>b; git add b; echo b >b")
    project.commit(status=123)
    assert project.conflict_reasons() == {"checkout"}
    assert project.git("show", ":b") == "b\nstaged"


@pytest.mark.parametrize("side", ["host", "session"])
def test_both_commit_on_the_same_branch(project, race, side):
    ours, theirs = race(commits("Agent"), commits("Host"))
    before = on_host(project, DESCRIBE)
    assert ".git/refs/heads/main" in project.flagged("conflict")
    assert "main" in project.commit(status=123).err
    assert on_host(project, DESCRIBE) == before

    message = project.commit(on_conflict=side).err
    assert "git merge" in message and "ephemeral/s/main" in message
    assert project.git("rev-parse", "main", "refs/ephemeral/s/main").split() == [theirs, ours]
    assert project.git("diff", "--cached") == ""
    assert_sound(project, ours, theirs)


@pytest.mark.parametrize("after", ["the refusal", "a whole commit"])
@pytest.mark.parametrize("place", [".", "sub", "../linked tree"])
def test_the_advice_for_a_branch_that_both_moved_merges_it(project, after, place):
    project.host("mkdir sub; git worktree add -q -b linked '../linked tree'")
    project.cwd = (project.workspace / place).resolve()
    ours = in_session(project, commits("Agent") + "; touch unfinished")
    theirs = on_host(project, commits("Host"))

    def follow(result):
        steps = advised(result.err.partition("To merge instead")[2]) or advised(result.err)[-1:]
        return project.host("\n".join(steps))

    if after == "the refusal":
        follow(follow(project.commit(status=123)))
    else:
        follow(project.commit(on_conflict="host"))
    assert project.git("rev-parse", "HEAD^1", "HEAD^2^").split() == [theirs, ours]
    assert project.git_status() == ""
    assert project.git("ls-files", "unfinished") == "unfinished"
    assert_sound(project, ours, theirs)


def test_a_saved_tip_is_not_replaced_by_a_later_session_of_that_name(project):
    tips = []
    for number in "12":
        tips += [in_session(project, commits(f"Agent{number}")), on_host(project, commits("Host"))]
        project.commit(on_conflict="host")
    assert_sound(project, *tips)


@pytest.mark.parametrize("when", ["in the same run", "resumed"])
def test_a_commit_from_a_stale_index_never_reverts_the_hosts(project, when):
    project.host("touch -d '1 hour ago' a")
    look = "git status >/dev/null; touch new"
    if when == "resumed":
        in_session(project, look)
        theirs = on_host(project, commits("Host"))
        ours = project.resume(commits("Agent")).out.strip()
    else:
        with project.running(f"{look}; pause; {commits('Agent')}") as run:
            theirs = on_host(project, commits("Host"))
        ours = run.result.out.strip()
    if when == "resumed":  # a resume shows the host's present branch
        project.commit()
    else:
        project.commit(status=123)
        project.commit(on_conflict="host")
    assert (project.git("show", "main:host"), project.read("host")) == ("Host", "Host\n")
    assert project.git("show", ":host") == "Host"
    assert_sound(project, ours, theirs)


@pytest.mark.parametrize("upkeep", ["git pack-refs --all", "git gc -q --prune=now"])
def test_the_host_tidies_its_repository_meanwhile(project, race, upkeep):
    race(f"{commits('Agent')}; git branch -qD side", upkeep)
    project.commit()
    assert_as_after_direct_run(project)


def test_a_branch_that_the_host_made_survives_the_sessions_packed_refs(project, race):
    race("git gc -q; touch new", "git branch later; git pack-refs --all")
    project.commit()
    assert project.git("branch", "--format=%(refname:short)").split() == [
        "later", "main", "side", scene.BRANCH]


def test_the_host_prunes_what_the_sessions_commits_build_on(project):
    in_session(project, "git branch topic $(git commit-tree -p side -m Agent side^{tree})")
    project.host("git branch -qD side; git reflog expire --expire=now --all; git gc -q --prune=now")
    project.commit()
    assert project.git("log", "-2", "--format=%s", "topic") == "Agent\nSide"
    assert_sound(project)


def test_a_held_index_lock_refuses_the_commit_and_stays(project):
    in_session(project, commits("Agent"))
    project.write({".git/index.lock": "the host's"})
    assert "index.lock" in project.commit(status=123).err
    assert project.read(".git/index.lock") == "the host's" and "agent" not in project.files()
    project.host("rm .git/index.lock")
    project.commit()
    assert_as_after_direct_run(project)


def test_a_lock_that_the_agent_left_does_not_reach_the_host(project):
    in_session(project, "touch .git/index.lock .git/refs/heads/main.lock new")
    project.commit(allow_sensitive=True)
    assert not list(project.workspace.rglob("*.lock"))


def test_the_stashes_of_both_sides_are_kept(project, race):
    stash = "echo {0} >>{0}; git stash -q; git rev-parse stash"
    ours, theirs = race(stash.format("a"), stash.format("b"))
    project.commit()
    assert_sound(project, ours, theirs)


def test_a_partial_commit_leaves_history_alone_and_says_so(project):
    head = project.git("rev-parse", "HEAD")
    in_session(project, f"{commits('One')}; {commits('Two')}")
    assert "git" in project.commit(paths=["one"]).err
    assert (project.git("rev-parse", "HEAD"), project.git_status()) == (head, "?? one")
    project.commit()
    assert_as_after_direct_run(project)


def test_undo_refuses_once_the_host_has_built_on_the_commit(project):
    ours = in_session(project, commits("Agent"), commit=True)
    theirs = on_host(project, commits("Host"))
    project.undo(status=123)
    assert_sound(project, ours, theirs)


def test_undo_does_not_mind_that_the_host_ran_git_status(project):
    before = on_host(project, DESCRIBE)
    in_session(project, commits("Agent"), commit=True)
    project.git("status")
    project.undo()
    assert on_host(project, DESCRIBE) == before


def test_an_undone_session_commits_again_after_the_host_pruned(project):
    in_session(project, commits("Agent"), commit=True)
    project.undo()
    project.host("git reflog expire --expire=now --all; git gc -q --prune=now")
    project.commit()
    assert_as_after_direct_run(project)


def test_no_review_and_no_commit_runs_what_the_agent_configured(project):
    marker = project.root / "ran"
    in_session(project, f"""{commits('Agent')}
        printf '#!/bin/sh\\ntouch {marker}\\n' >.git/hooks/reference-transaction
        chmod +x .git/hooks/*; git config core.fsmonitor 'touch {marker}'""")
    project.summary()
    project.diff()
    project.commit(skip_sensitive=True)
    assert project.git("log", "-1", "--format=%s") == "Agent" and not marker.exists()


def test_a_pack_that_a_killed_commit_left_without_its_index_costs_the_session_nothing(project):
    project.git_init({"f": "old\n"})
    project.run("echo new >f; git commit -qam Agent; git gc -q --prune=now", name="s")
    pack, = project.state.glob("sessions/s/layers/*.upper/.git/objects/pack/*.pack")
    project.host(["cp", pack, ".git/objects/pack"])
    project.resume("true")
    project.commit()
    assert project.host("git log -1 --format=%s").out == "Agent\n"
