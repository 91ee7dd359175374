"""Of a large change set git is asked only about a part. The answers are those for all of it."""
import pytest

MANY = "seq 1000 | xargs touch"
EDITS = "for n in $(seq 1000); do echo new >>src/$n; done"
ADDITIONS = f"mkdir -p out/deep; (cd out/deep; {MANY})"
REST = """
    echo new | tee -a build/tracked build/old build/new src/new.o src/keep.o src/new
    mkdir -p fresh/out/a fresh/lib out-not build/sub; ln -s lib fresh/link
    touch fresh/out/a/b fresh/lib/a.o fresh/lib/keep.o fresh/lib/a out-not/a build/sub/a"""


@pytest.mark.parametrize("script", [EDITS, ADDITIONS, f"{EDITS}; {ADDITIONS}"],
                         ids=["edits", "additions", "both"])
def test_git_agrees_on_what_is_ignored(project, script):
    project.write({f"src/{number}": "old\n" for number in range(1, 1001)})
    project.git_init({"build/tracked": "old\n"})
    project.write({".gitignore": "out/\n/build\n*.o\n!keep.o\n", "build/old": "old\n"})
    project.run(f"{script}; {REST}")
    changes, ignored = project.changes(), project.flagged("ignored")
    project.commit()
    answer = project.host(["git", "check-ignore", "--stdin"], input="\n".join(changes))
    assert ignored == set(answer.out.split()) > {"build/old", "fresh/out/a/b"}
    assert "build/tracked" in changes.keys() - ignored
