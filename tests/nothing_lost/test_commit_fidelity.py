"""After a commit, the tree is the one that the same command gives when run directly."""
import itertools

import pytest

from harness import trees
from harness.trees import Link

OLD = {"absent": ":", "file": "echo old >x", "dir": "mkdir -p x/sub; echo old | tee x/a x/sub/b",
       "symlink": "ln -s target x"}
NEW = {"absent": ":", "file": "echo new >x", "dir": "mkdir -p x/sub; echo new | tee x/a x/c",
       "symlink": "ln -s nowhere x"}

CASES = {
    "append": ("echo 1 >f", "echo 2 >>f"),
    "truncate": ("echo 1 >f", ": >f"),
    "same size and time": ("echo 1 >f; touch -d 2020-01-01 f", "echo 2 >f; touch -d 2020-01-01 f"),
    "file mode": ("touch f", "chmod 751 f"),
    "directory mode": ("mkdir d; touch d/f", "chmod 700 d"),
    "workspace mode": (":", "chmod 750 ."),
    "workspace mode stays": ("chmod 2750 .", "touch f"),
    "sticky and setgid": ("mkdir d", "chmod 3777 d; mkdir d/e"),
    "private umask": (":", "umask 077; mkdir d; touch d/f"),
    "empty directories": ("mkdir -p old/empty", "rm -r old; mkdir -p new/empty"),
    "new read-only tree": (":", "mkdir -p d/e; echo 1 >d/e/f; chmod -R a-w d"),
    "inside a read-only directory": ("mkdir d; echo 1 | tee d/f d/g; chmod 555 d",
                                     "chmod u+w d; echo 2 >d/f; rm d/g; touch d/h; chmod u-w d"),
    "read-only tree removed": ("mkdir -p d/e; touch d/e/f; chmod -R a-w d",
                               "chmod -R u+w d; rm -r d"),
    "mode 000": ("echo 1 >f", "mkdir d; echo 1 >d/f; echo 2 >f; chmod 0 f d/f d"),
    "new hard links": (":", "echo 1 >a; mkdir d; ln a b; ln a d/c"),
    "hard link to an old file": ("echo 1 >a", "ln a b"),
    "equal files become links": ("echo 1 | tee a b", "ln -f a b"),
    "attributes added": ("touch f; mkdir d", "touch g; setfattr -n user.note -v 0x00ff f g d"),
    "attributes removed": ("touch f; mkdir d; setfattr -n user.note -v 1 f d",
                           "setfattr -x user.note f d"),
    "attributes stay": ("mkdir d; touch d/f; setfattr -n user.note -v 1 . d d/f", "echo 1 >d/f"),
    "file renamed": ("echo 1 >a; mkdir d", "mv a d/b"),
    "files swapped": ("echo 1 >a; echo 2 >b", "mv a t; mv b a; mv t b"),
    "directory renamed": ("mkdir -p d/e; echo 1 >d/e/f; ln -s e d/l", "mv d moved"),
    "new directory moved over an old one": ("mkdir d; echo 1 >d/old",
                                            "mkdir t; echo 2 >t/new; rm -r d; mv t d"),
    "recreated twice over": ("mkdir -p d/e; touch d/e/old d/old", "rm -r d; mkdir -p d/e"),
    "fifo": ("mkfifo old", "mkfifo new; rm old"),
    "names that other overlays reserve": ("touch a", "touch .wh.a .wh..wh..opq"),
    "deep": (":", "mkdir -p $(seq -s / 150); echo 1 >$(seq -s / 150)/f"),
    "many": ("mkdir old; cd old; seq 600 | xargs touch",
             "rm -r old; for i in $(seq 600); do echo $i >$i; done"),
}


def commit_and_compare(project):
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


@pytest.fixture(params=["one filesystem", "state elsewhere"])
def project(project, request):
    if request.param == "state elsewhere":
        project.move_state_to_another_filesystem()
    return project


@pytest.mark.parametrize("old, new", itertools.product(OLD, NEW))
def test_each_type_replaces_each_other(project, old, new):
    project.write({"target/a": "stays"})
    project.host(OLD[old])
    project.run(f"rm -rf x; {NEW[new]}", keep=True)
    commit_and_compare(project)


@pytest.mark.parametrize("before, script", CASES.values(), ids=CASES)
def test_the_commit_equals_the_direct_run(project, before, script):
    project.host(before)
    old = project.tree()
    project.run(script)
    commit_and_compare(project)
    project.undo()
    assert project.tree() == old


def test_names_may_hold_any_bytes(project):
    names = ["-rf", " ", "a\nb", "\x1b[2J", "\udcff\udcfe", "e\u0301", "\xe9", "*", "\\", "x" * 255]
    project.write({f"{directory}/{name}": name for name in names for directory in ("edit", "gone")})
    project.run(["sh", "-ec", 'for n; do echo new | tee "./$n" "edit/$n"; rm "gone/$n"; done', "sh",
                 *names])
    commit_and_compare(project)


def test_a_sparse_file_stays_sparse(project):
    project.run("echo start >f; truncate -s 30M f; echo middle >>f; truncate -s 60M f")
    project.commit()
    assert (project.workspace / "f").stat().st_blocks < 1000
    project.host("(echo start; head -c 31457274 /dev/zero; echo middle; cat /dev/zero) |"
                 "head -c 60M | cmp - f")


def test_no_mark_of_overlayfs_reaches_the_project(project):
    project.write({"d/old": "", "e/f": "", "g": ""})
    project.run("rm -r d g; mkdir d; echo 1 >e/f; mv e/f d; mkdir n; touch n/x; mv n e;"
                "setfattr -n user.overlay.opaque -v y d || true")
    project.commit()
    assert {name: node.xattrs for name, node in project.tree().items()} == dict.fromkeys(
        [".", "d", "d/f", "e", "e/n", "e/n/x"], {})


def test_a_commit_never_writes_through_a_symlink(project):
    project.write_home({"outside/f": "untouched"})
    project.write({"d": Link(project.home / "outside"), "f": Link(project.home / "outside/f")})
    project.run("rm d f; mkdir d; echo new | tee d/f f")
    commit_and_compare(project)
    assert trees.texts(trees.read(project.home / "outside")) == {"f": "untouched"}


def test_a_hard_link_that_replaces_a_directory_stays_a_link(project):
    project.write({"file": "1", "dir/old": "2"})
    project.run("rm -r dir; ln file dir", commit=True)
    assert project.tree() == project.tree_after_direct_run()
