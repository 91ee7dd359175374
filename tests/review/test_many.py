"""Many files or paths at once give what each would alone, and start no program for each."""
import pytest

NAMES = [f"src/d{i % 7}/f {i}" for i in range(120)]
LINES = "".join(f"line {i}\n" for i in range(9))


@pytest.mark.parametrize("attributes", ["", "* text=auto eol=lf\n"])
def test_files_that_both_sides_committed_start_no_git_each(project, attributes):
    project.git_init({".gitattributes": attributes, **dict.fromkeys(NAMES, LINES)})
    project.run("sed -i '$s/^/session /' src/d?/f*; git switch -qc x; git commit -qm x src/d?",
                keep=True)
    project.host("sed -i '1s/^/host /' src/d?/f*; git commit -qm host src/d?")
    trace = project.root / "trace"
    project.host(["strace", "-f", "-qq", "-z", "-e", "trace=execve", "-o", trace,
                  "env", "ASAN_OPTIONS=detect_leaks=0", project.program, "status"])
    assert 0 < trace.read_text().count("execve(") < len(NAMES)
    merged = project.diff(paths=[NAMES[-1]])
    assert "+session line 8" in merged and "-host line 0" not in merged


def test_paths_may_repeat_and_lie_within_each_other(project):
    project.run("mkdir -p a/b a-b c; touch a/b/1 a/2 a-b/3 c/4", keep=True)
    paths = ["a/b/1", "a", "a/b", "a/b/1", "c/4"]
    files = {path for path in project.changes(paths=paths) if path[-1].isdigit()}
    assert files == {"a/b/1", "a/2", "c/4"}
    refusal = project.commit(paths=[*paths, "a/none", "c/none"], status=125).err
    assert "did not change a/none" in refusal
    project.commit(paths=paths)
    assert set(project.changes()) == {"a-b", "a-b/3"}


def test_a_projects_long_line_is_refused(project):
    project.write({".ephemeral.conf": f"hide = {'a/' * 511}bc\n"})
    project.run("true", discard=True)
    project.write({".ephemeral.conf": f"hide = {'a/' * 511}bcd\n"})
    assert "longer than 1024 bytes" in project.run("true", discard=True, status=125).err
