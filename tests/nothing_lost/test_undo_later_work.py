"""An undo after life has gone on: later edits, builds, deletions, commits; and of some paths."""
import json

import pytest

from harness import trees
from harness.advice import paste
from harness.faults import traced

NINE = "".join(f"{n}\n" for n in range(1, 10))
IMPORT = "env -u PYTHONDONTWRITEBYTECODE python3 -c 'import m; print(m.x)'"


def rescued(project):
    """Maps the path of each rescued file, below its own directory, to its text."""
    found = trees.texts(trees.read(project.state))
    return {path.split("/", 2)[2]: text for path, text in found.items()
            if path.startswith("rescued/")}


def test_undo_works_after_the_program_was_run(project):
    project.git_init({".gitignore": "__pycache__/\n", "m.py": "x = 1\n"})
    project.host(IMPORT)
    project.run(f"echo 'x = 22' >m.py; {IMPORT}", commit=True)
    project.host(f"touch -d tomorrow m.py; {IMPORT}")
    project.undo()
    assert project.host(IMPORT).out == "1\n"
    assert not rescued(project)


@pytest.mark.parametrize("paths", [[], ["notes", "debug.log", "logs"]])
def test_an_added_file_that_was_deleted_blocks_nothing(project, paths):
    project.write({"notes": "mine\n"})
    project.run("echo ruined >notes; mkdir logs; echo junk | tee debug.log logs/a rest")
    changes = project.changes()
    project.commit(paths=paths)
    project.host("rm -r debug.log logs")
    project.undo()
    assert project.files() == {"notes": "mine\n"}
    assert project.changes() == changes


@pytest.mark.parametrize("later", ["rm d/e/edited", "rm -r d"])
def test_an_edited_file_that_was_deleted_comes_back_as_it_was(project, later):
    project.write({"d/e/edited": "mine\n", "d/e/gone": "mine too\n"})
    project.run("echo ruined >d/e/edited; rm d/e/gone", commit=True)
    project.host(later)
    assert "d/e/edited was deleted since" in project.undo().err
    assert project.files() == {"d/e/edited": "mine\n", "d/e/gone": "mine too\n"}
    project.commit()
    assert project.files() == {"d/e/edited": "ruined\n"}


@pytest.mark.parametrize("paths", [[], ["f"]])
def test_later_edits_are_kept_and_the_session_commits_again(project, paths):
    project.write({"f": NINE})
    project.run("sed -i s/1/agent/ f; touch rest")
    project.commit(paths=paths)
    project.host("sed -i s/9/later/ f")
    project.undo()
    assert project.read("f") == NINE.replace("9", "later")
    project.commit()
    assert project.read("f") == NINE.replace("1", "agent").replace("9", "later")


def test_a_mode_goes_back_under_a_later_edit(project):
    project.write({"f": "old\n"})
    project.run("chmod 700 f", commit=True)
    project.host("echo later >>f")
    project.undo()
    assert project.host("stat -c %a f; cat f").out == "644\nold\nlater\n"


def test_a_change_of_mode_is_not_taken_for_a_rename(project):
    project.write({"f": "same\n", "other": "old\n"})
    project.run("chmod 700 f; echo size >added; echo new >other", commit=True)
    project.undo(paths=["other"])
    assert project.files() == {"f": "same\n", "added": "size\n", "other": "old\n"}


def test_a_file_that_was_put_back_by_hand_is_no_conflict(project):
    project.git_init({"f": "old\n", "gone": "old\n"})
    project.run("echo new >f; rm gone; touch added", commit=True)
    project.git("restore", "f", "gone")
    project.undo()
    assert project.files() == {"f": "old\n", "gone": "old\n"}
    assert project.changes() == {"f": "modified", "gone": "deleted", "added": "added"}


@pytest.fixture
def contested(project):
    project.write({"f": "old\n", "other": "old\n"})
    project.run("echo new | tee f other", commit=True, name="s")
    project.write({"f": "later\n"})
    return project


@pytest.mark.parametrize("choice, stays, saved", [
    ("host", "later\n", "old\n"), ("session", "old\n", "later\n")])
def test_the_advice_settles_a_conflict_and_the_other_version_is_saved(contested, choice, stays,
                                                                      saved):
    refusal = contested.undo(status=123).err
    assert "f was changed since the commit" in refusal
    assert "rescued" in paste(contested, refusal, f"--on-conflict {choice}").err
    assert contested.files() == {"f": stays, "other": "old\n"}
    assert rescued(contested) == {"f": saved}
    contested.undo(status=125)


def test_an_undo_writes_no_markers(contested):
    assert "refuse|host|session" in contested.undo(on_conflict="markers", status=125).err


def test_a_directory_in_the_place_of_a_file_is_never_replaced(contested):
    contested.host("rm f; mkdir f; echo later >f/a")
    contested.undo(status=123)
    assert "f stays as it is" in contested.undo(on_conflict="session").err
    assert contested.files() == {"f/a": "later\n", "other": "old\n"}
    assert rescued(contested) == {"f": "old\n"}


def test_an_undo_of_some_paths_leaves_the_rest_to_be_undone(project):
    project.write({"a": "old\n", "b": NINE, "gone": "old\n"})
    old = project.tree()
    project.run("echo new >a; sed -i s/1/agent/ b; rm gone; mkdir d; touch d/n", name="s")
    changes = project.changes()
    project.commit()
    project.undo(paths=["a", "d"])
    assert project.files() == {"a": "old\n", "b": NINE.replace("1", "agent")}
    assert project.changes() == {"a": "modified", "d": "added", "d/n": "added"}
    assert "nothing to undo at a" in project.undo(paths=["a"], status=125).err
    project.undo()
    assert (project.tree(), project.changes()) == (old, changes)
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


def test_a_later_edit_is_merged_by_the_undo_of_the_rest(project):
    project.write({"a": "old\n", "b": NINE})
    project.run("echo new >a; sed -i s/1/agent/ b", commit=True)
    project.host("sed -i s/9/later/ b")
    project.undo(paths=["a"])
    project.undo()
    assert project.files() == {"a": "old\n", "b": NINE.replace("9", "later")}


def test_an_undo_of_half_a_rename_takes_all_of_it_back(project):
    project.write({"util/a": NINE})
    project.run("mv util lib; touch other", commit=True)
    project.undo(paths=["lib"])
    assert project.files() == {"util/a": NINE, "other": ""}


def test_a_separator_without_a_path_undoes_nothing(contested):
    assert "no path" in contested.ephemeral("undo", "s", "--", status=125).err


@pytest.mark.parametrize("number", range(1, 9))
def test_a_killed_undo_of_some_paths_is_all_or_nothing(project, number):
    project.write({"a": "old\n", "b": "old\n", "c": "old\n"})
    old = project.tree()
    project.run("echo new | tee a b c", commit=True, name="s")
    fault = f"inject=?renameat,renameat2:signal=KILL:when={min(number, 4)}"
    if number > 4:
        fault = f"inject=fsync:signal=KILL:when={2 * number + 2}"
    traced(project, [fault], "undo", "s", "--", "a", "b", status=-9)
    project.sessions()
    assert project.read("a") == project.read("b") and project.read("c") == "new\n"
    project.undo("s")
    assert project.tree() == old
    assert project.changes() == dict.fromkeys("abc", "modified")


def test_files_go_back_under_later_git_commits_and_the_history_stays(project):
    project.git_init({"f": "old\n"})
    project.run("echo new >f; git commit -qm Agent f", commit=True)
    project.git_commit("Later", {"g": "later\n"})
    head = project.git("rev-parse", "HEAD")
    assert "refs/heads/main" in project.undo(status=123).err
    assert "stay as they are" in project.undo(on_conflict="host").err
    assert project.git("rev-parse", "HEAD") == head
    assert project.files() == {"f": "old\n", "g": "later\n"}


@pytest.mark.parametrize("first", ["f", ".git"])
def test_files_and_history_can_be_undone_one_after_the_other(project, first):
    project.git_init({"f": "old\n"})
    head = project.git("rev-parse", "HEAD")
    project.run("echo new >f; git commit -qm Agent f", commit=True)
    theirs = project.git("rev-parse", "HEAD")
    project.undo(paths=[first])
    assert (project.git("rev-parse", "HEAD"), project.read("f")) == (
        (theirs, "old\n") if first == "f" else (head, "new\n"))
    project.undo()
    assert (project.git("rev-parse", "HEAD"), project.git_status()) == (head, "")
    project.commit()
    assert (project.git("rev-parse", "HEAD"), project.git_status()) == (theirs, "")


def test_an_ignored_directory_that_changed_since_stays_whole(project):
    project.git_init({".gitignore": "out/\n", "app": "old\n", "out/a": "1\n", "out/b": "1\n"})
    project.run("echo new >app; echo 2 | tee out/a out/b", commit=True)
    project.write({"out/a": "3\n"})
    assert "build or install again" in project.undo().err
    assert [project.read(name) for name in ("app", "out/a", "out/b")] == ["old\n", "3\n", "2\n"]
    assert rescued(project) == {"out/a": "1\n", "out/b": "1\n"}


def test_a_removed_ignored_directory_does_not_come_back_in_part(project):
    project.git_init({".gitignore": "out/\n", "app": "old\n", "out/a": "1\n", "out/b": "1\n"})
    project.run("echo new >app; echo 2 >out/a", commit=True)
    project.host("rm -r out")
    project.undo()
    assert project.read("app") == "old\n" and not (project.workspace / "out").exists()


@pytest.mark.parametrize("script", ["rm -r out/dep", "rm -r out/dep; echo 2 >out/dep"])
def test_an_ignored_directory_that_the_commit_pruned_comes_back(project, script):
    project.git_init({".gitignore": "out/\n", "out/a": "1\n", "out/dep/deep/b": "1\n"})
    project.run(f"echo 2 >out/a; {script}", commit=True)
    assert "stays" not in project.undo().err
    assert [project.read(name) for name in ("out/a", "out/dep/deep/b")] == ["1\n", "1\n"]


def test_a_discarded_deletion_stays_discarded_through_a_run_and_an_undo(project):
    project.write({"d/a": "1\n", "d/b": "1\n"})
    project.run("rm -r d; mkdir d; echo 2 >d/c; touch rest")
    project.discard(paths=["d/b"])
    project.commit(paths=["d"])
    project.resume("true")
    project.undo()
    project.commit()
    assert sorted(path.name for path in (project.workspace / "d").iterdir()) == ["b", "c"]


def test_a_committed_version_that_the_session_has_dropped_is_saved(project):
    project.write({"f": "old\n"})
    project.run("echo first >f; touch rest")
    project.commit(paths=["f"])
    project.resume("echo second >f")
    project.discard(paths=["f"])
    project.undo()
    assert project.read("f") == "old\n"
    assert rescued(project) == {"f": "first\n"}


def test_a_record_of_the_first_release_is_undone(project):
    """That release stored no ending, and nothing of what a partial commit wrote."""
    project.write({"f": NINE})
    project.run("sed -i s/1/agent/ f; touch rest", name="s")
    project.commit(paths=["f"])
    session = project.state / "sessions/s"
    record = json.loads((session / "record.json").read_text())
    for key in ("ending", "doomed", "limit"):
        del record["run"][key]
    (session / "record.json").write_text(json.dumps(record))
    (session / "commits/1/written").unlink()
    project.host("sed -i s/9/later/ f")
    project.undo()
    assert project.read("f") == NINE.replace("9", "later")
