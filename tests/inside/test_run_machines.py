"""Homes, paths and accounts as people have them, and sessions in and beside each other."""
import os

import pytest

from harness import machines, trees
from harness.places import in_namespace
from harness.trees import Link

ODD_NAMES = {"punctuation": 'a:b,c\\d"e', "spaces": " a b ", "newline": "a\nb"}
FILES = {"a": "a\n", "d/old": "old\n", "d/stays": ""}
WORK = "echo more >>a; rm d/old; mkdir e; echo new >e/f; git add -A; git commit -qm Work"
CROWD = range(20)


def output_inside(project, script):
    """Unlike project.run, it is no part of the direct run."""
    return project.ephemeral("sh", "-ec", script).out


def assert_work_is_committed_and_undone(project):
    first = project.git_init(FILES)
    before = project.tree()
    project.run(WORK)
    assert project.tree() == before
    assert "+more" in project.diff()
    project.commit()
    assert project.tree() == project.tree_after_direct_run()
    assert project.git_log() == ["Work", "First"]
    assert project.git_status() + project.git("fsck") == ""
    project.undo()
    assert (project.tree(), project.git("rev-parse", "HEAD")) == (before, first)


def move_into_own_etc(project, script):
    """The script changes ./etc, a copy that takes the place of /etc, and an empty /run."""
    project.host("cp -RP /etc . 2>/dev/null || test -e etc/passwd", cwd=project.root)
    machines.move_into(project, in_namespace(
        "--mount", f"mount -t tmpfs run /run; (cd {project.root}; {script}; mount -B etc /etc)"))


# Paths

@pytest.mark.parametrize("name", ODD_NAMES.values(), ids=ODD_NAMES)
def test_a_workspace_and_a_state_directory_with_odd_names(project, name):
    project.move_workspace(project.home / name / name)
    project.env["EPHEMERAL_STATE_DIR"] = str(project.root / name)
    assert_work_is_committed_and_undone(project)
    assert os.listdir(project.root / name) and not project.state.exists()


def test_a_home_with_an_odd_name(project):
    project.home = project.home.rename(project.root / "".join(ODD_NAMES.values()))
    project.workspace = project.cwd = project.home / "src/shop"
    project.env["HOME"] = str(project.home)
    assert output_inside(project, 'printf %s "$HOME"') == str(project.home)
    assert_work_is_committed_and_undone(project)


def test_rules_for_paths_with_odd_names(project):
    top = project.home / "".join(ODD_NAMES.values())
    rules = {kind: top / f"{kind}{top.name}" for kind in ("cow", "scratch", "ro", "rw")}
    for path in rules.values():
        trees.write(path, {"f": "old\n", top.name: "secret\n"})
    project.run('for d in ~/*a*/*; do echo new >>"$d/f" || true; done',
                hide=[path / top.name for kind, path in rules.items() if kind != "rw"], **rules)
    seen = project.resume("cat ~/*a*/cow*/* ~/*a*/ro*/* ~/*a*/scratch*/*").out
    assert seen.split() == ["old", "new", "old", "old", "new"]
    assert project.changes() == {str(rules["cow"] / "f"): "modified"}
    project.commit()
    assert {kind: (path / "f").read_text() for kind, path in rules.items()} == {
        "cow": "old\nnew\n", "scratch": "old\n", "ro": "old\n", "rw": "old\nnew\n"}


# Homes

@pytest.mark.parametrize("link, target, home", [("link", "home", "link"),
                                                ("homes", ".", "homes/home")])
def test_a_home_behind_a_symlink(project, link, target, home):
    trees.write(project.root, {link: Link(target)})
    project.write_home({".ssh/key": "secret"})
    project.env.update(HOME=f"{project.root}/{home}", PWD=f"{project.root}/{home}/src/shop")
    out = output_inside(project, "cd ~/src/shop; pwd -P; git config user.name; test ! -e ~/.ssh")
    assert out == f"{project.workspace}\nTess Tester\n"
    assert_work_is_committed_and_undone(project)


@pytest.mark.parametrize("unset", [["-u", "HOME"], ["HOME="]], ids=["unset", "empty"])
def test_without_the_variable_the_home_is_the_accounts(project, unset):
    move_into_own_etc(project, f"echo tess:x:$(id -u):$(id -g)::{project.home}: >etc/passwd")
    program, project.program = project.program, project.root / "without-home"
    trees.write(project.root, {project.program: trees.Program(
        f'#!/bin/sh\nexec env {" ".join(unset)} {program} "$@"\n')})
    assert output_inside(project, "echo $HOME") == f"{project.home}\n"
    assert_work_is_committed_and_undone(project)
    assert project.state.is_dir()


@pytest.mark.parametrize("rule", ["cow", "scratch", "ro"])
def test_a_rule_over_the_state_directory_shows_no_session(project, rule):
    project.write_home({".local/state/other": "shown\n"})
    project.run("echo private >f", name="other")
    result = project.run("grep -rh . ~/.local; echo 1 >g", commit=True,
                         **{rule: project.home / ".local"})
    assert result.out == "shown\n"
    project.commit("other")
    assert project.files() == {"f": "private\n", "g": "1\n"}


def test_dot_files_linked_into_a_repository_show_without_their_siblings(project):
    project.host("git init -q ~/dotfiles; mv ~/.gitconfig ~/dotfiles/gitconfig;"
                 "mv ~/.config ~/dotfiles/config")
    project.write_home({
        "dotfiles/shell/bashrc": "echo from bashrc\n", "dotfiles/shell/tokens": "secret",
        "dotfiles/config/git/ignore": "*.log\n", "dotfiles/config/gh/hosts.yml": "secret",
        ".bashrc": Link("dotfiles/shell/bashrc"), ".config": Link("dotfiles/config"),
        ".gitconfig": Link(str(project.home / "dotfiles/gitconfig"))})
    out = project.run(". ~/.bashrc; git config user.name; cat ~/.config/git/ignore;"
                      "cd ~/dotfiles; find . ! -type d | sort").out
    assert out.splitlines() == ["from bashrc", "Tess Tester", "*.log",
                                "./config/git/ignore", "./gitconfig", "./shell/bashrc"]


# The system

def test_resolv_conf_linked_into_run(project):
    move_into_own_etc(project, "mkdir /run/resolve; touch /run/resolve/other;"
                      "echo nameserver 127.0.0.53 >/run/resolve/stub.conf;"
                      "ln -sf ../run/resolve/stub.conf etc/resolv.conf")
    out = project.run("cat /etc/resolv.conf; test ! -e /run/resolve/other", net="host").out
    assert out == "nameserver 127.0.0.53\n"


@pytest.mark.skipif(not os.path.exists("/usr/lib/libnss_extrausers.so.2"),
                    reason="needs libnss-extrausers")
def test_a_user_known_only_through_nss(project):
    move_into_own_etc(project, f"""
        mount -t tmpfs users /var/lib; mkdir /var/lib/extrausers
        echo tess:x:4321:4321:Tess Remote:{project.home}:/bin/sh >/var/lib/extrausers/passwd
        echo remote:x:4321: >/var/lib/extrausers/group
        printf '%s: files extrausers\\n' passwd group >etc/nsswitch.conf""")
    # The module passes over ids below 500, which the account that runs the tests may have.
    project.program.write_text(project.program.read_text().replace(
        "--map-current-user", "--map-user=4321 --map-group=4321"))
    project.write_home({".gitconfig": "[user]\nemail = tess@example.org\n"})
    out = project.run("id -un; id -gn; git var GIT_AUTHOR_IDENT").out
    assert out.startswith("tess\nremote\nTess Remote <tess@example.org>")


# Many sessions

def test_ephemeral_inside_ephemeral(project):
    project.git_init(FILES)
    before = project.tree()
    project.note_for_direct_run(["sh", "-ec", WORK])
    inside = project.ephemeral("sh", "-ec", f"""
        ephemeral sh -ec '{WORK}'; test -e d/old
        ephemeral diff; ephemeral commit; test ! -e d/old""")
    assert "+more" in inside.out
    assert project.tree() == before
    assert project.changes().items() >= {"a": "modified", "d/old": "deleted",
                                         "e/f": "added"}.items()
    project.commit()
    assert project.tree() == project.tree_after_direct_run()
    assert project.git_log() == ["Work", "First"]
    assert project.git_status() + project.git("fsck") == ""


@pytest.mark.parametrize("helper", [[], ["--no-rename-helper"]], ids=["helper", "no helper"])
def test_a_commit_onto_an_overlay_removes_and_replaces_directories(project, helper):
    """Without the helper, the workspace is like one in a container's image."""
    project.write({"gone/deep/f": "1", "replaced/f": "2", "moved/f": "3"})
    project.host("chmod 750 gone; setfattr -n user.note -v kept gone")
    work = "rm -r gone replaced; echo file >replaced; mv moved there"
    nested = ["--commit", *helper, "sh", "-ec"]
    before = project.tree()
    project.ephemeral(*nested, f"ephemeral --commit sh -ec '{work}'; ephemeral undo")
    assert project.tree() == before
    project.note_for_direct_run(["sh", "-ec", work])
    project.ephemeral(*nested, f"ephemeral --commit sh -ec '{work}'")
    assert project.tree() == project.tree_after_direct_run()


def run_together(project, script, **options):
    """All are running before the first ends. Each has its number in $n."""
    runs = [project.background(project.program, *project.run_words(
        [], f"n={n}; {script}; pause", options)) for n in CROWD]
    for run in runs:
        run.await_pause()
    for run in runs:
        run.process.stdin.write(b"\n")
    return [run.finish() for run in runs]


def test_twenty_sessions_at_once_see_only_their_own_work(project):
    project.git_init({"shared": ""})
    results = run_together(project, "echo $n >>shared; cat shared; touch own$n")
    assert [result.out for result in results] == [f"{n}\n" for n in CROWD]
    assert sorted(sorted(project.changes(name)) for name in project.sessions()) == sorted(
        [f"own{n}", "shared"] for n in CROWD)
    project.discard(all=True)
    assert (project.sessions(), project.files()) == ({}, {"shared": ""})


@pytest.mark.parametrize("script", ["echo $n >>d/old$n; rm d/gone$n; echo $n >new$n",
                                    "mkdir -p new/deep; echo $n >new/deep/$n"],
                         ids=["different files", "one new directory"])
def test_twenty_sessions_commit_at_once(project, script):
    project.git_init({f"d/{name}{n}": "old\n" for n in CROWD for name in ("old", "gone")})
    run_together(project, script, commit=True)
    assert project.tree() == project.tree_after_direct_run()
    assert project.sessions() == {}
