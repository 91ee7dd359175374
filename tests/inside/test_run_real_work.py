"""Package managers, builds, a database and a server do inside what they do outside.

The packages are made here, so nothing needs the network.
"""
import io
import json
import shutil
import socket
import sqlite3
import tarfile
import urllib.request
import zipfile
from contextlib import closing

import pytest

from harness import trees
from harness.places import SOURCE, TOOLS, in_namespace
from harness.processes import wait_until
from harness.project import command_words

SLOW = {"timeout": 900}


def offline(project, script):
    """Runs a script on the host's files, with no network."""
    return project.host([*in_namespace("--net", ":"), *command_words(script)], **SLOW).out


def assert_same_as_direct(project, script, differing=lambda name: False):
    """Tools write their paths into files, so both runs are in the same place, from the same start.

    The files for which differing is true need only be there. Gives the script's output.
    """
    def tree():
        return {name: node._replace(data=None) if differing(name) else node
                for name, node in project.tree().items()}

    before, start = project.tree(), project.scratch() / "home"
    trees.copy(project.home, start)
    direct = offline(project, script)
    expected = tree()
    shutil.rmtree(project.home)
    trees.copy(start, project.home)

    inside = project.ephemeral("--net", "none", "--", *command_words(script), **SLOW)
    assert inside.out == direct
    assert project.tree() == before
    project.commit()
    assert tree() == expected
    return inside.out


def npm_package(name, version):
    files = {"package.json": json.dumps({"name": name, "version": version, "bin": "cli.js"}),
             "cli.js": f"#!/usr/bin/env node\nconsole.log(require('./lib/v{version}'))",
             f"lib/v{version}.js": f"module.exports = '{name} {version}'"}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


@pytest.fixture
def node_project(project):
    project.git_init({
        ".gitignore": "node_modules\n",
        ".npmrc": "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n",
        "package.json": json.dumps({"name": "shop", "dependencies": {
            name: f"file:vendor/{name}-1.0.0.tgz" for name in ("cart", "till")}}),
        **{f"vendor/{name}-{version}.tgz": npm_package(name, version)
           for name in ("cart", "till") for version in ("1.0.0", "2.0.0")}})
    return project


@pytest.mark.parametrize("command, version", [
    pytest.param("ci", "1.0.0", marks=pytest.mark.full),
    ("install ./vendor/cart-2.0.0.tgz", "2.0.0")], ids=["ci", "upgrade"])
def test_npm(node_project, command, version):
    offline(node_project, "npm install")
    node_project.write({"node_modules/cart/stray": ""})
    script = f"npm {command} >&2; node_modules/.bin/cart"
    assert assert_same_as_direct(node_project, script) == f"cart {version}\n"
    assert node_project.host("node_modules/.bin/cart").out == f"cart {version}\n"


@pytest.mark.full
@pytest.mark.parametrize("installed", [False, True], ids=["install", "upgrade"])
def test_pnpm(node_project, installed):
    if not (TOOLS / "pnpm/bin/pnpm").exists():
        pytest.skip("needs pnpm, which tests/run --full installs")
    node_project.env["PATH"] += f":{TOOLS}/pnpm/bin"
    if installed:
        offline(node_project, "pnpm install")
    out = assert_same_as_direct(
        node_project, "pnpm add ./vendor/cart-2.0.0.tgz >&2; node_modules/.bin/cart",
        differing=lambda name: name == "node_modules/.modules.yaml")
    assert out == "cart 2.0.0\n"
    offline(node_project, "pnpm add ./vendor/till-2.0.0.tgz")
    assert offline(node_project, "pnpm exec cart; pnpm exec till") == "cart 2.0.0\ntill 2.0.0\n"


@pytest.mark.full
def test_cargo_rebuilds_and_the_host_finds_the_build_fresh(project):
    project.git_init({
        ".gitignore": "target\n",
        "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\n'
                      '[dependencies]\ncart = { path = "cart" }\n',
        "src/main.rs": 'extern crate cart; fn main() { println!("{}", cart::total()); }',
        "cart/Cargo.toml": '[package]\nname = "cart"\nversion = "1.0.0"\n',
        "cart/src/lib.rs": "pub fn total() -> u32 { 1 }"})
    project.host("cargo build --offline", **SLOW)
    script = "sed -i 's/{ 1 }/{ 2 }/' cart/src/lib.rs; cargo run --offline"
    assert project.run(script, commit=True, net="none").out == "2\n"
    assert project.host("target/debug/shop; cargo run --offline").out == "2\n2\n"

    def lasting(tree):
        """The names of rustc's incremental state are random."""
        return {name: node.data if not name.startswith("target") else node.mode
                for name, node in tree.items()
                if "incremental/" not in name and not name.endswith(".o")}
    assert lasting(project.tree()) == lasting(project.tree_after_direct_run())


def write_wheel(project, version):
    info = f"cart-{version}.dist-info"
    files = {"cart/__init__.py": f"def main(): print('cart {version}')",
             f"cart/only_in_{version}.py": "",
             f"{info}/METADATA": f"Metadata-Version: 2.1\nName: cart\nVersion: {version}\n",
             f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
             f"{info}/entry_points.txt": "[console_scripts]\ncart = cart:main\n"}
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(project.workspace / f"cart-{version}-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)


@pytest.mark.full
@pytest.mark.parametrize("installed", [False, True], ids=["new", "upgrade"])
def test_a_venv_with_a_wheel(project, installed):
    write_wheel(project, 1)
    write_wheel(project, 2)
    project.git_init({".gitignore": ".venv\n"})
    create = "python3 -m venv .venv; "
    install = ". .venv/bin/activate; pip install -q --no-index cart-{}-*.whl; cart"
    if installed:
        offline(project, create + install.format(1))
    out = assert_same_as_direct(project, ("" if installed else create) + install.format(2),
                                differing=lambda name: name.endswith(".pyc"))
    assert out == project.host(".venv/bin/cart").out == "cart 2\n"


@pytest.mark.full
def test_the_build_of_ephemeral(project):
    for name in ("src", "hooks", "tests", "contrib", "docs"):
        shutil.copytree(SOURCE / name, project.workspace / name,
                        ignore=shutil.ignore_patterns("*.o", ".deps", ".dirstamp"))
    project.git_init({name: (SOURCE / name).read_bytes()
                      for name in ("configure.ac", "Makefile.am", "README", ".gitignore")})
    assert_same_as_direct(
        project, "autoreconf -i; ./configure -q CFLAGS=-O0; make -s -j2 >&2; ./ephemeral --version",
        differing=lambda name: name == "config.log" or name.startswith("autom4te.cache/"))
    project.program = project.workspace / "ephemeral"
    project.run("echo built >proof", commit=True)
    assert project.read("proof") == "built\n"


WRITE_ORDERS = """
import os, sqlite3, subprocess, sys
db = sqlite3.connect("shop.db", isolation_level=None)
db.execute("pragma journal_mode=wal")
db.execute("create table if not exists orders(n)")
db.executemany("insert into orders values (?)", [(n,) for n in range(100)])
count = "print(*sqlite3.connect('shop.db').execute('select count(*) from orders').fetchone())"
subprocess.run([sys.executable, "-c", "import sqlite3; " + count], check=True)
if sys.argv[1] == "crash":
    os._exit(0)
db.close()
"""


@pytest.mark.parametrize("on_host, inside", [("close", "crash"), ("crash", "close"),
                                             ("crash", "crash")])
def test_sqlite_in_wal_mode(project, on_host, inside):
    project.write({"orders.py": WRITE_ORDERS})
    project.host(["python3", "orders.py", on_host])
    out = assert_same_as_direct(project, f"python3 orders.py {inside}",
                                differing=lambda name: name.endswith(("-wal", "-shm")))
    assert out == "200\n"
    with closing(sqlite3.connect(project.workspace / "shop.db")) as db:
        assert db.execute("pragma integrity_check").fetchall() == [("ok",)]
        assert db.execute("select count(*) from orders").fetchall() == [(200,)]


SERVE = """
import http.server as http, threading
server = http.HTTPServer(("127.0.0.1", 0), http.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever).start()
print(server.server_port, flush=True)
"""


def test_the_host_reaches_a_dev_server_which_ends_with_the_run(project):
    project.write({"index.html": "host", "serve.py": SERVE})
    script = "printf session >index.html; { python3 serve.py & } | head -1; pause"
    with project.running(script) as run:
        port = int(run.out)
        # A port is published a moment after the listen.
        wait_until(lambda: json.loads(project.verb("list", json=True).out)[0].get("published"))
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with browser.open(f"http://127.0.0.1:{port}/") as page:
            assert page.read() == b"session"
    assert project.read("index.html") == "host"
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
