"""Stepping through a session's turns in the review."""
import re

import pytest

from harness import trees
from harness.reviewing import commit, expect_rows, leave, open_review, panes


@pytest.fixture
def turns(project):
    project.write({"a": "0\n"})
    project.run("echo first >>a", name="s")
    project.ephemeral("resume", "--", "sh", "-c", "echo second >>a; touch b")
    project.ephemeral("resume", "--", "true")
    project.ephemeral("resume", "--", "sh", "-c", "echo x >.envrc")
    return project


def step(review, key, title):
    """Gives the list's rows and the diff's."""
    review.send(key)
    return panes(review.expect(re.compile(rf"(?s)\A {re.escape(title)}.*0 whole session")))


def test_the_keys_go_through_the_turns_and_back_to_the_whole(turns):
    review = open_review(turns)
    review.expect("< turns")
    files, diff = step(review, ">", "s @0 to @1  up to the first checkpoint")
    assert files == ["v Changes", "M a"] and diff[-1].endswith("+first")
    review.send("<")
    review.expect("This is the first step")
    files, diff = step(review, ">", "s @1 to @2  running sh -c echo second")
    assert files == ["v Changes", "M a", "A b"]
    assert diff[-2:] == ["2 first", "3 +second"]
    assert step(review, ">", "s @2 to @3  running true")[0] == ["No changes"]
    assert step(review, ">", "s @3 to now")[0] == ["v Runs later", "A .envrc"]
    review.send(">")
    review.expect("This is the last step")
    review.send("0")
    review.expect("taking 3 of 3")
    step(review, "<", "s @3 to now")
    step(review, "<", "s @2 to @3")
    review.send("?")
    review.expect("previous or next turn")
    review.send("  ")
    leave(review)
    assert not list(turns.state.glob("sessions/s/moments/*"))


def test_a_step_changes_no_choice_and_is_not_remembered(turns):
    review = open_review(turns)
    review.send(" ")
    review.expect("taking 2 of 3")
    step(review, "<", "s @3 to now")
    before = trees.read(turns.state / "sessions/s", ("moments",))
    step(review, "<<", "s @1 to @2")
    for key in " abcdemorstxS":
        review.send(key)
        review.expect("A step is only for reading")
        step(review, "j", "s @1 to @2")
    assert trees.read(turns.state / "sessions/s", ("moments",)) == before
    review.send("0")
    expect_rows(review, "[x] M a", "[x] A b")
    commit(review, "2 of 3")
    review.wait()
    assert turns.files() == {"a": "0\nfirst\nsecond\n", "b": ""}


def test_the_last_step_of_a_running_session_ends_at_the_moment_being_read(project):
    with project.running("pause; touch a; pause; touch b; pause", name="s") as run:
        project.ephemeral("checkpoint", "-m", "wide 漢字\x1b[2J\n" + "long " * 40)
        run.proceed()
        review = open_review(project)
        run.proceed()
        project.ephemeral("checkpoint")
        assert step(review, ">", r"s @1 to now  after wide 漢字\x1b[2J long")[0][1:] == ["A a"]
        review.send("0")
        review.expect("s (running)")
        review.send("r")
        review.expect("taking 2 of 2")
        assert step(review, ">", "s @1 to @2")[0][1:] == ["A a", "A b"]
        leave(review)


def test_a_turn_that_was_taken_back_says_so(turns):
    turns.ephemeral("rewind", "@3")
    review = open_review(turns)
    assert step(review, "<", "s @3 to @4 (taken back)")[0][1:] == ["A .envrc"]
    review.send(">")
    review.expect("This is the last step")
    review.send("\x03")
    review.wait(130)


def test_without_checkpoints_the_keys_say_so(project):
    project.run("touch a")
    review = open_review(project)
    assert "turns" not in review.text()
    review.send("<")
    review.expect("no checkpoints to step through")
    leave(review)
