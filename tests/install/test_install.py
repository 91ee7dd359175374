"""Building and installing from a clean copy of the sources, and the manual."""
import os
import re
import shutil

import pytest

from harness import helps, trees
from harness.manual import broken_links
from harness.places import SOURCE

SLOW = {"timeout": 900}
MANUAL = SOURCE / "docs/ephemeral.1"
GENERATED = shutil.ignore_patterns(
    ".git", ".build", "*.o", "*.a", ".deps", ".dirstamp", "autom4te.cache", "build-aux",
    "config.h*", "config.log", "config.status", "configure", "Makefile", "Makefile.in")


@pytest.fixture
def sources(project):
    copy = shutil.copytree(SOURCE, project.root / "sources", ignore=GENERATED)
    for program in copy.glob("ephemeral*"):
        program.unlink()
    return copy


def assert_works(project, program):
    project.program = program
    project.run("echo line >>a")
    assert "+line" in project.diff()
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


@pytest.mark.full
def test_the_distribution_builds_out_of_tree_and_runs_uninstalled_and_installed(project, sources):
    build, prefix = project.scratch(), project.root / "prefix"
    project.host("autoreconf -i; ./configure; make distdir distdir=../unpacked", cwd=sources,
                 **SLOW)
    project.host(f"{project.root}/unpacked/configure --prefix={prefix} CFLAGS=-O0; make -j2",
                 cwd=build, **SLOW)
    project.env["PATH"] = "/usr/bin:/bin"
    assert_works(project, build / "ephemeral")

    project.host("make install; rm ephemeral ephemeral-tls ephemeral-verbs", cwd=build, **SLOW)
    assert [path.name for path in (prefix / "bin").iterdir()] == ["ephemeral"]
    assert (prefix / "share/man/man1/ephemeral.1").read_text() == MANUAL.read_text()
    assert broken_links(prefix / "share/doc/ephemeral") == []
    for script in ("bash-completion/completions/ephemeral.bash", "zsh/site-functions/_ephemeral",
                   "fish/vendor_completions.d/ephemeral.fish"):
        assert "ephemeral --complete" in (prefix / "share" / script).read_text()
    assert_works(project, prefix / "bin/ephemeral")


@pytest.mark.full
def test_a_build_in_place_works_and_the_quick_start_after_it(project, sources):
    project.host("autoreconf -i && ./configure && make -j2", cwd=sources, **SLOW)
    assert_works(project, sources / "ephemeral")
    assert "prices.txt:apples 5" in project.host([sources / "contrib/quickstart"], **SLOW).out
    assert project.host([sources / "contrib/quickstart", "uname", "-n"]).out == "ephemeral\n"


@pytest.mark.full
def test_make_distcheck_passes(project, sources):
    project.host("autoreconf -i; ./configure; "
                 "make -j2 distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0", cwd=sources, **SLOW)
    listed = project.host("tar -tf ephemeral-*.tar.gz", cwd=sources).out
    assert "/tests/run\n" in listed and "/contrib/quickstart\n" in listed


@pytest.mark.full
def test_the_debian_package_installs_a_working_program_and_goes_again(project, sources):
    package = project.host([sources / "contrib/build-deb"], **SLOW).out.strip()
    root = project.scratch()
    trees.write(root, {"var/lib/dpkg/status": "", "etc/apparmor.d/abi/4.0": ""})
    dpkg = (f"PATH=$PATH:/usr/sbin:/sbin dpkg --root={root} --log=/dev/null "
            "--force-not-root,script-chrootless,depends")
    project.host(f"{dpkg} --install {package}")
    assert_works(project, root / "usr/bin/ephemeral")
    assert "profile ephemeral" in (root / "etc/apparmor.d/ephemeral").read_text()
    for path in ("share/man/man1/ephemeral.1.gz", "share/doc/ephemeral/docs/guide.md",
                 "share/bash-completion/completions/ephemeral.bash",
                 "share/zsh/vendor-completions/_ephemeral",
                 "share/fish/vendor_completions.d/ephemeral.fish"):
        assert (root / "usr" / path).exists()
    assert broken_links(root / "usr/share/doc/ephemeral") == []
    assert os.access(root / "usr/share/ephemeral/hooks/refuse-secrets", os.X_OK)
    project.host(f"{dpkg} --remove ephemeral")
    assert [path.name for path in (root / "etc/apparmor.d").iterdir()] == ["abi"]


def test_a_missing_library_is_named_with_its_package(project, sources):
    script = "autoreconf -i; PKG_CONFIG_LIBDIR=/nonexistent ./configure"
    assert "libmount-dev" in project.host(script, cwd=sources, status=1, **SLOW).err


def test_the_manual_has_no_markup_errors(project):
    assert project.host(["groff", "-man", "-ww", "-z", MANUAL]).err == ""


def test_the_synopsis_has_every_verb(project):
    synopsis = MANUAL.read_text().partition(".SH SYNOPSIS")[2].partition(".SH")[0]
    synopsis = synopsis.replace("\\-", "-")
    named = re.findall(r"\\fBephemeral ([a-z][a-z-]*)", synopsis)
    assert sorted(["run", *named]) == sorted([*helps.verbs(project), "help"])


def test_the_manual_and_the_help_name_the_same_verbs_and_options(project):
    manual = re.sub(r"\\f[BIR]", "", MANUAL.read_text()).replace("\\-", "-")
    overview = project.ephemeral("--help").out
    verbs = re.findall(r"(?m)^\.SS ([\w-]+)$", manual.partition(".SH COMMANDS")[2].split(".SH")[0])
    assert sorted(helps.verbs(project)) == sorted(verbs)

    def options(text):
        return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))

    listed = overview + "".join(project.ephemeral(verb, "--help").out for verb in verbs)
    described = "\n".join(re.findall(r"(?m)^\.T[PQ]\n(.*)", manual))
    assert options(described) == options(listed)
