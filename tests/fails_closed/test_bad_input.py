"""Misuse and failures get one clear message and status 125, and the command does not run."""
import pytest

from harness import trees
from harness.faults import traced
from harness.places import in_namespace

COMMAND = ["sh", "-c", "echo RAN; touch ran"]


def assert_one_message(result, mention):
    first, *hints = result.err.splitlines()
    assert first.startswith("ephemeral: ") and mention in result.err
    assert all(hint.startswith(" ") for hint in hints), result.err
    assert result.out == ""


@pytest.mark.parametrize("options, mention", [
    (["--frobnicate"], "--frobnicate"),
    (["-Z"], "-Z"),
    (["--commit", "--discard"], "--discard"),
    (["--net", "sideways"], "sideways"),
    (["--timeout", "soon"], "soon"),
    (["--timeout", "-1"], "-1"),
    (["--profile", "nobody-knows"], "nobody-knows"),
    (["--ro", "/no/such/path"], "/no/such/path"),
    (["--rw", "/no/such/path"], "/no/such/path"),
    (["--workspace", "/no/such/path"], "/no/such/path"),
    (["--workspace", "/"], "/"),
    (["--state-dir", "/proc/nowhere"], "/proc/nowhere"),
    (["--report", "/no/such/path/report"], "/no/such/path"),
    (["--env", "=value"], "--env"),
    (["--hostname", "x" * 300], "host"),
    *((["--name", name], "name") for name in ("", "..", "a/b", "-x", "a\nb", "x" * 300)),
], ids=lambda value: " ".join(value)[:30] if isinstance(value, list) else "")
def test_a_bad_option_stops_the_run(project, options, mention):
    assert_one_message(project.ephemeral(*options, *COMMAND, status=125), mention)
    assert (project.files(), project.sessions(all=True)) == ({}, {})


def test_an_option_without_its_value(project):
    assert_one_message(project.ephemeral("--name", status=125), "--name")


def test_a_name_that_is_taken_leaves_its_session_alone(project):
    project.run("touch a", name="otter")
    assert_one_message(project.run(COMMAND, name="otter", status=125), "otter")
    assert project.changes("otter") == {"a": "added"}


@pytest.mark.parametrize("where", [".", ".."])
def test_home_and_its_parents_are_no_workspace(project, where):
    project.cwd = (project.home / where).resolve()
    assert_one_message(project.run(COMMAND, status=125), str(project.cwd))


@pytest.mark.bare
def test_a_repository_in_home_does_not_make_home_the_workspace(project):
    project.write_home({"letter": "private"})
    project.git("init", "-q", project.home)
    assert "private" not in project.run("cat ~/letter", status=1).out


@pytest.mark.parametrize("verb", ["status", "diff", "commit", "discard", "resume", "undo"])
def test_an_unknown_session(project, verb):
    assert_one_message(project.verb(verb, status=125), "session" if verb != "undo" else "undo")
    project.run("touch a", name="real")
    for name in ("imagined", "../sessions/real"):
        assert_one_message(project.verb(verb, name, status=125), name)
    assert project.sessions() == {"real": "kept"}


@pytest.mark.parametrize("verb", ["status", "diff", "commit", "discard"])
def test_an_unknown_path(project, verb):
    project.run("touch a")
    assert_one_message(project.verb(verb, paths=["a", "typo"], status=125), "typo")
    assert (project.files(), project.changes()) == ({}, {"a": "added"})


@pytest.mark.parametrize("words", [
    ["commit", "--on-conflict", "shrug"], ["commit", "--allow-sensitive", "--skip-sensitive"],
    ["list", "--dry-run"], ["gc", "--kept", "ages"], ["status", "s", "surplus"],
], ids=" ".join)
def test_a_verb_misused(project, words):
    project.run("touch a", name="s")
    assert_one_message(project.ephemeral(*words, status=125), words[-1])
    assert project.sessions() == {"s": "kept"}


def test_a_mistake_in_the_config_names_its_line(project):
    trees.write(project.config, {"config": "# fine\nhdie = ~/secret\n"})
    assert_one_message(project.run(COMMAND, status=125), "config:2")


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:len(data) // 2],
                                    lambda data: bytes(reversed(data))],
                         ids=["emptied", "cut short", "garbled"])
def test_a_damaged_session_is_named_and_can_be_discarded(project, damage):
    project.run("touch a", name="broken")
    project.run("touch b", name="sound")
    for path in (project.state / "sessions/broken").iterdir():
        if path.is_file():
            path.write_bytes(damage(path.read_bytes()))
    for verb in ("status", "commit", "resume"):
        assert_one_message(project.verb(verb, "broken", status=125), "broken")
    assert project.sessions()["sound"] == "kept"
    project.discard("broken")
    assert (project.files(), project.sessions()) == ({}, {"sound": "kept"})


def test_without_user_namespaces_the_message_names_the_cause(project):
    forbidden = in_namespace("--user", "echo 0 >/proc/sys/user/max_user_namespaces")
    result = project.host([*forbidden, project.program, *COMMAND], status=125)
    assert_one_message(result, "namespace")
    assert (project.files(), project.sessions(all=True)) == ({}, {})


def test_a_directory_that_cannot_be_overlaid_stops_the_run(project):
    project.write_home({"data/mounted": None})
    result = project.host([*in_namespace("--mount", "mount -t tmpfs none ~/data/mounted"),
                           project.program, "--ro", project.home / "data", *COMMAND], status=125)
    assert_one_message(result, "mounted")


@pytest.mark.parametrize("calls", ["mount,move_mount", "pivot_root", "sethostname", "capset",
                                   "seccomp,prctl"])
def test_a_set_up_step_that_fails_stops_the_run(project, calls):
    result = traced(project, [f"inject={calls}:error=EPERM"], *COMMAND, status=125)
    assert_one_message(result, "Operation not permitted")
    assert (project.files(), project.sessions(all=True)) == ({}, {})
