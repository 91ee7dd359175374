"""What new commits, tags, stashes and the index hold is shown and judged as files are."""
import re

import pytest

from harness.repository import assert_sound, commits
from harness.terminal import PROMPT, SENSITIVE_QUESTION

ADD = "echo PASSWORD=made-up >dump; git add -f dump"
ON_SIDE = "git switch -qc side; {}; git commit -qm Side; git switch -q main"
# Each script leaves "dump" in git, and says how the summary describes that.
HIDING = {
    "removed afterwards": (f"{ADD}; git commit -qm One; rm dump", "committed, and later removed"),
    "removed by a commit": (f"{ADD}; git commit -qm One; git rm -q dump; git commit -qm Two",
                            "committed, and later removed"),
    "overwritten": (f"{ADD}; git commit -qm One; echo fine >dump", "committed otherwise"),
    "on another branch": (ON_SIDE.format(ADD), "only in side"),
    "staged": (f"{ADD}; rm dump", "staged only"),
    "staged as one side of a conflict": (
        """printf '100644 %s 2\\tdump\\n' $(echo PASSWORD=made-up | git hash-object -w --stdin) |
           git update-index --index-info""", "staged only"),
    "stashed": (f"{ADD}; git stash -q -- dump", "only in stash"),
    "stashed untracked": ("echo PASSWORD=made-up >dump; git stash -qu -- dump", "only in stash"),
    "below a later stash": (f"{ADD}; git stash -q -- dump; echo 2 >a; git stash -q -- a",
                            "only in stash"),
    "under a tag": (f"{ON_SIDE.format(ADD)}; git tag -am V v1 side; git branch -qD side",
                    "only in tag v1"),
    "in a tagged tree": (f"{ADD}; git tag v1 $(git write-tree); git rm -qf dump", "only in tag v1"),
    "under a ref of its own": (
        f"{ON_SIDE.format(ADD)}; git update-ref refs/x/y side; git branch -qD side", "only in x/y"),
    "slipped into a merge": (
        f"""git switch -qc side; {commits('Side')}; git switch -q main
            git merge -q --no-ff --no-commit side; {ADD}; git commit -qm Merge; rm dump""",
        "committed, and later removed"),
    "behind a merge under way": (
        f"""git switch -qc side; {ADD}; git commit -qm One; git rm -q dump; git commit -qm Two
            git switch -q main; git rev-parse side >.git/MERGE_HEAD; git branch -qD side""",
        "only in MERGE_HEAD"),
    "on a new worktree's detached HEAD": (
        f"git worktree add -q --detach t; cd t; {ADD}; git commit -qm One; rm dump",
        "committed, and later removed"),
    "in a new worktree's index": (f"git worktree add -q --detach t; cd t; {ADD}; rm dump",
                                  "staged only"),
    "in a new repository": (f"git init -q t; cd t; {ADD}; git commit -qm One; rm dump",
                            "committed, and later removed"),
    "in a new clone": (f"git clone -q . t; cd t; {ADD}; git commit -qm One; rm dump",
                       "committed, and later removed"),
    "in a new clone that is ignored": (
        f"git clone -q . out/t; cd out/t; {ADD}; git commit -qm One; rm dump",
        "committed, and later removed"),
}


@pytest.fixture(autouse=True)
def repository(project):
    project.git_init({"a": "1\n", ".gitignore": "out\n*.key\n"})


def line_for(summary, name):
    return " ".join(next(line for line in summary.splitlines() if name in line).split())


def differences(project):
    return {entry["path"]: entry["difference"] for entry in project.status()["committed_paths"]}


@pytest.fixture
def origin(project):
    """A remote whose main is two commits ahead."""
    project.host(f"""git clone -q . ~/up; git remote add origin ~/up; git fetch -q
        git branch -qu origin/main; cd ~/up; git config receive.denyCurrentBranch ignore
        {commits('Theirs')}; {commits('More')}""")
    return project.home / "up"


@pytest.mark.parametrize("case", HIDING)
def test_a_file_that_only_git_has_is_named_and_can_be_read(project, case):
    script, words = HIDING[case]
    project.run(script, keep=True)
    only_in_git = project.summary().partition("Only in git")[2]
    assert words in line_for(only_in_git, "dump")
    assert "\n+PASSWORD=made-up\n" in project.diff(commits=True)
    assert any(path.endswith("dump") for path in differences(project))
    assert "see --commits" in project.verb("diff").err


@pytest.mark.parametrize("case", HIDING)
def test_a_sensitive_file_that_only_git_has_needs_its_yes(project, case):
    before = project.git("for-each-ref"), project.git("ls-files", "--stage")
    project.run(HIDING[case][0].replace("dump", ".envrc") + "; touch ~/src/shop/b", keep=True)
    assert "direnv runs it" in line_for(project.summary().partition("own yes")[2], ".envrc")
    assert ".envrc" in project.commit(status=123).err
    assert "were not taken" in project.commit(skip_sensitive=True).err
    assert (project.git("for-each-ref"), project.git("ls-files", "--stage")) == before
    assert "b" in project.files() and not list(project.workspace.glob("**/t/.git/HEAD"))


def test_a_note_a_tags_message_and_a_tagged_blob_can_be_read(project):
    project.run("""git notes add -m in-a-note; git tag -am in-a-tag v1
                   git tag blob $(echo in-a-blob | git hash-object -w --stdin)""", keep=True)
    shown = project.diff(commits=True)
    assert all(line in shown for line in ("+in-a-note", "    in-a-tag", "+in-a-blob"))


def test_work_that_the_changes_show_is_not_named_twice(project):
    project.write({".gitattributes": "*.bat text eol=crlf\n"})
    project.run("""echo 2 >a; printf 'x\\r\\n' >b.bat; ln -s a link; git add a b.bat link
                   git commit -qm One; echo 3 >c; git add c""", keep=True)
    assert differences(project) == dict.fromkeys(["a", "b.bat", "c", "link"], "none")
    assert "Only in git" not in project.summary()


def test_an_earlier_version_of_a_changed_file_is_mentioned(project):
    project.run("echo secret >a; git commit -qm One a; echo 2 >a; git commit -qm Two a", keep=True)
    assert line_for(project.summary(), "earlier") == "earlier versions of 1 file: a"
    assert differences(project) == {"a": "earlier-version"}


@pytest.mark.parametrize("script", ["git add -f old.key", "touch new.key; git add -f new.key"])
@pytest.mark.parametrize("then", ["true", "git commit -qm One"])
def test_a_forced_add_of_an_ignored_file_is_named(project, script, then):
    project.write({"old.key": "KEY=made-up\n"})
    project.run(f"{script}; {then}", keep=True)
    assert "added by force" in line_for(project.summary().partition("Only in git")[2], ".key")


def test_bulk_that_only_git_has_is_folded_and_counted(project):
    project.run("""mkdir v; seq -f v/%g 500 | xargs touch; touch dump; git add v dump
                   git commit -qm One; rm -r v dump""", keep=True)
    summary = project.summary()
    assert len(summary.splitlines()) <= 50 and "dump" in summary
    assert re.search(r"v/\* +4\d\d files", summary)
    assert project.summary(all=True).count("later removed") == 501
    assert project.diff(commits=True, paths=["dump"]).count("diff --git") == 1
    assert "v/" not in project.summary(paths=["dump"])


def test_each_branch_has_gits_count_of_files_and_lines(project):
    project.run("""seq 9 >a; seq 3 >b; git add a b; git commit -qm One; git switch -qc side
                   sed -i 2,4d a; git commit -qm Two a""", keep=True)
    counts = {change["ref"]["name"]: [change["ref"][key] for key in ("files", "added", "removed")]
              for change in project.status()["changes"] if "ref" in change}
    assert (counts["refs/heads/main"], counts["refs/heads/side"]) == ([2, 11, 0], [2, 11, 3])
    assert line_for(project.summary(), "side  ").startswith("side +11 -3 in 2 files, created")


def test_diff_commits_has_the_patches_of_git_log(project):
    project.run("""seq 50 >long; printf '\\0\\1' >binary; ln -s a link; git add long binary link
                   git commit -qm One -m Body; git mv long moved; chmod +x a; git rm -q link
                   git commit -qm Two a long moved link""", keep=True)
    shown = project.diff(commits=True)
    project.commit()
    expected = project.git("log", "-2", "-p", "--full-index", "--binary", "--format=commit %H")

    def outline(patch):
        return [line[:47] for line in patch.splitlines()
                if re.match(r"commit |diff |index |rename |new |old |deleted |[-+@]", line)]

    assert sorted(outline(shown)) == sorted(outline(expected))
    assert "    One\n    \n    Body\n" in shown


def test_a_message_cannot_steer_the_terminal_or_pass_for_a_patch(project):
    project.run("""printf '\\033[2J\\n' >b; git add b
                   git commit -qm "$(printf 'A\\033[2J\\n\\ndiff --git a/x b/x')" """, keep=True)
    assert "\x1b[2J" not in project.diff(commits=True, color=True)
    assert "\ndiff --git a/x" not in project.diff(commits=True)


def test_a_large_commit_is_shown_whole_and_a_huge_file_by_its_size(project):
    project.run("""for n in 1 2 3 4 5 6; do yes $(printf %0999d $n) | head -c 7000000 >f$n; done
                   head -c 40000000 /dev/zero >huge; git add f? huge; git commit -qm One
                   rm f? huge""", keep=True)
    shown = project.verb("diff", commits=True)
    assert shown.out.count("\n+0000") == 6 * 7000
    assert "1 file too large" in shown.err and "40 MB" in shown.out


def test_fetched_commits_are_counted_apart_from_those_made_and_pushed(project, origin):
    project.run(f"git pull -q; {commits('Mine')}; git push -q origin main:mine", keep=True,
                rw=origin)
    status = project.status()
    assert {commit["subject"]: commit["fetched"] for commit in status["commits"]} == {
        "Mine": False, "More": True, "Theirs": True}
    assert "1 new commit and 2 fetched" in line_for(project.summary(), "main  ")
    assert "Only in git" not in project.summary()


def test_of_fetched_history_only_the_ends_need_a_yes(project, origin):
    project.host("cd ~/up; touch .envrc; git add -A; git commit -qm On; git rm -q .envrc;"
                 "git commit -qm Off")
    project.run("git fetch -q", commit=True, ro=origin)
    project.run(ON_SIDE.format("touch .envrc; git add .envrc") + """
        git update-ref refs/remotes/origin/typo side; git branch -qD side
        git reflog expire --expire=all --all""", commit=True, status=123)


@pytest.mark.parametrize("options", [{}, {"branch": "work"}])
def test_skip_sensitive_takes_the_other_files_and_no_commit(project, options):
    project.run("echo {} >.mcp.json; echo 2 >a; git add .mcp.json a; git commit -qm One", keep=True)
    assert "were not taken" in project.commit(skip_sensitive=True, **options).err
    assert "One" not in project.git("log", "--all", "--format=%s")
    assert (project.git("show", "work:a") if options else project.read("a").strip()) == "2"
    assert_sound(project)


def test_a_branch_needs_no_yes_for_what_it_does_not_take(project):
    project.run(ON_SIDE.format("touch .envrc; git add .envrc") + f"; {commits('Work')}", keep=True)
    project.commit(branch="work")
    assert "Side" not in project.git("log", "--all", "--format=%s")


def test_the_prompt_asks_about_a_hook_on_another_branch(project):
    project.git("config", "core.hooksPath", "hooks")
    terminal = project.terminal(
        "sh", "-ec", ON_SIDE.format("mkdir hooks; touch hooks/post-checkout; git add hooks"))
    terminal.answer(PROMPT, "c")
    assert "hooks/post-checkout: git hook, in the" in terminal.expect_last(SENSITIVE_QUESTION)
    terminal.send("y")
    terminal.wait()
    assert project.git("log", "-1", "--format=%s", "side") == "Side"


@pytest.mark.parametrize("script", ["git rm -q --cached a", "git update-index --chmod=+x a",
                                    f"{ADD}; rm dump"])
def test_what_is_only_staged_counts_as_a_change(project, script):
    project.run(script, discard=True, fail_on_change=True, status=123)
    project.run(script, keep=True)
    project.diff(exit_code=True, status=1)
    assert "staged, and in no commit" in project.diff(commits=True, exit_code=True, status=1)


def test_no_number_of_branches_hides_what_one_drops_or_brings(project):
    project.git_commit("Mine")
    project.run("for n in $(seq 300); do echo create refs/heads/a$n HEAD; done |"
                "git update-ref --stdin;" + ON_SIDE.format("touch .envrc; git add .envrc")
                + "; git reset -q --keep HEAD~", keep=True)
    refs = {change["ref"]["name"]: change for change in project.status()["changes"]
            if "ref" in change}
    assert refs["refs/heads/main"]["ref"]["lost"] == 1 and refs["refs/heads/side"]["sensitive"]


def test_a_repository_that_git_cannot_list_needs_a_yes(project):
    project.run(f"""git init -q t; cd t; {commits('One')}
        rm -f .git/objects/$(git rev-parse HEAD: | sed 's,..,&/,')""", keep=True)
    assert "cannot list" in project.commit(status=123).err
    assert "cannot list" in project.verb("diff", commits=True, status=125).err


def test_a_merge_whose_heads_are_too_many_to_read_needs_a_yes(project):
    project.run("yes $(git rev-parse HEAD) | head -n 30000 >.git/MERGE_HEAD", keep=True)
    assert "cannot list" in project.commit(status=123).err


def test_a_ref_that_only_goes_back_counts_for_the_exit_code(project):
    project.git_commit("Mine")
    project.run("git reset -q --soft HEAD~", keep=True)
    assert "refs that moved" in project.verb("diff", commits=True, exit_code=True, status=1).err


@pytest.mark.parametrize("own, script, is_lost", [
    ("echo 2 >a; git add a; echo 3 >a", "git reset -q", True),
    ("echo 2 >a; git add a; echo 3 >a", "git commit -qam All", True),
    ("echo 2 >new; git add new; rm new", "git reset -q", True),
    ("echo 2 >a; git add a", "git reset -q", False),
    ("echo 2 >a; git add a; echo 3 >a", "git commit -qm One; git commit -qam Two", False),
    ("echo 2 >a; git add a; echo 3 >a", "touch b; git add b", False)])
def test_a_staged_version_of_the_users_that_would_be_lost_is_named(project, own, script, is_lost):
    project.host(own)
    project.run(script, keep=True)
    assert ("what you have staged of" in project.summary()) == is_lost


@pytest.mark.parametrize("mark", ["assume-unchanged", "skip-worktree"])
@pytest.mark.parametrize("work", ["true", "echo 2 >a; git commit -qam Two"])
def test_a_mark_that_hides_later_edits_is_named(project, mark, work):
    project.run(f"{work}; git update-index --{mark} a", keep=True)
    assert "git will overlook your edits to a " in project.summary()


def test_the_review_opens_a_branch_into_commits_and_a_commit_into_files(project):
    project.run(HIDING["removed by a commit"][0], keep=True)
    review = project.tmux("review", rows=24, columns=100)
    review.expect("dump: committed, and later removed")
    review.send("Gl")
    review.expect(" One")
    review.send("G")
    review.expect("Author: ")
    review.send("lG")
    review.expect("+PASSWORD=made-up")
    review.send(" ")
    review.expect("taking 0 of 1")
