"""After random git work, each path whose content is new on the host was in status --json.

The oracle is the host before and after the commit, as os.walk and git's plumbing list it.
"""
import random

import pytest

NAMES = ["a", "b", "d/c", "d/e f", "local.key", "out/g"]
# Each step may fail, as a commit of nothing does.
STEPS = {
    'mkdir -p d out; echo $TEXT >>"$NAME"': 8,
    'mkdir -p d out; echo $TEXT >"$NAME"; git add -f "$NAME"': 6,
    'rm "$NAME"': 3,
    'git rm -qf "$NAME"': 1,
    'git mv "$NAME" moved$TEXT': 1,
    'git restore "$NAME"': 1,
    "git commit -qm $TEXT": 6,
    "git commit -qam $TEXT": 2,
    "git commit -q --amend -m $TEXT": 1,
    "git switch -qc $TEXT": 2,
    "git switch -q $BRANCH": 2,
    "git switch -q --detach": 1,
    "git branch -qD side": 1,
    "git merge -q --no-edit $BRANCH": 2,
    "git rebase -q --autostash $BRANCH": 1,
    "git reset -q --hard HEAD~": 1,
    "git reset -q --soft HEAD~": 1,
    "git stash -q": 1,
    "git stash -qa": 1,
    "git tag -am $TEXT $TEXT": 1,
    "git tag $TEXT $(git write-tree)": 1,
    "git notes add -fm $TEXT": 1,
    "git update-ref refs/remotes/origin/$TEXT HEAD": 1,
    'git -C ~/src/shop worktree add -q --detach "$PWD/t$TEXT" && cd t$TEXT': 0.5,
    "git init -q r$TEXT && cd r$TEXT": 0.5,
}
# Prints "ID<tab>PATH" for every file of the index, and of each tree that a ref or stash reaches.
LIST = r"""
    git ls-files -z --format='%(objectname)%x09%(path)'
    tips=$(git for-each-ref --format='%(objectname)'; git stash list --format=%H
           git rev-parse -q --verify HEAD || true)
    for tree in $(for tip in $tips; do git rev-parse $tip^{tree}; git rev-list $tip; done | sort -u)
    do git ls-tree -rz --format='%(objectname)%x09%(path)' $tree; done"""


def content_of_host(project):
    """Gives (repository, path, content) for the work tree, and for every repository in it."""
    found = {(None, name, node.data) for name, node in project.tree_at(
        project.workspace, ()).items() if node.type == "file" and ".git" not in name.split("/")}
    for dot_git in project.workspace.glob("**/.git"):
        top = dot_git.parent.relative_to(project.workspace)
        # A worktree shares the refs of the workspace, which are listed there.
        script = LIST if dot_git.is_dir() else LIST.replace(
            "git for-each-ref --format='%(objectname)'; git stash list --format=%H", "").replace(
            "git rev-list $tip", "git rev-list $tip --not --branches --tags --remotes").replace(
            "git rev-parse $tip^{tree};", "")
        for entry in project.host(script, cwd=dot_git.parent).out.split("\0")[:-1]:
            blob, name = entry.split("\t")
            found.add((top, name, blob))
    return found


@pytest.mark.bare
@pytest.mark.parametrize("seed", [*range(10), *(pytest.param(n, marks=pytest.mark.full)
                                                for n in range(10, 120))])
def test_each_path_with_new_content_was_in_the_review(project, seed):
    chance = random.Random(seed)
    project.git_init({".gitignore": "*.key\nout\n", "a": "1\n", "d/c": "1\n"})
    project.host("""git switch -qc side; echo side >b; git add b; git commit -qm Side
                    git switch -q main; git commit -q --allow-empty -m Second; echo 1 >local.key""")
    before = content_of_host(project)
    script = "".join(
        f"TEXT=t{number} NAME='{chance.choice(NAMES)}' BRANCH={chance.choice(['main', 'side'])}\n"
        f"{step} || true\n"
        for number, step in enumerate(chance.choices(list(STEPS), list(STEPS.values()), k=30)))
    project.run(script + "touch last", keep=True)
    status = project.status()
    shown = {entry["path"] for entry in status["changes"] + status["committed_paths"]}
    project.commit(allow_sensitive=True)
    in_git = {(name, blob) for top, name, blob in before if top}
    after = content_of_host(project)
    for top, name, content in after - before:
        if top is None:
            assert name in shown, script
        elif (name, content) not in in_git:
            assert {name, str(top / name)} & shown, script
    assert after - before
