"""Work that takes over a second shows a line on the terminal, and clears it.

strace holds one system call of the work until the test has seen the line.
"""
import os
import re
import signal
from pathlib import Path

import pytest

from harness.faults import traced, traced_argv
from harness.terminal import Terminal

FOR_GOOD = "delay_enter=3600s"
WORK = "echo new >a; echo new >b"
SECONDS = r"\d+ s"


def held_at(project, call, words, only_in=None):
    """With -D the terminal's own process is ephemeral, which goes on once strace is gone."""
    strace, *rest = traced_argv(project, [f"trace={call}", f"inject={call}:{FOR_GOOD}"], *words)
    argv = [strace, "-D", *(["-P", only_in] if only_in else []), *rest]
    return project.owning(Terminal(argv, project.env, project.cwd))


def let_go(terminal):
    status = Path(f"/proc/{terminal.child.pid}/status").read_text()
    tracer = int(re.search(r"TracerPid:\s*(\d+)", status)[1])
    assert tracer > 0
    os.kill(tracer, signal.SIGKILL)


def assert_shows(terminal, line):
    try:
        terminal.expect(re.compile(f"(?m)^{line}$"))
    finally:
        let_go(terminal)
    assert not re.search(f"{line}|.ephemeral:", terminal.wait())


@pytest.mark.parametrize("first, words, call, line", [
    (None, "status", "getdents64", f"reading the changes: (\\d+, )?{SECONDS}"),
    (None, "commit", "utimensat", f"preparing: 0 of 2, {SECONDS}"),
    (None, "commit", "renameat2", f"writing: 0 of 2, {SECONDS}"),
    ("commit", "undo", "renameat2", f"writing: 0 of 2, {SECONDS}"),
    (None, "discard", "?renameat,renameat2", f"discarding: {SECONDS}"),
    (None, "discard -- a", "unlinkat", f"discarding: {SECONDS}"),
    (None, "export -o ../s.tar", "fsync", f"exporting: 1 of 2, {SECONDS}"),
    ("checkpoint", "rewind s@0", "fsync", f"rewinding: (\\d+, )?{SECONDS}"),
    (None, "fork", "utimensat", f"forking: \\d+, {SECONDS}")])
def test_a_verb_shows_its_progress(project, first, words, call, line):
    project.run(WORK, name="s")
    if first:
        project.ephemeral(*first.split())
    # These calls also come before the work begins.
    is_early = call in ("getdents64", "unlinkat")
    [own] = project.state.glob("sessions/s/layers/*.upper/b")
    assert_shows(held_at(project, call, words.split(), own.parent if is_early else None), line)


def test_an_import_shows_its_progress(project):
    project.run(WORK, name="s")
    [own] = project.state.glob("sessions/s/layers/*.upper/b")
    project.ephemeral("export", "-o", "../s.tar")
    project.discard()
    assert_shows(held_at(project, "utimensat", ["import", "../s.tar", "--name", "s"], own),
                 f"importing: 1 of 2, {SECONDS}")


def test_the_end_of_a_run_shows_its_progress(project):
    words = ["--keep", "--name", "s", "sh", "-c", WORK]
    baseline = project.state / "sessions/s/.baseline.ephemeral-new"
    assert_shows(held_at(project, "fsync", words, baseline),
                 f"looking for changes: (\\d+, )?{SECONDS}")
    assert project.changes() == {"a": "added", "b": "added"}


def test_a_checkout_shows_its_progress(project):
    words = ["--discard", "--from", "HEAD", "true"]
    assert_shows(held_at(project, "mkdirat", words, project.state / "checkouts"),
                 f"checking out: {SECONDS}")


@pytest.mark.parametrize("how", ["quiet", "dumb", "pipe"])
def test_nothing_is_shown_where_it_is_not_wanted(project, how):
    project.run("echo new >a")
    slowly = ["trace=renameat2", "inject=renameat2:delay_enter=1500ms"]
    if how == "pipe":
        said = traced(project, slowly, "commit").err
    else:
        argv = traced_argv(project, slowly, "commit", *(["--quiet"] if how == "quiet" else []))
        env = {**project.env, **({"TERM": "dumb"} if how == "dumb" else {})}
        terminal = project.owning(Terminal(argv, env, project.cwd))
        terminal.wait()
        said = terminal.raw.decode()
    assert "writing" not in said and project.read("a") == "new\n"
