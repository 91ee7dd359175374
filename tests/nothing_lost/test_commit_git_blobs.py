"""A git blob is not the file: line-ending rules and filters stand between them."""
import pytest

LINES = [f"line {number}" for number in range(20)]
# The attributes of f, git's config, and how the user's editor ends a line.
SETTINGS = {
    "crlf": ("text eol=crlf", {}, "\r\n"),
    "autocrlf": ("", {"core.autocrlf": "true"}, "\r\n"),
    "crlf-only-in-the-editor": ("text=auto", {}, "\r\n"),
    "filter": ("filter=rot", {"filter.rot.clean": "tr a-mn-z n-za-m",
                              "filter.rot.smudge": "tr a-mn-z n-za-m"}, "\n"),
    "ident": ("ident", {}, "\n"),
}


@pytest.fixture(params=SETTINGS)
def ending(project, request):
    attributes, config, ending = SETTINGS[request.param]
    for key, value in config.items():
        project.git("config", key, value)
    project.git_init({".gitattributes": f"f {attributes}\n",
                      "f": "".join(line + ending for line in ["$Id$", *LINES])})
    if request.param == "ident":
        project.host("rm f; git checkout -q f")
    return ending


@pytest.mark.parametrize("then", ["true", "sed -i 's/line 2\\b/agent/' f"])
def test_a_save_survives_a_restore_inside(project, ending, then):
    script = f"pause; until grep -q mine f; do sleep .02; done; sleep .3; git restore f; {then}"
    with project.running(script):
        project.write({"saved": project.read("f") + "mine" + ending})
        project.host("mv saved f")
    assert project.conflict_reasons() == {"reverts"}
    project.commit(status=123)
    assert "mine" in project.read("f")


def test_a_commit_of_the_hosts_survives_a_reset_inside(project, ending):
    with project.running("pause; git restore f; git commit -q --allow-empty -m Agent"):
        project.host("git switch -qc other")
        project.git_commit("Mine", {"f": project.read("f") + "mine" + ending})
    assert "f" in project.flagged("conflict")
    project.commit(on_conflict="host")
    assert "mine" in project.read("f")
