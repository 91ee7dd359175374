"""What the user saves during a run shows inside, and is never lost to a stale copy."""
import random

import pytest

from harness.processes import WAIT, wait_until

LINES = "".join(f"{n}\n" for n in range(1, 21))

# What the host does, how that shows inside, and the session's next edit.
SAVES = {
    "in place": ("echo host >d/f", "grep -q host d/f", "echo session >>d/f"),
    "by rename": ("echo host >t; mv t d/f", "grep -q host d/f", "echo session >>d/f"),
    "as vim does": ("mv d/f d/f~; echo host >d/f; rm d/f~", "grep -q host d/f", "echo new >d/f"),
    "twice": ("sed -i s/old/one/ d/f; sed -i s/one/host/ d/f", "grep -q host d/f", "rm d/f"),
    "created": ("echo host >d/new", "grep -q host d/new", "sed -i s/host/both/ d/new"),
    "deleted": ("rm d/f", "[ ! -e d/f ]", "echo session >d/f"),
    "made executable": ("chmod +x d/f", "[ -x d/f ]", "echo session >>d/f"),
    "a link": ("ln -sfn other link", '[ "$(readlink link)" = other ]', "ln -sfn third link"),
    "a new tree": ("mkdir -p n/m; echo host >n/m/f", "grep -q host n/m/f", "echo session >>n/m/f"),
    "a renamed directory": ("mv d n", "[ -e n/f ] && [ ! -e d ]", "echo session >>n/f"),
    "a deleted directory": ("rm -r d", "[ ! -e d ]", "mkdir d; echo session >d/f"),
}
LOOK = "cat d/f d/new link n/m/f n/f >/dev/null 2>&1 || :"


@pytest.fixture(autouse=True)
def files(project):
    project.write({"d/f": "old\n", "lines": LINES})
    project.host("ln -s d/f link")


def watched(project, run):
    """The directories below the workspace that ephemeral's processes watch."""
    info = project.host(f"for p in $(cat /proc/{run.pid}/task/*/children); do "
                        "cat /proc/$p/fdinfo/* 2>/dev/null || :; done").out
    return {str(path.relative_to(project.workspace)) for path in project.workspace.rglob("*/")
            if f" ino:{path.stat().st_ino:x} " in info}


@pytest.mark.parametrize("save, shows, edit", SAVES.values(), ids=SAVES)
def test_a_save_shows_inside_and_can_be_edited_there(project, save, shows, edit):
    project.git_init()
    project.host("cp -a . ../direct")
    with project.running(f"{WAIT}{LOOK}; pause; settled '{shows}'; {edit}") as run:
        wait_until(lambda: "d" in watched(project, run))
        project.host(save)
    assert project.flagged("conflict") == set()
    project.commit()
    committed = project.tree()
    project.workspace = project.workspace.parent / "direct"
    project.host(f"{save}; {edit}", cwd=project.workspace)
    assert committed == project.tree()


def test_a_save_shows_in_a_run_that_is_to_be_discarded(project):
    with project.running(f"{WAIT}{LOOK}; pause; soon 'grep -q host d/f'", discard=True) as run:
        wait_until(lambda: "d" in watched(project, run))
        project.host("echo host >t; mv t d/f")


def test_a_save_from_before_the_watch_began_shows_too(project):
    script = f"{WAIT}{LOOK}; pause; soon 'grep -q host d/f && [ ! -e lines ]'"
    with project.running(script, discard=True):  # such a run begins to watch late
        project.host("echo host >t; mv t d/f; rm lines")


def test_a_directory_made_during_the_run_is_watched_too(project):
    script = f"{WAIT}pause; soon 'grep -q one n/m/f'; pause; soon 'grep -q two n/m/f'"
    with project.running(script) as run:
        project.host("mkdir -p n/m; echo one >n/m/f")
        run.proceed()
        project.host("sed -i s/one/two/ n/m/f")


def test_what_the_session_changed_stays_its_own(project):
    script = f"{WAIT}echo session >d/f; cat lines >/dev/null; pause; soon '[ ! -e lines ]'; cat d/f"
    with project.running(script) as run:
        project.host("echo host >t; mv t d/f; rm lines")
    assert run.result.out == "session\n"
    assert project.flagged("conflict") == {"d/f"}


def test_the_summary_names_what_was_saved_and_then_changed(project):
    with project.running(f"{WAIT}pause; settled 'grep -q host d/f'; echo session >d/f"):
        project.write({"d/f": "host\n"})
    assert "you saved it during the run" in project.summary()


def test_a_file_that_is_open_inside_stays_stale_and_the_save_survives(project):
    script = (f"{WAIT}exec 3<d/f; cat lines >/dev/null; pause; settled '[ ! -e lines ]'; "
              "echo session >>d/f; cat d/f")
    with project.running(script) as run:
        project.host("echo host >t; mv t d/f; rm lines")
    assert run.result.out == "old\nsession\n"
    project.commit(status=123)
    assert project.read("d/f") == "host\n"


def test_the_save_shows_once_the_file_is_closed(project):
    script = (f"{WAIT}exec 3<d/f; cat lines >/dev/null; pause; soon '[ ! -e lines ]'; exec 3<&-; "
              "settled 'grep -q host d/f'; echo session >>d/f")
    with project.running(script):
        project.host("echo host >t; mv t d/f; rm lines")
    project.commit()
    assert project.read("d/f") == "host\nsession\n"


def test_a_stale_copy_of_a_clean_file_is_merged_by_gits_blob(project):
    project.git_init()
    # A copy from the very tick of the save could be of a half-written file.
    with project.running("exec 3<lines; sleep 1; pause; sleep 0.1; echo session >>lines"):
        project.host("sed -i s/^1$/host/ lines")
    project.commit()
    assert project.read("lines") == "host" + LINES[1:] + "session\n"


def test_gits_blob_is_no_base_for_a_file_that_was_edited_before_the_run(project):
    project.git_init()
    project.host("sed -i s/^10$/regretted/ lines")
    with project.running("exec 3<lines; sleep 1; pause; sleep 0.1; echo session >>lines"):
        project.host("sed -i 's/^1$/host/; s/regretted/10/' lines")
    project.commit(status=123)


def test_with_no_watch_a_save_by_rename_does_not_show(project):
    with project.running(f"{LOOK}; pause; sleep 1; cat d/f", no_watch=True) as run:
        project.host("echo host >t; mv t d/f")
    assert run.result.out == "old\n"


def test_an_ignored_tree_takes_few_watches_and_a_git_directory_one(project):
    project.git_init({".gitignore": "bulk/\n", "d/e/g/f": "old",
                      **{f"bulk/{n}/deep/f": "" for n in range(400)}})
    with project.running(f"{WAIT}cat d/e/g/f; pause; soon 'grep -q host d/e/g/f'; pause") as run:
        project.host("sed -i s/old/host/ d/e/g/f")
        run.proceed()
        found = wait_until(lambda: "bulk" in (found := watched(project, run)) and found)
        in_bulk = {path for path in found if path.startswith("bulk")}
        assert found - in_bulk - {"manual/html", ".git"} == {"d", "d/e", "d/e/g", "manual"}
        assert len(in_bulk) <= 256


@pytest.mark.parametrize("remade", ["build", "build/obj", "build/obj/deep"])
def test_an_ignored_directory_that_the_host_makes_again_keeps_working_inside(project, remade):
    project.git_init({".gitignore": "build\n", "build/obj/deep/a.o": "1\n"})
    script = (f"{WAIT}cd build/obj/deep; echo agent >b.o; cd ../../..; ls -R build; pause;"
              "soon 'ls build/obj/deep | grep -c .o | grep -qx 2'; soon 'grep -q 2 build/*/*/a.o';"
              "rm -r build")
    with project.running(script):
        project.host(f"rm -r {remade}; mkdir -p build/obj/deep; echo 2 >build/obj/deep/a.o")
    assert project.read("build/obj/deep/a.o") == "2\n"


def test_without_watches_a_save_is_a_conflict(project):
    limited = 'echo 0 >/proc/sys/user/max_inotify_watches; exec "$@"'
    run = project.background("unshare", "--user", "--map-root-user", "sh", "-c", limited, "-",
                             project.program, "sh", "-c",
                             "cat d/f; echo '<paused>'; read -r _; sleep 1; echo session >>d/f")
    run.await_pause()
    project.host("echo host >t; mv t d/f")
    run.finish()
    assert project.flagged("conflict") == {"d/f"}


RACER = """
import os, random, sys, time
draw = random.Random(int(sys.argv[1]))
names = [f"race/{n}" for n in range(40)]
for name in names:
    open(name).read()
print("<paused>", flush=True)
input()
for name in names:
    time.sleep(draw.random() / 100)
    open(name, "a").write("session\\n")
"""


@pytest.mark.parametrize("seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.full)
                                               for seed in range(3, 40))])
def test_no_save_is_lost_to_a_copy_that_races_it(project, seed):
    draw = random.Random(seed)
    project.write({f"race/{n}": LINES for n in range(40)})
    run = project.background(project.program, "/usr/bin/python3", "-c", RACER, str(seed))
    run.await_pause().process.stdin.write(b"\n")
    saved = {}
    while run.process.poll() is None:
        path = project.workspace / f"race/{draw.randrange(40)}"
        saved[path] = f"host {draw.randrange(10 ** 8):08}\n{LINES}"
        target = draw.choice([path, project.home / "next"])
        target.write_text(saved[path])
        target.rename(path)
    run.finish()
    project.commit(on_conflict="host")
    assert saved and all(path.read_text().startswith(text) for path, text in saved.items())
