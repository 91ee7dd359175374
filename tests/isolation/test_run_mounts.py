"""A workspace with mounts inside it is copy-on-write like any other."""
import json

import pytest

from harness import scene
from harness.places import in_namespace

MOUNTS = """mount -t tmpfs tmpfs sub/target; echo built >sub/target/out
    mount --bind ../bound.env .env"""
EDIT = ("for f in top src/a sub/side sub/target/out; do echo more >>$f; done;"
        "rm old; mkdir fresh; echo new >fresh/f; echo new >sub/target/new")
SHOW = "grep -r . . --exclude-dir=.git | sort"


@pytest.fixture
def mounted(project):
    """Runs a script where the mounts are. They last as long as the script does."""
    project.write({"sub/target": None, "../bound.env": "real\n", ".gitignore": ".env\ntarget\n"})
    project.git_init({"top": "top\n", "old": "old\n", "src/a": "a\n", "sub/side": "side\n",
                      ".env": ""})
    return lambda script: project.host([*in_namespace("--mount", MOUNTS), "sh", "-ec", script])


def test_nothing_in_a_mount_is_writable_for_real(mounted):
    before, inside, after = mounted(f"""{SHOW}; echo =
        ephemeral --discard sh -ec '{EDIT}; echo more >>.env; {SHOW}'; echo =
        {SHOW}""").out.split("=\n")
    assert "./sub/target/out:built\n./sub/target/out:more\n" in inside
    assert "./.env:more\n./.env:real\n" in inside
    assert after == before


def test_a_commit_gives_what_a_direct_run_gives_and_undo_takes_it_back(project, mounted):
    before, committed, undone = mounted(f"""{SHOW}; echo =
        ephemeral sh -ec '{EDIT}'; ephemeral resume -- sh -ec 'echo again >>fresh/f'
        ephemeral commit; {SHOW}; ls -A sub/target; echo =
        ephemeral undo; {SHOW}""").out.split("=\n")
    assert undone == before
    assert committed == mounted(f"{EDIT}; echo again >>fresh/f; {SHOW}; ls -A sub/target").out


def test_git_history_is_committed(project, mounted):
    mounted(f"ephemeral --commit sh -ec '{EDIT}; git add -A; git commit -qm Work'")
    assert project.git("log", "-1", "--format=%s") == "Work"
    assert project.git_status() == ""


def test_a_run_that_only_reads_leaves_no_session(mounted):
    out = mounted("ephemeral git status --short; ephemeral list --json").out
    assert out.splitlines() == [*scene.STATUS, "[]"]


def test_a_hidden_file_beside_a_mount_is_not_copied_in(project, mounted):
    project.write({"secret": "hunter2\n"})
    result = mounted(f"""ephemeral --hide secret --keep sh -c '! test -e secret'
        ! grep -rs hunter2 {project.state}""")
    assert "hunter2" not in result.out


def test_an_edit_of_a_bound_file_is_reviewed_but_not_written_in_place(project, mounted):
    result = mounted("""ephemeral sh -c 'echo more | tee -a .env top' >/dev/null
        ephemeral status --json
        ephemeral commit && exit 1 || test $? = 123
        ephemeral commit --on-conflict host""")
    reasons = {change["path"]: change.get("conflict_reason")
               for change in json.loads(result.out)["changes"]}
    assert reasons == {".env": "mounted", "top": None}
    assert (project.read("../bound.env"), project.read("top")) == ("real\n", "top\nmore\n")
