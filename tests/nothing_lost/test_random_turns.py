"""Sessions and the host take turns at random, and nothing that either wrote is lost by accident.

A failure prints the steps of its seed. EPHEMERAL_TEST_STEPS=N takes N steps in all, with the seeds
from EPHEMERAL_TEST_SEED on. harness/turns/waiting.py lists the steps that are not taken yet.
"""
import math
import os

import pytest

from harness.turns.scene import Scene

STEPS_PER_SEED = 40
USUAL, FULL = 8, 48


def seeds():
    if steps := os.environ.get("EPHEMERAL_TEST_STEPS"):
        first = int(os.environ.get("EPHEMERAL_TEST_SEED", 0))
        return range(first, first + math.ceil(int(steps) / STEPS_PER_SEED))
    return [*range(USUAL), *(pytest.param(n, marks=pytest.mark.full) for n in range(USUAL, FULL))]


@pytest.mark.parametrize("seed", seeds())
def test_nothing_is_lost_unless_a_step_names_it(bare_project, seed):
    scene = Scene(bare_project, seed)
    scene.play(STEPS_PER_SEED)
    print("".join(f"# {count:4} {what}\n" for what, count in sorted(scene.counts.items())))
