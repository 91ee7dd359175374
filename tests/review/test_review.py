"""ephemeral review, driven in a real terminal: full screen, and as questions."""
import random
import re
import signal

import pytest

from harness import trees
from harness.processes import wait_until
from harness.reviewing import LINES, THREE_HUNKS, commit, find, open_review, panes
from harness.terminal import CONFLICT_QUESTION, PROMPT, SENSITIVE_QUESTION
from harness.trees import Program


def test_files_stand_beside_the_diff_at_80_by_24(project):
    project.git_init({"src/cart.c": "old\n", "src/tax.c": "1\n", ".gitignore": "build/\n"})
    project.run("""echo new >src/cart.c; echo 2 >src/tax.c; git commit -qm Cart src; mkdir build
                   touch build/a build/b; echo 'curl evil' >.git/hooks/pre-push""", keep=True)
    review = open_review(project)
    files, diff = panes(review.expect(" read│"))
    assert files == [
        "[x] v Runs later", "[x] A .git/...s/pre-push read", "[x] v Changes", "[x] v src/",
        "[x] M cart.c", "[x] M tax.c", "[x] v Git", "[x] commits and refs", "> main",
        "[x] v Ignored by git", "[x] > build/ 2"]
    assert "1 +curl evil" in diff
    review.press("Down", "Down", "Down")
    assert "│   1 -old" in review.expect("│   1 +new")
    review.send("jjj")
    review.expect('main: 1 new commit: "Cart"')


def test_a_file_and_a_directory_that_are_left_stay_in_the_session(project):
    project.write({"gone/x": "1\n", "gone/y": "2\n"})
    project.run("mkdir d e; echo a >a; echo b >b; touch d/1 d/2 e/1 e/2; rm -r gone", keep=True)
    review = open_review(project)
    review.send("j j ")
    review.expect("taking 5 of 8")
    for name in ("e/2", "gone/y"):
        find(review, name)
        review.send(" ")
    assert "[~]  v e/" in review.expect("taking 3 of 8")
    commit(review, "3 of 8")
    review.wait()
    assert set(project.tree()) == {".", "a", "e", "e/1", "gone", "gone/y"}
    assert set(project.changes()) == {"b", "d", "d/1", "d/2", "e/2", "gone", "gone/y"}
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


@pytest.mark.parametrize("keys, lines", [
    ("] ", LINES[:29] + LINES[30:] + ["last"]),
    ("]] ", ["first\n"] + LINES[1:] + ["last"]),
    ("]] ] ", ["first\n"] + LINES[1:]),
    ("a]]] ", LINES + ["last"])])
def test_hunks_are_taken_one_by_one_and_the_rest_can_follow(project, keys, lines):
    project.write({"code": "".join(LINES)})
    project.run(THREE_HUNKS, keep=True)
    review = open_review(project)
    review.send(keys)
    commit(review, "1 of 1 change (1 in part)")
    review.wait()
    assert project.read("code") == "".join(lines)
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


def test_leaving_every_hunk_leaves_the_file(project):
    project.write({"code": "".join(LINES)})
    project.run(THREE_HUNKS, keep=True)
    review = open_review(project)
    review.send("] ] ] c")
    assert "taking 0 of 1" in review.expect("Nothing is taken")


def test_a_rename_is_taken_or_left_with_both_its_names(project):
    project.write({"old/a": "apple\n", "old/b": "berry\n"})
    project.run("mv old new", keep=True)
    review = open_review(project)
    review.expect("> new/")
    review.send("lj ")
    commit(review, "1 of 2")
    review.wait()
    assert project.files() == {"old/a": "apple\n", "new/b": "berry\n"}


def test_leaving_a_change_leaves_what_depends_on_it(project):
    project.write({"was-file": "precious\n", "was-dir/keep": "precious too\n"})
    project.run("rm -r was-*; mkdir was-file; touch was-file/x was-dir z", keep=True)
    review = open_review(project)
    for name, left in (("was-dir/keep", "3 of 5"), ("was-file", "1 of 5")):
        find(review, name)
        review.send(" ")
        review.expect(f"taking {left}")
    commit(review, "1 of 5")
    review.wait()
    assert project.files() == {"was-file": "precious\n", "was-dir/keep": "precious too\n", "z": ""}


@pytest.mark.parametrize("seed", range(6))
def test_a_commit_holds_just_what_is_marked_whatever_was_toggled(project, seed):
    project.write({"edit": "1\n", "f2d": "2\n", "d2f/s/f1": "3\n", "d2f/f2": "4\n",
                   "rm/s/f3": "5\n", "rm/f4": "6\n", "mv/f5": "7\n", "mv/s/f6": "8\n",
                   "mv/e": None, "rm/f7": "9\n"})
    before = project.files()
    project.run("""echo 10 >edit; mv d2f/f2 out; rm -r f2d d2f; mkdir -p f2d/s; echo 11 >d2f
                   mv rm/f7 f2d/s/f8; echo 12 >f2d/f9; rm -r rm; mv mv to; echo 13 >to/e/f0
                   echo 14 >zz""", keep=True)
    after = trees.texts(project.tree_after_direct_run())
    review = open_review(project, rows=40, columns=130)
    chance = random.Random(seed)
    review.send("".join("g" + "j" * chance.randrange(1, 22) + " " for _ in range(7)) + "c")
    screen = review.expect(re.compile("Commit .* of|Nothing is taken"))
    review.send("y")
    marks = {name.rpartition("/")[2]: mark == "x"
             for mark, name in re.findall(r"^\[(.)\] +[AMDRT] (\S+)", screen, re.M)}
    marks.update(f2=marks["out"], f7=marks["f8"])
    if any(marks.values()):
        review.wait()
    assert project.files() == {
        name: text for files, taken in ((before, False), (after, True))
        for name, text in files.items() if marks[name.rpartition("/")[2]] == taken}
    if not all(marks.values()):
        project.commit()
    assert project.tree() == project.tree_after_direct_run()


def test_the_history_is_one_row_and_can_be_left(project):
    first = project.git_init({"a": "1\n"})
    project.run("echo 2 >a; git commit -qm Two a", keep=True)
    review = open_review(project)
    review.send("G ")
    commit(review, "1 of 2")
    review.wait()
    assert (project.read("a"), project.git("rev-parse", "HEAD")) == ("2\n", first)


@pytest.mark.parametrize("key, committed", [("a", "2"), ("f", "1")])
def test_taking_the_history_without_its_files_needs_a_choice(project, key, committed):
    project.git_init({"a": "1\n"})
    project.run("echo 2 >a; git commit -qm Two a; touch b", keep=True)
    review = open_review(project)
    review.send(" ")
    commit(review, "2 of 3")
    review.expect("Take which?")
    review.send(key)
    review.wait()
    assert (project.read("a"), project.git("show", "HEAD:a")) == ("1\n", committed)


def test_one_key_commits_what_is_taken_to_a_branch(project):
    project.git_init({"a": "1\n"})
    project.run("echo 2 >a", keep=True, name="cart")
    review = open_review(project)
    review.send("b")
    review.expect("to branch cart?")
    review.send("y")
    review.wait()
    assert (project.read("a"), project.git("show", "cart:a")) == ("1\n", "2")


def test_search_finds_names_and_lines_also_in_folded_directories(project):
    project.run("mkdir bulk; cd bulk; for n in $(seq 40); do seq 100 >$n; done; "
                "echo Needle one >>17; echo needle two >>33", keep=True)
    review = open_review(project)
    review.send("/needle\r")
    assert "A 17" in review.expect("│>101 +Needle one")
    review.send("n")
    review.expect("│>101 +needle two")
    review.send("N")
    review.expect("│>101 +Needle one")
    review.send("/NEEDLE\r")
    review.expect("Not found")
    find(review, "bulk/9")


def test_a_long_line_wraps_so_that_its_end_is_seen(project):
    project.run("printf 'true%200s; curl evil\\n' >a", keep=True)
    review = open_review(project)
    assert "evil" in review.text()
    review.send("z")
    assert "evil" in review.wait_for(lambda text: "Changes" not in text)


def test_control_bytes_are_shown_escaped(project):
    project.run(r"""evil=$(printf 'x\033[2J\342\200\256\377'); echo "$evil 語" >"$evil" """,
                keep=True)
    screen = open_review(project, columns=120).text()
    assert screen.count(r"x\x1b[2J\u{202E}\xff") == 3 and "語" in screen


def test_the_shell_sees_the_sessions_files_and_changes_nothing(project):
    project.run("echo from-session >a; touch b", keep=True)
    review = open_review(project)
    review.send("j s")
    review.expect(re.compile(r"^\$", re.M))
    review.send("cat a; echo spoiled >a; touch litter\r")
    review.expect("from-session")
    review.send("exit\r")
    review.expect("taking 1 of 2")
    commit(review, "1 of 2")
    review.wait()
    assert project.files() == {"a": "from-session\n"} and project.changes() == {"b": "added"}


def test_it_follows_a_resize_even_through_a_tiny_window(project):
    project.run("seq 100 >a", keep=True)
    review = open_review(project)
    assert "+35" not in review.text()
    review.resize(40, 120)
    assert "q keep" in review.expect("+35").splitlines()[-1]
    review.resize(3, 30)
    review.expect("too small")
    review.send("j]G/1\r")
    review.resize(24, 80)
    review.expect("taking 1 of 1")
    review.send("?")
    review.expect("take or leave the file, directory or hunk")


@pytest.mark.parametrize("count", [3000, pytest.param(100000, marks=pytest.mark.full)])
def test_it_works_with_very_many_changes(project, count):
    project.run(f"mkdir bulk; seq -f bulk/f%06g {count} | xargs touch; echo 1 >wanted", keep=True)
    review = open_review(project)
    assert f"{count:,}" in review.text().splitlines()[2]
    review.send("lGk")
    review.expect(f"│ bulk/f{count:06}")
    review.send("a")
    review.expect(f"taking 0 of {count + 1:,}")
    review.send("g")
    find(review, "wanted")
    review.send(" ")
    commit(review, "1 of")
    review.wait()
    assert project.files() == {"wanted": "1\n"}


@pytest.mark.parametrize("key, status", [("q", 0), ("\x03", 130), ("/a\x03", 130)])
def test_leaving_keeps_the_session_and_restores_the_terminal(project, key, status):
    project.run("touch a", keep=True, name="otter")
    shell = project.shell()
    modes = shell.modes()
    shell.send("TERM=linux ephemeral review; echo status=$?\n")
    shell.expect("q keep")
    shell.send(key)
    shell.expect(f"status={status}")
    assert shell.modes() == modes
    assert project.sessions() == {"otter": "kept"} and project.files() == {}


def test_it_can_be_suspended_and_brought_back(project):
    project.run("touch a b", keep=True)
    shell = project.shell()
    shell.send("TERM=linux ephemeral review\n")
    shell.expect("q keep")
    shell.send(" \x1a")
    shell.expect("Stopped")
    shell.send("clear; fg\n")
    shell.wait_for(lambda text: "Stopped" not in text and "taking 1 of 2" in text)
    shell.send(" ")
    shell.expect("taking 2 of 2")


@pytest.mark.parametrize("hang_up", ["", "trap '' HUP;"])
def test_a_closed_terminal_ends_it_and_keeps_the_session(project, hang_up):
    project.run("touch a", keep=True, name="otter")
    shell = project.shell()
    shell.send(f"{hang_up} TERM=linux exec ephemeral review\n")
    shell.expect("q keep")
    shell.child.ptyproc.fileobj.close()
    wait_until(lambda: not shell.is_alive(), lambda: "for the review to end")
    assert shell.exit_status() == (130 if hang_up else -signal.SIGHUP)
    assert project.sessions() == {"otter": "kept"} and project.files() == {}


def test_a_session_that_changed_under_the_review_is_not_committed(project):
    project.run("echo seen >a", keep=True)
    review = open_review(project)
    project.resume("echo unseen >a", keep=True)
    commit(review, "1 of 1")
    assert "no longer those" in review.wait(123)
    assert project.files() == {}


def test_a_host_edit_during_the_review_is_not_overwritten(project):
    project.write({"code": "".join(LINES)})
    project.run(THREE_HUNKS, keep=True)
    review = open_review(project)
    review.send("] ")
    review.expect("in part")
    project.write({"code": "host\n"})
    commit(review, "1 of 1")
    review.wait(123)
    assert project.read("code") == "host\n"


def test_sensitive_changes_and_conflicts_get_their_questions_and_back_keeps_the_choices(project):
    project.run("echo evil >.envrc; echo session >both; touch left", keep=True)
    project.write({"both": "host\n"})
    review = open_review(project)
    review.send("G ")
    for answers in ([(SENSITIVE_QUESTION, "b")],
                    [(SENSITIVE_QUESTION, "y"), (CONFLICT_QUESTION, "s")]):
        review.expect("q keep")
        commit(review, "2 of 3")
        for question, key in answers:
            review.expect_last(question)
            review.send(key)
    review.wait()
    assert project.files() == {".envrc": "evil\n", "both": "session\n"}


def test_a_refusal_by_a_hook_does_not_cost_the_choices(project):
    trees.write(project.config,
                {"hooks/pre-commit.d/no": Program("#!/bin/sh\n! grep -q '\"bad\"'")})
    project.run("touch bad good left", keep=True)
    review = open_review(project)
    review.send("G ")
    commit(review, "2 of 3")
    review.expect_last("[k]eep for later ?")
    review.send("b")
    review.expect("taking 2 of 3")
    review.send("kk ")
    commit(review, "1 of 3")
    review.wait()
    assert project.files() == {"good": ""}


def test_r_at_the_prompt_opens_it_and_q_returns(project):
    terminal = project.tmux("sh", "-c", "touch a b")
    for keys, taken in ((" q", "2 of 2"), ("", "1 of 2")):
        terminal.expect_last(PROMPT)
        terminal.send("r")
        screen = terminal.expect(f"taking {taken}")
        terminal.send(keys)
    assert re.search(r"\[ \] +A a", screen)
    commit(terminal, "1 of 2")
    terminal.expect("the rest stays")
    terminal.expect_last(PROMPT)
    assert project.files() == {"b": ""}


def test_pasted_text_does_not_commit(project):
    project.run("touch a", keep=True)
    review = open_review(project)
    review.send("policy")
    review.expect("Commit 1 of 1")
    review.press("C-c")
    review.wait(130)
    assert project.files() == {}


@pytest.mark.parametrize("term, rows", [("dumb", 60), ("no-such-terminal", 60), ("xterm", 6)])
def test_a_poor_terminal_gets_questions(project, term, rows):
    project.write({"code": "".join(LINES)})
    project.run(f"echo 1 >a; mkdir bulk; seq -f bulk/%g 30 | xargs touch; {THREE_HUNKS}; touch z",
                keep=True)
    project.env.update(TERM=term, NO_COLOR="1")
    terminal = project.terminal("review", rows=rows)
    for asked, (question, key) in enumerate([
            ("Take it?", "y"), ("Take these?", "n"), ("[h]unks", "h"), ("hunk 1 of 3", "y"),
            ("hunk 2 of 3", "n"), ("hunk 3 of 3", "n"), ("Take it?", "n"), ("[c]ommit", "c")]):
        screen = terminal.wait_for(lambda _, asked=asked: terminal.raw.count(b" ?") > asked)
        assert question in screen.rstrip().splitlines()[-1]
        terminal.send(key)
    terminal.wait()
    assert b"\033" not in terminal.raw
    assert project.files() == {"a": "1\n", "code": "".join(["first\n"] + LINES[1:])}


def test_without_a_terminal_it_says_what_to_do_instead(project):
    project.run("touch a", keep=True)
    assert "ephemeral diff" in project.verb("review", status=125).err
