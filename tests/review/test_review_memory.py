"""What the review remembers: what was taken, left and read."""
import pytest

from harness.reviewing import (LINES, THREE_HUNKS, commit, expect_rows, find, leave, open_review,
                               panes)
from harness.terminal import PROMPT

NUMBERS = "".join(f"{number}\n" for number in range(1, 41))


def read(review, name, letter="M"):
    find(review, name)
    expect_rows(review, f"[x] {letter} {name} read")


def memory(project):
    return next(project.state.glob("sessions/*/review"))


def test_what_was_left_stays_left_through_a_resume_and_a_partial_commit(project):
    project.run("echo bad >a; echo good >b", keep=True)
    review = open_review(project)
    review.send(" ")
    leave(review)
    project.resume("echo worse >a; echo more >c", keep=True)
    review = open_review(project)
    expect_rows(review, "[ ] A a changed", "[x] A b", "[x] A c")
    commit(review, "2 of 3")
    review.wait()
    assert project.files() == {"b": "good\n", "c": "more\n"}
    open_review(project).expect("taking 0 of 1")


def test_the_prompt_asks_before_it_commits_what_was_left(project):
    terminal = project.tmux("sh", "-c", "touch a b")
    terminal.expect_last(PROMPT)
    terminal.send("r")
    terminal.expect("q keep")
    terminal.send(" q")
    for key in "by":
        terminal.expect_last(PROMPT)
        assert project.files() == {}
        terminal.send("c")
        terminal.expect_last("1 change that you left in the review.  [y]es  [b]ack ?")
        terminal.send(key)
    terminal.wait()
    assert set(project.files()) == {"a", "b"}


def test_a_closed_terminal_loses_no_choice(project):
    project.run("touch a b", keep=True)
    review = open_review(project)
    review.send(" ")
    review.expect("taking 1 of 2")
    review.close()
    expect_rows(open_review(project), "[ ] A a read")


def test_left_history_and_a_left_file_under_a_new_name_stay_left(project):
    project.git_init({"a": NUMBERS, "b": "1\n"})
    project.run("echo bad >>a; echo 2 >b; git commit -qm Two b", keep=True)
    review = open_review(project)
    review.send(" G ")
    review.expect("taking 1 of 3")
    leave(review)
    project.resume("mv a c", keep=True)
    files = panes(open_review(project).text())[0]
    assert "[ ] commits and refs" in files and any(row.startswith("[ ] R c") for row in files)


def test_a_file_that_was_left_and_then_committed_starts_anew(project):
    project.run("echo 1 >a; touch b", keep=True)
    review = open_review(project)
    review.send(" ")
    leave(review)
    project.commit(paths=["a"])
    project.resume("echo 2 >>a", keep=True)
    assert "changed" not in open_review(project).expect("taking 2 of 2")


def test_chosen_hunks_are_remembered_and_the_rest_is_no_news_after_their_commit(project):
    project.write({"code": "".join(LINES)})
    project.run(THREE_HUNKS, keep=True)
    review = open_review(project, rows=40)
    expect_rows(review, "[x] M code read")
    review.send("]] ")
    leave(review)
    review = open_review(project)
    commit(review, "1 of 1 change (1 in part)")
    review.wait()
    assert project.read("code") == "".join(["first\n", *LINES[1:], "last"])
    assert "[ ] M code read" in panes(open_review(project, rows=8).text())[0]


@pytest.mark.parametrize("edit, lines", [
    ("s/^line 10$/unseen/", ["first\n", *LINES[1:], "last"]),
    ("s/^first$/unseen/", [*LINES, "last"]),
    ("s/^line 31$/beside what was left/", ["first\n", *LINES[1:], "last"])])
def test_a_choice_of_hunks_takes_nothing_that_came_later(project, edit, lines):
    project.write({"code": "".join(LINES)})
    project.run(THREE_HUNKS, keep=True)
    review = open_review(project)
    review.send("]] ")
    leave(review)
    project.resume(f"sed -i '{edit}' code", keep=True)
    review = open_review(project)
    commit(review, "1 of 1 change (1 in part)")
    review.wait()
    assert project.read("code") == "".join(lines)


def test_only_what_is_new_can_be_shown(project):
    project.write({name: NUMBERS for name in ("one", "two", "three")})
    project.run("sed -i 5s/.*/five/ one two three", keep=True)
    review = open_review(project)
    for name in ("one", "three", "two"):
        read(review, name)
    review.send("g")
    find(review, "one")
    review.send(" ")
    leave(review)
    project.resume("sed -i 30s/.*/thirty/ two; touch three; echo 4 >zero", keep=True)
    review = open_review(project)
    expect_rows(review, "[ ] M one read", "[x] M three read", "[x] M two changed", "[x] A zero")
    review.send("o")
    files, diff = panes(review.expect("only what is new since you read it"))
    assert files == ["[~] v Changes", "[x] M two changed", "[x] A zero"]
    assert "30 +thirty" in diff and "5 +five" not in diff
    review.send("d")
    review.expect("+five")
    review.send("aa")
    review.send("o")
    assert "taking 3 of 4" in expect_rows(review, "[ ] M one read")


@pytest.mark.parametrize("script", [
    "cp -p zz old; echo 2 >zz; touch -r old zz; rm old", "chmod +x zz", "ln -sf 1 zz"])
def test_no_change_passes_for_read(project, script):
    project.run("echo 1 >zz; touch a", keep=True)
    review = open_review(project)
    read(review, "zz", "A")
    leave(review)
    project.resume(script, keep=True)
    review = open_review(project)
    expect_rows(review, "[x] A zz changed")
    review.send("c")
    review.expect("1 file changed since you last read")


def test_a_file_is_read_once_its_end_was_seen_or_by_hand(project):
    project.run("seq 100 >a; echo 1 >b", keep=True)
    review = open_review(project)
    read(review, "b", "A")
    review.send("m")
    expect_rows(review, "[x] A a", "[x] A b")
    review.send("k\tG")
    expect_rows(review, "[x] A a read")
    leave(review)
    expect_rows(open_review(project), "[x] A a read", "[x] A b")


def test_two_reviews_keep_each_others_choices(project):
    project.run("touch a b c", keep=True)
    first, second = open_review(project), open_review(project)
    first.send(" ")
    second.send("j ")
    for review in (first, second):
        review.expect("taking 2 of 3")
        leave(review)
    assert "taking 1 of 3" in expect_rows(open_review(project), "[x] A c")


@pytest.mark.parametrize("name", ["choices", "readings", "notes"])
def test_a_damaged_memory_is_named_and_blocks_nothing(project, name):
    project.run("touch a b", keep=True)
    review = open_review(project)
    review.send("tfirst\r ")
    leave(review)
    damaged = memory(project) / name
    damaged.write_bytes(damaged.read_bytes()[:-9])
    assert project.status()["notes_complete"] == (name != "notes")
    review = project.tmux("review", columns=200)
    review.expect(f"review/{name} is damaged")
    review.send("jtsecond\r")
    review.expect("Note: second")
    leave(review)
    assert "damaged" not in open_review(project).text()
    assert (memory(project) / f"{name}.damaged").exists()
    assert project.status()["notes"][-1]["text"] == "second"


def test_without_the_version_that_was_read_the_whole_diff_is_shown(project):
    project.run("echo 1 >a", keep=True)
    review = open_review(project)
    read(review, "a", "A")
    leave(review)
    project.resume("echo 2 >>a", keep=True)
    [text] = (memory(project) / "texts").iterdir()
    text.write_text("1\n2\n3\n")
    review = open_review(project)
    review.send("o")
    assert {"1 +1", "2 +2"} <= set(panes(review.expect("only new"))[1])
    leave(review)
    assert [text.read_text() for text in (memory(project) / "texts").iterdir()] == ["1\n2\n"]


def test_a_running_session_remembers_and_can_be_read_again(project):
    with project.running("echo 1 | tee a b >c; pause; echo 2 >>c; pause", keep=True) as run:
        review = open_review(project)
        assert "(running)" in review.text()
        review.send(" ")
        read(review, "c", "A")
        review.send("kk")
        run.proceed()
        review.send("r")
        expect_rows(review, "[ ] A a read", "[x] A c changed")
        leave(review)
    expect_rows(open_review(project), "[ ] A a read", "[x] A c changed")


def test_ignored_files_start_left_if_the_config_says_so_until_they_are_taken(project):
    project.git_init({".gitignore": "out\n"})
    project.write_home({".config/ephemeral/config": "no-ignored = true\n"})
    project.run("touch a out", keep=True)
    review = open_review(project)
    review.expect("taking 1 of 2")
    review.send("G ")
    leave(review)
    open_review(project).expect("taking 2 of 2")


def test_the_questions_remember_too(project):
    project.run("echo 1 >a; echo 1 >b; echo 1 >yarn.lock", keep=True)
    project.env.update(TERM="dumb", NO_COLOR="1")

    def converse(*answers):
        terminal = project.terminal("review", rows=80)
        for asked, (shown, keys) in enumerate(answers):
            terminal.wait_for(lambda _, asked=asked: terminal.raw.count(b" ?") > asked)
            assert shown in terminal.text()
            terminal.send(keys[0])
            if keys[1:]:
                terminal.expect_last(">")
                terminal.send(keys[1:])
        return terminal.wait()

    converse(("1\n", "t1: why?\n"), ("no[t]e", "n"), ("b  +1", "y"), ("lock file, folded", "v"),
             ("", "y"), ("send [n]otes", "k"))
    assert [(note["path"], note["line"], note["text"]) for note in project.status()["notes"]] == [
        ("a", 1, "why?")]
    project.resume("echo 2 >>b", keep=True)
    screen = converse(("[o]nly what is new", "o"), (" 1\n+2", "y"), ("2 of 3", "c"))
    assert "yarn.lock" not in screen.partition("Taking")[0]
    assert project.files() == {"b": "1\n2\n", "yarn.lock": "1\n"}
