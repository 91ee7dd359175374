"""Export on one machine and import on another. The oracle is the same script, run directly."""
import json
import os
import stat

import pytest

from harness import faults, trees
from harness.archives import Archive, another_machine, exported, with_a_clone, with_a_copy
from harness.edits import Edits
from harness.places import SOURCE, in_namespace
from harness.processes import wait_until
from harness.trees import Link, Program

LINES = "".join(f"line {n}\n" for n in range(1, 21))
TREE = {"edited": LINES, "gone": "1", "tool": "run", "old/a": "a", "old/deep/b": "b",
        "moved/c": "c", "to-dir": "f", "to-file/x": "x", "link": Link("edited"), "same": "s"}
WORK = r"""
    sed -i 's/^line 2$/two/' edited; rm -r gone old; chmod +x tool; mv moved there
    rm to-dir; mkdir to-dir; echo in >to-dir/f; rm -r to-file; echo f >to-file
    ln -sf /etc/passwd link; ln same same-too; echo twin >t1; ln t1 t2; mkdir -m 700 empty
    echo x >noted; setfattr -n user.note -v 0x00ff25 noted; printf '\0\1\2' >binary; : >nothing
    echo odd >"$(printf 'caf\351 100%%\n')"; echo nfd >"$(printf 'e\314\201')"
    long=$(printf %0200d 0); mkdir -p $long/$long; ln -s $long/$long/$long $long/$long/$long"""


def import_into(other, path, *words, **options):
    return other.ephemeral("import", path, *words, **options)


def test_ci_discards_its_session_and_a_person_commits_it_at_home(project):
    project.git_init(TREE)
    home, before, archive = with_a_clone(project), project.tree(), project.root / "out.tar.zst"
    project.run(WORK, discard=True, export=archive)
    assert (project.tree(), project.sessions(all=True)) == (before, {})

    assert "session fix is kept" in import_into(home, archive, "--name", "fix").err
    assert (home.tree(), home.sessions()) == (before, {"fix": "kept"})
    assert home.flagged("conflict") == set()
    assert "-line 2\n+two\n" in home.diff()
    home.commit()
    assert home.tree() == project.tree_after_direct_run()
    home.undo()
    assert home.tree() == before
    home.commit()
    assert home.tree() == project.tree_after_direct_run()


def test_an_archive_of_version_1_is_still_imported(project):
    """It was made by the first ephemeral that could, with WORK on TREE. Never make it again."""
    project.write(TREE)
    import_into(project, SOURCE / "tests/fixtures/version-1.tar.gz")
    project.note_for_direct_run(["sh", "-ec", WORK])
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


@pytest.mark.parametrize("seed", [*range(12), *(pytest.param(n, marks=pytest.mark.full)
                                                for n in range(12, 400))])
def test_any_change_arrives_as_the_direct_run_would_have_made_it(project, seed):
    edits = Edits(seed)
    scripts = [edits.tree(), edits.edits("first", 14),
               edits.edits("second") + "\n" + edits.hard_links()]
    print(*scripts, sep="\n# then\n")
    project.host(scripts[0])
    home, before = with_a_copy(project), project.tree()
    project.run(scripts[1], keep=True)
    project.resume(scripts[2], keep=True)
    import_into(home, exported(project))
    assert home.changes() == project.changes()
    assert home.diff(all=True) == project.diff(all=True)
    home.commit()
    assert home.tree() == project.tree_after_direct_run()
    if home.tree() != before:
        home.undo()
        assert home.tree() == before


@pytest.mark.parametrize("seed", [*range(10), *(pytest.param(n, marks=pytest.mark.full)
                                                for n in range(10, 400))])
def test_no_content_that_only_the_other_checkout_has_is_lost(project, seed):
    edits = Edits(seed)
    scripts = [edits.tree(), edits.edits("session"), edits.edits("here", 3), edits.edits("home", 4)]
    print(*scripts, sep="\n# then\n")
    project.host(scripts[0])
    home, old = with_a_copy(project), project.tree()
    project.run(scripts[1], keep=True)
    project.host(scripts[2])
    archive = exported(project)
    assert b"here-" not in archive.read_bytes()
    home.host(scripts[3])
    theirs = {path: node.data for path, node in home.tree().items()
              if node.type != "dir" and (path not in old or old[path].data != node.data)}
    import_into(home, archive)
    home.commit(on_conflict="host")
    after = home.tree()
    assert {path: after[path].data for path in theirs if path in after} == theirs


def test_an_imported_session_can_be_resumed_reviewed_in_parts_and_exported_again(project):
    project.write({"a": "1\n", "d/x": "x", "d/y": "y"})
    home, third = with_a_copy(project), with_a_copy(project)
    project.run("echo 2 >>a; rm d/x; echo n >new; echo u >unwanted")
    import_into(home, exported(project))
    assert home.resume("cat a; ls d; echo more >>new").out == "1\n2\ny\n"
    home.discard(paths=["unwanted"])
    import_into(third, exported(home))
    third.commit(paths=["a"])
    assert third.changes() == {"d/x": "deleted", "new": "added"}
    review = third.terminal("review")
    review.expect("d/x")
    review.send("q")
    review.wait()
    third.commit()
    assert third.files() == {"a": "1\n2\n", "d/y": "y", "new": "n\nmore\n"}


def test_a_resume_does_not_run_what_the_archive_names(project):
    home = with_a_copy(project)
    project.run(["touch", "made"])
    import_into(home, exported(project))
    assert "touch exited 0" in home.summary()
    assert home.status()["command"] == ["/bin/sh"]


def test_after_a_partial_commit_only_the_rest_is_exported(project):
    project.write({"d/a": "1\n", "d/b": "1\n"})
    project.run("echo 2 >>d/a; rm d/b; mkdir new; touch new/x new/y")
    project.commit(paths=["d/a", "new/x"])
    project.resume("echo 3 >>d/a")
    home = with_a_copy(project)
    import_into(home, exported(project))
    assert home.changes() == {"d/a": "modified", "d/b": "deleted", "new/y": "added"}
    home.commit()
    assert home.tree() == project.tree_after_direct_run()


def test_a_mount_in_either_workspace_makes_no_difference(project):
    project.write({"top": "1\n", "src/a": "1\n", "src/gone": "1", "data/mounted/b": "1\n"})
    home, archive = with_a_copy(project), project.root / "out.tar"
    script = "echo 2 | tee -a top src/a data/mounted/b; rm src/gone; mkdir data/new"
    project.note_for_direct_run(["sh", "-ec", script])
    project.host([*in_namespace("--mount", "mount --bind data/mounted data/mounted"),
                  "ephemeral", "--discard", "--export", archive, "sh", "-ec", script])
    home.host([*in_namespace("--mount", "mount --bind src src"), "sh", "-ec",
               f"ephemeral import {archive}; ephemeral resume -- grep 2 src/a; ephemeral commit"])
    assert home.tree() == project.tree_after_direct_run()


@pytest.mark.root
def test_root_imports_into_another_users_checkout(project):
    project.git_init({"d/a": "1\n"})
    home = with_a_clone(project)
    home.host("chown -R 5:60 .")
    project.run("echo 2 >>d/a; touch d/new; git add d; git commit -qm Fix")
    import_into(home, exported(project))
    home.commit()
    assert home.files() == {"d/a": "1\n2\n", "d/new": ""}
    assert {(home.workspace / name).stat().st_uid for name in home.tree()} == {5}
    assert home.git_log("--git-dir=.git") == ["Fix", "First"]


# Conflicts and merges

def test_conflicts_are_judged_by_content(project):
    project.write({"touched": "1", "edited": "1", "removed": "1", "d/old": "1", "e/old": "1"})
    home = with_a_copy(project)
    project.run("for f in touched edited removed created e/old; do echo 2 >$f; done; rm -r d")
    home.host("cp touched t; mv t touched; echo 3 >edited; rm -r removed e; echo 3 >created; "
              "echo 3 >d/new")
    import_into(home, exported(project))
    assert home.flagged("conflict") == {"edited", "removed", "created", "d/new", "e", "e/old"}
    before = home.tree()
    home.commit(status=123)
    assert home.tree() == before

    home.host("printf 1 >edited; printf 1 >removed; echo 4 >touched")
    assert home.flagged("conflict") == {"touched", "created", "d/new", "e", "e/old"}


@pytest.mark.parametrize("resumed", [False, True])
def test_a_directory_that_only_this_checkout_has_keeps_all_that_is_in_it(project, resumed):
    project.git_init({"edited": "1", "deleted": "1"})
    home = with_a_clone(project)
    project.run("echo 2 | tee edited added; rm deleted; git add -A; git commit -qm Work")
    home.host("for d in edited deleted added; do rm -f $d; mkdir -p $d/d; echo 3 >$d/d/f; done")
    before = home.tree()
    import_into(home, exported(project))
    if resumed:
        home.resume("true")
    home.commit(on_conflict="host")
    assert home.tree() == before


@pytest.mark.parametrize("when", ["before the import", "after the import"])
def test_other_lines_that_were_changed_at_home_are_merged(project, when):
    project.write({"f": LINES, "clash": LINES})
    home, archive = with_a_copy(project), project.root / "out.tar"
    project.run("sed -i 's/^line 2$/two/' f clash", discard=True, export=archive)
    if when == "after the import":
        import_into(home, archive)
    home.host("sed -i 's/^line 19$/nineteen/' f; sed -i 's/^line 2$/deux/' clash")
    if when == "before the import":
        import_into(home, archive)
    assert home.flagged("conflict") == {"clash"}
    home.commit(on_conflict="host")
    assert home.read("f") == LINES.replace("line 2\n", "two\n").replace("line 19", "nineteen")


def test_a_chmod_is_merged_with_an_edit_at_home(project):
    project.write({"tool": "1\n"})
    home = with_a_copy(project)
    project.run("chmod +x tool")
    home.write({"tool": "2\n"})
    import_into(home, exported(project))
    home.commit()
    assert home.tree()["tool"][1:3] == ("0o755", b"2\n")


def test_an_archive_holds_the_base_and_the_sessions_file_whatever_the_host_did_since(project):
    project.write({"f": LINES})
    project.run("sed -i 's/^line 2$/two/' f")
    project.host("sed -i 's/^line 19$/nineteen/' f")
    archive = Archive(exported(project))
    assert archive.data("base/f").decode() == LINES
    assert archive.data("files/f").decode() == LINES.replace("line 2\n", "two\n")


@pytest.mark.parametrize("there, here", [("022", "002"), ("000", "022"), ("022", "077")])
def test_another_umask_makes_no_conflict_and_no_change_of_mode(project, there, here):
    project.git_init({"a": "1", "d/b": "1", "tool": Program("1"), "plain": "1", "key": "1",
                      "gone/c": "1"})
    ci, home, direct = (with_a_clone(project, umask) for umask in (there, here, here))
    script = ("echo 2 >>a; echo 2 >>d/b; echo 2 >>tool; chmod +x plain; chmod 400 key; rm -r gone; "
              "mkdir new; echo >new/file; echo >new/tool; chmod +x new/tool")
    archive = ci.root / "out.tar"
    ci.host(f"umask {there}; ephemeral --discard --export {archive} sh -ec '{script}'")
    home.host(f"umask {here}; ephemeral import {archive}; ephemeral commit")
    direct.host(f"umask {here}; {script}")
    assert home.tree() == direct.tree()


def test_attributes_and_acls_of_either_checkout_stay_where_they_are(project):
    project.write({"a": "1\n", "d/b": "1\n"})
    home = with_a_copy(project)
    project.host("setfacl -m u:$(id -u):r a; setfacl -d -m u:$(id -u):rx d")
    home.host("setfattr -n user.origin -v here a; setfacl -m u:2:r d/b")
    project.run("echo 2 >>a; echo 2 >>d/b")
    before = home.tree()
    import_into(home, exported(project))
    home.commit()
    assert home.tree() == {path: node._replace(data=node.data and b"1\n2\n")
                           for path, node in before.items()}


def test_acls_that_the_session_set_are_named_and_inherited_ones_are_not(project):
    project.host("touch old; mkdir d; setfacl -d -m u:$(id -u):rx d")
    result = project.run("touch new d/heir; setfacl -m u:$(id -u):r new old",
                         export=project.root / "out.tar")
    assert "the archive leaves out changes to ACLs: new and 1 more\n" in result.err


def test_sensitive_and_ignored_changes_are_judged_where_they_arrive(project):
    project.git_init({"a": "1"})
    home = with_a_clone(project)
    home.git("config", "core.hooksPath", "checks")
    home.write({".git/info/exclude": "*.log\n"})
    project.run("mkdir checks; for f in checks/pre-push .git/hooks/pre-push .envrc suid x.log; "
                "do echo run >$f; done; chmod 4755 suid")
    assert "checks/pre-push" not in project.flagged("sensitive")
    import_into(home, exported(project))
    assert home.flagged("sensitive") == {"checks/pre-push", ".git/hooks/pre-push", ".envrc", "suid"}
    assert home.flagged("ignored") == {"x.log"}
    home.commit(status=123)


def test_what_the_rules_at_home_keep_from_review_is_left_out_and_named(project):
    project.write({"secret": "1", "cache/x": "1"})
    home = with_a_copy(project)
    home.write_home({".config/ephemeral/config": "hide = secret\nscratch = cache\n"})
    project.run("echo 2 >secret; echo 2 >cache/x; ln cache/x linked; echo 2 >plain")
    assert "keep it from review: cache/x and 2 more" in import_into(home, exported(project)).err
    assert home.changes() == {"plain": "added"}


# What an archive holds

def test_it_holds_no_login_transcript_variable_argument_or_hidden_file(project):
    project.git_init({"a": "1"})
    project.git("config", "http.extraheader", "SECRET-checkout-token")
    project.write({".env": "SECRET-hidden"})
    project.write_home({".agent/login": '{"token": "SECRET-login"}', ".bashrc": "# SECRET-rc\n"})
    result = project.run(
        "echo 2 >a; echo mine >.env; echo SECRET-said >~/.agent/t.jsonl; echo x >>~/.bashrc; "
        "git config a.b c; mkfifo pipe; : SECRET-argument",
        env="KEY=SECRET-value", hide=".env", login=project.home / ".agent/login",
        history=f"{project.home}/.agent/*.jsonl", export=project.root / "out.tar")
    data = (project.root / "out.tar").read_bytes()
    assert b"SECRET" not in data and os.fsencode(project.root) not in data
    assert [line["path"] for line in Archive(project.root / "out.tar").lines[1:]] == [".env", "a"]
    for left_out in (f"changes outside the workspace: {project.home}/.bashrc",
                     "FIFOs and sockets: pipe",
                     "git's config, which can hold a login: .git/config"):
        assert f"ephemeral: the archive leaves out {left_out}\n" in result.err


@pytest.mark.parametrize("suffix, magic", [
    ("tar", b"manifest"), ("tar.gz", b"\x1f\x8b"), ("tgz", b"\x1f\x8b"), ("tar.xz", b"\xfd7zXZ"),
    ("tar.bz2", b"BZh"), ("tar.zst", b"\x28\xb5\x2f\xfd")])
def test_it_is_compressed_as_its_suffix_says_and_plain_tar_reads_it(project, suffix, magic):
    project.write({"a": "1\n"})
    project.run("echo 2 >>a; mkdir d; echo é >d/é")
    archive = exported(project, name=f"out.{suffix}")
    assert archive.read_bytes().startswith(magic)
    listed = project.host(["tar", "-tf", archive])
    assert listed.err == ""
    assert listed.out.split() == ["manifest.jsonl", "files/a", "files/d/", "files/d/é", "base/a",
                                  "manifest.sha256"]
    project.host(f"tar -xf {archive}; sha256sum -c manifest.sha256", cwd=project.scratch())
    import_into(project, archive, "--name", "again")
    assert project.diff("again").count("\n+2\n") == 1


def test_plain_tar_can_pack_it_again_in_the_same_order(project):
    project.run("mkdir d; echo 1 >d/f")
    archive, place = exported(project), project.scratch()
    project.host(f"tar -xpf {archive}; tar -cf other.tar manifest.jsonl manifest.sha256 files; "
                 f"tar -tf {archive} | tar -H pax --no-recursion -czf same.tgz -T -", cwd=place)
    assert "keep their names and order" in import_into(project, place / "other.tar", status=123).err
    import_into(project, place / "same.tgz", "--name", "again")
    assert project.changes("again") == {"d": "added", "d/f": "added"}


def test_it_goes_through_a_pipe(project):
    home = with_a_copy(project)
    script = (f"ephemeral --discard --export - sh -c 'echo chatter; echo 1 >a' | "
              f"HOME={home.home} ephemeral import - --workspace '{home.workspace}'")
    assert "chatter" in project.pipeline(script).err
    assert home.pipeline("ephemeral export -o - | tar -xOf - files/a").out == "1\n"


def test_a_run_without_changes_gives_an_archive_without_changes(project):
    project.run("exit 3", export=project.root / "out.tar", discard=True, status=3)
    import_into(project, project.root / "out.tar")
    assert project.changes() == {}
    assert "sh exited 3" in project.summary()


def test_a_sparse_file_stays_sparse_and_times_are_kept(project):
    project.git_init({".gitignore": "*.img\n"})
    home = with_a_clone(project)
    project.run("echo a >disk.img; truncate -s 20M disk.img; touch -d @1000000000.5 disk.img")
    import_into(home, exported(project, "--all", name="out.tar.zst"))
    home.commit()
    info = (home.workspace / "disk.img").stat()
    assert info.st_blocks * 512 < 1 << 20 and info.st_mtime == 1000000000.5
    assert home.tree() == project.tree_after_direct_run()


def test_unreadable_files_and_closed_directories_arrive(project):
    home = with_a_copy(project)
    project.run("mkdir d; echo 1 >d/f; chmod 0 d/f; chmod 500 d; chmod 750 .")
    import_into(home, exported(project))
    home.commit()
    assert home.tree() == project.tree_after_direct_run()


# When it goes wrong

@pytest.mark.parametrize("path, message", [
    ("out.zip", "cannot tell from its name what kind of archive out.zip is to be"),
    ("missing/out.tar", "cannot write the archive to missing/out.tar: No such file or directory"),
    ("closed/out.tar", "cannot write the archive to closed/out.tar: Permission denied"),
    ("file/out.tar", "cannot write the archive to file/out.tar: Not a directory"),
    ("dir.tar", "cannot write the archive to dir.tar: Is a directory")])
def test_a_bad_destination_is_refused_before_the_command_starts(project, path, message):
    project.host("mkdir -m 555 closed; mkdir dir.tar; touch file")
    result = project.run("echo ran", export=path, status=125)
    assert (result.out, result.err.splitlines()[0]) == ("", f"ephemeral: {message}")
    assert project.sessions(all=True) == {}
    project.run("touch a")
    assert message in project.ephemeral("export", "-o", path, status=125).err
    assert project.resume("echo ran", export=path, status=125).out == ""


def test_misuse_is_explained(project):
    assert "export needs a file" in project.ephemeral("export", status=125).err
    assert "import needs a file" in project.ephemeral("import", status=125).err
    assert "cannot open nothing.tar" in import_into(project, "nothing.tar", status=125).err
    assert "Is a directory" in import_into(project, ".", status=125).err
    assert "not written to a terminal" in project.terminal("export", "-o", "-").wait(125)
    assert "standard input is a terminal" in project.terminal("import", "-").wait(125)
    project.run("touch a", name="taken")
    assert "named taken already" in import_into(project, exported(project), "--name", "taken",
                                                status=125).err
    assert project.changes("taken") == {"a": "added"}


@pytest.mark.parametrize("ending", ["discard", "commit"])
def test_a_failed_export_keeps_the_session(project, ending):
    out = project.scratch() / "out"
    out.mkdir()
    with project.running("echo work >a; pause", status=125, export=out / "x.tar", name="s",
                         report=project.root / "report", **{ending: True}):
        out.rmdir()
    assert (project.files(), project.sessions()) == ({}, {"s": "kept"})
    assert json.loads((project.root / "report").read_text())["state"] == "kept"
    assert Archive(exported(project)).data("files/a") == b"work\n"


def test_a_reader_that_goes_away_or_a_full_disk_keeps_the_session(project):
    run = "ephemeral --discard --export - sh -c 'head -c 1M /dev/zero >a'"
    assert "Broken pipe" in project.pipeline(f"{run} | true", status=125).err
    assert "No space left" in project.host(f"{run} >/dev/full", status=125).err
    assert list(project.sessions().values()) == ["kept", "kept"]


def test_an_older_archive_stays_until_the_new_one_is_whole(project):
    project.run("head -c 100K /dev/zero >a")
    out = project.scratch()
    (out / "x.tar").write_text("older")
    result = project.host(f"ulimit -f 20; ephemeral export -o {out}/x.tar", status=125)
    assert "File too large" in result.err
    faults.traced(project, ["inject=fsync:signal=KILL"], "export", "-o", out / "x.tar",
                  children=False, status=-9)
    assert trees.texts(trees.read(out)) == {"x.tar": "older"}
    project.host(f"umask 027; ephemeral export -o {out}/x.tar")
    assert os.listdir(out) == ["x.tar"] and stat.S_IMODE((out / "x.tar").stat().st_mode) == 0o640


def test_an_import_that_is_killed_leaves_no_session(project):
    project.run("head -c 1M /dev/zero >a")
    home = another_machine(project)
    home.workspace.mkdir()
    os.mkfifo(pipe := project.root / "pipe")
    importing = home.background(home.program, "import", pipe)
    with open(pipe, "wb") as writer:
        writer.write(exported(project).read_bytes()[:500_000])
        wait_until(lambda: list(home.state.glob("sessions/*/layers/*/a")))
        importing.kill()
    assert home.sessions() == {}
    assert os.listdir(home.state / "sessions") == []
