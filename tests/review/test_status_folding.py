"""Folding hides nothing that matters, and what is no source is not listed as source."""
import shutil

import pytest

from harness.places import TOOLS

TAG = "Signature: 8a477f597d28d172789f06886806bc55"
CACHE = f"mkdir -p c/v; echo '*' >c/.gitignore; echo '{TAG}' >c/CACHEDIR.TAG; echo 1 >c/v/x"


def lines(project, **options):
    return [" ".join(line.split()) for line in project.summary(**options).splitlines()]


@pytest.mark.parametrize("beside", ["seq -f node_modules/n%g 300 | xargs touch",
                                    "echo 2 | tee node_modules/big/* >/dev/null"])
def test_a_patch_to_one_installed_file_is_named_beside_bulk(project, beside):
    project.git_init({".gitignore": "node_modules\n"})
    project.write({"node_modules/left/index.js": "1\n",
                   **{f"node_modules/big/{n}.js": "1\n" for n in range(300)}})
    project.run(f"echo patched >>node_modules/left/index.js; {beside}", keep=True)
    assert "M node_modules/left/index.js +1" in lines(project)
    assert len(lines(project)) < 8


@pytest.mark.parametrize("make", ["git clone -q . services/api",
                                  "git worktree add -q services/api"])
@pytest.mark.parametrize("is_hosts", [True, False])
def test_work_in_a_nested_checkout_is_source_although_the_outer_one_ignores_it(
        project, make, is_hosts):
    project.git_init({".gitignore": "/services/\n*.o\n", "main.py": "1\n", "same.py": "1\n"})
    project.host(make if is_hosts else "true")
    project.run(f"""{'true' if is_hosts else make}; cd services/api; echo changed >>main.py
                    echo new >new.py; touch built.o""", keep=True)
    assert [line for line in project.diff().splitlines() if line.startswith("+++")] == [
        "+++ b/services/api/main.py", "+++ b/services/api/new.py"]
    assert "services/api/built.o" in project.flagged("ignored")


@pytest.mark.bare
@pytest.mark.parametrize("tool, start, work, line", [
    ("hg", "hg init; hg commit -qAm First -u T", "hg commit -m Work -u T", ".hg/ Mercurial store"),
    ("jj", "jj git init --no-colocate; jj commit -m First", "jj commit -m Work", ".jj/ jj store")])
def test_the_store_of_another_system_is_one_line(project, tool, start, work, line):
    project.env["PATH"] += f":{TOOLS}/jj/bin"
    if tool == "jj" and not shutil.which("jj", path=TOOLS / "jj/bin"):
        pytest.skip("needs jj")
    project.write({"a": "1\n"})
    project.host(start)
    project.run(f"echo 2 >a; {work}", keep=True)
    assert [shown.split(",")[0] for shown in lines(project) if f".{tool}" in shown] == [line]
    assert project.diff().count("diff --git") == 1
    assert f"diff --git a/.{tool}/" in project.diff(paths=[f".{tool}"])
    project.commit()


@pytest.mark.parametrize("encoding", ["UTF-16", "UTF-16LE", "SHIFT-JIS"])
def test_a_file_with_an_encoding_is_shown_as_text_and_committed_as_it_is(project, encoding):
    project.git_init({".gitattributes": f"*.ps1 text working-tree-encoding={encoding}\n",
                      "a.ps1": "一\n".encode(encoding)})
    project.run(f"printf '一\\n二\\n' | iconv -f UTF-8 -t {encoding} >a.ps1", keep=True)
    assert f"M a.ps1 +1 in {encoding}" in lines(project)
    assert "+二" in project.diff(color=True)
    project.commit()
    assert (project.workspace / "a.ps1").read_bytes() == "一\n二\n".encode(encoding)


def test_a_directory_that_marks_itself_as_a_cache_is_named_but_fails_no_check(project):
    project.run(CACHE, discard=True, fail_on_change=True)
    project.run(CACHE, keep=True)
    assert "c/ 3 files, 48 B (by its own mark as a cache)" in lines(project)
    assert project.diff() == "" and project.flagged("ignored") == set()
    assert all(change["cache"] for change in project.status()["changes"])


@pytest.mark.parametrize("before, more", [
    ("true", "touch c/v/.envrc"), ("true", "rm c/.gitignore"), ("true", "echo no >c/CACHEDIR.TAG"),
    ("true", "echo '!x' >>c/.gitignore"), ("mkdir c", "true"),
    ("mkdir c; touch c/old; git add c; rm -r c", "true")])
def test_the_mark_hides_nothing_that_is_sensitive_tracked_or_not_ignored(project, before, more):
    project.host(before)
    project.run(f"{CACHE}; {more}", discard=True, fail_on_change=True, status=123)
