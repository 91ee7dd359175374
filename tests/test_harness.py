"""The harness notices what the other tests count on it to notice."""
import signal

import pytest

from harness import scene
from harness.processes import wait_until
from harness.project import Project
from harness.repository import assert_sound
from harness.trees import Program, write


def stand_in(project, script):
    """From here on, this script is run in place of ephemeral."""
    project.program = project.root / "stand-in"
    write(project.root, {"stand-in": Program(f"#!/bin/sh\nulimit -c 0\n{script}\n")})


@pytest.mark.parametrize("init_flags", [[], ["--object-format=sha256"]], ids=["copied", "made"])
def test_the_scene_is_lived_in(project, init_flags):
    project.git_init({"a": "1"}, *init_flags)
    assert project.git("log", "--format=%s").splitlines() == ["First", *scene.HISTORY]
    assert project.git("branch", "--no-merged").split() == [scene.BRANCH]
    assert project.git("status", "--porcelain", "--ignored").splitlines() == [
        *scene.STATUS, "!! manual/html/"]
    assert project.files() == {"a": "1"}
    assert_sound(project)


def test_the_copied_index_knows_the_copied_files(project):
    assert project.git("diff-files", "--name-only") == scene.DIRTY


def test_a_bare_scene_is_empty(bare_project):
    assert list(bare_project.tree(skip=())) == ["."]
    assert sorted(path.name for path in bare_project.home.iterdir()) == [".gitconfig", "src"]


def test_furniture_shows_once_it_differs(project):
    project.host(f"rm {scene.UNTRACKED}; echo new >{scene.IGNORED}; chmod +x CREDITS")
    assert project.files() == {scene.UNTRACKED: None, scene.IGNORED: "new\n", "CREDITS": "Tess\n"}


def test_a_harmed_dot_file_fails_the_test():
    project = Project()
    project.host("echo more >>~/.vimrc")
    with pytest.raises(AssertionError, match="dot files"):
        project.close()


@pytest.mark.parametrize("script", ["kill -SEGV $$", "kill -KILL $$", "exit 134"])
def test_any_status_is_not_death_by_a_signal(project, script):
    stand_in(project, script)
    with pytest.raises(AssertionError, match="died of a signal"):
        project.commit(status=None)


@pytest.mark.parametrize("shell, script", [
    ("sh", "$0 || true"), ("sh", "$0 | cat"), ("bash", "$0 || true")])
def test_a_script_cannot_hide_a_crash(project, shell, script):
    stand_in(project, "kill -SEGV $$")
    project.commit(status=-signal.SIGSEGV)
    with pytest.raises(AssertionError, match="crashed"):
        project.host([shell, "-c", script, project.program])


@pytest.mark.parametrize("script", ["exit 134", "exit 123"])
@pytest.mark.parametrize("way", ["background", "terminal", "tmux"])
def test_an_end_that_nobody_waited_for_fails_the_test(way, script):
    project = Project(lived_in=False)
    stand_in(project, script)
    if way == "background":
        project.background(project.program).process.wait()
    else:
        screen = getattr(project, way)()
        wait_until(lambda: not screen.is_alive())
    with pytest.raises(AssertionError, match="unnoticed"):
        project.close()
