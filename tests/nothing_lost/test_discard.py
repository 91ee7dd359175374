"""Only a request that names a thing destroys it."""
import json
import os

import pytest

from harness.advice import advised, paste


def elsewhere(project, name):
    project.host(f"mkdir -p ../other; cd ../other; ephemeral --name {name} sh -c 'echo hours >f'")


@pytest.mark.parametrize("words", [["discard"], ["commit"], ["resume"], ["review"]])
def test_a_prefix_changes_nothing_in_another_workspace(project, words):
    elsewhere(project, "job-12")
    assert "job-12 is of another workspace" in project.ephemeral(*words, "job", status=125).err
    assert project.status("job")["session"] == "job-12"
    assert project.sessions() == {"job-12": "kept"}


@pytest.mark.parametrize("end", ["true", "touch f; exit 0"])
def test_a_name_that_was_used_is_never_a_prefix(project, end):
    project.run(end, name="job-1", discard=True)
    project.run("echo hours >f", name="job-12")
    for verb in ("discard", "commit", "status"):
        project.verb(verb, "job-1", status=125)
    assert "discarded session job-12" in project.discard("job").err


def test_advice_does_not_reach_another_workspaces_session_that_took_the_name(project):
    said = project.run("echo ours >f", name="fix", commit=True).err
    elsewhere(project, "fix")
    assert "this workspace has fix-1" in paste(project, said, "undo", status=125).err
    project.discard("fix", status=125)
    project.discard("fix", workspace="../other")
    project.undo("fix-1")


def test_a_name_that_ephemeral_could_have_picked_is_never_a_prefix(project):
    project.run("echo hours >f", name="brisk-otter-2")
    project.discard("brisk-otter", status=125)
    assert project.sessions() == {"brisk-otter-2": "kept"}


@pytest.mark.parametrize("verb", ["commit", "discard"])
def test_an_empty_list_of_paths_does_not_mean_all(project, verb):
    project.run("echo hours >f", name="s")
    project.ephemeral(verb, "s", "--", status=125)
    assert (project.files(), project.changes()) == ({}, {"f": "added"})


def test_several_sessions_are_discarded_only_if_all_are_found(project):
    for name in ("one", "two", "three"):
        project.run("touch f", name=name)
    project.discard("one", "f", status=125)
    project.discard("one", "two")
    assert project.sessions() == {"three": "kept"}


@pytest.mark.parametrize("how", [[], ["--throwaway"]])
def test_several_sessions_are_discarded_only_if_none_is_in_use(project, how):
    for name in ("one", "two"):
        project.run("touch f", name=name)
    words = project.run_words(["resume", "two", *how], "pause", {})
    run = project.background(project.program, *words).await_pause()
    assert "nothing was discarded" in project.discard("one", "two", status=125).err
    run.finish()
    assert project.sessions() == {"one": "kept", "two": "kept"}


def test_workspace_narrows_every_verb_that_takes_it(project):
    elsewhere(project, "precious")
    project.run("touch f", name="junk")
    assert project.sessions(workspace=".") == {"junk": "kept"}
    project.discard("precious", workspace=".", status=125)
    project.verb("gc", kept="0s", workspace=".")
    assert project.sessions() == {"precious": "kept"}


@pytest.mark.parametrize("words", [
    "doctor --workspace .", "trust --state-dir x", "--keep --allow-sensitive true",
    "--discard --on-conflict host true", "--keep --undo-age 1d true",
    "resume --throwaway --skip-sensitive", "discard --forget -- f"])
def test_an_option_that_would_be_ignored_is_refused(project, words):
    project.run("touch f", name="s")
    option = [word for word in words.split() if word.startswith("--") and word != "--"][-1]
    assert option in project.ephemeral(*words.split(), status=125).err
    assert project.changes() == {"f": "added"}


def test_discard_leaves_a_committed_sessions_undo_alone(project):
    project.write({"a": "0\n", "b": "0\n"})
    project.run("echo wanted >a", name="old", commit=True)
    project.run("echo mistake >b", name="new", commit=True)
    project.discard("new")
    project.undo()
    assert project.files() == {"a": "wanted\n", "b": "0\n"}
    paste(project, project.discard("old").err, "--forget")
    assert project.sessions(all=True) == {"new": "kept"}


@pytest.mark.parametrize("how", [["discard"], ["resume", "--discard", "--", "true"]])
def test_a_partial_commit_can_be_undone_after_the_rest_was_discarded(project, how):
    project.write({"a": "mine\n", "b": "mine\n"})
    project.run("echo agent | tee a b c", name="s")
    project.commit(paths=["a"])
    project.ephemeral(*how)
    assert project.sessions() == {}
    project.undo()
    assert project.files() == {"a": "mine\n", "b": "mine\n"}
    assert project.changes() == {"a": "modified"}


def test_nothing_is_removed_from_under_a_throwaway(project):
    project.run("echo hours >f", name="s")
    shell = project.background(project.program, "resume", "s", "--throwaway", "--", "sh", "-c",
                               "echo '<paused>'; read -r _; cat f").await_pause()
    for words in (["discard", "s"], ["discard", "--all"], ["discard", "s", "--", "f"],
                  ["resume", "s", "--", "rm", "f"]):
        assert "--throwaway" in project.ephemeral(*words, status=125).err
    assert project.verb("gc", kept="0s").out == ""
    assert shell.finish().out == "hours\n"
    project.discard("s")


def test_a_resume_cannot_hide_the_sessions_commits(project):
    project.run("git commit -q --allow-empty -m Hours")
    project.resume("true", ro=".git", status=125)
    project.commit()
    assert project.git_log() == ["Hours"]


def test_a_popped_stash_stays_while_its_files_do_not_arrive(project):
    project.git_init({"f": "old\n"})
    project.host("echo precious >f; git stash -q -- f")
    project.run("git stash pop -q")
    project.commit(paths=[".git"])
    project.discard()
    assert project.git("show", "stash:f") == "precious"


@pytest.mark.parametrize("given", ["flag", "variable"])
def test_advice_names_the_state_directory(project, given):
    project.run("echo precious >f", name="fix")
    state = project.home / "my state"
    start = ["env", f"EPHEMERAL_STATE_DIR={state}", "ephemeral"] if given == "variable" else [
        "ephemeral", "--state-dir", state]
    said = project.host([*start, "--name", "fix", "touch", "junk"]).err
    assert "junk" in paste(project, said, "diff").out
    paste(project, said, "discard")
    assert (project.sessions(), project.sessions(state_dir=state)) == ({"fix": "kept"}, {})


@pytest.mark.parametrize("directory", ["plain", "it's $HOME; *", "new\nline", os.fsdecode(b"\xff")])
def test_pasted_advice_does_what_it_says_and_no_more(project, directory):
    path = f"{directory}/.envrc"
    project.write({path: "old"})
    project.run(["sh", "-c", 'echo true >"$0"; touch junk', path])
    project.write({path: "host"})
    before = project.tree()

    said = project.commit(paths=[path], status=123).err
    said = paste(project, said, "--on-conflict session", status=123).err
    assert "--skip-sensitive" in advised(said, "commit")[0]
    paste(project, said, "--skip-sensitive")
    assert project.tree() == before
    paste(project, said, "--allow-sensitive")
    assert project.files() == {path: "true\n"}


def test_advice_after_a_dry_run_writes_nothing(project):
    project.run("touch .envrc")
    paste(project, project.commit(dry_run=True, status=123).err, "--allow-sensitive")
    assert project.files() == {}


def test_advice_that_is_too_long_is_not_cut_short(project):
    names = [f"{number:0100}" for number in range(30)]
    project.run(["touch", ".envrc", *names])
    said = project.commit(paths=[*names, ".envrc"], status=123).err
    assert advised(said) == [] and "again with --allow-sensitive" in said


@pytest.mark.parametrize("redirection, cause", [
    (">&-", "closed"), ("2>&1 | cat >&2", "standard error"), (">>../log", "holds already")])
def test_an_archive_that_could_not_be_imported_stops_the_run_before_it_starts(
        project, redirection, cause):
    project.write({"../log": "earlier\n"})
    result = project.pipeline(f"ephemeral --discard --export - echo ran {redirection}", status=125)
    assert cause in result.err and "ran" not in result.err.split()


def test_work_is_kept_if_the_reader_of_its_archive_gives_up(project):
    said = project.pipeline(
        "ephemeral --discard --export - sh -c 'echo work >f' | dd bs=1 count=1", status=125).err
    paste(project, said, "export")
    project.discard()
    project.host("ephemeral import *.tar")
    assert project.changes() == {"f": "added"}


def test_long_stash_messages_pass_through_an_archive(project):
    project.git_init({"a": "a\n"})
    project.run('for n in 1 2; do echo $n >a; git stash -q -m "$(printf %0110000d $n)" -- a; done',
                discard=True, export="../x.tar")
    project.ephemeral("import", "../x.tar")
    project.commit()
    assert [line[-2:] for line in project.git("stash", "list").splitlines()] == ["02", "01"]


def test_work_is_kept_if_an_import_would_refuse_its_commits(project):
    said = project.run(r"""
        printf 'tree %s\nauthor A 1 +0000\ncommitter A 1 +0000\n\nOdd\n' $(git write-tree) |
            git hash-object -w -t commit --literally --stdin >.git/refs/heads/odd""",
                       name="s", discard=True, export="../x.tar", status=125).err
    assert "an import would refuse" in said
    assert project.sessions() == {"s": "kept"}
    assert not (project.workspace / "../x.tar").exists()


@pytest.mark.parametrize("report, redirection", [
    ("/dev/stdout", ">>../log"), ("../log", ">>../log"), ("/dev/stderr", ">>../log 2>&1"),
    ("/dev/fd/5", "5>>../log >&5")])
def test_a_report_truncates_no_log(project, report, redirection):
    project.write({"../log": "earlier\n"})
    project.host(f"ephemeral --discard --report {report} echo own {redirection}")
    earlier, own, text = project.read("../log").split("\n", 2)
    assert (earlier, own, json.loads(text)["changes"]) == ("earlier", "own", [])


@pytest.mark.parametrize("archive, report", [("../x.tar", "../x.tar"), ("-", "/dev/stdout")])
def test_a_report_does_not_spoil_the_archive(project, archive, report):
    assert "same place" in project.run("true", export=archive, report=report, status=125).err
