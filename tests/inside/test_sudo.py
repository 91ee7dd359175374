"""With --sudo the command installs what it needs, and that stays with the session."""
import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

from harness import machines, trees
from harness.packages import HostPackages, Repository
from harness.places import in_namespace, make_scratch, remove_scratch
from harness.processes import wait_until

SUDO = {"sudo": True, "net": "none"}
TOOL = "usr/bin/eph-tool"
# Files of root's that every Debian and Ubuntu has.
ROOTS_FILE, ROOTS_OTHER = "/usr/share/common-licenses/BSD", "/usr/share/common-licenses/Artistic"
PREPARING = "preparing the system"

pytestmark = pytest.mark.skipif(not shutil.which("dpkg"), reason="it needs Debian or Ubuntu")


@pytest.fixture(scope="module")
def warm_state():
    path = make_scratch()
    yield path
    remove_scratch(path)


@pytest.fixture
def shop(project, warm_state):
    """A project that shares its state directory, so that the cache is made once."""
    project.state = warm_state
    project.env["EPHEMERAL_STATE_DIR"] = str(warm_state)
    yield project
    for name in project.sessions():
        project.discard(name, forget=True)


@pytest.fixture
def repository(project):
    return Repository(project)


def tool(text):
    return {TOOL: f"#!/bin/sh\necho {text}\n"}


def system_of(project, *session):
    return project.status(*session).get("system")


def stamps_of_the_system(project):
    return project.host("find /usr /etc /opt /var/lib/dpkg /var/lib/apt /var/cache/apt "
                        "-printf '%p %i %C@\n' 2>/dev/null | sort | sha256sum").out


def test_without_the_flag_sudo_names_it(project):
    result = project.run("sudo true", status=1)
    assert "--sudo" in result.err and result.err.count("\n") == 1
    assert not (project.state / "seeds").exists()


def test_without_the_flag_the_hosts_own_sudo_names_it_too(project):
    programs = project.scratch()
    trees.write(programs, {".real": None})
    for name in set(os.listdir("/usr/bin")) - {"sudo"}:
        (programs / name).symlink_to(f".real/{name}")
    shutil.copy("/bin/true", programs / "sudo")
    machines.move_into(project, in_namespace(
        "--mount", f"mount --bind /usr/bin {programs}/.real; mount --rbind {programs} /usr/bin"))
    assert "--sudo" in project.run(["/usr/bin/sudo", "true"], status=1).err


@pytest.mark.full
def test_a_tool_a_library_an_upgrade_and_a_removal(shop, repository):
    before = stamps_of_the_system(shop)
    built = shop.scratch()
    shop.host(f"echo 'int answer(void) {{ return 42; }}' | "
              f"cc -shared -fPIC -Wl,-soname,libeph.so.1 -xc - -o {built}/lib")
    repository.add("libeph1", "1", {"usr/lib/libeph.so.1": (built / "lib").read_bytes(),
                                    "DEBIAN/triggers": "activate-noawait ldconfig\n"})
    repository.add("libeph-dev", "1", {"usr/include/eph.h": "int answer(void);\n",
                                       "usr/lib/libeph.so": "INPUT(libeph.so.1)\n"},
                   Depends="libeph1")
    repository.add("eph-tool", "1", {
        **tool("one"), "DEBIAN/postinst": "#!/bin/sh -e\nid -u eph || useradd --system eph\n"
                                          "install -d -o eph -g eph /var/lib/eph\n"})
    shop.write({"main.c": "#include <eph.h>\nint main(void) { return answer(); }\n"})
    result = shop.run(repository.use + "sudo apt-get install -y eph-tool libeph-dev >&2; eph-tool; "
                      "cc main.c -leph -o /tmp/main; /tmp/main || echo $?; sudo -u eph id -un",
                      ro=repository.path, **SUDO)
    assert result.out == "one\n42\neph\n"
    assert "sudo apt-get install eph-tool libeph-dev\n" in result.err
    assert system_of(shop)["installed"] == ["eph-tool", "libeph-dev", "libeph1"]

    repository.add("eph-tool", "2", tool("two"))
    assert shop.resume("eph-tool; (sudo apt-get update; sudo apt-get install -y eph-tool; "
                       "sudo apt-get purge -y libeph1) >&2; eph-tool; "
                       "test ! -e /usr/include/eph.h").out == "one\ntwo\n"
    assert system_of(shop)["installed"] == ["eph-tool"]
    assert shop.changes() == {}
    shop.commit()
    assert stamps_of_the_system(shop) == before


@pytest.mark.full
def test_a_package_of_the_hosts_is_upgraded_and_removed_inside_only(shop, repository):
    host = HostPackages(shop)
    host.install("eph-old", "1", [ROOTS_FILE])
    host.install("eph-gone", "1", [ROOTS_OTHER])
    machines.move_into(shop, host.enter)
    deb = repository.add("eph-old", "2", {ROOTS_FILE[1:]: "newer\n"})
    result = shop.run(f"(sudo dpkg -i {deb}; sudo dpkg -r eph-gone) >&2; cat {ROOTS_FILE}; "
                      f"test ! -e {ROOTS_OTHER}", ro=repository.path, **SUDO)
    assert result.out == "newer\n"
    system = system_of(shop)
    assert (system["upgraded"], system["removed"]) == (["eph-old"], ["eph-gone"])
    assert system["files"] == []
    assert "Regents" in Path(ROOTS_FILE).read_text() and Path(ROOTS_OTHER).exists()


@pytest.mark.full
def test_the_session_follows_what_the_host_upgrades(shop, repository):
    host = HostPackages(shop)
    for name in ("eph-both", "eph-rises", "eph-goes"):
        host.install(name, "1")
    machines.move_into(shop, host.enter)
    debs = [repository.add("eph-tool", "1", tool("mine")), repository.add("eph-both", "2", {})]
    shop.run(["sudo", "dpkg", "-i", *debs], ro=repository.path, **SUDO)
    host.install("eph-both", "3")
    host.install("eph-rises", "2")
    host.install("eph-new", "1")
    host.remove("eph-goes")
    script = "eph-tool; dpkg-query -W -f '${Package}=${Version} '"
    expected = "mine\neph-both=2 eph-new=1 eph-rises=2 eph-tool=1 "
    assert shop.resume(script, throwaway=True).out == expected
    result = shop.resume(script)
    assert result.out == expected
    assert "sudo apt-get install --reinstall eph-both\n" in result.err
    system = system_of(shop)
    assert (system["installed"], system["upgraded"], system["removed"]) == (
        ["eph-tool"], ["eph-both"], [])
    assert "host's packages" not in shop.resume("true").err


@pytest.mark.parametrize("command, output", [
    ("sudo id -u", "0"),
    ("sudo -n -H -- sh -c 'echo $HOME $USER'", "/root root"),
    ("A=1 sudo sh -c 'echo ${A-unset}'", "unset"),
    ("A=1 sudo -E sh -c 'echo $A'", "1"),
    ("A=1 B=2 sudo --preserve-env=A sh -c 'echo $A${B-}'", "1"),
    ("sudo A='a b' -u daemon sh -c 'echo $A $(id -un)'", "a b daemon"),
    ("sudo -i pwd", "/root"),
    ("sudo -s printf '%s|' 'a b' ';' '$USER'", "a b|;|root|"),
    ("echo id -u | sudo -s", "0"),
    ("sudo -v; sudo -k; sudo -n true; echo fine", "fine"),
    ("sudo -u '#1' -g root id -g", "0"),
    ("sudo sudo -u daemon sudo id -u", "0"),
    ("sudo su -s /bin/sh daemon -c 'id -un'", "daemon"),
    ("sudo runuser -u daemon -- id -un", "daemon"),
    ("sudo sh -c 'exit 7' || echo $?", "7"),
    ("sudo -u nemo true 2>&1 || echo $?", "sudo: unknown user nemo\n1"),
    ("sudo nothing 2>&1 || echo $?", "sudo: nothing: command not found\n1"),
    ("echo 127.0.0.9 db | sudo tee -a /etc/hosts >&2; getent hosts db | cut -c-9", "127.0.0.9"),
    (f"echo more | sudo tee -a {ROOTS_FILE} >&2; tail -1 {ROOTS_FILE}", "more"),
    (f"sudo mv {ROOTS_FILE} /usr/share/b; sudo chmod 600 {ROOTS_OTHER}; stat -c %a {ROOTS_OTHER}",
     "600"),
    ("sudo useradd -m ann; sudo chfn -f Ann ann; sudo -iu ann pwd", "/home/ann"),
    ("sudo -b sh -c 'echo $$ >/run/pid; exec sleep 60' >&2; until test -s /run/pid; do :; done; "
     "sudo readlink /proc/$(cat /run/pid)/cwd >&2; echo seen", "seen"),
])
def test_the_forms_that_people_type(shop, command, output):
    assert shop.run(command, discard=True, **SUDO).out.rstrip("\n") == output


def test_exec_has_sudo_too(shop):
    with shop.running("pause; cat /etc/from-exec >seen", **SUDO):
        shop.verb("exec", paths=["sudo", "sh", "-c", "id -u >/etc/from-exec"])
    shop.commit()
    assert shop.read("seen") == "0\n"


def test_make_install_is_named_and_keeps_the_session(shop):
    shop.write({"Makefile": "install:\n\tinstall -D /bin/echo /usr/local/bin/eph-echo\n"
                            "\tinstall -D Makefile /opt/eph/Makefile\n"})
    result = shop.run("sudo make -s install", **SUDO)
    assert "inside only: /usr/local/bin/eph-echo, /opt/eph/Makefile\n" in result.err
    assert shop.resume("/usr/local/bin/eph-echo still; sudo id -u").out == "still\n0\n"
    assert not Path("/opt/eph").exists()


def test_a_run_that_changed_nothing_leaves_no_session(shop):
    shop.run("sudo true", **SUDO)
    assert shop.sessions() == {}


def test_with_commit_a_change_of_the_system_alone_is_named_and_dropped(shop):
    assert "/etc/new" in shop.run("sudo touch /etc/new", commit=True, **SUDO).err
    assert shop.sessions() == {}


def test_what_sudo_writes_in_the_workspace_is_an_ordinary_change(shop):
    shop.run("sudo sh -c 'echo x >made; chown daemon made'", **SUDO)
    assert shop.changes() == {"made": "added"} and system_of(shop) is None
    shop.commit()
    assert (shop.workspace / "made").stat().st_uid == os.getuid()


def test_a_fork_has_its_own_copy_and_a_throwaway_drops_its_changes(shop):
    shop.run(f"echo first | sudo tee /etc/note; sudo rm {ROOTS_FILE}", name="source", **SUDO)
    shop.verb("fork", "source", name="twin")
    change = f"cat /etc/note; test ! -e {ROOTS_FILE}; echo other | sudo tee /etc/note >&2"
    assert shop.resume(change, "twin").out == "first\n"
    assert shop.resume(change, "source", throwaway=True).out == "first\n"
    assert shop.resume("cat /etc/note", "source").out == "first\n"
    assert shop.resume("cat /etc/note", "twin").out == "other\n"


def test_a_resume_adds_sudo_and_a_running_session_keeps_its_system(shop):
    shop.run("touch a", name="live", net="none")
    run = shop.background(shop.program, *shop.run_words(
        ["resume"], "sudo touch /etc/note; pause; test -e /etc/note", SUDO)).await_pause()
    assert system_of(shop)["files"] == ["/etc/note"]
    shop.verb("fork", "live", name="copy")
    shop.commit("live")
    run.finish()
    shop.resume("sudo rm /etc/note", "copy")
    assert system_of(shop, "live")["files"] == ["/etc/note"]


def test_the_system_outlasts_a_rewind_and_an_undone_commit(shop):
    shop.run("touch a b; sudo touch /etc/first", name="work", **SUDO)
    shop.resume("touch c; sudo touch /etc/second")
    shop.verb("rewind", "work@1")
    assert shop.changes() == {"a": "added", "b": "added"}
    assert "does not hold what sudo" in shop.verb("export", output=shop.root / "work.tar").err
    shop.commit(paths=["a"])
    shop.resume("test -e /etc/first -a -e /etc/second")
    assert "/etc/first, /etc/second" in shop.commit().err
    shop.undo()
    shop.resume("test -e /etc/first -a -e /etc/second")


def test_names_of_packages_stay_words(shop):
    names = ["fine", "lib.+", "$(touch x)", "-y", "bash-", "a\033[2Jb", "two words"]
    stanzas = "".join(f"\nPackage: {name}\nStatus: install ok installed\nArchitecture: all\n"
                      "Version: 1\n" for name in names)
    result = shop.run("sudo tee -a /var/lib/dpkg/status >/dev/null", input=stanzas, **SUDO)
    assert "\033" not in result.err
    assert shlex.split(system_of(shop)["install_command"]) == [
        "sudo", "apt-get", "install", "-o", "APT::Cmd::Pattern-Only=true", "fine", "lib.+"]


def test_the_command_is_one_line_on_a_narrow_terminal(shop):
    names = [f"a-long-package-name-{number}" for number in range(10, 30)]
    stanzas = "".join(f"\nPackage: {name}\nStatus: install ok installed\nArchitecture: all\n"
                      for name in names)
    shop.run("sudo tee -a /var/lib/dpkg/status >/dev/null", input=stanzas, **SUDO)
    terminal = shop.terminal("status")
    terminal.expect("to install them")
    terminal.wait_for(lambda _: f"apt-get install {' '.join(names)}".encode() in terminal.raw)


@pytest.mark.parametrize("damage", ["mkfifo status", "ln -s /etc/passwd status", "mkdir status"])
def test_a_damaged_database_does_not_block_the_work(shop, damage):
    shop.run(f"touch work; cd /var/lib/dpkg; sudo rm status; sudo {damage}", **SUDO)
    shop.resume("true")
    shop.commit()
    assert shop.files() == {"work": ""}


def test_sudo_lifts_no_rule(shop):
    shop.write({"private/key": "secret", "fixed/file": "old"})
    attempts = [f"cat {ROOTS_FILE}", "ls /etc/apt", "ls /usr/share/doc", "cat private/key",
                "touch /usr/include/new", "touch fixed/new", "umount /usr/include",
                "mount -o remount,rw /usr/include", "ip link add name way type dummy",
                "touch /sys/new"]
    script = "".join(f"if sudo {attempt}; then echo {attempt}; fi; " for attempt in attempts)
    result = shop.run(script + "sudo touch /usr/share/new /etc/new", **SUDO,
                      hide=[ROOTS_FILE, "/etc/apt", "/usr/share/doc", "private"],
                      ro=["/usr/include", "fixed"])
    assert result.out == ""
    assert shop.resume(script).out == ""


def test_a_rule_for_a_whole_tree_holds(shop):
    result = shop.run("sudo touch /etc/new; sudo touch /opt/new", ro="/opt", status=1, **SUDO)
    assert "/opt/new" in result.err and "Read-only" in result.err
    assert '"ro /usr"' in shop.run("true", ro="/usr", status=125, **SUDO).err


def test_max_disk_counts_the_system(shop):
    shop.run("sudo sh -c 'head -c 30M /dev/zero >/usr/large'", max_disk="10M", status=124, **SUDO)


@pytest.mark.full
def test_private_files_of_etc_and_var_stay_out(project):
    secret = "Zq8vN3xK7pR2mT9wL4yB"
    host = HostPackages(project)
    etc, log = project.scratch(), project.scratch()
    project.host(f"cp -a /etc/passwd /etc/group /etc/ld.so.cache /etc/alternatives {etc}")
    public_key = ("Signed-By: -----BEGIN PGP PUBLIC KEY BLOCK-----\n .\n"
                  " mDMEY865UxYJKwYBBAHaRw8BAQdAd7Z0srwuhlB6JKFkcf4HU4SSSxcRfwEQWzr\n"
                  " -----END PGP PUBLIC KEY BLOCK-----\n")
    trees.write(etc, {
        "apt/sources.list.d/ppa.sources": public_key,
        "shipped.conf": "as shipped\n", "edited.conf": f"password {secret}\n",
        "environment": f"KEY={secret}\n", "pip.conf": f"[global]\npassword = {secret}\n",
        "apt/auth.conf.d/site.conf": f"machine example.invalid login me password {secret}\n",
        "apt/sources.list": f"deb https://me:{secret}@example.invalid/debian stable main\n"
                            f"deb https://example.invalid/{secret}/debian stable main\n",
        "apt/apt.conf.d/50proxy": f'Acquire::http::Proxy "http://me:{secret}@proxy.invalid";\n'})
    trees.write(log, {"app.log": secret})
    shipped = project.host(f"md5sum <{etc}/shipped.conf").out.split()[0]
    host.install("eph", "1", ["/var/log", "/etc/shipped.conf", "/etc/edited.conf"],
                 Conffiles=f"\n /etc/shipped.conf {shipped}\n /etc/edited.conf {shipped}")
    machines.move_into(project, [*host.enter, *in_namespace(
        "--mount", f"mount --bind {etc} /etc; mount --bind {log} /var/log")])
    result = project.run(f"sudo grep -rls {secret} /etc /var /root /srv || true; "
                         "cat /etc/shipped.conf; grep -c example.invalid /etc/apt/sources.list; "
                         "ls /var/lib/apt/lists", **SUDO)
    assert result.out.split() == ["as", "shipped", "2", "auxfiles", "lock", "partial"]
    assert project.run("cat /etc/apt/sources.list.d/*", **SUDO).out == public_key


@pytest.mark.full
def test_a_mount_inside_the_system_stays_and_the_rest_is_writable(project):
    drivers = project.scratch()
    trees.write(drivers, {"driver": "there\n"})
    machines.move_into(project, in_namespace("--mount", f"mount --bind {drivers} /usr/local/etc"))
    result = project.run("cat /usr/local/etc/driver; sudo mkdir /usr/local/new; "
                         "sudo touch /usr/new /usr/local/bin/new; ! sudo touch /usr/local/etc/new",
                         **SUDO)
    assert result.out == "there\n"
    assert system_of(project)["files"] == ["/usr/local/bin/new", "/usr/new"]


@pytest.mark.full
def test_without_dpkg_it_says_what_works(project):
    machines.move_into(project, in_namespace("--mount", "mount -t tmpfs none /var/lib"))
    assert "no dpkg" in project.run("sudo install /bin/true /usr/local/bin/new", **SUDO).err
    assert system_of(project)["files"] == ["/usr/local/bin/new"]


@pytest.mark.full
def test_the_cache_is_made_once_survives_a_kill_and_goes_when_stale(project):
    host = HostPackages(project)
    host.install("eph", "1")
    machines.move_into(project, host.enter)
    seeds = project.state / "seeds"
    words = [project.program, "--sudo", "--net", "none", "--discard", "sudo", "touch", "/usr/lib/x"]
    killed = project.background(*words)
    wait_until(lambda: list(seeds.glob("*/root/usr/lib")))
    killed.kill()
    assert not list(seeds.glob("*/sources"))

    both = [project.background(*words) for _ in range(2)]
    assert sum(PREPARING in run.finish().err for run in both) == 1
    project.verb("gc")
    assert len(list(seeds.iterdir())) == 1
    with project.running("pause; sudo touch /usr/lib/x", discard=True, **SUDO):
        host.install("eph", "2")
        assert "--sudo" not in project.verb("gc").out
    assert "--sudo" in project.verb("gc").out
    assert list(seeds.iterdir()) == []


def test_the_report_has_the_system(shop):
    shop.run("sudo touch /etc/new", discard=True, report=shop.root / "report", **SUDO)
    assert json.loads((shop.root / "report").read_text())["system"] == {
        "installed": [], "upgraded": [], "removed": [], "files": ["/etc/new"], "file_count": 1}


@pytest.mark.full
@pytest.mark.parametrize("top", ["/opt", "/srv"])
def test_a_workspace_and_a_state_directory_inside_a_tree(project, top):
    real = project.scratch()
    trees.write(real, {"app/file": "old"})
    project.env["EPHEMERAL_STATE_DIR"] = f"{top}/state"
    machines.move_into(project, in_namespace("--mount", f"mount --bind {real} {top}; cd {top}/app"))
    project.run(f"sudo tee file {top}/other; test ! -e {top}/state/seeds", input="new", **SUDO)
    assert project.changes() == {"file": "modified"}
    assert system_of(project)["files"] == [f"{top}/other"]
    project.commit()
    assert (real / "app/file").read_text() == "new" and not (real / "other").exists()
