"""A run that changes nothing is spared some work. None of it may be missed when it is needed."""
import pytest

from harness.processes import wait_until


@pytest.mark.parametrize("script", ["true", "touch ~/.bashrc file", "git status; git log"])
def test_it_leaves_nothing_in_the_store(project, script):
    project.git_init({"file": "old\n"})
    project.write_home({".bashrc": "export GITHUB_TOKEN=made4up\nalias l=ls\n"})
    project.run(script)
    assert list((project.state / "sessions").iterdir()) == []


def test_one_that_is_kept_for_its_limit_is_settled_like_any_other(project):
    project.write({"file": "old\n"})
    project.write_home({".bashrc": "alias l=ls\n"})
    project.run("exec sleep 1000", timeout="0.2s", status=124, name="cut")
    assert (project.state / "sessions/cut/baseline").exists()
    project.write_home({".bashrc": "alias l=dir\n"})
    assert project.changes("cut") == {}
    assert project.resume("cat ~/.bashrc", "cut").out == "alias l=dir\n"


def test_a_large_workspace_is_listed_before_the_command_has_written(project):
    project.write({f"a/{i}": "" for i in range(600)} | {"a/b/c/last": "", "a/b/c/other": ""})
    with project.running("pause; echo new >a/b/c/added", name="slow"):
        log = project.state / "sessions/slow/listings"
        wait_until(lambda: log.exists() and b"other\0" in log.read_bytes())
        (project.workspace / "a/b/c/other").unlink()
    project.commit("slow")
    assert project.read("a/b/c/added") == "new\n"
