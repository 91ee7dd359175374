"""Real programs, which are told nothing of the proxy but what the sandbox tells them."""
import json
import os
import sys

import pytest

from harness import trees
from harness.internet import PUBLIC, Internet

# Runs each command that it is given with sh, for anybody.
SSH_SERVER = """
import asyncio, asyncssh, subprocess, sys

class Open(asyncssh.SSHServer):
    def begin_auth(self, username):
        return False

async def run(process):
    child = await asyncio.create_subprocess_shell(process.command, stdin=-1, stdout=-1)
    await process.redirect(stdin=child.stdin)
    while data := await child.stdout.read(65536):
        process.stdout.write(data)
    process.exit(await child.wait())

async def main():
    await asyncssh.listen(sys.argv[1], 2222, server_factory=Open, process_factory=run,
                          server_host_keys=[asyncssh.generate_private_key("ssh-ed25519")],
                          encoding=None, gss_host=None)
    print("<paused>", flush=True)
    await asyncio.Future()

asyncio.run(main())
"""


@pytest.fixture
def internet(project):
    return project.owning(Internet(project))


@pytest.fixture
def site(project, internet):
    """A directory that is served on 80 and 443, with an authority that only the variables name."""
    files, authority = project.scratch(), internet.certificate()
    trees.write(files, {"page": "hello\n"})
    internet.website(files)
    internet.website(files, 443, certificate=authority)
    project.env.update(dict.fromkeys(
        ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"],
        str(authority)))
    return files


def make_repository(project, path):
    project.host(f"git init -q {path}; cd {path}; echo text >file; git add file; "
                 "git commit -qm First; git update-server-info")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_curl(project, site, scheme):
    (project.workspace / "big").write_bytes(os.urandom(3 << 20))
    result = project.run(f"""
        curl -fsS {scheme}://shop.example/page {scheme}://api.shop.example/page
        curl -fsS --data-binary @big {scheme}://shop.example/ | cmp - big
        curl -fsS -X POST -T - {scheme}://shop.example/x <big | cmp - big
        curl -fsS {scheme}://shop.example/page {scheme}://other.example/page || echo refused
        """, allow_host=["shop.example", "*.shop.example"])
    assert result.out == "hello\n" * 3 + "refused\n" and "403" in result.err


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_git(project, site, scheme):
    make_repository(project, site / "repo")
    out = project.run(f"git clone -q {scheme}://shop.example/repo/.git copy; cat copy/file",
                      allow_host="shop.example", discard=True).out
    assert out == "text\n"


def test_python(project, site):
    script = """
from urllib.request import urlopen
for url in "http://shop.example/page", "https://shop.example/page", "https://other.example/":
    try:
        print(urlopen(url).read().decode(), end="")
    except OSError as error:
        print(error)
"""
    out = project.run([sys.executable, "-c", script], allow_host="shop.example").out
    assert out.startswith("hello\nhello\n") and "403 Denied by ephemeral" in out


def test_npm(project, site):
    manifest = {"name": "greet", "version": "1.0.0"}
    tarball = {"dist": {"tarball": "https://registry.npmjs.org/greet.tgz"}}
    trees.write(site, {"package/package.json": json.dumps(manifest),
                       "package/index.js": "console.log('hello')",
                       "greet": json.dumps({"name": "greet", "dist-tags": {"latest": "1.0.0"},
                                            "versions": {"1.0.0": manifest | tarball}})})
    project.host(["tar", "-C", site, "-czf", site / "greet.tgz", "package"])
    project.write({"package.json": "{}"})
    result = project.run("npm install -s --fetch-retries 0 --no-audit --no-update-notifier "
                         "--globalconfig /dev/null "
                         "--registry https://registry.npmjs.org greet; node -r greet -e ''",
                         allow_host="@npm", discard=True)
    assert result.out == "hello\n" and "reached   registry.npmjs.org:443" in result.err


def test_ssh_and_git_over_it(project, internet):
    repository = project.scratch()
    make_repository(project, repository)
    project.background(*internet.enter, sys.executable, "-c", SSH_SERVER, PUBLIC).await_pause()
    result = project.run(f"""
        mkdir -p ~/.ssh; printf 'StrictHostKeyChecking no\\nPort 2222\\n' >~/.ssh/config
        echo hello | ssh shop.example tr a-z A-Z
        git clone -q shop.example:{repository} copy; cat copy/file
        ssh other.example true || echo $?""", allow_host="shop.example:2222", discard=True)
    assert result.out == "HELLO\ntext\n255\n"
    assert "--allow-host other.example:2222 would admit it" in result.err


def test_a_sandbox_inside_goes_out_through_the_outer_ones_proxy(project, site):
    out = project.run("""
        mkdir -p /tmp/inner; cd /tmp/inner
        ephemeral --state-dir ~/inner --discard --net public sh -c '
            curl -fsS https://shop.example/page; curl -fs https://other.example/page || echo no'
        """, allow_host="shop.example").out
    assert out == "hello\nno\n"
