"""A number of changes means the same in every question and message."""
import re

import pytest

from harness.terminal import PROMPT

BEFORE = {".gitignore": "out/\n", "a": "a\n", "old/x": "x\n", "old/y": "y\n", "gone/z": "z\n"}
WORK = {
    "directories": ("mkdir -p new/deep; echo n >new/deep/n; rm -r gone", 2),
    "an empty directory": ("mkdir -p new/empty", 1),
    "renames": ("mv a b; mv old new", 3),
    "ignored": ("mkdir -p out/deep; echo 1 >out/deep/1; echo 2 >out/2; echo b >>a", 3),
    "git": ("echo b >>a; git commit -qm One a; git tag v1; git branch side", 2),
}


@pytest.mark.parametrize("kind", WORK)
def test_the_review_asks_about_as_many_as_the_commit_then_writes(project, kind):
    script, count = WORK[kind]
    project.git_init(BEFORE)
    project.run(script)
    review = project.terminal("review")
    review.expect(f"{count} of {count} change")
    review.send("q")
    review.wait()
    assert re.search(rf"committed {count} changes?;", project.commit().err)


def test_the_prompt_counts_as_the_summary_and_the_commit_do(project):
    project.git_init(BEFORE)
    terminal = project.terminal("sh", "-c", WORK["ignored"][0])
    asked = terminal.answer(PROMPT, "c")
    assert re.search(r"out/ +2 files", asked) and "Git ignores 2 of 3 changes" in asked
    assert "committed 3 changes;" in terminal.wait()


@pytest.mark.parametrize("paths, count", [(["new"], 1), (["b"], 1), (["gone", "new"], 2)])
@pytest.mark.parametrize("verb", ["commit", "discard"])
def test_a_part_is_counted_as_its_diff_is(project, verb, paths, count):
    project.git_init(BEFORE)
    project.run(WORK["directories"][0] + "; mv a b")
    assert f"\n{count} change" in project.diff(stat=True, paths=paths)
    assert f"ed {count} change" in project.verb(verb, paths=paths).err


def test_an_archive_counts_what_it_leaves_out_without_directories(project):
    project.run("mkdir -p ../beside/deep; echo 1 >../beside/deep/1; echo 2 >../beside/2")
    said = project.ephemeral("export", "-o", project.root / "out.tar").err
    assert re.search(r"outside the workspace: \S+/beside and 1 more\n", said)
