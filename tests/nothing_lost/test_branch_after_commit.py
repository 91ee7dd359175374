"""A branch holds nothing unnamed, also after a plain commit has taken some of the files."""
import pytest

WORK = "echo new >>edited; rm deleted; mkdir dir; echo new | tee added dir/added >rest"
EARLIER = ["added", "deleted", "dir/added", "edited"]


@pytest.fixture
def partly_committed(project):
    project.git_init({"edited": "old\n", "deleted": "old\n"})
    project.run(WORK)
    project.commit(paths=["edited", "deleted", "added", "dir"])
    return project


def on_branch(project):
    return project.git("diff", "--name-only", "HEAD", "work").split()


def test_what_an_earlier_commit_took_goes_along_and_is_named(partly_committed):
    project = partly_committed
    rows = [row.split() for row in project.commit(branch="work", dry_run=True).out.splitlines()]
    assert sorted(rows) == [["add", "rest"], *(["earlier", name] for name in EARLIER)]
    assert "also holds 4 files that an earlier commit took" in project.commit(branch="work").err
    assert on_branch(project) == [*EARLIER, "rest"]


@pytest.mark.parametrize("name, revert", [
    ("edited", "git checkout -q edited"), ("deleted", "git checkout -q deleted"),
    ("added", "rm added"), ("dir/added", "rm -r dir")])
def test_what_the_user_reverted_stays_out(partly_committed, name, revert):
    project = partly_committed
    project.host(revert)
    said = project.commit(branch="work").err
    assert f"leaves out 1 file that an earlier commit took: {name}" in said
    assert on_branch(project) == [other for other in [*EARLIER, "rest"] if other != name]


def test_named_paths_are_taken_alone(partly_committed):
    partly_committed.commit(branch="work", paths=["rest"])
    assert on_branch(partly_committed) == ["rest"]


def test_a_running_session_gives_the_same(project):
    project.git_init({"edited": "old\n", "deleted": "old\n"})
    with project.running(f"{WORK}; pause"):
        project.commit()
        project.host("git checkout -q edited")
        project.commit(branch="work")
        assert on_branch(project) == ["added", "deleted", "dir/added", "rest"]
