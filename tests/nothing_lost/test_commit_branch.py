"""commit --branch ends a session as a branch, and leaves the user's checkout alone."""
import pytest

from harness import scene
from harness.advice import paste
from harness.repository import assert_sound, commits, user_state
from harness.terminal import PROMPT

IDENTITY = "Tess Tester <tess@example.org>"


@pytest.fixture(autouse=True)
def repository(project):
    project.git_init({".gitignore": "out\n", "a": "a\n", "b": "b\n", "dir/c": "c\n"})


def branch(project, name="work", **options):
    before = user_state(project)
    result = project.commit("s", branch=name, **options)
    assert user_state(project) == before
    assert_sound(project)
    return result


def brought(project, name="work"):
    return project.git("diff", "--name-status", "--no-renames", f"main...{name}").split()


def subjects(project, name="work"):
    return project.git("log", "--format=%s", f"main..{name}").splitlines()


def listed(project):
    """Without the packs, which come to hold the objects of the branch."""
    return {path: kind for path, kind in project.changes().items() if "/pack/" not in path}


def has_branch(project):
    return project.git("branch", "--list", "work") != ""


@pytest.mark.parametrize("script, changed", [
    ("echo more >>a; rm b; mkdir -p new/deep; echo new >new/deep/f", "M a D b A new/deep/f"),
    ("rm -r dir; echo file >dir; rm a; mkdir a; touch a/f", "D a A a/f A dir D dir/c"),
    ("mv dir lib; chmod +x a; ln -s a link", "M a D dir/c A lib/c A link"),
    ("echo staged >>a; git add a; echo more >>a; git rm -q b", "M a D b"),
    ("echo out >out; git add -f out", "A out"),
    ("echo odd >'-x *'", "A -x *"),
], ids=["edits", "types", "renames", "staged", "forced", "odd name"])
@pytest.mark.parametrize("rest", ["", "; mkdir empty"], ids=["whole", "partial"])
def test_uncommitted_work_becomes_one_commit_and_undo_takes_it_back(project, script, changed, rest):
    project.run(script + rest, name="s")
    before = listed(project)
    branch(project, message="Tidy $up")
    assert brought(project) == changed.split()
    assert project.git("log", "--format=%s|%an <%ae>", "main..work") == f"Tidy $up|{IDENTITY}"
    assert project.sessions(all=True) == {"s": "kept" if rest else "committed"}
    assert not rest or project.changes() == {"empty": "added"}
    project.undo()
    assert not has_branch(project)
    assert listed(project) == before


@pytest.mark.parametrize("start", ["true", "git switch -qc topic", "git switch -qc work",
                                   "git switch -q --detach"])
def test_the_agents_commits_are_kept(project, start):
    ids = project.run(f"{start}; {commits('One')}; {commits('Two', 'a')}; touch new", name="s").out
    branch(project)
    assert project.git("rev-parse", "work~2", "work~1").split() == ids.split()
    assert project.git("branch", "--format=%(refname:short)").split() == [
        "main", scene.BRANCH, "work"]
    assert project.sessions() == {}


def test_no_empty_commit_is_made(project):
    project.run(commits("One"), name="s")
    assert "message was not used" in branch(project, message="Unused").err
    assert subjects(project) == ["One"]


def test_a_file_that_was_put_back_after_a_commit_is_put_back_on_the_branch(project):
    project.run(f"{commits('One', 'a')}; echo a >a; {commits('Two')}; rm two", name="s")
    branch(project)
    assert brought(project) == []


def test_ignored_files_and_the_home_stay_in_the_session(project):
    project.write_home({"notes/todo": "old"})
    project.run(f"{commits('One', 'a')}; git tag v1; echo built >out; echo new >~/notes/todo",
                name="s", cow="~/notes")
    branch(project)
    assert brought(project) == ["M", "a"]
    assert set(listed(project)) == {"out", f"{project.home}/notes/todo", ".git/refs/tags/v1"}
    project.commit()
    assert (project.read("a"), project.read("out")) == ("a\n", "built\n")
    assert project.git_log() == ["First"]
    assert project.git("rev-parse", "v1") == project.git("rev-parse", "work")


def test_a_session_goes_on_from_its_branch(project):
    project.run(f"{commits('One')}; echo more >>a; rm b; touch out", name="s")
    branch(project)
    out = project.resume("git branch --show-current; git status -s a b one; echo again >>a",
                         keep=True).out
    assert out == "work\n"
    branch(project, message="Again")
    assert subjects(project) == ["Again", "Work of session s", "One"]
    assert project.git("show", "work:a") == "a\nmore\nagain"
    assert set(project.changes()) == {"out"}


@pytest.mark.parametrize("frozen", [{}, {"from": "main"}], ids=["shared", "frozen"])
def test_what_it_then_takes_back_is_a_change_too(project, frozen):
    project.run("echo more >>a; rm b; echo new >new; touch out", name="s", **frozen)
    branch(project)
    project.resume("git show main:a >a; git show main:b >b; rm new out")
    assert project.changes() == {"a": "modified", "b": "added", "new": "deleted"}
    project.discard(paths=["a"])
    assert project.resume("cat a", keep=True).out == "a\nmore\n"
    branch(project)
    assert brought(project) == ["M", "a"]


def test_paths_choose_what_goes_and_the_rest_can_follow(project):
    project.run("echo more >>a; echo more >>b", name="s")
    branch(project, paths=["a"])
    assert (brought(project), project.changes()) == (["M", "a"], {"b": "modified"})


def test_the_users_own_edits_stay_out(project):
    project.host("echo staged >>b; git add b; rm dir/c")
    project.run("echo more >>a", name="s")
    branch(project)
    assert brought(project) == ["M", "a"]


@pytest.mark.parametrize("name", [scene.DIRTY, scene.UNTRACKED])
@pytest.mark.parametrize("then", ["true", "git stash -qu", "echo later >>{}"])
def test_work_that_builds_on_the_users_edits_is_refused(project, name, then):
    project.run(f"echo more >>{name}", name="s")
    project.host(then.format(name))
    err = branch(project, status=123).err
    assert "built on your uncommitted edits" in err and name in err
    assert not has_branch(project)


@pytest.mark.parametrize("name", [scene.DIRTY, scene.UNTRACKED])
def test_so_is_a_rename_of_such_a_file(project, name):
    project.run(f"mv {name} renamed", name="s")
    assert name in branch(project, status=123).err


def test_and_its_move_over_a_tracked_file(project):
    project.run(f"mv {scene.DIRTY} a", name="s")
    assert scene.DIRTY in branch(project, status=123).err


def test_an_agent_that_put_the_users_edits_aside_did_not_build_on_them(project):
    project.run("git stash -qu; echo more >>a", name="s")
    branch(project)
    assert brought(project) == ["M", "a"]


def test_it_is_taken_once_the_user_has_committed_those_edits(project):
    project.run(f"echo more >>{scene.DIRTY}", name="s")
    project.git("commit", "-qam", "Mine")
    branch(project)
    project.git("merge", "--ff-only", "work")
    assert project.read(scene.DIRTY).endswith("Then pay.\nmore\n")


def test_commits_that_swept_the_users_edits_up_are_refused(project):
    project.run("echo more >>a; git add -A; git commit -qm All", name="s")
    err = branch(project, status=123).err
    assert scene.DIRTY in err and scene.UNTRACKED in err
    paste(project, err, "--on-rejected files")
    assert (brought(project), subjects(project)) == (["M", "a"], ["Work of session s"])


def test_the_users_switch_and_commits_change_nothing(project):
    project.run(f"{commits('One', 'a')}; echo more >>b", name="s")
    project.host(f"git stash -q; git switch -q {scene.BRANCH}; {commits('Host', 'a')}")
    branch(project)
    assert brought(project) == ["M", "a", "M", "b"]
    assert project.git("show", "work:a") == "a\nOne"


@pytest.mark.parametrize("frozen", [{}, {"from": "side"}], ids=["shared", "frozen"])
def test_nor_does_it_that_they_prune_the_commit_it_began_at(project, frozen):
    project.host(f"git switch -qc side; {commits('Side')}")
    project.run("echo more >>side", name="s", **frozen)
    project.host("git switch -q main; git branch -qD side; git reflog expire --expire=now --all;"
                 "git gc -q --prune=now")
    branch(project)
    assert project.git("show", "work:side") == "Side\nmore"


def test_sensitive_content_needs_its_yes(project):
    project.run("echo run >.envrc; echo more >>a", name="s")
    assert ".envrc" in branch(project, status=123).err
    branch(project, skip_sensitive=True)
    assert (brought(project), set(project.changes())) == (["M", "a"], {".envrc"})
    branch(project, allow_sensitive=True)
    assert brought(project) == ["A", ".envrc", "M", "a"]


def test_a_sensitive_file_that_only_a_commit_has_needs_it_too(project):
    project.run(f"{commits('Add', '.envrc')}; git rm -q .envrc; {commits('One')}", name="s")
    assert ".envrc" in branch(project, status=123).err
    branch(project, allow_sensitive=True)
    assert subjects(project) == ["One", "Add"]


def test_an_existing_branch_only_moves_forward(project):
    project.host("git branch work main~")
    project.run("echo more >>a", name="s")
    assert "only moves forward" in branch(project, scene.BRANCH, status=123).err
    branch(project)
    assert brought(project) == ["M", "a"]
    project.undo()
    assert project.git("rev-parse", "work") == project.git("rev-parse", "main~")


def test_undo_leaves_a_branch_that_has_moved_on(project):
    project.run("echo more >>a", name="s")
    branch(project)
    project.host("git update-ref refs/heads/work $(git commit-tree -p work -m Mine work^{tree})")
    project.undo(status=123)
    assert subjects(project) == ["Mine", "Work of session s"]


@pytest.mark.parametrize("name, status, said", [
    ("main", 123, "checked out"), ("linked", 123, "checked out"), ("main/x", 123, "in the way"),
    ("a..b", 125, "no branch named"), ("HEAD", 125, "no branch named"),
    ("@", 125, "no branch named"), ("two words", 125, "no branch named")])
def test_a_name_that_cannot_be_had_is_refused(project, name, status, said):
    project.git("worktree", "add", "-q", "../linked")
    project.run("echo more >>a", name="s")
    assert said in branch(project, name, status=status).err
    assert project.changes() == {"a": "modified"}


@pytest.mark.parametrize("script, said", [
    ("touch out", "nothing new"),
    (f"git switch -qc x; {commits('X', 'a')}; git switch -q main; {commits('Y', 'a')};"
     "! git merge x", "middle of a merge")], ids=["only output", "open merge"])
def test_a_session_that_makes_no_branch_is_refused(project, script, said):
    project.run(script, name="s")
    assert said in branch(project, status=123).err
    assert not has_branch(project)


def test_a_dry_run_writes_nothing(project):
    project.run("echo more >>a; touch out", name="s")
    assert branch(project, dry_run=True).out.split() == ["modify", "a", "skip", "out"]
    assert not has_branch(project)


def test_the_commit_is_signed_if_the_user_signs(project):
    project.host("""ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh
        git config user.signingKey ~/key; git config commit.gpgSign true
        echo "tess@example.org $(cat ~/key.pub)" >~/signers
        git config gpg.ssh.allowedSignersFile ~/signers; mv ~/key ~/away""")
    project.run("echo more >>a", name="s")
    branch(project, status=125)
    assert not has_branch(project)
    project.host("mv ~/away ~/key")
    branch(project)
    project.git("verify-commit", "work")


@pytest.mark.bare
def test_a_repository_without_a_commit(project):
    project.host("rm -rf .git .gitignore a b dir; git init -q")
    project.run("echo new >new", name="s")
    project.commit(branch="work")
    assert project.git("ls-tree", "--name-only", "work") == "new"


def test_one_key_at_the_prompt(project):
    terminal = project.terminal("--name", "work", "sh", "-c", "echo more >>a")
    terminal.answer(PROMPT, "b")
    terminal.wait()
    assert (brought(project), project.read("a")) == (["M", "a"], "a\n")


@pytest.mark.parametrize("enter, leave", [
    ("git switch -q work", "git switch -q main"),
    ("git worktree add -q ../linked work", "git worktree remove ../linked")])
def test_undo_waits_until_the_branch_is_no_longer_checked_out(project, enter, leave):
    project.run("echo more >>a", name="s")
    branch(project)
    project.host(enter)
    assert "work is checked out" in project.undo(status=123).err
    assert has_branch(project)
    project.host(leave)
    project.undo()
    assert not has_branch(project)
