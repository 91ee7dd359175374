"""Notes to the agent, and editing a session's file from the review."""
import re

import pytest

from harness import trees
from harness.processes import wait_until
from harness.reviewing import (LINES, commit, expect_rows, go_to_line, leave, open_review, panes,
                               write_note)
from harness.terminal import PROMPT
from harness.trees import Program

TEXT = "".join(LINES)


def places(project):
    return [(note["path"], note.get("line"), note["outdated"])
            for note in project.status()["notes"]]


def note_on_thirty(project):
    project.write({"code": TEXT})
    project.run("sed -i '30s/.*/\\tthirty/' code", keep=True)
    review = open_review(project)
    go_to_line(review, "thirty")
    write_note(review, "Why a word?")
    return review


def test_a_note_is_written_changed_and_deleted(project):
    review = note_on_thirty(project)
    diff = panes(review.text())[1]
    assert diff[diff.index("> 30 + thirty") + 1] == "Note: Why a word?"
    assert project.status()["notes"] == [{
        "path": "code", "line": 30, "side": "new", "quote": "thirty", "text": "Why a word?",
        "outdated": False, "sent": False}]
    review.send("t")
    review.press("C-w", "Home", "DC", "w", "End")
    review.send('語 "$(x)"\r')
    review.expect(re.compile('│.*Note: why a 語'))
    assert project.status()["notes"][0]["text"] == 'why a 語 "$(x)"'
    review.send("x")
    review.expect("Delete this note?")
    review.send("y")
    review.wait_for(lambda screen: "Note:" not in screen and "Your notes" not in screen)
    assert project.status()["notes"] == []


def test_a_note_can_be_on_a_removed_line_or_a_whole_file(project):
    project.write({"code": TEXT})
    project.run("sed -i 30d code", keep=True)
    review = open_review(project)
    write_note(review, "Add a test")
    go_to_line(review, "-line 30")
    write_note(review, "Keep this")
    assert [(note.get("line"), note.get("side")) for note in project.status()["notes"]] == [
        (None, None), (30, "old")]
    review.send("\tG")
    assert panes(review.expect("code:30"))[1] == [
        "Your notes", "code", "Note: Add a test", "code:30", "line 30", "Note: Keep this"]


@pytest.mark.parametrize("script, place", [
    ("sed -i '1,4d; 50d' code", ("code", 26, False)),
    ("sed -i '1i new' code; sed -i 's/^/  /' code", ("code", 31, False)),
    ("sed -i '30{h;d}; 50G' code", ("code", 50, False)),
    ("sed -i 1d code; mv code moved", ("moved", 29, False)),
    ("sed -i '1d; s/thirty/30/' code", ("code", 29, True)),
    ("rm code", ("code", 30, True))])
def test_a_note_follows_its_line(project, script, place):
    leave(note_on_thirty(project))
    project.resume(script, keep=True)
    assert places(project) == [place]
    review = open_review(project, rows=150, columns=120)
    assert "Why a word?" in review.text()


def test_a_note_outlasts_the_commit_of_its_file(project):
    leave(note_on_thirty(project))
    project.resume("touch other", keep=True)
    project.commit(paths=["code"])
    project.write({"code": "new\n" + project.read("code")})
    assert places(project) == [("code", 31, False)]


def test_pasted_lines_stay_in_the_note(project):
    project.run("touch a", keep=True)
    review = open_review(project)
    review.send("t")
    review.expect("Note on the file:")
    review.tmux("set-buffer", "first\nquit and commit")
    review.tmux("paste-buffer", "-p")
    review.send("\r")
    review.expect("Note: first quit and commit")


def test_a_note_that_is_too_long_is_refused_and_can_be_shortened(project):
    project.run("touch a", keep=True)
    review = open_review(project, rows=60, columns=100)
    review.send("tshort " + "x" * 4000 + "\r")
    review.expect("at most 4000 bytes")
    review.press("C-w", "Enter")
    review.expect(re.compile("│.*Note: short"))


def test_two_reviews_keep_each_others_notes(project):
    project.run("touch a", keep=True)
    first, second = open_review(project), open_review(project)
    write_note(first, "one")
    write_note(second, "two")
    assert [note["text"] for note in project.status()["notes"]] == ["one", "two"]


def use_agent(project, script):
    """A program that ephemeral takes for claude. Gives the words that run it."""
    tools = project.scratch()
    trees.write(tools, {"claude": Program(f"#!/bin/sh\n{script}")})
    project.env["PATH"] = f"{tools}:{project.env['PATH']}"
    return ["--ro", tools, "--net", "none", "claude"]


def test_one_key_sends_the_notes_from_the_review_of_a_runs_end(project):
    terminal = project.tmux(*use_agent(
        project, 'if [ -e a ]; then printf "%s\\n" "$@" >prompt; else seq 11 13 >a; fi'))
    terminal.expect_last(PROMPT)
    terminal.send("r")
    terminal.expect("q keep")
    go_to_line(terminal, "+12")
    write_note(terminal, "Not twelve")
    terminal.send("S")
    terminal.expect_last("[b]ack to the review ?")
    terminal.send("b")
    assert "Sent: Not twelve" in terminal.expect("Sent 1 note")
    assert "+a:2\n+> 12\n+Not twelve\n" in project.diff()
    assert project.status()["notes"][0]["sent"]
    terminal.send("S")
    terminal.expect("There are no notes to send")
    terminal.send("q")
    assert "prompt" in terminal.expect_last(PROMPT)
    terminal.send("c")
    terminal.wait()
    assert set(project.files()) == {"a", "prompt"}


def test_notes_that_did_not_reach_an_agent_are_not_sent(project):
    project.ephemeral("--keep", *use_agent(project, "[ ! -e a ] && touch a"))
    review = open_review(project)
    write_note(review, "Fill it")
    review.send("S")
    assert "do not count as sent" in review.expect_last("[b]ack to the review ?")
    review.send("b")
    review.expect("S send 1 note")
    assert not project.status()["notes"][0]["sent"]


def use_editor(project, script):
    """An editor that runs script on "$1", and then waits until the function is called."""
    place = project.scratch()
    trees.write(place, {"edit": Program(
        f"#!/bin/sh\n{script}\necho edited; until rm {place}/go 2>/dev/null; do sleep 0.02; done")})
    project.env["EDITOR"] = str(place / "edit")

    def finish():
        (place / "go").touch()
        wait_until(lambda: not (place / "go").exists(), lambda: "for the editor to end")
    return finish


def copies(project):
    return [path.read_text() for path in project.state.glob("edits/*/*")]


def begin_edit(project):
    review = open_review(project)
    review.send("e")
    review.expect("edited")
    return review


def test_an_edit_goes_into_the_session_and_leaves_its_record_alone(project):
    name = "-a 'b' $c"
    project.write({name: TEXT})
    project.run(["env", "sh", "-c", 'echo end >>"./$0"; chmod 551 "./$0"; exit 3', name],
                keep=True, status=3)
    finish = use_editor(project, 'sed -i 1s/.*/mine/ "$1"')
    review = begin_edit(project)
    finish()
    assert "+mine" in review.expect("Your edit is in the session")
    assert project.read(name) == TEXT and "env exited 3" in project.summary()
    assert project.changes() == {name: "modified"} and copies(project) == []
    commit(review, "1 of 1")
    review.wait()
    assert project.read(name) == "".join(["mine\n", *LINES[1:], "end\n"])
    assert (project.workspace / name).stat().st_mode & 0o777 == 0o551


def test_a_running_command_sees_the_edit_and_keeps_its_own(project):
    project.write({"code": TEXT})
    finish = use_editor(project, 'sed -i 1s/.*/mine/ "$1"')
    with project.running("echo end >>code; pause; echo later >>code; pause; head -n 1 code >seen",
                         keep=True) as run:
        review = begin_edit(project)
        run.proceed()
        finish()
        review.expect("merged with what changed there meanwhile")
        leave(review)
    project.commit()
    assert project.files() == {"code": "".join(["mine\n", *LINES[1:], "end\nlater\n"]),
                               "seen": "mine\n"}


@pytest.mark.parametrize("key", "eb")
def test_edits_of_the_same_line_are_both_kept(project, key):
    project.run("echo first >a", keep=True)
    finish = use_editor(project, 'grep -q theirs "$1" && echo both >"$1" || echo mine >"$1"')
    review = begin_edit(project)
    project.resume("echo theirs >a", keep=True)
    finish()
    review.expect_last("[e]dit it again  [b]ack ?")
    review.send(key)
    if key == "e":
        finish()
        review.expect("+both")
        return
    review.expect("your version is kept in")
    project.commit()
    [copy] = copies(project)
    assert project.files() == {"a": "theirs\n"} and "mine\n" in copy


@pytest.mark.parametrize("script", ["rm a; touch b", "rm a; echo first >b; ln -s b a"])
def test_an_edit_of_a_file_that_went_away_is_kept(project, script):
    project.run("echo first >a", keep=True)
    finish = use_editor(project, 'echo mine >"$1"')
    review = begin_edit(project)
    project.resume(script, keep=True)
    finish()
    review.expect("your version is kept in")
    assert copies(project) == ["mine\n"] and "mine" not in project.diff()


def test_an_edit_is_of_the_sessions_own_version_where_the_host_has_changed_too(project):
    project.write({"code": TEXT})
    project.run("echo end >>code", keep=True)
    project.write({"code": TEXT.replace("line 30\n", "host\n")})
    finish = use_editor(project, 'sed -i 1s/.*/mine/ "$1"')
    review = begin_edit(project)
    finish()
    review.expect("Your edit is in the session")
    project.commit()
    assert project.read("code") == "".join(["mine\n", *LINES[1:29], "host\n", *LINES[30:], "end\n"])


@pytest.mark.parametrize("editor, shown", [
    ("true", "The file is unchanged"), ("false", "the editor exited 1"),
    ("no-such-editor", "set VISUAL or EDITOR"), ("./own", "a session can write to")])
def test_an_editor_that_does_nothing_changes_nothing(project, editor, shown):
    project.write({"own": Program("#!/bin/sh\ntouch ran")})
    project.run("echo 1 >a", keep=True)
    digest = project.status()["digest"]
    project.env.update(VISUAL=editor, EDITOR="rm")
    review = open_review(project, columns=200)
    expect_rows(review, "[x] A a read")
    review.send("e")
    review.expect(shown)
    assert project.status()["digest"] == digest and copies(project) == []
