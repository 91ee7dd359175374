"""The lived-in scene in which tests start: a checkout with a past, and a home with dot files.

Its files, the furniture, have names that no test needs for files of its own.
"""
import atexit
import functools
import os
import shutil
import time

from . import trees
from .places import SYSTEM_PATH, make_scratch, remove_scratch
from .processes import execute

GITCONFIG = """\
[user]
\tname = Tess Tester
\temail = tess@example.org
[init]
\tdefaultBranch = main
"""
DOT_FILES = {
    ".bash_history": "cd src/shop\nmake\n",
    ".inputrc": "set bell-style none\n",
    ".vimrc": "set number\n",
    ".config/htop/htoprc": "tree_view=1\n",
}

DIRTY = "manual/usage.txt"
UNTRACKED = "jottings.txt"
IGNORED = "manual/html/index.html"
FURNITURE = (".gitignore", "CREDITS", "manual", "manual/.gitignore", "manual/html", DIRTY,
             UNTRACKED, IGNORED)
STATUS = [f" M {DIRTY}", f"?? {UNTRACKED}"]
NOT_UNFINISHED = [f":(top,exclude){name}" for name in (DIRTY, UNTRACKED)]
# What ls shows of it.
LISTED = ("CREDITS", UNTRACKED, "manual")
BRANCH = "translation"
# The subjects of main's commits, newest first.
HISTORY = ["Give credit", "Explain the usage", "Begin the manual"]

# The older objects and refs are packed and the newest are loose, as after an automatic gc. The
# output has a .gitignore of its own, so that it stays ignored when a test replaces the top one.
FURNISH = f"""
    git init -q --template= "$@"; mkdir .git/hooks .git/info manual
    echo '*.swp' >.gitignore; echo /html/ >manual/.gitignore; echo Usage >{DIRTY}
    git add -A; git commit -qm '{HISTORY[2]}'
    echo 'Fill the cart.' >>{DIRTY}; git commit -qam '{HISTORY[1]}'
    git checkout -qb {BRANCH}; echo Emploi >manual/emploi.txt
    git add -A; git commit -qm 'Translate the manual'; git checkout -q main
    git repack -qadn; git pack-refs --all
    echo Tess >CREDITS; git add -A; git commit -qm '{HISTORY[0]}'
    echo 'Then pay.' >>{DIRTY}; echo 'Ask about refunds.' >{UNTRACKED}
    mkdir manual/html; echo '<h1>Usage</h1>' >{IGNORED}"""
DAY = 24 * 60 * 60


def furnish(workspace, env, *init_flags):
    """Makes the checkout in an empty directory. The work in it was done yesterday."""
    yesterday = int(time.time()) - DAY
    dates = {f"GIT_{who}_DATE": f"{yesterday} +0000" for who in ("AUTHOR", "COMMITTER")}
    execute(["sh", "-ec", FURNISH, "sh", *init_flags], cwd=workspace, env={**env, **dates})
    for name in FURNITURE:
        os.utime(workspace / name, (yesterday, yesterday))
    refresh_index(workspace, env)


def refresh_index(workspace, env):
    execute(["git", "update-index", "-q", "--refresh"], cwd=workspace, env=env)


@functools.cache
def original():
    """The checkout that this process copies for each test."""
    home = make_scratch()
    atexit.register(remove_scratch, home)
    trees.write(home, {".gitconfig": GITCONFIG, "shop": None})
    furnish(home / "shop", {"HOME": str(home), "PATH": SYSTEM_PATH})
    return home / "shop"


def copy_checkout(workspace, env):
    shutil.copytree(original(), workspace, dirs_exist_ok=True)
    # The index knows each file by its inode.
    refresh_index(workspace, env)


def furniture_in(workspace):
    return {name: node for name, node in trees.read(workspace, (".git",)).items()
            if name in FURNITURE}


def without_listed(text):
    """The output of ls, less the furniture."""
    return "".join(line for line in text.splitlines(True) if line.rstrip("\n") not in LISTED)


def without(furniture, tree):
    """The tree less the furniture that is as it was. A piece that is gone shows as MISSING."""
    whole = dict.fromkeys(furniture, trees.MISSING) | tree
    return {name: node for name, node in sorted(whole.items()) if node != furniture.get(name)}
