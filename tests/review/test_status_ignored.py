"""What counts as ignored: git's rules as the host has them, and nothing that the agent adds."""
import pytest

from harness import scene
from harness.trees import Link


def ignored_files(project):
    return {change["path"] for change in project.status()["changes"]
            if change["ignored"] and change["type"] != "dir"}


def ignored_lines(project):
    lines = project.summary().partition("Ignored by git\n")[2].partition("Notices")[0].splitlines()
    return [" ".join(line.split()) for line in lines]


def create(names):
    return "\n".join(f"mkdir -p \"$(dirname './{name}')\"; echo x >'./{name}'" for name in names)


def test_the_rules_are_gits_own(project):
    project.write_home({".config/git/ignore": "*.swp\n"})
    project.git_init({".gitignore": "*.log\n!keep.log\n/top\nout/\n!out/x\ndocs/**/gen\n",
                      "sub/.gitignore": "!*.log\nlocal\n"})
    project.write({".git/info/exclude": "mine\n"})
    names = ["a.log", "keep.log", "sub/b.log", "sub/local", "local", "top", "sub/top", "out/x",
             "sub/out", "docs/a/b/gen/y", "mine", "z.swp", ":(top)odd.log", "*.c", "plain"]
    project.run(create(names), keep=True)
    found = ignored_files(project)
    project.commit()
    by_git = project.git("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
    assert found | {scene.IGNORED} == set(by_git.split("\0")[:-1]) and len(found) == 8


def test_a_rule_that_the_agent_added_hides_nothing(project):
    project.git_init({".gitignore": "*.o\n"})
    project.run("""echo one >>.gitignore; echo two >.git/info/exclude; mkdir d
                   echo '*' >d/.gitignore
                   echo three >rules; git config --global core.excludesFile "$PWD/rules"
                   echo 1 >one; echo 2 >two; echo 3 >three; echo 4 >d/four""", keep=True)
    assert project.flagged("ignored") == set()
    for name in ("one", "two", "three", "d/four"):
        assert f" {name} " in project.summary() and f"+++ b/{name}\n" in project.diff()


def test_a_large_directory_that_the_agent_ignored_is_one_line_among_the_changes(project):
    project.git_init({"a": "1\n"})
    project.run("echo node_modules >>.gitignore; mkdir -p node_modules/x; cd node_modules/x; "
                "seq 500 | xargs touch", keep=True)
    assert [" ".join(line.split()) for line in project.summary().splitlines()[2:]] == [
        "Changes", "M .gitignore +1", "A node_modules/ 500 files"]


def test_a_tracked_file_is_never_ignored(project):
    project.git_init({"build/kept": "1\n", "build/gone": "1\n", "lib.min.js": "1\n"})
    project.git_commit("Ignore", {".gitignore": "build/\n*.min.js\n"})
    project.run("""echo 2 | tee build/kept lib.min.js build/new >build/forced; git rm -q build/gone
                   git rm -qf --cached lib.min.js; git add -f build/forced""", keep=True)
    assert ignored_files(project) == {"build/new"}


def test_each_ignored_directory_is_one_counted_line(project):
    project.git_init({".gitignore": "node_modules/\n__pycache__/\n"})
    project.write({"node_modules/old": "x"})
    project.run("""rm node_modules/old; mkdir -p node_modules/a/b app/__pycache__
                   for n in $(seq 30); do head -c 1000 /dev/zero >node_modules/a/b/$n; done
                   echo 1 >app/__pycache__/x; echo 1 >app/__pycache__/y""", keep=True)
    assert ignored_lines(project) == ["app/__pycache__/ 2 files, 4 B",
                                      "node_modules/ 30 files, 30 kB", "D node_modules/old -1"]


def test_a_lone_ignored_file_is_named_even_among_many(project):
    project.git_init({".gitignore": ".env\n*.o\nlocal.db\n"})
    project.write({".env": "KEY=1\n", "data/local.db": "precious\n"})
    project.run("echo KEY=2 >.env; rm data/local.db; seq -f %g.o 300 | xargs touch", keep=True)
    assert ignored_lines(project) == ["M .env +1 -1", "D data/local.db -1", "./* 300 files"]


def test_ignored_files_are_committed_all_the_same(project):
    project.git_init({".gitignore": "build/\n"})
    project.run("mkdir build; echo 1 >build/x", commit=True)
    assert project.read("build/x") == "1\n"


@pytest.mark.bare
def test_outside_a_repository_nothing_is_ignored(project):
    project.write({".gitignore": "*\n"})
    project.run("git init -q; echo 1 >a", keep=True)
    assert project.flagged("ignored") == set()


def test_a_nested_repository_goes_by_its_own_rules(project):
    project.git_init({".gitignore": "*.outer\n"})
    project.write({"inner/.gitignore": "*.inner\n"})
    project.git("init", "-q", "inner")
    project.run("touch a.outer a.inner inner/a.outer inner/a.inner", keep=True)
    assert ignored_files(project) == {"a.outer", "inner/a.inner"}


def test_a_replaced_symlink_or_a_fifo_of_rules_does_not_stop_the_review(project):
    project.git_init({".gitignore": "*.o\n", "link": Link("elsewhere")})
    project.run("rm link; mkdir link d; touch link/x a.o; mkfifo d/.gitignore; touch d/b.o",
                keep=True)
    assert ignored_files(project) == {"a.o", "d/b.o"}


def test_a_file_in_place_of_an_ignored_directory_is_not_ignored(project):
    project.git_init({".gitignore": "build/\n"})
    project.write({"build/x": "1\n"})
    project.run("rm -r build; echo script >build", keep=True)
    assert ignored_files(project) == {"build/x"}


def test_a_sensitive_file_in_ignored_bulk_is_named_and_so_is_a_directory_that_stays(project):
    project.git_init({".gitignore": "build/\n"})
    project.run("mkdir build; cd build; seq 50 | xargs touch .envrc; echo session >both", keep=True)
    project.write({"build/both": "host\n"})
    summary = project.summary()
    assert summary.index("build/.envrc") < summary.index("Ignored by")
    assert "build stays as the host has it" in summary


def test_a_nested_worktree_can_be_removed(project):
    project.git_init({".git/info/exclude": "*.o\n", "a": "a\n"})
    project.host("git worktree add -q -b nested n; touch n/x.o")
    project.run("echo work >>a; git add a; git worktree remove n")
    assert project.changes()["n"] == "deleted"
    project.commit()
    assert not (project.workspace / "n").exists()
