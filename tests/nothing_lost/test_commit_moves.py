"""A whole commit moves a large new directory of output out of the session, and an undo moves it
back. The inode of a file tells a move from a copy."""
import os
import re
import signal

import pytest

from harness import trees
from harness.faults import TRACE_MUTATING, mutating_calls, trace, traced, traced_argv
from harness.places import in_namespace
from harness.processes import wait_until

INSTALL = """
    mkdir -p out/pkg/lib out/empty; (cd out/pkg/lib; for n in $(seq 120); do echo $n >$n.js; done)
    echo tool >out/tool; chmod 750 out/tool; ln out/tool out/pkg/tool; ln -s pkg/lib out/link
    setfattr -n user.note -v mine out/pkg out/tool; echo new >source"""
PROBE = "out/pkg/lib/1.js"


@pytest.fixture
def shop(project):
    project.git_init({".gitignore": "/out\n", "source": "old\n", "vendor/a": "old\n"})
    return project


def in_session(project, name):
    return list(project.state.glob(f"sessions/s/layers/*.upper/{name}"))


def commit(project, probe=PROBE, **options):
    """Gives whether it moved."""
    [own] = in_session(project, probe)
    inode = own.stat().st_ino
    project.commit("s", **options)
    has_moved = (project.workspace / probe).stat().st_ino == inode
    assert own.exists() != has_moved
    return has_moved


def test_output_is_moved_there_and_back(shop):
    before = shop.tree()
    shop.run(INSTALL, name="s")
    status, diff = shop.status(), shop.diff()
    inode = in_session(shop, PROBE)[0].stat().st_ino
    mtime = in_session(shop, PROBE)[0].stat().st_mtime_ns
    assert commit(shop)
    assert shop.tree() == shop.tree_after_direct_run()
    assert (shop.workspace / PROBE).stat().st_mtime_ns == mtime
    assert shop.changes("s") == {}

    assert shop.undo().err.count("\n") == 1
    assert shop.tree() == before
    assert in_session(shop, PROBE)[0].stat().st_ino == inode
    assert (shop.status()["changes"], shop.diff()) == (status["changes"], diff)
    assert commit(shop, expect=status["digest"])
    assert shop.tree() == shop.tree_after_direct_run()


def test_a_session_goes_on_with_what_an_undo_moved_back(shop):
    shop.run(INSTALL, name="s")
    shop.ephemeral("checkpoint", "s")
    assert commit(shop)
    shop.undo()
    shop.resume("echo later >source", "s")
    shop.ephemeral("rewind", "s@1")
    shop.ephemeral("fork", "s", "--name", "fork")
    shop.ephemeral("export", "s", "--all", "-o", shop.root / "s.tar.zst")
    shop.ephemeral("import", shop.root / "s.tar.zst", "--name", "imported")
    for name in ("s", "fork", "imported"):
        shop.commit(name)
        assert (shop.read("source"), shop.read("out/pkg/lib/120.js")) == ("new\n", "120\n")
        shop.undo(name)
        assert not (shop.workspace / "out").exists()


@pytest.mark.bare
def test_packages_are_moved_although_nothing_ignores_them_yet(project):
    project.run(INSTALL.replace("out", "app/node_modules"), name="s")
    assert commit(project, PROBE.replace("out", "app/node_modules"))
    assert project.tree() == project.tree_after_direct_run()
    project.host("echo mine >>app/node_modules/pkg/lib/7.js")
    project.undo(status=123)
    project.undo(on_conflict="host")
    assert project.files() == {"app/node_modules/pkg/lib/7.js": "7\nmine\n"}
    project.commit()
    assert project.files() == {**trees.texts(project.tree_after_direct_run()),
                               "app/node_modules/pkg/lib/7.js": "7\nmine\n"}


def test_overlay_marks_stay_behind(shop):
    shop.run(INSTALL.replace("out", "made") + "; mv made out", name="s")
    [own] = in_session(shop, "out/pkg")
    for mark in ("opaque", "impure", "origin"):
        os.setxattr(own, f"user.overlay.{mark}", b"y")
    assert commit(shop)
    assert shop.tree() == shop.tree_after_direct_run()


@pytest.mark.parametrize("script", [
    "ln out/tool other", "ln source out/source", "mv vendor/a out/a", "mv vendor out/vendor",
    "rm vendor/a; mv vendor out/vendor", "mkfifo out/fifo", "mkdir out/.hg; echo a >out/.hg/a",
    "mkdir -p out/.git/objects out/.git/refs; echo 'ref: refs/heads/main' >out/.git/HEAD"])
def test_what_a_rename_would_get_wrong_arrives_right(shop, script):
    before = shop.tree()
    shop.run(f"{INSTALL}; {script}", name="s")
    has_moved = commit(shop, allow_sensitive=True)
    assert not has_moved or "mv vendor" in script
    assert shop.tree() == shop.tree_after_direct_run()
    shop.undo()
    assert shop.tree() == before


def test_sources_and_small_directories_are_copied(shop):
    shop.run(INSTALL.replace("out", "lib") + "; mkdir out; echo a >out/a", name="s")
    assert not commit(shop, PROBE.replace("out", "lib"))
    assert in_session(shop, "out/a")


def test_a_session_that_goes_on_keeps_its_own(shop):
    shop.run(INSTALL, name="s")
    assert not commit(shop, paths=["out"])
    shop.undo()
    with shop.owning(shop.background(
            shop.program, "resume", "s", "--throwaway", "--", "sh", "-c",
            f"echo paused; read -r line; cat {PROBE}")).process as shell:
        shell.stdout.readline()
        assert not commit(shop)
        assert shell.communicate(b"\n")[0] == b"1\n"


@pytest.mark.parametrize("is_running", [False, True])
def test_a_copied_directory_that_an_undo_leaves_is_still_the_sessions(shop, is_running):
    def commit_edit_and_undo():
        assert not commit(shop, paths=["out"])
        shop.host(f"echo mine >>{PROBE}")
        assert "out stays as it is" in shop.undo().err
        assert shop.read(PROBE) == "1\nmine\n"

    with shop.running(f"{INSTALL}; pause", name="s"):
        if is_running:
            commit_edit_and_undo()
    if not is_running:
        commit_edit_and_undo()
    shop.host("rm -r out")
    shop.resume("true", "s")
    shop.commit()
    # A run that ends lets go of an empty directory that both sides have.
    shop.host("mkdir -p out/empty")
    assert shop.tree() == shop.tree_after_direct_run()


def test_a_running_session_keeps_its_own(shop):
    with shop.running(f"{INSTALL}; pause; test -s {PROBE}", name="s"):
        assert not commit(shop)


@pytest.mark.parametrize("option", ["no_ignored", "drop_ignored"])
def test_what_is_left_out_is_not_moved(shop, option):
    shop.run(INSTALL, name="s")
    shop.commit(**{option: True})
    assert (shop.read("source"), (shop.workspace / "out").exists()) == ("new\n", False)


def test_a_sensitive_file_inside_needs_its_yes(shop):
    shop.run(f"{INSTALL}; echo run >out/.envrc", name="s")
    shop.commit(status=123)
    assert not commit(shop, skip_sensitive=True)
    assert not (shop.workspace / "out/.envrc").exists()
    shop.undo()
    assert commit(shop, allow_sensitive=True)


def test_a_default_acl_and_a_setgid_directory_give_what_the_direct_run_does(shop):
    shop.host("chmod g+s .")
    entries = [(1, 7), (4, 7), (0x10, 5), (0x20, 0)]
    acl = b"\2\0\0\0" + b"".join(bytes([tag, 0, mode, 0]) + b"\xff" * 4 for tag, mode in entries)
    os.setxattr(shop.workspace, "system.posix_acl_default", acl)
    shop.run(INSTALL, name="s")
    own = trees.read(in_session(shop, "out")[0])
    assert commit(shop)
    assert trees.read(shop.workspace / "out") == own


def test_another_filesystem_gets_a_copy(shop):
    shop.move_state_to_another_filesystem()
    shop.run(INSTALL, name="s")
    shop.commit()
    assert in_session(shop, PROBE)
    assert shop.tree() == shop.tree_after_direct_run()


def test_a_refused_rename_is_followed_by_a_copy(shop):
    shop.run(INSTALL, name="s")
    traced(shop, ["trace=renameat2", "inject=renameat2:error=EXDEV:when=1"], "commit",
           children=False)
    assert re.search(r'"out".*INJECTED', trace(shop))
    assert in_session(shop, PROBE)
    assert shop.tree() == shop.tree_after_direct_run()


def test_an_undo_through_another_mount_copies(shop):
    before = shop.tree()
    shop.run(INSTALL, name="s")
    assert commit(shop)
    shop.host([*in_namespace("--mount", 'mount --bind "$PWD" "$PWD"; cd "$PWD"'),
               "ephemeral", "undo"])
    assert shop.tree() == before
    shop.commit()
    assert shop.tree() == shop.tree_after_direct_run()


def test_an_undo_leaves_what_the_user_added_and_gives_the_session_all_of_its_own(shop):
    shop.run(INSTALL, name="s")
    assert commit(shop)
    shop.host("echo mine >out/pkg/added")
    shop.undo()
    assert trees.texts(trees.read(shop.workspace / "out")) == {"pkg/added": "mine\n"}
    assert not in_session(shop, "out/pkg/added")
    shop.host("rm -r out")
    shop.commit()
    assert shop.tree() == shop.tree_after_direct_run()


@pytest.mark.parametrize("edit", [
    f"touch {PROBE}", f"echo 2 >{PROBE}", f"echo 2 >saved; mv saved {PROBE}", f"chmod 600 {PROBE}",
    f"cp -p {PROBE} times; echo 2 >{PROBE}; touch -r times {PROBE}; rm times"])
def test_an_undo_leaves_a_directory_that_the_user_edited(shop, edit):
    shop.run(INSTALL, name="s")
    assert commit(shop)
    shop.host(edit)
    edited = trees.read(shop.workspace / "out")
    said = shop.undo().err
    assert "out stays as it is" in said and f"with your version of {PROBE}\n" in said
    assert (trees.read(shop.workspace / "out"), shop.read("source")) == (edited, "old\n")
    assert shop.changes() == {"source": "modified"}
    shop.host("rm -r out")
    shop.commit()
    assert trees.read(shop.workspace / "out") == edited


def test_the_users_edit_stays_although_an_earlier_undo_gave_it_to_the_session(shop):
    shop.run(INSTALL, name="s")
    assert commit(shop)
    shop.host(f"echo mine >>{PROBE}")
    shop.undo(paths=["source"])
    shop.undo()
    shop.discard()
    assert shop.read(PROBE) == "1\nmine\n"


@pytest.mark.parametrize("gone, said", [
    (PROBE, f"a part is gone: {PROBE}\n"), ("out/pkg/lib", "10.js and 118 more\n"),
    ("out", "the session has lost it")])
def test_an_undo_gives_the_session_no_directory_with_holes(shop, gone, said):
    shop.run(INSTALL, name="s")
    assert commit(shop)
    shop.host(f"rm -r {gone}")
    left = shop.tree()
    assert said in shop.undo().err
    assert shop.changes() == {"source": "modified"} and not in_session(shop, "out")
    shop.commit()
    assert shop.tree() == left


@pytest.mark.parametrize("first", ["source", "out", "out/pkg/lib/7.js"])
def test_an_undo_in_two_parts(shop, first):
    before = shop.tree()
    shop.run(INSTALL, name="s")
    assert commit(shop)
    shop.undo(paths=[first])
    assert first in shop.changes()
    shop.undo()
    assert shop.tree() == before
    shop.commit()
    assert shop.tree() == shop.tree_after_direct_run()


def test_an_undo_waits_for_a_program_that_writes_there(shop):
    shop.run(INSTALL, name="s")
    assert commit(shop)
    with open(shop.workspace / PROBE, "a"):
        assert "open for writing" in shop.undo(status=123).err
        assert shop.tree() == shop.tree_after_direct_run()
    shop.undo()
    assert in_session(shop, PROBE)


@pytest.mark.parametrize("edit", [f"echo mine >>{PROBE}", "echo mine >out/pkg/added",
                                  "ln -sfn mine out/link"])
def test_an_edit_just_before_the_move_back_stays_on_the_host(shop, edit):
    shop.run(f"{INSTALL}; cd out; seq 600 | xargs touch", name="s")
    assert commit(shop)
    stop = ["trace=syncfs", "inject=syncfs:signal=STOP:when=1"]
    strace, *rest = traced_argv(shop, stop, "undo", children=False)
    undo = shop.background(strace, "-D", *rest)
    wait_until(lambda: (shop.root / "trace").exists() and "stopped by SIGSTOP" in trace(shop))
    shop.host(edit)
    edited = shop.tree()
    os.kill(undo.pid, signal.SIGCONT)
    assert "just now" in undo.finish(123).err
    assert shop.tree() == edited
    assert not in_session(shop, "out")


def kill_after_the_move(project, verb, rehearsed):
    """The call that follows the rename is found in a rehearsal."""
    traced(project, [TRACE_MUTATING], verb, children=False)
    calls = mutating_calls(project)
    move = next(at for at, call in enumerate(calls) if re.match(r'rename.*"out"', call.text))
    call = next(call for call in calls[move:] if call.name == "syncfs")
    project.verb(rehearsed)
    traced(project, [f"inject=syncfs:signal=KILL:when={call.number}"], verb, children=False,
           status=-9)


def test_an_edit_before_the_recovery_keeps_the_directory_on_the_host(shop):
    shop.run(INSTALL, name="s")
    kill_after_the_move(shop, "commit", "undo")
    shop.host(f"echo mine >>{PROBE}")
    edited = trees.read(shop.workspace / "out")
    assert "all of it stays as it is" in shop.ephemeral("list").err
    assert (trees.read(shop.workspace / "out"), shop.read("source")) == (edited, "old\n")
    assert shop.changes() == {"source": "modified"}


def test_a_recovery_says_that_a_deleted_directory_is_lost(shop):
    shop.run(INSTALL, name="s")
    kill_after_the_move(shop, "commit", "undo")
    shop.host("rm -r out")
    said = shop.ephemeral("list").err
    assert "the session has lost it" in said and "stays" not in said
    assert shop.changes() == {"source": "modified"}


def test_a_place_that_is_taken_before_the_recovery_keeps_the_directory_in_the_session(shop):
    shop.run(INSTALL, name="s")
    shop.commit()
    kill_after_the_move(shop, "undo", "commit")
    shop.host(["cp", "-a", in_session(shop, "out")[0], "out"])
    users = trees.read(shop.workspace / "out")
    assert "undo again" in shop.ephemeral("list").err
    shop.undo()
    assert trees.read(shop.workspace / "out") == users
    shop.host("rm -r out")
    shop.commit()
    assert shop.tree() == shop.tree_after_direct_run()


def test_only_a_journal_with_a_move_has_the_later_version(shop):
    shop.run(INSTALL, name="s")
    shop.commit(paths=["source"])
    assert commit(shop)
    assert [(shop.state / f"sessions/s/commits/{number}/applied").read_bytes()[:20]
            for number in (1, 2)] == [b"ephemeral journal 1\n", b"ephemeral journal 2\n"]
