"""status of several sessions side by side, and --check."""
import os
import re
import signal

import pytest

from harness import trees
from harness.processes import processes_with, wait_until


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.fixture
def three(project):
    project.git_init({"cart": "1\n2\n", "old": "old\n", ".gitignore": "deps/\n"})
    project.run("echo 3 >>cart; echo same >both; rm old; git commit -qm Cart cart", name="a")
    project.run("echo 3 >>cart; echo same >both; mkdir deps; touch deps/x deps/y", name="b")
    project.run("echo 4 >cart; echo same >both; mkdir -p new/empty; echo n >new/file", name="c")
    return project


def test_the_figures_of_each_and_where_they_differ(three):
    assert rows(three.summary("a", "b", "c")) == [
        "Session Files Lines Commits Ignored",
        "a 3 +2 -1 1 0",
        "b 2 +2 -0 0 2",
        "c 3 +3 -2 0 0",
        "",
        "Differences a b c",
        "cart M1 M1 M2",
        "old D - -",
        "new/empty/ - - A",
        "new/file - - A",
        "M1 and M2 are different results; - is not changed",
        "1 file changed in the same way by all"]


def test_the_json_has_each_session_and_each_path(three):
    status = three.status("c", "a")
    assert [(one["session"], one["files_changed"], one["lines_added"], one["lines_removed"],
             one["commits_made"], one["digest"]) for one in status["sessions"]] == [
        ("c", 3, 3, 2, 0, three.status("c")["digest"]),
        ("a", 3, 2, 1, 1, three.status("a")["digest"])]
    paths = {entry.pop("path"): entry for entry in status["paths"]}
    assert set(paths) == {"both", "cart", "new/empty", "new/file", "old"}
    assert paths["both"] == {"same": True, "changes": [{"kind": "added", "version": 1}] * 2}
    assert [change["version"] for change in paths["cart"]["changes"]] == [1, 2]
    assert paths["old"] == {"same": False, "changes": [None, {"kind": "deleted", "version": 1}]}


def test_paths_narrow_it_if_any_session_changed_them(three):
    status = three.status("a", "b", "c", paths=["new", "old"])
    assert [entry["path"] for entry in status["paths"]] == ["new/empty", "new/file", "old"]
    assert [one["files_changed"] for one in status["sessions"]] == [1, 0, 1]
    assert "none of the sessions changed typo" in three.verb(
        "status", "a", "b", paths=["cart", "typo"], status=125).err


@pytest.mark.parametrize("first, second, is_same", [
    ("ln -s x f", "ln -s x f", True), ("ln -s x f", "ln -s y f", False),
    ("echo 1 >f", "echo 1 >f; chmod +x f", False), ("echo 1 >f", "echo 2 >f", False),
    ("mkdir f", "touch f", False), ("printf '\\0a' >f", "sleep 0.01; printf '\\0a' >f", True)])
def test_results_are_compared_by_type_mode_and_content(project, first, second, is_same):
    project.run(first, name="a")
    project.run(second, name="b")
    assert [entry["same"] for entry in project.status("a", "b")["paths"]] == [is_same]


def test_checkpoints_and_running_sessions_stand_beside_kept_ones(project):
    project.run("echo 1 >f", name="a")
    project.resume("echo 2 >f")
    with project.running("echo 1 >f; pause", name="b"):
        shown = rows(project.summary("a@0", "a@1", "a", "b"))
    assert "b (running) 1 +1 -0 0" in shown and "f - A1 A2 A1" in shown


def test_all_that_one_status_flags_is_flagged(project):
    project.git_init({"f": "1\n", ".gitignore": ".envrc\n"})
    same = "echo x >.git/hooks/pre-push; "
    project.run(same + "echo 2 >f; echo x >.envrc; ln -s /etc out", name="a")
    project.run(same + "mkdir .vscode; echo {} >.vscode/tasks.json; git add .vscode; "
                "git commit -qm Tasks .vscode; rm -r .vscode", name="b")
    project.write({"f": "3\n"})
    shown = project.summary("a", "b")
    for line in ("a, b: .git/hooks/pre-push: git hook", "a: .envrc: ", "b: .vscode/tasks.json: ",
                 "a: f was changed on the host too", "a: symlink leads outside the workspace"):
        assert f"\n  {line}" in shown
    for one in project.status("a", "b")["sessions"]:
        alone = project.status(one["session"])
        for entry in alone["changes"] + alone["committed_paths"]:
            assert not entry["sensitive"] or "ref" in entry or any(
                line.startswith(entry["path"]) for line in one["sensitive"])


def test_thousands_of_files_and_long_names_fit_the_terminal(project):
    names = [f"a-session-with-a-long-name-{number}" for number in range(4)]
    for number, name in enumerate(names):
        project.run(f"mkdir -p gen{number} src; seq 1500 | split -l 1 -a 3 - gen{number}/; "
                    f"echo {number} >src/{'long' * 30}; for n in $(seq {number * 4}); do "
                    "mkdir -p d/$n; touch d/$n/.envrc; done", name=name)
    terminal = project.terminal("status", *names, "--color=never", rows=40, columns=80)
    terminal.wait()
    lines = re.sub(r"\r[^\r\n]*\x1b\[K", "", terminal.raw.decode()).splitlines()
    lines = [line for line in lines if line.strip()]
    assert max(map(len, lines)) <= 80 and len(lines) < 40
    assert "gen2/* (1,500 files) - - 1,500 -" in rows("\n".join(lines))
    assert [line.split(":")[0].strip() for line in lines if ".envrc:" in line] == names[1:]
    assert len(project.summary(*names).splitlines()) <= 50
    assert len(project.summary(*names, all=True).splitlines()) > 6000


def test_an_edit_does_not_disappear_among_new_files(project):
    project.write({"src/edited": "1\n"})
    project.run("echo 2 >src/edited; seq 300 | split -l 1 - src/", name="a")
    project.run("echo 3 >src/edited", name="b")
    assert rows(project.summary("a", "b"))[5:7] == ["src/edited M1 M2", "src/* (300 files) 300 -"]


def test_names_are_escaped(project):
    project.run(["touch", "a\x1b[2J\n\u202eb"], name="a")
    project.run("touch b", name="b")
    assert r"a\x1b[2J\n\u{202E}b A -" in rows(project.summary("a", "b"))


@pytest.mark.parametrize("verb", ["status", "diff"])
def test_what_cannot_be_compared_is_refused(project, verb):
    project.run("touch a", name="otter")
    project.ephemeral("checkpoint")
    (project.home / "other").mkdir()
    project.run("touch a", name="far", workspace=project.home / "other")
    for words, complaint in ((["otter", "ott"], "otter is named twice"),
                             (["otter@1", "@01"], "otter@1 is named twice"),
                             (["otter", "far"], "of different workspaces"),
                             (["otter", "typo"], "there is no session 'typo'")):
        result = project.verb(verb, *words, status=125)
        assert complaint in result.err and result.out == ""


def leftovers(project):
    sessions = project.state / "sessions"
    return sorted(os.listdir(sessions)), list(sessions.glob("*/moments/*"))


def test_a_check_runs_on_each_with_its_ignored_files_and_changes_nothing(three):
    before = three.tree(skip=()), [three.status(name) for name in "abc"], leftovers(three)
    check = "touch junk; rm both; grep -q 3 cart || { echo why it failed; exit 3; }; ls deps/x"
    result = three.verb("status", "a", "b", "c", check=check)
    assert re.findall(r"(?m)^(\w) .*  (passed|exit \d) in \d+\.\ds$", result.out) == [
        ("a", "exit 2"), ("b", "passed"), ("c", "exit 3")]
    assert result.err.endswith("checking b\ndeps/x\nephemeral: checking c\nwhy it failed\n")
    assert (three.tree(skip=()), [three.status(name) for name in "abc"], leftovers(three)) == before


def test_the_json_has_the_check_of_one_or_of_several(three):
    status = three.status("a", "c", check="echo x; test -e old")
    checks = [one["check"] for one in status["sessions"]]
    assert [(check["command"], check["exit_status"]) for check in checks] == [
        ("echo x; test -e old", 1), ("echo x; test -e old", 0)]
    alone = three.status("a", check="sleep 0.2")
    assert alone.pop("check")["seconds"] >= 0.2 and alone == three.status("a")
    assert re.search(r"\nCheck: exit 127 in ", three.summary("a", check="no-such-program"))
    assert "--check needs a command" in three.verb("status", "a", check=" ", status=125).err


def test_a_check_cannot_wait_for_a_key_or_paint_the_terminal(project):
    project.run("touch a")
    terminal = project.terminal(
        "status", "--check", r"read key; read key </dev/tty; printf 'one\n\033[8mtwo'; test -t 1")
    terminal.wait()
    assert "one\n\\x1b[8mtwo\n" in re.sub(" +\n", "\n", terminal.text())
    assert "Check: exit 1" in terminal.text()


def test_a_check_has_the_sessions_own_policy(project):
    project.write({"private": "x"})
    project.run("touch a", name="open")
    project.run("touch a", name="closed", hide="private", hostname="strict")
    status = project.status("open", "closed", check="[ ! -e private ] && [ $(uname -n) = strict ]")
    assert [one["check"]["exit_status"] for one in status["sessions"]] == [1, 0]


def test_a_checkpoint_and_a_running_session_can_be_checked(project):
    project.git_init({".gitignore": "node_modules/\n"})
    project.run("echo 1 >f; git add f; git commit -qm One f; mkdir node_modules; "
                "seq 2000 | split -l 1 -a 3 - node_modules/", name="a")
    words = project.run_words(["resume"], "echo 2 >f; git commit -qm Two f; pause", {})
    run = project.background(project.program, *words).await_pause()
    check = "echo $(cat f) $(git log -1 --format=%s) $(ls node_modules | wc -l); rm -f f"
    expected = ["First 2000", "1 One 2000", "2 Two 2000"]

    def said():
        result = project.verb("status", "a@0", "a@1", "a", check=f"exec 2>&-; {check}", quiet=True)
        return result.err.splitlines()

    assert said() == expected
    run.finish()
    assert said() == expected
    assert leftovers(project) == (["a"], [])


def test_a_frozen_session_is_checked_on_its_own_commit(project):
    project.git_init({"f": "committed\n"})
    project.run("echo 1 >g", name="a", **{"from": "HEAD"})
    project.resume("echo 2 >g")
    project.write({"f": "mine\n"})
    result = project.verb("status", "a@1", "a", check="cat f g", quiet=True)
    assert result.err.split() == ["committed", "1", "committed", "2"]


def test_no_check_begins_if_one_of_them_cannot_run(project):
    project.run("touch a", name="done", commit=True)
    project.run("touch b", name="kept")
    result = project.verb("status", "kept", "done", check="true", status=125)
    assert "was committed already" in result.err and "checking" not in result.err
    with project.running("pause", name="brief", discard=True):
        result = project.verb("status", "brief", check="true", status=125)
    assert "runs with --discard" in result.err


def test_a_check_of_a_live_session_leaves_the_real_files_alone(project):
    project.run("touch a", name="live", live=True, keep=True)
    assert project.status("live", check="rm a")["check"]["exit_status"] == 0
    assert project.files() == {"a": ""}


@pytest.mark.parametrize("trap", ["", "trap '' INT TERM; "])
def test_ctrl_c_ends_all_the_checks_and_leaves_nothing(project, trap):
    project.run("touch a", name="a")
    project.ephemeral("checkpoint")
    mark = f"mark{os.getpid()}"
    terminal = project.terminal("status", "a@1", "a", "--check",
                                f"{trap}echo begun; sleep 1000; : {mark}")
    terminal.expect("begun")
    terminal.send("\x03")
    terminal.wait(130)
    assert terminal.text().count("checking") == 1
    assert leftovers(project) == (["a"], []) and not processes_with(mark)


def test_a_signal_to_ephemeral_alone_ends_the_check(project):
    project.run("touch a", name="a")
    trees.write(project.home, {"out": None})
    project.resume("true", rw=project.home / "out")
    status = project.background(project.program, "status", "a@1", "--check",
                                "touch ~/out/begun; sleep 1000")
    wait_until((project.home / "out/begun").exists)
    status.process.send_signal(signal.SIGTERM)
    assert status.wait(128 + signal.SIGTERM).out == ""
    assert leftovers(project) == (["a"], [])
