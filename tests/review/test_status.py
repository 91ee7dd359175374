"""The summary that status and the prompt show, and the JSON behind it."""
import base64
import json
import os
import re

import pytest

from harness.places import SOURCE
from harness.terminal import PROMPT
from harness.trees import Link, Program

SENSITIVE = "Runs later on this machine (needs its own yes)"


def numbered(count, word="line"):
    return "".join(f"{word} {number}\n" for number in range(count))


def many_files(directory, count, suffix=""):
    return f"mkdir -p {directory} && seq -f '{directory}/f%g{suffix}' {count} | xargs touch"


def sections(summary):
    """Maps each heading to its lines, with runs of spaces made one."""
    found = {}
    for line in summary.splitlines()[2:]:
        if line.startswith(" "):
            found[next(reversed(found))].append(" ".join(line.split()))
        elif line:
            found[line] = []
    return found


def summary_of(project, script):
    project.run(script, keep=True)
    return sections(project.summary())


def screen_of(project, *words, rows=24, columns=80):
    """What a terminal shows at the end, having checked that nothing scrolled off it."""
    screen = project.terminal(*words, rows=rows, columns=columns).wait()
    assert screen.startswith("session "), screen
    return screen


def test_the_first_line_says_what_ran_where_and_how_it_ended(project):
    project.run("touch a; exit 3", keep=True, name="otter", status=3)
    assert re.fullmatch(r"session otter   ~/src/shop   sh exited 3 after \d+s",
                        project.summary().splitlines()[0])


def test_sections_come_most_important_first(project):
    project.write_home({".bashrc": "", ".inputrc": "old\n"})
    project.git_init({".gitignore": "build/\n", "a": "1\n", "both": "1\n"})
    project.run("""echo 2 >a; git commit -qm Two a; echo 2 >both; mkdir build; touch build/x
                   echo true >.git/hooks/pre-push; echo new >~/.inputrc; ln -s /etc out
                """, keep=True)
    project.write({"both": "host\n"})
    found = sections(project.summary())
    assert list(found) == [SENSITIVE, "Conflicts", "Changes", "Git", "Outside the workspace",
                           "Ignored by git", "Notices"]
    assert found[SENSITIVE] == ["A .git/hooks/pre-push +1 (git hook)"]
    assert found["Conflicts"][0].startswith("M both was ")
    assert found["Outside the workspace"] == ["M ~/.inputrc +1 -1"]


def test_line_counts_are_gits(project):
    project.git_init({"edited": numbered(100), "gone": numbered(1210, "old")})
    found = summary_of(project, "sed -i '10,21d; 50a new\\nnewer' edited; rm gone; seq 7 >new")
    assert found["Changes"] == ["M edited +2 -12", "D gone -1,210", "A new +7"]
    project.commit()
    project.git_add()
    assert project.git("diff", "--cached", "--numstat").split() == (
        "2 12 edited 0 1210 gone 7 0 new".split())


def test_what_has_no_lines_shows_sizes_targets_and_modes(project):
    project.write({"logo": b"\0" * 1500, "link": Link("old"), "script": "x\n", "was": "x\n"})
    found = summary_of(project, """head -c 2000000 /dev/zero >logo; ln -sfn new link; mkfifo pipe
                                   chmod 700 script; rm was; ln -s logo was; mkdir empty""")
    assert found["Changes"] == ["A empty/",
                                "M link symlink to new, was symlink to old",
                                "M logo binary, 1.5 kB -> 2.0 MB",
                                "A pipe FIFO",
                                "M script mode 644 -> 700",
                                "T was -1 symlink to logo, was file"]


def test_a_moved_directory_is_one_line(project):
    project.write({f"util/{sub}/{name}": text for sub in "abcdefg"
                   for name, text in (("__init__.py", ""), ("same.py", "pass\n"))})
    assert summary_of(project, "mv util lib")["Changes"] == ["R util/ -> lib/ 14 files"]
    renames = {change["from"]: change["path"] for change in project.status()["changes"]}
    assert renames == {name: name.replace("util", "lib") for name in project.tree() if name != "."}


def test_a_moved_directory_does_not_cover_what_else_happened_in_it(project):
    project.write({f"util/{name}": numbered(30, name) for name in "abcdef"})
    found = summary_of(project, "mv util lib; echo more >>lib/a; rm lib/b; echo 1 >lib/new; "
                                "chmod +x lib/c")
    assert found["Changes"] == ["R util/ -> lib/ 5 files", "R util/a -> lib/a +1",
                                "R util/c -> lib/c mode 644 -> 755", "A lib/new +1", "D util/b -30"]


def test_unlike_files_are_no_rename(project):
    project.write({"old": numbered(30, "apple"), "empty": ""})
    project.run("rm old empty; seq -f 'other %g' 30 >new; touch void", keep=True)
    assert project.changes() == {"old": "deleted", "new": "added", "empty": "deleted",
                                 "void": "added"}


def test_a_rename_to_a_sensitive_or_ignored_name_is_shown_as_what_it_is(project):
    project.git_init({".gitignore": "build/\n", "example": "run me\n", "main.c": "int x;\n"})
    found = summary_of(project, "mv example .envrc; mkdir build; mv main.c build")
    assert found[SENSITIVE][0].startswith("A .envrc +1")
    assert found["Changes"] == ["D example -1", "D main.c -1"]


def test_commits_and_refs_stand_in_for_the_files_of_git(project):
    project.git_init({"a": "1\n"})
    project.git("branch", "stale")
    found = summary_of(project, """echo 2 >a; git commit -qm 'Split the cart' a; echo 3 >a
                                   git commit -qm 'Drop checkout' a; git branch -qD stale
                                   git tag v1""")
    assert found["Git"][0] == ('main +2 -2 in 1 file, 2 new commits: "Split the cart", '
                               '"Drop checkout"')
    assert found["Git"][1].startswith("stale deleted, was " + project.git("rev-parse", "HEAD")[:7])
    assert found["Git"][2].startswith("tag v1 +2 -2 in 1 file, created at")
    assert ".git/" not in project.summary()


def test_a_rewritten_branch_says_what_it_drops(project):
    project.git_init({"a": "1\n"})
    project.git_commit("Precious", {"a": "2\n"})
    found = summary_of(project, "git reset -q --hard HEAD~")
    assert 'main drops 1 commit ("Precious")' in found["Git"][0]


def test_five_edits_and_a_hook_stand_out_from_bulk_on_one_screen(project):
    edits = [f"src/{name}.c" for name in "abcde"]
    project.git_init({".gitignore": "build/\n", **dict.fromkeys(edits, "1\n")})
    project.run(f"""for f in src/*.c; do echo 2 >$f; done; echo true >.git/hooks/pre-push
                    {many_files('build/deep', 3000)}; {many_files('vendor/x', 3000)}
                    {many_files('src', 3000, '.gen')}""", keep=True)
    found = sections(screen_of(project, "status"))
    assert found[SENSITIVE] == ["A .git/hooks/pre-push +1 (git hook)"]
    assert found["Changes"] == [*(f"M {name} +1 -1" for name in edits), "A src/* 3,000 files",
                                "A vendor/ 3,000 files"]
    assert found["Ignored by git"] == ["build/ 3,000 files"]


def test_what_does_not_fit_is_counted_and_never_left_out(project):
    names = [f"p{package}/f{number}" for package in range(40) for number in range(package + 1)]
    project.write(dict.fromkeys(names, "1\n"))
    project.run("for f in p*/*; do echo 2 >$f; done", keep=True)
    for rows in (10, 24, 60):
        lines = sections(screen_of(project, "status", rows=rows))["Changes"]
        counts = [re.search(r"(\d+) files", line) for line in lines]
        assert sum(int(count[1]) if count else 1 for count in counts) == len(names)


def test_a_screen_holds_every_section_at_once(project):
    project.git_init({".gitignore": "*.o\n", **{f"c{number}": "1\n" for number in range(30)}})
    project.run("""for n in $(seq 0 29); do mkdir d$n; touch d$n/.envrc d$n/x.o d$n/new
                   echo 2 >c$n; git branch b$n; done; echo true >.git/hooks/pre-push""", keep=True)
    project.write({f"c{number}": "host\n" for number in range(15)})
    found = sections(screen_of(project, "status"))
    assert list(found) == [SENSITIVE, "Conflicts", "Changes",
                           "Git (29 more lines in status --all)", "Ignored by git"]
    assert "A .git/hooks/pre-push +1 (git hook)" in found[SENSITIVE]
    piped = sections(project.summary())
    assert (len(piped[SENSITIVE]), len(piped["Conflicts"])) == (31, 15)


def test_a_folded_directory_opens_when_it_is_named(project):
    project.run(many_files("vendor", 30), keep=True)
    assert sections(project.summary())["Changes"] == ["A vendor/ 30 files"]
    assert len(sections(project.summary(paths=["vendor"]))["Changes"]) == 30


def test_all_folds_nothing(project):
    project.git_init({".gitignore": "build/\n"})
    project.run(f"{many_files('vendor', 70)}; {many_files('build', 70)}", keep=True)
    assert [len(lines) for lines in sections(project.summary(all=True)).values()] == [70, 70]


def test_long_and_wide_names_stay_on_their_line(project):
    project.run(f"echo 1 >{'x' * 200}.c; echo 1 >{'語' * 60}.c", keep=True)
    lines = sections(screen_of(project, "status"))["Changes"]
    assert len(lines) == 2
    assert all("..." in line and line.endswith(".c +1") for line in lines)


def test_no_name_target_or_subject_reaches_the_terminal_raw(project):
    project.git_init({"a": "1\n"})
    project.env["NO_COLOR"] = "1"
    project.run(r"""evil=$(printf 'x\033[2J\r\342\200\256\302\233y')
                    touch "$evil" "$(printf '\377')"
                    ln -s "/$evil" link; git commit -q --allow-empty -m "$evil"; touch ~/"$evil"
                 """, keep=True)
    terminal = project.terminal("status", columns=160)
    screen = terminal.wait()
    assert screen.count(r"x\x1b[2J\r\u{202E}\u{009B}y") == 5
    assert r"\xff" in screen
    assert re.fullmatch(rb"([ -~]|\r\n)*", terminal.raw)


def test_notices_name_links_that_leave_and_ci_workflows(project):
    found = summary_of(project, """mkdir -p .github/workflows d; echo x >.github/workflows/ci.yml
                                   ln -s ../.github d/inside; ln -s .. d/up; ln -s d/up/.. sly""")
    assert found["Notices"] == [
        "CI workflow changed, which runs once it is pushed: .github/workflows/ci.yml",
        "symlink leads outside the workspace: sly -> d/up/.."]
    project.commit()


def test_what_is_dropped_from_home_takes_one_line(project):
    notices = summary_of(project, "touch a; cd; touch .one .two .three .four .five")["Notices"]
    assert len(notices) == 1
    assert "~/.five" in notices[0] and notices[0].endswith("and 2 more")


def test_json_is_never_folded_and_keeps_every_byte_of_a_name(project):
    project.git_init({"old": numbered(20)})
    project.run(rf"""{many_files('bulk', 100)}; mv old "$(printf 'n\377"\\\n')x"; touch 😀
                     git commit -q --allow-empty -m Empty""", keep=True)
    text = project.summary(json=True)
    changes = {change["path"]: change for change in json.loads(text)["changes"]}
    assert text.isascii() and "😀" in changes
    assert sum(path.startswith("bulk/") for path in changes) == 100
    renamed = changes['n\ufffd"\\x']
    assert (renamed["kind"], renamed["from"], renamed["type"]) == ("renamed", "old", "file")
    assert base64.b64decode(renamed["path_base64"]) == b'n\xff"\\x'
    ref = changes[".git/refs/heads/main"]["ref"]
    assert (ref["old"], ref["gained"], ref["subjects"]) == (
        project.git("rev-parse", "HEAD"), 1, ["Empty"])
    assert changes[".git/COMMIT_EDITMSG"]["git"] == "note"


def test_a_long_scan_shows_progress_and_clears_it(project):
    project.git_init({"a": "1\n"})
    project.run("echo 2 >a", keep=True)
    project.write_home({"bin/git": Program(
        '#!/bin/sh\nuntil [ -e ~/go ]; do sleep 0.05; done\nexec /usr/bin/git "$@"\n')})
    project.env["PATH"] = f"{project.home}/bin:{project.env['PATH']}"
    terminal = project.terminal("status")
    terminal.expect("reading the changes: ")
    project.write_home({"go": ""})
    screen = terminal.wait()
    assert screen.startswith("session ") and "reading" not in screen


def test_a_summary_that_cannot_be_written_is_a_failure(project):
    project.run("touch a", keep=True)
    for flag in ("", "--json"):
        project.host(f"ephemeral status {flag} >/dev/full", status=125)


@pytest.mark.bare
def test_the_capture_in_the_docs_is_real(project):
    page = (SOURCE / "docs/review.md").read_text()
    commands, capture = re.search(r"```sh\n(.*?)```.*?```text\n(.*?)```", page, re.S).groups()
    os.rmdir(project.workspace)
    project.cwd = project.home
    project.write_home({"capture.sh": commands})
    shell = project.shell(rows=24, columns=80)
    shell.send("sh -e capture.sh\n")
    screen = shell.expect_last(PROMPT)
    shown = screen[screen.index("session "):].rstrip()
    assert re.sub(r"after \d+s", "after 0s", shown) == capture.rstrip()
    assert capture in (SOURCE / "README").read_text()
