"""Whether processor time and memory grow no faster than each thing that a user can have many of."""
import resource
import statistics
from typing import Callable, Iterator

from .measure import duration, line
from .scaling import GROWTH_LIMIT
from .scene import EDIT, EPHEMERAL, Scene, Scenes, Word, python

# Makes count of the thing, and gives the arguments of ephemeral that are measured.
Axis = Callable[[Scene, int], list[Word]]
START: list[Word] = ["--quiet", "--discard"]


def files(count: int) -> list[Word]:
    return [f"src/m{i // 10000:02}/d{i // 100 % 100:02}/file{i % 100:02}.c" for i in range(count)]


def add_refs(prefix: str, count: int) -> str:
    return f'seq {count} | sed "s,.*,$(git rev-parse HEAD) {prefix}&," >>.git/packed-refs'


def refs(scene: Scene, count: int) -> list[Word]:
    scene.output("sh", "-ec", add_refs("refs/tags/old", 5 * count))
    scene.keep("sh", "-ec", add_refs("refs/tags/new", count))
    return ["status"]


def paths(*verb: Word) -> Axis:
    def axis(scene: Scene, count: int) -> list[Word]:
        scene.keep(*python(EDIT, count))
        return [*verb, "--", *files(count)]
    return axis


def rules(key: str) -> Axis:
    def axis(scene: Scene, count: int) -> list[Word]:
        configure(scene, "".join(f"{key} = {scene.workspace}/{name}\n" for name in files(count)))
        return [*START, "true"]
    return axis


def configure(scene: Scene, text: str) -> None:
    (scene.home / ".config/ephemeral").mkdir(parents=True)
    (scene.home / ".config/ephemeral/config").write_text(text)


def hosts(scene: Scene, count: int) -> list[Word]:
    configure(scene, "".join(f"allow-host = host{i}.example\n" for i in range(count)))
    return [*START, "true"]


def variables(scene: Scene, count: int) -> list[Word]:
    (scene.home / "many.env").write_text("".join(f"NAME_{i}=value\n" for i in range(count)))
    return [*START, "--env-file", scene.home / "many.env", "true"]


def remotes(scene: Scene, count: int) -> list[Word]:
    with open(scene.workspace / ".git/config", "a") as config:
        for i in range(count):
            config.write(f'[remote "r{i}"]\nurl = https://host{i}.example/shop\n'
                         f"fetch = +refs/heads/*:refs/remotes/r{i}/*\n")
    scene.output("sh", "-ec", f'seq 0 {count - 1} | sed "s,.*,$(git rev-parse HEAD) '
                 'refs/remotes/r&/main," >>.git/packed-refs')
    return ["--quiet", "--keep", "git", "commit", "-q", "--allow-empty", "-m", "work"]


def both_sides(scene: Scene, count: int) -> list[Word]:
    names = files(count)
    scene.keep("sh", "-ec", 'sed -i \'$s/^/session /\' "$@"; git switch -qc x; git commit -qam x',
               "sh", *names)
    scene.output("sh", "-ec", "sed -i '1s/^/host /' \"$@\"; git commit -qam host", "sh", *names)
    return ["status"]


def project_lines(scene: Scene, count: int) -> list[Word]:
    (scene.workspace / ".ephemeral.conf").write_text(
        "".join(f"hide = {i}/{'a/' * 100}b\n" for i in range(count)))
    return [*START, "true"]


# What is measured, the smaller count, and whether the workspace needs as many files.
AXES: list[tuple[str, int, bool, Axis]] = [
    ("`status` of {:,} new refs, beside five times as many", 1000, False, refs),
    ("`status` with {:,} paths", 1000, True, paths("status")),
    ("`diff` with {:,} paths", 1000, True, paths("diff")),
    ("`commit --dry-run` with {:,} paths", 1000, True, paths("commit", "--dry-run")),
    ("`status` of {:,} files that both sides committed", 100, True, both_sides),
    ("the start with {:,} `hide` rules", 300, True, rules("hide")),
    ("the start with {:,} `scratch` rules", 300, True, rules("scratch")),
    ("the start with {:,} listed hosts", 1000, False, hosts),
    ("the start with {:,} variables", 400, False, variables),
    ("a run with a commit, beside {:,} remotes", 500, False, remotes),
    ("the start with {:,} long lines in `.ephemeral.conf`", 15, False, project_lines),
]


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost(scenes: Scenes, axis: Axis, count: int, needs_files: bool) -> tuple[float, int]:
    scene = scenes.new(count if needs_files else 1)
    words, times, peak = axis(scene, count), [], 0
    for _ in range(3):
        before = processor_seconds()
        peak = scene.seconds_and_peak(EPHEMERAL, *words)[1]
        times.append(processor_seconds() - before)
    return statistics.median(times), peak


def growth(scenes: Scenes) -> Iterator[str]:
    for what, count, needs_files, axis in AXES:
        small, large = (cost(scenes, axis, size, needs_files) for size in (count, 10 * count))
        yield line(what.format(10 * count), f"{duration(large[0])}, {large[1] / 1e6:.0f} MB",
                   f"{count:,}", f"{duration(small[0])}, {small[1] / 1e6:.0f} MB",
                   large[0] / small[0], target=f"time and memory at most {GROWTH_LIMIT}x",
                   holds=max(large[0] / small[0], large[1] / small[1]) <= GROWTH_LIMIT)
