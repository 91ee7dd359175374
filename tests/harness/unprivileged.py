"""Reruns pytest as an ordinary user, because root passes permission checks that users do not.

That user may be unable to read the checkout, so it works on a copy in a temporary directory.
"""
import os
import pwd
import shutil
import subprocess
import sys
from pathlib import Path

from .places import BUILD, PROGRAMS, SOURCE, SYSTEM_PATH, TOOLS, make_scratch

# Accounts that systems come with. "nobody" will not do: inside a user namespace, every other
# user's files appear to be its own.
ACCOUNTS = ("games", "daemon", "bin")
# Says which of the two runs this is. The one as root has only the tests marked "root", which set
# up files of several owners.
PASS = "EPHEMERAL_TEST_PASS"
NO_TESTS = 5


def pick_account():
    known = {account.pw_name: account for account in pwd.getpwall()}
    for name in ACCOUNTS:
        if name in known:
            return known[name]
    sys.exit(f"none of the accounts {ACCOUNTS} exists: run the tests as an ordinary user")


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def fill(stage, account):
    unwanted = shutil.ignore_patterns(".git", ".build", "__pycache__", "autom4te.cache", "*.o")
    shutil.copytree(SOURCE, stage / "source", symlinks=True, ignore=unwanted)
    (stage / "build").mkdir()
    for program in PROGRAMS:
        if (BUILD / program).exists():
            shutil.copy2(BUILD / program, stage / "build")
    subprocess.run(["chown", "-hR", f"{account.pw_uid}:{account.pw_gid}", stage], check=True)
    if TOOLS.exists():
        os.umask(0o022)
        shutil.copytree(TOOLS, stage / "tools", symlinks=True, copy_function=link_or_copy,
                        ignore=lambda where, _: ["newest"] if Path(where) == TOOLS else [])


def rerun(arguments):
    """Gives pytest's exit status."""
    account = pick_account()
    stage = make_scratch()
    try:
        fill(stage, account)
        copy = stage / "source"
        here = Path.cwd()
        arguments = [word.replace(f"{SOURCE}/", f"{copy}/") for word in map(str, arguments)]
        env = {name: value for name, value in os.environ.items()
               if name in ("CI", "TERM", "TMPDIR") or name.startswith("EPHEMERAL_TEST_")}
        env.update(HOME=str(stage), PATH=SYSTEM_PATH, LANG="C.UTF-8",
                   EPHEMERAL_TEST_BUILD=str(stage / "build"),
                   EPHEMERAL_TEST_TOOLS=str(stage / "tools"))
        cwd = copy / here.relative_to(SOURCE) if here.is_relative_to(SOURCE) else copy
        pytest = [sys.executable, "-m", "pytest", *arguments]
        as_root = subprocess.run(
            [*pytest, "-p", "no:cacheprovider"], cwd=cwd,
            env={**env, PASS: "root", "PYTHONDONTWRITEBYTECODE": "1"})
        as_user = subprocess.run(pytest, cwd=cwd, env={**env, PASS: "user"},
                                 user=account.pw_uid, group=account.pw_gid, extra_groups=[])
        statuses = {as_root.returncode, as_user.returncode}
        return max(statuses - {NO_TESTS}, default=NO_TESTS)
    finally:
        subprocess.run(["rm", "-rf", "--", stage], check=True)
