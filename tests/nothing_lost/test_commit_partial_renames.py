"""A choice of paths, or of a side, never keeps a rename's deletion without the file."""
import pytest

from harness import trees

TEXT = "".join(f"precious line {n}\n" for n in range(30))


@pytest.fixture
def renamed(project):
    project.write({"util/a": TEXT, "util/b": "b\n"})
    project.run("mv util lib; echo more >>lib/a; echo x >other")
    return project


@pytest.mark.parametrize("half", ["util", "lib"])
def test_a_commit_of_either_half_takes_the_rename(renamed, half):
    assert "the other half of a rename" in renamed.commit(paths=[half]).err
    assert renamed.changes() == {"other": "added"}
    renamed.discard()
    assert renamed.files() == {"lib/a": TEXT + "more\n", "lib/b": "b\n"}


def test_a_commit_of_one_renamed_file_leaves_its_neighbours(renamed):
    renamed.commit(paths=["util/b"])
    assert renamed.files() == {"util/a": TEXT, "lib/b": "b\n"}


def test_a_discard_of_the_new_name_brings_the_old_one_back(renamed):
    assert "back under its old name: util/a" in renamed.discard(paths=["lib"]).err
    renamed.commit()
    assert renamed.files() == {"util/a": TEXT, "util/b": "b\n", "other": "x\n"}


def test_a_discard_of_the_old_name_destroys_no_edit_to_the_new(renamed):
    renamed.discard(paths=["util"])
    renamed.commit()
    assert (renamed.read("util/a"), renamed.read("lib/a")) == (TEXT, TEXT + "more\n")


@pytest.mark.parametrize("half", ["util", "lib"])
def test_the_status_of_either_half_shows_the_rename(renamed, half):
    summary = renamed.summary(paths=[half])
    assert "util/ -> lib/" in summary and "other" not in summary


def test_a_file_whose_sensitive_new_name_is_skipped_is_not_deleted(project):
    project.write({"settings": TEXT})
    project.run("mv settings .envrc; touch other")
    assert "settings is not deleted" in project.commit(skip_sensitive=True).err
    project.discard()
    assert project.files() == {"settings": TEXT, "other": ""}


def test_a_file_whose_new_name_the_host_keeps_is_not_deleted(project):
    project.write({"old": TEXT})
    project.run("mv old new")
    project.write({"new": "the host's\n"})
    project.commit(on_conflict="host")
    assert project.files() == {"old": TEXT, "new": "the host's\n"}


def test_a_file_that_was_moved_over_another_goes_only_with_that_one(project):
    project.write({"draft": TEXT, "final": "old\n"})
    project.run("mv draft final; touch other")
    assert "draft is not deleted" in project.commit(paths=["draft"]).err
    assert project.files() == {"draft": TEXT, "final": "old\n"}
    project.discard(paths=["final"])
    assert project.changes() == {"other": "added"}


def test_a_move_into_an_ignored_directory_goes_together(project):
    project.git_init({".gitignore": "attic/\n", "old": TEXT})
    project.run("mkdir attic; mv old attic; touch other")
    project.commit(paths=["old"])
    assert project.read("attic/old") == TEXT


def test_a_file_too_large_to_read_goes_together(project):
    project.host("truncate -s 40M old")
    project.run("mv old new; touch other")
    project.commit(paths=["old"])
    assert (project.workspace / "new").stat().st_size == 40 << 20
    assert "old" not in trees.read(project.workspace)


@pytest.mark.parametrize("old", ["a", "a/f"], ids=["file", "directory"])
def test_a_commit_of_the_old_name_replaces_no_file_on_the_way_to_the_new(project, old):
    project.write({old: TEXT, "d": "the host's\n"})
    project.run("rm d; mkdir -p d/e; mv a d/e/a")
    project.commit(paths=["a"])
    assert project.files() == {old: TEXT, "d": "the host's\n"}
    project.commit()
    assert project.files() == {f"d/e/{old}": TEXT}


def test_the_status_of_the_old_name_shows_a_rename_that_replaces_a_file(project):
    project.write({"a": TEXT, "d": "the host's\n"})
    project.run("rm d; mkdir d; mv a d/a")
    assert "a -> d/a" in project.summary(paths=["a"])


def test_an_undo_of_paths_that_cannot_go_back_alone_is_refused(project):
    project.write({"a": TEXT})
    project.run("mv a t; mkdir a; mv t a/index", commit=True)
    assert "a/index stays as it is: it only goes" in project.undo(paths=["a/index"], status=123).err
    project.undo(paths=["a"])
    assert project.files() == {"a": TEXT}
