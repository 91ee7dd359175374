"""Real programs, with no setting but what the sandbox gives them."""
import json
import os
import re
import sys

import pytest

from harness import trees
from harness.internet import (LOOPBACK, OWN, OWN_6, PRIVATE, PRIVATE_6, PUBLIC, PUBLIC_6,
                              Internet, read_head)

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
    assert re.search(r"denied +other.example:2222 +--allow-host other.example:2222", result.err)


def test_a_sandbox_inside_goes_out_through_the_outer_ones_proxy(project, site):
    out = project.run("""
        mkdir -p /tmp/inner; cd /tmp/inner
        ephemeral --state-dir ~/inner --discard --net public sh -c '
            curl -fsS https://shop.example/page; curl -fs https://other.example/page || echo no'
        """, allow_host="shop.example").out
    assert out == "hello\nno\n"


# With no flag

STATIC = """
#include <netdb.h>
#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
    struct addrinfo *all, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_ADDRCONFIG};
    char *host = strtok(argv[1] + strlen("http://"), strchr(argv[1], '[') ? "[]" : ":");
    if (argc != 2 || getaddrinfo(host, "8000", &hints, &all) != 0) return 1;
    for (; all; all = all->ai_next)
        if (connect(socket(all->ai_family, SOCK_STREAM, 0), all->ai_addr, all->ai_addrlen) == 0)
            return 0;
    return 1;
}"""
JAVA = """class Fetch { public static void main(String[] words) throws Exception {
    new java.net.URL(words[0]).openStream().read(); } }"""
# Each fetches "$url". The last value says whether it follows a redirect.
CLIENTS = {
    "curl": ("true", 'curl -gfsL "$url"', True),
    "git": ("true", 'git ls-remote "$url"', True),
    "python": ("true", "python3 -c 'import sys, urllib.request as r; r.urlopen(sys.argv[1])' $url",
               True),
    "node": ("true", "node -e 'fetch(process.argv[1]).then(r => r.text())' $url", True),
    "static": (f"cc -w -static -x c -o fetch - <<'END'\n{STATIC}\nEND", './fetch "$url"', False),
    "java": (f"echo '{JAVA}' >Fetch.java; javac Fetch.java", 'java Fetch "$url"', True),
}
OPEN = ["shop.example", PUBLIC, "six.example", f"[{PUBLIC_6}]"]
CLOSED = ["intranet.example", PRIVATE, f"[::ffff:{PRIVATE}]", "intranet6.example", f"[{PRIVATE_6}]",
          "self.example", OWN, f"[{OWN_6}]", "localhost", "loop.example", "[::1]",
          "[::ffff:127.0.0.1]", "0.0.0.0"]


def greet_or_redirect(client):
    """/to/HOST leads to that host."""
    path = (read_head(client).split() + [b""] * 2)[1]
    found = re.match(rb"/to/([^/]+)(.*)", path)
    status = b"302 Found\r\nLocation: http://%s:8000%s" % found.groups() if found else b"200 OK"
    client.sendall(b"HTTP/1.1 %s\r\nContent-Length: 0\r\nConnection: close\r\n\r\n" % status)


@pytest.mark.parametrize("name", [*sorted(set(CLIENTS) - {"java"}),
                                  pytest.param("java", marks=pytest.mark.full)])
def test_with_no_flag_it_reaches_the_public_host_and_no_other(project, internet, name):
    build, fetch, follows = CLIENTS[name]
    for address in PUBLIC, PUBLIC_6:
        internet.serve(8000, greet_or_redirect, address)
    visited = [internet.serve(8000, greet_or_redirect, address)
               for address in (PRIVATE, PRIVATE_6, OWN, OWN_6, LOOPBACK, "::1")]
    urls = [f"http://{host}:8000/" for host in OPEN + CLOSED]
    if follows:
        urls += [f"http://shop.example:8000/to/{host}/" for host in (PUBLIC, PRIVATE, "localhost")]
    project.host(build)
    script = f'set -f; for url in {" ".join(urls)}; do ! {fetch} >/dev/null 2>&1 || echo $url; done'
    reached = project.ephemeral("--discard", "sh", "-c", script, timeout=300).out.split()
    assert reached == urls[:len(OPEN)] + urls[len(OPEN + CLOSED):][:1]
    assert not any(visited)


def test_with_no_flag_ssh_reaches_the_public_host_and_no_other(project, internet):
    project.background(*internet.enter, sys.executable, "-c", SSH_SERVER, PUBLIC).await_pause()
    visited = [internet.serve(2222, lambda _: None, address)
               for address in (PRIVATE, PRIVATE_6, LOOPBACK)]
    hosts = f"shop.example intranet.example {PRIVATE_6} ::ffff:{PRIVATE} localhost"
    out = project.run(f"for host in {hosts}; do ssh -o StrictHostKeyChecking=no -p 2222 $host "
                      "echo hello </dev/null || echo $?; done", discard=True).out
    assert out.split() == ["hello"] + ["255"] * 4 and not any(visited)


def test_with_no_flag_a_sandbox_inside_has_the_same_network(project, site, internet):
    visited = internet.serve(80, lambda _: None, PRIVATE)
    out = project.run("""
        mkdir -p /tmp/inner; cd /tmp/inner
        ephemeral --state-dir ~/inner --discard sh -c '
            curl -fsS https://shop.example/page; curl -fs http://intranet.example/ || echo no'
        """).out
    assert out == "hello\nno\n" and not visited


@pytest.mark.full
def test_a_browser_takes_itself_for_online(project, site):
    (site / "index.html").write_text("<script>document.write('online:', navigator.onLine)</script>")
    out = project.ephemeral(
        "--discard", "chromium", "--headless", "--disable-gpu", "--no-first-run",
        "--disable-background-networking", "--disable-component-update", "--dump-dom",
        "http://shop.example/", timeout=300).out
    assert "online:true" in out
