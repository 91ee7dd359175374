"""A user, git and several sessions at work on one checkout: no edit is lost, no conflict false."""
import sys
import time

import pytest

from harness.faults import TRACE_MUTATING, mutating_calls, traced
from harness.places import in_namespace
from harness.processes import PAUSE, WAIT, has_noted_all, wait_until

LINES = "".join(f"line {n}\n" for n in range(1, 41))
HAS_PULLED = "git log -1 | grep -q Pulled && git diff --quiet HEAD -- f"


def edit(number, word, name="f"):
    return f"sed -i '{number}s/.*/{word}/' {name}"


def edited(**words):
    """LINES, with each word in place of the line of its number."""
    lines = LINES.splitlines(keepends=True)
    for word, number in words.items():
        lines[number - 1] = f"{word}\n"
    return "".join(lines)


def await_survey(project, name="s"):
    """Waits until the run knows which files git has as they are."""
    wait_until((project.state / "sessions" / name / "dirty").exists)


@pytest.fixture(autouse=True)
def files(project):
    project.write({"f": LINES, "d/f": LINES})


# The version that the session copied


# A watched run may tell that f was only touched, if it hashes f at the right moment. Only the
# other two cases have one outcome.
@pytest.mark.parametrize("script, no_watch", [("touch f", True), ("echo session >>f", False)],
                         ids=["touched", "appended to"])
@pytest.mark.parametrize("text", [LINES, edited(host=3)], ids=["the same", "edited"])
def test_a_copy_of_a_half_written_file_does_not_cut_off_the_hosts(project, text, script, no_watch):
    project.git_init()
    with project.running(f"pause; {script}; pause", name="s", no_watch=no_watch) as run:
        await_survey(project)
        with open(project.workspace / "f", "w") as file:
            print(text[:100], end="", file=file, flush=True)
            run.proceed()
            file.write(text[100:])
    project.commit(status=123)
    assert project.read("f") == text


@pytest.mark.parametrize("no_watch", [False, True], ids=["ignored directory", "no watch"])
def test_a_line_that_the_user_took_back_does_not_return(project, no_watch):
    project.git_init()
    project.git_commit("Ignore", {".gitignore": "" if no_watch else "d/\n"})
    script = f"pause; {edit(30, 'session', 'd/f')}; pause"
    with project.running(script, name="s", no_watch=no_watch) as run:
        await_survey(project)
        time.sleep(0.5)  # a save at the very start may still become the base, and be merged
        (project.workspace / "d/f").write_text(edited(regretted=3))
        run.proceed()
        project.git("checkout", "d/f")
    project.commit(status=123)
    assert "regretted" not in project.read("d/f")


@pytest.mark.parametrize("command", ["git restore .", "git reset --hard", "git clean -f"])
def test_tidying_up_with_git_inside_does_not_revert_the_hosts_commit(project, command):
    project.git_init()
    with project.running(f"{WAIT}pause; settled '{HAS_PULLED}'; {command}"):
        project.git_commit("Pulled", {"f": edited(pulled=3), "new": "pulled\n"})
    project.commit()
    assert (project.read("f"), project.read("new")) == (edited(pulled=3), "pulled\n")
    assert project.git_status() == ""


def test_git_restore_inside_does_not_drop_a_save_that_is_not_committed(project):
    project.git_init()
    with project.running(f"{WAIT}pause; settled 'grep -q host f'; git restore f"):
        project.host(edit(3, "host"))
    assert "newer commit or save" in project.commit(status=123).err


def test_git_restore_inside_and_an_edit_do_not_revert_the_hosts_commit(project):
    project.git_init()
    script = f"{WAIT}pause; settled '{HAS_PULLED}'; git restore f; {edit(30, 'session')}"
    with project.running(script):
        project.git_commit("Pulled", {"f": edited(pulled=3)})
    project.commit()
    assert project.read("f") == edited(pulled=3, session=30)


# Partial commits


def take_first_hunk_of_a_merge(project):
    project.run(f"{edit(15, 'taken')}; {edit(30, 'left')}", name="s")
    project.host(edit(3, "host"))
    review = project.tmux("review")
    review.expect("q keep")
    review.send("]] c")
    review.expect("1 in part")
    review.send("y")
    review.wait()
    assert project.read("f") == edited(host=3, taken=15)


def test_the_rest_of_a_merged_file_follows_its_first_hunk_and_both_are_undone(project):
    take_first_hunk_of_a_merge(project)
    project.commit()
    assert project.read("f") == edited(host=3, taken=15, left=30)
    project.undo()
    project.undo()
    assert project.read("f") == edited(host=3)


@pytest.mark.parametrize("line", ["line 15", "better"], ids=["taken back", "improved"])
@pytest.mark.parametrize("side", ["host", "resume"])
def test_a_hunk_that_was_taken_from_a_merge_can_be_edited_again(project, side, line):
    take_first_hunk_of_a_merge(project)
    getattr(project, side)(edit(15, line))
    project.commit()
    assert project.read("f") == edited(host=3, left=30, **{line: 15})


def test_an_undo_saves_a_merge_that_the_session_no_longer_has(project):
    project.run(f"{edit(30, 'good')}; touch other", name="s")
    project.host(edit(3, "host"))
    project.commit(paths=["f"])
    project.resume(edit(20, "bad"))
    project.discard(paths=["f"])
    assert "rescued" in project.undo().err
    assert project.read("f") == edited(host=3)
    (saved,) = project.state.glob("rescued/*/f")
    assert saved.read_text() == edited(host=3, good=30)


def test_a_save_between_a_partial_commit_and_the_next_run_can_be_edited_there(project):
    project.run(f"{edit(30, 'session')}; touch other", name="s")
    project.commit(paths=["f"])
    project.host(edit(3, "host"))
    project.resume(f"grep host f; {edit(3, 'both')}")
    project.commit()
    assert project.read("f") == edited(both=3, session=30)


# Several sessions


def test_sessions_go_on_editing_while_the_others_commit(project):
    project.git_init()
    parts = dict(zip("abcde", range(4, 40, 8)))
    runs = {word: project.start(f"{WAIT}cat f; pause; {edit(number, word)}; noted; pause; "
                                f"{edit(number + 2, word * 2)}", name=word)
            for word, number in parts.items()}
    early = {word: runs[word].proceed() for word in "bd"}
    for word, run in runs.items():
        if word not in early:
            wait_until(lambda: has_noted_all(run.pid))
        run.finish()
        project.commit(word)
    assert project.read("f") == edited(**parts, **{word * 2: n + 2 for word, n in parts.items()})


def test_sessions_that_end_together_all_commit(project):
    parts = dict(zip("abcde", range(4, 40, 8)))
    runs = [project.start(f"{edit(number, word)}; noted; pause", name=word, commit=True)
            for word, number in parts.items()]
    for run in runs:
        run.process.stdin.write(b"\n")
    for run in runs:
        run.finish()
    assert project.read("f") == edited(**parts)


def test_an_undo_of_another_session_is_not_taken_back_by_one_that_built_on_it(project):
    project.run(edit(3, "first"), name="a")
    script = f"{WAIT}cat f; pause; settled 'grep -q first f'; {edit(30, 'second')}"
    with project.running(script, name="b"):
        project.commit("a")
    project.undo("a")
    project.commit("b")
    assert project.read("f") == edited(second=30)


def test_a_file_in_a_directory_that_both_made_can_be_edited(project):
    script = f"{WAIT}mkdir n; touch n/own; pause; settled 'grep -q host n/f'; echo session >>n/f"
    with project.running(script):
        project.write({"n/f": "host\n"})
    project.commit()
    assert project.read("n/f") == "host\nsession\n"


def test_the_same_edit_on_both_sides_and_a_mode_on_one_is_no_conflict(project):
    project.run(f"{edit(3, 'same')}; chmod 755 f")
    project.host(edit(3, "same"))
    project.commit()
    assert (project.workspace / "f").stat().st_mode == 0o100755


# Git and directories on the host


def test_a_stash_on_the_host_around_the_sessions_edit_loses_nothing(project):
    project.git_init()
    project.host(edit(3, "host"))
    script = (f"{WAIT}cat f; pause; settled '! grep -q host f'; {edit(30, 'session')}; "
              "noted; pause")
    with project.running(script) as run:
        project.git("stash")
        run.proceed()
        project.git("stash", "pop")
    project.commit()
    assert project.read("f") == edited(host=3, session=30)


@pytest.mark.parametrize("to", ["n", "../trash"], ids=["renamed", "to the trash"])
def test_a_directory_move_shows_where_the_session_has_added_a_file(project, to):
    with project.running(f"{WAIT}touch d/own; cat d/f; noted; pause; soon '[ ! -e d/f ]'"):
        project.host(f"mv d {to}")


def start_beside_a_mount(project, script):
    project.git_init({"volume": None})
    return project.background(*in_namespace("--mount", "mount -t tmpfs tmpfs volume"),
                              project.program, "--commit", "sh", "-ec",
                              PAUSE + WAIT + script).await_pause()


def test_a_save_shows_in_a_workspace_with_a_mount(project):
    run = start_beside_a_mount(project, "cat d/f; pause; soon 'grep -q host d/f'")
    project.host(edit(3, "host", "d/f"))
    run.finish()


@pytest.mark.parametrize("name", ["d/f", "f"], ids=["below", "beside"])
def test_edits_are_merged_in_a_workspace_with_a_mount(project, name):
    run = start_beside_a_mount(project, f"{edit(30, 'session', name)}; noted; pause")
    project.host(edit(3, "host", name))
    run.finish()
    assert project.read(name) == edited(host=3, session=30)


def test_edits_of_a_single_file_in_the_home_directory_are_merged(project):
    project.write_home({".bashrc": LINES})
    with project.running(f"{edit(30, 'session', '~/.bashrc')}; noted; pause"):
        project.host(edit(3, "host", "~/.bashrc"))
    project.commit(allow_sensitive=True)
    assert (project.home / ".bashrc").read_text() == edited(host=3, session=30)


def test_a_command_follows_its_directory_when_the_host_swaps_it(project):
    project.write({"e/f": "other\n"})
    script = f"{WAIT}cd d; cat f; pause; settled '[ -e ../old/f ]'; echo session >>f"
    with project.running(script):
        project.host("mv d old; mv e d")
    project.commit()
    assert project.files() == {"f": LINES, "d/f": "other\n", "old/f": LINES + "session\n"}


@pytest.mark.bare
def test_saves_before_and_after_the_sessions_edit_are_merged_without_git(project):
    script = f"{WAIT}cat f; pause; settled 'grep -q one f'; {edit(30, 'session')}; noted; pause"
    with project.running(script) as run:
        project.host(edit(3, "one"))
        run.proceed()
        project.host(edit(3, "two"))
    project.commit()
    assert project.read("f") == edited(two=3, session=30)


def test_the_status_of_a_running_session_merges_by_gits_blob_too(project):
    project.git_init()
    with project.running("exec 3<f; pause; sleep 0.1; echo session >>f; pause", name="s") as run:
        await_survey(project)
        project.host(edit(3, "host"))
        run.proceed()
        wait_until(lambda: project.flagged("merged") == {"f"})
    assert project.flagged("merged") == {"f"}


@pytest.mark.full
def test_a_save_shows_once_a_file_is_closed_that_was_open_for_long(project):
    with project.running(f"{WAIT}exec 3<f; pause; exec 3<&-; soon 'grep -q host f'"):
        project.host(edit(3, "host"))
        time.sleep(70)


def test_a_save_beside_a_hidden_file_shows_and_can_be_edited(project):
    project.write({"d/secret": "old\n"})
    script = (f"{WAIT}cat d/f; pause; settled 'grep -q host d/f'; [ ! -e d/secret ]; "
              f"{edit(3, 'both', 'd/f')}")
    with project.running(script, hide="d/secret"):
        project.host(f"sed -i s/old/new/ d/secret; {edit(3, 'host', 'd/f')}")
    project.commit()
    assert project.files() == {"f": LINES, "d/f": edited(both=3), "d/secret": "new\n"}


def test_the_last_of_thousands_of_saves_is_the_base(project):
    script = f"{WAIT}cat f; pause; settled 'grep -q last f'; {edit(3, 'session')}"
    with project.running(script):
        for word in [*(f"save{n}" for n in range(2000)), "last"]:
            (project.workspace / "t").write_text(edited(**{word: 3}))
            (project.workspace / "t").rename(project.workspace / "f")
    project.commit()
    assert project.read("f") == edited(session=3)


# Crashes


@pytest.mark.full
@pytest.mark.parametrize("paths", [[], ["f"]], ids=["whole", "partial"])
def test_a_merge_that_is_killed_at_any_rename_loses_neither_side(project, paths):
    project.run(f"{edit(30, 'session')}; touch other", name="s")
    project.host(edit(3, "host"))
    words = ["commit", "s", *(["--", *paths] if paths else [])]
    project.ephemeral(*words)  # the first commit does more than the later ones
    project.undo("s")
    traced(project, [TRACE_MUTATING], *words, children=False)
    renames = [call for call in mutating_calls(project) if call.name.startswith("rename")]
    assert renames
    for call in renames:
        project.undo("s")
        assert project.files() == {"f": edited(host=3), "d/f": LINES}
        traced(project, [f"inject={call.name}:signal=KILL:when={call.number}"], *words,
               children=False, status=-9)
        project.sessions()
        if project.read("f") == edited(host=3):
            project.ephemeral(*words)
        assert project.read("f") == edited(host=3, session=30)


def test_a_run_ends_well_while_the_host_removes_and_remakes_its_directories(project):
    names = [f"node_modules/p{i}/lib" for i in range(8)]
    make = "".join(f"mkdir -p {name}; echo $0 >{name}/index.js; " for name in names)
    churn = project.background(sys.executable, "-c", f"""if True:
        import os, shutil
        while True:
            for name in {names}:
                os.makedirs(name, exist_ok=True)
                open(name + "/index.js", "w").close()
            shutil.rmtree("node_modules")""")
    for turn in range(12):
        project.ephemeral("--keep", "--name", f"s{turn}", "sh", "-c",
                          f"echo work >work; rm -rf node_modules; {make} true", "session")
    churn.kill()
    for turn in range(12):
        assert project.changes(f"s{turn}")["work"] == "added"
