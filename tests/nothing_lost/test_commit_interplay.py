"""Sequences in which the session, the host and git all take part."""
import pytest

from harness.repository import assert_sound, commits


@pytest.mark.parametrize("upkeep", ["git worktree prune", "git gc -q"])
def test_pruning_worktrees_that_the_agent_cannot_see_leaves_them_alone(project, upkeep):
    project.git_init({"f": "old"})
    project.git("worktree", "add", "-q", "--detach", "../other")
    mine = project.host(f"cd ../other; {commits('Mine')}; echo y >y; git add y").out.strip()
    project.host("touch -d '4 months ago' .git/worktrees/other/*")
    project.run(f"{upkeep}; echo new >f")
    project.commit()
    assert project.git("-C", "../other", "status", "--porcelain") == "A  y"
    assert_sound(project, mine)


def test_the_sessions_side_never_moves_a_branch_beneath_the_hosts_index(project):
    project.git_init({"g": "old"})
    agent = project.run(f"{commits('Agent')}; git checkout -qb feat").out.strip()
    project.host("echo host >g; git add g")
    project.commit(on_conflict="session")
    assert "agent" not in project.git("diff", "--cached", "--name-only").split()
    assert_sound(project, agent)


def test_a_branch_that_the_host_is_rebasing_conflicts(project):
    project.git_init({"g": "old"})
    project.host(f"git checkout -qb up; {commits('Up', 'g')}; git checkout -q main")
    project.host(commits("Main", "g"))
    agent = project.run(commits("Agent")).out.strip()
    project.git("rebase", "--autostash", "up", status=1)
    project.commit(status=123)
    project.git("rebase", "--abort")
    project.commit()
    assert_sound(project, agent)


def test_what_the_agent_staged_in_another_worktree_arrives_with_its_objects(project):
    project.git_init({".gitignore": ".trees\n"})
    project.git("worktree", "add", "-q", ".trees/x")
    project.run("cd .trees/x; echo new >n; git add n")
    project.commit()
    assert project.git("-C", ".trees/x", "show", ":n") == "new"


def test_a_branch_that_the_host_checked_out_in_another_worktree_conflicts(project):
    project.git_init({"f": "old"})
    project.git("branch", "feat")
    project.run(f"git checkout -q feat; {commits('Agent')}; git checkout -q main")
    project.git("worktree", "add", "-q", "../other", "feat")
    project.commit(status=123)
    assert project.git("-C", "../other", "status", "--porcelain") == ""


def test_a_stash_that_the_agent_popped_stays_if_its_files_do_not_arrive(project):
    project.git_init({"f": "old"})
    stash = project.host("echo precious >f; git stash -q; git rev-parse stash").out.strip()
    project.run("git stash pop -q")
    project.write({"f": "host"})
    project.commit(on_conflict="host")
    assert_sound(project, stash)


def test_a_deletion_in_a_directory_that_the_host_renamed_conflicts(project):
    project.write({"d/a": "old", "d/b": "old", "f": "old"})
    with project.running("rm d/a; echo new >f; pause"):
        project.host("mv d e")
    project.commit(status=123)


def test_a_deletion_survives_the_hosts_visit_to_another_branch(project):
    project.git_init({"f": "old"})
    project.git("branch", "older")
    project.git_commit("Second", {"legacy": "old"})
    with project.running("rm legacy; echo new >f; pause"):
        project.git("checkout", "-q", "older")
    project.git("checkout", "-q", "main")
    assert project.changes() == {"f": "modified", "legacy": "deleted"}


def test_both_commit_in_a_repository_below_the_workspace(project):
    project.host(f"git init -q a; cd a; {commits('First')}")
    agent = project.run(f"cd a; {commits('Agent')}").out.strip()
    host = project.host(f"cd a; {commits('Host')}").out.strip()
    project.commit(on_conflict="host")
    assert {agent, host} <= set(project.git("-C", "a", "rev-list", "--all").split())


def test_a_resume_can_edit_the_hosts_file_in_a_directory_that_both_made(project):
    project.run("mkdir d; echo session >d/a")
    project.write({"d/x": "host\n"})
    project.resume("echo more >>d/x")
    project.commit()
    assert project.files() == {"d/a": "session\n", "d/x": "host\nmore\n"}


def test_a_discarded_directory_is_the_hosts_again(project):
    project.write({"d/a": "old", "f": "old"})
    project.run("rm -r d; mkdir d; echo new >d/n; echo new >f")
    project.discard(paths=["d"])
    project.write({"d/x": "host"})
    assert project.changes() == {"f": "modified"}


def test_an_edit_survives_the_host_having_had_it_for_a_while(project):
    project.write({"f": "old", "g": "old"})
    project.run("echo new >f", name="a")
    project.run("echo new >f; echo new >g", name="b")
    project.commit("a")
    project.resume("true", "b")
    project.undo("a")
    assert project.changes("b") == {"f": "modified", "g": "modified"}


def test_a_killed_throwaway_run_leaves_nothing_to_commit(project):
    project.git_init({"f": "old"})
    project.run(commits("Agent"), name="s")
    words = project.run_words(["resume", "s"], f"{commits('Try')}; pause", {"throwaway": True})
    run = project.background(project.program, *words).await_pause()
    run.kill()
    assert project.sessions() == {"s": "kept"}


def test_another_worktrees_branch_and_index_stay_or_go_together(project):
    project.git_init({"g": "old", ".gitignore": ".trees\n"})
    project.git("worktree", "add", "-q", ".trees/x")
    project.run(f"cd .trees/x; {commits('Agent')}")
    project.host("cd .trees/x; echo host >g; git add g")
    project.commit(status=123)
    project.commit(on_conflict="host")
    assert project.git("-C", ".trees/x", "status", "--porcelain") == "M  g\n?? agent"
    assert project.git("for-each-ref", "--format=%(subject)", "refs/ephemeral") == "Agent"


def test_git_status_in_a_repository_below_the_workspace_is_no_conflict(project):
    project.host(f"git init -q a; cd a; {commits('First')}; touch -d yesterday first")
    project.run("cd a; git status; echo new >n")
    project.host(f"cd a; {commits('Host')}")
    assert project.flagged("conflict") == set()


def test_pruned_history_comes_back_with_a_ref_in_a_nested_repository(project):
    project.host(f"git init -q a; cd a; {commits('First')}; git checkout -qb t; {commits('Topic')}"
                 "; git checkout -q main")
    project.run("git -C a branch keep t")
    project.host("cd a; git branch -D t; git reflog expire --expire=now --all; git gc --prune=now")
    project.commit()
    assert project.git("-C", "a", "log", "--format=%s", "keep") == "Topic\nFirst"
    project.git("-C", "a", "fsck", "--strict")


def test_skip_sensitive_takes_a_stopped_rebase_whole_or_not_at_all(project):
    project.git_init({"g": "old"})
    project.host(f"git checkout -qb up; {commits('Up', 'g')}; git checkout -q main")
    project.host(f"{commits('Main', 'g')}; {commits('Later')}")
    project.run("git rebase --autostash up", status=1)
    project.commit(skip_sensitive=True)
    assert project.git("branch", "--show-current") == "main"


def test_undo_gives_a_deletion_back_to_a_session_that_went_on(project):
    project.write({"d/a": "old", "f": "old"})
    project.run("rm -r d; echo new >f")
    project.commit(paths=["d"])
    project.resume("mkdir d; echo new >d/n")
    project.undo()
    project.commit()
    assert project.files() == {"d/n": "new\n", "f": "new\n"}


def test_the_objects_that_a_commit_adds_are_in_its_plan(project):
    project.git_init({"f": "old"})
    project.run("echo secret >s; git add s; git reset -q; rm s; echo new >f")
    plan = project.commit(dry_run=True).out
    project.commit()
    assert "objects" in plan or not list(project.workspace.glob(".git/objects/pack/*.pack"))


LET_GO = {
    "a staged version": ("echo staged >f; git add f; echo later >f", "git commit -qam Agent"),
    "a stash entry": ("echo wip >f; git stash -q", "git stash drop -q"),
    "a branch": ("git switch -qc b; echo 2 >f; git commit -qam B; git switch -q main",
                 "git branch -qD b"),
    "a commit": ("echo 2 >f; git commit -qam Mine", "git reset -q --hard HEAD~"),
    "an amended commit": ("echo 2 >f; git commit -qam Mine", "git commit -qm Other --amend"),
    "an annotated tag": ("git tag -am Mine v1", "git tag -d v1"),
}


@pytest.mark.parametrize("case", LET_GO)
def test_undo_brings_back_what_git_has_pruned_since(project, case):
    own, agents = LET_GO[case]
    state = "git for-each-ref; git stash list --format=%H; git ls-files --stage; cat f"
    project.git_init({"f": "old"})
    project.host(own)
    before = project.host(state).out
    project.run(agents, commit=True)
    project.host("git reflog expire --expire=now --all; git gc -q --prune=now")
    project.undo()
    assert project.host(state).out == before
    assert_sound(project)


@pytest.mark.parametrize("case", ["a staged version", "a branch"])
def test_undo_refuses_where_its_record_lacks_what_git_has_pruned(project, case):
    project.git_init({"f": "old"})
    project.host(LET_GO[case][0])
    project.run(LET_GO[case][1], commit=True)
    project.host("""rm -r "$(find ~ -path '*/commits/1/0.objects')"
                    git reflog expire --expire=now --all; git gc -q --prune=now""")
    assert "pruned" in project.undo(status=123).err
    assert_sound(project)


def test_a_merge_that_the_host_began_stays_on_its_branch(project):
    project.git_init({"f": "old"})
    project.host("git checkout -qb up; git commit -qm Up --allow-empty; git checkout -q main")
    project.git_commit("Main")
    project.run(f"git checkout -qb feat; {commits('Agent')}")
    project.git("merge", "--no-commit", "up")
    assert "keeps its own HEAD and index" in project.commit().err
    assert project.git("rev-parse", "MERGE_HEAD") == project.git("rev-parse", "up")
    assert project.git("branch", "--show-current") == "main"


def test_undo_puts_a_dropped_stash_entry_back_on_top(project):
    project.git_init({"f": "old"})
    project.host("for n in 1 2 3; do echo $n >f; git stash -q; done")
    newest, dropped, oldest = project.git("stash", "list", "--format=%H").split()
    project.run("git stash drop -q 1")
    project.commit()
    project.undo()
    assert project.git("stash", "list", "--format=%H").split() == [dropped, newest, oldest]


@pytest.mark.bare
def test_undo_of_a_new_repository_does_not_mind_git_status(project):
    project.run(f"git init -q; {commits('First')}")
    project.commit()
    project.git("status")
    project.undo()


@pytest.mark.bare
def test_undo_refuses_to_gut_a_new_repository_that_the_host_added_to(project):
    project.run(f"git init -q; {commits('First')}")
    project.commit()
    project.git("tag", "-am", "Mine", "v1")
    project.undo(status=123)


@pytest.mark.parametrize("script, ref, lost", [
    ("git reset -q --hard HEAD~2; git commit -qm Other --allow-empty", "refs/heads/main", 2),
    ("git branch -D topic", "refs/heads/topic", 1)])
def test_the_review_says_that_a_branch_loses_commits(project, script, ref, lost):
    project.git_init({"f": "old"})
    project.host(f"git checkout -qb topic; {commits('Topic')}; git checkout -q main")
    project.host(f"{commits('Second')}; {commits('Third')}")
    project.run(script)
    moves = [change["ref"] for change in project.status()["changes"] if change.get("ref")]
    assert {move["name"]: move["lost"] for move in moves} == {ref: lost}


def test_recloning_a_nested_repository_does_not_drop_its_branches_unasked(project):
    project.host(f"git init -q origin; cd origin; {commits('First')}; cd ..; git clone origin v")
    mine = project.host(f"cd v; git checkout -qb mine; {commits('Mine')}; git checkout -q main")
    project.run("rm -rf v; git clone -q --no-hardlinks origin v")
    assert "v/.git/refs/heads/mine" in project.commit(status=123).err
    assert mine.out.strip() in project.git("-C", "v", "rev-list", "--all").split()


def test_undo_gives_a_deletion_back_after_a_discard_beside_it(project):
    project.write({"d/a": "old", "d/b": "old", "f": "old"})
    project.run("rm -r d; echo new >f")
    project.commit(paths=["d/a"])
    project.discard(paths=["d/b"])
    project.undo()
    assert project.changes() == {"d/a": "deleted", "f": "modified"}


def test_a_killed_discard_run_that_is_kept_hides_no_commit(project):
    project.git_init({"f": "old"})
    run = project.start(f"{commits('Agent')}; pause", discard=True,
                        export=str(project.root / "work.tar"))
    run.kill()
    assert "main" in project.summary()


def kill_commit_at_swap(project, number):
    project.host(["strace", "-o", "/dev/null", "-e", "trace=renameat2", "-e",
                  f"inject=renameat2:signal=KILL:when={number}", project.program, "commit"],
                 status=-9)


def test_an_interrupted_commit_into_a_deleted_project_can_be_discarded(project):
    project.git_init({"f": "old"})
    project.run(commits("Agent"), name="s")
    kill_commit_at_swap(project, 3)
    project.cwd = project.workspace.parent
    project.host("rm -rf shop")
    project.discard("s")
    assert project.sessions() == {}


def test_a_rollback_waits_for_a_project_that_is_away(project):
    project.write({"f": "old", "g": "old"})
    project.run("echo new >f; echo new >g", name="s")
    kill_commit_at_swap(project, 2)
    project.cwd = project.workspace.parent
    project.host("mv shop away")
    project.sessions()
    project.host("mv away shop")
    project.status("s")
    assert project.files() == {"f": "old", "g": "old"}


def test_a_resumed_agents_tidying_does_not_revert_the_hosts_commit(project):
    project.git_init({"g": "old"})
    project.run(f"git checkout -qb feat; {commits('Agent')}")
    project.git_commit("Host", {"g": "host", "h": "host"})
    project.resume("git stash -uq")
    project.commit()
    assert {"g": "host", "h": "host"}.items() <= project.files().items()


def test_a_shells_history_file_is_dropped_without_a_word(project):
    assert project.run("echo ls >~/.bash_history").err == ""
    assert "~/thesis" in project.run("echo words >~/thesis").err
