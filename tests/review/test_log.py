"""What ephemeral log prints."""
import json
import re

import pytest


def timeless(text):
    return re.sub(r"(\d{4}-\d\d-\d\d )?\d\d:\d\d", "HH:MM", text).splitlines()


@pytest.fixture
def worked(project):
    project.git_init({"f": "1\n"})
    project.run("seq 3 >>f", name="s")
    project.ephemeral("checkpoint", "-m", "word " * 60)
    project.ephemeral("resume", "--", "rm", "f")
    return project


def test_a_row_counts_what_changed_since_the_row_above(project):
    project.write({"f": "1\n"})
    project.run("seq 3 >>f", name="s")
    project.ephemeral("checkpoint", "-m", "good")
    project.ephemeral("resume", "--", "rm", "f")
    result = project.ephemeral("log")
    assert result.err == "" and timeless(result.out) == [
        "@1   HH:MM  good                 1 file +3",
        "@2   HH:MM  before running rm f  no changes",
        "now                              1 file -4"]


def test_a_long_label_does_not_widen_the_other_rows_in_a_pipe(worked):
    first, *others = timeless(worked.ephemeral("log").out)
    assert first.endswith("...  1 file +3") and max(map(len, others)) < 60


@pytest.mark.parametrize("columns", [40, 60, 80, 200])
def test_it_fits_the_terminal_and_says_how_to_see_the_last_turn(worked, columns):
    terminal = worked.terminal("log", columns=columns)
    terminal.wait()
    lines = terminal.raw.decode().splitlines()
    assert all(len(line) <= columns for line in lines[:3])
    assert lines[0].endswith("1 file +3") and lines[2].endswith("1 file -4")
    advice = re.search(r"ephemeral (diff .*)", "\n".join(lines))[1]
    assert "deleted file" in worked.ephemeral(*advice.split()).out


def test_a_label_stays_one_line_of_text(project):
    label = "a\nb\x1b[2J\u202e\udcff"
    project.run("touch a")
    project.ephemeral("checkpoint", "-m", label)
    assert timeless(project.ephemeral("log").out)[0].startswith(
        r"@1   HH:MM  a b\x1b[2J\u{202E}\xff  ")
    printed = project.ephemeral("log", "--json").out
    assert printed.isascii()
    assert json.loads(printed)["checkpoints"][0]["label"] == label[:-1] + "\ufffd"


def test_the_json_has_each_checkpoint_and_now(worked):
    log = json.loads(worked.ephemeral("log", "--json").out)
    assert [(entry["number"], entry["kind"], entry["files_changed"], entry["lines_added"])
            for entry in log["checkpoints"]] == [(1, "manual", 1, 3), (2, "resume", 0, 0)]
    assert log["now"] == {"files_changed": 1, "lines_added": 0, "lines_removed": 4,
                          "refs_moved": False}
