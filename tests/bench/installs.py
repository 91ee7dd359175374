"""The processor time of `npm ci`, in a project of the size of express with its tools."""
import random
from pathlib import Path
from typing import Iterator

from .bwrap import Bwrap
from .measure import compare, floor_line, medians, require
from .network import REGISTRY, publish_packages, serving
from .scene import EPHEMERAL, PYTHON, Scene, Scenes, Word

# Together some 6,500 files, 1,000 directories and 50 MB. Most packages are small.
PACKAGES = 400
FILE_COUNTS = (4, 4, 5, 5, 5, 6, 7, 8, 10, 12, 4, 4, 5, 5, 6, 6, 8, 16, 40, 165)
FILE_SIZES = (300, 600, 900, 1100, 1500, 2500, 4000, 6000, 12_000, 48_000)
NPM_CI = ("npm", "ci", "--silent", "--no-audit", "--no-update-notifier", "--fetch-retries", "0",
          "--globalconfig", "/dev/null", "--registry", REGISTRY)

# It adopts the processes that outlive their parents, so that their time counts too.
PROCESSOR_TIME = """
import ctypes, os, resource, subprocess, sys
PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
ANY_KIND = 0x40000000
try:
    while True:
        os.waitpid(-1, ANY_KIND)
except ChildProcessError:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(used.ru_utime + used.ru_stime)
sys.exit(status)
"""


def draw_files(count: int, source: bytes, chance: random.Random) -> dict[str, bytes]:
    """All but package.json."""
    files = {}
    for i in range(count - 1):
        size, at = chance.choice(FILE_SIZES), chance.randrange(len(source) // 2)
        files[f"file{i}.js" if i < 4 else f"lib{i // 10}/file{i}.js"] = source[at:at + size]
    return files


def publish(scene: Scene, registry: Path) -> None:
    chance = random.Random(1)
    source = "".join(f"exports.v{chance.randrange(999)} = require('./file{i % 97}').call({i});\n"
                     for i in range(20_000)).encode()
    publish_packages(scene, registry, {
        f"package-{i}": draw_files(FILE_COUNTS[i % len(FILE_COUNTS)], source, chance)
        for i in range(PACKAGES)})


def processor_time(scenes: Scenes) -> Iterator[str]:
    scene = scenes.new(200)
    registry = scene.home / "registry"
    registry.mkdir()
    publish(scene, registry)
    bwrap = Bwrap(scene)
    aside = scene.home / "aside"
    aside.mkdir()
    last = f"node_modules/package-{PACKAGES - 1}/package.json"
    checked = ("sh", "-c", f'"$@" && test -e {last}', "sh", *NPM_CI)

    def used(*argv: Word) -> float:
        scene.sync()
        return float(scene.output(*enter, PYTHON, "-I", "-S", "-c", PROCESSOR_TIME, *argv))

    def outside() -> float:
        """Nothing is deleted between the rounds, since that makes the next files slow to make."""
        seconds = used(*checked)
        for made in (scene.workspace / "node_modules", scene.home / ".npm"):
            made.rename(aside / str(len(list(aside.iterdir()))))
        (scene.home / ".npm").mkdir()
        return seconds

    with serving(registry) as enter:
        ours, theirs, floor = medians(
            7, lambda: used(EPHEMERAL, "--env", f"npm_config_registry={REGISTRY}", *checked),
            outside, lambda: used(*bwrap.command(*checked)))
    require(not (scene.workspace / "node_modules").exists(), "an install reached the host")
    yield compare(f"`npm ci` of {PACKAGES} packages and 6,500 files, processor time", ours,
                  "outside", theirs, 1.05)
    yield floor_line("the same in bwrap's overlays", floor, "outside", theirs)
