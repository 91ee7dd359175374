"""The parts of test_random_turns.py, in which sessions and the host take turns at random."""
