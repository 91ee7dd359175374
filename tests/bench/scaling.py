"""Whether the time and the memory of each verb grow no faster than the number of changes."""
from typing import Iterator

from .measure import duration, line, require
from .scene import EDIT, EPHEMERAL, Scene, Scenes, python

SMALL, LARGE = 20_000, 200_000
# Ten times the work, with room for sorting, for the processor's caches and for a single sample.
GROWTH_LIMIT = 13
BYTES_LIMIT = 300

Cost = tuple[float, int]


def costs(scene: Scene, count: int) -> dict[str, Cost]:
    found: dict[str, Cost] = {}
    scene.keep(*python(EDIT, count))
    found["status"] = sorted(scene.seconds_and_peak(EPHEMERAL, "status", "--json")
                             for _ in range(5))[2]
    for verb, *words in (["diff"], ["export", "-o", "../s.tar"], ["commit"], ["undo"]):
        scene.sync()
        scene.warm()
        found[verb] = scene.seconds_and_peak(EPHEMERAL, verb, *words)
        require(scene.edited() == (count if verb == "commit" else 0),
                f"the host is not as {verb} should leave it")
    return found


def describe(cost: Cost) -> str:
    return f"{duration(cost[0])}, {cost[1] / 1e6:.0f} MB"


def scale(scenes: Scenes) -> Iterator[str]:
    first, second = scenes.shared(SMALL), scenes.shared(LARGE)
    at_small = costs(first, SMALL)
    first.rest()
    at_large = costs(second, LARGE)
    for verb in at_small:
        small, large = at_small[verb], at_large[verb]
        yield line(f"`{verb}` of 200,000 edits", describe(large), "of 20,000", describe(small),
                   large[0] / small[0], target=f"time and memory at most {GROWTH_LIMIT}x",
                   holds=max(large[0] / small[0], large[1] / small[1]) <= GROWTH_LIMIT)
        if verb in ("status", "commit"):
            each = (large[1] - small[1]) / (LARGE - SMALL)
            yield line(f"memory for each further change in `{verb}`", f"{each:.0f} bytes",
                       target=f"under {BYTES_LIMIT} bytes", holds=each < BYTES_LIMIT)
