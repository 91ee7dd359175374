"""Committing and discarding some paths, and knowing beforehand what a commit does."""
import pytest

from harness import scene
from harness.trees import Link


def test_a_commit_of_paths_leaves_the_rest_to_resume_and_commit(project):
    project.write({"a": "old\n", "b": "old\n", "c": "old\n"})
    project.run("echo new | tee a b; rm c", name="s")
    project.commit(paths=["a"])
    assert project.files() == {"a": "new\n", "b": "old\n", "c": "old\n"}
    assert (project.sessions(), project.changes()) == (
        {"s": "kept"}, {"b": "modified", "c": "deleted"})
    project.resume("echo more | tee -a a b")
    assert project.read("a") == "new\n"
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


def test_the_host_can_edit_what_was_committed_without_a_conflict_with_the_rest(project):
    project.run("echo session | tee a b")
    project.commit(paths=["a"])
    project.host("echo host >>a")
    assert project.resume("cat a").out == "session\nhost\n"
    project.commit()
    assert project.files() == {"a": "session\nhost\n", "b": "session\n"}


@pytest.mark.parametrize("name", ["[id].tsx", "*", ":(glob)i.tsx", "-i.tsx", "i"])
def test_a_path_is_a_name_not_a_pattern_or_a_prefix(project, name):
    project.run(["touch", "--", name, "i.tsx", "d.tsx"])
    project.commit(paths=[name])
    assert project.files() == {name: ""}


def test_a_path_is_relative_to_the_current_directory_and_covers_what_is_below(project):
    project.git_init({"sub/old": ""})
    project.run("mkdir sub/d; touch top d sub/d/a sub/d/b sub/left")
    project.cwd = project.workspace / "sub"
    project.commit(paths=["d/", "../top"])
    assert project.changes() == {"d": "added", "sub/left": "added"}


def test_a_path_that_is_a_symlink_means_the_link(project):
    project.write({"target": "old", "link": Link("target")})
    project.run("echo new >target; ln -sf elsewhere link")
    project.commit(paths=["link"])
    assert (project.tree()["link"].data, project.read("target")) == ("elsewhere", "old")


def test_one_file_of_a_new_directory(project):
    project.run("mkdir -p d/e; touch d/e/taken d/e/left d/left; chmod 750 d")
    project.commit(paths=["d/e/taken"])
    assert (project.files(), project.tree()["d"].mode) == ({"d/e/taken": ""}, "0o750")
    assert project.changes() == {"d/e/left": "added", "d/left": "added"}
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


@pytest.mark.parametrize("verb, path, files", [
    ("commit", "d/new", {"d/new", "d/one", "d/two"}), ("commit", "d/one", {"d/two"}),
    ("discard", "d/new", {"d/one", "d/two"}), ("discard", "d/one", {"d/one", "d/two"}),
])
def test_one_path_of_a_recreated_directory(project, verb, path, files):
    project.write({"d/one": "1", "d/two": "2"})
    project.run("rm -r d; mkdir d; touch d/new")
    project.verb(verb, paths=[path])
    assert set(project.files()) == files
    assert set(project.changes()) == {"d/new", "d/one", "d/two"} - {path}


def test_a_discard_of_paths_restores_them_in_the_session(project):
    project.write({"edited": "old\n", "d/rescued": "rescued\n", "d/gone": ""})
    project.run("echo new | tee edited added kept; rm -r d")
    project.discard(paths=["edited", "added", "d/rescued"])
    out = project.resume("cat edited d/*; ls").out
    assert scene.without_listed(out) == "old\nrescued\nd\nedited\nkept\n"
    project.commit()
    assert project.files() == {"edited": "old\n", "d/rescued": "rescued\n", "kept": "new\n"}


def test_a_conflict_elsewhere_does_not_stop_a_commit_of_paths(project):
    project.run("echo session | tee a b")
    project.write({"b": "host\n"})
    project.commit(paths=["a"])
    assert project.files() == {"a": "session\n", "b": "host\n"}
    assert project.flagged("conflict") == {"b"}


def test_skip_sensitive_leaves_those_changes_in_the_session(project):
    project.git_init()
    project.run("touch a .git/hooks/pre-push")
    project.commit(skip_sensitive=True)
    assert (project.files(), project.changes()) == ({"a": ""}, {".git/hooks/pre-push": "added"})


def test_a_dry_run_prints_the_plan_and_writes_nothing(project):
    project.write({"doomed": "old"})
    project.run("rm doomed; touch taken left")
    before, digest = project.tree(), project.status()["digest"]
    plan = project.commit(dry_run=True, paths=["doomed", "taken"]).out
    assert "doomed" in plan and "taken" in plan and "left" not in plan.split()
    assert (project.tree(), project.status()["digest"]) == (before, digest)


def test_a_dry_run_refuses_what_the_commit_would(project):
    project.run("echo session >a")
    project.write({"a": "host"})
    assert "--on-conflict" in project.commit(dry_run=True, status=123).err


@pytest.mark.parametrize("more", ["touch b", "echo 2 >a; touch -d 2020-01-01 a", "chmod +x a"])
def test_expect_refuses_another_change_set_than_the_one_shown(project, more):
    project.run("echo 1 >a; touch -d 2020-01-01 a")
    shown = project.status()["digest"]
    project.resume(more)
    project.commit(expect=shown, status=123)
    assert project.files() == {}
    project.commit(expect=project.status()["digest"])
    assert project.tree() == project.tree_after_direct_run()


def test_a_throwaway_sees_the_hosts_later_edit_of_a_file_that_was_committed(project):
    project.write({"f": "old\n"})
    project.run("echo session >f; touch other")
    project.commit(paths=["f"])
    project.write({"f": "host\n"})
    assert project.resume("cat f", throwaway=True).out == "host\n"
    assert project.changes() == {"other": "added"}
