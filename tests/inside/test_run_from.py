"""--from REF: the session sees one commit, with what git ignores beside it."""
import pytest

from harness import scene
from harness.processes import WAIT
from harness.repository import assert_sound, commits

LINES = "".join(f"{n}\n" for n in range(1, 21))
FILES = {
    ".gitignore": "node_modules\n.env\nout\n", "a": LINES, "dir/b": "b\n", "package-lock.json": "1",
    "Makefile": "out: a\n\tcp a out\n"}
SHOW = "git status -s; git log -1 --format=%s; find . -path ./.git -prune -o -type f -print | sort"


@pytest.fixture(autouse=True)
def repository(project):
    project.git_init(FILES)
    project.host(f"git switch -qc side; {commits('Side', 'a')}; git rm -q dir/b;"
                 f"{commits('Other')}; git switch -q main")
    project.write({"node_modules/dep/index.js": "dep", ".env": "KEY=1"})


def run_from(project, ref, script, **options):
    return project.run(script, **{"from": ref}, **options)


def checkouts(project):
    return list(project.state.glob("checkouts/*/tree"))


@pytest.mark.parametrize("ref", ["main", "side", "side~", "HEAD"])
def test_the_session_sees_the_commit_clean_and_what_git_ignores(project, ref):
    project.host("echo staged >new; git add new; rm dir/b")
    subject, *found = run_from(project, ref, SHOW, discard=True).out.splitlines()
    tracked = project.git("ls-tree", "-r", "--name-only", ref).splitlines()
    assert subject == project.git("log", "-1", "--format=%s", ref)
    assert {name[2:] for name in found} == {
        *tracked, ".env", "node_modules/dep/index.js", scene.IGNORED}


def test_nothing_that_the_user_does_later_shows(project):
    script = f"{WAIT}({SHOW}; cat a) >/tmp/then; pause; soon '({SHOW}; cat a) | cmp - /tmp/then'"
    with project.running(script, name="s", keep=True, **{"from": "main"}):
        project.host("git switch -q side; echo mine >>a; mkdir fresh; touch new fresh/file;"
                     "git gc -q --prune=now")
    assert project.resume("git status -s; cat a dir/b", keep=True).out == f"{LINES}b\n"
    assert project.changes() == {}


def test_what_git_ignores_can_be_deleted_and_installed_again(project):
    run_from(project, "side", "rm -r node_modules; mkdir node_modules; echo new >node_modules/new")
    assert project.read("node_modules/dep/index.js") == "dep"
    project.commit()
    assert [name for name in project.files() if "node_modules" in name] == ["node_modules/new"]


def test_other_lock_files_are_named_at_the_start(project):
    assert "package-lock.json" not in run_from(project, "side", "true").err
    project.git_commit("Upgrade", {"package-lock.json": "2"})
    assert "package-lock.json" in run_from(project, "side", "true").err


def test_output_of_another_commit_is_built_again_on_both_sides(project):
    run_from(project, "side", "true")  # the cached checkout is older than the output
    project.host("make -s")
    run_from(project, "side", "make -s; cmp a out", commit=True)
    assert project.read("out").endswith("Side\n")
    project.host("make -s")
    assert project.read("out") == LINES


def test_a_plain_commit_merges_the_work_into_the_checkout(project):
    project.host("sed -i s/^10$/mine/ a")
    before = project.tree()
    run_from(project, "side", "sed -i s/^1$/agent/ a; echo new >new")
    assert project.changes() == {"a": "modified", "new": "added"}
    project.commit()
    assert project.read("a") == LINES.replace("1\n", "agent\n", 1).replace("10\n", "mine\n")
    assert project.read("dir/b") == "b\n" and "other" not in project.files()
    project.undo()
    assert project.tree() == before


@pytest.mark.parametrize("script, changes", [
    ("git show main:a >a; rm other", {"a": "modified", "other": "deleted"}),
    ("mkdir dir; git show main:dir/b >dir/b", {"dir/b": "added"}),
    ("rm -r only", {"only": "deleted", "only/one": "deleted", "only/two": "deleted"}),
], ids=["edit and deletion", "addition", "directory"])
def test_a_change_counts_although_the_user_has_its_result(project, script, changes):
    project.host("git switch -q side; mkdir only; seq 3 >only/one; seq 4 >only/two; git add only;"
                 "git commit -qm Only; git switch -q main")
    files = sorted(changes.keys() - {"only"})
    run_from(project, "side", script, name="s")
    assert project.changes() == changes
    assert all(change["on_host"] for change in project.status()["changes"])
    assert "as your files have it already" in project.summary(all=True)
    assert "\ndiff --git" not in "\n" + project.diff()
    assert project.diff(base=True).count("diff --git") == len(files)
    project.commit(branch="work")
    assert project.git("diff", "--name-only", "side", "work").split() == files
    project.undo()
    before = project.tree()
    project.commit()
    assert project.tree() == before
    project.undo()
    project.discard(paths=[files[0]])
    assert project.resume(f"git status -s {files[0]}", keep=True).out == ""
    assert set(project.changes()) - {"only"} == set(files[1:])


def test_so_does_one_that_a_merge_would_find_made(project):
    project.host("sed -i 's/^1$/fix/; s/^10$/mine/' a")
    run_from(project, "main", "sed -i s/^1$/fix/ a; echo more >>dir/b")
    assert project.changes() == {"a": "modified", "dir/b": "modified"}
    project.commit(branch="work", paths=["dir/b"])
    assert project.git("diff", "--name-only", "main", "work") == "dir/b"


def test_diff_with_base_shows_what_a_branch_would_take(project):
    run_from(project, "side", "echo agent >>a; echo agent >>other")
    patch = project.diff(base=True)
    project.commit(branch="work")
    assert [line for line in patch.splitlines() if line[0] in "+-"] == [
        line for line in project.git("diff", "side", "work").splitlines() if line[0] in "+-"]


def test_overlapping_edits_conflict(project):
    run_from(project, "side", "echo agent >>a")
    project.commit(status=123)
    assert project.flagged("conflict") == {"a"}


@pytest.mark.parametrize("ref", ["main", "HEAD"])
def test_commits_on_the_users_own_commit_move_their_branch(project, ref):
    run_from(project, ref, commits("Agent", "a"), commit=True)
    assert project.git_log() == ["Agent", "First"]
    assert project.git("branch", "--show-current") == "main"
    assert project.git_status() == ""
    assert_sound(project)


def test_it_ends_as_a_branch_although_the_user_has_edited_the_same_file(project):
    project.host("echo mine >>a")
    run_from(project, "side", "echo agent >>a")
    project.commit(branch="work")
    assert project.git("show", "work:a") == f"{LINES}Side\nagent"
    assert project.git("rev-parse", "work~") == project.git("rev-parse", "side")


@pytest.mark.parametrize("ref", ["nothing", "HEAD:a", "--all", "", "main..side"])
def test_a_bad_ref_is_refused_before_anything_runs(project, ref):
    result = project.ephemeral(f"--from={ref}", "echo", "ran", status=125)
    assert result.out == "" and "--from" in result.err
    assert project.sessions(all=True) == {}


@pytest.mark.bare
def test_it_needs_a_repository(project):
    project.host("rm -rf .git")
    assert "git" in run_from(project, "main", "true", status=125).err


def test_checkouts_are_shared_and_bounded(project):
    run_from(project, "side", "echo more >>a", name="one")
    run_from(project, "side", "echo other >>a", name="two")
    assert len(checkouts(project)) == 1
    for number in range(6):
        project.git_commit(f"Commit {number}", {"n": str(number)})
        run_from(project, "main", "true")
    project.verb("gc")
    assert len(checkouts(project)) <= 4
    assert project.resume("git status -s; cat other", "one", keep=True).out == " M a\nOther\n"


def test_the_first_git_status_reads_no_file(project):
    run_from(project, "side", "true")
    trace = "GIT_TRACE2_PERF=/tmp/trace git status -s; grep -o 'refresh/sum_scan:.*' /tmp/trace"
    assert run_from(project, "side", trace).out == "refresh/sum_scan:0\n"


def test_a_directory_that_the_commit_lacks_is_named_before_anything_runs(project):
    project.cwd = project.workspace / "dir"
    refusal = run_from(project, "side", "echo ran", status=125)
    assert "side has no directory dir" in refusal.err and refusal.out == ""
    assert project.sessions() == {}
    assert run_from(project, "main", "ls", discard=True).out == "b\n"
    project.cwd = project.workspace / "node_modules/dep"
    assert run_from(project, "side", "ls", discard=True).out == "index.js\n"
