"""Where sessions go if the home directory cannot hold them: containers, NFS and ecryptfs."""
import os
import re
import stat

import pytest

from harness import machines
from harness.faults import trace, traced
from harness.places import BUILD, in_namespace

SPARE = f"ephemeral-{os.getuid()}"
NFS, ECRYPTFS = 0x6969, 0xF15F
WORK = "rm -r d && mkdir d && echo new >d/new"


def kernel_is_at_least(*version):
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= version


def contain(project, volumes):
    project.write({"d/old": "1"})
    machines.move_into(project, machines.with_overlay_root(project, volumes))


@pytest.fixture
def volume(project):
    """The /var/tmp of a container, on a filesystem that will do."""
    path = project.scratch()
    path.chmod(0o1777)
    contain(project, {"/var/tmp": path})
    return path


def test_a_place_is_found_and_announced_and_every_verb_finds_it_again(project, volume):
    said = project.run(WORK, name="job").err
    assert f"stored in /var/tmp/{SPARE}, because {project.state} is on overlayfs" in said
    assert "--state-dir" in said and "reboot" not in said
    assert stat.S_IMODE((volume / SPARE).stat().st_mode) == 0o700
    assert project.sessions() == {"job": "kept"}
    project.resume("echo more >>d/new")
    assert project.changes() == {"d/old": "deleted", "d/new": "added"}
    assert "+more" in project.diff()
    project.commit()
    assert project.tree() == project.tree_after_direct_run()
    project.undo()
    assert project.files() == {"d/old": "1"}
    project.discard()
    project.verb("gc")
    assert project.sessions(all=True) == {}


def test_the_place_is_hidden_inside(project, volume):
    (volume / "other").touch()
    assert project.run("ls -A /var/tmp", ro="/var/tmp").out == "other\n"


def test_quiet_keeps_the_announcement_back(project, volume):
    assert project.run("true", quiet=True).err == ""


def test_looking_creates_nothing(project, volume):
    assert project.sessions() == {}
    assert f"warn  state directory   /var/tmp/{SPARE}" in project.verb("doctor").out
    assert not list(volume.iterdir())


def test_runs_that_start_together_agree_on_the_place(project, volume):
    script = 'for n in 1 2 3 4 5 6; do "$0" --keep --name n$n true & done; wait; "$0" list'
    program = BUILD / "ephemeral"
    listed = project.host([*machines.with_overlay_root(project, {"/var/tmp": volume}),
                           "sh", "-c", script, program]).out
    assert listed.count(" kept ") == 6
    assert os.listdir(volume) == [SPARE]


def test_a_planted_link_is_passed_over_also_after_it_has_gone(project, volume):
    (volume / "bait").mkdir(mode=0o700)
    (volume / SPARE).symlink_to("bait")
    assert f"/var/tmp/{SPARE}.1," in project.run(WORK, name="job").err
    assert not os.listdir(volume / "bait")
    (volume / SPARE).unlink()
    assert project.sessions() == {"job": "kept"}


def test_a_directory_of_another_user_is_passed_over(project, volume):
    contain(project, {"/var/tmp": volume, f"/var/tmp/{SPARE}": "/usr/share"})
    assert f"/var/tmp/{SPARE}.1," in project.run(WORK, commit=True).err
    assert project.tree() == project.tree_after_direct_run()


def test_a_place_that_others_can_enter_is_refused(project, volume):
    (volume / SPARE).mkdir()
    (volume / SPARE).chmod(0o777)
    assert f"chmod 700 /var/tmp/{SPARE}" in project.run("true", status=125).err
    project.verb("list", status=125)
    assert not os.listdir(volume / SPARE)


def test_a_directory_in_which_others_can_rename_is_no_place(project, volume):
    volume.chmod(0o777)
    assert "--state-dir" in project.run("true", status=125).err
    assert not os.listdir(volume)


def test_a_tmpfs_serves_from_linux_6_6_with_a_warning(project):
    contain(project, {"/dev/shm": project.scratch("/dev/shm")})
    if not kernel_is_at_least(6, 6):
        assert "--state-dir" in project.run("true", status=125).err
        return
    said = project.run(WORK).err
    assert f"/dev/shm/{SPARE}" in said and "do not survive a reboot" in said
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


def test_without_a_place_the_option_is_named_and_it_works(project):
    contain(project, {"/sessions": project.scratch()})
    refused = project.run(["echo", "started"], status=125)
    assert refused.out == "" and "is on overlayfs" in refused.err and "--state-dir" in refused.err
    assert project.sessions() == {}
    assert project.run(WORK, state_dir="/sessions", commit=True, quiet=True).err == ""
    assert project.tree() == project.tree_after_direct_run()


def test_a_workspace_on_the_containers_root_works_too(project, volume):
    script = 'mkdir -p ~/app/d; cd ~/app; touch d/old; "$0" --commit sh -c "$1"; ls d'
    assert project.host([*machines.with_overlay_root(project, {"/var/tmp": volume}), "sh", "-ec",
                         script, BUILD / "ephemeral", WORK]).out == "new\n"


@pytest.mark.parametrize("way", ["flag", "variable"])
def test_an_unfit_directory_that_was_named_is_an_error(project, volume, way):
    if way == "variable":
        project.env["EPHEMERAL_STATE_DIR"] = "/state"
    refused = project.run("echo started", status=125, state_dir=way == "flag" and "/state")
    assert refused.out == "" and "/state is on overlayfs" in refused.err
    assert "ext4, xfs or btrfs" in refused.err
    assert not os.listdir(volume) and not (project.root / "container/upper/state").exists()


@pytest.mark.parametrize("magic, name", [(NFS, "NFS"), (ECRYPTFS, "ecryptfs")])
def test_a_home_on_nfs_or_ecryptfs_is_noticed_before_the_command_starts(project, magic, name):
    volume = project.scratch()
    machines.move_into(project, [*in_namespace("--mount", f"mount --bind {volume} /var/tmp"),
                                 *machines.with_filesystem(project, magic, project.home)])
    said = project.run("echo started >&2; touch new").err
    assert said.index(f"is on {name}") < said.index("started")
    assert ("does not encrypt" in said) == (name == "ecryptfs")
    project.commit()
    assert project.files() == {"new": ""}
    assert os.listdir(volume) == [SPARE] and not project.state.exists()


def test_the_usual_start_probes_no_spare_state_directory(project):
    project.run("true")
    traced(project, ["trace=statfs,getxattr"], "true", children=False)
    assert [line.partition("(")[0] for line in trace(project).splitlines()
            if str(project.home) in line or "tmp\"" in line] == ["statfs", "statfs"]


@pytest.mark.parametrize("words", ["--version", "help", "list --help"])
def test_the_help_needs_no_state_directory(project, words):
    project.state.mkdir(mode=0, parents=True)
    assert "ephemeral" in project.ephemeral(*words.split()).out
