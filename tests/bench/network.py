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
TOKEN = "ghp_Made0Up1For2The3Bench4Only5abcdefXYZ"
REGISTRY = "http://127.0.0.1:8000"

SERVER = f"""
import base64, http.server, os, ssl, sys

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
        block = base64.b64encode(os.urandom(3 << 18))
        for _ in range({DOWNLOAD_MIB}):
            self.wfile.write(block)

http.server.ThreadingHTTPServer.request_queue_size = 128
server = http.server.ThreadingHTTPServer(("", 8000), Handler)
if sys.argv[1:]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[1])
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(flush=True)
server.serve_forever()
"""


@contextmanager
def serving(files: Path, *certificate: Path) -> Iterator[list[str]]:
    """Gives the start of an argv that enters the server's network."""
    setup = f"ip link set lo up; ip route add local {PUBLIC} dev lo"
    with subprocess.Popen([*in_namespace("--net", setup), PYTHON, "-I", "-c", SERVER, *certificate],
                          cwd=files, stdout=subprocess.PIPE) as server:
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


def secret(scenes: Scenes) -> Iterator[str]:
    scene = scenes.shared(0)
    certificate = scene.home / "server.pem"
    scene.output("sh", "-c", "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                 f'-subj /CN=bench -addext subjectAltName=IP:{PUBLIC} -keyout "$0" -out "$0" 2>&1',
                 certificate)
    ephemeral = ["env", f"SSL_CERT_FILE={certificate}", f"TOKEN={TOKEN}", EPHEMERAL, "--discard"]
    flag = ["--secret", f"TOKEN@{PUBLIC}:8000"]

    def fetch(enter: list[str], *flags: str) -> float:
        size, first, last = scene.output(
            *enter, *ephemeral, *flags, "curl", "-fsS", "-o", "/dev/null", "-w",
            "%{size_download} %{time_starttransfer} %{time_total}",
            f"https://{PUBLIC}:8000/download").split()
        require(int(size) == DOWNLOAD_MIB << 20, "the download was cut short")
        return float(last) - float(first)

    with serving(scene.workspace, certificate) as enter:
        ours, theirs = (DOWNLOAD_MIB / seconds for seconds in medians(
            7, lambda: fetch(enter, *flag), lambda: fetch(enter, "--net", "host")))
    yield line("a stream over TLS through `--secret`", f"{ours:,.0f} MiB/s", "`--net host`",
               f"{theirs:,.0f} MiB/s", ours / theirs, target="at least 0.5x",
               holds=ours >= theirs / 2)
    ours, theirs = medians(51, lambda: scene.seconds(*ephemeral, *flag, "true"),
                           lambda: scene.seconds(*ephemeral, "true"))
    yield line("the start with `--secret`", duration(ours), "without", duration(theirs),
               ours / theirs, target="at most 20 ms more", holds=ours - theirs <= 0.02)


def pack(name: str, files: dict[str, bytes]) -> bytes:
    manifest = json.dumps({"name": name, "version": "1.0.0"}).encode()
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        for path, text in {"package.json": manifest, **files}.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    return packed.getvalue()


def small_files(name: str) -> dict[str, bytes]:
    return {f"file{i}.js": f"exports.value = '{name} {i}';\n".encode() * 40 for i in range(10)}


def publish_packages(scene: Scene, registry: Path, packages: dict[str, dict[str, bytes]]) -> None:
    wanted = dict.fromkeys(packages, "1.0.0")
    locked: dict[str, object] = {"": {"dependencies": wanted}}
    for name, files in packages.items():
        packed = pack(name, files)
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
    names = [f"package-{i}" for i in range(PACKAGES)]
    publish_packages(scene, registry, {name: small_files(name) for name in names})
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
