"""Taking a commit or a discard back, and how long that stays possible."""
import pytest

from harness import trees
from harness.terminal import PROMPT

EDIT = "echo new | tee edited added; rm -r gone; chmod 700 script; mkdir -p n/e; ln -s a link"


@pytest.fixture
def old(project):
    project.write({"edited": "old\n", "gone/a": "old\n", "script": "", "bystander": "old\n"})
    return project.tree()


def stored_texts(project):
    return set(trees.texts(trees.read(project.state)).values())


def test_undo_restores_the_tree_and_the_session_commits_again(project, old):
    project.run(EDIT, name="s")
    changes = project.changes()
    for _ in range(2):
        project.commit()
        assert project.tree() == project.tree_after_direct_run()
        project.undo()
        assert (project.tree(), project.sessions()) == (old, {"s": "kept"})
        assert (project.changes(), project.flagged("conflict")) == (changes, set())


def test_an_undone_session_can_be_resumed_without_touching_the_host(project, old):
    project.run(EDIT, commit=True)
    project.undo()
    project.resume("echo more | tee -a edited added bystander")
    assert project.tree() == old
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


def test_undo_leaves_later_edits_to_other_files_alone(project, old):
    project.run(EDIT, commit=True)
    later = dict.fromkeys(["bystander", "fresh", "n/e/in-a-committed-directory"], "later\n")
    project.write(later)
    project.undo()
    assert project.files() == trees.texts(old) | later


@pytest.mark.parametrize("later, path", [
    ("echo later >>edited", "edited"), ("echo later >t; mv t added", "added"),
    ("cp -p edited ../t; echo NEW >edited; touch -r ../t edited", "edited"),
    ("mkdir gone; echo later >gone/a", "gone"),
])
def test_undo_refuses_where_later_edits_touch_the_same_files(project, old, later, path):
    project.run(EDIT, commit=True, name="s")
    project.host(later)
    before = project.tree()
    assert path in project.undo(status=123).err
    assert (project.tree(), project.sessions(all=True)) == (before, {"s": "committed"})


def test_undo_takes_commits_back_latest_first(project):
    project.write({"a": "0\n"})
    project.run("echo 1 >>a", commit=True, name="first")
    project.run("echo 2 >>a", commit=True, name="second")
    project.undo("first", status=123)
    project.undo()
    assert project.read("a") == "0\n1\n"
    project.undo()
    assert project.read("a") == "0\n"
    assert project.sessions() == {"first": "kept", "second": "kept"}


def test_undo_takes_a_partial_commit_back(project, old):
    project.run(EDIT, name="s")
    changes = project.changes()
    project.commit(paths=["edited", "gone"])
    project.undo("s")
    assert (project.tree(), project.changes()) == (old, changes)
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


def test_a_session_that_was_never_committed_has_nothing_to_undo(project):
    project.run("touch a", name="s")
    project.undo("s", status=125)
    assert project.changes() == {"a": "added"}


def discard_at_the_prompt(project):
    terminal = project.terminal("--name", "s", "sh", "-c", "echo work >a")
    terminal.answer(PROMPT, "x")
    return terminal.wait()


def test_undo_takes_back_a_discard_made_at_the_prompt(project):
    assert "undo" in discard_at_the_prompt(project)
    project.verb("gc")
    assert project.sessions(all=True) == {"s": "discarded"}
    project.undo()
    project.commit()
    assert project.files() == {"a": "work\n"}


def test_gc_keeps_a_fresh_undo_record(project, old):
    project.run(EDIT, commit=True)
    project.verb("gc")
    project.undo()
    assert project.tree() == old


@pytest.mark.parametrize("limit", ["undo-age = 0s", "undo-size = 1K"])
@pytest.mark.parametrize("given_by", ["flag", "config"])
def test_gc_expires_undo_records_and_never_a_kept_session(project, limit, given_by):
    project.write({"a": "replaced\n" * 9999})
    project.run("echo new >a", commit=True, name="held")
    project.run("seq 9999 >b", name="waiting")
    assert "replaced\n" * 9999 in stored_texts(project)
    if given_by == "config":
        trees.write(project.config, {"config": limit + "\n"})
    project.ephemeral("gc", *(f"--{limit}".split(" = ") if given_by == "flag" else ()))
    assert project.sessions(all=True) == {"waiting": "kept"}
    assert "replaced\n" * 9999 not in stored_texts(project)


def test_the_size_limit_expires_the_oldest_first(project):
    project.write({"a": "a" * 1_000_000, "b": "b" * 1_000_000})
    project.run("rm a", commit=True, name="older")
    project.run("rm b", commit=True, name="newer")
    project.verb("gc", undo_size="1500K")
    assert project.sessions(all=True) == {"newer": "committed"}


def test_gc_removes_kept_sessions_when_told_to_and_never_a_running_one(project):
    project.run("touch a", name="waiting")
    with project.running("touch b; pause", name="busy"):
        project.verb("gc", kept="1d")
        assert project.sessions() == {"waiting": "kept", "busy": "running"}
        project.verb("gc", kept="0s")
        assert project.sessions(all=True) == {"busy": "running"}


def test_a_replaced_file_that_was_still_being_written_never_expires(project):
    project.write({"log": "old\n"})
    with open(project.workspace / "log", "a") as log:
        project.run("echo new >log", commit=True)
        log.write("written after the commit\n")
    result = project.verb("gc", undo_age="0s")
    assert "log" in result.out + result.err
    assert "old\nwritten after the commit\n" in stored_texts(project)
