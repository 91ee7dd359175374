"""What only holds on the exporting machine, or must not leave it."""
import pytest

from harness import trees
from harness.archives import Archive, with_a_clone
from harness.repository import assert_sound, commits


@pytest.fixture
def home(project):
    project.git_init({"a": "1\n"})
    project.git_commit("Second", {"a": "2\n"})
    return with_a_clone(project)


def export(project, script, **options):
    """Gives the archive, the paths that it lists, and the run's result."""
    archive = project.root / "out.tar"
    result = project.run(script, discard=True, export=archive, **options)
    return archive, {line["path"] for line in Archive(archive).lines if "path" in line}, result


@pytest.mark.parametrize("setting", [
    "remote.origin.url https://$TOKEN@example.org/x", "remote.origin.url ftp://u:$TOKEN@example",
    "http.extraHeader $TOKEN"])
def test_a_login_in_the_config_of_a_new_repository_stays_behind(project, home, setting):
    archive, paths, result = export(
        project, f"export GIT_TEMPLATE_DIR=; git init -q new; git init -q --bare bare; "
                 f"git -C new config {setting}; git -C bare config {setting}; "
                 f"git init -q plain; git -C plain remote add origin ssh://git@example.org/x; "
                 f"cd new; {commits('New')}", env="TOKEN=SECRET")
    assert b"SECRET" not in archive.read_bytes() and "plain/.git/config" in paths
    assert "which can hold a login: bare/config and 1 more" in result.err
    home.ephemeral("import", archive)
    home.commit(allow_sensitive=True)
    assert home.git("-C", "new", "rev-parse", "HEAD") == result.out.strip()


def test_a_transcript_in_the_workspace_stays_behind(project):
    project.write({"chats/notes": "1"})
    archive, paths, _ = export(project, "echo SECRET >chats/t.jsonl; echo 2 >chats/notes",
                               history="chats/*.jsonl")
    assert b"SECRET" not in archive.read_bytes() and paths == {"chats", "chats/notes"}


def test_a_shallow_fetch_does_not_cut_off_the_history_at_home(project, home):
    archive, paths, _ = export(project, "git fetch -q --depth=1 file://$PWD main; "
                                        "test -s .git/shallow; echo 3 >a")
    assert paths == {"a"}
    home.ephemeral("import", archive)
    home.commit()
    assert home.git_log() == ["Second", "First"]


def test_a_linked_worktree_arrives_as_its_branch_and_plain_files(project, home):
    archive, _, result = export(project, f"git worktree add -q side; cd side; {commits('Fix')}")
    assert "leaves out the HEAD and index of linked worktrees" in result.err
    assert bytes(project.root) not in archive.read_bytes()
    home.ephemeral("import", archive)
    home.commit()
    checked_out = {f"side/{name}": text for name, text in trees.texts(home.furniture).items()}
    assert home.files() == {"a": "2\n", "side/a": "2\n", "side/fix": "Fix\n", **checked_out}
    home.git("switch", "-q", "side")
    assert_sound(home, result.out.strip())


def test_a_live_run_has_nothing_to_export(project):
    result = project.run("echo ran", live=True, export=project.root / "out.tar", status=125)
    assert (result.out, project.sessions(all=True)) == ("", {})
    assert "--export would carry nothing" in result.err


@pytest.mark.parametrize("began_live, live, words", [
    (True, False, "--export would carry nothing"), (True, True, "--export would carry nothing"),
    (False, True, "began without --live")])
def test_a_live_resume_has_nothing_to_export(project, began_live, live, words):
    archive = project.root / "out.tar"
    project.run("true", name="s", live=began_live, keep=True)
    assert words in project.resume("touch a", live=live, export=archive, status=125).err
    assert (project.files(), archive.exists(), project.sessions()) == ({}, False, {"s": "kept"})
