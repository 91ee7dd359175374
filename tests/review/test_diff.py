"""ephemeral diff: exact in a pipe, safe on a terminal, and inert in a diff tool."""
import os
import random
import re
import shlex

import pytest

from harness import trees
from harness.trees import Link, Program

LINES = "".join(f"line {number}\n" for number in range(40))
START = {"text": LINES, "crlf": "one\r\ntwo\r\n", "bare": "no newline", "empty": "",
         "binary": bytes(range(256)) * 9, "tool": Program("#!/bin/sh\n"), "link": Link("text"),
         "dir/a": "a\n" + LINES.upper(), "dir/sub/b": "b\n", "with space": "x\ny\n"}
EDITS = {
    "text": "sed -i '3d; 30s/line/changed/' text; echo new >added; rm dir/a",
    "binary": r"printf '\0\1' >>binary; printf '\0new' >blob; printf 'a\0' >text",
    "binary to text or nothing": "cp binary copy; echo text >binary",
    "binary deleted": "rm binary",
    "binary emptied": ": >binary",
    "modes": "chmod +x text; chmod -x tool; echo x >>crlf; chmod +x crlf; cp -p text copy",
    "symlinks": "ln -sfn crlf link; ln -s '/no/such place' new",
    "symlink renamed": "mv link other",
    "renames": "mv text moved; echo more >>moved; mv binary 'bin ary'; mv tool t; chmod -x t",
    "moved directory": "mv dir other; echo more >>other/a",
    "crlf": r"printf 'one\r\n2\r\nthree\n' >crlf",
    "final newline": r"echo >>bare; printf 'x\ny' >'with space'; printf end >new",
    "no final newline on either side": "printf ' still' >>bare",
    "empty files": "rm empty; touch void; : >text",
    "filled": "echo x >empty",
    "odd names": r"""for name in 'a b' 'q"uote' 'back\slash' ' lead' 'trail ' é -dash 'a b/c' \
                         "$(printf 'new\nline')" "$(printf 'tab\tbed')" "$(printf '\377\033')"
                     do mkdir -p "d/$name.d"; echo "$name" >"d/$name.d/$(basename -- "$name")"; done
                     touch 'empty one'; chmod +x 'with space'; mv text "$(printf 'é\t"')" """,
    "file and symlink trade places": "rm text link; ln -s crlf text; echo file >link",
    "file and directory trade places": "rm -r crlf dir; mkdir crlf; echo 1 >crlf/x; echo 2 >dir",
    "symlink to directory": "rm link; mkdir link; echo 1 >link/x",
    "directory to symlink": "rm -r dir; ln -s text dir",
    "lines like headers": r"printf -- '-- a/x\n++ b/x\n@@ -1 +1 @@\ndiff --git a b\n' >>text",
    "script with a nul": r"printf 'a\0b\n' >>tool",
}


def applied(project, patch, *init_flags):
    """The files and symlinks that git apply makes of a copy of the workspace."""
    copy = project.scratch() / "copy"
    trees.copy(project.workspace, copy)
    project.git("init", "-q", *init_flags, cwd=copy)
    project.git("apply", "--whitespace=nowarn", input=os.fsencode(patch), cwd=copy)
    return without_dirs(project.tree_at(copy))


def without_dirs(tree):
    return {name: node for name, node in tree.items() if node.type != "dir"}


def on_terminal(project, *words):
    project.env.setdefault("PAGER", "cat")
    terminal = project.terminal("diff", *words, rows=60, columns=120)
    return terminal.wait(), terminal.raw


@pytest.mark.parametrize("edit", EDITS)
def test_git_apply_reproduces_the_change(project, edit):
    project.write(START)
    project.run(EDITS[edit], keep=True)
    result = project.verb("diff")
    assert result.err == ""
    assert applied(project, result.out) == without_dirs(project.tree_after_direct_run())


@pytest.mark.parametrize("seed", range(5))
def test_git_apply_reproduces_random_edits(project, seed):
    chance = random.Random(seed)

    def text():
        pieces = ["a\n", "b\n", "\n", "c\r\n", "d", "\0"]
        return "".join(chance.choices(pieces, [9, 9, 3, 2, 2, 0.05], k=chance.randrange(40)))

    def name():
        return "/".join(chance.choices(["p", "q", "r s"], k=chance.randrange(3)) +
                        [f"f{chance.randrange(6)}"])

    old = {name(): text() for _ in range(25)}
    new = {name(): chance.choice(list(old.values())) + chance.choice(["", text()])
           for _ in range(25)}
    source = project.scratch()
    project.write(old)
    trees.write(source, new)
    project.run(f"rm -rf p q 'r s' f?; cp -r {source}/. .", keep=True, ro=source)
    assert trees.texts(applied(project, project.diff())) == new


def test_a_text_patch_is_gits_own(project):
    project.git_init(START)
    project.run(EDITS["text"] + "; chmod +x crlf; echo z >>'with space'; mv bare b", keep=True)
    patch = project.diff()
    project.commit()
    project.git_add()
    assert patch == project.git("diff", "--cached", "--full-index") + "\n"


def test_a_binary_patch_applies_in_a_sha256_repository(project):
    project.git_init(START, "--object-format=sha256")
    project.run(EDITS["binary"], keep=True)
    assert applied(project, project.diff(), "--object-format=sha256") == without_dirs(
        project.tree_after_direct_run())


def test_ignored_files_and_internals_are_left_out_and_that_is_said(project):
    project.git_init({".gitignore": "build/\n", "a": "1\n"})
    project.run("echo 2 >a; git commit -qam Two; mkdir build; echo o >build/x; echo o >build/y",
                keep=True)
    result = project.verb("diff")
    assert re.findall(r"^diff --git a/(\S+)", result.out, re.M) == ["a"]
    assert "2 ignored files; --all adds them" in result.err and "git's internals" in result.err
    assert "build/y" in applied(project, project.diff(all=True))
    assert ".git/" not in project.diff(all=True)
    assert "+++ b/build/x" in project.diff(paths=["build/x"])


def test_hooks_and_home_files_can_be_read_while_the_patch_stays_exact(project):
    project.write_home({".bashrc": "old\n"})
    project.git_init({".gitignore": ".envrc\n", "a": "1\n"})
    project.run(r"""echo 2 >a; echo 'use evil' >.envrc; echo 'alias ls=rm' >>~/.bashrc
                    printf 'curl evil\n\0\ndiff --git a/x b/x\n' >.git/hooks/pre-push""", keep=True)
    result = project.verb("diff")
    assert "# +curl evil" in result.out and "# +alias ls=rm" in result.out
    assert ".git/hooks/pre-push" in result.err and "~/.bashrc" in result.err
    assert trees.texts(applied(project, result.out)) == {
        ".gitignore": ".envrc\n", "a": "2\n", ".envrc": "use evil\n"}
    screen, _ = on_terminal(project)
    assert screen.index("\n+curl evil") < screen.index("\n+2")
    assert "needs its own yes: git hook" in screen and "\n+alias ls=rm" in screen


def test_a_name_that_git_refuses_does_not_spoil_the_patch(project):
    project.run("mkdir .GIT; echo 1 >.GIT/x; echo 2 >git~1; ln -s a .gitmodules; echo 3 >a",
                keep=True)
    result = project.verb("diff")
    assert list(applied(project, result.out)) == ["a"]
    assert "3 changes that git apply would refuse" in result.err


def test_all_that_a_patch_cannot_carry_is_named(project):
    project.write({"private": "x\n", "tagged": "x\n", "old-empty": None})
    project.run("""mkdir new-empty; rmdir old-empty; mkfifo pipe; chmod 600 private; echo 1 >one
                   ln one two; python3 -c 'import os; os.setxattr("tagged", "user.a", b"1")'""",
                keep=True)
    said = project.verb("diff").err
    for words in ("2 empty directories (new-empty/, old-empty/)", "1 special file (pipe)",
                  "cannot carry (private)", "extended attributes (tagged)",
                  "hard links (one, two)"):
        assert words in said


def test_a_conflict_is_compared_with_the_host_as_it_is_and_that_is_said(project):
    project.run("echo session >a", keep=True)
    project.write({"a": "host\n"})
    result = project.verb("diff")
    assert result.out.endswith("-host\n+session\n") and "1 conflict (a)" in result.err
    assert "conflict: it was" in on_terminal(project)[0]


def test_a_path_too_long_for_git_or_a_tool_is_named(project):
    project.run("for n in $(seq 25); do mkdir $(printf %0200d 0); cd -P 0*; done; echo x >leaf",
                keep=True)
    result = project.verb("diff")
    assert "# +x" in result.out and "git apply would refuse" in result.err
    assert "too long" in project.verb("diff", tool="true").err


def test_huge_files_and_fifos_are_summarised_without_being_read(project):
    project.run("""truncate -s 2G huge; head -c 50000000 /dev/zero | tr '\\0' x >line; mkfifo pipe
                   echo 1 >small""", keep=True)
    limited = "ulimit -t 5; exec ephemeral "
    result = project.host(limited + "diff")
    assert len(result.out) < 1000 and list(applied(project, result.out)) == ["small"]
    assert "2 files too large to compare (huge, line)" in result.err
    for shown in (project.host(limited + "status").out, on_terminal(project)[0]):
        assert "2.1 GB" in shown and "50 MB" in shown and "FIFO" in shown


def test_a_very_long_line_is_cut_on_a_terminal_and_whole_in_a_pipe(project):
    project.run("head -c 1000000 /dev/zero | tr '\\0' x >line", keep=True)
    screen, raw = on_terminal(project)
    assert "The line goes on for another 984 kB" in screen and len(raw) < 20000
    assert trees.texts(applied(project, project.diff())) == {"line": "x" * 1000000}


def test_a_path_5000_directories_deep_is_reviewed_and_discarded(project):
    project.run(["python3", "-c", "import os\nfor _ in range(5000): os.mkdir('d'); os.chdir('d')\n"
                 "open('leaf', 'w').write('x')"], keep=True)
    summary = project.summary()
    assert "d/d/d" in summary and len(summary) < 5000
    assert "nested too deeply" in summary
    assert "nested too deeply" in project.verb("diff", exit_code=True, status=1).err
    project.discard()
    assert project.sessions() == {} and project.files() == {}


def test_nothing_reaches_the_terminal_raw(project):
    project.env["NO_COLOR"] = "1"
    project.write({"code": "f\033[1m()\n" + "\n" * 9 + "old\n"})
    project.run(r"""evil=$(printf 'x\033]0;t\007\b\r\342\200\256\377y'); echo "$evil" >"$evil"
                    ln -s "$evil" link; printf '\tnew\n' >>code""", keep=True)
    screen, raw = on_terminal(project)
    assert re.fullmatch(rb"([ -~]|\r\n)*", raw)
    assert r"+x\x1b]0;t\x07\x08\r\u{202E}\xffy" in screen and "+        new" in screen
    assert re.fullmatch(rb"([ -~]|\r\n)*", on_terminal(project, "--stat")[1])


def test_colour_follows_the_terminal_no_color_and_the_flag(project):
    project.run(r"printf 'a\033b\n' >a", keep=True)
    green = b"\033[32m+a\\x1bb"
    assert green in on_terminal(project)[1]
    assert b"\033" not in on_terminal(project, "--color=never")[1]
    assert green in os.fsencode(project.diff("--color"))
    project.env["NO_COLOR"] = "1"
    assert b"\033" not in on_terminal(project)[1]


def test_the_users_pager_is_used_on_a_terminal_only(project):
    project.run("echo 1 >a", keep=True)
    project.env["PAGER"] = "sed s/^/pager:/"
    assert "pager:+1" in on_terminal(project)[0]
    project.git("config", "--global", "core.pager", "sed s/^/git:/")
    assert "git:+1" in on_terminal(project)[0]
    project.env["EPHEMERAL_PAGER"] = "sed s/^/own:/"
    assert "own:+1" in on_terminal(project)[0]
    assert "own:" not in project.diff()


def test_a_pager_may_quit_early_but_must_exist(project):
    project.run("seq 200000 >a", keep=True)
    project.env["PAGER"] = "head -n 1"
    assert on_terminal(project)[0].strip() == "diff --git a/a b/a"
    project.env["PAGER"] = "no-such-pager"
    assert "nothing was shown" in project.terminal("diff").wait(125)


def test_stat_lists_every_file_and_the_totals(project):
    project.write({"a": "1\n2\n"})
    project.run("echo 3 >a; mkdir d; for n in $(seq 70); do echo x >d/$n; done", keep=True)
    lines = project.diff(stat=True).splitlines()
    assert len(lines) == 72 and lines[-1] == "71 changes, 71 lines added, 2 removed"


def test_paths_are_relative_to_the_current_directory(project):
    project.git_init({"d/a": "1\n", "a": "1\n"})
    project.run("echo 2 | tee a d/a", keep=True)
    project.cwd = project.workspace / "d"
    assert re.findall(r"^\+\+\+ b/(.*)", project.diff(paths=["a"]), re.M) == ["d/a"]


@pytest.mark.parametrize("script, status", [
    ("echo 1 >a", 1), ("git commit -q --allow-empty -m x", 1), ("touch x.o", 0), ("true", 0)])
def test_exit_code_tells_whether_there_are_changes(project, script, status):
    project.git_init({".gitignore": "*.o\n"})
    project.run(script, keep=True)
    project.verb("diff", exit_code=True, status=status)


def test_a_patch_that_cannot_be_written_is_a_failure(project):
    project.run("echo 1 >a", keep=True)
    project.host("ephemeral diff >/dev/full", status=125)


def tool_trees(project, **options):
    """The two trees, read after the tool has returned, as an editor in the background does."""
    before, after = project.diff(tool="printf '%s\\n'", **options).splitlines()
    return trees.read(before), trees.read(after)


def test_a_tool_gets_the_old_and_the_new_tree(project):
    project.write({"d/a": "1\n", "gone": "old\n", "same": "s\n"})
    project.run("echo 2 >d/a; rm gone; echo n >new", keep=True)
    before, after = tool_trees(project)
    assert trees.texts(before) == {"d/a": "1\n", "gone": "old\n"}
    assert trees.texts(after) == {"d/a": "2\n", "new": "n\n"}
    assert project.diff(tool="cat", paths=["d/a"]) == "1\n2\n"
    assert "< 1\n---\n> 2" in project.diff(tool="diff -r")


def test_nothing_of_the_agents_is_live_in_a_tools_trees(project):
    project.git_init({"a": "1\n"})
    project.run("""git config core.fsmonitor evil; mkdir -p .vscode _sensitive; ln -s ~ out
                   echo task >.vscode/tasks.json; echo rc >.envrc; echo x >run; chmod 4755 run
                   git init -q sub; git -C sub config core.pager evil; echo decoy >_sensitive/x""",
                keep=True)
    _, after = tool_trees(project, all=True)
    assert not {".git", ".vscode", ".envrc"} & {part for name in after for part in name.split("/")}
    assert {(node.type, node.mode) for node in after.values()} == {
        ("dir", "0o700"), ("file", "0o400")}
    texts = trees.texts(after)
    assert texts["_sensitive_/.vscode.d/tasks.json.txt"] == "task\n"
    assert "fsmonitor = evil" in texts["_sensitive_/.git.d/config.txt"]
    assert texts["out"] == f"symlink to {project.home}\n"


def test_a_tool_cannot_change_the_session_and_leaves_nothing_behind(project):
    project.run("echo 1 >a", keep=True)
    script = 'chmod +w "$2/a"; echo tool >"$2/a"; echo "$2"'
    after = project.diff(tool=f"sh -c {shlex.quote(script)} -").strip()
    assert "+1" in project.diff()
    assert "no-such-tool" in project.verb("diff", tool="no-such-tool", status=125).err
    project.discard()
    assert not os.path.exists(after)
