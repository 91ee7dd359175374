"""The rows about the default network, each against --net host. The servers are the benchmark's own,
in a network namespace that has nothing else."""
import base64
import hashlib
import io
import json
import subprocess
import tarfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from harness.places import in_namespace

from .measure import compare, duration, line, medians, require
from .scene import EPHEMERAL, PYTHON, Scene, Scenes

PUBLIC = "44.44.44.1"
DOWNLOAD_MIB = 1024
PACKAGES = 300
REGISTRY = "http://127.0.0.1:8000"

SERVER = f"""
import http.server, sys

class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path != "/download":
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Length", {DOWNLOAD_MIB} << 20)
        self.end_headers()
        block = bytes(1 << 20)
        for _ in range({DOWNLOAD_MIB}):
            self.wfile.write(block)

http.server.ThreadingHTTPServer.request_queue_size = 128
server = http.server.ThreadingHTTPServer(("", 8000), Handler)
print(flush=True)
server.serve_forever()
"""


@contextmanager
def serving(files: Path) -> Iterator[list[str]]:
    """Gives the start of an argv that enters the server's network."""
    setup = f"ip link set lo up; ip route add local {PUBLIC} dev lo"
    with subprocess.Popen([*in_namespace("--net", setup), PYTHON, "-I", "-c", SERVER], cwd=files,
                          stdout=subprocess.PIPE) as server:
        try:
            require(server.stdout and server.stdout.readline(), "the server did not start")
            yield ["nsenter", f"--target={server.pid}", "--user", "--net", "--preserve-credentials"]
        finally:
            server.kill()


def start(scenes: Scenes) -> Iterator[str]:
    scene = scenes.shared(0)
    ours, theirs = medians(201, lambda: scene.seconds(EPHEMERAL, "--discard", "true"),
                           lambda: scene.seconds(EPHEMERAL, "--discard", "--net", "host", "true"))
    yield line("the start with the default network", duration(ours), "`--net host`",
               duration(theirs), ours / theirs, target="at most 3 ms more",
               holds=ours - theirs <= 0.003)


def download(scenes: Scenes) -> Iterator[str]:
    scene = scenes.shared(0)

    def fetch(enter: list[str], net: str) -> float:
        size, seconds = scene.output(
            *enter, EPHEMERAL, "--discard", "--net", net, "curl", "-fsS", "-o", "/dev/null", "-w",
            "%{size_download} %{time_total}", f"http://{PUBLIC}:8000/download").split()
        require(int(size) == DOWNLOAD_MIB << 20, "the download was cut short")
        return float(seconds)

    with serving(scene.workspace) as enter:
        ours, theirs = (DOWNLOAD_MIB / seconds for seconds in medians(
            7, lambda: fetch(enter, "public"), lambda: fetch(enter, "host")))
    yield line("a download from a public address", f"{ours:,.0f} MiB/s", "`--net host`",
               f"{theirs:,.0f} MiB/s", ours / theirs, target="at least 0.5x",
               holds=ours >= theirs / 2)


def pack(name: str) -> bytes:
    files = {f"file{i}.js": f"exports.value = '{name} {i}';\n" * 40 for i in range(10)}
    files["package.json"] = json.dumps({"name": name, "version": "1.0.0"})
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def publish_packages(scene: Scene, registry: Path) -> None:
    wanted = {f"package-{i}": "1.0.0" for i in range(PACKAGES)}
    locked: dict[str, object] = {"": {"dependencies": wanted}}
    for name in wanted:
        packed = pack(name)
        (registry / f"{name}.tgz").write_bytes(packed)
        locked[f"node_modules/{name}"] = {
            "version": "1.0.0", "resolved": f"{REGISTRY}/{name}.tgz",
            "integrity": "sha512-" + base64.b64encode(hashlib.sha512(packed).digest()).decode()}
    (scene.workspace / "package.json").write_text(json.dumps({"dependencies": wanted}))
    (scene.workspace / "package-lock.json").write_text(
        json.dumps({"lockfileVersion": 3, "packages": locked}))


def npm_ci(scenes: Scenes) -> Iterator[str]:
    scene = scenes.new()
    registry = scene.home / "registry"
    registry.mkdir()
    publish_packages(scene, registry)
    script = ('began=$(date +%s.%N); npm ci --silent --no-audit --no-update-notifier '
              '--fetch-retries 0 --globalconfig /dev/null && '
              'echo $began $(date +%s.%N) $(ls node_modules | wc -l)')

    def install(enter: list[str], net: str) -> float:
        began, ended, count = scene.output(
            *enter, EPHEMERAL, "--discard", "--net", net, "--env",
            f"npm_config_registry={REGISTRY}", "sh", "-c", script).split()
        require(int(count) == PACKAGES, "not every package was installed")
        scene.rest()
        return float(ended) - float(began)

    with serving(registry) as enter:
        ours, theirs = medians(7, lambda: install(enter, "public"), lambda: install(enter, "host"))
    yield compare(f"`npm ci` of {PACKAGES} packages from a local registry", ours, "`--net host`",
                  theirs, 1.1)
