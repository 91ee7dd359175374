"""Each kind of checkout gets the session's work by each way that there is to take it."""
import pytest

from harness.repository import assert_sound, commits, use_new_git

pytestmark = pytest.mark.bare

# The origin has a history, a file that a filter may apply to, and a directory to leave out.
ORIGIN = f"""
    git init -q $INIT ~/up; cd ~/up; git config uploadpack.allowFilter true
    git config uploadpack.allowAnySHA1InWant true; eval "$PREPARE"
    mkdir far; echo far >far/f; echo old >a.dat; echo local >conf; git add -A; git commit -qm Old
    {commits('First', 'a.dat')}"""
ROT13 = """git config --global filter.rot.clean 'tr a-z n-za-m'
    git config --global filter.rot.smudge 'tr a-z n-za-m'
    echo '*.dat filter=rot' >.gitattributes"""
CLONE = 'git clone -q "file://$HOME/up" .'
# The first script prepares the origin, and the second makes a checkout in the current directory.
KINDS = {
    "plain": ("", CLONE),
    "partial": ("", f"{CLONE} --filter=blob:none"),
    "shallow": ("", f"{CLONE} --depth=1"),
    "sparse": ("", f"{CLONE} --sparse"),
    "skip-worktree": ("", f"{CLONE}; git update-index --skip-worktree conf; echo mine >conf"),
    "autocrlf": ("", f"{CLONE} -c core.autocrlf=true"),
    "eol": ("echo '*.dat text eol=crlf' >.gitattributes", CLONE),
    "filter": (ROT13, CLONE),
    "lfs": ("git lfs install --skip-repo; git lfs track '*.dat'", CLONE),
    "worktree": ("", 'git clone -q ~/up "$PWD.main"; git -C "$PWD.main" worktree add -q "$PWD"'),
    "sha256": ("", CLONE),
    "reftable": ("", f"{CLONE} --ref-format=reftable"),
}
# It keeps the line endings that the file has.
EDIT = "sed -i 's/{}/{}/' a.dat"
WORK = f"{EDIT.format('old', 'one')}; git commit -qm Agent a.dat; {EDIT.format('First', 'two')}"


def check_out(project, kind):
    if kind == "reftable":
        use_new_git(project)
    prepare, clone = KINDS[kind]
    if not (project.home / "up").exists():
        init = "--object-format=sha256" if kind == "sha256" else ""
        project.host(ORIGIN, env={**project.env, "INIT": init, "PREPARE": prepare})
    project.host(clone)


def move_to_new_checkout(project, kind):
    project.workspace = project.cwd = project.home / "src/other"
    project.workspace.mkdir()
    check_out(project, kind)


def assert_has_work(project, status=" M a.dat"):
    assert project.read("a.dat").split() == ["one", "two"]
    assert project.git_status() == status
    assert_sound(project)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("frozen", [{}, {"from": "HEAD"}], ids=["shared", "frozen"])
def test_a_commit(project, kind, frozen):
    check_out(project, kind)
    assert project.run(f"git status -s; {WORK}", **frozen).out == ""
    project.commit()
    assert project.git("log", "-1", "--format=%s") == "Agent"
    assert_has_work(project)
    project.host("git checkout -q a.dat")
    assert project.read("a.dat").split() == ["one", "First"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("frozen", [{}, {"from": "HEAD"}], ids=["shared", "frozen"])
def test_a_branch(project, kind, frozen):
    check_out(project, kind)
    project.run(WORK, **frozen)
    project.commit(branch="work")
    assert project.git("diff", "--name-only", "HEAD", "work") == "a.dat"
    project.git("switch", "-q", "work")
    assert_has_work(project, "")


@pytest.mark.parametrize("first, second", [
    *((kind, kind) for kind in KINDS),
    *(pair for kind in ("partial", "shallow", "sparse", "skip-worktree", "autocrlf", "reftable")
      for pair in ((kind, "plain"), ("plain", kind)))])
def test_an_archive(project, first, second):
    check_out(project, first)
    project.run(WORK, discard=True, export=project.home / "out.tar")
    move_to_new_checkout(project, second)
    project.ephemeral("import", project.home / "out.tar")
    project.commit()
    assert project.git("log", "-1", "--format=%s") == "Agent"
    assert_has_work(project)
    assert (b"\r" in (project.workspace / "a.dat").read_bytes()) == (second in ("autocrlf", "eol"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_patch(project, kind):
    check_out(project, kind)
    project.run(f"{EDIT.format('old', 'one')}; {EDIT.format('First', 'two')}")
    project.pipeline("ephemeral diff | git apply")
    assert_has_work(project)


@pytest.mark.parametrize("ending", [{}, {"branch": "work"}], ids=["plain", "branch"])
def test_a_partial_clone_takes_what_the_session_fetched(project, ending):
    check_out(project, "partial")
    project.host(f"cd ~/up; {commits('Two', 'a.dat')}; {commits('Three', 'a.dat')}")
    project.run(f"git pull -q --ff-only; {commits('Agent')}", ro="~/up")
    project.commit(**ending)
    assert project.git("log", "-3", "--format=%s", *ending.values()).split() == [
        "Agent", "Three", "Two"]
    assert_sound(project)


def test_reftable_keeps_the_autostash_of_an_open_merge(project):
    check_out(project, "reftable")
    project.host(f"git switch -qc side; {commits('Side', 'a.dat')}; git switch -q main;"
                 f"{commits('Main', 'a.dat')}; echo mine >conf")
    project.run("! git merge --autostash side", commit=True)
    project.git("merge", "--abort")
    assert project.read("conf") == "mine\n"


def test_a_sparse_checkout_has_no_changes_where_it_has_no_files(project):
    check_out(project, "sparse")
    project.run("git sparse-checkout add far; echo more >>far/f", name="s")
    project.commit(branch="work")
    assert project.git("show", "work:far/f") == "far\nmore"
    assert not (project.workspace / "far").exists()


def test_gits_settings_in_the_environment_count(project):
    check_out(project, "plain")
    project.write_home({"ignore": "*.log\n"})
    project.env.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="core.excludesFile",
                       GIT_CONFIG_VALUE_0=str(project.home / "ignore"))
    project.run("touch a.log b")
    assert project.flagged("ignored") == {"a.log"}
    project.commit(branch="work")
    assert project.git("diff", "--name-only", "HEAD", "work") == "b"


def test_a_submodules_new_commit_goes_on_the_branch_and_stays_to_be_taken(project):
    check_out(project, "plain")
    project.host("git -c protocol.file.allow=always submodule -q add ~/up sub; git commit -qm Sub")
    inner = project.run(f"cd sub; {commits('Inner')}; cd ..; git add sub").out.strip()
    project.commit(branch="work")
    assert project.git("rev-parse", "work:sub") == inner
    project.commit()
    assert project.git("-C", "sub", "rev-parse", "HEAD") == inner


def test_no_filter_gets_the_agents_files_outside_a_sandbox(project):
    check_out(project, "filter")
    seen = project.root / "seen"
    seen.touch()
    project.git("config", "filter.rot.clean", f"tee -a {seen} 2>/dev/null | tr a-z n-za-m")
    project.run(f"{EDIT.format('old', 'one')}; git commit -qam Agent", commit=True)
    assert "one" not in seen.read_text()
    project.git("diff-index", "--quiet", "HEAD")
