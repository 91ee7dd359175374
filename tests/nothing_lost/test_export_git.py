"""The commits that a session made go with its archive."""
import pytest

from harness import scene, trees
from harness.archives import Archive, another_machine, exported, with_a_clone
from harness.places import SOURCE
from harness.repository import DESCRIBE, assert_sound, commits

# A clone has a branch that it tracks, and the original has none.
STATE = DESCRIBE.replace("--branch", "") + "\ngit symbolic-ref -q HEAD || echo detached"


@pytest.fixture
def home(project):
    project.git_init({"a": "1\n", "b": "1\n"})
    return with_a_clone(project)


def hand_over(project, home, script):
    """Gives the ids that the script printed, and what the import said."""
    archive = project.root / "out.tar"
    ids = project.run(script, discard=True, export=archive).out.split()
    return ids, home.ephemeral("import", archive, "--name", "s").err


def assert_as_after_direct_run(project, home):
    """A clone has neither the unfinished work of the original nor its second branch."""
    assert home.tree() == project.tree_after_direct_run()
    assert home.host(STATE).out.splitlines() == [
        line for line in project.host(STATE, cwd=project.twin).out.splitlines()
        if line not in scene.STATUS and not line.startswith(f"refs/heads/{scene.BRANCH} ")]
    assert_sound(home)


@pytest.mark.parametrize("script", [
    f"{commits('One')}; git rm -q b; {commits('Two')}; echo loose >>a",
    f"{commits('One')}; git checkout -qb fix; {commits('Two')}; git tag -am Release v1",
    "echo staged >>a; git add a; git rm -q b; echo more >>a",
    f"echo kept >>a; git stash -q -- a; git checkout -q --detach; {commits('One')}",
    "echo better >>a; git commit -q --amend -m Amended a",
], ids=["commits", "branch and tag", "staged", "stash and detached", "amended"])
def test_the_repository_ends_as_after_a_direct_run(project, home, script):
    before = home.host(STATE).out
    ids, _ = hand_over(project, home, script)
    assert home.host(STATE).out == before
    home.commit()
    assert_as_after_direct_run(project, home)
    assert_sound(home, *ids)
    home.undo()
    assert home.host(STATE).out == before


@pytest.mark.bare
def test_the_commits_of_a_version_1_archive_are_still_imported(project):
    """It holds the commit below, made on the same first commit. Never make it again."""
    project.env |= dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "@1700000000 +0000")
    project.git_init({"a": "1\n"})
    project.ephemeral("import", SOURCE / "tests/fixtures/version-1-git.tar.gz")
    project.commit()
    assert project.git("log", "--format=%s") == "Second\nFirst"
    assert (project.files(), project.git_status()) == ({"a": "1\n2\n"}, "")


def test_commits_on_the_detached_head_of_a_shallow_clone_go_on_the_branch_at_home(project):
    project.git_init({"a": "1\n"})
    project.git_commit("Second", {"a": "2\n"})
    ci, home = another_machine(project), with_a_clone(project)
    ci.git("clone", "-q", "--depth=1", f"file://{project.workspace}", ci.workspace, cwd=ci.home)
    ci.git("checkout", "-q", "--detach")
    (tip,), said = hand_over(ci, home, commits("Fix"))
    assert '1 new commit: "Fix"' in said
    home.commit()
    assert home.git("rev-parse", "main") == tip
    assert home.git_status("--branch") == "## main...origin/main [ahead 1]"


def test_odd_bytes_in_a_branch_name_or_a_stash_message_are_only_bytes(project, home):
    odd = "it's$(>made)\u202e\udcff';>made;'"
    project.write({"odd": odd})
    hand_over(project, home, 'echo 2 >a; git stash -qm "$(cat odd)"; git switch -qc "$(cat odd)"')
    home.commit()
    assert home.git("branch", "--show-current") == odd
    assert home.git("stash", "list", "--format=%gs") == f"On main: {odd}"
    assert home.files() == {"a": "1\n", "b": "1\n"}


def test_the_commits_of_a_sha256_repository_arrive(project):
    project.git_init({"a": "1\n"}, "--object-format=sha256")
    home = with_a_clone(project)
    hand_over(project, home, f"git rm -q a; {commits('One')}")
    home.commit()
    assert_as_after_direct_run(project, home)


def test_a_resume_sees_the_commits_and_adds_to_them(project, home):
    hand_over(project, home, commits("One"))
    assert home.resume(f"git status --porcelain; ({commits('Two')}) >/dev/null").out == ""
    home.commit()
    assert home.git_log() == ["Two", "One", "First"]
    assert_sound(home)


@pytest.mark.parametrize("meanwhile", [commits("Mine"), "echo mine >>b; git add b"])
def test_a_checkout_that_moved_on_keeps_its_branch_and_gets_the_tip_saved(project, home, meanwhile):
    home.host(meanwhile)
    before = home.host("git rev-parse HEAD; git ls-files --stage").out
    (tip,), said = hand_over(project, home, commits("Fix"))
    assert "the session's is saved as refs/ephemeral/s/main" in said
    home.commit()
    assert home.host("git rev-parse HEAD; git ls-files --stage").out == before
    assert (home.git("rev-parse", "refs/ephemeral/s/main"), home.read("fix")) == (tip, "Fix\n")


def test_a_branch_that_exists_at_home_is_not_moved(project, home):
    home.host(f"git checkout -qb fix; {commits('Mine')}; git checkout -q main")
    mine = home.git("rev-parse", "fix")
    (tip,), said = hand_over(project, home, f"git checkout -qb fix; {commits('Fix')}")
    assert "keeps its HEAD and index" in said
    home.commit()
    assert home.git("rev-parse", "fix", "refs/ephemeral/s/fix").split() == [mine, tip]
    assert home.git("branch", "--show-current") == "main"


def test_a_commit_at_home_after_the_import_is_a_conflict(project, home):
    (tip,), _ = hand_over(project, home, commits("Fix"))
    mine = home.git_commit("Mine", {"b": "2\n"})
    home.commit(status=123)
    home.commit(on_conflict="host")
    assert_sound(home, tip, mine)


def test_commits_that_cannot_be_taken_are_named_even_when_quiet(project, home):
    start = project.git_commit("Only there")
    project.run(commits("Fix"))
    said = home.ephemeral("import", "--quiet", exported(project)).err
    assert f"commits are left out: the workspace lacks {start}" in said
    assert home.changes() == {"fix": "added"}
    home.host("ephemeral discard; rm -rf .git")
    assert "is no git repository here" in home.ephemeral("import", exported(project)).err


def test_what_was_amended_away_is_not_in_the_archive(project, home):
    project.run("echo oops >key; git add key; git commit -qm Fix; git hash-object key >../id; "
                "git rm -q key; echo 2 >a; git commit -qa --amend -m Fix")
    pack = Archive(exported(project)).data("git/0.pack")
    home.git("unpack-objects", input=pack)
    home.git("cat-file", "-e", home.git("hash-object", "--stdin", input="2\n"))
    home.git("cat-file", "-e", home.git("hash-object", "--stdin", input="oops\n"), status=1)


def test_a_nested_repository_and_a_new_one_arrive(project, home):
    project.host(f"git init -q lib; cd lib; {commits('Old')}")
    home.git("clone", "-q", "--no-local", project.workspace / "lib")
    ids, _ = hand_over(project, home, f"(cd lib; {commits('Fix')}); git init -q --template= new; "
                                      f"cd new; {commits('New')}")
    home.commit()
    for name, tip in zip(["lib", "new"], ids):
        assert home.host(f"cd {name}; git fsck; git status --porcelain; git rev-parse HEAD").out \
            == f"{tip}\n"


def test_the_commits_arrive_in_a_linked_worktree(project, home):
    home.git("worktree", "add", "-q", "-b", "side", home.home / "side")
    home.workspace = home.cwd = home.home / "side"
    (tip,), _ = hand_over(project, home, commits("Fix"))
    home.commit()
    assert (home.git("rev-parse", "side"), home.git_status()) == (tip, "")
    assert home.git("rev-parse", "main") != tip


@pytest.mark.parametrize("script", ["git checkout -q HEAD~", "git commit -q --amend -m Other"])
def test_a_branch_that_the_session_was_not_on_loses_no_commit(project, home, script):
    mine = project.git_commit("Second", {"a": "2\n"})
    home.git("pull", "-q")
    project.git("checkout", "-q", "--detach")
    (tip,), _ = hand_over(project, home, f"{script}; git rev-parse HEAD")
    home.commit()
    assert home.git("rev-parse", "main", "HEAD").split() == [mine, tip]
    assert home.git_status() == ""


def add_submodule(project, home):
    project.host(f"git config --global protocol.file.allow always; echo up >.git/info/exclude; "
                 f"git init -q --template= up; (cd up; {commits('Old')}); "
                 f"git submodule -q add file://$PWD/up sub; git commit -qm Sub")
    home.host("git pull -q; git -c protocol.file.allow=always submodule -q update --init")


def test_the_commits_in_a_submodule_arrive(project, home):
    add_submodule(project, home)
    (tip,), _ = hand_over(project, home, f"(cd sub; {commits('Fix')}); git commit -qam Bump")
    home.commit()
    assert (home.git("-C", "sub", "rev-parse", "HEAD"), home.git_status()) == (tip, "")


def test_a_submodule_that_the_session_cloned_leaves_the_one_at_home_alone(project, home):
    add_submodule(project, home)
    project.host("git submodule -q deinit sub; rm -rf .git/modules")
    before = trees.read(home.workspace / ".git/modules")
    _, said = hand_over(project, home, "git submodule -q update --init; echo 2 >a")
    assert "config of a repository here: .git/modules/sub and " in said
    home.commit()
    assert trees.read(home.workspace / ".git/modules") == before
    assert home.git_status() == " M a"


def test_a_session_whose_commits_cannot_be_read_is_not_discarded(project, home):
    archive = project.root / "out.tar"
    result = project.run(f"{commits('Fix')}; echo '[' >>.git/config", discard=True, export=archive,
                         name="s", status=125)
    assert "holds the files, but not the session's commits" in result.err
    assert Archive(archive).data("files/fix") == b"Fix\n"
    project.resume("sed -i '$d' .git/config", discard=True, export=archive)
    home.ephemeral("import", archive)
    home.commit()
    assert home.git("rev-parse", "main") == result.out.strip()
