"""What list says of each session, and what gc --dry-run says of their sizes."""
import hashlib
import json
import os
import re

import pytest

from harness.places import AS_OWNER
from harness.processes import wait_until


def listed(project, name="otter", **options):
    return next(row for row in json.loads(project.verb("list", json=True, **options).out)
                if row["session"] == name)


def counts(project):
    """Asks twice, so that the second answer can be a stored one."""
    first, second = (tuple(row[key] for key in ("files_changed", "lines_added", "lines_removed"))
                     for row in (listed(project), listed(project)))
    assert first == second
    return first


def fake_agent(project):
    project.write_home({"bin/claude": "#!/bin/sh\necho new >new\n"})
    (project.home / "bin/claude").chmod(0o755)
    return project.home / "bin/claude"


def test_its_counts_are_those_of_git_and_leave_out_what_is_ignored(project):
    project.git_init({"edit": "1\n2\n", "gone": "1\n2\n3\n", "from": "moved\n" * 9,
                      ".gitignore": "out\n"})
    project.run("echo 3 >edit; rm gone; mv from to; mkdir out d; seq 6 9 >d/new; seq 99 >out/x",
                name="otter")
    figures = counts(project)
    project.commit()
    project.git_add()
    rows = [line.split("\t") for line in project.git("diff", "--cached", "--numstat").splitlines()]
    assert figures == (len(rows), *(sum(int(row[i]) for row in rows) for i in (0, 1))) == (4, 5, 5)
    assert "files_changed" not in listed(project, all=True)


def test_its_figures_follow_every_change_on_either_side(project):
    project.git_init({"a": "1\n", "d/b": "1\n"})
    project.run("echo 2 >>a; echo 2 >>d/b; echo 1 >d/c; echo 1 >e; echo 1 >f", name="otter")
    assert counts(project) == (5, 5, 0)
    project.write({"d/.gitignore": "c\n"})
    assert counts(project) == (4, 4, 0)
    project.write({"f": "other\n"})
    assert counts(project) == (4, 4, 1)
    project.discard(paths=["f"])
    assert counts(project) == (3, 3, 0)
    project.commit(paths=["e"])
    assert counts(project) == (2, 2, 0)
    project.resume("seq 3 >>a")
    assert counts(project) == (2, 5, 0)
    project.undo()
    assert counts(project) == (3, 6, 0)


@pytest.mark.parametrize("script, shown", [
    ("git commit -q --allow-empty -m idea", "git"),
    ("git branch idea", "git"),
    ("echo 2 >>a; git stash -q -- a", "git"),
    ("echo 2 >b; git add b; rm b", "git"),
    ("echo exit >.git/hooks/pre-push", "git"),
    ("echo KEY=2 >.env", "ignored files"),
    ("rm .env", "ignored files"),
    ("git tag idea; mkdir out; echo 1 >out/x", "git, ignored files"),
    ("git status -s; mkdir empty", "0 files"),
    ("git tag idea; rm .env; echo 2 >>a", "1 file +1"),
])
def test_work_that_is_not_counted_never_looks_like_none(project, script, shown):
    project.git_init({"a": "1\n", ".gitignore": ".env\nout\n"})
    project.write({".env": "KEY=1\n"})
    project.run(script, name="otter", keep=True)
    for _ in "counted", "stored":
        assert f"  main    {shown}  " in project.verb("list").out
    row = listed(project)
    assert row["git_changed"] == ("git" in script and "status" not in script)
    assert row["ignored_changed"] == (".env" in script or "out/" in script)


def test_stored_figures_that_lack_a_field_are_made_again(project):
    project.run("git branch idea", name="otter", keep=True)
    stored = project.state / "sessions/otter/figures"
    wait_until(lambda: listed(project) and stored.exists())
    shorter = stored.read_bytes()[:-(2 * 8 + 32)]
    stored.write_bytes(shorter + hashlib.sha256(shorter).digest())
    assert listed(project)["git_changed"]


def test_a_running_session_is_counted_as_it_is_now(project):
    with project.running("seq 2 >a; pause; seq 3 >b; pause", name="otter") as run:
        assert (listed(project)["state"], counts(project)) == ("running", (1, 2, 0))
        run.proceed()
        assert counts(project) == (2, 5, 0)


def test_the_branch_is_the_sessions_own(project):
    project.run("touch a", name="plain")
    project.run("git switch -qc cart", name="otter", keep=True)
    with project.running("git switch -qc tests; pause", name="heron"):
        assert [listed(project, name)["branch"] for name in ("plain", "otter", "heron")] == [
            "main", "cart", "tests"]


def test_the_size_is_that_on_disk_and_gc_says_it_too(project):
    for name in "otter", "heron":
        project.run("head -c 3000000 /dev/urandom >big; touch small", name=name)
    du = project.host([*AS_OWNER, "du", "-slB1", "--exclude=kept", "otter"],
                      cwd=project.state / "sessions")
    assert listed(project)["size"] == pytest.approx(int(du.out.split()[0]), abs=20_000)
    assert re.fullmatch(r"(would remove \w+ \(kept for too long\): 3\.\d MB\n){2}6\.\d MB in all\n",
                        project.verb("gc", dry_run=True, kept="0s").out)
    project.discard("otter", paths=["big"])
    assert listed(project)["size"] < 1_000_000
    project.discard("otter", "heron")
    assert project.sessions() == {}


@pytest.mark.parametrize("columns", [40, 80, 200])
def test_the_table_fits_the_terminal_and_shows_the_task_as_text(project, columns):
    task = "Split\x1b[2J the\ncart 日本語 " + "and more " * 40
    project.run([fake_agent(project), "--model", "big", "-p", task], name="otter")
    project.run("touch a", name="heron")
    assert listed(project)["task"] == task and "task" not in listed(project, "heron")
    terminal = project.terminal("list", columns=columns)
    heading, heron, otter = terminal.wait().strip().splitlines()
    assert "\x1b" not in os.fsdecode(terminal.raw)
    assert re.match(r"otter +kept .*1 file \+1", otter)
    if columns >= 80:
        assert re.search(r"main .* kB .*Split\\x1b\[2J the cart.*\.\.\.$", otter)
        assert heron.endswith("sh -ec touch a")
    assert ("WORKSPACE" in heading) == (columns == 200)
