"""The end that a run was started with is carried out, whatever happens to config and output."""
import json

import pytest

from harness import trees


@pytest.mark.parametrize("config", ["r0 = ~/notes\n", "state-dir = ~/elsewhere\n", "\0"])
def test_a_change_to_the_config_during_the_run_does_not_cancel_its_end(project, config):
    report = project.root / "report.json"
    with project.running("echo work >f; pause", commit=True, report=str(report)):
        trees.write(project.config, {"config": config})
    assert project.read("f") == "work\n"
    assert json.loads(report.read_text())["state"] == "committed"


def test_the_end_obeys_the_config_that_the_run_started_with(project):
    trees.write(project.config, {"config": "quiet = true\n"})
    with project.running("echo work >f; pause", commit=True) as run:
        trees.write(project.config, {"config": ""})
        assert run.finish().err == ""
    assert project.read("f") == "work\n"


@pytest.mark.parametrize("ending, files, sessions", [
    ("commit", {"f": "work\n"}, {}), ("keep", {}, {"s": "kept"}),
    ("discard --report ../report", {}, {})])
def test_a_closed_pipe_does_not_cancel_the_end(project, ending, files, sessions):
    gone = project.root / "gone"
    project.host(f"mkdir {gone}")
    project.pipeline(
        f"ephemeral --name s --{ending} --rw {gone} sh -c"
        f" 'echo PASS; until [ -e {gone}/f ]; do sleep .02; done; echo work >f' 2>&1 |"
        f" {{ grep -q PASS; exec <&-; touch {gone}/f; }}")
    assert (project.files(), project.sessions()) == (files, sessions)


@pytest.mark.parametrize("first", [["gc"], ["list"]])
def test_a_killed_run_that_was_to_be_discarded_is_discarded(project, first):
    project.start("echo junk >f; pause", discard=True).kill()
    assert "no pending session" in project.commit(status=125).err
    project.ephemeral(*first)
    assert not list((project.state / "sessions").iterdir())
    assert project.files() == {}


def test_a_killed_run_that_owed_an_archive_is_kept(project):
    archive = str(project.root / "work.tar")
    project.start("echo work >f; pause", discard=True, export=archive).kill()
    assert project.changes() == {"f": "added"}


def test_a_limit_is_named_as_such(project):
    result = project.run("touch f; sleep 30", timeout="1s", commit=True, status=124)
    assert "nothing was committed: sh was ended at the time limit" in result.err
    assert "sh was ended at the time limit after" in project.summary()
    assert "124" not in result.err
