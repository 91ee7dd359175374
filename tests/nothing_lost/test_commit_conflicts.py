"""What the host changed meanwhile is never overwritten in silence."""
import pytest

from harness import scene
from harness.processes import wait_until

# The session's edit, the host's edit, and the paths of which one must be named.
CONFLICTS = {
    "both edited": ("echo session >f", "echo host >f", "f"),
    "host saved by rename": ("echo session >f", "echo host >t; mv t f", "f"),
    "host kept size and time": ("echo session >f", "cp -p f ../t; echo OLD >f; touch -r ../t f",
                                "f"),
    "both changed the mode": ("chmod 700 f", "chmod 600 f", "f"),
    "both created": ("echo session >new", "echo host >new", "new"),
    "a file against a directory": ("echo session >new", "mkdir new; echo host >new/x", "new"),
    "host deleted what was edited": ("echo session >f", "rm f", "f"),
    "host edited what was deleted": ("rm f", "echo host >f", "f"),
    "host edited what was renamed": ("mv f g", "echo host >f", "f g"),
    "host edited in a deleted directory": ("rm -r d", "echo host >d/sub/b", "d/sub/b"),
    "host added to a deleted directory": ("rm -r d", "echo host >d/sub/new", "d d/sub d/sub/new"),
    "host added to a recreated directory": ("rm -r d; mkdir d", "echo host >d/new", "d d/new"),
    "host added to a directory made a file": ("rm -r d; touch d", "echo host >d/new", "d d/new"),
    "host renamed the directory": ("echo session >d/a", "mv d moved", "d d/a"),
    "host renamed the directory of a new file": ("echo session >d/new", "mv d moved", "d d/new"),
    "host deleted the directory": ("echo session >d/new", "rm -r d", "d d/new"),
    "host swapped in an older directory": ("echo session >d/a", "mv d moved; mv older d", "d d/a"),
    "host made the directory a symlink": ("echo session >d/a", "mv d moved; ln -s moved d",
                                          "d d/a"),
}
HARMLESS = {
    "same edit": ("echo same >f", "echo same >f"),
    "same new file": ("mkdir n; echo same >n/x", "mkdir n; echo same >n/x"),
    "same deletion": ("rm -r f d", "rm -r f d"),
    "different files in one directory": ("echo session | tee d/a d/s", "touch d/h; rm -r d/sub"),
    "different files in one new directory": ("mkdir -p n; touch n/s", "mkdir -p n; touch n/h"),
    "host alone": (":", "echo host >f; mv d moved"),
}


@pytest.fixture(params=["during the run", "while kept"])
def race(request, project):
    """Makes an edit in a session, which also adds the file "other", and then one on the host."""
    project.write({"f": "old\n", "d/a": "old\n", "d/sub/b": "old\n", "older/a": "older\n"})

    def race(session_edit, host_edit):
        with project.running(f"{session_edit}; echo session >other; pause", name="s"):
            if request.param == "during the run":
                project.host(host_edit)
        if request.param == "while kept":
            project.host(host_edit)
    return race


@pytest.mark.parametrize("session_edit, host_edit, paths", CONFLICTS.values(), ids=CONFLICTS)
def test_a_conflict_is_named_and_nothing_is_written(project, race, session_edit, host_edit, paths):
    race(session_edit, host_edit)
    before = project.tree()
    named = project.flagged("conflict")
    assert named & set(paths.split()) and "other" not in named
    assert "host" in project.summary()
    message = project.commit(status=123).err
    assert set(message.replace("/ ", " ").split()) & set(paths.split())
    assert "--on-conflict" in message
    assert (project.tree(), project.sessions()) == (before, {"s": "kept"})


@pytest.mark.parametrize("session_edit, host_edit, _", CONFLICTS.values(), ids=CONFLICTS)
def test_taking_the_hosts_side_keeps_its_work(project, race, session_edit, host_edit, _):
    original = project.tree()
    race(session_edit, host_edit)
    before = project.tree()
    project.commit(on_conflict="host")
    after = project.tree()
    changed = {path for path in original.keys() | before.keys()
               if original.get(path) != before.get(path)}
    assert {path: after.get(path) for path in changed} == {
        path: before.get(path) for path in changed}
    assert (project.read("other"), project.sessions()) == ("session\n", {})


@pytest.mark.parametrize("session_edit, host_edit, paths", CONFLICTS.values(), ids=CONFLICTS)
def test_taking_the_sessions_side_can_be_undone(project, race, session_edit, host_edit, paths):
    race(session_edit, host_edit)
    before = project.tree()
    project.commit(on_conflict="session")
    after, wanted = project.tree(), project.tree_after_direct_run()
    for path in paths.split():
        assert after.get(path) == wanted.get(path)
    project.undo()
    assert project.tree() == before


@pytest.mark.parametrize("session_edit, host_edit", HARMLESS.values(), ids=HARMLESS)
def test_edits_that_get_along_are_no_conflict(project, race, session_edit, host_edit):
    race(session_edit, host_edit)
    assert project.flagged("conflict") == set()
    project.commit()
    project.tree_after_direct_run()
    project.host(host_edit, cwd=project.twin, status=None)
    assert project.tree() == project.tree_after_direct_run()


@pytest.mark.parametrize("look", ["touch f", ": >>f", "chmod u+r f"])
def test_a_file_only_touched_yields_to_an_edit_while_kept(project, look):
    project.write({"f": "old\n"})
    project.run(f"{look}; touch other")
    project.write({"f": "host\n"})
    project.commit()
    assert project.files() == {"f": "host\n", "other": ""}


@pytest.mark.parametrize("look", ["touch f", ": >>f"])
def test_a_file_only_touched_yields_to_an_edit_during_the_run(project, look):
    project.write({"f": "old\n"})
    # An observer notes the host's version just after the copy-up. Nothing shows when it has.
    with project.running(f"{look}; touch other; sleep 2; pause"):
        project.write({"f": "host\n"})
    project.commit()
    assert project.files() == {"f": "host\n", "other": ""}


def test_an_edit_of_a_stale_view_conflicts(project):
    project.write({"f": "old\n"})
    with project.running("cat f >/dev/null; pause; echo session >>f", no_watch=True):
        project.host("echo host >t; mv t f")
    project.commit(status=123)
    assert project.read("f") == "host\n"


def test_a_resume_does_not_forget_a_conflict(project, race):
    race("echo session >f", "echo host >f")
    project.resume("echo more >>f")
    project.commit(status=123)
    assert project.read("f") == "host\n"


def test_a_file_that_the_host_edited_between_runs_can_be_edited_in_the_second(project):
    project.write({"f": "old\n"})
    project.run("touch other")
    project.write({"f": "host\n"})
    project.resume("echo session >>f", commit=True)
    assert project.read("f") == "host\nsession\n"


def test_a_file_saved_just_before_the_run_is_no_conflict(project):
    project.host("for i in $(seq 25); do echo host >f; "
                 "ephemeral --commit sh -c 'echo session >>f'; done")
    assert project.read("f") == "host\nsession\n"


def test_a_conflict_is_still_seen_after_ephemeral_was_killed(project):
    project.write({"f": "old\n"})
    run = project.start("echo session >f; pause")
    project.write({"f": "host\n"})
    run.kill()
    wait_until(lambda: "running" not in project.sessions().values())
    project.commit(status=123)
    assert project.read("f") == "host\n"


def test_a_path_created_where_one_is_hidden_conflicts(project):
    project.write({".env": "secret"})
    project.run("echo guess >.env; touch other", hide=".env")
    assert project.flagged("conflict") == {".env"}
    assert ".env" in project.commit(status=123).err
    project.commit(on_conflict="host")
    assert project.files() == {".env": "secret", "other": ""}


def test_the_second_of_two_sessions_conflicts_with_the_first(project):
    project.write({"f": "old\n"})
    project.run("echo one >f", name="one")
    project.run("echo two >f", name="two")
    project.commit("one")
    project.commit("two", status=123)
    assert project.read("f") == "one\n"


def test_a_workspace_that_was_replaced_is_not_written_to(project):
    project.write({"f": "old\n"})
    project.run("echo session >f", name="s")
    project.workspace.rename(project.home / "moved")
    scene.copy_checkout(project.workspace, project.env)
    project.write({"f": "another project\n"})
    project.commit("s", status=123)
    assert project.files() == {"f": "another project\n"}
