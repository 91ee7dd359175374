"""What status prints as a path can be given back as one."""
import re

import pytest

FILES = {"a": "top\n", "pkg/a": "inner\n", "pkg/README": "inner\n", "README": "top\n",
         "pkg/pkg/a": "innermost\n", "old name": "moved\n" * 9, "other/f": "f\n"}
SCRIPT = r"""cd ~/src/shop
for file in a pkg/a pkg/pkg/a README; do echo more >>$file; done
mv 'old name' 'new name'; mkdir '~' many empty ../lib; touch '~/x' ../lib/l
seq 50 | (cd many; xargs touch)
touch "$(printf 'line\nbreak')" "$(printf 'bad\377')" "$(printf 'rtl\342\200\256')" 'back\nslash'
"""


def printed(project):
    return re.findall(r"(?m)^  [A-Z]  (.+?)(?:  .*)?$", project.summary("s"))


@pytest.mark.parametrize("place", [".", "pkg", "other", "..", "/"])
def test_each_printed_path_commits_its_own_row_from_any_directory(project, place):
    project.git_init(FILES)
    project.run(SCRIPT, name="s")
    project.cwd = (project.workspace / place).resolve()
    count = len(printed(project))
    assert count == 13
    for left in reversed(range(count)):
        before = project.changes("s")
        shown = printed(project)[0]
        project.commit("s", paths=[shown])
        if left:
            assert len(printed(project)) == left, shown
            taken = before.keys() - project.changes("s").keys()
            assert not shown.endswith("a") or taken == {shown.removeprefix("~/src/shop/")}
    assert project.sessions() == {}


def test_the_current_directory_comes_first(project):
    project.git_init(FILES)
    project.run(SCRIPT, name="s")
    project.cwd = project.workspace / "pkg"
    project.commit(paths=["a"])
    assert (project.read("a"), project.read("pkg/a")) == ("top\n", "inner\nmore\n")


@pytest.mark.parametrize("place, path", [("pkg", "README"), ("other", "."), ("other", "./a")])
def test_a_discard_does_not_guess(project, place, path):
    project.git_init(FILES)
    project.run(SCRIPT, name="s")
    before = project.changes()
    project.cwd = project.workspace / place
    assert "did not change" in project.discard(paths=[path], status=125).err
    assert project.changes() == before
