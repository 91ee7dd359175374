"""Where both sides edited other lines of a file, a commit has both, as with git merge-file."""
import random

import pytest

from harness import trees

LINES = "".join(f"line {n}\n" for n in range(1, 41))


def edit(number, word):
    return f"sed -i 's/^line {number}$/{word}/' f"


def edited(**words):
    """LINES, with each word in place of the line of its number."""
    text = LINES
    for word, number in words.items():
        text = text.replace(f"line {number}\n", f"{word}\n")
    return text


@pytest.fixture
def diverged(project):
    project.write({"f": LINES})
    project.run(f"{edit(30, 'session')}; touch other", name="s")
    project.host(edit(3, "host"))
    return project


def test_the_review_shows_the_result_that_is_committed(diverged):
    project = diverged
    assert (project.flagged("conflict"), project.flagged("merged")) == (set(), {"f"})
    assert "merged" in project.summary()
    assert "merge     f" in project.commit(dry_run=True).out
    trees.copy(project.workspace, project.root / "patched")
    project.host("git apply", input=project.diff(), cwd=project.root / "patched")
    project.commit()
    assert project.read("f") == edited(host=3, session=30)
    assert project.tree() == project.tree_at(project.root / "patched")


def test_an_edit_during_the_run_is_merged(project):
    project.write({"f": LINES})
    # The base is kept just after the copy-up. Nothing shows when it has been.
    with project.running(f"{edit(30, 'session')}; noted; pause"):
        project.host(edit(3, "host"))
        assert project.flagged("merged") == {"f"}
    project.commit()
    assert project.read("f") == edited(host=3, session=30)


def test_five_sessions_commit_their_parts_of_one_file(project):
    project.git_init({"f": LINES})
    parts = dict(zip("abcde", range(4, 40, 8)))
    runs = [project.start(f"{edit(number, word)}; pause", name=word)
            for word, number in parts.items()]
    for run in runs:
        run.finish()
    for word in parts:
        project.commit(word)
    assert project.read("f") == edited(**parts)
    for word in reversed(parts):
        project.undo(word)
    assert project.read("f") == LINES


def test_an_undo_gives_the_hosts_version_back_and_the_merge_can_be_made_again(diverged):
    diverged.commit()
    diverged.undo()
    assert diverged.files() == {"f": edited(host=3)}
    diverged.commit()
    assert diverged.read("f") == edited(host=3, session=30)


def test_an_undo_of_a_merge_keeps_a_further_edit(diverged):
    before = diverged.read("f").splitlines()
    diverged.commit()
    diverged.host(edit(10, "later"))
    diverged.undo()
    assert diverged.read("f").splitlines() == [*before[:9], "later", *before[10:]]


def test_after_a_partial_commit_the_session_does_not_revert_the_hosts_lines(diverged):
    diverged.commit(paths=["f"])
    assert diverged.changes() == {"other": "added"}
    diverged.resume(edit(20, "resumed"))
    diverged.commit()
    assert diverged.read("f") == edited(host=3, resumed=20, session=30)


def test_a_partial_merge_can_be_undone_after_a_resume(diverged):
    diverged.commit(paths=["f"])
    diverged.resume("touch more")
    diverged.undo()
    assert diverged.read("f") == edited(host=3)
    diverged.commit()
    assert diverged.read("f") == edited(host=3, session=30)


def test_the_digest_follows_the_hosts_side_of_a_merge(diverged):
    digest = diverged.status()["digest"]
    diverged.host(edit(10, "later"))
    diverged.commit(expect=digest, status=123)


def test_a_change_that_the_host_has_made_too_is_none(diverged):
    diverged.host(edit(30, "session"))
    assert diverged.changes() == {"other": "added"}


@pytest.mark.parametrize("session, host", [("chmod 755 f", edit(3, "x")),
                                           (edit(3, "x"), "chmod 755 f")])
def test_a_mode_and_an_edit_are_merged(project, session, host):
    project.write({"f": LINES})
    project.run(session)
    project.host(host)
    before = project.tree()
    project.commit()
    assert (project.read("f"), (project.workspace / "f").stat().st_mode) == (edited(x=3), 0o100755)
    project.undo()
    assert project.tree() == before


def test_a_merged_file_keeps_its_attributes(project):
    project.write({"f": LINES})
    project.host("setfattr -n user.tag -v kept f")
    project.run("echo session >>f")
    project.host("{ echo host; cat f; } >../t; cat ../t >f")
    project.commit()
    assert project.read("f") == f"host\n{LINES}session\n"
    assert project.host("getfattr --only-values -n user.tag f").out == "kept"
    project.undo()


@pytest.mark.parametrize("paths", [[], ["f"]], ids=["whole", "partial"])
def test_overlapping_edits_are_a_conflict_or_get_markers(diverged, paths):
    project = diverged
    project.host(edit(30, "mine"))
    assert "--on-conflict markers" in project.commit(status=123).err
    assert "f has conflict markers" in project.commit(on_conflict="markers", paths=paths).err
    assert project.read("f") == edited(host=3).replace(
        "line 30\n", "<<<<<<< host\nmine\n=======\nsession\n>>>>>>> session s\n")
    if paths:
        assert project.changes() == {"other": "added"}
    project.undo()
    assert (project.read("f"), project.flagged("conflict")) == (edited(host=3, mine=30), {"f"})


def test_the_prompt_offers_markers(project):
    project.write({"f": LINES})
    terminal = project.terminal("sh", "-c", f"{edit(30, 'session')}; sleep 1; echo go; read -r _")
    terminal.expect("go")
    project.host(edit(30, "mine"))
    terminal.send("\r")
    terminal.answer("[x] discard ?", "c")
    terminal.answer("[m]arkers  [b]ack ?", "m")
    assert "conflict markers" in terminal.wait()
    assert "=======" in project.read("f")


@pytest.mark.parametrize("base, spoil", [
    ("\0" + LINES, ":"), (LINES, "printf '\\0' >>f"), (LINES * 20000, ":"),
    (LINES, "rm ~/.local/state/ephemeral/sessions/s/texts"),
    (LINES, "sed -i 's/line 9/line 0/' ~/.local/state/ephemeral/sessions/s/texts"),
], ids=["binary", "made binary", "huge", "base lost", "base damaged"])
def test_what_cannot_be_merged_stays_a_conflict_and_gets_no_markers(project, base, spoil):
    project.write({"f": base})
    project.run("sed -i 30s/line/session/ f", name="s")
    project.host(f"sed -i 3s/line/host/ f; {spoil}")
    before = project.tree()
    assert "|markers" not in project.commit(status=123).err
    project.commit(on_conflict="markers", status=123)
    assert project.tree() == before


def mutate(draw, lines, side):
    lines = list(lines)
    for _ in range(draw.randint(1, 3)):
        at = draw.randint(0, len(lines))
        lines[at:at + draw.randint(0, 2)] = [draw.choice([f"{side} {at}", "same", "}", ""])
                                             for _ in range(draw.randint(0, 2))]
    return lines


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_merge_as_git_merges_them(project, seed):
    draw = random.Random(seed)
    versions = {"base": {}, "host": {}, "session": {}}
    for name in map(str, range(60)):
        base = [draw.choice([f"line {n}", f"{n}", "}", ""]) for n in range(draw.randint(0, 30))]
        newline = draw.choice(["\n", "\n", "\r\n"])
        for side, files in versions.items():
            lines = base if side == "base" else mutate(draw, base, side)
            files[name] = newline.join(lines) + (newline if draw.random() < 0.9 else "")
    for side, files in versions.items():
        trees.write(project.home / side, files)
    project.write(versions["base"])
    project.run("cp ~/session/* .", ro=project.home / "session", name="s")
    project.write(versions["host"])
    merges = {name: project.host(f"cd; git merge-file -p -L host -L base -L 'session s' "
                                 f"host/{name} base/{name} session/{name}", status=None)
              for name in versions["base"]}
    overlapping = {name for name, merge in merges.items() if merge.status}
    assert overlapping and project.flagged("conflict") == overlapping
    project.commit(on_conflict="markers")
    assert project.files() == {name: merge.out for name, merge in merges.items()}


def test_a_file_that_the_host_has_already_spoils_no_other_merge(project):
    project.write(dict.fromkeys("abcdefg", "".join(f"{number}\n" for number in range(20))))
    project.run("sed -i '1s/^/session /' [a-g]")
    project.host("sed -i '$s/^/host /' [a-g]; sed -i '1s/^/session /' a b d")
    project.commit()
    assert {(text.split()[0], text.split()[-2]) for text in project.files().values()} == {
        ("session", "host")}
