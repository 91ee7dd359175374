"""Checkouts that are not simply the user's own: a team's, one with strays, another user's."""
import os
import shutil

import pytest

from harness import scene
from harness.places import BUILD, PROGRAMS
from harness.repository import commits
from harness.unprivileged import pick_account

pytestmark = pytest.mark.root

TEAM, COLLEAGUE = 4242, 4243
EDIT = "echo more >>a; echo more >>d/b; rm d/gone; mkdir d/new; echo new >d/new/c; chmod +x a"
EDITED = {"a": "a\nmore\n", "d/b": "b\nmore\n", "d/new/c": "new\n"}


@pytest.fixture(autouse=True)
def checkout(project):
    project.git_init({"a": "a\n", "d/b": "b\n", "d/gone": "gone\n"})
    project.host("git config --global safe.directory '*'")


@pytest.fixture
def user(project):
    """From here on ephemeral runs as an ordinary user, who is in the team's group too."""
    account = pick_account()
    for program in PROGRAMS:
        shutil.copy(BUILD / program, project.root)
    project.program = project.root / "as-user"
    project.program.write_text(
        f"#!/bin/sh\nexec setpriv --reuid {account.pw_uid} --regid {account.pw_gid} "
        f'--groups {TEAM} {project.root}/ephemeral "$@"\n')
    project.program.chmod(0o755)
    project.host(["chown", "-R", f"{account.pw_uid}:{account.pw_gid}", project.root])
    return account


def share(project, script):
    """Changes owners and modes on the host, the furniture's too."""
    project.host(script)
    project.furniture = scene.furniture_in(project.workspace)


def owners(project, skip=".git"):
    paths = [path for path in project.workspace.rglob("*") if skip not in path.parts]
    return {(path.lstat().st_uid, path.lstat().st_gid) for path in paths}


@pytest.mark.parametrize("theirs", [False, True], ids=["own files", "a colleague's files"])
def test_a_team_checkout_is_editable_and_keeps_its_group(project, user, theirs):
    owner = COLLEAGUE if theirs else user.pw_uid
    project.host(f"chown -R {owner}:{TEAM} .; chmod -R g+w .")
    share(project, "find . -type d -exec chmod g+s {} +")
    before = project.tree()
    project.run(f"{EDIT}; git add -A; git commit -qm Work")
    assert project.tree() == before
    project.resume("echo again >>d/b")
    project.commit()
    assert project.files() == {**EDITED, "d/b": "b\nmore\nagain\n"}
    assert {group for _, group in owners(project, skip=None)} == {TEAM}
    assert project.git("log", "-1", "--format=%s") == "Work"
    project.undo()
    assert (project.tree(), {group for _, group in owners(project)}) == (before, {TEAM})


def test_a_directory_of_a_team_checkout_can_be_renamed(project, user):
    share(project, f"chgrp -R {TEAM} .; chmod -R g+w .; find . -type d -exec chmod g+s {{}} +")
    project.run("git mv d e", commit=True)
    assert project.files() == {"a": "a\n", "e/b": "b\n", "e/gone": "gone\n"}
    assert {group for _, group in owners(project)} == {TEAM}


def test_reading_a_team_checkout_changes_nothing(project, user):
    project.host(f"chgrp -R {TEAM} .")
    assert project.run("git status --short; cat a").out.splitlines() == [*scene.STATUS, "a"]
    assert project.sessions() == {}


def test_a_stray_file_gets_a_warning_whose_remedy_works(project, user):
    os.chown(project.workspace / "d/b", -1, TEAM)
    warning = project.run("echo more >>d/b", discard=True, status=2).err
    assert "d/b has another owner or group" in warning and "--adopt" in warning
    assert "--adopt" not in project.run("echo more >>d/b", adopt=True).err
    project.resume("echo again >>d/b")
    project.commit()
    assert project.read("d/b") == "b\nmore\nagain\n"
    assert (project.workspace / "d/b").stat().st_gid == TEAM


def test_an_acl_that_names_a_colleague_survives(project, user):
    project.host(f"setfacl -R -m u:{COLLEAGUE}:rwX -m d:u:{COLLEAGUE}:rwX .")
    project.run("echo new >new", commit=True)
    assert f"user:{COLLEAGUE}:rw" in project.host("getfacl -n new").out


def test_each_file_of_a_large_commit_keeps_its_own_acl_and_group(project, user):
    project.host(f"""mkdir many; cd many; for f in $(seq 200); do echo old >$f; done
        chown -R {user.pw_uid}:{user.pw_gid} .; chgrp {TEAM} *[05]
        setfacl -m u:{COLLEAGUE}:r *[13579]; setfacl -m u:{COLLEAGUE}:rw *[24]""")
    before = project.host("getfacl -n many/*").out
    project.run("for f in many/*; do echo new >>$f; done", commit=True, adopt=True)
    assert project.host("cat many/* | grep -c new").out == "200\n"
    assert project.host("getfacl -n many/*").out == before


def test_root_has_no_capabilities_and_cannot_tune_the_kernel(project):
    script = """grep -E '^Cap(Eff|Prm|Bnd)' /proc/self/status | cut -f2 | sort -u
        test -w /tmp; test -e /proc/sys/vm/swappiness
        find /proc/sys/kernel /proc/sys/vm /sys/kernel -maxdepth 1 -writable"""
    assert project.run(script, discard=True).out == "0000000000000000\n"


@pytest.mark.parametrize("closed", [
    "true", "chmod -R go= d .git", "chmod -R go= .", "chmod go= ..",
], ids=["open", "closed in part", "closed", "in a closed directory"])
def test_what_root_commits_to_anothers_checkout_is_theirs(project, closed):
    project.write_home({".gitconfig": "[user]\nname = Root\nemail = root@example.org\n"})
    project.write({".git/info/exclude": "*.o\n"})
    share(project, f"chown -R {COLLEAGUE}:{TEAM} ..; {closed}")
    project.run(f"{EDIT}; touch built.o; git add -A; {commits('Work')}")
    assert project.flagged("ignored") == {"built.o"}
    project.commit()
    assert project.files() == {**EDITED, "work": "Work\n", "built.o": ""}
    assert owners(project, skip=None) == {(COLLEAGUE, TEAM)}
    assert project.git("--git-dir=.git", "log", "-1", "--format=%s") == "Work"
