"""--trace lists what the command missed, as lines that can be pasted into the config."""
import os
import socket

import pytest

from harness.trees import Link, Program


def listing(result):
    """The indented lines that follow the trace's first."""
    lines = result.err.partition("exist here and were not shown\n")[2].split("\n")
    return lines[:next(i for i, line in enumerate(lines) if not line.startswith("  "))]


def groups(result):
    """Maps each heading to its lines, but for what the system's own programs look for."""
    found = {}
    for line in (line[2:] for line in listing(result)):
        if line.startswith("# ") and not line.startswith("#  "):
            heading = line[2:]
        elif not line.startswith("[") and not any(f" /{top}" in line for top in ("etc", "var/run")):
            found.setdefault(heading, []).append(line.removeprefix("#   "))
    return found


def rules(result):
    return {line for heading, lines in groups(result).items() for line in lines
            if not heading.startswith("Not suggested")}


def withheld(result, reason):
    return {line for heading, lines in groups(result).items() for line in lines
            if heading.startswith("Not suggested") and reason in heading}


def trace(project, command, status=1, **options):
    return project.run(command, trace=True, status=status, **options)


def paste(project, result):
    project.write_home({".config/ephemeral/config":
                        "[profile other]\n" + "\n".join(listing(result)) + "\n"})


# Each has the command, its status while the lines are missing, and the lines.
STORIES = {
    "a file": ("grep -q 1 ~/notes/todo", 2, {"ro = ~/notes/todo"}),
    "a test": ("test -f ~/notes/todo", 1, {"ro = ~/notes/todo"}),
    "a relative path": ("grep -q 1 ../../notes/todo", 2, {"ro = ~/notes/todo"}),
    "a listing": ("ls ~/notes | grep -q todo", 1, {"ro = ~/notes"}),
    "cd": ("cd ~/notes", 2, {"ro = ~/notes"}),
    "a program": ("~/tools/hello", 127, {"ro = ~/tools/hello"}),
    "an interpreter": ("sh -c ./script", 127, {"ro = ~/tools/hello"}),
    "a link in the workspace": ("grep -q 1 link/todo", 2, {"ro = ~/notes/todo"}),
    "a link on the host": ("grep -q 1 ~/shortcut/todo", 2, {"ro = ~/shortcut/todo"}),
    "a link to the workspace": ("cd ~/shop/sub; touch new", 2, {"cow = ~/shop/sub"}),
    "an append": ("echo 2 >>~/log; grep -q 1 ~/log", 1, {"cow = ~/log"}),
    "a new file": ("echo 2 >~/notes/new", 2, {"cow = ~/notes"}),
    "a directory descriptor": (
        ["python3", "-Ic", "import os; os.stat('notes/todo', dir_fd=os.open('../..', 0))"],
        1, {"ro = ~/notes/todo"}),
}


@pytest.mark.parametrize("story", STORIES)
def test_with_the_lines_pasted_the_command_succeeds(project, story):
    command, failure, expected = STORIES[story]
    project.write_home({"notes/todo": "1", "log": "1\n", "tools/hello": Program("#!/bin/sh\n"),
                        "shortcut": Link("notes"), "shop": Link("src/shop"), "unasked": "1"})
    project.write({"link": Link(project.home / "notes"), "sub": None,
                   "script": Program(f"#!{project.home}/tools/hello\n")})
    result = trace(project, command, status=failure, discard=True)
    assert rules(result) == expected
    paste(project, result)
    again = trace(project, command, status=0, discard=True)
    assert not rules(again) and "passed over" not in again.err


def test_it_prints_where_no_session_is_left_and_beside_a_summary(project):
    project.write_home({"notes": "1"})
    assert rules(trace(project, "cat ~/notes", quiet=True)) == {"ro = ~/notes"}
    assert project.sessions() == {}
    result = trace(project, "touch new; cat ~/notes")
    assert rules(result) == {"ro = ~/notes"} and "new" in result.err and result.out == ""
    assert rules(project.resume("cat ~/notes", trace=True, status=1)) == {"ro = ~/notes"}


def test_the_interpreter_of_a_command_that_cannot_start_is_listed(project):
    project.write_home({"tools/sh": Program("#!/bin/sh\n")})
    project.write({"sh": Link(project.home / "tools/sh"),
                   "script": Program(f"#!{project.workspace}/sh\n")})
    assert rules(trace(project, ["./script"], status=127)) == {"ro = ~/tools/sh"}


def test_what_is_shown_removed_or_nowhere_is_not_listed(project):
    project.write({"old": "1"})
    project.write_home({"replaced": "1", "closed": "1"})
    (project.home / "closed").chmod(0)
    result = trace(project, "rm old; echo >~/replaced; cat old ~/nowhere /usr/nowhere ~/closed "
                            "/proc/self/cwd/old ~/.gitconfig")
    assert "looked for" in result.err and not groups(result)


def test_credentials_are_marked_and_stay_hidden_after_pasting(project):
    secrets = {".ssh/config", ".config/gh/hosts.yml", ".cargo/credentials.toml", "other/.env",
               "plain"}
    project.write_home({**dict.fromkeys(secrets, "hunter2"), "innocent": Link(".ssh/config"),
                        "plain": "KEY=hunter2", "other/readme": "1"})
    script = "cd; echo .config/* other/*; cat innocent other/readme " + " ".join(secrets)
    options = {"env_file": project.home / "plain", "discard": True}
    result = trace(project, ["sh", "-c", script], **options)
    assert withheld(result, "credentials") == {f"~/{name}" for name in secrets | {"innocent"}}
    assert withheld(result, "too much") == {"~/.config", "~/other"}
    assert rules(result) == {"ro = ~/other/readme"}
    paste(project, result)
    assert "hunter2" not in project.run(["sh", "-c", script], status=1, **options).out


def test_hidden_paths_sockets_and_wide_directories_are_not_suggested(project):
    project.write({"private": "1"})
    project.write_home({"up": Link(".")})
    server = project.owning(socket.socket(socket.AF_UNIX))
    server.bind(str(project.home / "socket"))
    connect = f"import socket; socket.socket(1).connect_ex('{project.home}/socket')"
    result = trace(project, f'python3 -Ic "{connect}"; ls private {project.state} ~/up/',
                   status=2, hide="private")
    assert withheld(result, "hides") == {"~/src/shop/private", "~/.local/state/ephemeral"}
    assert withheld(result, "sockets") == {"~/socket"}
    assert withheld(result, "too much") == {"~/up"}
    assert not rules(result)


def test_many_entries_of_a_directory_become_one_line_but_never_home(project):
    names = [f"{folder}{n}" for folder in ("lib/", "", ".config/") for n in range(5)]
    project.write_home({**dict.fromkeys(names, "1"), "lib/link": Link("../far"), "far": "1"})
    script = "cd; cat lib/link " + " ".join(names)
    result = trace(project, script)
    assert rules(result) == {"ro = ~/lib", "ro = ~/lib/link",
                             *(f"ro = ~/{name}" for name in names[5:])}
    paste(project, result)
    project.run(script)


def test_no_name_breaks_out_of_its_line(project):
    fit = ["a b", "a #b", "a ;b", "$HOME", "${x", 'a" #', "it's ", "*", "a, b", "é", "a\\b", "[a]"]
    unfit = ["a\nrw = ~", "a\rrw = ~", "\x1b[2J", "\u202e", os.fsdecode(b"\xff"), "'\" #"]
    project.write_home(dict.fromkeys(fit + unfit, "1"))
    result = trace(project, ["cat", *(project.home / name for name in fit + unfit)])
    assert all(line.isprintable() for line in listing(result))
    assert sum("use --ro" in line for line in listing(result)) == len(unfit)
    paste(project, result)
    assert set(project.run("ls -A ~ --zero").out.split("\0")) == {
        *fit, ".gitconfig", ".inputrc", ".vimrc", "src", ""}


def test_only_so_many_paths_are_kept(project):
    project.write_home({str(n): "" for n in range(1100)})
    result = trace(project, "for n in $(seq 0 1099); do test -e ~/$n || :; done", status=0)
    assert 900 < len(rules(result)) <= 1000 and "There were more" in result.err


@pytest.mark.parametrize("helper", [True, False])
def test_the_rename_helper_is_a_separate_choice(project, helper):
    project.write({"old/file": "1"})
    project.write_home({"notes": "1"})
    script = "test -e ~/notes || python3 -Ic 'import os; os.rename(\"old\", \"new\")'"
    result = trace(project, script, status=0 if helper else 1, no_rename_helper=not helper)
    assert rules(result) == {"ro = ~/notes"}


def test_without_a_listener_the_command_does_not_run(project):
    inner = [project.program, "--state-dir", "/tmp/state", "--trace", "echo", "ran"]
    result = project.run(inner, status=125)
    assert "seccomp listener" in result.err and result.out == ""
