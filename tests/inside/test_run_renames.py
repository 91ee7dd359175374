"""Renaming directories that existed before the run, which overlayfs alone refuses."""
import errno
import os
import platform
import signal

import pytest

from harness import faults
from harness.processes import wait_until
from harness.trees import Link, Program

TREE = {"src/a": "1", "src/run": Program("#!/bin/sh"), "src/sub/b": "2", "src/sub/deep/c": "3",
        "src/empty": None, "src/link": Link("a"), "other/d": "4", "vacant": None}
MOVED = {"lib/a": "1", "lib/run": "#!/bin/sh", "lib/sub/b": "2", "lib/sub/deep/c": "3",
         "other/d": "4"}
PRELUDE = """\
import ctypes, os, sys, threading
libc = ctypes.CDLL(None, use_errno=True)
NOREPLACE, EXCHANGE = 1, 2
def rename2(old, new, flags=0):
    failed = libc.renameat2(-100, old.encode(), -100, new.encode(), flags)
    return ctypes.get_errno() if failed else 0
"""


def python(code):
    return ["python3", "-c", PRELUDE + code]


def rename(old, new):
    """For a script. It exits with the errno, where mv would copy instead."""
    return f"perl -e 'rename shift, shift or exit $!' {old} {new}"


def commit_and_compare(project):
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


def compile_program(project, source, *flags):
    project.host(["gcc", "-static", *flags, "-x", "c", "-o", "program", "-"], input=source)


@pytest.fixture(autouse=True)
def tree(project):
    project.write(TREE)


@pytest.mark.parametrize("command", [
    python("os.rename('src', 'lib')"),
    python("os.rename(os.path.abspath('src') + '//', 'other/../lib/')"),
    python("os.rename('../src', 'lib', src_dir_fd=os.open('other', os.O_PATH))"),
    python("t = threading.Thread(target=os.rename, args=('src', 'lib')); t.start(); t.join()"),
    python("sys.exit(rename2('src', 'lib', NOREPLACE))"),
    ["node", "-e", "require('fs').renameSync('src', 'lib')"],
    f"ln -s $PWD /tmp/here; {rename('/tmp/here/src', 'lib')}",
], ids=["python", "absolute", "descriptor", "thread", "noreplace", "node", "symlink"])
def test_a_directory_can_be_renamed(project, command):
    before = project.tree()
    project.run(command)
    assert project.tree() == before
    project.commit()
    assert project.files() == MOVED


def test_git_mv(project):
    project.git_init()
    project.run("git mv src lib; git commit -qm Move", commit=True)
    assert project.files() == MOVED
    assert project.git_status() == ""
    project.git("fsck", "--strict")


@pytest.mark.parametrize("call", [
    "'src', 'other', EXCHANGE", "'other/d', 'src', EXCHANGE", "'src/sub', 'other/d', EXCHANGE",
    "'src', 'vacant'", "'src/sub', 'other/sub'", "'vacant', 'src/empty'"])
def test_exchanges_and_replacements_equal_a_direct_run(project, call):
    project.run(python(f"sys.exit(rename2({call}))"))
    commit_and_compare(project)


@pytest.mark.parametrize("call", [
    "'src', 'other'", "'src', 'vacant', NOREPLACE", "'src', 'other/d'", "'src', 'src/sub/in'",
    "'src', 'none', EXCHANGE", "'src', 'none/lib'", "'src', 'locked/lib'", "'locked/in', 'out'",
    "'src/.', 'lib'", "'src', '/proc/lib'", "'src', 'src'", "'src', 'x' * 5000"])
def test_a_call_that_moves_nothing_answers_as_outside_and_disturbs_nothing(project, call):
    project.host("mkdir -p locked/in; chmod 555 locked")
    command = python(f"held = os.open('src', 0); print(rename2({call}), sorted(os.listdir(held)))")
    assert project.run(command).out == project.host(command).out
    assert project.sessions() == {}


def test_a_static_program_that_makes_the_call_itself(project):
    compile_program(project, """
        #include <fcntl.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(void) { return syscall(SYS_renameat2, AT_FDCWD, "src", AT_FDCWD, "lib", 0); }""")
    project.run("./program; rm program", commit=True)
    assert project.files() == MOVED


if platform.machine() == "x86_64":
    def test_a_32_bit_call_is_left_to_the_kernel(project):
        """Number 82, which is rename to a 64-bit program, is select here."""
        compile_program(project, """
            static int call(int number, const void *a, const void *b) {
                __asm__ volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b) : "memory");
                return -number;
            }
            void _start(void) {
                call(82, "src", "lib");
                call(38, "other/d", "other/e");
                call(1, (void *)call(38, "src", "lib"), 0);
            }""", "-m32", "-nostdlib", "-fno-pie", "-fno-stack-protector")
        project.run("./program", status=errno.EXDEV)
        project.commit()
        assert {"src/a", "other/e"} <= project.files().keys()


def test_modes_attributes_times_and_hard_links_survive(project):
    project.host("""
        ln src/a src/sub/same; ln src/a src/sub/deep/same; mkfifo src/fifo
        setfattr -n user.note -v kept src src/sub src/a
        chmod 4755 src/run; chmod 2750 src; chmod 1777 src/empty; chmod 555 src/sub/deep
        find src -exec touch -h -d '2001-02-03 04:05:06.789' {} +""")
    listing = "find . -printf '%p %y %m %T@\\n' ! -type d -printf '%p %n\\n' | sort"
    result = project.run(f"{rename('src', 'lib')}; cd lib; {listing}")
    assert result.out == project.host(f"cd src; {listing}").out
    project.commit(allow_sensitive=True)
    assert project.tree() == project.tree_after_direct_run()


def test_a_tree_with_an_acl_that_cannot_be_copied_is_refused_whole(project):
    project.host("setfacl -m u:4242:rx src/sub")
    project.ephemeral("--keep", "sh", "-c", rename("src", "lib"), status=errno.EXDEV)
    assert project.changes() == {}


def test_a_tree_that_the_session_has_worked_on(project):
    project.host("ln src/a src/same")
    project.run("rm src/sub/b; rm -r src/sub/deep; mkdir src/sub/deep src/new; echo 5 >src/new/e",
                keep=True)
    project.resume(f"""
        ln src/new/e src/e; ln src/e src/f; exec 3>>src/run; chmod 0 src/sub
        {rename('src', 'lib')}; echo more >&3; chmod 755 lib/sub; mkdir src""")
    commit_and_compare(project)


def test_there_and_back_is_no_change(project):
    project.run(f"{rename('src', 'lib')}; {rename('lib', 'src')}", keep=True)
    assert project.changes() == {}


def test_a_hidden_file_stays_behind_on_the_host(project):
    project.run(f"{rename('src', 'lib')}; test ! -e lib/sub/b", hide="src/sub/b", commit=True)
    assert project.read("src/sub/b") == "2"
    assert project.read("lib/a") == "1"


def test_a_tree_with_a_mount_in_it_is_refused_whole(project):
    project.run(rename("src", "lib"), ro="src/sub/deep", status=errno.EXDEV, keep=True)
    assert project.changes() == {}


def test_a_working_directory_in_the_tree_must_be_entered_again(project):
    project.run(f"""
        cd src/sub; {rename('../../src', '../../lib')}
        if touch lost; then exit 1; fi
        cd ~/src/shop/lib/sub; echo 5 >found""", commit=True)
    assert project.files() == {**MOVED, "lib/sub/found": "5\n"}


def test_a_working_directory_that_the_run_made_moves_along(project):
    project.run(f"mkdir src/new; cd src/new; {rename('../../src', '../../lib')}; echo 5 >e")
    commit_and_compare(project)


def test_a_caller_that_is_not_dumpable(project):
    project.run(python("""
libc.prctl(4, 0, 0, 0, 0)
here = os.open('.', os.O_PATH)
t = threading.Thread(target=lambda: os.rename('src', 'lib', src_dir_fd=here))
t.start(); t.join()"""), commit=True)
    assert project.files() == MOVED


BWRAP = "bwrap --unshare-all --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/bin /bin " \
        "--symlink usr/lib64 /lib64 --dev /dev --proc /proc"


def test_a_caller_in_a_nested_sandbox_is_read_by_its_own_paths(project):
    project.run(f"{BWRAP} --bind . /work --symlink /work /link {rename('link/src', '/work/lib')}",
                commit=True)
    assert project.files() == MOVED


def test_a_nested_sandbox_keeps_its_read_only_mounts(project):
    project.run(f"{BWRAP} --ro-bind . /work {rename('/work/src', '/work/lib')}",
                status=errno.EROFS)
    assert project.sessions() == {}


def test_the_command_cannot_kill_the_helper(project):
    project.run(f"""
        test "$EPHEMERAL_SESSION"
        for task in /proc/1/task/*; do kill -KILL "${{task##*/}}"; done
        {rename('src', 'lib')}""", commit=True)
    assert project.files() == MOVED


def test_of_renames_that_race_one_wins_and_no_write_is_lost(project):
    project.write({f"src/many/{n}": "old\n" for n in range(200)})
    result = project.run(python("""
def append():
    for n in range(10 ** 5):
        try:
            with open(f'src/many/{n % 200}', 'a') as file:
                file.write('new\\n')
        except OSError:
            break
        started.set()
    print(n)
started, answers = threading.Event(), []
threads = [threading.Thread(target=append)]
threads += [threading.Thread(target=lambda n=n: (started.wait(),
                             answers.append(rename2('src', f'lib{n}')))) for n in range(4)]
for thread in threads: thread.start()
for thread in threads: thread.join()
print(*sorted(answers))"""), commit=True)
    appended, answers = result.out.splitlines()
    assert answers.split() == ["0"] + [str(errno.ENOENT)] * 3
    texts = [text for path, text in project.files().items() if "/many/" in path]
    assert len(texts) == 200 and all(text.startswith("old\n") for text in texts)
    assert sum(text.count("new") for text in texts) == int(appended)


# The command's own work is in the tree, so there is something to lose.
WORK = "echo work >>src/sub/b; mkdir src/new; echo work >src/new/e; rm src/run"
# strace counts each thread's calls, and only the helper makes so many of these.
STEPS = [*(("renameat2", n) for n in range(2, 9)), ("linkat", 1)]
# With a repository, other processes would make links too, to keep its objects.
PREPARE_LINKED = "rm -rf .git; ln src/a src/sub/same; chmod 750 src/sub"


def rename_with_fault(project, fault, status):
    project.host(PREPARE_LINKED)
    project.run(WORK, keep=True)
    return faults.traced(project, [f"inject={fault}"], "resume", "--keep", "--", "sh", "-c",
                         rename("src", "lib"), status=status)


def assert_only_the_work_is_left(project):
    assert project.changes() == {"src/sub/b": "modified", "src/new": "added",
                                 "src/new/e": "added", "src/run": "deleted"}
    commit_and_compare(project)


@pytest.mark.parametrize("call, number", STEPS)
def test_a_move_that_fails_half_way_is_taken_back(project, call, number):
    rename_with_fault(project, f"{call}:error=ENOSPC:when={number}", errno.EXDEV)
    assert_only_the_work_is_left(project)


@pytest.mark.parametrize("call, number", STEPS)
def test_a_move_that_is_killed_half_way_is_taken_back(project, call, number):
    project.host(PREPARE_LINKED)
    project.run(WORK, keep=True)
    # The delay holds the helper at that call for longer than any test lasts.
    tracer = project.background(*faults.traced_argv(
        project, [f"trace={call}", f"inject={call}:delay_enter=600s:when={number}"],
        "resume", "--keep", "--", "sh", "-c", rename("src", "lib")))
    wait_until(lambda: (project.root / "trace").exists()
               and faults.trace(project).count(f"{call}(") >= number)
    helper = faults.trace(project).split(f" {call}(")[-2].split()[-1]
    assert list(project.state.glob("sessions/*/layers/*.upper/.ephemeral-moving-0"))
    os.kill(int(helper), signal.SIGKILL)
    tracer.close()
    wait_until(lambda: set(project.sessions().values()) == {"kept"})
    assert_only_the_work_is_left(project)


def test_the_helper_can_be_switched_off(project):
    project.run(rename("src", "lib"), no_rename_helper=True, status=errno.EXDEV)
    project.write_home({".config/ephemeral/config": "no-rename-helper = true\n"})
    project.run(rename("src", "lib"), status=errno.EXDEV)
    assert project.sessions() == {}


def test_where_a_listener_exists_the_command_runs_and_that_is_said_once(project):
    result = project.run(["ephemeral", "--commit", "mv", "src", "lib"], commit=True)
    assert result.err.count("--no-rename-helper") == 1
    assert project.files() == MOVED


def test_a_commit_that_is_made_inside_can_be_undone_there(project):
    project.run("ephemeral --commit mv src lib; ephemeral undo", keep=True)
    assert project.changes() == {}


def test_an_idle_helper_is_never_woken(project):
    count = "cat /proc/1/task/*/status | grep ctxt_switches"
    result = project.run(f"sleep 0.3; {count}; echo; sleep 0.3; {count}")
    before, after = result.out.split("\n\n")
    assert before.split() == after.split()
