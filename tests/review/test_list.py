"""Finding, listing and describing sessions; discarding and resuming them."""
import base64
import json
import os
import re

from harness import machines, scene, trees


def test_a_command_that_changes_nothing_leaves_no_session_and_prints_nothing(project):
    project.git_init({"a": "1", "d/b": "2"})
    project.host("touch -d '1 hour ago' a")
    result = project.run("git status >/dev/null; touch a; : >>d/b; mkdir t; rmdir t; chmod u+w a")
    assert (result.out, result.err) == ("", "")
    assert project.sessions(all=True) == {}


def test_only_a_run_that_changed_something_loads_the_diff_and_archive_libraries(project):
    def loaded(script):
        project.run(script)
        return set(re.findall(r"/(libgit2|libarchive)\.so", (project.root / "trace").read_text()))

    machines.move_into(project, machines.with_strace(project, "-etrace=openat"))
    assert loaded("true") == set()
    assert loaded("echo 1 >new-file") == {"libgit2", "libarchive"}


def test_without_a_terminal_it_keeps_the_session_and_says_how_to_review_it(project):
    result = project.run("touch new-file", name="otter")
    assert result.out == ""
    assert "new-file" in result.err and re.search(r"ephemeral \w+ otter", result.err)
    assert project.sessions() == {"otter": "kept"}


def test_the_help_of_a_verb_says_what_all_does_there(project):
    for verb, words in ("discard", "drop every kept session"), ("diff", "add the files that git"):
        lines = project.ephemeral(verb, "--help").out.splitlines()
        assert [words in line for line in lines if line.startswith("  --all ")] == [True]


def test_a_path_or_a_command_in_the_place_of_a_session_gets_a_hint(project):
    project.run("touch a.c")
    assert "a path goes after --" in project.ephemeral("diff", "a.c", status=125).err
    assert "a command goes after --" in project.ephemeral("resume", "a.out", status=125).err
    assert "goes after" not in project.ephemeral("review", "a.c", status=125).err


def test_status_as_json_describes_every_kind_of_change(project):
    project.write({"edit": "1", "gone": "2", "chmod": "3", "retype": "4", "from": "moved\n" * 9})
    project.run("echo x >edit; rm gone retype; chmod +x chmod; ln -s edit retype; mv from to;"
                "mkdir dir; mkfifo pipe", name="otter")
    status = project.status()
    assert {key: status[key] for key in ("format", "session", "state", "workspace")} == {
        "format": 1, "session": "otter", "state": "kept", "workspace": str(project.workspace)}
    changes = {change["path"]: change for change in status["changes"]}
    assert {path: (change["kind"], change["type"]) for path, change in changes.items()} == {
        "edit": ("modified", "file"), "gone": ("deleted", "file"), "chmod": ("mode", "file"),
        "retype": ("type", "symlink"), "to": ("renamed", "file"), "dir": ("added", "dir"),
        "pipe": ("added", "other")}
    assert changes["to"]["from"] == "from"
    assert all(change[flag] is False for change in changes.values()
               for flag in ("ignored", "sensitive", "conflict"))


def test_a_name_that_is_not_utf8_comes_in_base64(project):
    project.run(["touch", "bad\udcff"])
    (change,) = project.status()["changes"]
    assert base64.b64decode(change["path_base64"]) == b"bad\xff"


def test_every_deleted_file_is_listed_also_beneath_a_recreated_directory(project):
    project.write({"d/old": "1", "d/sub/deep": "2", "d/same": "3", "e/f": "4"})
    project.run("rm -r d e; mkdir d; touch d/new; printf 3 >d/same")
    assert project.changes() == {"d/old": "deleted", "d/sub": "deleted", "d/sub/deep": "deleted",
                                 "d/new": "added", "e": "deleted", "e/f": "deleted"}


def test_git_apply_takes_the_diff(project):
    project.write({"a": "1\n2\n3\n", "gone": "bye\n", "with space": "x"})
    project.run("sed -i s/2/two/ a; rm gone; echo y >>'with space'; mkdir d; echo new >d/new;"
                "chmod +x a; ln -s a link")
    project.host(["git", "apply"], input=project.diff())
    assert project.tree() == project.tree_after_direct_run()


def test_on_a_terminal_the_diff_is_coloured_and_paged(project):
    project.run("echo new >a")
    project.env["PAGER"] = "sed s/^/paged:/"
    terminal = project.terminal("diff")
    assert "paged:+new" in terminal.wait()
    assert re.search(rb"\x1b\[[0-9;]*32m", terminal.raw)
    assert "\x1b" not in project.diff()


def test_list_shows_pending_sessions_of_all_workspaces_and_held_ones_on_request(project):
    project.run("touch a", name="done", commit=True)
    project.run("touch b", name="waiting")
    project.write_home({"other": None})
    project.cwd = project.home / "other"
    with project.running("pause", name="busy"):
        listed = json.loads(project.verb("list", json=True).out)
        assert {(item["session"], item["state"], item["workspace"]) for item in listed} == {
            ("waiting", "kept", str(project.workspace)), ("busy", "running", str(project.cwd))}
        assert project.sessions(all=True)["done"] == "committed"
        assert re.search(r"waiting.*kept", project.verb("list").out)


def test_a_running_session_can_be_looked_at(project):
    with project.running("touch a; pause"):
        assert (project.status()["state"], project.changes()) == ("running", {"a": "added"})


def test_a_session_goes_by_a_unique_prefix(project):
    project.run("touch a", name="otter")
    project.run("touch b", name="otter-two")
    assert project.changes("otter") == {"a": "added"}
    assert project.changes("otter-") == {"b": "added"}
    assert "otter-two" in project.commit("ott", status=125).err


def test_with_several_sessions_and_no_name_they_are_listed_and_nothing_is_done(project):
    project.run("touch a", name="first")
    project.run("touch b", name="second")
    for verb in ("commit", "discard"):
        assert re.search(r"(?s)first.*second", project.verb(verb, status=125).err)
    assert (project.files(), len(project.sessions())) == ({}, 2)


def test_without_a_name_another_workspaces_session_is_not_meant(project):
    project.run("touch a", name="s")
    project.write_home({"other": None})
    project.cwd = project.home / "other"
    project.discard(status=125)
    project.commit("s")
    assert project.files() == {"a": ""}


def test_the_name_of_a_held_session_can_be_used_again(project):
    project.run("touch a", name="s", commit=True)
    project.run("touch b", name="s")
    assert project.changes("s") == {"b": "added"}


def test_the_user_can_remove_the_state_directory(project):
    project.run("touch a", commit=True)
    project.run("touch b")
    project.host(["rm", "-r", project.state])
    assert project.sessions(all=True) == {}


def test_discard_removes_everything_read_only_trees_included(project):
    project.write({"a": "old"})
    before = project.tree()
    project.run("rm a; mkdir -p ro/locked; touch ro/marker ro/locked/marker; chmod 0 ro/locked;"
                "chmod 555 ro")
    assert [name for name in trees.read(project.state) if name.endswith("marker")]
    project.discard()
    assert not [name for name in trees.read(project.state) if name.endswith("marker")]
    assert (project.sessions(all=True), project.tree()) == ({}, before)


def test_discard_all_removes_every_kept_session(project):
    project.run("touch a")
    project.run("touch b")
    project.discard(all=True)
    assert project.sessions() == {}


def test_resume_continues_where_the_session_stood(project):
    project.write({"a": "1\n", "gone": "", "d/old": ""})
    project.run("echo 2 >>a; rm -r gone d; mkdir d")
    out = project.resume("cat a; ls . d; echo 3 >>a; touch d/new").out
    assert scene.without_listed(out) == "1\n2\n.:\na\nd\n\nd:\n"
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


def test_resume_without_a_command_repeats_the_first(project):
    project.run("echo again >>a")
    project.resume("echo other >>a")
    project.ephemeral("resume", "--commit")
    assert project.read("a") == "again\nother\nagain\n"


def test_resume_keeps_the_rules_of_the_first_run(project):
    project.write({".env": "secret"})
    project.write_home({"notes/a": "note\n"})
    project.env["TOKEN"] = "first"
    project.run("touch a", hide=".env", ro="~/notes", hostname="box", env="TOKEN", net="none")
    project.env["TOKEN"] = "second"
    out = project.resume("test ! -e .env; cat ~/notes/a; uname -n; echo $TOKEN;"
                         "readlink /proc/self/ns/net").out.split()
    assert out[:3] == ["note", "box", "second"] and out[3] != os.readlink("/proc/self/ns/net")


def test_resume_sees_what_the_host_did_to_other_files(project):
    project.write({"opened": "old\n"})
    project.run("touch opened a")
    project.write({"opened": "new\n", "b": "host\n"})
    assert project.resume("cat opened b").out == "new\nhost\n"


def test_a_resumed_session_that_takes_its_changes_back_is_gone_but_for_a_checkpoint(project):
    project.run("touch a")
    project.resume("rm a", no_checkpoints=True)
    assert project.sessions() == {}
    project.run("touch a", name="otter")
    project.resume("rm a")
    assert project.sessions() == {"otter": "kept"}
