"""Seeded property tests. A failing test prints the scripts of its seed."""
import re

import pytest

from harness.edits import Edits


def seeds(usual, full):
    return [*range(usual), *(pytest.param(n, marks=pytest.mark.full) for n in range(usual, full))]


def shown(title, script):
    print(f"# {title}\n{script}")
    return script


def plant(project, seed):
    edits = Edits(seed)
    project.host(shown("the tree", edits.tree()))
    if seed % 4 == 0:
        project.move_state_to_another_filesystem()
    return edits


def covers(directory, path):
    return directory == "." or f"{path}/".startswith(f"{directory}/")


def differing(old, new):
    return {path for path in old.keys() | new.keys() if old.get(path) != new.get(path)}


def listed(project):
    changes = project.status()["changes"]
    return {change[key] for change in changes for key in ("path", "from") if key in change}


@pytest.mark.parametrize("seed", seeds(40, 600))
def test_a_commit_equals_the_direct_run_and_the_review_lists_all_of_it(project, seed):
    edits = plant(project, seed)
    old = project.tree()
    project.run(shown("run", edits.edits("first", 14)), keep=True)
    project.resume(shown("resume", edits.edits("second") + "\n" + edits.hard_links()), keep=True)
    assert project.tree() == old
    expected = project.tree_after_direct_run()

    def without_links(tree):
        return {path: node._replace(links=()) for path, node in tree.items()}

    assert differing(without_links(old), without_links(expected)) <= listed(project)
    assert listed(project) <= differing(old, expected)
    project.commit()
    assert project.tree() == expected


@pytest.mark.parametrize("seed", seeds(20, 300))
def test_committing_piece_by_piece_ends_in_the_same_tree(project, seed):
    edits = plant(project, seed)
    project.run(shown("run", edits.edits("session", 20) + "\ntouch last"))
    for _ in range(3):
        if paths := sorted(listed(project) - {"last"}):
            project.commit(paths=[shown("commit", edits.random.choice(paths))])
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


@pytest.mark.parametrize("seed", seeds(20, 400))
def test_commits_and_undos_during_a_run_end_in_the_same_tree(project, seed):
    edits = plant(project, seed)
    rounds = [shown("round", edits.edits(f"round{number}", 8)) for number in range(4)]
    last = "\ntouch last\n" + shown("last", edits.hard_links())
    with project.running("\npause\n".join(rounds) + last, no_watch=seed % 3 == 0) as run:
        for number in range(3):
            before, pending = project.tree(), sorted(listed(project))
            paths = edits.random.sample(pending, min(len(pending), edits.random.randint(0, 1)))
            project.commit(paths=shown("commit", paths))
            assert paths or not listed(project)
            if edits.random.random() < 0.3 and project.tree() != before:
                print("# undo")
                project.undo()
                assert project.tree() == before
                assert sorted(listed(project)) == pending
            if number < 2:
                run.proceed()
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


def named_by(script, paths):
    names = re.findall(r"(?<=[ >])[abc](?:/[abc])*(?=[ ;])", script)
    return {path for path in paths
            if any(covers(name, path) or covers(path, name) for name in names)}


def assert_are_halves_of_renames(paths, before, after, said, has_rename):
    """Such a path comes or goes, and overwrites nothing. A file among them is announced."""
    for path in paths:
        assert (path in before) != (path in after), f"{path} was overwritten"
        if (before.get(path) or after[path]).type == "dir":
            assert has_rename or "went with it" in said, f"{path} was not named"
        else:
            assert f"{path} went with it" in said


@pytest.mark.parametrize("seed", seeds(60, 900))
def test_nothing_written_on_the_host_is_lost(project, seed):
    edits = plant(project, seed)
    old = project.tree()
    early, late = edits.edits("early", 8), edits.edits("late", 3)
    is_watched = seed % 2 == 1
    with project.running(shown("run", f"touch always\n{early}\npause\n{late}"),
                         no_watch=not is_watched):
        project.host(shown("host, during the run", edits.edits("during", 3)))
    after_run = project.tree()
    project.host(shown("host, while kept", edits.edits("kept", 3)))
    # A run may replace those of the host's edits that it was shown, at the paths that it names.
    named = set()
    if is_watched:
        named = named_by(late, differing(old, after_run) - differing(after_run, project.tree()))
    if edits.random.random() < 0.3:
        resumed = shown("resume", edits.edits("resumed", 3))
        project.resume(resumed)
        named |= named_by(resumed, project.tree())

    before, pending = project.tree(), sorted(listed(project))
    paths = edits.random.sample(pending, edits.random.randint(0, min(3, len(pending))))
    side = edits.random.choice(["refuse", "host", "session"])
    print("# commit", side, paths)
    can_refuse = side != "host" and project.flagged("conflict")
    has_rename = bool(paths) and any("from" in change for change in project.status()["changes"])
    result = project.commit(paths=paths, on_conflict=side, status=(0, 123) if can_refuse else 0)
    after = project.tree()
    if result.status == 123:
        assert after == before
        return

    written = differing(before, after)
    if side != "session":
        assert not {path for path in written & differing(old, before) - named
                    if path in before and before[path].type != "dir"}
    if paths:
        unnamed = {path for path in written
                   if not any(covers(taken, path) or covers(path, taken) for taken in paths)}
        assert_are_halves_of_renames(unnamed, before, after, result.err, has_rename)
    if written:
        project.undo()
        assert project.tree() == before
        project.commit(paths=paths, on_conflict=side)
        assert project.tree() == after


@pytest.mark.parametrize("seed", seeds(12, 200))
def test_a_moved_directory_loses_nothing_that_either_side_still_had(project, seed):
    edits = Edits(seed)
    project.host("echo /out >>.gitignore")
    project.run(shown("run", "mkdir -p out/many; cd out; (cd many; seq 100 | xargs touch)\n"
                      + edits.tree() + "\n" + edits.edits("session") + "\n" + edits.hard_links()))
    [own] = project.state.glob("sessions/*/layers/*.upper/out")
    project.commit()
    committed = project.tree()
    assert committed == project.tree_after_direct_run() and not own.exists()
    if seed % 4:
        project.host(shown("host", "cd out\n" + edits.edits("host", 3)))
    edited = project.tree()
    project.undo(on_conflict="host")
    undone = project.tree()

    def files(tree):
        return {path: node._replace(links=()) for path, node in tree.items() if node.type != "dir"}

    for path in differing(files(committed), files(edited)):
        assert files(undone).get(path) == files(edited).get(path)
    project.commit(on_conflict="host")
    assert files(project.tree()) == files(edited)
