"""What runs outside runs inside."""
import errno
import platform
import socket

import pytest

from harness import trees
from harness.trees import Link, Program

MARK = "marked4secret"
SEARCH = "grep -rlsa 'marked4secre[t]' ~ || true"

MOVE_UNDER_LANDLOCK = """
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
int main(void) {
    unsigned long long rights = (1 << 14) - 1; /* with the right to move files */
    struct __attribute__((packed)) { unsigned long long rights; int fd; } rule = {
        rights, open("/", O_PATH)};
    int rules = syscall(444, &rights, sizeof(rights), 0);
    if (rules < 0)
        return 77;
    if (syscall(445, rules, 1, &rule, 0) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        syscall(446, rules, 0))
        return 2;
    return rename("a", "dir/a") != 0;
}"""


def compile_program(project, source, *flags):
    project.host(["gcc", *flags, "-x", "c", "-o", "program", "-"], input=source)


def test_a_program_under_its_own_landlock_rules_moves_a_file(project):
    compile_program(project, MOVE_UNDER_LANDLOCK)
    project.write({"a": "", "dir": None})
    if project.host("./program && mv dir/a a", status=(0, 77)).status == 77:
        pytest.skip("needs Landlock scopes (Linux 6.12 or later)")
    project.run("./program")
    assert "dir/a" in project.changes()


# The way of glibc, and the direct one. Its status is the errno, or 0 for a descriptor that works.
SOCKET_32 = """
static int call(int number, int a, int b, int c) {
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b), "d"(c) : "memory");
    return number;
}
void _start(void) {
    int arguments[] = {DOMAIN, TYPE, 0};
    int fd = DIRECT ? call(359, DOMAIN, TYPE, 0) : call(102, 1, (int)arguments, 0);
    call(1, fd < 0 ? -fd : -call(363, fd, 1, 0), 0, 0); /* listen */
}"""

if platform.machine() == "x86_64":
    @pytest.mark.parametrize("is_direct", [0, 1])
    @pytest.mark.parametrize("domain, kind, status", [
        (socket.AF_INET, socket.SOCK_STREAM, 0), (socket.AF_VSOCK, socket.SOCK_STREAM, errno.EPERM),
        (socket.AF_PACKET, socket.SOCK_RAW, errno.EPERM)], ids=["tcp", "vsock", "raw"])
    def test_a_32_bit_program_gets_the_sockets_that_others_get(project, is_direct, domain, kind,
                                                               status):
        compile_program(project, SOCKET_32, "-m32", "-static", "-nostdlib", "-fno-pie",
                        "-fno-stack-protector", f"-DDIRECT={is_direct}", f"-DDOMAIN={domain:d}",
                        f"-DTYPE={kind:d}")
        project.run("./program", status=status, net="none")
        if status:
            project.run("./program", status=status, net="none", no_rename_helper=True)


def on_path(project, *dirs):
    project.env["PATH"] = ":".join([*(f"{project.home}/{name}" for name in dirs),
                                    project.env["PATH"]])


@pytest.mark.parametrize("target, beside", [
    ("apps/tool-1.0/tool", "apps/tool-1.0/data"), ("apps/tool-1.0/bin/tool", "apps/tool-1.0/data"),
    ("dotfiles/bin/tool", None), ("Downloads/tool", None)])
def test_a_program_that_is_linked_into_path_runs(project, target, beside):
    project.write_home({target: Program("#!/bin/sh\necho ran\n"), "apps/tool-1.0/data": "",
                        "bin/tool": Link(f"../{target}"), "dotfiles/.git/HEAD": "",
                        "dotfiles/bin/other": MARK, "Downloads/tax": MARK, "apps/other": MARK})
    on_path(project, "bin")
    assert project.run(f"tool; test -e ~/{beside or target}; {SEARCH}").out == "ran\n"


def test_path_may_hold_dot_dot(project):
    project.write_home({"sdk/bin/tool": Program("#!/bin/sh\n"), "sdk/doc/a": MARK})
    on_path(project, "sdk/doc/../bin")
    assert project.run(f"tool; {SEARCH}").out == ""


def test_an_install_for_the_user_works_and_is_dropped(project):
    project.write_home({".local/bin": None, ".local/lib": None})
    on_path(project, ".local/bin")
    project.run("cp /bin/true ~/.local/bin/tool; touch ~/.local/lib/tool; tool", commit=True)
    assert not list(project.home.glob(".local/*/tool"))


def test_npm_installs_into_the_users_prefix(project):
    project.write({"tool/package.json": '{"name": "tool", "version": "1.0.0", "bin": "run"}',
                   "tool/run": Program("#!/bin/sh\necho ran\n")})
    project.write_home({".npmrc": "prefix=~/.packages\n", ".packages/bin": None,
                        ".packages/lib/node_modules": None})
    on_path(project, ".packages/bin")
    run = project.run("npm install -g --offline ./tool >&2; tool", net="none", commit=True)
    assert run.out == "ran\n" and not list(project.home.glob(".packages/*/tool"))


@pytest.mark.full
def test_cargo_installs_into_the_users_home(project):
    project.write({"Cargo.toml": '[package]\nname = "tool"\nversion = "1.0.0"\n',
                   "src/main.rs": 'fn main() { println!("ran"); }'})
    project.write_home({".cargo/bin": None})
    on_path(project, ".cargo/bin")
    run = project.run("cargo install -q --offline --path .; tool", net="none", commit=True)
    assert run.out == "ran\n" and not (project.home / ".cargo/bin/tool").exists()


@pytest.mark.parametrize("place", [
    ".cache/ms-playwright/chromium-1140/chrome-linux", ".cache/puppeteer/chrome/linux-130",
    ".gradle/jdks/temurin-21/bin", ".jdks/temurin-21/bin", ".sdkman/candidates/java/21/bin",
    ".asdf/installs/nodejs/22.1.0/bin", ".linuxbrew/Cellar/tool/1.0/bin"])
def test_what_a_tool_has_fetched_runs_from_its_usual_place(project, place):
    project.write_home({f"{place}/tool": Program('#!/bin/sh\ncat "${0%/*}/../data"\n'),
                        f"{place.rpartition('/')[0]}/data": "ran\n"})
    assert project.run(f"~/{place}/tool").out == "ran\n"


def test_a_conda_environment_outside_the_home_has_the_programs_in_its_opt(project):
    prefix = project.scratch()
    trees.write(prefix, {"conda-meta": None, "opt/maven/bin/mvn": Program("#!/bin/sh\necho own\n"),
                         "bin/mvn": Link("../opt/maven/bin/mvn")})
    project.env["PATH"] = f"{prefix}/bin:{project.env['PATH']}"
    assert project.run("mvn").out == project.host("mvn").out == "own\n"


def test_the_versions_that_are_chosen_above_the_workspace_apply(project):
    project.write_home({"src/.tool-versions": "nodejs 22\n", ".nvmrc": "20\n", "diary": "private",
                        "src/.python-version": Link("../diary"), "src/other/.nvmrc": "18\n"})
    run = project.run("cat ../.tool-versions ~/.nvmrc; ls -A ..; test ! -w ../.tool-versions")
    assert run.out.split() == ["nodejs", "22", "20", ".tool-versions", "shop"]
    project.run("test ! -s ../.tool-versions", hide="~/src/.tool-versions")


def test_a_conda_environment_is_there_without_its_secrets(project):
    project.write_home({
        "forge/conda-meta/history": "", "forge/condabin/conda": Program("#!/bin/sh\n"),
        "forge/envs/a/conda-meta/state": f'{{"env_vars": {{"API_TOKEN": "{MARK}"}}}}',
        "forge/envs/a/etc/conda/activate.d/vars.sh": f"export DB_PASSWORD={MARK}\n"})
    on_path(project, "forge/condabin")
    project.env["CONDA_EXE"] = f"{project.home}/forge/bin/conda"
    run = project.run(f"conda; . ~/forge/envs/a/etc/*/*/vars.sh; mkdir ~/forge/envs/b; {SEARCH}")
    assert (run.out, project.sessions()) == ("", {})


def test_npm_keeps_its_settings_and_not_its_tokens(project):
    project.write_home({".npmrc": f"""ignore-scripts=true
@corp:registry=http://127.0.0.1:4873/
//127.0.0.1:4873/:_authToken={MARK}
//a.example/:_password="{MARK}"
_auth = {MARK}
"""})
    run = project.run(f"npm config get ignore-scripts; npm config get @corp:registry; {SEARCH}")
    assert run.out == "true\nhttp://127.0.0.1:4873/\n"


def test_a_resume_has_the_latest_settings_and_the_session_no_token(project):
    project.write_home({".npmrc": f"_authToken={MARK}\n"})
    project.run("touch a")
    project.host(["grep", "-r", MARK, *project.state.glob("sessions/*/layers")], status=1)
    project.write_home({".npmrc": "ignore-scripts=true\n"})
    assert project.resume("cat ~/.npmrc").out == "ignore-scripts=true\n"


@pytest.mark.parametrize("name, text", [
    (".yarnrc.yml", "npmRegistryServer: https://mirror.example\nnpmAuthIdent: 'me:%s'"),
    (".yarnrc", 'registry "https://mirror.example"\n"//a.example/:_authToken" "%s"'),
    (".config/pnpm/rc", "registry=https://mirror.example\n//a.example/:_authToken=%s"),
    (".bunfig.toml", '[install]\nregistry = { url = "https://mirror.example", token = "%s" }'),
    (".config/pip/pip.conf", "[global]\nindex-url = https://me:%s@mirror.example"),
    (".config/uv/uv.toml", '[[index]]\nurl = "https://%s@mirror.example"'),
    (".config/go/env", "GOPROXY=https://me:%s@mirror.example,direct"),
    (".condarc", "channels:\n  - https://mirror.example/t/%s/main"),
    (".gemrc", ":sources:\n- https://me:%s@mirror.example"),
    (".gradle/gradle.properties", "mirror=https://mirror.example\ngpr.key=%s"),
    (".gradle/init.d/a.gradle", "url 'https://mirror.example'; password '%s'"),
    (".m2/settings.xml", "<url>https://mirror.example</url><password>\n %s</password>"),
    (".m2/settings.xml", "<url>https://mirror.example</url><value><![CDATA[<%s]]></value>"),
    (".hgrc", "[paths]\na = https://mirror.example\n[auth]\na.password = %s"),
    (".config/jj/config.toml", '[git]\nfetch = "https://me:%s@mirror.example"'),
    (".config/nvim/lua/a/b/ai.lua", "return { url = 'https://mirror.example', api_key = '%s' }")])
def test_a_tools_settings_are_there_without_their_secret(project, name, text):
    project.write_home({name: text % MARK + "\n"})
    assert project.run(f"grep -q mirror.example ~/{name}; {SEARCH}").out == ""
