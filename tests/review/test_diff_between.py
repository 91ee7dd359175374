"""diff of two sessions or checkpoints, and SESSION@N wherever a session is read."""
import json
import re
import shutil

import pytest

from harness import trees
from harness.trees import Link, Program

LINES = "".join(f"line {number}\n" for number in range(40))
START = {"text": LINES, "moved": LINES + "end\n", "gone": "gone\n", "tool": "x\n",
         "link": Link("text"), "dir/a": "a\n", "dir/sub/b": "b\n", "blob": "\0\1"}
SCRIPTS = [
    "touch unrelated",
    "sed -i 3d text; mv moved dir/there; rm gone; chmod +x tool; ln -sfn gone link; "
    "printf '\\0\\2' >blob; echo new >new",
    "rm -r dir; mkdir dir; echo c >dir/c; rm link; echo file >link; echo other >new; echo 1 >>text",
    "rm -r dir text; echo file >dir; mkdir text; echo in >text/in; ln -sfn nowhere gone"]


def kinds(project, *words, **options):
    listed = json.loads(project.diff(*words, json=True, **options))["changes"]
    return {change["path"]: change["kind"] for change in listed}


def direct_copy(project, *scripts):
    copy = project.scratch() / "copy"
    trees.copy(project.workspace, copy)
    shutil.rmtree(copy / ".git", ignore_errors=True)
    for script in scripts:
        project.host(script, cwd=copy)
    return copy


def assert_leads(project, old, new, old_copy, new_copy):
    project.host(["git", "apply"], cwd=old_copy, input=project.diff(old, new))
    assert project.tree_at(old_copy) == project.tree_at(new_copy), (old, new)


def test_the_patch_leads_from_the_files_of_any_session_to_those_of_any_other(project):
    project.write(START)
    for number, script in enumerate(SCRIPTS):
        project.run(script, name=f"s{number}")
    for old, first in enumerate(SCRIPTS):
        for new, second in enumerate(SCRIPTS):
            if old != new:
                assert_leads(project, f"s{old}", f"s{new}", direct_copy(project, first),
                             direct_copy(project, second))


def test_the_patch_leads_from_any_checkpoint_to_any_other(project):
    project.write(START)
    project.run(SCRIPTS[1], name="s")
    project.resume(SCRIPTS[2])
    project.resume(SCRIPTS[3])
    states = {"@0": [], "@1": SCRIPTS[1:2], "s@2": SCRIPTS[1:3], "s": SCRIPTS[1:]}
    for old, first in states.items():
        for new, second in states.items():
            if old != new:
                assert_leads(project, old, new, direct_copy(project, *first),
                             direct_copy(project, *second))


@pytest.fixture
def two(project):
    project.git_init({**START, ".gitignore": "*.log\n"})
    project.run("echo one two >new; echo a >a.log; echo same >same", name="a")
    project.run("echo one three >new; sed -i 's/line 9/line  9/' text; mv moved there; "
                "echo b >a.log; echo same >same", name="b")
    return project


def test_the_options_of_diff_apply_to_two(two):
    assert "line  9" in two.diff("a", "b") and "line  9" not in two.diff("a", "b", "-w")
    assert "@@ -10 +10 @@" in two.diff("a", "b", "-U0")
    assert "one [-two-]{+three+}" in two.diff("a", "b", word_diff=True)
    assert "moved -> there" in two.diff("a", "b", stat=True)
    assert "\x1b[31m" in two.diff("a", "b", color=True)
    assert "a.log" not in two.diff("a", "b") and "-a\n+b\n" in two.diff("a", "b", all=True)
    assert "-a\n+b\n" in two.diff("a", "b", paths=["a.log"])
    assert two.diff("a", "b", tool="cat", paths=["new"]) == "one two\none three\n"
    assert "rename from moved" in two.diff("a", "b", paths=["there"])
    two.verb("diff", "a", "b", exit_code=True, status=1)
    two.verb("diff", "a", "b", exit_code=True, json=True, status=1)
    for option in ("base", "commits"):
        assert "is for one session" in two.verb("diff", "a", "b", status=125, **{option: True}).err
    assert "unexpected argument" in two.verb("diff", "a", "b", "a", status=125).err


def test_a_path_in_which_they_agree_gives_nothing_and_an_unknown_one_fails(two):
    assert two.diff("a", "b", paths=["same", "gone", "dir"], exit_code=True) == ""
    assert "neither side has typo" in two.verb("diff", "a", "b", paths=["typo"], status=125).err


def test_the_json_of_two_and_of_one(two):
    diff = json.loads(two.diff("a@0", "b", json=True))
    assert (diff["old"]["session"], diff["old"]["checkpoint"], diff["new"]["session"]) == (
        "a", 0, "b")
    changes = {change["path"]: change for change in diff["changes"]}
    assert set(changes) == {"a.log", "new", "same", "text", "there"}
    assert changes["a.log"]["ignored"] and changes["there"]["from"] == "moved"
    assert (changes["text"]["lines_added"], changes["text"]["lines_removed"]) == (1, 1)
    alone = json.loads(two.diff("b", json=True))
    assert "old" not in alone and alone["changes"] == diff["changes"]
    assert kinds(two, "a", "b", paths=["new"]) == {"new": "modified"}
    assert "--json lists the files" in two.verb("diff", "a", json=True, stat=True, status=125).err


def test_what_runs_later_is_shown_although_it_is_ignored_or_gits(project):
    project.git_init({".gitignore": ".envrc\n"})
    project.run("echo 1 >f; git config user.name Other", name="s")
    project.resume("echo evil >.envrc; echo evil >.git/hooks/pre-push; git add f; "
                   "git commit -qm F f; git config core.fsmonitor evil; git init -q nested")
    changes = json.loads(project.diff("@1", "s", json=True))["changes"]
    assert {change["path"]: change["sensitive"] for change in changes} == {
        ".envrc": True, ".git/hooks/pre-push": True, ".git/config": True, "nested": False}
    assert project.diff("@1", "s").count("evil") == 3
    assert set(kinds(project, "@0", "@1")) == {"f"}


def test_files_of_the_home_are_compared(project):
    project.write_home({"notes/n": "0\n"})
    project.run("echo 1 >~/notes/n", name="a", cow=project.home / "notes")
    project.run("echo 2 >~/notes/n", name="b", cow=project.home / "notes")
    project.run("touch f", name="plain")
    assert kinds(project, "a", "b") == {f"{project.home}/notes/n": "modified"}
    assert "# -1\n# +2\n" in project.diff("a", "b")
    assert "# -1\n# +0\n" in project.diff("a", "plain")
    assert "# -0\n# +1\n" in project.diff("plain", "a")


def test_sessions_that_began_from_different_states_of_the_host(project):
    project.git_init({"f": "1\n", "g": "1\n"})
    project.run("echo a >>f", name="a")
    project.git_commit("Second", {"g": "2\n", ".git/hooks/pre-push": Program("#!/bin/sh\n")})
    project.run("echo b >>f", name="b")
    assert kinds(project, "a", "b") == {"f": "modified"}
    assert project.diff("a", "b").endswith(" 1\n-a\n+b\n")
    assert project.resume("cat g", "a").out == "2\n"


def test_a_file_that_stays_with_one_sessions_head_differs(project):
    project.git_init({"f": "1\n", "g": "1\n"})
    project.run("echo a >>f; git commit -qm Own f", name="a")
    project.git_commit("Second", {"g": "2\n"})
    project.run("echo a >>f", name="b")
    assert project.resume("cat g", "a").out == "1\n"
    assert kinds(project, "a", "b") == {"g": "modified"}


def test_frozen_sessions_differ_by_their_commits_too(project):
    first = project.git_init({"f": "1\n", "old/x": "x\n"})
    shutil.rmtree(project.workspace / "old")
    project.git_commit("Second", {"f": "2\n", "new/y": "y\n"})
    project.run("echo a >a", name="a", **{"from": first})
    project.run("echo a >a; echo b >b", name="b", **{"from": "HEAD"})
    project.run("echo a >a; echo b >b", name="shared")
    project.write({"f": "mine\n"})
    assert kinds(project, "a", "b") == {"b": "added", "f": "modified", "new": "added",
                                        "new/y": "added", "old": "deleted", "old/x": "deleted"}
    assert "-2\n+mine\n" in project.diff("b", "shared", paths=["f"])
    assert "-1\n+2\n" in project.diff("a", "b", paths=["f"])
    assert kinds(project, "a@0", "a") == {"a": "added"}
    assert "began from different commits" in project.summary("a", "b")


def test_a_later_edit_of_the_hosts_is_no_part_of_a_turn(project):
    project.write({"f": "1\n"})
    project.run("touch a", name="s")
    project.resume("echo 2 >>f")
    project.write({"f": "host\n"})
    assert project.diff("@1", "s").endswith(" 1\n+2\n")


def test_running_sessions_are_compared_and_go_on(project):
    with project.running("echo 1 >f; pause; echo 3 >f", name="a"):
        project.ephemeral("checkpoint", "a")
        with project.running("echo 2 >f; pause", name="b"):
            assert project.diff("a", "b").endswith("-1\n+2\n")
            assert project.diff("a@1", "a", exit_code=True) == ""
    assert project.diff("a@1", "a").endswith("-1\n+3\n")


def test_a_checkpoint_is_read_by_status_diff_and_export(project):
    project.git_init()
    project.run("echo 1 >f; git add f; git commit -qm One f", name="s")
    patch, changes = project.diff(), project.changes()
    project.resume("echo 2 >f; echo 2 >g; git commit -qm Two f")
    for word in ("s@1", "@1"):
        assert (project.diff(word), project.changes(word)) == (patch, changes)
        assert project.status(word)["checkpoint"] == 1
        assert "at checkpoint @1" in project.summary(word)
        assert "One" in project.diff(word, commits=True)
        assert "Two" not in project.diff(word, commits=True)
    assert project.changes("@0") == {} and project.diff("s@0") == ""
    for number in "01":
        project.verb("export", f"s@{number}", output=project.root / "s.tar")
        project.verb("import", project.root / "s.tar", name=f"copy{number}")
    assert (project.diff("copy0"), project.diff("copy1")) == ("", patch)


@pytest.mark.parametrize("verb", [["status"], ["diff"], ["diff", "s"], ["export", "-o", "x.tar"]])
def test_a_bad_number_is_refused(project, verb):
    project.run("touch a", name="s")
    project.ephemeral("checkpoint")
    for word in ("s@", "@", "s@x", "s@-1", "s@1k", "s@1@1", "s@ 1"):
        assert "is no checkpoint" in project.ephemeral(*verb, word, status=125).err
    for number in (99, 2 ** 62, 10 ** 30):
        assert f"no checkpoint @{number}" in project.ephemeral(*verb, f"s@{number}", status=125).err
    assert not (project.workspace / "x.tar").exists()


@pytest.mark.parametrize("verb", ["commit", "discard", "resume", "review", "undo", "exec", "log",
                                  "checkpoint"])
def test_a_verb_that_needs_a_session_refuses_a_checkpoint(project, verb):
    project.run("touch a", name="s")
    project.resume("touch b")
    for word in ("s@1", "@1"):
        complaint = project.ephemeral(verb, word, status=125).err
        assert re.findall(r"(?m)ephemeral (.*)$", complaint) == [f"rewind {word}", f"fork {word}"]
    assert project.changes() == {"a": "added", "b": "added"} and project.files() == {}
