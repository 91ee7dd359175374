"""What git made again with the same bytes, and ignored output, block no commit."""
import json

import pytest

from harness.advice import paste
from harness.processes import wait_until

NINE = "".join(f"{n}\n" for n in range(1, 10))
IMPORT = "env -u PYTHONDONTWRITEBYTECODE python3 -c 'import m; print(m.a, m.b)'"


def has_seen(project, name):
    """Whether the running session has taken note of the host's version of a file."""
    return any(name.encode() in log.read_bytes() for log in project.state.glob("sessions/*/seen"))


@pytest.fixture
def on_feature(bare_project):
    bare_project.git_init({"README": "1\n"})
    bare_project.git("switch", "-qc", "feature")
    bare_project.git_commit("Feature", {"new/a": NINE, "new/deep/b": NINE, "new/c": NINE})
    bare_project.git("switch", "-q", "main")
    bare_project.git_commit("Second", {"README": "2\n"})
    bare_project.git("switch", "-q", "feature")
    return bare_project


@pytest.mark.parametrize("script, expected", [
    ("echo agent | tee -a new/a new/n; rm -r new/deep",
     {"new/a": NINE + "agent\n", "new/n": "agent\n", "new/c": NINE}),
    ("rm -r new", {})])
def test_a_directory_that_a_rebase_made_again_is_no_conflict(on_feature, script, expected):
    on_feature.run(script)
    on_feature.git("rebase", "-q", "main")
    on_feature.commit()
    assert on_feature.files() == {"README": "2\n", **expected}


def test_a_directory_that_is_away_when_the_run_ends_and_comes_back_is_no_conflict(on_feature):
    with on_feature.running("echo agent >>new/deep/b; noted; pause"):
        on_feature.git("switch", "-q", "main")
    assert "new/deep/b" in on_feature.flagged("conflict")
    on_feature.git("switch", "-q", "feature")
    on_feature.commit()
    assert on_feature.read("new/deep/b") == NINE + "agent\n"


def test_the_advice_on_a_conflict_in_an_ignored_file_shows_it(project):
    project.git_init({".gitignore": ".env\n"})
    project.run("echo session >.env")
    project.write({".env": "host\n"})
    assert "+session" in paste(project, project.commit(status=123).err, "diff").out


def test_a_rebase_during_the_run_is_no_conflict(on_feature):
    with on_feature.running("echo agent | tee -a new/deep/b new/n; pause"):
        wait_until(lambda: has_seen(on_feature, "new/deep/b") and any(
            b"new/deep\0" in log.read_bytes() for log in on_feature.state.glob("*/*/listings")))
        on_feature.git("rebase", "-q", "main")
    on_feature.commit()
    assert on_feature.read("new/deep/b") == NINE + "agent\n"


def test_a_session_goes_on_in_a_directory_that_was_made_again(on_feature):
    on_feature.run("echo agent >>new/a")
    on_feature.git("rebase", "-q", "main")
    on_feature.resume("echo agent >>new/c")
    on_feature.commit()
    assert on_feature.read("new/c") == NINE + "agent\n"


@pytest.mark.parametrize("script, path", [("echo agent >new/a", "new/a"), ("rm -r new", "new/n")])
def test_what_differs_in_a_directory_that_was_made_again_still_conflicts(on_feature, script, path):
    on_feature.run(script)
    on_feature.git("rebase", "-q", "main")
    on_feature.write({path: "host\n"})
    assert path in on_feature.commit(status=123).err


@pytest.mark.parametrize("rewrite, status", [
    ("cp f ../t; mv ../t f", 0), ("git switch -q x; git switch -q main", 0), ("echo 10 >>f", 123)])
def test_a_deleted_file_conflicts_only_if_the_host_changed_its_bytes(bare_project, rewrite, status):
    project = bare_project
    project.git_init({"f": NINE})
    project.host("git switch -qc x; echo x >>f; git commit -qam x; git switch -q main")
    with project.running("rm f; pause"):
        wait_until(lambda: has_seen(project, "/f\0"))
        project.host(rewrite)
    project.commit(status=status)
    assert ("f" in project.files()) == (status != 0)


def test_a_clock_that_steps_back_hides_no_host_edit(project):
    """The record's start is put after the edit, which is where such a step would leave it."""
    project.write({"f": "old\n"})
    run = project.start("echo session >f; pause", name="s")
    wait_until(lambda: has_seen(project, "/f\0"))
    project.write({"f": "host\n"})
    run.kill()
    file = project.state / "sessions/s/record.json"
    record = json.loads(file.read_text())
    record["run"]["started"] += 3600 * 10**9
    file.write_text(json.dumps(record))
    project.commit(status=123)
    assert project.read("f") == "host\n"


def test_a_clock_that_steps_back_hides_no_edit_that_nobody_saw(project):
    """Nothing watches, and the file is too large for its hash to be taken during the run."""
    project.host("truncate -s 17M f")
    run = project.start("echo session >>f; pause", name="s", no_watch=True)
    project.host("echo host >>f")
    run.kill()
    file = project.state / "sessions/s/record.json"
    record = json.loads(file.read_text())
    for moment in ("started", "booted"):
        record["run"][moment] += 3600 * 10**9
    file.write_text(json.dumps(record))
    project.commit(status=123)
    assert project.read("f").endswith("\0host\n")


@pytest.mark.parametrize("rule", ["__pycache__/", "*.pyc"])
def test_byte_code_on_both_sides_blocks_nothing(project, rule):
    project.git_init({".gitignore": rule + "\n", "m.py": "a = 1\n\n\n\nb = 1\n"})
    project.run(f"sed -i 's/a = 1/a = 22/' m.py; {IMPORT}")
    project.host(f"sed -i 's/b = 1/b = 333/' m.py; {IMPORT}")
    project.commit()
    assert project.host(IMPORT).out == "22 333\n"
    assert project.sessions() == {}


@pytest.fixture
def installed(project):
    project.git_init({".gitignore": "deps\n.env\n", "app": "a\n", "deps/one/v": "1\n",
                      "deps/one/__pycache__/v": "1\n", ".env": NINE})
    return project


def test_part_of_an_ignored_tree_that_the_host_lacks_is_not_written(installed):
    installed.run("echo b >>app; mkdir deps/two; echo 7 >deps/two/v")
    installed.host("rm -r deps")
    assert "only its changes to one that is not here" in installed.commit().err
    assert not (installed.workspace / "deps").exists()


@pytest.mark.parametrize("choice", [False, "host", "session", "markers"])
def test_an_ignored_tree_that_both_sides_rebuilt_is_never_mixed(installed, choice):
    installed.run("echo b >>app; echo 7 >deps/one/v; mkdir deps/two; echo 7 >deps/two/v", name="s")
    installed.write({"deps/one/v": "5\n"})
    assert installed.flagged("conflict") == set()
    said = installed.commit(on_conflict=choice).err
    assert "deps stays as the host has it" in said and "build or install again" in said
    assert installed.host("cat app deps/one/v; ls deps").out == "a\nb\n5\none\n"
    assert installed.sessions() == {"s": "kept"}
    paste(installed, said, "cp -a")
    assert installed.read("deps.s/two/v") == "7\n"


def test_a_cache_within_an_ignored_tree_does_not_hold_the_tree_back(installed):
    installed.run("echo 7 | tee deps/one/__pycache__/v deps/one/v")
    installed.write({"deps/one/__pycache__/v": "5\n"})
    installed.commit()
    assert installed.host("cat deps/one/v deps/one/__pycache__/v").out == "7\n5\n"
    assert installed.sessions() == {}


@pytest.mark.parametrize("line, status", [("9", 0), ("1", 123)])
def test_a_lone_ignored_file_merges_or_conflicts(installed, line, status):
    installed.run("sed -i s/1/agent/ .env")
    installed.host(f"sed -i s/{line}/mine/ .env")
    installed.commit(status=status)
    assert "mine" in installed.read(".env")
    assert ("agent" in installed.read(".env")) == (status == 0)
