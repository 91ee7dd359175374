"""When checkpoints are taken, what they hold, and what they cost on disk."""
import subprocess

import pytest

from harness.checkpoints import WRITERS, checkpoint, inside, log

MEGABYTE = 1 << 20


def stored(project, name="s"):
    du = subprocess.check_output(["du", "-sb", project.state / "sessions" / name / "checkpoints"])
    return int(du.split()[0])


def test_a_first_run_takes_none_and_each_further_run_one(project):
    project.run("echo 1 >a", name="s")
    assert log(project) == []
    project.resume("echo 2 >>a")
    project.resume(["touch", "b"])
    project.resume("touch c", throwaway=True)
    assert [(entry["number"], entry["kind"], entry["label"]) for entry in log(project)] == [
        (1, "resume", "sh -ec echo 2 >>a"), (2, "resume", "touch b")]
    assert (project.changes("s@1"), project.changes("s@0")) == ({"a": "added"}, {})
    assert "\n+2\n" in project.diff("s@1", "s@2")


def test_the_hosts_commit_between_two_is_no_work_of_the_sessions(project):
    project.run("touch a; git add a; git commit -qm One", name="s")
    project.write({"CREDITS": "Tess\nand friends\n"})
    project.resume("touch b")
    project.git("commit", "-qm", "Host", "CREDITS")
    project.resume("touch c")
    checkpoint(project)
    assert "CREDITS" not in project.diff("s@1", "@3") + project.diff("s@2", "s")


def test_the_config_turns_off_all_but_those_that_are_asked_for(project):
    project.write_home({".config/ephemeral/config": "no-checkpoints = true\n"})
    project.run("echo 1 >a", name="s")
    project.resume("echo 2 >>a")
    assert log(project) == []
    assert checkpoint(project) == 1


def test_checkpoint_prints_its_number_alone_and_keeps_the_label_as_text(project):
    label = 'a "label"\n\x1b[2J%s $(x) \u202e'
    project.run("touch a")
    result = project.verb("checkpoint", message=label)
    assert (result.out, result.err) == ("1\n", "")
    assert log(project)[0]["label"] == label
    assert "\x1b" not in project.verb("log").out + project.verb("rewind").err
    assert "too long" in project.verb("checkpoint", message="x" * 100_000, status=125).err


def test_checkpoints_that_are_asked_for_at_once_get_a_number_each(project):
    with project.running("touch a; pause"):
        asked = [project.background(project.program, "checkpoint") for _ in range(4)]
        assert sorted(int(one.finish().out) for one in asked) == [1, 2, 3, 4]


def test_all_files_are_from_one_moment_while_they_are_written(project):
    project.write({"writers.py": WRITERS})
    run = project.background(project.program, "--name", "s", "--", "sh", "-c",
                             "mkdir f; cd f; seq 300 | xargs touch; cd ..; exec python3 writers.py")
    run.await_pause()
    numbers, seen = [checkpoint(project) for _ in range(4)], set()
    run.kill()
    for number in numbers:
        project.verb("rewind", f"s@{number}")
        first, second, mapped = map(int, inside(project, "grep -h . a m z").split())
        assert first >= second >= mapped >= first - 1
        seen.add(first)
    assert len(seen) > 1, "the command did not go on"


@pytest.mark.parametrize("mode", ["discard", "live"])
def test_a_run_that_keeps_nothing_has_none(project, mode):
    with project.running("touch a; pause", name="s", **{mode: True}):
        assert "has no checkpoints" in project.verb("checkpoint", "s", status=125).err


@pytest.mark.parametrize("size", [MEGABYTE // 2, 3 * MEGABYTE])
def test_content_is_stored_once_and_ignored_bulk_never(project, size):
    project.run(f"head -c {size} /dev/urandom >one; cp one two;"
                f"head -c {size} /dev/urandom >manual/html/bulk", name="s")
    for script in ("touch one", "mv two three", "cp one four"):
        project.resume(script)
    checkpoint(project)
    assert size < stored(project) < size + MEGABYTE // 4


def test_a_large_ignored_file_is_left_out_and_a_small_one_held(project):
    project.run("truncate -s 17M big.swp; echo first >small.swp", name="s")
    project.resume("echo more >>big.swp; echo second >small.swp")
    assert "git ignores it: big.swp" in project.verb("rewind").err
    assert inside(project, "cat small.swp; tail -c 5 big.swp") == "first\nmore\n"


def test_a_tracked_file_in_an_ignored_directory_is_held(project):
    project.git("add", "-f", "manual/html/index.html")
    project.run("echo first >manual/html/index.html")
    project.resume("echo second >manual/html/index.html")
    project.verb("rewind")
    assert inside(project, "cat manual/html/index.html") == "first\n"


def test_an_ignore_rule_of_the_sessions_own_takes_nothing_out(project):
    project.run("mkdir work; echo first >work/a; echo work >>.gitignore")
    project.resume("rm -r work")
    project.verb("rewind")
    assert inside(project, "cat work/a") == "first\n"


def test_they_count_towards_the_disk_limit(project):
    run = project.start("head -c 6M /dev/urandom >big; pause", max_disk="10M")
    project.verb("checkpoint", status=None)
    assert "--max-disk" in run.wait(124).err


@pytest.mark.parametrize("has_undo_record", [False, True])
def test_they_go_with_a_discard(project, has_undo_record):
    project.run("touch a b", name="s")
    project.resume("touch c")
    if has_undo_record:
        project.commit(paths=["a"])
    project.discard(forget=has_undo_record)
    assert not list(project.state.rglob("pack"))


def test_they_come_back_with_an_undo_and_go_when_the_session_expires(project):
    project.run("echo first >a", name="s")
    project.resume("echo second >a")
    project.commit()
    project.undo()
    project.verb("rewind")
    project.commit()
    assert project.read("a") == "first\n"
    project.verb("gc", undo_age="0s")
    assert not list(project.state.rglob("checkpoints"))


def test_a_session_whose_last_run_removed_all_its_work_is_kept_for_a_rewind(project):
    project.run("echo work >a", name="s")
    assert "rewind" in project.resume("rm a").err
    project.verb("rewind")
    project.commit()
    assert project.read("a") == "work\n"


def test_a_session_that_never_had_work_goes(project):
    with project.running("pause", name="s"):
        checkpoint(project)
    assert project.sessions() == {}


def test_nothing_inside_can_see_them(project):
    project.run("echo only-in-a-checkpoint >a", name="s")
    project.resume("echo other >a")
    search = (f"grep -rsl only-in-a-check[p]oint {project.home} /run || :;"
              "ls -l /proc/*/fd 2>/dev/null | grep /checkpoints || :")
    assert "checkpoints/pack" in project.host(search.replace(" /run", "")).out
    assert project.resume(search, max_disk="1G").out == ""


def test_one_that_fails_is_reported_and_the_run_goes_on(project):
    project.run("touch a", name="s")
    (project.state / "sessions/s/checkpoints").write_text("in the way")
    assert "no checkpoint was made" in project.resume("touch b").err
    assert project.changes().keys() == {"a", "b"}


def test_damaged_content_is_named_and_nothing_is_rewound(project):
    project.run("echo the-first-text >a", name="s")
    project.resume("echo second >a")
    pack = project.state / "sessions/s/checkpoints/pack"
    pack.write_bytes(pack.read_bytes().replace(b"the-first-text", b"the-wrong-text"))
    assert "is damaged" in project.verb("rewind", status=125).err
    project.commit()
    assert project.read("a") == "second\n"


@pytest.mark.parametrize("name", ["1", "pack"])
def test_a_later_format_is_refused_and_left_as_it_is(project, name):
    project.run("touch a", name="s")
    checkpoint(project)
    path = project.state / "sessions/s/checkpoints" / name
    later = path.read_bytes().replace(b" 1\n", b" 2\n", 1)
    path.chmod(0o600)
    path.write_bytes(later)
    assert "nothing was rewound" in project.verb("rewind", "s@0", status=125).err
    assert path.read_bytes() == later
    assert project.changes() == {"a": "added"}


def test_a_checkpoint_is_exported_as_a_session_of_its_own(project):
    project.run("echo first >a; git add a; git commit -qm First", name="s")
    project.resume("echo second >a; git commit -qm Second a")
    archive = project.root / "first.tar.zst"
    project.ephemeral("export", "s@1", "-o", archive)
    project.discard(forget=True)
    project.ephemeral("import", archive)
    project.commit()
    assert (project.read("a"), project.git_log()) == ("first\n", ["First"])
