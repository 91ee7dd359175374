"""A seeded property test of checkpoints. A failure prints the steps of its seed."""
import pytest

from harness.time_machine import TimeMachine

USUAL, FULL = 4, 40


@pytest.mark.parametrize("seed", [
    *range(USUAL), *(pytest.param(n, marks=pytest.mark.full) for n in range(USUAL, FULL))])
def test_rewinds_and_forks_give_what_a_plain_copy_held(bare_project, seed):
    TimeMachine(bare_project, seed).play(14)
