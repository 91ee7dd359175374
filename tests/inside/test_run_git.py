"""The session has a git directory of its own, whose HEAD moves with its files or not at all."""
import os
import signal

import pytest

from harness import scene
from harness.processes import WAIT, children_of
from harness.repository import assert_sound, commits

PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now"
# Fails if git sees any change but the user's own unfinished work.
IS_CLEAN = f"""[ -z "$(git status -s -- . {' '.join(map(repr, scene.NOT_UNFINISHED))})" ]"""
COMMIT_ALL = f"git add -A -- . {' '.join(map(repr, scene.NOT_UNFINISHED))}; git commit -qm Agent"
SOON_CLEAN = f"{WAIT}is_clean() {{ {IS_CLEAN}; }}; "


@pytest.fixture(autouse=True)
def repository(project):
    project.git_init({"a": "a\n", "core": "core\n"})
    project.host(f"git switch -qc side; {commits('Side')}; {commits('Core', 'core')};"
                 "git switch -q main")


def pack_bytes(project):
    return sum(path.stat().st_size for path in (project.workspace / ".git/objects").rglob("*")
               if path.is_file())


def test_gc_on_the_host_breaks_nothing_inside(project):
    add = "for n in $(seq 100); do echo {0}$n >{0}$n; done; git add {0}*; git commit -qm {0}"
    with project.running(f"git fsck; {add.format('x')}; pause; {add.format('y')}; git fsck"):
        project.host(PRUNE)
    project.commit()
    assert project.git_log() == ["y", "x", "First"]
    assert_sound(project)


def test_the_hosts_locks_do_not_show_inside(project):
    with project.running("pause; echo more >>a; git commit -qm Agent a; git pack-refs --all"):
        project.host("cd .git; touch index.lock HEAD.lock packed-refs.lock refs/heads/main.lock")
    project.host("find .git -name '*.lock' -delete")
    project.commit()
    assert project.git_log() == ["Agent", "First"]


def test_a_rebase_that_the_host_stops_in_does_not_show_inside(project):
    project.git_commit("Clash", {"core": "clash\n"})
    script = (f"{SOON_CLEAN}pause; soon 'grep -qx clash core && is_clean'; git status;"
              "git symbolic-ref HEAD")
    with project.running(script) as run:
        project.git("rebase", "--autostash", "side", status=1)
    assert "rebas" not in run.result.out and "refs/heads/main" in run.result.out


def test_gc_inside_copies_nothing_of_the_repository(project):
    project.host("head -c 2M /dev/urandom >big; git add big; git commit -qm Big; git gc -q")
    before = pack_bytes(project)
    project.run(f"{commits('Agent')}; git gc -q", keep=True, name="s")
    project.verb("export", output="../out.tar")
    assert (project.workspace.parent / "out.tar").stat().st_size < 100_000
    project.commit()
    assert pack_bytes(project) - before < 100_000


def test_the_base_survives_when_the_host_deletes_its_branch_and_prunes(project):
    project.git("switch", "-q", "side")
    project.run(commits("Agent"), name="s")
    project.host(f"git switch -q main; git branch -qD side; {PRUNE}")
    assert project.resume("git fsck >&2; git log -3 --format=%s", keep=True).out.split() == [
        "Agent", "Core", "Side"]
    project.commit(branch="rescued")
    assert project.git("log", "-3", "--format=%s", "rescued").split() == ["Agent", "Core", "Side"]
    assert_sound(project)


def test_a_local_clone_works_inside(project):
    assert project.run("git clone -q . copy; git -C copy fsck; cat copy/a").out == "a\n"
    project.commit()
    assert project.git("-C", "copy", "show", "origin/side:side") == "Side"
    project.git("-C", "copy", "fsck", "--strict")


@pytest.mark.parametrize("rule", ["ro", "rw", "cow"])
def test_git_works_in_a_directory_that_has_a_rule(project, rule):
    out = project.run("cd manual; git log -1 --format=%s", discard=True, **{rule: "manual"}).out
    assert out == "First\n"


def test_a_stray_file_among_the_refs_costs_no_commit(project):
    project.write({".git/refs/heads/.DS_Store": "junk", ".git/refs/heads/main (copy)": "junk"})
    project.run(commits("Agent"), commit=True)
    assert project.git_log() == ["Agent", "First"]


def test_a_repository_under_a_cow_path_is_a_repository(project):
    other = project.home / "other"
    project.host(f"git init -q {other}; cd {other}; {commits('Old')}")
    project.run(f"cd {other}; git switch -qc topic; {commits('Agent')}", cow=other)
    project.host(f"cd {other}; {commits('Host')}; {PRUNE}")
    project.commit()
    assert project.git("-C", other, "log", "--format=%s", "topic") == "Agent\nOld"
    assert project.git("-C", other, "log", "--format=%s", "HEAD") == "Host\nOld"


def test_a_running_session_follows_the_hosts_commit_on_its_branch(project):
    script = f"{SOON_CLEAN}pause; soon 'git log -1 | grep -q Pulled && is_clean'"
    with project.running(f"{script}; {commits('Agent')}"):
        project.git_commit("Pulled", {"core": "pulled\n", "new": "new\n"})
    project.commit()
    assert project.git_log() == ["Agent", "Pulled", "First"]
    assert project.git_status() == ""


def test_the_users_other_branch_does_not_land_on_main(project):
    script = f"{SOON_CLEAN}pause; sleep 0.2; soon is_clean; echo more >>a; {COMMIT_ALL}"
    with project.running(script):
        project.git("switch", "-q", "side")
    assert "the work was done on branch main, and you are on side" in project.summary()
    assert project.status()["branch"] == "main"
    project.commit()
    assert project.git("diff", "--name-only", "main~", "main") == "a"
    assert project.read("core") == "core\nCore\n"


def test_a_resume_without_git_work_follows_the_host(project):
    project.run("echo more >>a", name="s")
    project.git("switch", "-q", "side")
    out = project.resume("git branch --show-current; git status -s a core side", keep=True).out
    assert out == "side\n M a\n"


def test_a_pull_on_the_host_is_not_the_agents_dirt_and_it_can_rebase(project):
    project.run(f"git switch -qc topic; {commits('Agent')}")
    project.git_commit("Pulled", {"core": "pulled\n", "new": "new\n"})
    project.resume(f"{IS_CLEAN}; [ ! -e new ]; git rebase -q --autostash main; grep -q pulled core")
    project.commit()
    assert project.git_log() == ["Agent", "Pulled", "First"]
    assert project.git_status() == ""


def test_refs_that_the_session_has_not_moved_follow_the_host(project):
    project.run(f"{commits('Agent')}; git branch -f {scene.BRANCH} HEAD")
    project.host(f"git tag v1 side; git branch -qD side; git branch -f {scene.BRANCH} v1")
    out = project.resume("git for-each-ref --format='%(refname:short) %(subject)'", keep=True).out
    assert out.splitlines() == ["main Agent", f"{scene.BRANCH} Agent", "v1 Core"]


def test_the_index_is_fresh_and_the_reflogs_count_after_a_commit(project):
    project.host("git checkout -q .")
    project.run(f"{commits('One', 'a')}; git switch -qc topic; {commits('Two', 'a')}", commit=True)
    project.git("diff-index", "--quiet", "HEAD")
    assert project.git("log", "--no-walk=unsorted", "--format=%s", "HEAD@{0}", "HEAD@{1}",
                       "main@{1}").split() == ["Two", "One", "First"]
    assert project.git("rev-parse", "--abbrev-ref", "@{-1}") == "main"


@pytest.mark.parametrize("command", ["merge", "rebase"])
@pytest.mark.parametrize("ending", ["abort", "continue"])
def test_the_host_can_end_what_the_session_stopped_in(project, command, ending):
    project.git_commit("Clash", {"core": "clash\n"})
    dirty = project.read(scene.DIRTY)
    project.run(f"! git {command} --autostash side")
    project.commit(allow_sensitive=True)
    project.host(f"echo both >core; git add core; GIT_EDITOR=true git {command} --{ending}")
    assert project.read("core") == ("both\n" if ending == "continue" else "clash\n")
    assert project.read(scene.DIRTY) == dirty
    assert_sound(project)


@pytest.mark.parametrize("elsewhere", [False, True], ids=["beside", "another filesystem"])
@pytest.mark.parametrize("script", ["git restore .", "git stash -q", "git commit -qam All"])
def test_the_index_is_fresh_whatever_rewrote_the_files(project, script, elsewhere):
    if elsewhere:
        project.move_state_to_another_filesystem()
    project.run(script, commit=True)
    project.git("diff-index", "--quiet", "HEAD")


def test_equal_reflog_entries_all_count(project):
    project.env["GIT_COMMITTER_DATE"] = "1700000000 +0000"
    for branch in "side", "main", "side":
        project.run(f"git switch -q {branch}", commit=True, env="GIT_COMMITTER_DATE")
    assert project.git("reflog", "-3", "--format=%gs").splitlines() == [
        f"checkout: moving from {move}"
        for move in ("main to side", "side to main", "main to side")]


@pytest.mark.parametrize("script", ["git worktree remove tree", "rm -r tree; git worktree prune"])
def test_a_worktree_that_the_session_removed_goes_whole_and_comes_back(project, script):
    project.git("worktree", "add", "-q", "tree")
    project.run(script, commit=True)
    assert not (project.workspace / ".git/worktrees").exists()
    project.undo()
    assert project.git("-C", "tree", "status", "-sb") == "## tree"
    project.host("cd tree; echo staged >>a; git add a; git restore -s HEAD a")
    project.commit(status=123)


@pytest.mark.parametrize("then", ["true", "git switch -q main"], ids=["stays", "comes back"])
def test_a_commit_in_the_very_moment_of_a_switch_does_not_bring_that_branch(project, then):
    run = project.start(f"pause; echo more >>a; {COMMIT_ALL}; pause")
    helpers = [pid for pid in children_of(run.pid) if os.access(f"/proc/{pid}/fd", os.R_OK)]
    for pid in helpers:
        os.kill(int(pid), signal.SIGSTOP)
    try:
        project.git("switch", "-q", "side")
        run.process.stdin.write(b"\n")
        run.await_pause()
        project.host(then)
    finally:
        for pid in helpers:
            os.kill(int(pid), signal.SIGCONT)
    run.finish()
    assert "hold a change to core" in project.summary()
    project.commit(status=123)
    project.commit(on_rejected="files")
    assert (project.git("show", "main:core"), project.read("a")) == ("core", "a\nmore\n")
