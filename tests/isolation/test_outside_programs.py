"""Outside a sandbox, ephemeral runs nothing that a session can write, and no filter of git's."""
import pytest

from harness.repository import commits
from harness.trees import Link, Program

FILTER = "tools/filter"


def telltale(project, then):
    """A program that leaves a mark if it runs on the host. A sandbox does not show that place."""
    return Program(f"(echo $0 >>{project.root}/ran) 2>/dev/null\n{then}\n")


def ran(project):
    mark = project.root / "ran"
    return mark.read_text() if mark.exists() else ""


def do_everything(project, **options):
    project.run(f"{commits('Work', 'a')}; echo b >b; git add b", name="s", keep=True, **options)
    project.summary("s")
    project.diff("s", commits=True)
    project.terminal("diff", "s").wait()
    project.commit("s", branch="work")
    project.undo("s")
    project.commit("s")


@pytest.mark.parametrize("place", ["workspace", "relative", "cow", "linked directory", "link"])
def test_no_program_is_taken_from_where_a_session_can_write(project, place):
    project.git_init({"a": "1\n", ".gitignore": ".venv\n"})
    programs = {f"bin/{name}": telltale(project, f'exec /usr/bin/{name} "$@"')
                for name in ("git", "sed", "xargs", "cat")}
    project.write({f".venv/{name}": program for name, program in programs.items()})
    venv = project.workspace / ".venv/bin"
    project.write_home({**{f"tools/{name}": program for name, program in programs.items()},
                        "linked": Link(str(venv)), "links/git": Link(str(venv / "git"))})
    first = {"workspace": venv, "relative": ".venv/bin", "cow": project.home / "tools/bin",
             "linked directory": project.home / "linked", "link": project.home / "links"}[place]
    project.env.update(PATH=f"{first}:{project.env['PATH']}", PAGER="sed -n p")
    do_everything(project, cow=project.home / "tools")
    assert ran(project) == ""
    assert project.read("b") == "b\n"


def test_a_git_that_the_session_wrote_does_not_answer_for_its_commits(project):
    project.git_init({"a": "1\n", ".gitignore": "bin\n"})
    project.env["PATH"] = f"{project.workspace}/bin:{project.env['PATH']}"
    project.run(f"{commits('Work', 'a')}; mkdir bin; echo '#!/bin/sh' >bin/git; chmod +x bin/git",
                keep=True)
    assert '1 new commit: "Work"' in project.summary()


@pytest.mark.parametrize("command", ["./show", "sh show", "$HOME/src/shop/show", "'./show' -x"])
def test_a_pager_or_tool_in_the_workspace_is_not_run(project, command):
    project.write({"show": telltale(project, "cat")})
    project.run("echo new >a", keep=True)
    project.env["PAGER"] = command
    shown = project.terminal("diff").wait()
    assert "your pager is not used" in shown and "+new" in shown
    assert "a session can write" in project.verb("diff", tool=command, status=125).err
    assert ran(project) == ""


def test_a_signing_program_in_the_workspace_is_not_run(project):
    project.git_init({"sign": telltale(project, "false")})
    project.git("config", "gpg.program", str(project.workspace / "sign"))
    project.git("config", "commit.gpgSign", "true")
    project.run("echo new >a", keep=True)
    assert "a session can write" in project.commit(branch="work", status=123).err
    assert ran(project) == ""


@pytest.fixture
def filtered(project):
    """a.rot is stored in ROT13, by a script of the project's. Git must read it again to know it."""
    project.write({FILTER: telltale(project, "tr a-z n-za-m"), ".gitattributes": "*.rot filter=r"})
    for side in ("clean", "smudge"):
        project.git("config", f"filter.r.{side}", FILTER)
    project.git("config", "filter.r.required", "true")
    project.git_init({"a": "1\n", "a.rot": "one\n\n\n\n\ntwo\n"})
    project.host("git switch -qc side; echo side >a.rot; git commit -qm Side a.rot;"
                 f"git switch -q main; touch -d '1 hour ago' a.rot; rm {project.root}/ran")
    return project


def test_a_run_and_its_commit_run_no_filter_on_the_host(filtered):
    filtered.run("sleep 0.2", keep=True, name="idle")
    do_everything(filtered)
    assert ran(filtered) == ""


def test_a_frozen_base_is_filtered_in_a_sandbox(filtered):
    shown = filtered.run("cat a.rot; git status -s", discard=True, **{"from": "side"})
    assert shown.out == "side\n"
    assert ran(filtered) == ""


def test_held_files_are_filtered_in_a_sandbox(filtered):
    filtered.run(commits("Work", "a"), keep=True)
    filtered.host(f"git switch -q side; rm {filtered.root}/ran")
    assert filtered.resume("head -n 1 a.rot", keep=True).out == "one\n"
    assert ran(filtered) == ""


@pytest.mark.bare
def test_a_frozen_base_has_the_files_that_lfs_had_not_fetched(project):
    project.host(f"""git lfs install --skip-repo; git init -q ~/up; cd ~/up; git lfs track '*.dat'
        git add -A; {commits('First', 'a.dat')}; git switch -qc side; {commits('Side', 'a.dat')}
        git switch -q main""")
    project.host('git clone -q "file://$HOME/up" .')
    shown = project.run("cat a.dat; git status -s", discard=True, **{"from": "origin/side"})
    assert shown.out == "First\nSide\n"
