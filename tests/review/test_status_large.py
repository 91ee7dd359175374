"""Change sets large enough that the baseline, the journal and the JSON go by blocks."""
import pytest

FILES = [f"d{number % 7}/file-{number}" for number in range(700)]
# A path that is longer than any window on the baseline.
DESCEND = """import os
for _ in range(80):
    os.makedirs('x' * 250, exist_ok=True)
    os.chdir('x' * 250)
"""
DEEP = "/".join(["x" * 250] * 80) + "/f"


def test_every_base_of_a_large_session_is_found(project):
    def write_deep(text):
        return ["python3", "-c", f"{DESCEND}open('f', 'w').write('{text}')"]

    project.write(dict.fromkeys(FILES, "old\n"))
    project.host(write_deep("old"))
    project.ephemeral("--keep", "--", "sh", "-c", 'for f in d*/*; do echo new >$f; done; "$@"',
                      "sh", *write_deep("new"))
    assert project.changes() == dict.fromkeys([*FILES, DEEP], "modified")
    assert project.flagged("conflict") == set()
    project.write(dict.fromkeys(FILES[::99], "host\n"))
    project.host(write_deep("host"))
    assert project.flagged("conflict") == {*FILES[::99], DEEP}


def test_a_large_commit_is_undone_and_discarded(project):
    project.write(dict.fromkeys(FILES, "old\n"))
    before = project.tree()
    project.run("for f in d*/*; do echo edited >>$f; done")
    project.commit()
    assert project.tree() == project.tree_after_direct_run()
    project.undo()
    assert project.tree() == before
    assert project.changes() == dict.fromkeys(FILES, "modified")
    project.discard()
    assert project.tree() == before
    assert not list(project.home.glob(".local/state/ephemeral/sessions/*"))


def test_each_entry_of_a_directory_of_several_batches_is_judged_by_itself(project):
    edits = {"echo more >>$f": "modified", "echo new >$f": "modified", "rm $f": "deleted",
             "chmod +x $f": "mode", "echo more >>$f; chmod +x $f": "modified", "touch $f": None,
             "ln -sf nowhere $f": "type"}
    plan = {f"d/{number}": list(edits)[number % len(edits)] for number in range(600)}
    project.write(dict.fromkeys(plan, "old\n"))
    project.run("\n".join(f"f={name}; {edit}" for name, edit in plan.items()))
    assert project.changes() == {name: edits[edit] for name, edit in plan.items() if edits[edit]}
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


@pytest.mark.parametrize("before, edit", [
    ("true", "setfattr -n user.note -v 1 f"),
    ("setfattr -n user.note -v 1 f", "setfattr -x user.note f")])
def test_the_quick_comparison_of_an_edited_file_minds_its_attributes(project, before, edit):
    project.host(f"echo old >f; {before}")
    project.run(f"echo more >>f; {edit}")
    assert "extended attributes (f)" in project.ephemeral("diff").err


@pytest.mark.parametrize("count", [1, 20])
def test_a_tracked_file_is_not_ignored_among_few_or_many_that_are(project, count):
    tracked = ["[a].o", "build/kept"]
    project.write({".gitignore": "*.o\n/build/\n", **dict.fromkeys(tracked, "old\n")})
    project.git_init()
    project.git("--literal-pathspecs", "add", "-f", *tracked)
    project.run(f"echo new | tee '[a].o' build/kept build/new $(seq -f %g.o {count})")
    assert set(project.changes()) >= set(tracked)
    assert project.flagged("ignored") == {"build/new", *(f"{n + 1}.o" for n in range(count))}
