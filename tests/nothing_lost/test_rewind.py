"""A rewind gives the session's earlier state, and takes nothing from the host."""
import os

import pytest

from harness.checkpoints import checkpoint, inside, log
from harness.faults import TRACE_MUTATING, mutating_calls, traced
from harness.repository import assert_sound
from harness.snapshot import Snapshot, identities, scan

LINES = "".join(f"{number}\n" for number in range(1, 31))
GIT_STATE = "git symbolic-ref HEAD; git show-ref; git status --porcelain; git stash list"


def test_each_rewind_goes_one_step_further_and_can_be_taken_back(project):
    project.run("echo 1 >a", name="s")
    project.resume("echo 2 >a")
    project.resume("echo 3 >a")
    assert "ephemeral rewind s@3" in project.verb("rewind").err
    assert inside(project, "cat a") == "2\n"
    project.verb("rewind")
    assert inside(project, "cat a") == "1\n"
    assert "ephemeral rewind s@0" in project.verb("rewind", status=125).err
    project.verb("rewind", "s@3")
    assert inside(project, "cat a") == "3\n"
    assert [entry["number"] for entry in log(project)] == [1, 2, 3, 4, 5]


def test_head_the_index_the_refs_and_the_stash_go_back_and_the_host_is_not_touched(project):
    project.run("echo 1 >a; git add a; git commit -qm One; echo 2 >>a; git add a; echo 3 >>a")
    then = inside(project, GIT_STATE)
    project.resume("git stash -q; git checkout -qb other; git commit -qm Two --allow-empty;"
                   "git tag v2; git branch -qD main translation; git gc -q --prune=now")
    before = identities(scan(project.workspace))
    project.verb("rewind")
    assert identities(scan(project.workspace)) == before
    assert inside(project, GIT_STATE) == then
    project.commit()
    assert (project.git_log(), project.git_status()) == (["One"], "MM a")
    assert_sound(project)


def test_a_deleted_repository_comes_back(project):
    project.run("echo 1 >a; git add a; git commit -qm One")
    project.resume("rm -rf .git ./*")
    project.verb("rewind")
    project.commit()
    assert (project.git_log(), project.git_status(), project.files()) == (["One"], "", {"a": "1\n"})


@pytest.mark.parametrize("is_running", [False, True])
def test_the_hosts_later_edits_show_merge_or_conflict_as_if_the_turn_had_not_been(
        project, is_running):
    project.git_commit("Files", dict.fromkeys(("undone", "merged", "contested", "dir/a"), LINES))
    good = "sed -i s/^28/session/ merged contested"
    bad = "echo bad | tee undone merged contested; rm -r dir"
    if is_running:
        with project.running(f"{good}; pause; {bad}", name="s"):
            checkpoint(project)
    else:
        project.run(good, name="s")
        project.resume(bad)
    project.host("sed -i s/^2$/host/ undone merged; sed -i s/^28/host/ contested; touch dir/new")
    project.verb("rewind")
    assert inside(project, "sed -n 2p undone; ls dir") == "host\na\nnew\n"
    assert project.changes().keys() == {"merged", "contested"}
    assert (project.flagged("conflict"), project.flagged("merged")) == ({"contested"}, {"merged"})


def test_a_host_edit_that_a_later_run_saw_is_still_a_conflict_for_the_earlier_state(project):
    project.git_commit("File", {"a": "old\n"})
    project.run("echo session >a; touch b", name="s")
    checkpoint(project)
    project.write({"a": "host\n"})
    project.discard(paths=["a"])
    project.resume("echo more >>a")
    assert not project.flagged("conflict")
    project.verb("rewind", "s@1")
    assert project.flagged("conflict") == {"a"}


def test_the_session_follows_the_hosts_commits_again_once_its_own_are_rewound(project):
    project.run("echo 1 >a")
    project.resume("git add a; git commit -qm Bad")
    project.git_commit("Host", {"b": "host\n"})
    project.verb("rewind")
    assert project.resume("git log -1 --format=%s; cat b; git status -s a b").out == (
        "Host\nhost\n?? a\n")
    project.commit()
    assert project.git_log() == ["Host"]


def test_an_earlier_commit_outlives_the_hosts_rewritten_history(project):
    project.git_commit("Base", {"b": "base\n"})
    project.run("echo 1 >a; git add a; git commit -qm Good", name="s")
    project.resume("git reset -q HEAD~2")
    project.host("git reset -q HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now")
    project.verb("rewind")
    assert inside(project, "git log -2 --format=%s; git fsck --no-dangling") == "Good\nBase\n"


def test_paths_go_back_alone(project):
    project.git_commit("Files", {"src/a": "old\n", "src/b": "old\n", "gone/c": "old\n"})
    project.run("echo good | tee src/a other")
    project.resume("echo bad | tee src/a src/b src/new other; rm -r gone; git commit -qam Bad")
    project.cwd = project.workspace / "src"
    project.verb("rewind", paths=[".", "../gone/c"])
    project.cwd = project.workspace
    assert inside(project, "cat src/* gone/* other; git log -1 --format=%s") == (
        "good\nold\nold\nbad\nBad\n")


@pytest.mark.parametrize("path, says", [
    ("typo", "has not changed typo"), (".git/HEAD", "go back together"),
    ("manual/html/new", "git ignores it"), ("/etc/passwd", "/etc/passwd")])
def test_a_path_that_cannot_go_back_stops_all(project, path, says):
    project.run("echo 1 >a")
    project.resume("echo 2 >a; touch manual/html/new")
    assert says in project.verb("rewind", paths=["a", path], status=125).err
    assert (inside(project, "cat a"), len(log(project))) == ("2\n", 1)


def test_ignored_bulk_stays_and_is_named(project):
    project.run("echo 1 | tee a manual/html/page")
    project.resume("echo 2 | tee a manual/html/page")
    assert "not rewound, since git ignores it: manual/html" in project.verb("rewind").err
    assert inside(project, "cat a manual/html/page") == "1\n2\n"


def test_ignored_bulk_that_was_deleted_is_named_as_lost(project):
    project.run("touch a manual/html/page")
    project.resume("rm -r manual")
    assert "manual/html" in project.verb("rewind").err
    assert inside(project, "ls manual/html") == "index.html\n"
    assert project.changes() == {"a": "added"}


def test_make_sees_a_rewound_source_as_newer_than_what_was_built(project):
    project.run("echo 1 | tee source same")
    project.resume("echo 2 >source; touch manual/html/built")
    project.verb("rewind")
    assert inside(project, "find source same -newer manual/html/built") == "source\n"


def test_reviewed_home_files_go_back_and_scratch_files_stay(project):
    project.write_home({"notes/a": "old\n"})
    project.run("mkdir -p ~/.cache; echo 1 | tee ~/notes/a ~/.cache/scratch /tmp/scratch",
                cow="~/notes")
    project.resume("echo 2 | tee ~/notes/a ~/.cache/scratch /tmp/scratch")
    project.verb("rewind")
    assert inside(project, "cat ~/notes/a ~/.cache/scratch /tmp/scratch") == "1\n2\n2\n"


def test_a_worktree_that_the_session_made_goes_back(project):
    project.run("git worktree add -q -b side ../side; echo 1 >../side/a")
    project.resume("git worktree remove -f ../side; git branch -qD side; touch a")
    project.verb("rewind")
    assert inside(project, "cd ../side; cat a; git branch --show-current") == "1\nside\n"


def test_a_frozen_session_stays_on_its_commit(project):
    project.run("echo 1 >a", **{"from": "translation"})
    project.resume("echo 2 >a; rm manual/emploi.txt")
    project.verb("rewind")
    assert inside(project, "cat a manual/emploi.txt; test ! -e CREDITS") == "1\nEmploi\n"


@pytest.mark.parametrize("is_running", [False, True])
def test_what_was_committed_since_stays_committed_and_can_be_undone(project, is_running):
    project.git_commit("Files", {"taken": "old\n"})
    first, second = "echo 1 | tee taken left", "echo 2 | tee taken left"
    if is_running:
        with project.running(f"{first}; pause; {second}; pause", name="s") as run:
            checkpoint(project)
            run.proceed()
            project.commit(paths=["taken"])
    else:
        project.run(first, name="s")
        project.resume(second)
        project.commit(paths=["taken"])
    assert "you have committed that: 1 file" in project.verb("rewind").err
    assert (inside(project, "cat taken left"), project.changes()) == ("2\n1\n", {"left": "added"})
    project.undo()
    assert (project.read("taken"), inside(project, "cat taken")) == ("old\n", "2\n")


def test_commits_that_the_user_has_taken_stay(project):
    with project.running("touch a; pause; git add a; git commit -qm Taken; pause; touch b;"
                         "git add b; git commit -qm Bad", name="s") as run:
        checkpoint(project)
        run.proceed()
        project.commit()
        checkpoint(project)
    assert "git's commits" in project.verb("rewind", "s@1").err
    assert inside(project, "git log -1 --format=%s") == "Taken\n"
    assert "b" not in project.changes() and not project.flagged("conflict")
    assert project.git_log() == ["Taken"]


def test_a_running_command_is_refused_and_goes_on(project):
    with project.running("echo 1 >a; pause; echo 2 >>a"):
        checkpoint(project)
        assert "still running" in project.verb("rewind", status=123).err
    assert inside(project, "cat a") == "1\n2\n"


def test_a_throwaway_run_holds_it_off(project):
    project.run("touch a", name="s")
    project.resume("touch b")
    run = project.background(project.program, "resume", "--throwaway", "--", "sh", "-c",
                             "echo '<paused>'; read -r _; ls b").await_pause()
    assert "nothing was rewound" in project.verb("rewind", status=(123, 125)).err
    assert run.finish().out == "b\n"


@pytest.mark.parametrize("word, says", [
    ("s@9", "no checkpoint @9"), ("t@1", "no session"), ("s @2", "one word: s@2"),
    ("s 2", "one word: s@2")])
def test_an_unknown_target_changes_nothing(project, word, says):
    project.run("touch a", name="s")
    assert says in project.verb("rewind", *word.split(), status=125).err
    assert (project.changes(), log(project)) == ({"a": "added"}, [])


@pytest.mark.parametrize("stride", [23, pytest.param(1, marks=pytest.mark.full)])
@pytest.mark.parametrize("words", ["rewind s@1", "rewind s@1 -- a dir", "checkpoint"])
def test_a_kill_at_any_call_leaves_the_old_state_or_the_new(bare_project, words, stride):
    project = bare_project
    project.git_init({".gitignore": "/out\n", "dir/old": "old\n"})
    project.run("echo 1 >a; mkdir out; echo 1 >out/built", name="s")
    project.resume("echo 2 | tee a b out/built /tmp/scratch; rm -r dir; git tag v2")

    def look():
        return project.changes(), inside(project, "grep -r . [a-z]* /tmp/scratch | sort; git tag")

    old, start = look(), Snapshot(project.home)
    start.restore()
    traced(project, [TRACE_MUTATING], *words.split(), children=False)
    calls, new = mutating_calls(project), look()
    assert (old == new) == (words == "checkpoint")
    for call in calls[::-stride]:
        start.restore()
        traced(project, [f"inject={call.name}:signal=KILL:when={call.number}"], *words.split(),
               children=False, status=(-9, 0))
        assert look() in (old, new), call
        number = checkpoint(project)
        if look() != new:
            project.ephemeral(*words.split())
            assert look() == new, call
        project.verb("rewind", f"s@{min(number, 2)}")
        assert look() == old, call
        assert not os.listdir(project.state / "sessions/s/moments")


ODD = r"""
    mkdir shut; echo 1 >shut/file; chmod 0 shut/file shut; mkfifo fifo; ln -s /etc/passwd link
    echo 1 >"$(printf 'odd\n\377 -name')"; truncate -s 100G holes; echo end >>holes
    echo 1 >one; ln one two; setfattr -n user.note -v text one; mkdir empty; : >nothing
    mv manual moved"""
LIST_ODD = r"""
    find . -name .git -prune -o ! -type d -printf '%p %y %m %s %n %l\n' -o -printf '%p %m\n' \
        2>/dev/null | sort; getfattr -d one; tail -c 4 holes
    chmod 700 shut; stat -c %a shut/file"""


@pytest.mark.parametrize("is_running", [False, True])
def test_odd_files_come_back(project, is_running):
    project.git_commit("Nothing is ignored", {"manual/.gitignore": ""})
    wreck = "chmod 700 shut; rm -rf ./*"
    if is_running:
        with project.running(f"{ODD}; pause; {wreck}"):
            checkpoint(project)
    else:
        project.run(ODD)
        project.resume(wreck)
    project.verb("rewind")
    seen = inside(project, LIST_ODD)
    assert seen == project.host(ODD + ";" + LIST_ODD).out


def test_a_tree_too_deep_to_hold_stays_and_is_named(project):
    project.run("touch a; mkdir -p $(printf 'd/%.0s' $(seq 450))")
    project.resume("touch b")
    assert "d/d/d" in project.verb("rewind").err
    assert inside(project, "find d | wc -l; test ! -e b") == "450\n"


def test_a_workspace_without_git_goes_back(bare_project):
    bare_project.write({"kept": "old\n"})
    bare_project.run("mkdir node_modules; echo 1 >node_modules/a")
    bare_project.resume("rm -r ./*; git init -q")
    bare_project.verb("rewind")
    bare_project.commit()
    assert (bare_project.files(), os.path.exists(bare_project.workspace / ".git")) == (
        {"kept": "old\n", "node_modules/a": "1\n"}, False)


def test_checkpoints_follow_a_renamed_project(project):
    project.run("echo 1 >>CREDITS; git commit -qm One CREDITS")
    project.resume("echo 2 >>CREDITS; git commit -qm Two CREDITS")
    project.move_workspace(project.home / "src/store")
    project.verb("rewind")
    project.commit()
    assert (project.read("CREDITS"), project.git_log()) == ("Tess\n1\n", ["One"])


def test_a_withheld_token_is_neither_shown_nor_lost(project):
    url = "https://tess:ghp_" + "a" * 36 + "@example.org/shop"
    project.git("remote", "add", "origin", url)
    with project.running("git config user.name Good; touch a; pause; git config user.name Bad"):
        checkpoint(project)
    project.verb("rewind")
    assert "ghp_" not in inside(project, "cat .git/config")
    project.commit(allow_sensitive=True)
    assert (project.git("config", "user.name"), project.git("remote", "get-url", "origin")) == (
        "Good", url)


def test_a_rule_that_a_later_run_added_keeps_its_place(project):
    project.write_home({"notes/a": "old\n"})
    project.run("touch a", name="s")
    checkpoint(project)
    project.resume("echo bad >~/notes/a", cow="~/notes")
    project.verb("rewind", "s@1")
    assert (inside(project, "cat ~/notes/a"), project.changes()) == ("old\n", {"a": "added"})


def test_a_submodule_goes_back_with_its_own_head(project):
    project.host("""git init -q ~/lib; git -C ~/lib commit -qm Lib --allow-empty
        git -c protocol.file.allow=always submodule -q add ~/lib lib; git commit -qm Add""")
    project.run("cd lib; echo 1 >a; git add a; git commit -qm Good")
    project.resume("cd lib; git rm -q a; git commit -qm Bad")
    project.verb("rewind")
    project.commit()
    assert (project.git("-C", "lib", "log", "-1", "--format=%s"), project.read("lib/a")) == (
        "Good", "1\n")


def test_a_database_with_an_open_log_comes_back_whole(project):
    program = """if 1:
        import sqlite3
        db = sqlite3.connect("shop.db", isolation_level=None)
        db.executescript("pragma journal_mode=wal; create table t(n); insert into t values(1)")
        print("<paused>", flush=True), input()
        db.execute("delete from t")"""
    run = project.background(project.program, "python3", "-c", program).await_pause()
    checkpoint(project)
    run.finish()
    project.verb("rewind")
    assert inside(project, ["python3", "-c", "import sqlite3; print(sqlite3.connect('shop.db')"
                            ".execute('select n from t').fetchall())"]) == "[(1,)]\n"


def test_work_that_went_to_a_branch_stays_there(project):
    project.run("echo 1 | tee a manual/html/page", name="s")
    project.resume("echo 2 >a")
    project.commit(branch="taken")
    project.verb("rewind", "s@1")
    assert (inside(project, "cat a"), project.git("show", "taken:a")) == ("1\n", "2")
    assert not project.flagged("conflict")
