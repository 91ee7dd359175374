"""The kinds of rule, but for login and history, and the options that make them."""
import pytest

from harness import scene, trees
from harness.trees import Link


@pytest.fixture
def notes(project):
    project.write_home({"notes/a": "old\n"})
    return project.home / "notes"


def test_cow_is_reviewed_and_committed(project, notes):
    project.run("echo new >>~/notes/a", cow=notes)
    assert (notes / "a").read_text() == "old\n"
    assert project.changes() == {str(notes / "a"): "modified"}
    project.commit()
    assert (notes / "a").read_text() == "old\nnew\n"


def test_a_single_cow_file_can_be_saved_by_rename(project, notes):
    project.write_home({"notes/private": "secret"})
    project.run("test ! -e ~/notes/private; sed -i s/old/new/ ~/notes/a", cow=notes / "a")
    assert project.changes() == {str(notes / "a"): "modified"}
    project.commit()
    assert trees.texts(trees.read(notes)) == {"a": "new\n", "private": "secret"}


def test_scratch_is_writable_and_dropped_even_by_a_commit(project, notes):
    project.run("echo new >>~/notes/a; cp ~/notes/a copy", scratch=notes)
    assert project.changes() == {"copy": "added"}
    project.commit()
    assert project.read("copy") == "old\nnew\n"
    assert (notes / "a").read_text() == "old\n"


def test_scratch_inside_the_workspace_is_dropped(project):
    project.write({"cache/a": "old"})
    project.run("echo new >cache/a; touch cache/b kept", scratch="cache", commit=True)
    assert project.files() == {"cache/a": "old", "kept": ""}


@pytest.mark.parametrize("name", ["notes", "notes/a"])
def test_ro_can_be_read_and_not_written(project, notes, name):
    result = project.run("cat ~/notes/a; echo new >~/notes/a", ro=project.home / name, status=2)
    assert result.out == "old\n" and "Read-only file system" in result.err


def test_the_most_specific_rule_wins(project):
    project.write({"vendor/a": "", "vendor/patches/b": ""})
    result = project.run("touch vendor/patches/new; touch vendor/new", status=1,
                         cow="vendor/patches", ro="vendor")
    assert "Read-only file system" in result.err
    assert project.changes() == {"vendor/patches/new": "added"}


def test_rw_is_written_at_once_and_survives_a_discard(project, notes):
    with project.running("echo new >~/notes/a; pause", rw=notes, discard=True):
        assert (notes / "a").read_text() == "new\n"
    assert (notes / "a").read_text() == "new\n"


def test_live_writes_the_workspace_directly_and_still_hides_the_rest(project, notes):
    with project.running("test ! -e ~/notes; echo now >a; pause", live=True):
        assert project.files() == {"a": "now\n"}
    assert project.sessions() == {}


def test_a_live_run_cannot_promise_to_fail_on_a_change(project):
    assert "--fail-on-change" in project.run("touch a", live=True, fail_on_change=True,
                                             status=125).err
    project.run("true", name="s", live=True, keep=True)
    assert "--fail-on-change" in project.resume("touch a", fail_on_change=True, status=125).err
    assert (project.files(), project.sessions(all=True)) == ({}, {"s": "kept"})


def test_a_throwaway_run_does_not_write_to_the_workspace_of_a_live_session(project):
    project.run("true", name="s", live=True, keep=True)
    project.resume("touch a; test -e a", throwaway=True)
    assert (project.files(), project.sessions(all=True)) == ({}, {"s": "kept"})


def test_what_is_hidden_is_absent_and_no_change(project):
    project.write({".env": "secret", "keys/a": "secret", "visible": ""})
    shown = set(project.run("ls -A", hide=[".env", "keys"]).out.split())
    assert shown == {"visible", ".git", ".gitignore", *scene.LISTED}
    assert project.sessions() == {}


def test_what_is_hidden_survives_the_deletion_of_its_parent(project):
    project.write({"config/.env": "secret", "config/app": "1"})
    project.run("rm -r config", hide="config/.env")
    assert "config/.env" not in project.changes()
    project.commit()
    assert project.files() == {"config/.env": "secret"}


def test_a_hidden_tracked_file_is_not_deleted_from_history(project):
    project.git_init({"a": "1\n", "tracked.env": "secret", "dir/b": "secret"})
    project.run("echo 2 >a; git commit -qm Work -a", hide=["tracked.env", "dir"], commit=True)
    assert {"tracked.env", "dir/b"}.isdisjoint(project.git("show", "--name-only").split())
    assert project.git("ls-files", "-t", "tracked.env", "dir") == "H dir/b\nH tracked.env"


def test_a_rules_symlinks_are_reproduced(project, notes):
    project.write_home({"first": Link("second"), "second": Link(notes)})
    assert project.run("cat ~/first/a; readlink ~/first", ro="~/first").out == "old\nsecond\n"


def test_a_start_up_file_linked_from_a_dotfiles_directory_stays_a_link(project):
    project.write_home({"dotfiles/bashrc": "old\n", ".bashrc": Link("dotfiles/bashrc")})
    project.run("echo new >>~/.bashrc")
    project.commit(allow_sensitive=True)
    assert (project.home / ".bashrc").is_symlink()
    assert (project.home / "dotfiles/bashrc").read_text() == "old\nnew\n"


def test_a_dot_file_without_a_rule_is_dropped_and_the_summary_says_so(project):
    result = project.run("touch ~/.stray-file a")
    assert "stray-file" in result.err
    project.commit()
    assert not (project.home / ".stray-file").exists()


def test_nothing_is_created_on_the_host_as_a_mount_point(project):
    project.env["EPHEMERAL_STATE_DIR"] = str(project.scratch())
    before = trees.read(project.home)
    project.run("true", profile="claude", hide="absent/file")
    assert trees.read(project.home) == before


def test_env_passes_or_sets_a_variable(project):
    project.env["PASSED"] = "from the host"
    out = project.run('echo "$PASSED|$SET|${UNSET-unset}"', env=["PASSED", "SET=a=b", "UNSET"]).out
    assert out == "from the host|a=b|unset\n"


def test_a_variables_value_is_not_stored_with_the_session(project):
    project.env["TOKEN"] = "hunter2"
    project.run("touch a", env="TOKEN")
    stored = trees.texts(trees.read(project.state))
    assert stored and not [name for name, text in stored.items() if "hunter2" in text]


def test_the_claude_profile_passes_its_key_and_no_other_command_gets_it(project):
    project.env["ANTHROPIC_API_KEY"] = "made-up"
    project.write_home({".claude/settings.json": "{}"})
    script = "echo ${ANTHROPIC_API_KEY-none}; cat ~/.claude/settings.json 2>/dev/null || true"
    assert project.run(script, profile="claude").out == "made-up\n{}"
    assert project.run(script).out == "none\n"


def test_the_state_directory_follows_the_flag_then_the_variables(project):
    xdg, variable, flag = project.scratch(), project.scratch(), project.scratch()
    project.env["XDG_STATE_HOME"] = str(xdg)
    project.run("touch a", name="first")
    project.env["EPHEMERAL_STATE_DIR"] = str(variable)
    project.run("touch a", name="second")
    project.run("touch a", name="third", state_dir=flag)
    assert project.sessions(state_dir=xdg / "ephemeral") == {"first": "kept"}
    assert project.sessions() == {"second": "kept"}
    assert project.sessions(state_dir=flag) == {"third": "kept"}
